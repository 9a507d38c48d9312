#include "base/monitor.h"

#include <omp.h>

#include "base/error.h"

bool kith_cancelled(const kith_monitor *monitor) {
    return monitor && monitor->cancelled && monitor->cancelled(monitor->user);
}

static bool on_callers_thread(void) {
    for (int level = omp_get_level(); level > 0; level--)
        if (omp_get_ancestor_thread_num(level) != 0) return false;
    return true;
}

kith_status kith_progress(const kith_monitor *monitor, const char *stage, double fraction,
                          kith_error *error) {
    if (monitor && monitor->progress && on_callers_thread())
        monitor->progress(monitor->user, stage, fraction);
    return kith_poll(monitor, error);
}

kith_status kith_poll(const kith_monitor *monitor, kith_error *error) {
    return kith_cancelled(monitor) ? kith_fail(error, KITH_CANCELLED, "cancelled") : KITH_OK;
}

kith_monitor kith_silenced(const kith_monitor *monitor) {
    if (!monitor) return (kith_monitor){0};
    return (kith_monitor){.cancelled = monitor->cancelled, .user = monitor->user};
}

double kith_seconds(void) {
    return omp_get_wtime();
}
