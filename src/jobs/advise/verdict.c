/* From the figures to advice in plain words. */
#include <inttypes.h>
#include <string.h>

#include "jobs/advise/evidence.h"
#include "jobs/command_line.h"

typedef enum { TOO_FEW, NEITHER, FEATURES, LINKS, EITHER, BOTH } verdict;
typedef enum { UNKNOWN, ALIKE, UNLIKE, AS_BY_CHANCE } mixing;

static const char *const VERDICT_NAMES[] = {"too few labels", "neither", "features",
                                            "links",          "either",  "both"};
static const char *const MIXING_NAMES[] = {NULL, "alike", "unlike", "as by chance"};

/* In AUC. Folds share their training rows, so the intervals alone would find too much. */
static const double least_signal = 0.55, least_gain = 0.003;
/* Too large to throw away, even where chance could have given it. */
static const double promising_gain = 0.01;
/* An interval that reaches this high leaves room for a useful model. */
static const double useful = 0.65;
/* Of the way from chance to all links alike, or to none. */
static const double least_lead = 0.1;
enum { FEWEST_LINKS = 20 };

static bool has_signal(const kith_source_figures *source) {
    return source->measured && source->auc.low > 0.5 && source->auc.value >= least_signal;
}

static bool falls_short(const kith_source_figures *source) {
    return source->gain.low > 0 && source->gain.value >= least_gain;
}

static verdict decide(const kith_source_evidence *evidence) {
    const kith_source_figures *features = &evidence->sources[KITH_FEATURES_ALONE],
                              *links = &evidence->sources[KITH_LINKS_ALONE],
                              *both = &evidence->sources[KITH_BOTH];
    if (evidence->folds == 0) return TOO_FEW;
    const bool in_features = has_signal(features), in_links = has_signal(links);
    const bool links_add = falls_short(features), features_add = falls_short(links);
    /* What adds to the other and says nothing alone can only work through it. */
    if (has_signal(both) && (links_add ? features_add || !in_links : features_add && !in_features))
        return BOTH;
    if (in_features && in_links) return links_add ? LINKS : features_add ? FEATURES : EITHER;
    if (in_features || in_links) return in_features ? FEATURES : LINKS;
    if (has_signal(both)) return TOO_FEW;
    for (int32_t s = 0; s < KITH_SOURCE_COUNT; s++)
        if (evidence->sources[s].measured && !(evidence->sources[s].auc.high < useful))
            return TOO_FEW;
    return NEITHER;
}

static mixing tell_of_mixing(kith_run *run, const kith_homophily *found) {
    const kith_interval alike = found->alike;
    const double chance = found->chance, lead = alike.value - chance;
    const mixing kind = found->links < FEWEST_LINKS                              ? UNKNOWN
                        : alike.low > chance && lead > least_lead * (1 - chance) ? ALIKE
                        : alike.high < chance && -lead > least_lead * chance     ? UNLIKE
                                                                                 : AS_BY_CHANCE;
    kith_put(run, json_object_get(run->summary, "homophily"), "linked_nodes",
             kith_json_text(MIXING_NAMES[kind]));
    if (kind == UNKNOWN) {
        fprintf(run->text,
                "\nToo few links join two labelled rows (%" PRId64
                ") to say whether linked rows are alike.\n",
                found->links);
        return kind;
    }
    fprintf(run->text,
            "\nOf the %" PRId64
            " links between two labelled rows, %.0f%% (%.0f to %.0f) stay within "
            "a class.\nChance gives %.0f%%, so linked rows %s.\n",
            found->links, 100 * alike.value, 100 * alike.low, 100 * alike.high, 100 * chance,
            kind == ALIKE    ? "tend to be alike"
            : kind == UNLIKE ? "tend to differ"
                             : "are not clearly more or less alike than any two");
    return kind;
}

static const char *finding_of(verdict found, bool featureless) {
    static const char *const FINDINGS[] = {
        [TOO_FEW] = "The labels are too few to tell where the signal lies.",
        [NEITHER] = "Neither the features nor the links predict the label to a useful degree.",
        [FEATURES] =
            "The signal lies in the features: the links add nothing that these labels show.",
        [LINKS] = "The signal lies in the links: the features add nothing that these labels show.",
        [EITHER] = "The features and the links each predict the label. Having both shows no gain.",
        [BOTH] = "The signal lies in the features and the links together: each adds to the other."};
    if (featureless && found == LINKS) return "The links predict the label.";
    if (featureless && found == NEITHER)
        return "The links do not predict the label to a useful degree.";
    return FINDINGS[found];
}

static const char *family_of(verdict found, mixing kind, bool own_graph, bool sparse) {
    if (found == TOO_FEW)
        return "Label more rows: it takes 10 in each of two classes, and often far more. Until "
               "then use the\ndefault, auto, which is made for few labels.";
    if (found == NEITHER) return "No family of models is likely to help: look for other data.";
    if (!own_graph)
        return found == FEATURES
                   ? "Use a model of the features, such as the default, auto. A graph network is "
                     "unlikely to do better."
                   : "Use a model that also reads similar rows: the default, auto, or a graph "
                     "network such as gcn.";
    if (found == FEATURES && sparse)
        return "Use a model that ignores the links, lr or mlp, or the default, auto, which learns "
               "to.\nA graph network would blur the features.";
    if (found == FEATURES)
        return "Use a model that ignores the links: auto without --edges, lr or mlp. A graph "
               "network would blur\nthe features.";
    if (found == EITHER) return "Any family will do. The default, auto, blends them.";
    if (kind == UNLIKE)
        return "Use the default, auto, which can learn that linked rows differ. Most graph "
               "networks "
               "and\nembeddings assume that they are alike.";
    return found == LINKS ? "Use an embedding (kith embed) and not a graph network, which can only "
                            "pass the features on.\nThe default, auto, has an embedding built in."
                          : "Use a graph network, such as gcn or gat, or the default, auto, which "
                            "blends several.";
}

typedef struct {
    kith_arena *arena;
    bool without_edges;
    kith_strings words;
} fit_command;

static void add_word(fit_command *line, const char *word) {
    if (word)
        kith_strings_append(&line->words, kith_shell_word(line->arena, word), line->arena, NULL);
}

static void add_option(void *user, const kith_option_info *option, const char *value) {
    fit_command *line = user;
    if (kith_is_one_of(option->name, "output|model|quiet") ||
        (line->without_edges && strcmp(option->name, "edges") == 0))
        return;
    add_word(line, kith_arena_format(line->arena, "--%s", option->name));
    add_word(line, value);
}

/* Fit, with the options of this run. NULL when out of memory. */
static const char *command_for(kith_run *run, bool without_edges) {
    fit_command line = {&run->arena, without_edges};
    for (int32_t i = 0; i < run->options->inputs.count; i++)
        add_word(&line, run->options->inputs.items[i]);
    kith_visit_given_options(run, add_option, &line);
    static const char FIRST[] = "kith fit", LAST[] = " -o fitted";
    size_t size = sizeof FIRST + sizeof LAST;
    for (int32_t i = 0; i < line.words.count; i++) size += 1 + strlen(line.words.items[i]);
    char *text = KITH_NEW(&run->arena, char, size);
    if (!text) return NULL;
    char *at = stpcpy(text, FIRST);
    for (int32_t i = 0; i < line.words.count; i++)
        at = stpcpy(stpcpy(at, " "), line.words.items[i]);
    stpcpy(at, LAST);
    return text;
}

void kith_give_verdict(kith_run *run, const kith_source_evidence *evidence) {
    const bool own_graph = run->options->edges != NULL, sparse = run->options->features != NULL;
    const mixing kind = tell_of_mixing(run, &evidence->homophily);
    const verdict found = decide(evidence);
    const char *finding = finding_of(found, !evidence->sources[KITH_FEATURES_ALONE].measured);
    if (!own_graph) {
        fputs(
            "These links come from the features: kith joined similar rows. They hold nothing new, "
            "but may\nsteady a model that has few labels.\n",
            run->text);
        if (found > FEATURES)
            finding = found == EITHER ? "The features predict the label, and so does similarity in "
                                        "them."
                                      : "The features predict the label, and reading similar rows "
                                        "adds to them.";
    }
    const kith_interval gain = evidence->sources[KITH_FEATURES_ALONE].gain;
    const bool may_add = own_graph && found == FEATURES && gain.value >= promising_gain;
    const char *family = may_add ? "More labels might show that they do. Use the default, auto, "
                                   "which keeps them as far as they\nhelp."
                                 : family_of(found, kind, own_graph, sparse);
    /* With --features, leaving the edges out would only put a similarity graph in their place. */
    const char *command = command_for(run, found == FEATURES && !may_add && !sparse);
    json_t *advice = kith_put(run, run->summary, "advice", json_object());
    kith_put(run, advice, "signal", json_string(VERDICT_NAMES[found]));
    kith_put(run, advice, "links_from_features", json_boolean(!own_graph));
    kith_put(run, advice, "text", json_sprintf("%s\n%s", finding, family));
    kith_put(run, advice, "command", kith_json_text(command));
    fprintf(run->text, "\n%s\n%s\n", finding, family);
    if (command && found != NEITHER) fprintf(run->text, "\n  %s\n", command);
}
