/* Reads a table into its feature matrix, and prints the time and the peak memory as JSON. With a
 * second argument it writes the cells there instead, as CSV, to be compared with another reader's.
 *
 *     read_table TABLE [CELLS.csv [SHEET]]
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "cohort/cohort.h"
#include "io/csv_writer.h"

static kith_status write_cells(const kith_table *table, const char *path, kith_error *error) {
    kith_csv_writer csv = {fopen(path, "w")};
    if (!csv.stream) return kith_fail(error, KITH_ERR_OUTPUT, "cannot write %s", path);
    for (int32_t c = 0; c < table->column_count; c++) kith_write_text(&csv, table->columns[c].name);
    kith_end_row(&csv);
    for (int32_t row = 0; row < table->rows; row++) {
        for (int32_t c = 0; c < table->column_count; c++) {
            const kith_meaning cell = kith_cell(&table->columns[c], row);
            kith_spelling room;
            if (cell.kind == KITH_CELL_NUMBER || cell.kind == KITH_CELL_MISSING)
                kith_write_number(&csv, cell.number, 17);
            else
                kith_write_text(&csv, kith_cell_text(&table->columns[c], row, &room));
        }
        kith_end_row(&csv);
    }
    return fclose(csv.stream) == 0 ? KITH_OK
                                   : kith_fail(error, KITH_ERR_OUTPUT, "cannot write %s", path);
}

/* getrusage() would count the process that started this one. */
static long peak_bytes(void) {
    FILE *status = fopen("/proc/self/status", "r");
    long kilobytes = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0) kilobytes = strtol(line + 6, NULL, 10);
    if (status) fclose(status);
    return 1024 * kilobytes;
}

static kith_status measure(kith_table *table, double start, kith_error *error) {
    const double read = kith_seconds() - start;
    kith_cohort cohort = {0};
    kith_status status = kith_cohort_plan(table, &(kith_cohort_options){0}, &cohort, NULL, error);
    if (status == KITH_OK) status = kith_cohort_encode(table, &cohort, NULL, error);

    if (status == KITH_OK)
        printf("{\"table\": %g, \"matrix\": %g, \"peak\": %ld, \"rows\": %d, \"features\": %d}\n",
               read, kith_seconds() - start, peak_bytes(), cohort.rows, cohort.features.columns);
    kith_cohort_free(&cohort);
    return status;
}

int main(int count, const char **arguments) {
    if (count < 2) {
        fputs("usage: read_table TABLE [CELLS.csv [SHEET]]\n", stderr);
        return 2;
    }
    const kith_read_options options = {.sheet = count > 3 ? arguments[3] : NULL};
    kith_table table = {0};
    kith_error error;
    const double start = kith_seconds();
    kith_status status =
        kith_table_read((kith_strings){1, arguments + 1}, &options, &table, NULL, &error);
    if (status == KITH_OK)
        status =
            count > 2 ? write_cells(&table, arguments[2], &error) : measure(&table, start, &error);
    if (status != KITH_OK) fprintf(stderr, "%s\n", error.message);
    kith_table_free(&table);
    return status != KITH_OK;
}
