/* Times a model's epoch (one training step and one validation pass) on random data of the shape of
 * Kim, Wang and Choe's cohort, and prints one line of JSON.
 *
 *     epoch MODEL DEGREE LAYERS EPOCHS [ROWS] */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/monitor.h"
#include "base/random.h"
#include "graph/build.h"
#include "kernels/cpu.h"
#include "models/model.h"

enum { ROWS = 8104, FEATURES = 119, TRAIN = 200, VAL = 500, WARM_UP = 2 };

typedef struct {
    double *seconds, last;
    int count;
} laps;

static void note_lap(void *user, const char *stage, double fraction) {
    (void)stage;
    (void)fraction;
    laps *times = user;
    const double now = kith_seconds();
    times->seconds[times->count++] = now - times->last;
    times->last = now;
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int integer(const char *text) {
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv) {
    const kith_model *model = argc == 5 || argc == 6 ? kith_find_model(argv[1]) : NULL;
    const int32_t size = argc == 6 ? integer(argv[5]) : ROWS;
    if (!model || integer(argv[4]) < 1 || size < TRAIN + VAL) {
        fputs("usage: epoch MODEL DEGREE LAYERS EPOCHS [ROWS]\n", stderr);
        return 2;
    }
    const int32_t edges = size * integer(argv[2]) / 2, epochs = integer(argv[4]);
    kith_arena arena = {0};
    const kith_matrix features = kith_new_matrix(&arena, size, FEATURES);
    int32_t *ends = KITH_NEW(&arena, int32_t, 2 * edges);
    laps times = {.seconds = KITH_NEW(&arena, double, epochs + WARM_UP)};
    if (arena.failed) return 1;

    kith_random random = {0};
    int32_t rows[TRAIN + VAL], classes[TRAIN + VAL];
    for (int32_t r = 0; r < size; r++)
        for (int32_t c = 0; c < FEATURES; c++)
            kith_row(&features, r)[c] = (float)kith_normal(&random);
    for (int32_t i = 0; i < 2 * edges; i++) ends[i] = kith_below(&random, size);
    for (int32_t i = 0; i < TRAIN + VAL; i++) {
        rows[i] = i;
        classes[i] = kith_below(&random, 2);
    }

    kith_csr graph;
    kith_error error;
    kith_store fitted = {0};
    const kith_labels labels = {2, {TRAIN, rows, classes}, {VAL, rows + TRAIN, classes + TRAIN}};
    const kith_model_settings settings = {true, integer(argv[3]), epochs + WARM_UP};
    if (kith_graph_from_pairs(size, &(kith_pairs){edges, ends, ends + edges}, &arena, &graph,
                              &error) != KITH_OK ||
        model->fit(model, &(kith_model_data){&features, &graph}, &labels, &settings, &fitted,
                   &(kith_monitor){.progress = note_lap, .user = &times}, &error) != KITH_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    qsort(times.seconds + WARM_UP, (size_t)epochs, sizeof(double), rising);
    printf("{\"model\": \"%s\", \"ms_per_epoch\": %.3f, \"peak_mb\": %ld, \"cpu\": \"%s\"}\n",
           model->name, 1e3 * times.seconds[WARM_UP + epochs / 2], usage.ru_maxrss / 1024,
           kith_cpu_level_name());
    kith_store_free(&fitted);
    kith_arena_free(&arena);
    return 0;
}
