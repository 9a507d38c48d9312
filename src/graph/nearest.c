#include "graph/nearest.h"

#include "graph/sweep.h"

kith_status kith_find_nearest(const kith_matrix *cohort, int32_t k, kith_arena *arena,
                              kith_nearest *out, const kith_monitor *monitor, kith_error *error) {
    return kith_sweep_pairs(&(kith_sweep){.cohort = cohort, .k = k}, arena, out, monitor, error);
}

kith_status kith_find_nearest_to(const kith_matrix *cohort, const kith_matrix *guests, int32_t k,
                                 kith_arena *arena, kith_nearest *out, const kith_monitor *monitor,
                                 kith_error *error) {
    const kith_sweep sweep = {.cohort = cohort, .guests = guests, .k = k};
    return kith_sweep_pairs(&sweep, arena, out, monitor, error);
}
