#include "jobs/idle_options.h"

#include "jobs/command_line.h"
#include "jobs/fit/prepare.h"

#define LEARNERS "fit|suggest|advise|study"
#define EMBEDDERS "embed|links"
#define GROUPING "patient-groups|column-groups|correct-only"

typedef struct {
    const char *commands, *options; /* separated by | */
    bool idle;
    const char *reason;
} rule;

typedef struct {
    kith_run *run;
    const char *command;
    const rule *rules;
    int32_t rule_count;
    const kith_option_info *latest; /* a list is visited item by item */
} review;

static void review_option(void *user, const kith_option_info *option, const char *value) {
    (void)value;
    review *self = user;
    if (option == self->latest) return;
    self->latest = option;
    for (const rule *at = self->rules; at < self->rules + self->rule_count; at++) {
        if (!at->idle || !kith_is_one_of(self->command, at->commands) ||
            !kith_is_one_of(option->name, at->options))
            continue;
        kith_remark(self->run, "--%s changes nothing here: %s", option->name, at->reason);
        return;
    }
}

static bool is(const char *value, const char *words) {
    return value && kith_is_one_of(value, words);
}

void kith_note_idle_options(kith_run *run, const char *command) {
    const kith_options *given = run->options;
    const kith_model *model =
        given->model ? kith_find_model_for(kith_source_of(given), given->model) : NULL;
    const bool graphless =
        model && !model->uses_graph && !model->links_itself && !given->write_graph;
    const rule rules[] = {
        {"suggest|advise|study", "prevalence|threshold|by|shareable|write-graph|" GROUPING, true,
         "it is for fit"},
        {"suggest|study", "folds", true, "it is for fit and advise"},
        {"advise", "model|preset|layers|epochs|higher|lower", true, "it is for fit"},
        {"suggest", "layers|epochs|preset", true, "the suggestions are made for auto"},
        {"suggest", "model", !is(given->model, "diffusion"), "the suggestions are made for auto"},
        {"fit", "epochs", model && model->has_no_epochs, "this model is not trained in epochs"},
        {"fit", "preset", given->text || is(given->model, "auto|diffusion"),
         "the paper has no settings for this model"},
        {"fit", "graph|neighbors|mu", graphless && !given->text, "this model uses no graph"},
        {"fit|study", "neighbors|search", given->text, "--text makes its own graph"},
        {"fit", "neighbors", given->edges && !is(given->model, "auto"),
         "--edges replaces the similarity graph"},
        {LEARNERS, "neighbors", is(given->graph, "none"), "--graph none links nobody"},
        {LEARNERS "|check", "drop|keep", given->text || given->features, "no column is a feature"},
        {"fit|predict", GROUPING, given->no_report, "--no-report leaves out the groups"},
        {"predict|explain", "keep", !given->drop.count, "the model has settled its columns"},
        {"predict|explain", "categorical", !given->label, "the model has settled its columns"},
        {"predict|explain|check|suggest", "positive", !given->label, "it is for --label"},
        {"predict|explain", "group", !given->label, "it is for --label"},
        {"explain", "steps", !is(given->method, "gnnexplainer"), "it is for --method gnnexplainer"},
        {EMBEDDERS, "walks|length|window", !is(given->embed_method, "deepwalk|node2vec"),
         "it is for --method deepwalk or node2vec"},
        {EMBEDDERS, "negatives", !is(given->embed_method, "deepwalk|node2vec|line"),
         "it is for --method deepwalk, node2vec or line"},
        {EMBEDDERS, "samples", !is(given->embed_method, "line"), "it is for --method line"},
        {EMBEDDERS, "p|q", !is(given->embed_method, "node2vec"), "it is for --method node2vec"},
        {EMBEDDERS, "order-weights|katz", !is(given->embed_method, "arope"),
         "it is for --method arope"},
        {"embed", "train-share|repeats", !given->node_labels, "it is for --labels"},
        {"links", "dim", is(given->embed_method, "auto"), "auto chooses its own"},
        {"links", "top", given->pairs, "every line of --pairs is listed, in its order"},
        {"links", "from|to", given->top == 0, "--top 0 lists nothing"},
        {"synth", "labels", !is(given->inputs.items[0], "cohort"),
         "a graph takes --labels-per-class"}};
    review self = {run, command, rules, KITH_COUNT(rules)};
    kith_visit_given_options(run, review_option, &self);
    if (given->compare && kith_is_one_of(command, "suggest|advise|study"))
        kith_remark(run, "--compare only keeps '%s' from being learned from; fit compares with it",
                    given->compare);
}
