#include "embed/corpus.h"

#include <stdatomic.h>

#include "base/error.h"
#include "base/random.h"
#include "base/tasks.h"

enum {
    COUNTED_STEPS = 80, /* from each start: enough to tell how often nodes are visited */
    STEPS_IN_A_TASK = 4096
};

typedef struct {
    const kith_corpus *corpus;
    int64_t walks, walks_in_a_task;
    _Atomic int64_t *visits;
} census;

int32_t kith_corpus_walk(const kith_corpus *corpus, int64_t number, int32_t *nodes) {
    return kith_walk(&corpus->walker, corpus->order[number % corpus->starts], corpus->length,
                     kith_derive(corpus->key, (uint64_t)number), nodes);
}

static kith_status count_some(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const census *c = user;
    int32_t *nodes = scratch;
    const int64_t end = kith_min(c->walks, (task + 1) * c->walks_in_a_task);
    for (int64_t walk = task * c->walks_in_a_task; walk < end; walk++) {
        const int32_t length = kith_corpus_walk(c->corpus, walk, nodes);
        for (int32_t i = 0; i < length; i++) c->visits[nodes[i]]++;
    }
    return KITH_OK;
}

kith_status kith_new_corpus(const kith_embed_problem *problem, kith_arena *arena, kith_corpus *out,
                            kith_error *error) {
    const kith_csr *graph = problem->graph;
    const kith_embed_settings *settings = &problem->settings;
    *out = (kith_corpus){.length = settings->length,
                         .order = KITH_NEW(arena, int32_t, graph->rows),
                         .visits = KITH_NEW(arena, double, graph->rows),
                         .key = kith_derive_named(problem->key, "walks")};
    census c = {.corpus = out, .visits = KITH_NEW(arena, _Atomic int64_t, graph->rows)};
    if (arena->failed) return kith_out_of_memory(error);
    KITH_TRY(kith_new_walker(graph, settings->p, settings->q, arena, &out->walker, error));

    for (int32_t node = 0; node < graph->rows; node++)
        if (kith_degree(graph, node) > 0) out->order[out->starts++] = node;
    kith_random random = {.key = kith_derive_named(problem->key, "starts")};
    kith_shuffle(&random, out->order, out->starts);
    out->walks = (int64_t)out->starts * settings->walks;

    c.walks = kith_min(out->walks, out->starts * kith_pieces(COUNTED_STEPS, out->length));
    c.walks_in_a_task = kith_pieces(STEPS_IN_A_TASK, out->length);
    const kith_tasks tasks = {.count = kith_pieces(c.walks, c.walks_in_a_task),
                              .run = count_some,
                              .user = &c,
                              .scratch_bytes = (size_t)out->length * sizeof(int32_t)};
    KITH_TRY(kith_run_tasks(&tasks, problem->monitor, error));

    /* A later walk may reach a dead end that these did not. */
    for (int64_t link = 0; problem->directed && link < graph->offsets[graph->rows]; link++)
        out->visits[graph->neighbors[link]] = 1;
    for (int32_t node = 0; node < graph->rows; node++)
        if (c.visits[node]) out->visits[node] = (double)c.visits[node];
    return KITH_OK;
}
