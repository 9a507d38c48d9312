/* The ROC, calibration and decision curves of the held-out risks. */
#ifndef KITH_JOBS_REPORT_CURVES_H
#define KITH_JOBS_REPORT_CURVES_H

#include "jobs/report/sections.h"

/* With a line for each question, of which there are 1 to KITH_CLASSES_SHOWN. */
void kith_add_curves(kith_report *report, int32_t count, const kith_question *questions);

/* The bands that its curves are drawn from. Check the run's arena before use. */
kith_bands kith_curve_bands(const kith_report *report, const kith_question *question);

#endif
