#include "jobs/assess/learned.h"

#include <math.h>

#include "base/random.h"
#include "cohort/impute.h"
#include "cohort/scale.h"
#include "cohort/twins.h"
#include "jobs/fit/examples.h"
#include "jobs/predict/id_hashes.h"

static const char LEARNED[] = "predictor.learned", IDS[] = "predictor.learned_ids";

/* A shorter text, such as "no findings", may be many patients'. */
enum { TELLING_ENTRIES = 10 };

/* A namesake is set against a learned patient at most so many rows away, so that two tables which
 * are sorted alike do not seem to hold the same patients. */
enum { NEARBY_ROWS = 8 };

/* Ids, or equal values, mean the same patients if they do so this many times as often as by chance.
 * For ids it must also be by so many standard errors. */
enum { ODDS = 4, ERRORS = 3 };

typedef enum { NO_NAMESAKE, CLOSER, FURTHER, AS_CLOSE, STANDINGS } standing;

typedef struct kith_clues {
    bool is_copy, in_doubt, has_twin;
    uint8_t namesake; /* a standing */
} clues;

/* Extends the marks to the whole of each group. */
static kith_status spread_over_groups(kith_run *run, const kith_cohort *cohort, bool *marks) {
    if (!cohort->groups) return KITH_OK;
    bool *of_group = KITH_NEW(&run->arena, bool, cohort->rows);
    if (!of_group) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++) of_group[cohort->groups[row]] |= marks[row];
    for (int32_t row = 0; row < cohort->rows; row++) marks[row] = of_group[cohort->groups[row]];
    return KITH_OK;
}

kith_status kith_store_learned_rows(kith_run *run, kith_results *results) {
    const kith_cohort *cohort = &results->cohort;
    kith_store *state = &results->predictor.basis.state;
    bool *learned = kith_store_add(state, LEARNED, KITH_BYTES, cohort->rows);
    kith_cohort named = {.ids = KITH_NEW(&run->arena, const char *, cohort->rows)};
    if (!learned || !named.ids) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++) learned[row] = kith_is_known(cohort, row);
    KITH_TRY(spread_over_groups(run, cohort, learned));
    for (int32_t row = 0; row < cohort->rows; row++)
        if (learned[row]) named.ids[named.rows++] = cohort->ids[row];
    kith_store_id_hashes(&named, IDS, state);
    return state->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

static kith_status measure_twin_rate(kith_run *run, kith_recognition *self) {
    const int32_t count = self->features.rows;
    int32_t *twins = KITH_NEW(&run->arena, int32_t, count),
            *sizes = KITH_NEW(&run->arena, int32_t, count), alone = 0;
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_find_twins(KITH_ROWS_OF(self), KITH_ROWS_OF(self), twins, run->error));
    for (int32_t row = 0; row < count; row++) sizes[twins[row]]++;
    for (int32_t row = 0; row < count; row++) alone += sizes[row] == 1;
    self->twin_rate = 1 - alone / (count + 1.0);
    return KITH_OK;
}

kith_status kith_start_recognition(kith_run *run, const kith_predictor *predictor, int32_t rows,
                                   kith_recognition *self) {
    const kith_basis *basis = &predictor->basis;
    const int32_t members = basis->features.rows;
    const char *stored = kith_store_get(&basis->state, LEARNED, KITH_BYTES, members);
    bool *learned = KITH_NEW(&run->arena, bool, members);
    int32_t *chosen = KITH_NEW(&run->arena, int32_t, members), count = 0;
    *self = (kith_recognition){learned, .clues = KITH_NEW(&run->arena, clues, rows)};
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t member = 0; member < members; member++) {
        learned[member] = !stored || stored[member];
        if (learned[member]) chosen[count++] = member;
    }
    self->features.rows = count;
    if (basis->sparse.columns) {
        self->sparse = kith_pick_sparse_rows(&run->arena, &basis->sparse, chosen, count);
    } else {
        kith_stored_values values;
        KITH_TRY(kith_find_stored_values(&basis->state, &basis->features, &values, run->error));
        self->features = kith_pick_rows(&run->arena, &values.rows, chosen, count);
        self->originals = kith_index_originals(self->features, values.scale, &run->arena);
    }
    return measure_twin_rate(run, self);
}

/* This and the next run from 0 to 1, so that no single value weighs much. */
static double sparse_distance(kith_sparse_row a, kith_sparse_row b) {
    double apart = 0, total = 0;
    for (int32_t i = 0, j = 0; i < a.count || j < b.count;) {
        const bool in_a = j == b.count || (i < a.count && a.indices[i] <= b.indices[j]),
                   in_b = i == a.count || (j < b.count && b.indices[j] <= a.indices[i]);
        const double x = in_a ? a.values[i++] : 0, y = in_b ? b.values[j++] : 0;
        apart += fabs(x - y);
        total += fabs(x) + fabs(y);
    }
    return total > 0 ? apart / total : 0;
}

static double distance(kith_feature_rows rows, int32_t row, const kith_recognition *self,
                       int32_t member) {
    if (self->sparse.columns)
        return sparse_distance(kith_sparse_row_of(rows.sparse, row),
                               kith_sparse_row_of(&self->sparse, member));
    const float *a = kith_row(rows.dense, row), *b = kith_row(&self->features, member);
    double sum = 0, shared = 0;
    for (int32_t f = 0; f < self->features.columns; f++) {
        if (isnan(a[f] - b[f])) continue;
        sum += fminf(fabsf(a[f] - b[f]), 1);
        shared++;
    }
    return shared > 0 ? sum / shared : 1;
}

static standing standing_of(kith_feature_rows rows, const kith_suspect *suspect,
                            const kith_recognition *self) {
    const int32_t members = self->features.rows, namesake = suspect->namesake;
    if (namesake < 0) return NO_NAMESAKE;
    const int32_t first = (int32_t)kith_max(namesake - NEARBY_ROWS, 0),
                  last = (int32_t)kith_min(namesake + NEARBY_ROWS, members - 1);
    if (first == last) return AS_CLOSE;
    int32_t other = first + kith_below(&(kith_random){.key = (uint64_t)namesake}, last - first);
    other += other >= namesake;
    const double own = distance(rows, suspect->row, self, namesake),
                 others = distance(rows, suspect->row, self, other);
    return own < others ? CLOSER : own > others ? FURTHER : AS_CLOSE;
}

/* `rows` are the part's, as the learned ones are kept. */
static kith_status list_suspects(kith_run *run, const kith_results *part, kith_feature_rows rows,
                                 const kith_recognition *self, kith_suspect *suspects,
                                 int32_t *count) {
    const kith_cohort *cohort = &part->cohort;
    const kith_basis *basis = &part->predictor.basis;
    int32_t *twins = KITH_NEW(&run->arena, int32_t, cohort->rows),
            *namesakes = KITH_NEW(&run->arena, int32_t, cohort->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_find_twins(KITH_ROWS_OF(self), rows, twins, run->error));
    KITH_TRY(kith_find_by_id(&basis->state, IDS, cohort, namesakes, run->error));
    for (int32_t row = 0; row < cohort->rows; row++) {
        /* Placing has already told a graph's equal nodes apart. */
        const int32_t node = basis->own_graph ? part->placement.members[row] : KITH_GUEST;
        if (node != KITH_GUEST) self->clues[self->seen + row].is_copy = self->of_member[node];
        if (node != KITH_GUEST || (basis->own_graph && twins[row] >= 0)) continue;
        const int32_t namesake = namesakes[row] < self->features.rows ? namesakes[row] : -1;
        if (cohort->classes[row] != KITH_UNLABELLED || run->options->group)
            suspects[(*count)++] = (kith_suspect){row, twins[row], namesake};
    }
    return KITH_OK;
}

kith_status kith_recognise_rows(kith_run *run, const kith_results *part, kith_recognition *self) {
    const kith_cohort *cohort = &part->cohort;
    if (cohort->rows == 0) return KITH_OK;
    const kith_matrix scaled = kith_new_matrix(&run->arena, cohort->rows, cohort->features.columns);
    kith_suspect *suspects = KITH_NEW(&run->arena, kith_suspect, cohort->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    const bool dense = !self->sparse.columns;
    if (dense) kith_apply_scale(self->originals.scale, &cohort->features, &scaled);
    const kith_feature_rows rows = {&scaled, &cohort->sparse};
    int32_t count = 0;
    KITH_TRY(list_suspects(run, part, rows, self, suspects, &count));
    if (dense && self->features.rows > 0)
        KITH_TRY(
            kith_find_copies(&self->originals, cohort, suspects, count, run->monitor, run->error));
    for (const kith_suspect *suspect = suspects; suspect < suspects + count; suspect++) {
        const bool has_twin = suspect->twin >= 0;
        const bool telling =
            !dense && kith_sparse_row_of(&cohort->sparse, suspect->row).count >= TELLING_ENTRIES;
        const bool is_copy = suspect->is_copy || (has_twin && telling);
        self->clues[self->seen + suspect->row] =
            (clues){is_copy, !is_copy, has_twin, standing_of(rows, suspect, self)};
    }
    self->seen += cohort->rows;
    kith_end_stage(run, "recognising");
    return KITH_OK;
}

/* Another cohort may use the same ids, as row numbers are, and coarse values recur in any. What one
 * row leaves in doubt, all such rows together can show. */
static void weigh_clues(const kith_recognition *self, bool *marks) {
    double standings[STANDINGS] = {0}, doubtful = 0, twins = 0;
    for (const clues *row = self->clues; row < self->clues + self->seen; row++) {
        standings[row->namesake] += row->in_doubt;
        twins += row->in_doubt && row->has_twin;
        doubtful += row->in_doubt;
    }
    const double closer = standings[CLOSER], further = standings[FURTHER];
    const bool by_id =
        closer > ODDS * further && closer - further >= ERRORS * sqrt(closer + further);
    const bool by_values = twins > ODDS * self->twin_rate * doubtful;
    for (int32_t i = 0; i < self->seen; i++) {
        const clues *row = &self->clues[i];
        marks[i] =
            row->is_copy || (by_id ? row->namesake != NO_NAMESAKE : by_values && row->has_twin);
    }
}

kith_status kith_find_learned(kith_run *run, const kith_cohort *all, const kith_recognition *self,
                              bool **learned) {
    bool *marks = *learned = KITH_NEW(&run->arena, bool, all->rows);
    if (!marks) return kith_out_of_memory(run->error);
    weigh_clues(self, marks);
    KITH_TRY(spread_over_groups(run, all, marks));

    int32_t left_out = 0, twins = 0, namesakes = 0;
    for (int32_t row = 0; row < all->rows; row++) {
        if (all->classes[row] == KITH_UNLABELLED) continue;
        left_out += marks[row];
        twins += !marks[row] && self->clues[row].has_twin;
        namesakes += !marks[row] && self->clues[row].namesake;
    }
    if (left_out)
        kith_remark(run, "the figures leave out %d row%s of patients whom the model learned from%s",
                    left_out, kith_plural(left_out),
                    all->groups ? ", or who share a --group with one" : "");
    if (twins)
        kith_remark(run,
                    "the figures count as new %d row%s with the values of a patient whom the model "
                    "learned from, as others may have those values too",
                    twins, kith_plural(twins));
    if (namesakes && run->options->id)
        kith_remark(run,
                    "the figures count as new %d row%s with the id of a patient whom the model "
                    "learned from, as the values do not show them to be the same",
                    namesakes, kith_plural(namesakes));
    if (self->features.rows == 0)
        kith_remark(run, "this model cannot recognise the patients whom it learned from: the "
                         "figures hold only if none of them is in the table");
    return KITH_OK;
}
