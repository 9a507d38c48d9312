/* The input as an edge list, and as a list of tuples and of labels. */
#include <math.h>

#include "base/numbers.h"
#include "fuzz.h"
#include "io/edge_list.h"
#include "io/node_labels.h"
#include "io/tuple_list.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const kept[] = {"a", "b", "1", "2", "P01", "a b", "a,b", "#", "=x", "é"};
    static const char *const excluded[] = {"x", "", "a"};
    kith_edges edges = {0};
    kith_error error;
    const kith_status status =
        kith_edges_read(file_of(data, size), size % 8 == 7 ? "UTF-16LE" : NULL,
                        (kith_strings){KITH_COUNT(kept), kept},
                        (kith_strings){KITH_COUNT(excluded), excluded}, &edges, NULL, &error);
    require(status == KITH_OK || status == KITH_ERR_INPUT);
    for (int64_t i = 0; i < edges.count; i++) {
        require(edges.from[i] >= 0 && edges.from[i] < KITH_COUNT(kept));
        require(edges.to[i] >= 0 && edges.to[i] < KITH_COUNT(kept));
        require(!edges.weights || (edges.weights[i] > 0 && isfinite(edges.weights[i])));
    }
    kith_edges_free(&edges);

    kith_edge_list list = {0};
    const kith_status own = kith_edge_list_read(file_of(data, size), NULL, &list, NULL, &error);
    require(own == KITH_OK || own == KITH_ERR_INPUT);
    for (int64_t i = 0; own == KITH_OK && i < list.edges.count; i++) {
        require(list.edges.from[i] >= 0 && list.edges.from[i] < list.ids.count);
        require(list.edges.to[i] >= 0 && list.edges.to[i] < list.ids.count);
    }
    kith_arena arena = {0};
    kith_node_labels labels;
    if (own == KITH_OK && kith_node_labels_read(file_of(data, size), NULL, &list.ids, &arena,
                                                &labels, NULL, &error) == KITH_OK)
        for (int64_t i = 0; i < kith_entry_count(&labels.of_nodes); i++)
            require(labels.names[labels.of_nodes.indices[i]] != NULL);
    kith_arena_free(&arena);
    kith_edge_list_free(&list);

    kith_tuple_list tuples = {0};
    const kith_status hyper =
        kith_tuple_list_read(file_of(data, size), &(kith_tuple_options){0}, &tuples, NULL, &error);
    require(hyper == KITH_OK || hyper == KITH_ERR_INPUT);
    for (int32_t i = 0; hyper == KITH_OK && i < tuples.count * tuples.arity; i++)
        require(tuples.members[i] >= 0 && tuples.members[i] < tuples.ids[i % tuples.arity].count);
    kith_tuple_list_free(&tuples);
    return 0;
}
