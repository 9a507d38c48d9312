/* The rates, the penalties and the links' starts are PyTorch Geometric's defaults. */
#include "explain/mask_learning.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/rowwise.h"

kith_mask_set kith_even_masks(kith_arena *arena, int32_t count, float *masks, const float *slopes) {
    return (kith_mask_set){.count = count,
                           .masks = masks,
                           .slopes = slopes,
                           .logits = KITH_NEW(arena, float, count),
                           .gradient = KITH_NEW(arena, float, count),
                           .first_moment = KITH_NEW(arena, float, count),
                           .second_moment = KITH_NEW(arena, float, count),
                           .active = KITH_NEW(arena, bool, count)};
}

kith_mask_set kith_link_masks(kith_arena *arena, const kith_probe *probe, int32_t begin,
                              int32_t end, uint64_t seed) {
    const kith_view *view = &probe->pass.tape.view;
    const kith_links *links = probe->links->links;
    const int64_t first = links->offsets[begin];
    kith_mask_set set =
        kith_even_masks(arena, (int32_t)(links->offsets[end] - first),
                        probe->links->value.memory + first, probe->links->gradient.memory + first);
    set.of_links = true;
    const double spread = sqrt(2.0 / (view->rows - view->guests));
    for (int32_t row = begin; set.logits && row < end; row++)
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const uint64_t key = kith_derive(seed, view->member[row] + 1);
            kith_random random = {.key = kith_derive(key, view->member[links->sources[link]] + 1)};
            set.logits[link - first] =
                links->sources[link] == row ? NAN : (float)(spread * kith_normal(&random));
        }
    return set;
}

static void apply(const kith_mask_set *set) {
    for (int32_t i = 0; i < set->count; i++)
        set->masks[i] = isnan(set->logits[i]) ? 1 : kith_logistic(set->logits[i]);
}

/* The first step has no penalties, and finds the masks that matter. After it, features pay for
 * their mean and links for their sum, and both for their mean entropy, whose slope is minus the
 * logit. */
static void descend(kith_mask_set *set, int32_t step) {
    float size = 0, entropy = 0;
    if (step == 1) {
        for (int32_t i = 0; i < set->count; i++)
            set->active_count += set->active[i] = set->slopes[i] != 0 && !isnan(set->logits[i]);
    } else if (set->active_count > 0) {
        size = set->of_links ? 0.005f : 1.0f / (float)set->active_count;
        entropy = (set->of_links ? 1.0f : 0.1f) / (float)set->active_count;
    }
    for (int32_t i = 0; i < set->count; i++) {
        const float mask = set->masks[i], slope = set->slopes[i] + size - entropy * set->logits[i];
        set->gradient[i] = set->active[i] ? mask * (1 - mask) * slope : 0;
    }
    const kith_adam_step adam = kith_adam_at(step, 0.01f, 0);
    kith_rowwise()->adam(&adam, set->count, set->gradient, set->first_moment, set->second_moment,
                         set->logits);
    apply(set);
}

kith_status kith_optimise_masks(kith_probe *probe, kith_mask_set *sets, int32_t set_count,
                                int32_t steps, const kith_monitor *monitor, kith_error *error) {
    for (int32_t s = 0; s < set_count; s++) apply(&sets[s]);
    for (int32_t step = 1; step <= steps; step++) {
        KITH_TRY(kith_run(&probe->pass.tape, 0, monitor, error));
#pragma omp parallel for schedule(static) if (set_count > 256)
        for (int32_t s = 0; s < set_count; s++) descend(&sets[s], step);
        KITH_TRY(kith_progress(monitor, "masking", (double)step / steps, error));
    }
    for (const kith_mask_set *set = sets; set < sets + set_count; set++)
        for (int32_t i = 0; i < set->count; i++)
            if (!set->active[i]) set->masks[i] = 0;
    return KITH_OK;
}
