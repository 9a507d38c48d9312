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
 * Separate jobs are safe on separate threads. Text is UTF-8, and is copied by the call. */
#ifndef KITH_KITH_H
#define KITH_KITH_H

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

/* Does the work and writes the output folder, which a failure leaves as it was. The calling
 * thread's locale and OpenMP thread count are restored. A job may be changed and run again. */
KITH_API kith_status kith_job_run(kith_job *job, const kith_monitor *monitor, kith_error *error);

/* The last run's results, in plain words and as the text of summary.json. They are NULL unless it
 * succeeded, and last until the job is run again or freed. */
KITH_API const char *kith_job_text(const kith_job *job);
KITH_API const char *kith_job_summary(const kith_job *job);

/* What follows describes the commands and options, for help texts and bindings. The descriptions
 * are constant. Each list is read by counting `index` up from 0 until the call returns NULL. */

typedef struct {
    const char *name;
    const char *summary; /* one line */
    const char *usage;   /* what follows the name on a command line */
    const char *example; /* the same */
} kith_command_info;

typedef struct {
    const char *name;
    char letter;            /* the short form, or 0 */
    const char *value_name; /* as in --label COL; NULL for a flag */
    const char *fallback;   /* the default, or NULL if there is none to state */
    const char *help;
} kith_option_info;

KITH_API const kith_command_info *kith_command_at(int index);
KITH_API const kith_option_info *kith_job_option_at(const kith_job *job, int index);

/* The values that an option allows, if it has a fixed set. *help is one line, or NULL. */
KITH_API const char *kith_option_choice_at(const kith_option_info *option, int index,
                                           const char **help);

#ifdef __cplusplus
}
#endif

#endif
