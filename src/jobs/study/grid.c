#include "jobs/study/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "graph/attack.h"
#include "jobs/fit/prepare.h"

/* The study of Kim, Wang and Choe 2024: their Table 1, and the labels of their depth figure. */
static const char *const PAPER_MODELS = "lr,mlp,gcn,gat,dgc,grand++,difformer,difformer-attn";
static const char *const PAPER_SIZES = "1,2,5,10,20,50,100";
static const char *const PAPER_DEPTH_SIZE = "10";

/* The attack of Zhu et al. 2019, and a model that no edge can mislead. */
static const char *const ATTACK_MODELS = "mlp,gcn,gat,robustgcn";
static const char *const ATTACK_SIZE = "20";

static const char *const TEXT_MODELS = "lr,sgc,auto";

enum { MOST_ATTACK = 100, MOST_PER_CLASS = 1000000, MOST_SHARDS = 1000000, MOST_CELLS = 1000000 };

/* The words of a list option, or of `fallback` if the option was not given. */
static kith_status split_words(kith_run *run, const char *option, kith_strings given,
                               const char *fallback, kith_strings *words) {
    if (given.count == 0) given = (kith_strings){1, &fallback};
    *words = (kith_strings){0};
    for (int32_t i = 0; i < given.count; i++) {
        char *rest = kith_arena_format(&run->arena, "%s", given.items[i]);
        if (!rest) return kith_out_of_memory(run->error);
        for (const char *word; (word = strsep(&rest, ", "));)
            if (*word) KITH_TRY(kith_strings_append(words, word, &run->arena, run->error));
    }
    return words->count ? KITH_OK : kith_fail(run->error, KITH_ERR_USAGE, "--%s is empty", option);
}

static void insert(kith_counts *counts, int32_t value) {
    int32_t at = 0, *items = counts->items;
    while (at < counts->count && items[at] < value) at++;
    if (at < counts->count && items[at] == value) return;
    memmove(items + at + 1, items + at, (size_t)(counts->count++ - at) * sizeof *items);
    items[at] = value;
}

static kith_status read_counts(kith_run *run, const char *option, kith_strings given,
                               const char *fallback, int32_t most, kith_counts *counts) {
    kith_strings words;
    KITH_TRY(split_words(run, option, given, fallback, &words));
    *counts = (kith_counts){0, KITH_NEW(&run->arena, int32_t, words.count)};
    if (!counts->items) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < words.count; i++) {
        char *end;
        const long value = strtol(words.items[i], &end, 10);
        if (*end || value < 1 || value > most)
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "--%s has '%s'; give whole numbers from 1 to %d, with commas between",
                             option, words.items[i], most);
        insert(counts, (int32_t)value);
    }
    return KITH_OK;
}

static kith_status read_attacks(kith_run *run, kith_study_grid *grid) {
    kith_strings words;
    KITH_TRY(split_words(run, "attack", run->options->attacks, "0", &words));
    grid->attacked = run->options->attacks.count > 0;
    grid->attacks = (kith_counts){0, KITH_NEW(&run->arena, int32_t, words.count)};
    if (!grid->attacks.items) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < words.count; i++) {
        char *end;
        const double ratio = strtod(words.items[i], &end);
        if (*end || !(ratio >= 0 && ratio <= MOST_ATTACK))
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "--attack has '%s'; give numbers from 0 to %d, such as 0,0.2,1",
                             words.items[i], MOST_ATTACK);
        insert(&grid->attacks, (int32_t)lround(ratio * KITH_ATTACK_UNIT));
    }
    if (!grid->attacked || grid->depths.count == 1) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_USAGE, "with --attack, give --layers one depth");
}

int64_t kith_false_edge_count(const kith_study_grid *grid, int32_t attack, const kith_csr *graph) {
    return llround(kith_attack_ratio(grid, attack) * (double)graph->offsets[graph->rows] / 2);
}

kith_status kith_check_attacks(kith_run *run, const kith_study_grid *grid, const kith_csr *graph) {
    if (!grid->attacked) return KITH_OK;
    for (int32_t m = 0; m < grid->model_count; m++)
        if (grid->models[m]->links_itself && !run->options->edges)
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "%s links the patients itself, so --attack needs --edges. kith fit "
                             "--write-graph writes such a file",
                             grid->models[m]->name);
    if (graph->rows == 0 || graph->offsets[graph->rows] == 0)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--attack needs a graph with edges, and a model that reads it");
    const int32_t last = grid->attacks.count - 1;
    if (kith_false_edge_count(grid, last, graph) <= kith_unjoined_pairs(graph)) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_INPUT,
                     "--attack %g asks for %lld false edges, but only %lld pairs have no edge",
                     kith_attack_ratio(grid, last),
                     (long long)kith_false_edge_count(grid, last, graph),
                     (long long)kith_unjoined_pairs(graph));
}

int32_t kith_find_arm(const kith_study_grid *grid, const kith_model *model, int32_t layers) {
    for (int32_t a = 0; a < grid->arm_count; a++)
        if (grid->arms[a].model == model && (!model->has_layers || grid->arms[a].layers == layers))
            return a;
    return -1;
}

/* Without features, the default list loses the models that read nothing else. */
static kith_status read_models(kith_run *run, bool featureless, kith_study_grid *grid) {
    grid->model_count = grid->arm_count = 0;
    kith_strings names;
    KITH_TRY(split_words(run, "models", run->options->models,
                         grid->source == KITH_FROM_TEXT ? TEXT_MODELS
                         : grid->attacked               ? ATTACK_MODELS
                                                        : PAPER_MODELS,
                         &names));
    grid->models = KITH_NEW(&run->arena, const kith_model *, names.count);
    grid->arms = KITH_NEW(&run->arena, kith_arm, (int64_t)names.count * grid->depths.count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < names.count; i++) {
        const kith_model *model;
        KITH_TRY(kith_choose_model(run, names.items[i], &model));
        if (featureless && !model->uses_graph && run->options->models.count == 0) continue;
        if (kith_find_arm(grid, model, grid->depths.items[0]) >= 0) continue;
        grid->models[grid->model_count++] = model;
        for (int32_t d = 0; d < (model->has_layers ? grid->depths.count : 1); d++)
            grid->arms[grid->arm_count++] =
                (kith_arm){model, model->has_layers ? grid->depths.items[d] : 0};
    }
    return KITH_OK;
}

static void note_idle_settings(kith_run *run, const kith_study_grid *grid) {
    const kith_options *options = run->options;
    bool layered = false, directed = false, trained = false;
    for (int32_t m = 0; m < grid->model_count; m++) {
        layered |= grid->models[m]->has_layers;
        directed |= grid->models[m]->takes_directions;
        trained |= !grid->models[m]->has_no_epochs;
    }
    if (options->depths.count && !layered)
        kith_remark(run, "--layers does not change any of these models");
    if (options->epochs && !trained)
        kith_remark(run, "--epochs does not change any of these models");
    if ((options->higher.count || options->lower.count) && !directed)
        kith_warn_openly(run, "--higher and --lower do not change any of these models");
}

static kith_status read_shard(const kith_run *run, kith_study_grid *grid) {
    const char *text = run->options->shard ? run->options->shard : "1/1";
    char *end;
    const long shard = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || shard < 1 || shard > count || count > MOST_SHARDS)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--shard is '%s'; give I/N with I from 1 to N, such as 1/4", text);
    grid->shard = (int32_t)shard - 1;
    grid->shard_count = (int32_t)count;
    return KITH_OK;
}

kith_status kith_read_grid(kith_run *run, kith_study_grid *grid) {
    const kith_options *options = run->options;
    grid->repeats = options->repeats;
    grid->source = kith_source_of(options);
    KITH_TRY(read_counts(run, "layers", options->depths, "1", KITH_MOST_LAYERS, &grid->depths));
    if (options->depths.count == 0) grid->depths.items[0] = 0;
    KITH_TRY(read_attacks(run, grid));
    const char *sizes = grid->depths.count > 1 ? PAPER_DEPTH_SIZE : PAPER_SIZES;
    KITH_TRY(read_counts(run, "labels-per-class", options->labels_per_class,
                         grid->attacked ? ATTACK_SIZE : sizes, MOST_PER_CLASS, &grid->sizes));
    KITH_TRY(read_models(run, false, grid));
    note_idle_settings(run, grid);
    if (kith_cell_count(grid) > MOST_CELLS)
        return kith_fail(run->error, KITH_ERR_USAGE, "the study has over %d runs; ask for fewer",
                         MOST_CELLS);
    return read_shard(run, grid);
}

/* Only groups make the repeats differ in how many labels they can draw. */
static kith_status try_draws(kith_run *run, const kith_cohort *cohort, kith_study_grid *grid,
                             int32_t *most_per_class) {
    *most_per_class = INT32_MAX;
    for (int32_t repeat = 0; repeat < (cohort->groups ? grid->repeats : 1); repeat++) {
        KITH_TRY(kith_progress(run->monitor, "drawing splits", (double)repeat / grid->repeats,
                               run->error));
        kith_arena arena = {0};
        kith_draw draw;
        const kith_status status =
            kith_draw_split(cohort, run->options->preset != NULL, (uint64_t)run->options->seed,
                            repeat, &arena, &draw, run->error);
        kith_arena_free(&arena);
        KITH_TRY(status);
        *most_per_class = (int32_t)kith_min(*most_per_class, draw.most_per_class);
        grid->test_rows = draw.test.count;
        grid->val_rows = draw.val.count;
        grid->train_rows = draw.train.count;
    }
    return KITH_OK;
}

kith_status kith_settle_grid(kith_run *run, const kith_cohort *cohort, kith_study_grid *grid) {
    if (cohort->featureless) KITH_TRY(read_models(run, true, grid));
    int32_t most;
    KITH_TRY(try_draws(run, cohort, grid, &most));
    kith_counts *sizes = &grid->sizes;
    if (grid->attacked && cohort->splits && !run->options->labels_per_class.count)
        sizes->items[0] = grid->train_rows == most * cohort->class_count ? most : KITH_ALL_LABELS;
    const int32_t largest = sizes->items[sizes->count - 1];
    if (largest > most && run->options->labels_per_class.count)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "--labels-per-class asks for %d, but the rarest class has only %d left "
                         "beside the rows that are held out; ask for %d at most",
                         largest, most, most);
    if (largest > most)
        kith_remark(run,
                    "the study stops short of %d labels per class, as the rarest class has "
                    "only %d to train on",
                    largest, most);
    while (sizes->count > 1 && sizes->items[sizes->count - 1] > most) sizes->count--;
    sizes->items[0] = (int32_t)kith_min(sizes->items[0], most);
    if (!cohort->splits && grid->test_rows < KITH_TEST_ROWS)
        kith_remark(run, "the cohort has few labels, so the %d test rows are scaled down to %d",
                    KITH_TEST_ROWS, grid->test_rows);
    grid->outcomes = KITH_NEW(&run->arena, kith_outcome, kith_cell_count(grid));
    return grid->outcomes ? KITH_OK : kith_out_of_memory(run->error);
}
