/* The public API, and what every command does before and after its own work. */
#include "kith/kith.h"

#include <locale.h>
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/tasks.h"
#include "io/given.h"
#include "jobs/commands.h"
#include "jobs/idle_options.h"
#include "kernels/cpu.h"
#include "kith/cluster.h"

struct kith_job {
    const kith_command *command;
    kith_options options;
    kith_arena arena;
    locale_t plain_locale; /* so that a program's own locale cannot change how numbers are spelt */
    const kith_given *given;
    const kith_cluster *cluster;
    bool keeps_outputs;
    kith_kept outputs;
    char *text, *summary;

    const kith_monitor *monitor; /* the caller's, during a run */
    atomic_bool cancelled;
    pthread_mutex_t progress_lock;
    kith_progress_info progress;
};

const char *kith_version(void) {
    return KITH_VERSION;
}

static unsigned option_sets(const kith_job *job) {
    return job->command->option_sets | KITH_OPTIONS_COMMON;
}

/* The better guess at what was meant, where NULL is better than a far-fetched one. */
static const char *nearer(const char *typed, const char *best, const char *other) {
    const int32_t far_fetched = strlen(typed) > 2 ? 3 : 2;
    const int32_t to_beat = best ? kith_edit_distance(typed, best) : far_fetched;
    return kith_edit_distance(typed, other) < to_beat ? other : best;
}

kith_status kith_job_new(const char *command, kith_job **out, kith_error *error) {
    *out = NULL;
    const kith_command_info *info;
    const char *near = NULL;
    for (int i = 0; (info = kith_command_at(i)) && strcmp(info->name, command) != 0; i++)
        near = nearer(command, near, info->name);
    if (!info && near)
        return kith_fail(error, KITH_ERR_USAGE, "there is no command '%s'; did you mean '%s'?",
                         command, near);
    if (!info) return kith_fail(error, KITH_ERR_USAGE, "there is no command '%s'", command);

    kith_job *job = KITH_ALLOCATE(kith_job, 1);
    if (!job) return kith_out_of_memory(error);
    job->command = (const kith_command *)info;
    pthread_mutex_init(&job->progress_lock, NULL);
    job->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const kith_status status =
        job->plain_locale ? kith_options_start(&job->options, option_sets(job), &job->arena, error)
                          : kith_out_of_memory(error);
    if (status == KITH_OK)
        *out = job;
    else
        kith_job_free(job);
    return status;
}

static void forget_results(kith_job *job) {
    free(job->text);
    free(job->summary);
    job->text = job->summary = NULL;
    kith_kept_free(&job->outputs);
}

void kith_job_free(kith_job *job) {
    if (!job) return;
    forget_results(job);
    if (job->plain_locale) freelocale(job->plain_locale);
    pthread_mutex_destroy(&job->progress_lock);
    kith_arena_free(&job->arena);
    free(job);
}

kith_status kith_job_add_input(kith_job *job, const char *input, kith_error *error) {
    return kith_strings_append(&job->options.inputs, input, &job->arena, error);
}

static kith_status give(kith_job *job, kith_given input, kith_error *error) {
    KITH_TRY(kith_check_given(&input, error));
    kith_given *own = KITH_NEW(&job->arena, kith_given, 1);
    input.name = kith_arena_format(&job->arena, "%s", input.name);
    if (!own || !input.name) return kith_out_of_memory(error);
    input.older = job->given;
    *own = input;
    job->given = own;
    return KITH_OK;
}

kith_status kith_job_give_table(kith_job *job, const char *name, const kith_table_data *table,
                                kith_error *error) {
    return give(job, (kith_given){name, .table = table}, error);
}

kith_status kith_job_give_sparse(kith_job *job, const char *name, const kith_sparse_data *matrix,
                                 kith_error *error) {
    return give(job, (kith_given){name, .sparse = matrix}, error);
}

kith_status kith_job_give_fitted(kith_job *job, const char *name, const kith_fitted *fitted,
                                 kith_error *error) {
    return give(job, (kith_given){name, .fitted = fitted}, error);
}

void kith_job_use_cluster(kith_job *job, const kith_cluster *cluster) {
    job->cluster = cluster;
}

void kith_job_keep_outputs(kith_job *job) {
    job->keeps_outputs = true;
}

const kith_option_info *kith_job_option_at(const kith_job *job, int index) {
    return kith_option_at(option_sets(job), index);
}

/* NULL if there is none. */
static const kith_option_info *find_option(unsigned sets, const char *name) {
    const kith_option_info *option;
    for (int i = 0; (option = kith_option_at(sets, i)) && strcmp(option->name, name) != 0;) i++;
    return option;
}

/* Names the commands that do take the option, and the nearest one that this command takes. */
static kith_status refuse_option(const kith_job *job, const char *name, kith_error *error) {
    char takers[128] = "", *end = takers;
    const kith_command_info *command;
    for (int i = 0; (command = kith_command_at(i)); i++)
        if (find_option(((const kith_command *)command)->option_sets, name))
            end = stpcpy(stpcpy(end, *takers ? ", " : " (it is for "), command->name);
    const kith_option_info *option;
    const char *near = NULL;
    for (int i = 0; (option = kith_job_option_at(job, i)); i++)
        near = nearer(name, near, option->name);
    return kith_fail(error, KITH_ERR_USAGE, "%s has no option --%s%s%s%s%s%s",
                     job->command->info.name, name, takers, *takers ? ")" : "",
                     near ? "; did you mean --" : "", near ? near : "", near ? "?" : "");
}

kith_status kith_job_set(kith_job *job, const char *name, const char *value, kith_error *error) {
    const kith_option_info *option = find_option(option_sets(job), name);
    if (!option) return refuse_option(job, name, error);
    const locale_t callers_locale = uselocale(job->plain_locale);
    const kith_status status = kith_option_set(&job->options, option, value, &job->arena, error);
    uselocale(callers_locale);
    return status;
}

const char *kith_job_text(const kith_job *job) {
    return job->text;
}

const char *kith_job_summary(const kith_job *job) {
    return job->summary;
}

const kith_output *kith_job_output_at(const kith_job *job, int index) {
    return kith_kept_at(&job->outputs, index);
}

void kith_job_cancel(kith_job *job) {
    job->cancelled = true;
}

void kith_job_progress(kith_job *job, kith_progress_info *progress) {
    pthread_mutex_lock(&job->progress_lock);
    *progress = job->progress;
    pthread_mutex_unlock(&job->progress_lock);
}

static void note_progress(void *user, const char *stage, double fraction) {
    kith_job *job = user;
    pthread_mutex_lock(&job->progress_lock);
    strncpy(job->progress.stage, stage, sizeof job->progress.stage - 1);
    job->progress.fraction = fraction;
    pthread_mutex_unlock(&job->progress_lock);
    if (job->monitor && job->monitor->progress)
        job->monitor->progress(job->monitor->user, stage, fraction);
}

static bool is_cancelled(void *user) {
    const kith_job *job = user;
    return job->cancelled || kith_cancelled(job->monitor);
}

static kith_status check_usage(const kith_job *job, kith_error *error) {
    const kith_command *command = job->command;
    const char *lacking = NULL;
    if (job->options.inputs.count < command->fewest_inputs)
        lacking = "an argument";
    else if (command->needs_label && !job->options.label)
        lacking = "--label, the column of diagnoses,";
    else if ((command->option_sets & KITH_OPTIONS_OUTPUT) && !job->options.output &&
             !job->keeps_outputs)
        lacking = "-o, the folder for the results,";
    if (!lacking) return KITH_OK;
    return kith_fail(error, KITH_ERR_USAGE, "%s is missing; the usage is: kith %s %s", lacking,
                     command->info.name, command->info.usage);
}

static kith_status open_folder(kith_job *job, kith_run *run) {
    const kith_options *options = run->options;
    if (!(job->command->option_sets & KITH_OPTIONS_OUTPUT)) return KITH_OK;
    KITH_TRY(kith_folder_open(options->output, job->command->info.name, &run->folder, run->error));
    if (job->keeps_outputs) kith_folder_keep(run->folder, &job->outputs);
    for (int32_t i = 0; i < options->inputs.count; i++)
        KITH_TRY(kith_folder_protect(run->folder, options->inputs.items[i], run->error));
    const char *const files[] = {options->edges, options->features, options->node_labels,
                                 options->pairs, options->test};
    for (int32_t i = 0; i < KITH_COUNT(files); i++)
        if (files[i]) KITH_TRY(kith_folder_protect(run->folder, files[i], run->error));
    return KITH_OK;
}

static void start_summary(const kith_job *job, kith_run *run) {
    json_t *summary = run->summary;
    kith_put(run, summary, "version", json_string(KITH_VERSION));
    kith_put(run, summary, "command", json_string(job->command->info.name));
    kith_put(run, summary, "options", kith_options_json(run->options, option_sets(job)));
    kith_put(run, summary, "cpu", json_string(kith_cpu_level_name()));
    kith_put(run, summary, "threads", json_integer(omp_get_max_threads()));
    kith_put(run, summary, "seconds", json_object());
    kith_put(run, summary, "inputs", json_array());
    kith_put(run, summary, "warnings", json_array());
    kith_put(run, summary, "notes", json_array());
}

static void print_sentences(FILE *text, const char *opening, const json_t *sentences) {
    for (size_t i = 0; i < json_array_size(sentences); i++)
        fprintf(text, "%s%s.\n", opening, json_string_value(json_array_get(sentences, i)));
}

static void print_text(const kith_run *run, const char *body, FILE *text) {
    const json_t *warnings = json_object_get(run->summary, "warnings"),
                 *notes = json_object_get(run->summary, "notes"),
                 *files = json_object_get(run->summary, "files");
    print_sentences(text, "Warning: ", warnings);
    fprintf(text, "%s%s%s", json_array_size(warnings) ? "\n" : "", body,
            json_array_size(notes) ? "\n" : "");
    print_sentences(text, "Note: ", notes);
    if (!run->options->output) return;
    fprintf(text, "\nWritten to %s: ", run->options->output);
    for (size_t i = 0; i < json_array_size(files); i++)
        fprintf(text, "%s, ", json_string_value(json_array_get(files, i)));
    fputs(KITH_SUMMARY_FILE "\n", text);
}

static bool close_text(FILE *stream) {
    if (!stream) return false;
    const bool whole = !ferror(stream);
    return fclose(stream) == 0 && whole;
}

/* The results are put into words before the commit, so that nothing can fail after it. */
static kith_status keep_results(kith_job *job, kith_run *run, const char *body) {
    if (run->folder) kith_put(run, run->summary, "files", kith_folder_files(run->folder));
    if (run->arena.failed) return kith_out_of_memory(run->error);
    size_t size;
    FILE *text = open_memstream(&job->text, &size);
    if (text) print_text(run, body, text);
    if (!close_text(text) || !(job->summary = kith_json_spell(run->summary)))
        return kith_out_of_memory(run->error);
    KITH_TRY(kith_progress(run->monitor, "writing", 1, run->error));
    return run->folder ? kith_folder_commit(run->folder, job->summary, run->error) : KITH_OK;
}

static kith_status run_command(kith_job *job, kith_error *error) {
    const kith_monitor monitor = {note_progress, is_cancelled, job};
    char *body = NULL;
    size_t size;
    kith_run run = {.options = &job->options,
                    .option_sets = option_sets(job),
                    .monitor = &monitor,
                    .cluster = job->cluster,
                    .error = error,
                    .summary = json_object(),
                    .text = open_memstream(&body, &size),
                    .stage_start = kith_seconds()};
    start_summary(job, &run);
    kith_note_idle_options(&run, job->command->info.name);
    kith_status status =
        run.text && !run.arena.failed ? open_folder(job, &run) : kith_out_of_memory(error);
    if (status == KITH_OK) status = job->command->run(&run);
    if (!close_text(run.text)) run.arena.failed = true;
    if (status == KITH_OK) status = keep_results(job, &run, body);

    free(body);
    kith_folder_close(run.folder);
    json_decref(run.summary);
    kith_arena_free(&run.arena);
    return status;
}

/* A name from a file must not be able to steer the terminal that shows it. */
static void disarm(char *text) {
    for (unsigned char *at = (unsigned char *)text; *at; at++) {
        if ((*at < ' ' && *at != '\n') || *at == 0x7f) *at = '?';
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) at[0] = at[1] = '?'; /* C1 controls */
    }
}

kith_status kith_job_run(kith_job *job, const kith_monitor *monitor, kith_error *error) {
    forget_results(job);
    KITH_TRY(check_usage(job, error));
    kith_prepare_for_forks();

    const kith_given *callers_given = kith_use_given(job->given);
    const locale_t callers_locale = uselocale(job->plain_locale);
    const int callers_threads = omp_get_max_threads();
    if (job->options.threads) omp_set_num_threads(job->options.threads);
    job->monitor = monitor;
    const kith_status status = run_command(job, error);
    job->cancelled = false;
    omp_set_num_threads(callers_threads);
    uselocale(callers_locale);
    kith_use_given(callers_given);

    if (status == KITH_OK) {
        disarm(job->text);
    } else {
        forget_results(job);
        if (error) disarm(error->message);
    }
    return status;
}
