#include "jobs/report/patients.h"

#include <math.h>

#include "base/random.h"
#include "base/sort.h"
#include "cohort/impute.h"
#include "jobs/explain/explainer.h"
#include "jobs/load/sparse_features.h"
#include "jobs/report/pages.h"
#include "jobs/report/sections.h"
#include "jobs/report/similar.h"

enum { BATCH = 1024, COLUMN_BYTES = 3000000 };

typedef struct {
    kith_run *run;
    const kith_results *results;
    kith_browser browser;
    kith_likeness likeness;
    kith_units units;
    int32_t *heatmap_columns; /* of each row, from 1 */
    float *restored, *values;
    bool *imputed;
} writer;

static kith_card_column describe_column(const writer *self, int32_t reason) {
    const kith_cohort_column *column = kith_explained_column(self->results, reason);
    kith_card_column shown = {column->name, column->description, reason};
    if (column->feature_count == 0) {
        static const char *const PLACE = "its place in the graph";
        static const float all = 1;
        return (kith_card_column){column->name, NULL, reason, NULL, 1, &PLACE, &all};
    }
    if (column->type == KITH_TYPE_NUMBER) {
        shown.range = &self->results->predictor.ranges[column->first_feature];
        return shown;
    }
    float *shares = KITH_NEW(&self->run->arena, float, column->category_count);
    const int32_t unnamed = column->category_count - column->feature_count;
    for (int32_t f = 0; shares && f < column->feature_count; f++)
        shares[unnamed + f] = kith_in_own_unit(&self->units, column->first_feature + f, 0);
    if (shares && unnamed) shares[0] = 1 - shares[1];
    shown.category_count = column->category_count;
    shown.categories = column->categories;
    shown.shares = shares;
    return shown;
}

/* Those that matter most to the explained patients, as far as they fit. */
static void choose_columns(writer *self) {
    const kith_explanations *reasons = &self->results->explanations;
    const int32_t count = reasons->columns.count;
    kith_arena *arena = &self->run->arena;
    float *sizes = KITH_NEW(arena, float, count);
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * count);
    kith_card_column *columns = KITH_NEW(arena, kith_card_column, count);
    if (arena->failed) return;
    for (int32_t i = 0; i < reasons->count; i++)
        for (int32_t c = 0; c < count; c++) sizes[c] += fabsf(kith_row(&reasons->values, i)[c]);
    for (int32_t c = 0; c < count; c++) words[c] = kith_keyed(-sizes[c], (uint32_t)c);
    kith_sort_keyed(count, words, words + count);
    int64_t bytes = 0;
    self->browser.columns = columns;
    for (int32_t i = 0; i < kith_min(count, KITH_MOST_CARD_COLUMNS) && bytes < COLUMN_BYTES; i++) {
        columns[self->browser.column_count++] = describe_column(self, kith_item_of(words[i]));
        bytes += kith_card_column_bytes(&columns[i]);
    }
}

/* The explained patients, by turns the one of the highest risk that is left and a random one: so
 * the page holds both kinds, wherever it has to stop. */
static int32_t *order_patients(const writer *self) {
    const int32_t count = self->results->explanations.count,
                  *rows = self->results->explanations.rows;
    kith_arena *arena = &self->run->arena;
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * count);
    int32_t *shuffled = KITH_NEW(arena, int32_t, count), *order = KITH_NEW(arena, int32_t, count);
    bool *taken = KITH_NEW(arena, bool, count);
    if (arena->failed) return NULL;
    for (int32_t i = 0; i < count; i++) {
        words[i] = kith_keyed((float)-kith_reported_risk(self->results, rows[i]), (uint32_t)i);
        shuffled[i] = i;
    }
    kith_sort_keyed(count, words, words + count);
    kith_random random = {.key = kith_derive_named((uint64_t)self->run->options->seed, "cards")};
    kith_shuffle(&random, shuffled, count);
    for (int32_t turn = 0, placed = 0; placed < count; turn++) {
        const int32_t i = turn % 2 ? shuffled[turn / 2] : kith_item_of(words[turn / 2]);
        if (!taken[i]) order[placed++] = i;
        taken[i] = true;
    }
    return order;
}

static void read_values(const writer *self, int32_t row) {
    const kith_results *results = self->results;
    const float *prepared = kith_row(&results->placement.features, row);
    for (int32_t c = 0; c < self->browser.column_count; c++) {
        const kith_cohort_column *column =
            kith_explained_column(results, self->browser.columns[c].reason);
        self->values[c] = column->feature_count
                              ? kith_column_value(column, kith_row(&results->cohort.features, row))
                              : 0;
        self->imputed[c] = isnan(self->values[c]);
        if (!self->imputed[c]) continue;
        for (int32_t i = 0, f = column->first_feature; i < column->feature_count; i++, f++)
            self->restored[f] = kith_in_own_unit(&self->units, f, prepared[f]);
        self->values[c] = kith_column_value(column, self->restored);
    }
}

static kith_card card_of(const writer *self, int32_t i) {
    const kith_results *results = self->results;
    const kith_explanations *reasons = &results->explanations;
    const int32_t row = reasons->rows[i];
    const bool additive = reasons->method == KITH_SHAPLEY;
    return (kith_card){
        .id = results->cohort.ids[row],
        .role = results->predictions.roles[row],
        .caution = results->predictions.cautions[row],
        .risk = kith_reported_risk(results, row),
        .baseline = additive ? reasons->baselines[i] : 0,
        .predicted = kith_predicted_class(&results->cohort, &results->predictions, row),
        .label = results->cohort.classes[row],
        .heatmap_column = self->heatmap_columns[row] - 1,
        .values = self->values,
        .imputed = self->imputed,
        .reasons = kith_row(&reasons->values, i),
        .through = additive && reasons->neighbors.values ? kith_row(&reasons->neighbors, i) : NULL};
}

typedef struct {
    kith_excerpt texts[KITH_LEADING_FEATURES];
    const char *names[KITH_LEADING_FEATURES];
} reason_names;

static const char *const *name_reasons(const kith_results *results, int32_t i, reason_names *room) {
    if (!results->explanations.columns.leading) return NULL;
    const int32_t *features = kith_features_of(&results->explanations, i);
    for (int32_t c = 0; c < KITH_LEADING_FEATURES; c++) {
        if (features[c] != KITH_NO_FEATURE)
            room->texts[c] = kith_sparse_name(&results->cohort, features[c]);
        room->names[c] = features[c] == KITH_NO_FEATURE ? NULL : room->texts[c].text;
    }
    return room->names;
}

static kith_status write_cards(const writer *self, FILE *stream, int32_t *written) {
    kith_run *run = self->run;
    const kith_explanations *reasons = &self->results->explanations;
    const int32_t *order = order_patients(self);
    kith_card *cards = KITH_NEW(&run->arena, kith_card, kith_min(BATCH, reasons->count));
    if (run->arena.failed) return kith_out_of_memory(run->error);
    while (*written < reasons->count && kith_browser_has_room(stream)) {
        KITH_TRY(kith_progress(run->monitor, "patient browser", (double)*written / reasons->count,
                               run->error));
        const int32_t count = (int32_t)kith_min(BATCH, reasons->count - *written);
        int32_t rows[BATCH];
        for (int32_t i = 0; i < count; i++) {
            cards[i] = card_of(self, order[*written + i]);
            rows[i] = reasons->rows[order[*written + i]];
        }
        KITH_TRY(kith_find_similar(&self->likeness, count, rows, cards));
        for (int32_t i = 0; i < count && kith_browser_has_room(stream); i++, ++*written) {
            reason_names room;
            cards[i].reason_names = name_reasons(self->results, order[*written], &room);
            read_values(self, rows[i]);
            kith_add_card(stream, &self->browser, &cards[i]);
        }
    }
    return KITH_OK;
}

static kith_strings warnings_of(kith_run *run) {
    const json_t *warnings = json_object_get(run->summary, "warnings");
    const int32_t count = (int32_t)json_array_size(warnings);
    const char **texts = KITH_NEW(&run->arena, const char *, count);
    for (int32_t i = 0; texts && i < count; i++)
        texts[i] = json_string_value(json_array_get(warnings, (size_t)i));
    return (kith_strings){count, texts};
}

static kith_status prepare(writer *self, const char *title, const kith_heatmap *heatmap) {
    kith_run *run = self->run;
    const kith_results *results = self->results;
    const kith_cohort *cohort = &results->cohort;
    const int32_t features = cohort->features.columns;
    if (features)
        KITH_TRY(
            kith_stored_units(&results->predictor.basis.state, features, &self->units, run->error));
    self->browser =
        (kith_browser){.title = title,
                       .warnings = warnings_of(run),
                       .classes = {cohort->class_count, cohort->class_names},
                       .patient_count = (int32_t)json_integer_value(
                           json_object_get(json_object_get(run->summary, "explanations"), "rows")),
                       .threshold = cohort->has_positive ? results->predictions.threshold : NAN,
                       .has_masks = results->explanations.method == KITH_GNNEXPLAINER,
                       .cards_name_reasons = results->explanations.columns.leading,
                       .reason_count = results->explanations.columns.count,
                       .heatmap = heatmap};
    if (features) choose_columns(self);
    self->heatmap_columns = KITH_NEW(&run->arena, int32_t, cohort->rows);
    self->restored = KITH_NEW(&run->arena, float, features);
    self->values = KITH_NEW(&run->arena, float, self->browser.column_count);
    self->imputed = KITH_NEW(&run->arena, bool, self->browser.column_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    const kith_axis *axis = &results->population.patients;
    for (int32_t place = 0; self->browser.heatmap && place < axis->tree.leaves; place++)
        self->heatmap_columns[axis->items[axis->tree.order[place]]] = place + 1;
    return kith_prepare_likeness(&self->likeness);
}

kith_status kith_write_patients(kith_run *run, const kith_results *results, const char *title) {
    const kith_results *shown = results->browsed ? results->browsed : results;
    writer self = {run, shown, .likeness = {run, shown}};
    KITH_TRY(prepare(&self, title, kith_population_heatmap(run, results, 1)));
    FILE *stream = NULL;
    KITH_TRY(
        kith_folder_add(run->folder, KITH_PATIENTS_FILE, KITH_OWNER_ONLY, &stream, run->error));
    kith_open_browser(stream, &self.browser);
    int32_t written = 0;
    KITH_TRY(write_cards(&self, stream, &written));
    kith_close_browser(stream, &self.browser, written);
    return KITH_OK;
}
