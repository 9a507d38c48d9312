#include "jobs/explain/explainer.h"

#include <string.h>

#include "graph/build.h"

/* A model answers with a number for every feature of every row that it is asked about at once, and
 * each answer costs a few passes over the cohort. So batches grow only to keep their number down.
 */
enum { USUAL_CELLS = 1 << 22, MOST_CELLS = 1 << 25, MOST_BATCHES = 64 };

static int32_t batch_size(int32_t width, int32_t count) {
    if (width == 0) return count;
    return (int32_t)kith_min(kith_max(USUAL_CELLS / width, count / MOST_BATCHES),
                             MOST_CELLS / width);
}

int32_t kith_reported_class(const kith_results *results, int32_t row) {
    return results->cohort.has_positive
               ? 1
               : kith_predicted_class(&results->cohort, &results->predictions, row);
}

double kith_reported_risk(const kith_results *results, int32_t row) {
    const int64_t classes = results->cohort.class_count;
    return results->predictions.risks[row * classes + kith_reported_class(results, row)];
}

static kith_status choose_method(kith_run *run, const kith_predictor *predictor,
                                 kith_method *method) {
    const kith_model *model = predictor->model;
    const kith_options *options = run->options;
    const bool masks = options->method && strcmp(options->method, "gnnexplainer") == 0;
    *method = masks ? KITH_GNNEXPLAINER : KITH_SHAPLEY;
    if (options->mask_links && !masks)
        return kith_fail(run->error, KITH_ERR_USAGE, "--mask-links needs --method gnnexplainer");
    if (!masks || kith_can_mask(model, &predictor->fitted)) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_USAGE,
                     "--method gnnexplainer needs a neural model, and this one is %s. Leave "
                     "--method out, or fit a model such as difformer-attn",
                     model->name);
}

kith_status kith_start_explainer(kith_run *run, const kith_results *results,
                                 kith_explainer *explainer) {
    const int32_t rows = results->cohort.rows;
    *explainer = (kith_explainer){.run = run,
                                  .results = results,
                                  .guests = KITH_NEW(&run->arena, int32_t, rows),
                                  .kept = KITH_NEW(&run->arena, int32_t, rows)};
    if (run->options->mask_links) {
        explainer->links = KITH_NEW(&run->arena, const kith_link_mask *, rows);
        explainer->link_counts = KITH_NEW(&run->arena, int32_t, rows);
    }
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0, guest = 0; row < rows; row++) {
        explainer->kept[row] = -1;
        if (results->placement.members[row] == KITH_GUEST) explainer->guests[row] = guest++;
    }
    const kith_predictor *predictor = &results->predictor;
    KITH_TRY(choose_method(run, predictor, &explainer->method));
    const bool links = explainer->method == KITH_SHAPLEY && predictor->model->reads_links_alone &&
                       predictor->basis.own_graph;
    explainer->columns = kith_columns_to_explain(&results->cohort, links, &run->arena);
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

/* The rows that one query answers for. Rows that are the same member share a place in it. */
typedef struct {
    int32_t count;
    int32_t *rows;   /* for each place, the first row that has it */
    int32_t *places; /* for each row that was asked for, from the first in question; -1 if it is not
                        in this batch */
} batch;

static batch gather(const kith_explainer *self, const kith_explanations *asked, int32_t first,
                    bool guests, kith_arena *arena) {
    const kith_results *results = self->results;
    batch found = {0, KITH_NEW(arena, int32_t, asked->count),
                   KITH_NEW(arena, int32_t, asked->count)};
    int32_t *taken = KITH_NEW(arena, int32_t, results->predictor.basis.features.rows); /* plus 1 */
    for (int32_t i = first; i < asked->count && !arena->failed; i++) {
        const int32_t row = asked->rows[i], member = results->placement.members[row];
        found.places[i] = -1;
        if (self->kept[row] >= 0 || (member == KITH_GUEST) != guests) continue;
        if (guests || !taken[member]) found.rows[found.count++] = row;
        if (!guests && !taken[member]) taken[member] = found.count;
        found.places[i] = (guests ? found.count : taken[member]) - 1;
    }
    return found;
}

static kith_query ask_of_members(const kith_explainer *self, const batch *part, kith_arena *arena) {
    int32_t *members = KITH_NEW(arena, int32_t, part->count);
    for (int32_t i = 0; members && i < part->count; i++)
        members[i] = self->results->placement.members[part->rows[i]];
    return (kith_query){.count = part->count, .members = members};
}

static kith_query ask_of_guests(const kith_explainer *self, const batch *part, kith_arena *arena) {
    const kith_placement *placement = &self->results->placement;
    kith_matrix *values = KITH_NEW(arena, kith_matrix, 1);
    kith_csr *links = placement->guest_links.rows ? KITH_NEW(arena, kith_csr, 1) : NULL;
    kith_sparse_matrix *sparse = KITH_NEW(arena, kith_sparse_matrix, 1);
    int32_t *guests = KITH_NEW(arena, int32_t, part->count);
    if (arena->failed) return (kith_query){0};
    for (int32_t i = 0; i < part->count; i++) guests[i] = self->guests[part->rows[i]];
    *values = kith_pick_rows(arena, &placement->guests, guests, part->count);
    if (links) *links = kith_pick_links(arena, &placement->guest_links, guests, part->count);
    if (placement->sparse_guests.columns)
        *sparse = kith_pick_sparse_rows(arena, &placement->sparse_guests, guests, part->count);
    return (kith_query){part->count, NULL, values, links, kith_if_sparse(sparse)};
}

static kith_status mask(kith_explainer *self, const kith_explained_model *model,
                        const kith_query *query, kith_arena *arena, const kith_explanations *out,
                        kith_masks *masks) {
    const kith_run *run = self->run;
    const kith_masking masking = {run->options->steps, run->options->mask_links,
                                  (uint64_t)run->options->seed, out->classes};
    KITH_TRY(kith_learn_masks(model->model, &model->data, model->fitted, model->class_count, query,
                              &masking, arena, masks, run->monitor, run->error));
    kith_mask_columns(masks, out);
    self->narrowed += masks->narrowed;
    return KITH_OK;
}

static kith_status answer(kith_explainer *self, const batch *part, const kith_query *query,
                          kith_arena *arena, kith_explanations *out, kith_masks *masks) {
    const kith_results *results = self->results;
    const kith_predictor *predictor = &results->predictor;
    const kith_explained_model model = {
        predictor->model,
        kith_data_for(predictor->model, &predictor->basis, &predictor->prepared),
        &predictor->fitted,
        predictor->class_count,
        &predictor->calibration,
        predictor->logits};
    const int64_t classes = predictor->class_count;
    float *logits = KITH_NEW(arena, float, classes * part->count);
    *out = kith_new_explanations(self->method, self->columns, part->count, arena);
    if (arena->failed) return kith_out_of_memory(self->run->error);
    for (int32_t i = 0; i < part->count; i++) {
        memcpy(logits + i * classes, results->predictions.logits + part->rows[i] * classes,
               (size_t)classes * sizeof(float));
        out->classes[i] =
            self->method == KITH_SHAPLEY
                ? kith_reported_class(results, part->rows[i])
                : kith_predicted_class(&results->cohort, &results->predictions, part->rows[i]);
    }
    if (self->method == KITH_GNNEXPLAINER) return mask(self, &model, query, arena, out, masks);
    return kith_attribute(&model, query, logits, out, self->run->monitor, self->run->error);
}

static void copy_explanation(const kith_explanations *from, int32_t place,
                             const kith_explanations *to, int32_t i) {
    const size_t bytes = (size_t)to->columns.count * sizeof(float);
    to->classes[i] = from->classes[place];
    memcpy(kith_row(&to->values, i), kith_row(&from->values, place), bytes);
    if (to->features)
        memcpy(kith_features_of(to, i), kith_features_of(from, place),
               KITH_LEADING_FEATURES * sizeof(int32_t));
    if (to->method != KITH_SHAPLEY) return;
    memcpy(kith_row(&to->neighbors, i), kith_row(&from->neighbors, place), bytes);
    to->baselines[i] = from->baselines[place];
}

static void keep_links(kith_explainer *self, const kith_masks *masks, int32_t place, int32_t row) {
    const int32_t count = masks->link_counts[place];
    kith_link_mask *links = KITH_NEW(&self->run->arena, kith_link_mask, count);
    if (!links || count == 0) return;
    self->links[row] = memcpy(links, masks->links[place], (size_t)count * sizeof *links);
    self->link_counts[row] = count;
}

/* Of the rows of `out` from `first` on. */
static kith_status explain_batch(kith_explainer *self, bool guests, const kith_explanations *out,
                                 int32_t first, kith_arena *arena) {
    const batch part = gather(self, out, first, guests, arena);
    if (arena->failed) return kith_out_of_memory(self->run->error);
    if (part.count == 0) return KITH_OK;
    const kith_query query = (guests ? ask_of_guests : ask_of_members)(self, &part, arena);
    kith_explanations answers;
    kith_masks masks = {0};
    KITH_TRY(answer(self, &part, &query, arena, &answers, &masks));
    for (int32_t i = first; i < out->count; i++) {
        if (part.places[i] < 0) continue;
        copy_explanation(&answers, part.places[i], out, i);
        if (masks.links && self->links) keep_links(self, &masks, part.places[i], out->rows[i]);
    }
    return KITH_OK;
}

kith_status kith_explain_rows(kith_explainer *explainer, const int32_t *rows, int32_t count,
                              kith_arena *arena, kith_explanations *out) {
    *out = kith_new_explanations(explainer->method, explainer->columns, count, arena);
    if (arena->failed) return kith_out_of_memory(explainer->run->error);
    for (int32_t i = 0; i < count; i++) {
        out->rows[i] = rows[i];
        if (explainer->kept[rows[i]] >= 0)
            copy_explanation(&explainer->results->explanations, explainer->kept[rows[i]], out, i);
    }
    kith_status status = KITH_OK;
    const kith_cohort *cohort = &explainer->results->cohort;
    const bool links_only = cohort->featureless && explainer->columns.links;
    const int32_t step = batch_size(links_only ? 0 : cohort->sparse.columns, count);
    for (int32_t first = 0; first < count; first += step)
        for (int guests = 0; guests <= 1 && status == KITH_OK; guests++) {
            kith_arena scratch = {0};
            kith_explanations so_far = *out;
            so_far.count = (int32_t)kith_min(first + step, count);
            status = explain_batch(explainer, guests, &so_far, first, &scratch);
            kith_arena_free(&scratch);
        }
    return status;
}
