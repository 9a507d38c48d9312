#include "io/given.h"

#include <string.h>

#include "base/error.h"

static _Thread_local const kith_given *in_use;

const kith_given *kith_use_given(const kith_given *newest) {
    const kith_given *before = in_use;
    in_use = newest;
    return before;
}

const kith_given *kith_find_given(const char *name) {
    const kith_given *given = in_use;
    while (given && strcmp(given->name, name) != 0) given = given->older;
    return given;
}

static const char *fault_of_column(const kith_column_data *column, int32_t rows) {
    if (!column->name) return "has no name";
    if (!column->numbers == !column->texts) return "needs either numbers or texts";
    for (int32_t row = 0; column->texts && column->codes && row < rows; row++)
        if (column->codes[row] < -1 || column->codes[row] >= column->text_count)
            return "has a code for which it has no text";
    return NULL;
}

static kith_status check_table(const char *name, const kith_table_data *table, kith_error *error) {
    if (table->rows < 1 || table->column_count < 1 || !table->columns)
        return kith_fail(error, KITH_ERR_INPUT, "%s: it is empty", name);
    for (int32_t c = 0; c < table->column_count; c++) {
        const char *fault = fault_of_column(&table->columns[c], table->rows);
        if (fault) return kith_fail(error, KITH_ERR_USAGE, "%s: column %d %s", name, c + 1, fault);
    }
    return KITH_OK;
}

static kith_status check_sparse(const char *name, const kith_sparse_data *matrix,
                                kith_error *error) {
    if (matrix->rows < 1 || matrix->columns < 1 || !matrix->offsets)
        return kith_fail(error, KITH_ERR_INPUT, "%s: it is empty", name);
    bool rising = matrix->offsets[0] == 0;
    for (int32_t row = 0; row < matrix->rows; row++)
        rising &= matrix->offsets[row + 1] >= matrix->offsets[row];
    if (!rising) return kith_fail(error, KITH_ERR_USAGE, "%s: its offsets must rise from 0", name);
    for (int64_t i = 0; i < matrix->offsets[matrix->rows]; i++)
        if (!matrix->indices || !matrix->values || matrix->indices[i] < 0 ||
            matrix->indices[i] >= matrix->columns)
            return kith_fail(error, KITH_ERR_USAGE,
                             "%s: each entry needs a value, and a column from 0 to %d", name,
                             matrix->columns - 1);
    return KITH_OK;
}

kith_status kith_check_given(const kith_given *given, kith_error *error) {
    if (given->table) return check_table(given->name, given->table, error);
    if (given->sparse) return check_sparse(given->name, given->sparse, error);
    return given->fitted ? KITH_OK : kith_fail(error, KITH_ERR_USAGE, "%s is NULL", given->name);
}

kith_status kith_wrong_given(const kith_given *given, const char *wanted, kith_error *error) {
    return kith_fail(error, KITH_ERR_USAGE, "%s is %s, where %s is needed", given->name,
                     given->table    ? "a table"
                     : given->sparse ? "a sparse matrix"
                                     : "a model",
                     wanted);
}
