#include "support/program.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"

static kith_arena arena;
static json_t *summaries;
static const char *scratch;

const char *spelled(const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return kith_arena_format(&arena, "%s", text);
}

int enter_scratch_folder(void **state) {
    (void)state;
    const char *root = getenv("TMPDIR");
    scratch = mkdtemp(kith_arena_format(&arena, "%s/kith-test-XXXXXX", root ? root : "/tmp"));
    summaries = json_array();
    return scratch ? chdir(scratch) : -1;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int leave_scratch_folder(void **state) {
    (void)state;
    const int failed = chdir("/") || nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    json_decref(summaries);
    kith_arena_free(&arena);
    return failed;
}

pid_t start_kith(const char *arguments, int errors) {
    char *words[64] = {KITH_PROGRAM}, *rest = kith_arena_format(&arena, "%s", arguments);
    for (int count = 1; count < 63 && (words[count] = strtok_r(rest, " ", &rest));) count++;

    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, 1, "stdout", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, 2, "stderr", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (errors >= 0) posix_spawn_file_actions_adddup2(&files, errors, 2);
    signal(SIGINT, SIG_DFL); /* a shell ignores it for a job in the background */
    pid_t process;
    assert_int_equal(posix_spawn(&process, KITH_PROGRAM, &files, NULL, words, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    return process;
}

outcome wait_for_kith(pid_t process) {
    int status;
    assert_int_equal(waitpid(process, &status, 0), process);
    return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                     read_whole("stdout", NULL), read_whole("stderr", NULL)};
}

outcome kith(const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return wait_for_kith(start_kith(text, -1));
}

const char *check_outcome(outcome result, int status, const char *message, const char *file,
                          int line) {
    if (result.status != status || (status == 0 && *result.errors)) {
        print_error("kith ended with %d, not %d: %s\n", result.status, status, result.errors);
        _fail(file, line);
    }
    check_contains(result.errors, message, file, line);
    return status == 0 ? result.output : result.errors;
}

char *read_whole(const char *path, size_t *size) {
    struct stat facts;
    if (stat(path, &facts) != 0) fail_msg("there is no %s", path);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    char *bytes = KITH_NEW(&arena, char, facts.st_size + 1);
    assert_int_equal(fread(bytes, 1, (size_t)facts.st_size, file), facts.st_size);
    fclose(file);
    if (size) *size = (size_t)facts.st_size;
    return bytes;
}

void write_whole(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

void write_string(const char *path, const char *text) {
    write_whole(path, text, strlen(text));
}

const char *listing(const char *folder) {
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0) return "absent";
    const char *names = "";
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            names = spelled("%s%s ", names, name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

const char *const *column_of(const char *path, const char *name) {
    size_t size, count = 0;
    char *rest = read_whole(path, &size), *line = strsep(&rest, "\n");
    const char **cells = KITH_NEW(&arena, const char *, size);
    int position = 0;
    for (; line && strcmp(strsep(&line, ","), name) != 0; position++)
        if (!line) fail_msg("%s has no column %s", path, name);
    while ((line = strsep(&rest, "\n")) && *line) {
        for (int i = 0; i <= position; i++) cells[count] = strsep(&line, ",");
        count++;
    }
    return cells;
}

double number_in(const char *cell) {
    return *cell ? strtod(cell, NULL) : NAN;
}

json_t *summary_value(const char *folder, const char *keys) {
    json_t *value = json_load_file(spelled("%s/summary.json", folder), 0, NULL);
    assert_int_equal(json_array_append_new(summaries, value), 0);
    char *rest = kith_arena_format(&arena, "%s", keys);
    while (rest) value = json_object_get(value, strsep(&rest, "."));
    return value;
}

double summary_number(const char *folder, const char *keys) {
    const json_t *value = summary_value(folder, keys);
    if (!json_is_number(value)) fail_msg("the summary has no number %s", keys);
    return json_number_value(value);
}

void write_table(const char *path, table_recipe recipe) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("id,", file);
    for (int32_t c = 0; c < recipe.columns; c++) fprintf(file, "x%d,", c);
    fprintf(file, "%sy\n", recipe.extra_names ? recipe.extra_names : "");
    for (int32_t row = 0; row < recipe.rows; row++) {
        const int32_t patient = recipe.first + row;
        kith_random random = {.key = kith_derive(recipe.seed, (uint64_t)patient)};
        const bool ill = kith_uniform(&random) < recipe.prevalence;
        fprintf(file, "patient-%d,", patient);
        for (int32_t c = 0; c < recipe.columns; c++) {
            const double value = 10 + kith_normal(&random) + (ill && c < 4 ? recipe.shift : 0);
            if (kith_uniform(&random) > 0.03) fprintf(file, "%.4f", value);
            fputc(',', file);
        }
        if (recipe.extra) fputs(recipe.extra(patient, ill), file);
        if (row < recipe.labelled)
            fputc('0' + (recipe.relabel ? recipe.relabel(patient, ill) : ill), file);
        fputc('\n', file);
    }
    fclose(file);
}
