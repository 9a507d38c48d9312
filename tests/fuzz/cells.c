/* The input as one cell, and as a whole CSV file on its way to features and back through a replay.
 */
#include "cohort/cohort.h"
#include "fuzz.h"

static void try_cell(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size), *end;
    const kith_numeral numeral = kith_scan_number(text, strlen(text));
    const double plain = strtod(text, &end);
    if (numeral.form != KITH_NOT_A_NUMBER && *end == '\0')
        require(kith_numeral_value(numeral, '.') == plain);
    kith_meaning meaning;
    require(kith_interpret(text, ',', &meaning));
    require(!(fabs(meaning.number) > KITH_LARGEST_NUMBER));
    free(text);
}

static void try_replay(kith_table *table, const kith_cohort *cohort) {
    kith_store store = {0};
    kith_cohort again = {0};
    require(kith_cohort_save(cohort, &store, NULL) == KITH_OK);
    require(kith_cohort_replay(table, &(kith_cohort_options){0}, &store, &again, NULL, NULL) ==
            KITH_OK);
    require(again.rows == cohort->rows && again.features.columns == cohort->features.columns);
    for (int64_t i = 0; i < (int64_t)cohort->rows * cohort->features.stride; i++) {
        const float before = cohort->features.values[i], after = again.features.values[i];
        require(!isinf(before) && (before == after || (isnan(before) && isnan(after))));
    }
    kith_cohort_free(&again);
    kith_store_free(&store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    try_cell(data, size);
    const char *path = file_of(data, size), *id = size % 3 == 1 ? "id" : NULL;
    const kith_strings paths = {id && size % 2 ? 2 : 1, (const char *[]){path, path}};
    const kith_read_options reading = {.id = id};
    const kith_cohort_options options = {.id = id, .label = size % 3 == 2 ? "y" : NULL};
    kith_table table = {0};
    kith_cohort cohort = {0};
    kith_error error;
    kith_status status = kith_table_read(paths, &reading, &table, NULL, &error);
    if (status == KITH_OK) status = kith_cohort_plan(&table, &options, &cohort, NULL, &error);
    if (status == KITH_OK) status = kith_cohort_encode(&table, &cohort, NULL, &error);
    require(status == KITH_OK || status == KITH_ERR_INPUT);
    if (status == KITH_OK) {
        kith_table_free(&table);
        require(kith_table_read(paths, &reading, &table, NULL, NULL) == KITH_OK);
        try_replay(&table, &cohort);
    }
    kith_cohort_free(&cohort);
    kith_table_free(&table);
    return 0;
}
