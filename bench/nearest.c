/* Times the approximate search for each row's nearest, for scale.py, and prints the seconds
 * and the CPU seconds.
 *
 *     nearest ROWS COLUMNS K POINTS NEIGHBORS
 *
 * POINTS holds rows x columns native floats, and NEIGHBORS gets rows x k 32-bit integers. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/monitor.h"
#include "graph/approximate.h"

static kith_status run(char **argv, kith_store *store, kith_error *error) {
    const int32_t k = (int32_t)strtol(argv[3], NULL, 10);
    const kith_matrix points = kith_new_matrix(&store->arena, (int32_t)strtol(argv[1], NULL, 10),
                                               (int32_t)strtol(argv[2], NULL, 10));
    FILE *file = fopen(argv[4], "rb");
    bool whole = file && points.values;
    for (int32_t r = 0; whole && r < points.rows; r++)
        whole = fread(kith_row(&points, r), sizeof(float) * (size_t)points.columns, 1, file) == 1;
    if (file) fclose(file);
    if (!whole) return kith_fail(error, KITH_ERR_INPUT, "cannot read %s", argv[4]);

    const double start = kith_seconds();
    const clock_t cpu_start = clock();
    kith_cells cells;
    kith_nearest nearest;
    KITH_TRY(kith_find_near(&(kith_near_search){&points, k}, store, "graph", &cells, &store->arena,
                            &nearest, NULL, error));
    printf("%g %g\n", kith_seconds() - start, (double)(clock() - cpu_start) / CLOCKS_PER_SEC);

    file = fopen(argv[5], "wb");
    whole = file && fwrite(nearest.neighbors, sizeof(int32_t) * (size_t)nearest.k,
                           (size_t)nearest.rows, file) == (size_t)nearest.rows;
    if (file && fclose(file) == 0 && whole) return KITH_OK;
    return kith_fail(error, KITH_ERR_OUTPUT, "cannot write %s", argv[5]);
}

int main(int argc, char **argv) {
    if (argc != 6) {
        fputs("usage: nearest ROWS COLUMNS K POINTS NEIGHBORS\n", stderr);
        return 2;
    }
    kith_store store = {0};
    kith_error error;
    const kith_status status = run(argv, &store, &error);
    if (status != KITH_OK) fprintf(stderr, "%s\n", error.message);
    kith_store_free(&store);
    return status != KITH_OK;
}
