/* patients.html: a card for each patient who was explained, as far as they fit. */
#ifndef KITH_JOBS_REPORT_PATIENTS_H
#define KITH_JOBS_REPORT_PATIENTS_H

#include "jobs/predict/results.h"

kith_status kith_write_patients(kith_run *run, const kith_results *results, const char *title);

#endif
