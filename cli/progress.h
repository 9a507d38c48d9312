/* The progress bar on standard error, and Ctrl-C. */
#ifndef KITH_CLI_PROGRESS_H
#define KITH_CLI_PROGRESS_H

#include "kith/status.h"

typedef struct {
    char stage[64];
    double first_time, first_fraction; /* of this stage */
    double fraction, next_drawing;
    bool drawn;
} progress_bar;

/* From here on, a signal to stop cancels the job. The bar shows on a terminal, unless `quiet`. */
kith_monitor start_monitor(progress_bar *bar, bool quiet);

/* Erases the bar. After a signal to stop, it ends the program by that signal, as shells expect. */
void end_monitor(progress_bar *bar);

#endif
