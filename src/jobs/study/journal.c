#include "jobs/study/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CELLS_FOLDER "cells"
#define SUFFIX ".jsonl"

static kith_status cannot_write(const kith_journal *journal, kith_error *error) {
    return kith_fail(error, KITH_ERR_OUTPUT, "cannot write in %s/" CELLS_FOLDER ": %s",
                     journal->output, strerror(errno));
}

static kith_status cannot_read(const char *path, kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT, "cannot read %s: %s", path, strerror(errno));
}

static bool write_line(FILE *stream, const json_t *value) {
    return json_dumpf(value, stream, JSON_COMPACT) == 0 && fputc('\n', stream) != EOF &&
           fflush(stream) == 0;
}

/* Put off until a cell is finished, so that a run that fails sooner leaves no claim on the folder.
 */
static bool start_file(kith_journal *journal) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" CELLS_FOLDER, journal->output);
    if (mkdir(path, 0777) != 0 && errno != EEXIST) return false;
    snprintf(path, sizeof path, "%s/" CELLS_FOLDER "/run-XXXXXX" SUFFIX, journal->output);
    const int descriptor = mkostemps(path, sizeof SUFFIX - 1, O_CLOEXEC);
    if (descriptor < 0) return false;
    journal->stream = fdopen(descriptor, "w");
    if (!journal->stream) close(descriptor);
    return journal->stream && write_line(journal->stream, journal->identity);
}

kith_status kith_record_cell(kith_journal *journal, const kith_study_grid *grid,
                             kith_study_cell cell, kith_error *error) {
    if (!journal->output) return KITH_OK;
    if (!journal->stream && !start_file(journal)) return cannot_write(journal, error);
    const kith_arm *arm = &grid->arms[cell.arm];
    const kith_outcome *outcome = kith_outcome_of(grid, cell);
    json_t *line =
        json_pack("{ss si si si si si si sf sf sf}", "model", arm->model->name, "attack_millionths",
                  grid->attacks.items[cell.attack], "layers_asked", arm->layers, "layers",
                  outcome->layers, "labels_per_class", grid->sizes.items[cell.size], "repeat",
                  cell.repeat + 1, "labels_used", outcome->labels_used, "auc", outcome->auc,
                  "accuracy", outcome->accuracy, "seconds", outcome->seconds);
    if (!line) return kith_out_of_memory(error);
    const kith_status status =
        write_line(journal->stream, line) ? KITH_OK : cannot_write(journal, error);
    json_decref(line);
    return status;
}

static bool is_share(double value) {
    return value >= 0 && value <= 1;
}

static int32_t place_of(const kith_counts *counts, int32_t value) {
    for (int32_t i = 0; i < counts->count; i++)
        if (counts->items[i] == value) return i;
    return -1;
}

/* False unless the line is a cell of this grid that is not finished yet. */
static bool take_cell(json_t *line, const kith_study_grid *grid, kith_study_cell *cell) {
    const char *name;
    int asked, per_class, repeat, attack = 0;
    kith_outcome outcome = {.finished = true};
    if (json_unpack(line, "{ss s?i si si si si si sF sF sF}", "model", &name, "attack_millionths",
                    &attack, "layers_asked", &asked, "layers", &outcome.layers, "labels_per_class",
                    &per_class, "repeat", &repeat, "labels_used", &outcome.labels_used, "auc",
                    &outcome.auc, "accuracy", &outcome.accuracy, "seconds",
                    &outcome.seconds) != 0 ||
        !is_share(outcome.auc) || !is_share(outcome.accuracy) || repeat < 1 ||
        repeat > grid->repeats)
        return false;
    const kith_model *model = kith_find_model_for(grid->source, name);
    *cell = (kith_study_cell){.arm = kith_find_arm(grid, model, asked), .repeat = repeat - 1};
    if (cell->arm < 0) cell->arm = kith_find_arm(grid, model, outcome.layers);
    cell->size = place_of(&grid->sizes, per_class);
    cell->attack = place_of(&grid->attacks, attack);
    if (cell->arm < 0 || cell->size < 0 || cell->attack < 0 ||
        kith_outcome_of(grid, *cell)->finished)
        return false;
    *kith_outcome_of(grid, *cell) = outcome;
    return true;
}

typedef struct {
    kith_journal *journal;
    const kith_study_grid *grid;
    const char *folder;
    bool merging;
} reader;

static kith_status check_identity(const reader *r, const json_t *theirs, kith_error *error) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)r->journal->identity, key, value) {
        if (json_equal(value, json_object_get(theirs, key))) continue;
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s holds runs of a study that differs in %s, and they cannot be mixed "
                         "with this one's; %s",
                         r->folder, key,
                         r->merging ? "give the shards' own table and options"
                                    : "choose another folder with -o, or delete its folder "
                                      "'" CELLS_FOLDER "' to start again");
    }
    return KITH_OK;
}

static kith_status read_file(const reader *r, const char *path, kith_error *error) {
    FILE *stream = fopen(path, "re");
    if (!stream) return cannot_read(path, error);
    r->journal->files_read++;
    char text[4096];
    kith_status status = KITH_OK;
    for (bool first = true; status == KITH_OK && fgets(text, sizeof text, stream); first = false) {
        json_t *line = json_loads(text, 0, NULL);
        if (first && !line) break;
        kith_study_cell cell;
        if (first)
            status = check_identity(r, line, error);
        else if (line && take_cell(line, r->grid, &cell) && r->merging)
            status = kith_record_cell(r->journal, r->grid, cell, error);
        json_decref(line);
    }
    if (status == KITH_OK && ferror(stream)) status = cannot_read(path, error);
    fclose(stream);
    return status;
}

static bool is_journal(const char *name) {
    const char *suffix = strrchr(name, '.');
    return name[0] != '.' && suffix && strcmp(suffix, SUFFIX) == 0;
}

kith_status kith_read_journal(kith_journal *journal, const char *folder, bool merging,
                              const kith_study_grid *grid, kith_error *error) {
    const reader r = {journal, grid, folder, merging};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" CELLS_FOLDER, folder);
    DIR *listing = opendir(path);
    if (!listing) return errno == ENOENT || errno == ENOTDIR ? KITH_OK : cannot_read(path, error);
    kith_status status = KITH_OK;
    for (const struct dirent *entry; status == KITH_OK && (entry = readdir(listing));) {
        snprintf(path, sizeof path, "%s/" CELLS_FOLDER "/%s", folder, entry->d_name);
        if (is_journal(entry->d_name)) status = read_file(&r, path, error);
    }
    closedir(listing);
    return status;
}

void kith_close_journal(kith_journal *journal) {
    if (journal->stream) fclose(journal->stream);
    journal->stream = NULL;
}
