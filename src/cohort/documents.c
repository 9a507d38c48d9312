#include "cohort/documents.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sort.h"
#include "graph/word_graph.h"
#include "io/words.h"

/* The column's name and then the words, each with a NUL after it. */
static const char SAVED[] = "documents.words";

typedef struct {
    kith_dictionary words;
    bool closed;               /* no word is added */
    kith_buffer split, tokens; /* the second holds the int32_t number of each word that was read */
    kith_arena scratch;
} reader;

static kith_status read_text(reader *self, const char *text, int32_t *word_count,
                             kith_error *error) {
    if (kith_is_one_of(text, "na|n/a|nan|null|#n/a")) return KITH_OK;
    if (!kith_split_words(text, &self->split)) return kith_out_of_memory(error);
    if (!kith_buffer_reserve(&self->tokens, self->split.length * sizeof(int32_t)))
        return kith_out_of_memory(error);
    for (size_t at = 0, length; at < self->split.length; at += length + 1) {
        const char *word = self->split.bytes + at;
        length = strlen(word);
        const int32_t number = self->closed ? kith_dictionary_find(&self->words, word, length)
                                            : kith_dictionary_add(&self->words, word, length);
        ++*word_count;
        if (number < 0 && self->closed) continue;
        if (number < 0) return kith_out_of_memory(error);
        memcpy(self->tokens.bytes + self->tokens.length, &number, sizeof number);
        self->tokens.length += sizeof number;
    }
    return KITH_OK;
}

static kith_status read_tokens(reader *self, const kith_table *table, const char *name,
                               kith_cohort *cohort, const kith_monitor *monitor,
                               kith_error *error) {
    int32_t column;
    KITH_TRY(kith_table_find(table, name, "--text", &column, error));
    kith_documents *documents = &cohort->documents;
    documents->column = kith_arena_format(&cohort->arena, "%s", table->columns[column].name);
    documents->offsets = KITH_NEW(&cohort->arena, int64_t, cohort->rows + 1);
    documents->lengths = KITH_NEW(&cohort->arena, int32_t, cohort->rows);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (row % 256 == 0)
            KITH_TRY(kith_progress(monitor, "reading words", (double)row / cohort->rows, error));
        kith_spelling room;
        KITH_TRY(read_text(self,
                           kith_cell_text(&table->columns[column], cohort->table_rows[row], &room),
                           &documents->lengths[row], error));
        documents->offsets[row + 1] = (int64_t)(self->tokens.length / sizeof(int32_t));
        documents->words_read += documents->lengths[row];
        documents->empty += documents->lengths[row] == 0;
    }
    return KITH_OK;
}

/* Returns each word's new number or -1, and their count in `kept`. The commonest come first, which
 * keeps the busiest rows of the graph together. NULL when out of memory. */
static int32_t *choose_words(reader *self, const kith_cohort *cohort, int32_t *kept) {
    const int32_t count = self->words.count, *tokens = (const int32_t *)self->tokens.bytes;
    int32_t *holders = KITH_NEW(&self->scratch, int32_t, count),
            *numbers = KITH_NEW(&self->scratch, int32_t, count);
    uint64_t *order = KITH_NEW(&self->scratch, uint64_t, 2 * (int64_t)count);
    if (self->scratch.failed) return NULL;
    const int64_t *offsets = cohort->documents.offsets;
    int32_t *last_holder = numbers; /* plus 1 */
    for (int32_t row = 0; row < cohort->rows; row++)
        for (int64_t at = offsets[row]; at < offsets[row + 1]; at++) {
            holders[tokens[at]] += last_holder[tokens[at]] != row + 1;
            last_holder[tokens[at]] = row + 1;
        }
    for (int32_t w = 0; w < count; w++) order[w] = kith_keyed((float)-holders[w], (uint32_t)w);
    kith_sort_keyed(count, order, order + count);
    for (int32_t i = 0; i < count; i++) {
        const int32_t w = kith_item_of(order[i]);
        numbers[w] =
            holders[w] > 1 && holders[w] < cohort->rows && *kept < KITH_MOST_WORDS ? (*kept)++ : -1;
    }
    return numbers;
}

/* Copies the words and the tokens that have a new number. NULL keeps the old numbers. */
static bool keep_words(const reader *self, const int32_t *numbers, int32_t count,
                       kith_cohort *cohort) {
    kith_documents *documents = &cohort->documents;
    const int32_t *tokens = (const int32_t *)self->tokens.bytes;
    char *texts = KITH_NEW(&cohort->arena, char, self->words.texts.length);
    documents->words = KITH_NEW(&cohort->arena, const char *, count);
    documents->tokens = KITH_NEW(&cohort->arena, int32_t, documents->offsets[cohort->rows]);
    if (cohort->arena.failed) return false;
    for (int32_t w = 0; w < self->words.count; w++) {
        if (numbers && numbers[w] < 0) continue;
        documents->words[numbers ? numbers[w] : w] = texts;
        texts = stpcpy(texts, kith_dictionary_text(&self->words, w)) + 1;
    }
    for (int64_t row = 0, at = 0, kept = 0; row < cohort->rows; row++) {
        for (; at < documents->offsets[row + 1]; at++) {
            const int32_t number = numbers ? numbers[tokens[at]] : tokens[at];
            if (number >= 0) documents->tokens[kept++] = number;
        }
        documents->words_used = documents->offsets[row + 1] = kept;
    }
    return true;
}

/* Transposing twice puts each document's words in order, and so its repeats side by side. */
static bool count_words(reader *self, int32_t count, kith_cohort *cohort) {
    const kith_sparse_matrix as_read = kith_tokens_of(cohort, count);
    const kith_sparse_matrix by_word = kith_transpose_sparse(&self->scratch, &as_read);
    if (self->scratch.failed) return false;
    int64_t entries = 0;
    for (int64_t w = 0, at = 0; w < count; w++) {
        for (const int64_t first = entries; at < by_word.offsets[w + 1]; at++) {
            const bool repeat =
                entries > first && by_word.indices[entries - 1] == by_word.indices[at];
            if (!repeat) by_word.indices[entries++] = by_word.indices[at];
            by_word.values[entries - 1] = repeat ? by_word.values[entries - 1] + 1 : 1;
        }
        by_word.offsets[w + 1] = entries;
    }
    cohort->sparse = kith_transpose_sparse(&cohort->arena, &by_word);
    return !cohort->arena.failed;
}

static kith_status read_documents(reader *self, const kith_table *table, const char *column,
                                  kith_cohort *cohort, const kith_monitor *monitor,
                                  kith_error *error) {
    KITH_TRY(read_tokens(self, table, column, cohort, monitor, error));
    int32_t count = self->closed ? self->words.count : 0;
    const int32_t *numbers = self->closed ? NULL : choose_words(self, cohort, &count);
    if (self->scratch.failed) return kith_out_of_memory(error);
    if (count == 0)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the column '%s' has no word that some rows share and others lack, so "
                         "nothing can be learned from it. Give --text the column of notes",
                         kith_show(cohort->documents.column).text);
    return keep_words(self, numbers, count, cohort) && count_words(self, count, cohort)
               ? KITH_OK
               : kith_out_of_memory(error);
}

static void free_reader(reader *self) {
    kith_dictionary_free(&self->words);
    free(self->split.bytes);
    free(self->tokens.bytes);
    kith_arena_free(&self->scratch);
}

kith_status kith_read_documents(const kith_table *table, const char *column, kith_cohort *cohort,
                                const kith_monitor *monitor, kith_error *error) {
    reader self = {0};
    const kith_status status = read_documents(&self, table, column, cohort, monitor, error);
    free_reader(&self);
    return status;
}

void kith_weigh_commonest_words(kith_cohort *cohort, int32_t count) {
    kith_sparse_matrix *matrix = &cohort->sparse;
    const float *rarities = kith_find_rarities(matrix, &cohort->arena);
    if (!rarities) return;
    for (int64_t row = 0, at = 0, kept = 0; row < matrix->rows; matrix->offsets[++row] = kept)
        for (; at < matrix->offsets[row + 1]; at++) {
            const int32_t word = matrix->indices[at];
            if (word >= count) continue;
            matrix->indices[kept] = word;
            matrix->values[kept++] = kith_word_weight(matrix->values[at], rarities[word]);
        }
    matrix->columns = (int32_t)kith_min(matrix->columns, count);
    cohort->documents.tokens = NULL;
}

void kith_save_documents(const kith_cohort *cohort, kith_store *store) {
    const kith_documents *documents = &cohort->documents;
    size_t size = strlen(documents->column) + 1;
    for (int32_t w = 0; w < cohort->sparse.columns; w++) size += strlen(documents->words[w]) + 1;
    char *at = kith_store_add(store, SAVED, KITH_BYTES, (int64_t)size);
    for (int32_t w = -1; at && w < cohort->sparse.columns; w++)
        at = stpcpy(at, w < 0 ? documents->column : documents->words[w]) + 1;
}

const char *kith_saved_text_column(const kith_store *store) {
    const kith_array *saved = kith_store_find(store, SAVED, KITH_BYTES);
    if (!saved || saved->count == 0) return NULL;
    const char *text = saved->items;
    return text[saved->count - 1] == '\0' && !text[kith_valid_length(text, (size_t)saved->count)]
               ? text
               : NULL;
}

static kith_status load_words(reader *self, const kith_store *store, kith_error *error) {
    const kith_array *saved = kith_store_find(store, SAVED, KITH_BYTES);
    const char *word = saved->items, *end = word + saved->count;
    bool sound = true;
    while (sound && (word += strlen(word) + 1) < end) {
        const size_t length = strlen(word);
        if (kith_dictionary_add(&self->words, word, length) < 0) return kith_out_of_memory(error);
        sound = kith_valid_length(word, length) == length;
    }
    if (sound && self->words.count > 0) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "the model's list of words is damaged. Fit it again");
}

kith_status kith_replay_documents(const kith_table *table, const char *column,
                                  const kith_store *store, kith_cohort *cohort,
                                  const kith_monitor *monitor, kith_error *error) {
    reader self = {.closed = true};
    kith_status status = load_words(&self, store, error);
    if (status == KITH_OK) status = read_documents(&self, table, column, cohort, monitor, error);
    free_reader(&self);
    return status;
}
