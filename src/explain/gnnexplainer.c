/* Which rows each patient's masks cover. A patient's mask covers every row that the network reads
 * for them, and patients run one to a thread. Where those rows are too many, it covers the
 * patient's own row and links only, and all such patients share one pass. */
#include "explain/gnnexplainer.h"

#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/tasks.h"
#include "explain/mask_learning.h"
#include "models/neural.h"
#include "models/trust/candidates.h"

enum { MOST_FIELD_ROWS = 2000, REPORTED_LINKS = 20 };

typedef struct {
    kith_frozen frozen;
    const kith_query *query;
    const kith_masking *masking;
    int32_t hops;
    bool *narrowed;
    kith_link_mask *links; /* patients x REPORTED_LINKS */
    kith_masks *out;
    const kith_monitor *monitor;
} explainer;

bool kith_can_mask(const kith_model *model, const kith_store *fitted) {
    const kith_trust_blend *blend = model->reads_links_alone ? kith_stored_trust(fitted) : NULL;
    if (blend) return blend->sparse != 0 && kith_trusts_networks(blend);
    return model->attribute == kith_neural_attribute;
}

/* Whether too many rows lie within reach. `seen` has a mark for each member. */
static bool reads_too_many(const explainer *self, int32_t patient, int32_t *seen) {
    const kith_csr *graph = self->frozen.cohort.graph;
    const kith_query *query = self->query;
    int32_t queue[MOST_FIELD_ROWS] = {query->members ? query->members[patient] : -1};
    if (query->members) seen[queue[0]] = patient + 1;
    for (int32_t hop = 0, next = 0, count = 1; graph && hop < self->hops; hop++)
        for (const int32_t end = count; next < end; next++) {
            const kith_csr *table = queue[next] < 0 ? query->guest_links : graph;
            const int32_t row = queue[next] < 0 ? patient : queue[next];
            for (int64_t link = table->offsets[row]; link < table->offsets[row + 1]; link++) {
                if (seen[table->neighbors[link]] == patient + 1) continue;
                if (count == MOST_FIELD_ROWS) return true;
                seen[table->neighbors[link]] = patient + 1;
                queue[count++] = table->neighbors[link];
            }
        }
    return false;
}

/* Keeps the strongest masks of the links that rows `begin` to `end` read, strongest first. */
static void report_links(const explainer *self, int32_t patient, const kith_probe *probe,
                         int32_t begin, int32_t end) {
    const kith_view *view = &probe->pass.tape.view;
    const kith_links *links = probe->links->links;
    kith_link_mask *best = self->links + (int64_t)patient * REPORTED_LINKS;
    int32_t *count = &self->out->link_counts[patient];
    for (int32_t row = begin; row < end; row++)
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const float mask = probe->links->value.memory[link];
            if (mask == 0 || (*count == REPORTED_LINKS && mask <= best[*count - 1].mask)) continue;
            int32_t place = *count < REPORTED_LINKS ? (*count)++ : *count - 1;
            for (; place > 0 && best[place - 1].mask < mask; place--) best[place] = best[place - 1];
            const bool twin = row < view->guests && self->query->members;
            best[place] = (kith_link_mask){twin ? self->query->members[patient] : view->member[row],
                                           view->member[links->sources[link]], mask};
        }
}

/* Learns the masks of a probe's targets, who are `patients` of the query. */
static kith_status learn(const explainer *self, kith_probe *probe, const int32_t *patients,
                         kith_arena *arena, const kith_monitor *monitor, kith_error *error) {
    const int32_t count = probe->pass.tape.view.targets, columns = self->out->features.columns;
    const int32_t kinds = probe->links ? 2 : 1;
    const bool apart = probe->own_scales.rows > 0;
    const kith_matrix scales = apart ? probe->own_scales : kith_matrix_of(&probe->features->value);
    const kith_matrix slopes =
        apart ? probe->own_slopes : kith_matrix_of(&probe->features->gradient);
    const int32_t link_rows = apart || !probe->links ? 1 : probe->links->rows;
    kith_mask_set *sets = KITH_NEW(arena, kith_mask_set, kinds * count);
    for (int32_t i = 0; sets && i < count; i++) {
        const uint64_t seed = self->masking->seed;
        sets[i] = kith_even_masks(arena, columns, kith_row(&scales, i), kith_row(&slopes, i));
        if (probe->links) sets[count + i] = kith_link_masks(arena, probe, i, i + link_rows, seed);
    }
    if (arena->failed) return kith_out_of_memory(error);
    KITH_TRY(kith_optimise_masks(probe, sets, kinds * count, self->masking->steps, monitor, error));
    for (int32_t i = 0; i < count; i++) {
        memcpy(kith_row(&self->out->features, patients[i]), kith_row(&scales, i),
               (size_t)columns * sizeof(float));
        if (probe->links) report_links(self, patients[i], probe, i, i + link_rows);
    }
    return KITH_OK;
}

static kith_status mask_patients(const explainer *self, const int32_t *patients, int32_t count,
                                 bool narrowed, const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    const bool as_guests = narrowed || !self->query->members;
    const kith_population population =
        as_guests ? kith_as_guests(&arena, &self->frozen.cohort, self->query, patients, count)
                  : self->frozen.cohort;
    int32_t *classes = KITH_NEW(&arena, int32_t, count);
    for (int32_t i = 0; classes && i < count; i++) classes[i] = self->masking->classes[patients[i]];
    const kith_question question = {&population,
                                    as_guests ? NULL : &self->query->members[patients[0]],
                                    as_guests ? 0 : 1,
                                    .guests_apart = narrowed,
                                    .scale_links = self->masking->mask_links && population.graph,
                                    .classes = classes};
    kith_probe probe = {0};
    kith_status status = arena.failed
                             ? kith_out_of_memory(error)
                             : kith_plan_probe(&probe, &self->frozen, &question, monitor, error);
    if (status == KITH_OK) status = learn(self, &probe, patients, &arena, monitor, error);
    kith_tape_free(&probe.pass.tape);
    kith_arena_free(&arena);
    return status;
}

static kith_status mask_field(void *user, int64_t task, void *seen, kith_error *error) {
    const explainer *self = user;
    const int32_t patient = (int32_t)task;
    self->narrowed[patient] = reads_too_many(self, patient, seen);
    if (self->narrowed[patient]) return KITH_OK;
    const kith_monitor quiet = kith_silenced(self->monitor);
    return mask_patients(self, &patient, 1, false, &quiet, error);
}

static kith_status mask_all(explainer *self, int32_t *narrowed, kith_error *error) {
    const size_t members = (size_t)self->frozen.cohort.features->rows;
    const kith_tasks fields = {self->query->count, mask_field, self, members * sizeof(int32_t),
                               "masking"};
    KITH_TRY(kith_run_tasks(&fields, self->monitor, error));
    kith_masks *out = self->out;
    for (int32_t i = 0; i < self->query->count; i++)
        if (self->narrowed[i]) narrowed[out->narrowed++] = i;
    if (out->narrowed == 0) return KITH_OK;
    return mask_patients(self, narrowed, out->narrowed, true, self->monitor, error);
}

kith_status kith_learn_masks(const kith_model *model, const kith_model_data *data,
                             const kith_store *fitted, int32_t class_count, const kith_query *query,
                             const kith_masking *masking, kith_arena *arena, kith_masks *out,
                             const kith_monitor *monitor, kith_error *error) {
    const int64_t count = query->count, reported = masking->mask_links ? REPORTED_LINKS : 0;
    *out = (kith_masks){.features = kith_new_matrix(arena, query->count, kith_feature_count(data)),
                        .links = KITH_NEW(arena, const kith_link_mask *, count),
                        .link_counts = KITH_NEW(arena, int32_t, count)};
    explainer self = {.query = query,
                      .masking = masking,
                      .narrowed = KITH_NEW(arena, bool, count),
                      .links = KITH_NEW(arena, kith_link_mask, count * reported),
                      .out = out,
                      .monitor = monitor};
    int32_t *narrowed = KITH_NEW(arena, int32_t, count);
    if (arena->failed) return kith_out_of_memory(error);
    for (int64_t i = 0; i < count; i++) out->links[i] = self.links + i * reported;

    kith_status status =
        kith_neural_freeze(model, data, fitted, class_count, &self.frozen, monitor, error);
    self.hops = ((const kith_architecture *)model->details)->hops * self.frozen.network.layers;
    if (status == KITH_OK) status = mask_all(&self, narrowed, error);
    kith_tape_free(&self.frozen.pass.tape);
    return status;
}
