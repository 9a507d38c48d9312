/* Every option, declared once. To add one, add a field here and a line to the table in options.c:
 * the command line, its help, the C API and summary.json all follow. */
#ifndef KITH_JOBS_OPTIONS_H
#define KITH_JOBS_OPTIONS_H

#include <jansson.h>
#include <stdint.h>

#include "base/memory.h"
#include "io/text.h"
#include "kith/kith.h"

/* An option that was not given, and has no default, is zero. */
typedef struct {
    kith_strings inputs;
    const char *output;
    int32_t seed, threads;
    bool quiet;

    const char *label, *id, *group, *text;
    kith_strings exclude;
    const char *sheet, *encoding, *decimal;
    kith_strings missing;
    const char *positive, *split;
    kith_strings drop, keep, categorical;

    const char *graph, *edges, *features, *search;
    int32_t neighbors;
    double mu;

    const char *model, *preset;
    int32_t layers, epochs;
    kith_strings higher, lower;
    int32_t count;

    kith_strings models, labels_per_class, depths, attacks, merge;
    int32_t repeats;
    const char *shard;

    double prevalence, threshold;
    kith_strings by;
    int32_t folds;
    bool write_graph, no_report, allow_absent, allow_units, allow_separation;
    int32_t rows, labels, blocks, columns, block_labels;
    const char *within, *between, *signal;

    kith_strings from;
    double damping;
    bool undirected;

    const char *embed_method, *order_weights, *node_labels;
    int32_t dimensions, walks, length, window, negatives, samples_of_a_link;
    double p, q, katz, labelled_share;
    bool directed;
    const char *pairs, *sides;
    kith_strings to;
    int32_t top;
    bool hyper, sparsity;
    kith_strings tuple_columns, complete;
    const char *test, *scoring;

    kith_strings patients;
    const char *method;
    int32_t steps, patient_groups, column_groups;
    bool mask_links, correct_only;

    const char *compare;
    bool shareable;
} kith_options;

/* A command takes whole sets of options. */
enum {
    KITH_OPTIONS_COMMON = 1 << 0,   /* every command takes these */
    KITH_OPTIONS_OUTPUT = 1 << 1,   /* the command writes a folder */
    KITH_OPTIONS_READING = 1 << 2,  /* how to read a table and its graph, and what to keep */
    KITH_OPTIONS_TEXT = 1 << 3,     /* notes in place of columns */
    KITH_OPTIONS_COHORT = 1 << 4,   /* the parts that the labelled rows play */
    KITH_OPTIONS_LEARNING = 1 << 5, /* how patients are linked, and any model is trained */
    KITH_OPTIONS_MODEL = 1 << 6,    /* the choice of one model */
    KITH_OPTIONS_RISK = 1 << 7,     /* what the risks assume, and how they are reported */
    KITH_OPTIONS_PREDICT = 1 << 8,
    KITH_OPTIONS_EXPLAIN = 1 << 9,
    KITH_OPTIONS_SUGGEST = 1 << 10,
    KITH_OPTIONS_STUDY = 1 << 11,
    KITH_OPTIONS_EDGE_LIST = 1 << 12, /* the command reads edges, and no table */
    KITH_OPTIONS_EMBEDDING = 1 << 13, /* how to embed, in embed and in links */
    KITH_OPTIONS_EMBED = 1 << 14,
    KITH_OPTIONS_LINKS = 1 << 15,
    KITH_OPTIONS_RANK = 1 << 16,
    KITH_OPTIONS_SYNTH = 1 << 17,
};

/* The options in `sets`, in the order of the help text; NULL past the last. */
const kith_option_info *kith_option_at(unsigned sets, int index);

/* Gives the options in `sets` their defaults. Texts are copied to `arena`. */
kith_status kith_options_start(kith_options *options, unsigned sets, kith_arena *arena,
                               kith_error *error);

kith_status kith_option_set(kith_options *options, const kith_option_info *option,
                            const char *value, kith_arena *arena, kith_error *error);

kith_status kith_strings_append(kith_strings *list, const char *text, kith_arena *arena,
                                kith_error *error);

/* The options in `sets` that have a value, as a new object; NULL when out of memory. */
json_t *kith_options_json(const kith_options *options, unsigned sets);

#endif
