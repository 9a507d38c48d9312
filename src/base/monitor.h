/* Progress, cancellation and time for long stages. Each function accepts a NULL monitor. */
#ifndef KITH_BASE_MONITOR_H
#define KITH_BASE_MONITOR_H

#include "kith/status.h"

/* Safe on any thread. */
bool kith_cancelled(const kith_monitor *monitor);

/* Reports progress, and returns KITH_CANCELLED if the caller wants to stop. Safe on any thread:
 * the report is dropped on all but the caller's own. */
kith_status kith_progress(const kith_monitor *monitor, const char *stage, double fraction,
                          kith_error *error);

/* The same without a report: for the steps of a stage that someone else reports on. */
kith_status kith_poll(const kith_monitor *monitor, kith_error *error);

/* A monitor that cancels with `monitor` and reports nothing: for the steps of a larger stage. */
kith_monitor kith_silenced(const kith_monitor *monitor);

/* Seconds on a clock that never steps back. */
double kith_seconds(void);

#endif
