/* A table from memory, without a job around it. */
#ifndef KITH_TESTS_GIVEN_H
#define KITH_TESTS_GIVEN_H

#include "base/error.h"
#include "io/given.h"
#include "io/table.h"

/* Frees as kith_table_read. */
static inline kith_status table_from_memory(const kith_column_data *columns, int32_t column_count,
                                            int32_t rows, const kith_read_options *options,
                                            kith_table *table, kith_error *error) {
    const kith_given given = {"the table", &(kith_table_data){rows, column_count, columns}};
    KITH_TRY(kith_check_given(&given, error));
    const kith_given *before = kith_use_given(&given);
    const kith_status status =
        kith_table_read((kith_strings){1, &given.name}, options, table, NULL, error);
    kith_use_given(before);
    return status;
}

#endif
