/* The input as the value of each option that names columns or compares them. */
#include "../support/given.h"
#include "base/numbers.h"
#include "cohort/cohort.h"
#include "fuzz.h"

enum { ROWS = 6 };

static const kith_column_data COLUMNS[] = {
    {"id", NULL, (const char *[ROWS]){"P1", "P2", "007", "7", "é", "=x"}},
    {"age", (const double[ROWS]){17, 18, NAN, 64.5, -1, 1e20}},
    {"crp", NULL, (const char *[ROWS]){"<1", "2,5", ">90", "1.234", "n.d.", "4"}},
    {"sex", NULL, (const char *[ROWS]){"male", "Female", "MALE", "", "-", "female"}},
    {"a<b, c", NULL, (const char *[ROWS]){"0=no", "1=yes", "0=no", "yes", "no", "?"}},
    {"day", NULL, (const char *[ROWS]){"2024-01-31", "2023-12-01 08:00", "", "", "", "2020-02-02"}},
    {"y", NULL, (const char *[ROWS]){"no", "yes", "no", "yes", "", "unknown"}},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) return 0;
    char *copy = strndup((const char *)data + 1, size - 1);
    const char *text = copy;
    const kith_strings list = {1, &text};
    const kith_cohort_options choices[] = {{.label = text},       {.label = "y", .exclude = list},
                                           {.drop = list},        {.keep = list, .id = "id"},
                                           {.categorical = list}, {.label = "y", .positive = text},
                                           {.group = text},       {.split = text},
                                           {.id = text}};
    const int32_t choice = data[0] % (KITH_COUNT(choices) + 1);
    kith_read_options reading = {.id = "id"};
    if (choice == KITH_COUNT(choices)) reading.missing = list;

    kith_table table = {0};
    kith_cohort cohort = {0};
    kith_error error;
    kith_status status =
        table_from_memory(COLUMNS, KITH_COUNT(COLUMNS), ROWS, &reading, &table, &error);
    if (status == KITH_OK)
        status =
            kith_cohort_plan(&table, &choices[choice % KITH_COUNT(choices)], &cohort, NULL, &error);
    require(status != KITH_ERR_MEMORY);
    if (status == KITH_OK) {
        require(cohort.rows > 0 && cohort.rows + cohort.dropped_row_count == ROWS);
        for (int32_t row = 0; row < cohort.rows; row++)
            require(cohort.classes[row] >= KITH_UNLABELLED &&
                    cohort.classes[row] < cohort.class_count);
    }
    kith_cohort_free(&cohort);
    kith_table_free(&table);
    free(copy);
    return 0;
}
