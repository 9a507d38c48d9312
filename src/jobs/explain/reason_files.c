#include "jobs/explain/reason_files.h"

#include <string.h>

#include "jobs/load/sparse_features.h"

static const char NEIGHBORS_FILE[] = "explanations_neighbors.csv", LINKS_FILE[] = "link_masks.csv";

/* Ample for a sum within 1e-3. */
enum { BASELINE_DIGITS = 10 };

static void write_heading(const kith_explainer *explainer, kith_csv_writer *csv) {
    const char *fixed[5] = {"id"};
    const bool leading = explainer->columns.leading;
    int32_t fixed_count = 1;
    if (explainer->method == KITH_SHAPLEY && !leading) fixed[fixed_count++] = "baseline";
    if (!explainer->results->cohort.has_positive) fixed[fixed_count++] = "class";
    if (leading) {
        fixed[fixed_count++] = "feature";
        fixed[fixed_count++] = "value";
    }
    for (int32_t i = 0; i < fixed_count; i++) kith_write_text(csv, fixed[i]);
    for (int32_t c = 0; c < explainer->columns.count && !leading; c++) {
        const char *name = explainer->columns.names[c];
        bool taken = explainer->columns.links && c + 1 < explainer->columns.count &&
                     strcmp(name, KITH_LINKS_REASON) == 0;
        for (int32_t i = 0; i < fixed_count; i++) taken |= strcmp(name, fixed[i]) == 0;
        kith_write_text(csv, taken ? kith_arena_format(&explainer->run->arena, "%s (column)", name)
                                   : name);
    }
    kith_end_row(csv);
}

static bool reads_neighbors(const kith_predictor *predictor) {
    return (predictor->model->uses_graph || predictor->model->links_itself) &&
           kith_graph_in_use(&predictor->basis, &predictor->prepared).rows > 0;
}

kith_status kith_start_reason_files(const kith_explainer *explainer, kith_reason_files *files) {
    const kith_run *run = explainer->run;
    *files = (kith_reason_files){0};
    KITH_TRY(kith_folder_add_table(run->folder, KITH_EXPLANATIONS_FILE, KITH_OWNER_ONLY,
                                   &files->whole, run->error));
    write_heading(explainer, &files->whole);
    if (explainer->method != KITH_SHAPLEY || !reads_neighbors(&explainer->results->predictor))
        return KITH_OK;
    KITH_TRY(kith_folder_add_beside(run->folder, NEIGHBORS_FILE, KITH_OWNER_ONLY, &files->neighbors,
                                    run->error));
    files->has_neighbors = true;
    write_heading(explainer, &files->neighbors);
    return KITH_OK;
}

static void write_rows(kith_csv_writer *csv, const kith_cohort *cohort,
                       const kith_explanations *block, bool neighbors) {
    const kith_matrix *values = neighbors ? &block->neighbors : &block->values;
    for (int32_t i = 0; i < block->count; i++) {
        kith_write_text(csv, cohort->ids[block->rows[i]]);
        if (block->method == KITH_SHAPLEY)
            kith_write_number(csv, neighbors ? 0 : block->baselines[i], BASELINE_DIGITS);
        if (!cohort->has_positive) kith_write_text(csv, cohort->class_names[block->classes[i]]);
        kith_write_decimals(csv, kith_row(values, i), values->columns);
        kith_end_row(csv);
    }
}

static void write_line(kith_csv_writer *csv, const kith_cohort *cohort,
                       const kith_explanations *block, int32_t i, const char *feature,
                       float value) {
    kith_write_text(csv, cohort->ids[block->rows[i]]);
    if (!cohort->has_positive) kith_write_text(csv, cohort->class_names[block->classes[i]]);
    kith_write_text(csv, feature);
    kith_write_decimals(csv, &value, 1);
    kith_end_row(csv);
}

/* A line for each leading feature. With those of the baseline and the rest, a row's values add up.
 */
static void write_long_rows(kith_csv_writer *csv, const kith_cohort *cohort,
                            const kith_explanations *block, bool neighbors) {
    const bool additive = block->method == KITH_SHAPLEY;
    for (int32_t i = 0; i < block->count; i++) {
        const float *values = kith_row(neighbors ? &block->neighbors : &block->values, i);
        const int32_t *features = kith_features_of(block, i);
        if (additive && !neighbors)
            write_line(csv, cohort, block, i, "(baseline)", (float)block->baselines[i]);
        for (int32_t c = 0; c < KITH_LEADING_FEATURES && features[c] != KITH_NO_FEATURE; c++)
            write_line(csv, cohort, block, i, kith_sparse_name(cohort, features[c]).text,
                       values[c]);
        if (additive)
            write_line(csv, cohort, block, i, "(all others)", values[KITH_LEADING_FEATURES]);
    }
}

void kith_write_reasons(kith_reason_files *files, const kith_cohort *cohort,
                        const kith_explanations *block) {
    for (int second = 0; second <= files->has_neighbors; second++)
        (block->columns.leading ? write_long_rows : write_rows)(
            second ? &files->neighbors : &files->whole, cohort, block, second);
}

/* A model holds no ids, so a member has one only if the table has that patient too. */
static void write_end(kith_csv_writer *csv, const char *const *member_ids, int32_t member,
                      const char *guest_id) {
    kith_write_text(csv, member == KITH_GUEST ? guest_id : member_ids[member]);
    if (member == KITH_GUEST)
        kith_write_text(csv, NULL);
    else
        kith_write_integer(csv, member + 1);
}

kith_status kith_write_link_masks(const kith_explainer *explainer) {
    static const char *const HEADINGS[] = {"id", "from", "from_row", "to", "to_row", "mask"};
    kith_run *run = explainer->run;
    const kith_results *results = explainer->results;
    const kith_cohort *cohort = &results->cohort;
    const char **member_ids =
        KITH_NEW(&run->arena, const char *, results->predictor.basis.features.rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = cohort->rows - 1; row >= 0; row--)
        if (results->placement.members[row] != KITH_GUEST)
            member_ids[results->placement.members[row]] = cohort->ids[row];

    kith_csv_writer csv = {0};
    KITH_TRY(kith_folder_add_table(run->folder, LINKS_FILE, KITH_OWNER_ONLY, &csv, run->error));
    for (int32_t i = 0; i < KITH_COUNT(HEADINGS); i++) kith_write_text(&csv, HEADINGS[i]);
    kith_end_row(&csv);
    for (int32_t row = 0; row < cohort->rows; row++) {
        for (int32_t i = 0; i < explainer->link_counts[row]; i++) {
            const kith_link_mask *link = &explainer->links[row][i];
            kith_write_text(&csv, cohort->ids[row]);
            write_end(&csv, member_ids, link->source, cohort->ids[row]);
            write_end(&csv, member_ids, link->reader, cohort->ids[row]);
            kith_write_decimals(&csv, &link->mask, 1);
            kith_end_row(&csv);
        }
        KITH_TRY(kith_poll(run->monitor, run->error));
    }
    return KITH_OK;
}
