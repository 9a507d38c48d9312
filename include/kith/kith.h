/* kith's C API: every command of the program is a job, and takes the same options by name.
 *
 *     kith_job *job;
 *     kith_error error;
 *     if (kith_job_new("fit", &job, &error) || kith_job_add_input(job, "cohort.csv", &error) ||
 *         kith_job_set(job, "label", "disease", &error) ||
 *         kith_job_set(job, "output", "out", &error) || kith_job_run(job, NULL, &error))
 *         fprintf(stderr, "%s\n", error.message);
 *     kith_job_free(job);
 *
 * Separate jobs are safe on separate threads, and a process may fork between runs. Names and
 * options are UTF-8, and are copied by the call. */
#ifndef KITH_KITH_H
#define KITH_KITH_H

#include "kith/data.h"
#include "kith/status.h"

#ifdef __cplusplus
extern "C" {
#endif

KITH_API const char *kith_version(void);

typedef struct kith_job kith_job;

/* The caller frees *out, which is NULL on failure. */
KITH_API kith_status kith_job_new(const char *command, kith_job **out, kith_error *error);
KITH_API void kith_job_free(kith_job *job); /* accepts NULL */

/* Adds what the command line takes without an option's name: a table's path, say. */
KITH_API kith_status kith_job_add_input(kith_job *job, const char *input, kith_error *error);

/* Sets an option, named without its dashes. A flag takes "true" or "false", or NULL for "true".
 * An option that holds a list grows with each call; any other takes the last value. */
KITH_API kith_status kith_job_set(kith_job *job, const char *name, const char *value,
                                  kith_error *error);

/* These make `name` stand for something in memory, wherever the job takes a path: as an input, or
 * as the value of an option such as "edges". Messages call it by that name. Nothing is copied but
 * the name, so all that is given must stay as it is until the job's last run has ended.
 *
 * An edge list is a table with the columns source, target and, optionally, weight. If source has
 * codes, each of its texts is a node, even one that no edge touches. */
KITH_API kith_status kith_job_give_table(kith_job *job, const char *name,
                                         const kith_table_data *table, kith_error *error);
KITH_API kith_status kith_job_give_sparse(kith_job *job, const char *name,
                                          const kith_sparse_data *matrix, kith_error *error);
KITH_API kith_status kith_job_give_fitted(kith_job *job, const char *name,
                                          const kith_fitted *fitted, kith_error *error);

/* Makes runs keep their results for kith_job_output_at(). The option "output" is then not needed,
 * and without it no file is written anywhere. */
KITH_API void kith_job_keep_outputs(kith_job *job);

/* Does the work and writes the output folder, which a failure leaves as it was. The calling
 * thread's locale and OpenMP thread count are restored. A job may be changed and run again. */
KITH_API kith_status kith_job_run(kith_job *job, const kith_monitor *monitor, kith_error *error);

/* These two may be called from any thread while the job runs, in place of a monitor. The first ends
 * the run under way, or else the next, with KITH_CANCELLED. */
typedef struct {
    char stage[64];  /* empty before the first */
    double fraction; /* of that stage, from 0 to 1 */
} kith_progress_info;
KITH_API void kith_job_cancel(kith_job *job);
KITH_API void kith_job_progress(kith_job *job, kith_progress_info *progress);

/* The last run's results, in plain words and as the text of summary.json. They are NULL unless it
 * succeeded, and last until the job is run again or freed. */
KITH_API const char *kith_job_text(const kith_job *job);
KITH_API const char *kith_job_summary(const kith_job *job);

/* The other files that the last run kept, from index 0 until NULL. They last as the text does. */
KITH_API const kith_output *kith_job_output_at(const kith_job *job, int index);

/* Loads a model.kith from a file, or from its bytes, which messages call `name` and which are not
 * needed afterwards. The caller frees *out, which is NULL on failure. Jobs only read a loaded
 * model, so any number of them may use it at once, on any threads. */
KITH_API kith_status kith_fitted_open(const char *path, kith_fitted **out, kith_error *error);
KITH_API kith_status kith_fitted_read(const void *bytes, size_t size, const char *name,
                                      kith_fitted **out, kith_error *error);
KITH_API void kith_fitted_free(kith_fitted *fitted); /* accepts NULL */

/* JSON that names its model, classes and columns. It lasts as long as the model. */
KITH_API const char *kith_fitted_summary(const kith_fitted *fitted);

/* What follows describes the commands and options, for help texts and bindings. The descriptions
 * are constant. Each list is read by counting `index` up from 0 until the call returns NULL. */

typedef struct {
    const char *name;
    const char *summary; /* one line */
    const char *usage;   /* what follows the name on a command line */
    const char *example; /* the same */
} kith_command_info;

typedef enum {
    KITH_OPTION_FLAG,
    KITH_OPTION_INTEGER,
    KITH_OPTION_REAL,
    KITH_OPTION_TEXT,
    KITH_OPTION_LIST
} kith_option_kind;

typedef struct {
    const char *name;
    char letter;            /* the short form, or 0 */
    const char *value_name; /* as in --label COL; NULL for a flag */
    const char *fallback;   /* the default, or NULL if there is none to state */
    const char *help;
    kith_option_kind kind;
} kith_option_info;

KITH_API const kith_command_info *kith_command_at(int index);
KITH_API const kith_option_info *kith_job_option_at(const kith_job *job, int index);

/* The values that an option allows, if it has a fixed set. `help` may be NULL; otherwise *help
 * becomes one line about the value, or NULL. */
KITH_API const char *kith_option_choice_at(const kith_option_info *option, int index,
                                           const char **help);

#ifdef __cplusplus
}
#endif

#endif
