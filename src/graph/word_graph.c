/* No window is slid: the number of windows that hold two places follows from the places. So each
 * word's row is summed from its own occurrences, on any thread, and no table of pairs is needed. */
#include "graph/word_graph.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/tasks.h"

enum { WINDOW = 20, WORDS_PER_TASK = 16 };

/* Two words are linked if they meet e^2 times as often as by chance, where the authors ask for
 * once. The weaker pairs are much of the work, and blur the topics. Those that stay weigh more. */
static const float LEAST_RATIO = 7.389f, PAIR_WEIGHT = 5;

typedef struct {
    int32_t document, place;
} occurrence;

/* The windows of one document that hold a place, by the places at which they start. */
typedef struct {
    int32_t first, last;
} window_run;

typedef struct {
    int32_t word;
    float weight;
} word_link;

typedef struct {
    word_link *items;
    size_t count, capacity;
} link_list;

typedef struct {
    const kith_sparse_matrix *tokens;
    int32_t words;
    int64_t *offsets; /* of each word's occurrences */
    occurrence *occurrences;
    double windows, *holding; /* in all, and those that hold each word */
    link_list *found;         /* by each task */
    int32_t *degrees;         /* each word's count of linked words */
} linker;

static window_run windows_at(int32_t place, int32_t length) {
    return (window_run){(int32_t)kith_max(place - WINDOW + 1, 0),
                        (int32_t)kith_min(place, kith_max(length - WINDOW, 0))};
}

static int32_t length_of(const linker *self, int32_t document) {
    return (int32_t)(self->tokens->offsets[document + 1] - self->tokens->offsets[document]);
}

/* `counted` is scratch for each word. */
static void find_occurrences(linker *self, int64_t *counted) {
    const kith_sparse_matrix *tokens = self->tokens;
    for (int64_t at = 0; at < tokens->offsets[tokens->rows]; at++)
        self->offsets[tokens->indices[at] + 2]++;
    for (int32_t w = 0; w < self->words; w++) self->offsets[w + 2] += self->offsets[w + 1];
    int64_t before = 0; /* the windows of earlier documents */
    for (int32_t d = 0; d < tokens->rows; d++) {
        const int32_t length = length_of(self, d);
        for (int32_t place = 0; place < length; place++) {
            const int32_t w = tokens->indices[tokens->offsets[d] + place];
            const window_run run = windows_at(place, length);
            self->occurrences[self->offsets[w + 1]++] = (occurrence){d, place};
            self->holding[w] +=
                (double)(before + run.last + 1 - kith_max(before + run.first, counted[w]));
            counted[w] = before + run.last + 1;
        }
        if (length) before += windows_at(length - 1, length).last + 1;
    }
    self->windows = (double)before;
}

/* Adds to each word's `together` the windows that it shares with `word`, by pairs of occurrences.
 */
static void count_pairs(const linker *self, int32_t word, int64_t *together, uint64_t *touched) {
    for (int64_t at = self->offsets[word]; at < self->offsets[word + 1]; at++) {
        const occurrence own = self->occurrences[at];
        const int32_t length = length_of(self, own.document);
        const int32_t *text = self->tokens->indices + self->tokens->offsets[own.document];
        const window_run run = windows_at(own.place, length);
        for (int32_t place = run.first; place < kith_min(run.last + WINDOW, length); place++) {
            together[text[place]] +=
                kith_min(run.last, place) - kith_max(run.first, place - WINDOW + 1) + 1;
            touched[text[place] / 64] |= UINT64_C(1) << text[place] % 64;
        }
    }
}

/* Leaves `together` and `touched` zeroed. */
static bool take_links(const linker *self, int32_t word, int64_t *together, uint64_t *touched,
                       link_list *list) {
    word_link *items =
        kith_grow(list->items, &list->capacity, list->count + (size_t)self->words, sizeof *items);
    if (!items) return false;
    list->items = items;
    items += list->count;
    int32_t count = 0;
    for (int32_t block = 0; block < kith_pieces(self->words, 64); block++) {
        for (uint64_t bits = touched[block]; bits; bits &= bits - 1) {
            const int32_t other = 64 * block + __builtin_ctzll(bits);
            const float ratio = (float)((double)together[other] * self->windows /
                                        (self->holding[word] * self->holding[other]));
            together[other] = 0;
            items[count] = (word_link){other, ratio};
            count += (other != word) & (ratio > LEAST_RATIO); /* a branch would often be wrong */
        }
        touched[block] = 0;
    }
    for (int32_t i = 0; i < count; i++) items[i].weight = PAIR_WEIGHT * logf(items[i].weight);
    list->count += (size_t)count;
    self->degrees[word] = count;
    return true;
}

static kith_status link_some(void *user, int64_t task, void *scratch, kith_error *error) {
    const linker *self = user;
    int64_t *together = scratch;
    uint64_t *touched = (uint64_t *)(together + self->words);
    link_list *list = &self->found[task];
    for (int64_t w = task * WORDS_PER_TASK; w < kith_min((task + 1) * WORDS_PER_TASK, self->words);
         w++) {
        count_pairs(self, (int32_t)w, together, touched);
        if (!take_links(self, (int32_t)w, together, touched, list))
            return kith_out_of_memory(error);
    }
    /* The room for one more row, in every list, would add up to words^2. */
    word_link *fitted = realloc(list->items, (list->count + 1) * sizeof *fitted);
    if (fitted) list->items = fitted;
    return KITH_OK;
}

static void add_link(const kith_csr *graph, int32_t node, int32_t other, float weight) {
    const int64_t at = graph->offsets[node + 1]++;
    graph->neighbors[at] = other;
    graph->weights[at] = weight;
}

static void fill_graph(const linker *self, const kith_sparse_matrix *counts,
                       const kith_sparse_matrix *holders, const kith_word_graph *out) {
    const kith_csr *graph = &out->graph;
    const word_link *next = NULL;
    for (int32_t node = 0; node < graph->rows; node++) {
        const bool is_word = node < self->words;
        graph->offsets[node + 1] = graph->offsets[node];
        const kith_sparse_row row = is_word ? kith_sparse_row_of(holders, node)
                                            : kith_sparse_row_of(counts, node - self->words);
        if (is_word) {
            if (node % WORDS_PER_TASK == 0) next = self->found[node / WORDS_PER_TASK].items;
            for (int32_t i = 0; i < self->degrees[node]; i++, next++)
                add_link(graph, node, next->word, next->weight);
        }
        for (int32_t i = 0; i < row.count; i++)
            add_link(
                graph, node, row.indices[i] + (is_word ? self->words : 0),
                kith_word_weight(row.values[i], out->rarities[is_word ? node : row.indices[i]]));
        double degree = 1;
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            degree += graph->weights[at];
        out->roots[node] = (float)(1 / sqrt(degree));
    }
}

float *kith_find_rarities(const kith_sparse_matrix *counts, kith_arena *arena) {
    float *rarities = KITH_NEW(arena, float, counts->columns);
    int32_t *holders = KITH_NEW(arena, int32_t, counts->columns);
    if (arena->failed) return NULL;
    for (int64_t at = 0; at < kith_entry_count(counts); at++) holders[counts->indices[at]]++;
    for (int32_t w = 0; w < counts->columns; w++)
        rarities[w] = (float)log((double)counts->rows / holders[w]);
    return rarities;
}

static kith_status assemble(const linker *self, const kith_sparse_matrix *counts,
                            kith_arena *scratch, kith_arena *arena, kith_word_graph *out,
                            kith_error *error) {
    const int32_t nodes = self->words + counts->rows;
    int64_t links = 2 * kith_entry_count(counts);
    for (int32_t w = 0; w < self->words; w++) links += self->degrees[w];
    const kith_sparse_matrix holders = kith_transpose_sparse(scratch, counts);
    const kith_sparse_matrix room = kith_new_sparse(arena, nodes, nodes, links);
    *out = (kith_word_graph){self->words,
                             {nodes, room.offsets, room.indices, room.values},
                             kith_find_rarities(counts, arena),
                             KITH_NEW(arena, float, nodes)};
    if (scratch->failed || arena->failed) return kith_out_of_memory(error);
    fill_graph(self, counts, &holders, out);
    return KITH_OK;
}

kith_status kith_link_words(const kith_sparse_matrix *counts, const kith_sparse_matrix *tokens,
                            kith_arena *arena, kith_word_graph *out, const kith_monitor *monitor,
                            kith_error *error) {
    const int32_t words = counts->columns;
    const int64_t task_count = kith_pieces(words, WORDS_PER_TASK);
    kith_arena scratch = {0};
    linker self = {tokens,
                   words,
                   KITH_NEW(&scratch, int64_t, words + 2),
                   KITH_NEW(&scratch, occurrence, kith_entry_count(tokens)),
                   .holding = KITH_NEW(&scratch, double, words),
                   .found = KITH_NEW(&scratch, link_list, task_count),
                   .degrees = KITH_NEW(&scratch, int32_t, words)};
    int64_t *counted = KITH_NEW(&scratch, int64_t, words);
    kith_status status = scratch.failed ? kith_out_of_memory(error) : KITH_OK;
    if (status == KITH_OK) {
        find_occurrences(&self, counted);
        const size_t bytes = (size_t)(words + kith_pieces(words, 64)) * sizeof(int64_t);
        status = kith_run_tasks(&(kith_tasks){task_count, link_some, &self, bytes, "linking words"},
                                monitor, error);
    }
    if (status == KITH_OK) status = assemble(&self, counts, &scratch, arena, out, error);
    for (int64_t task = 0; self.found && task < task_count; task++) free(self.found[task].items);
    kith_arena_free(&scratch);
    return status;
}
