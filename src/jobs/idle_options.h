/* No option is passed over in silence. */
#ifndef KITH_JOBS_IDLE_OPTIONS_H
#define KITH_JOBS_IDLE_OPTIONS_H

#include "jobs/run.h"

/* Adds a note for each option that the command, or another option, leaves without effect. An option
 * at its default asks for nothing, and gets none. */
void kith_note_idle_options(kith_run *run, const char *command);

#endif
