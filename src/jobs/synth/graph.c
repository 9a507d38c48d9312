/* A made-up graph, whose classes show in its links, its columns, both or neither. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/csv_writer.h"
#include "jobs/synth/synth.h"

enum { TRAIN_PER_BLOCK = 20, VAL_PER_BLOCK = 30, MOST_LINKS = 100000000, POLL = 1024 };

/* The blocks lie one after another in `order`, which is shuffled: so an id says nothing. */
typedef struct {
    kith_run *run;
    kith_block_model model;
    uint64_t key;
    int32_t *order;
    int64_t links;
} draft;

static int32_t block_start(const kith_block_model *model, int32_t block) {
    return (int32_t)kith_pieces((int64_t)block * model->nodes, model->blocks);
}

static int32_t block_at(const kith_block_model *model, int32_t place) {
    return (int32_t)((int64_t)place * model->blocks / model->nodes);
}

/* These options are texts, since 0 is a value that they can take. */
static kith_status read_number(const kith_run *run, const char *option, const char *text,
                               double most, double *number) {
    if (!text) return KITH_OK;
    char *end;
    *number = strtod(text, &end);
    if (!*end && *number >= 0 && *number <= most) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_USAGE, "--%s is '%s'; give a number from 0 to %g", option,
                     text, most);
}

static kith_status apply_options(const kith_run *run, kith_block_model *model) {
    const kith_options *options = run->options;
    const kith_block_model usual = *model;
    if (options->rows) model->nodes = options->rows;
    if (options->blocks) model->blocks = options->blocks;
    if (options->columns) model->columns = options->columns;
    if (model->nodes < 3 * model->blocks)
        return kith_fail(run->error, KITH_ERR_USAGE, "%d blocks need --rows %d or more",
                         model->blocks, 3 * model->blocks);
    /* A node keeps about as many links at any size. */
    model->within = fmin(1, usual.within * usual.nodes / model->nodes);
    model->between = fmin(1, usual.between * usual.nodes / model->nodes);
    KITH_TRY(read_number(run, "within", options->within, 1, &model->within));
    KITH_TRY(read_number(run, "between", options->between, 1, &model->between));
    KITH_TRY(read_number(run, "signal", options->signal, 100, &model->signal));
    const double links = (model->within + (model->blocks - 1) * model->between) / model->blocks *
                         model->nodes * model->nodes / 2;
    if (links <= MOST_LINKS) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_USAGE,
                     "that would be some %.0f links, and the limit is %d; lower --within, "
                     "--between or --rows",
                     links, MOST_LINKS);
}

/* A third of a block at most is for training, and as much for validation. */
static const char *split_at(const draft *self, int32_t place) {
    const int32_t asked = self->run->options->block_labels;
    const int32_t third = self->model.nodes / self->model.blocks / 3;
    const int64_t train = asked ? asked : kith_min(TRAIN_PER_BLOCK, third);
    const int32_t rank = place - block_start(&self->model, block_at(&self->model, place));
    return rank < train ? "train" : rank < train + kith_min(VAL_PER_BLOCK, third) ? "val" : "test";
}

static kith_status write_nodes(const draft *self) {
    kith_run *run = self->run;
    const kith_block_model *model = &self->model;
    int32_t *places = KITH_NEW(&run->arena, int32_t, model->nodes);
    if (!places) return kith_out_of_memory(run->error);
    for (int32_t place = 0; place < model->nodes; place++) places[self->order[place]] = place;

    kith_csv_writer csv = {0};
    KITH_TRY(kith_folder_add_table(run->folder, "nodes.csv", KITH_SHAREABLE, &csv, run->error));
    kith_write_words(&csv, "id,label,split");
    for (int32_t c = 1; c <= model->columns; c++) kith_write_words(&csv, "x%d", c);
    kith_end_row(&csv);
    const uint64_t centres = kith_derive_named(self->key, "centres");
    kith_random noise = {.key = kith_derive_named(self->key, "noise")};
    for (int32_t node = 0; node < model->nodes; node++) {
        if (node % POLL == 0)
            KITH_TRY(kith_progress(run->monitor, "nodes", (double)node / model->nodes, run->error));
        const int32_t block = block_at(model, places[node]);
        char label[32];
        snprintf(label, sizeof label, "block%d", block + 1);
        kith_write_integer(&csv, node + 1);
        kith_write_text(&csv, label);
        kith_write_text(&csv, split_at(self, places[node]));
        kith_random centre = {.key = kith_derive(centres, (uint64_t)block)};
        for (int32_t c = 0; c < model->columns; c++) {
            const float value =
                (float)(model->signal * (2.5 * kith_uniform(&centre) - 1) + kith_normal(&noise));
            kith_write_decimals(&csv, &value, 1);
        }
        kith_end_row(&csv);
    }
    return KITH_OK;
}

/* Links a node to each place in [first, end) by `chance`. The gaps between links are geometric, so
 * the time grows with the links and not with the pairs. */
static void link_onwards(draft *self, int32_t node, int32_t first, int32_t end, double chance,
                         kith_random *random, FILE *stream) {
    for (int32_t place = first; chance > 0; place++, self->links++) {
        const double gap = floor(log(kith_uniform(random)) / log1p(-chance));
        if (gap >= end - place) return;
        place += (int32_t)gap;
        const int32_t other = self->order[place];
        fprintf(stream, "%d\t%d\n", node + 1, other + 1);
    }
}

static kith_status write_links(draft *self) {
    kith_run *run = self->run;
    const kith_block_model *model = &self->model;
    FILE *stream = NULL;
    KITH_TRY(kith_folder_add(run->folder, "edges.tsv", KITH_SHAREABLE, &stream, run->error));
    kith_random random = {.key = kith_derive_named(self->key, "links")};
    for (int32_t place = 0; place < model->nodes; place++) {
        if (place % POLL == 0)
            KITH_TRY(
                kith_progress(run->monitor, "links", (double)place / model->nodes, run->error));
        const int32_t node = self->order[place];
        const int32_t end = block_start(model, block_at(model, place) + 1);
        link_onwards(self, node, place + 1, end, model->within, &random, stream);
        link_onwards(self, node, end, model->nodes, model->between, &random, stream);
    }
    return KITH_OK;
}

kith_status kith_make_up_graph(kith_run *run, kith_block_model model) {
    KITH_TRY(apply_options(run, &model));
    draft self = {run, model, kith_derive_named((uint64_t)run->options->seed, "synthetic graph"),
                  KITH_NEW(&run->arena, int32_t, model.nodes)};
    if (!self.order) return kith_out_of_memory(run->error);
    for (int32_t node = 0; node < model.nodes; node++) self.order[node] = node;
    kith_shuffle(&(kith_random){.key = kith_derive_named(self.key, "order")}, self.order,
                 model.nodes);
    KITH_TRY(write_nodes(&self));
    KITH_TRY(write_links(&self));
    kith_end_stage(run, "making up");

    kith_put(run, run->summary, "rows", json_integer(model.nodes));
    kith_put(run, run->summary, "features", json_integer(model.columns));
    kith_put(run, run->summary, "edges", json_integer(self.links));
    kith_put(run, run->summary, "block_model",
             json_pack("{si sf sf sf}", "blocks", model.blocks, "within", model.within, "between",
                       model.between, "signal", model.signal));
    fprintf(run->text,
            "A synthetic graph of %d nodes in %d blocks, with %" PRId64 " link%s. Their chance is "
            "%.3g within\na block and %.3g between two. The columns %s.\n",
            model.nodes, model.blocks, self.links, kith_plural(self.links), model.within,
            model.between, model.signal > 0 ? "differ by block" : "are noise");
    return KITH_OK;
}
