/* Times the preparation of a raw table and its graph, for impute.py, and prints one line of JSON.
 *
 *     impute ROWS COLUMNS RAW PREPARED
 *
 * Both files hold rows x columns native floats. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "cohort/impute.h"
#include "graph/similarity.h"
#include "kernels/cpu.h"

enum { RUNS = 5, GUESTS = 200 };
enum { IMPUTE, GRAPH, IMPUTE_ONE, LINK_ONE, STAGES };

static bool transfer(const char *path, const kith_matrix *matrix, bool writing) {
    FILE *file = fopen(path, writing ? "wb" : "rb");
    const size_t columns = (size_t)matrix->columns;
    bool whole = file != NULL;
    for (int32_t r = 0; whole && r < matrix->rows; r++)
        whole = columns == (writing ? fwrite(kith_row(matrix, r), sizeof(float), columns, file)
                                    : fread(kith_row(matrix, r), sizeof(float), columns, file));
    return file && fclose(file) == 0 && whole;
}

static double lap(double *start) {
    const double before = *start;
    *start = kith_seconds();
    return *start - before;
}

static kith_status time_stages(const kith_matrix *raw, const kith_matrix *prepared,
                               kith_store *store, double *seconds, kith_error *error) {
    kith_csr graph;
    const kith_matrix guest = kith_new_matrix(&store->arena, 1, raw->columns);
    if (store->arena.failed) return kith_out_of_memory(error);
    double start = kith_seconds();
    KITH_TRY(kith_fit_imputation(raw, (kith_search){0}, store, prepared, NULL, error));
    seconds[IMPUTE] = lap(&start);
    KITH_TRY(
        kith_similarity_graph(prepared, &(kith_similarity_options){0}, store, &graph, NULL, error));
    seconds[GRAPH] = lap(&start);
    for (int32_t g = 0; g < GUESTS; g++) {
        for (int32_t c = 0; c < raw->columns; c++) /* every guest has gaps */
            guest.values[c] = c % 20 == g % 20 ? NAN : kith_row(raw, g % raw->rows)[c];
        KITH_TRY(kith_replay_imputation(store, &guest, &guest, NULL, error));
        seconds[IMPUTE_ONE] += lap(&start) / GUESTS;
        KITH_TRY(kith_link_guests(prepared, store, &guest, &store->arena, &graph, NULL, error));
        seconds[LINK_ONE] += lap(&start) / GUESTS;
    }
    return KITH_OK;
}

static kith_status run(char **argv, kith_arena *arena, kith_error *error) {
    const int32_t rows = (int32_t)strtol(argv[1], NULL, 10);
    const int32_t columns = (int32_t)strtol(argv[2], NULL, 10);
    const kith_matrix raw = kith_new_matrix(arena, rows, columns);
    const kith_matrix prepared = kith_new_matrix(arena, rows, columns);
    if (arena->failed || rows < 1 || !transfer(argv[3], &raw, false))
        return kith_fail(error, KITH_ERR_INPUT, "cannot read %s", argv[3]);
    double best[STAGES] = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < RUNS; i++) {
        kith_store store = {0};
        double seconds[STAGES] = {0};
        const kith_status status = time_stages(&raw, &prepared, &store, seconds, error);
        kith_store_free(&store);
        KITH_TRY(status);
        for (int stage = 0; stage < STAGES; stage++)
            best[stage] = fmin(best[stage], seconds[stage]);
    }
    if (!transfer(argv[4], &prepared, true))
        return kith_fail(error, KITH_ERR_OUTPUT, "cannot write %s", argv[4]);
    printf(
        "{\"cpu\": \"%s\", \"impute\": %g, \"graph\": %g, \"impute_one\": %g, \"link_one\": %g}\n",
        kith_cpu_level_name(), best[IMPUTE], best[GRAPH], best[IMPUTE_ONE], best[LINK_ONE]);
    return KITH_OK;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        fputs("usage: impute ROWS COLUMNS RAW PREPARED\n", stderr);
        return 2;
    }
    kith_arena arena = {0};
    kith_error error;
    const kith_status status = run(argv, &arena, &error);
    if (status != KITH_OK) fprintf(stderr, "%s\n", error.message);
    kith_arena_free(&arena);
    return status != KITH_OK;
}
