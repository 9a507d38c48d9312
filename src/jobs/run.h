/* One run of a command. A command is one function that takes this, and one line in commands.c.
 * It adds files to the folder, facts to the summary and sentences to the text. What comes before
 * and after is the same for all commands, and lies in job.c. */
#ifndef KITH_JOBS_RUN_H
#define KITH_JOBS_RUN_H

#include "base/error.h"
#include "base/monitor.h"
#include "io/folder.h"
#include "io/json.h"
#include "jobs/options.h"

typedef struct {
    const kith_options *options;
    unsigned option_sets; /* those that the command takes */
    const kith_monitor *monitor;
    const struct kith_cluster *cluster; /* NULL, or where a study sends its runs */
    kith_error *error;
    kith_folder *folder; /* NULL for a command that writes none */
    json_t *summary;
    FILE *text;       /* for the terminal */
    kith_arena arena; /* lasts for the run, which fails in the end if arena.failed is set */
    double stage_start;
    kith_notes open_warnings; /* those that report.html may repeat */
} kith_run;

/* These take over `value`, and return it, borrowed, so that it can be filled. They accept NULL for
 * either argument, and then set run->arena.failed: so their callers check nothing. */
json_t *kith_put(kith_run *run, json_t *object, const char *key, json_t *value);
json_t *kith_push(kith_run *run, json_t *array, json_t *value);

/* The array under `key` in the summary, which is added if it is not there. */
json_t *kith_summary_list(kith_run *run, const char *key);

/* Adds the time since the last stage ended to the summary's "seconds", under `name`. */
void kith_end_stage(kith_run *run, const char *name);

/* Lists a file in the summary's "inputs". */
void kith_record_input(kith_run *run, const char *path, uint64_t hash);

/* A sentence, without its full stop, for the summary's "warnings" and the top of the text: what may
 * make the results wrong. A note goes to "notes" and to the end of the text. */
void kith_warn(kith_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));
void kith_remark(kith_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A warning that can hold no path, id or patient's value, and so may be passed on. */
void kith_warn_openly(kith_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* After kith_warn(): the same in words that may be passed on. */
void kith_reword_warning(kith_run *run, const char *sentence);

/* "s", unless the count is 1. */
static inline const char *kith_plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
