#include "eval/multilabel.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "eval/one_vs_rest.h"
#include "kernels/principal.h"

enum { CHUNK = 96 };

typedef struct {
    int64_t hits, guesses, truths;
} tally;

static void guess(kith_sparse_row truth, int32_t labels, float *logits, tally *tallies) {
    for (int32_t i = 0; i < truth.count; i++) {
        int32_t best = -1;
        for (int32_t label = 0; label < labels; label++)
            if (best < 0 ? !isnan(logits[label]) : logits[label] > logits[best]) best = label;
        tallies[truth.indices[i]].truths++;
        if (best < 0) continue;
        logits[best] = NAN;
        tallies[best].guesses++;
        for (int32_t j = 0; j < truth.count; j++) tallies[best].hits += truth.indices[j] == best;
    }
}

static double f1_of(tally t) {
    return t.hits ? 2.0 * (double)t.hits / (double)(t.guesses + t.truths) : 0;
}

static kith_f1 sum_up(const tally *tallies, int32_t labels, double *label_f1) {
    tally all = {0};
    double macro = 0;
    for (int32_t label = 0; label < labels; label++) {
        const tally t = tallies[label];
        all = (tally){all.hits + t.hits, all.guesses + t.guesses, all.truths + t.truths};
        macro += f1_of(t) / labels;
        if (label_f1) label_f1[label] += f1_of(t);
    }
    return (kith_f1){f1_of(all), macro};
}

typedef struct {
    const kith_matrix *vectors;
    const kith_sparse_matrix *labels;
    const int32_t *order;
    int32_t train, count;
} split;

static kith_status test(const split *s, kith_arena *arena, kith_f1 *out, double *label_f1,
                        const kith_monitor *monitor, kith_error *error) {
    const int32_t labels = s->labels->columns;
    const kith_matrix x = kith_pick_rows(arena, s->vectors, s->order, s->train);
    const kith_sparse_matrix known = kith_pick_sparse_rows(arena, s->labels, s->order, s->train);
    if (arena->failed) return kith_out_of_memory(error);
    const kith_sparse_matrix members = kith_transpose_sparse(arena, &known);
    kith_matrix rows = kith_new_matrix(arena, CHUNK, x.columns);
    const kith_matrix logits = kith_new_matrix(arena, CHUNK, labels);
    tally *tallies = KITH_NEW(arena, tally, labels);
    if (arena->failed) return kith_out_of_memory(error);
    kith_one_vs_rest fit;
    KITH_TRY(kith_fit_one_vs_rest(&x, &members, arena, &fit, monitor, error));
    for (int32_t first = s->train; first < s->count; first += CHUNK) {
        rows.rows = (int32_t)kith_min(CHUNK, s->count - first);
        for (int32_t i = 0; i < rows.rows; i++)
            memcpy(kith_row(&rows, i), kith_row(s->vectors, s->order[first + i]),
                   (size_t)x.columns * sizeof(float));
        kith_multiply(rows, fit.weights, fit.bias, logits, KITH_REPLACE);
        for (int32_t i = 0; i < rows.rows; i++)
            guess(kith_sparse_row_of(s->labels, s->order[first + i]), labels, kith_row(&logits, i),
                  tallies);
    }
    *out = sum_up(tallies, labels, label_f1);
    return KITH_OK;
}

kith_status kith_test_labels(const kith_matrix *vectors, const kith_sparse_matrix *labels,
                             const int32_t *order, int32_t train, int32_t count, kith_f1 *out,
                             double *label_f1, const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    const kith_status status =
        test(&(split){vectors, labels, order, train, count}, &arena, out, label_f1, monitor, error);
    kith_arena_free(&arena);
    return status;
}

static kith_f1 guess_commonest(const kith_sparse_matrix *labels, kith_arena *arena) {
    float *counts = KITH_NEW(arena, float, labels->columns);
    float *logits = KITH_NEW(arena, float, labels->columns);
    tally *tallies = KITH_NEW(arena, tally, labels->columns);
    if (arena->failed) return (kith_f1){0};
    for (int64_t at = 0; at < kith_entry_count(labels); at++) counts[labels->indices[at]]++;
    for (int32_t r = 0; r < labels->rows; r++) {
        memcpy(logits, counts, (size_t)labels->columns * sizeof *logits);
        guess(kith_sparse_row_of(labels, r), labels->columns, logits, tallies);
    }
    return sum_up(tallies, labels->columns, NULL);
}

kith_status kith_score_labels(const kith_matrix *vectors, const kith_sparse_matrix *labels,
                              kith_label_protocol protocol, kith_arena *arena,
                              kith_label_scores *out, const kith_monitor *monitor,
                              kith_error *error) {
    *out = (kith_label_scores){.baseline = guess_commonest(labels, arena),
                               .label_f1 = KITH_NEW(arena, double, labels->columns)};
    int32_t *order = KITH_NEW(arena, int32_t, labels->rows);
    kith_f1 *each = KITH_NEW(arena, kith_f1, protocol.repeats);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t r = 0; r < labels->rows; r++)
        if (kith_sparse_row_of(labels, r).count) order[out->labelled++] = r;
    out->train = (int32_t)fmin(fmax(protocol.share * out->labelled + 1e-9, 1), out->labelled - 1);
    kith_random random = {protocol.key};
    for (int32_t i = 0; i < protocol.repeats; i++) {
        KITH_TRY(
            kith_progress(monitor, "testing on the labels", (double)i / protocol.repeats, error));
        kith_shuffle(&random, order, out->labelled);
        KITH_TRY(kith_test_labels(vectors, labels, order, out->train, out->labelled, &each[i],
                                  out->label_f1, monitor, error));
        out->mean.micro += each[i].micro / protocol.repeats;
        out->mean.macro += each[i].macro / protocol.repeats;
    }
    kith_f1 squares = {0};
    for (int32_t i = 0; i < protocol.repeats; i++) {
        squares.micro += pow(each[i].micro - out->mean.micro, 2);
        squares.macro += pow(each[i].macro - out->mean.macro, 2);
    }
    const double freedom = fmax(protocol.repeats - 1, 1);
    out->deviation = (kith_f1){sqrt(squares.micro / freedom), sqrt(squares.macro / freedom)};
    for (int32_t label = 0; label < labels->columns; label++)
        out->label_f1[label] /= protocol.repeats;
    return KITH_OK;
}
