/* Running the kith program as a user does, and reading what it wrote. Paths are relative to a
 * scratch folder. What is returned lasts until that folder is left. */
#ifndef KITH_TESTS_PROGRAM_H
#define KITH_TESTS_PROGRAM_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

#include "support/check.h"

/* cmocka fixtures: each test gets an empty working folder. */
int enter_scratch_folder(void **state);
int leave_scratch_folder(void **state);
#define scratch_test(test)                                                                         \
    cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_scratch_folder)

typedef struct {
    int status; /* or minus the signal that ended it */
    const char *output, *errors;
} outcome;

/* The arguments are separated by spaces. */
outcome kith(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same in two steps. If `errors` is not negative, standard error goes to that descriptor. */
pid_t start_kith(const char *arguments, int errors);
outcome wait_for_kith(pid_t process);

/* Each fails with the program's own message, and returns its standard output or error. */
#define assert_runs(...) check_outcome(kith(__VA_ARGS__), 0, "", __FILE__, __LINE__)
#define assert_refused(status, message, ...)                                                       \
    check_outcome(kith(__VA_ARGS__), (status), (message), __FILE__, __LINE__)
const char *check_outcome(outcome result, int status, const char *message, const char *file,
                          int line);

/* With a NUL after it. `size` may be NULL. */
char *read_whole(const char *path, size_t *size);
void write_whole(const char *path, const void *bytes, size_t size);
void write_string(const char *path, const char *text);

/* The names in a folder, hidden ones too, sorted and with a space after each; or "absent". */
const char *listing(const char *folder);

/* One column of a CSV file that needs no quotes, without its heading; NULL after the last. */
const char *const *column_of(const char *path, const char *name);
double number_in(const char *cell);

/* A value of FOLDER/summary.json, by keys with dots between; NULL if it is not there. */
json_t *summary_value(const char *folder, const char *keys);
double summary_number(const char *folder, const char *keys);

/* A table with the columns id, x0, x1 ..., any extra ones, and y. In each of the first four x
 * columns, the cases lie `shift` deviations above the others. */
typedef struct {
    int32_t rows, columns;
    int32_t first; /* the number of its first patient, on which a patient's values alone depend */
    double shift, prevalence;
    int32_t labelled; /* the rows before this have a label */
    uint64_t seed;
    const char *extra_names; /* each followed by a comma, as are the cells that `extra` gives */
    const char *(*extra)(int32_t patient, bool ill);
    bool (*relabel)(int32_t patient, bool ill); /* NULL: the label is the truth */
} table_recipe;

void write_table(const char *path, table_recipe recipe);

/* A formatted string that lasts as the others here do. */
const char *spelled(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
