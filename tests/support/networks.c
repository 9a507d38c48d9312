#include "support/networks.h"

#include <stdio.h>

#include "base/random.h"

enum { ENTRIES_PER_NODE = 5, LINKS_PER_NODE = 2 };

static FILE *create(const char *name, const char *ending) {
    FILE *file = fopen(spelled("%s.%s", name, ending), "w");
    assert_non_null(file);
    return file;
}

void write_network(const char *name, int32_t nodes) {
    static const char *const SPLITS[] = {"train", "val", "test", "test"};
    FILE *table = create(name, "csv"), *edges = create(name, "tsv"), *matrix = create(name, "mtx");
    fputs("id,label,split\n", table);
    fprintf(matrix, "%%%%MatrixMarket matrix coordinate integer general\n%d %d %d\n", nodes,
            NETWORK_FEATURES, nodes * ENTRIES_PER_NODE);
    for (int32_t node = 0; node < nodes; node++) {
        kith_random random = {.key = (uint64_t)node};
        const int32_t class = node % NETWORK_CLASSES, earlier = node / NETWORK_CLASSES;
        fprintf(table, "n%d,%c,%s\n", node, 'a' + class, SPLITS[earlier % 4]);
        for (int32_t i = 0; i < ENTRIES_PER_NODE; i++) {
            const bool telling = i == 0 && kith_uniform(&random) < 0.7;
            const int32_t other =
                NETWORK_CLASSES + kith_below(&random, NETWORK_FEATURES - NETWORK_CLASSES);
            fprintf(matrix, "%d %d %d\n", node + 1, 1 + (telling ? class : other), i == 0 ? 3 : 1);
        }
        for (int32_t i = 0; earlier > 0 && i < LINKS_PER_NODE; i++) {
            const int32_t kin = kith_below(&random, earlier) * NETWORK_CLASSES + class;
            fprintf(edges, "n%d\tn%d\n", node,
                    kith_uniform(&random) < 0.9 ? kin : kith_below(&random, node));
        }
    }
    fclose(table);
    fclose(edges);
    fclose(matrix);
}
