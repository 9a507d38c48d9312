#include "jobs/hyper/tuples.h"

#include "base/random.h"
#include "jobs/commands.h"
#include "jobs/embed/embedding.h"
#include "jobs/load/edge_list.h"

typedef struct {
    bool given;
    const char *name;
} given_option;

static const char *first_given(const given_option *options, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (options[i].given) return options[i].name;
    return NULL;
}

kith_status kith_refuse_hyper_options(const kith_run *run) {
    const kith_options *options = run->options;
    const given_option only_hyper[] = {
        {options->tuple_columns.count > 0, "--columns"},
        {options->epochs > 0, "--epochs"},
        {options->test != NULL, "--test"},
        {options->complete.count > 0, "--complete"},
        {options->scoring != NULL, "--scoring"},
        {options->sparsity, "--sparsity"},
        {!kith_find_embed_method(options->embed_method), options->embed_method}};
    const char *name = first_given(only_hyper, KITH_COUNT(only_hyper));
    return name ? kith_fail(run->error, KITH_ERR_USAGE, "%s is for tuples; add --hyper", name)
                : KITH_OK;
}

static kith_status check_options(const kith_run *run) {
    const kith_options *options = run->options;
    const char *method = options->embed_method;
    const given_option only_pairs[] = {{options->directed, "--directed"},
                                       {options->sides != NULL, "--sides"},
                                       {options->to.count > 0, "--to"}};
    const char *name = first_given(only_pairs, KITH_COUNT(only_pairs));
    if (name)
        return kith_fail(run->error, KITH_ERR_USAGE, "%s is for pairs, and not for --hyper", name);
    if (options->epochs && !kith_is_one_of(method, "dhne|tensor"))
        return kith_fail(run->error, KITH_ERR_USAGE, "--epochs is for --method dhne or tensor");
    if (options->scoring && !kith_scores_by_pairs(method))
        return kith_fail(
            run->error, KITH_ERR_USAGE,
            "--scoring is for the methods that score pairs, and %s scores a tuple whole", method);
    if (options->inputs.count > 1)
        return kith_fail(run->error, KITH_ERR_USAGE, "give one list of tuples; '%s' is a second",
                         kith_show(options->inputs.items[1]).text);
    return KITH_OK;
}

const char *kith_id_of_node(const kith_known_tuples *known, int32_t node) {
    const int32_t column = kith_column_of(&known->graph.ranges, node);
    return kith_dictionary_text(&known->list.ids[column], node - known->graph.ranges.first[column]);
}

int32_t kith_node_of_id(const kith_known_tuples *known, int32_t column, kith_substring id) {
    const int32_t number = kith_dictionary_find(&known->list.ids[column], id.text, id.length);
    return number < 0 ? -1 : known->graph.ranges.first[column] + number;
}

static kith_status read_list(kith_run *run, const char *path, const kith_tuple_list *like,
                             kith_tuple_list *list) {
    const kith_tuple_options how = {run->options->encoding, run->options->tuple_columns, like};
    KITH_TRY(kith_tuple_list_read(path, &how, list, run->monitor, run->error));
    kith_record_input(run, path, list->hash);
    if (list->first_line == KITH_FIRST_MAY_BE_HEADER)
        kith_remark(
            run,
            "The first line of %s was read as a tuple, although its ids occur nowhere else. "
            "If it is a header, put # before it",
            kith_show(path).text);
    return KITH_OK;
}

static void warn_of_odd_ids(kith_run *run, const kith_known_tuples *known, int32_t column) {
    const kith_dictionary *ids = &known->list.ids[column];
    const char *gap = kith_gap_among(ids);
    if (gap)
        kith_warn_openly(run,
                         "In column %d, '%s' was read as an id like any other. If it means "
                         "missing, remove those rows",
                         column + 1, gap);
    int32_t fractions = 0;
    for (int32_t i = 0; i < ids->count; i++) {
        const char *id = kith_dictionary_text(ids, i);
        fractions += !id[strspn(id, "0123456789.,")] && strpbrk(id, ".,");
    }
    if (kith_is_one_of(known->names[column], "weight|weights|count|score|n|freq|frequency") ||
        (column == known->list.arity - 1 && 2 * fractions > ids->count))
        kith_warn_openly(run,
                         "Column %d seems to hold amounts, and was read as ids: a tuple has no "
                         "weight. Leave it out with --columns",
                         column + 1);
    else if (ids->count == known->list.count && ids->count >= 20)
        kith_warn_openly(
            run,
            "No id in column %d occurs twice, so nothing can be learned about them. If "
            "it numbers the rows, leave it out with --columns",
            column + 1);
    else if (ids->count == 1 && known->list.count >= 20)
        kith_warn_openly(run,
                         "Column %d has one id throughout, which says nothing. Leave it out; for "
                         "the pairs of two columns, leave out --hyper too",
                         column + 1);
}

static void describe(kith_run *run, kith_known_tuples *known) {
    const kith_tuple_list *list = &known->list;
    const int32_t count = known->graph.known.list.count, repeats = list->count - count;
    const char *text = kith_arena_format(&run->arena, "%d tuple%s over", count, kith_plural(count));
    json_t *columns = kith_put(run, run->summary, "columns", json_object());
    for (int32_t c = 0; c < list->arity && text; c++) {
        const int32_t ids = list->ids[c].count;
        text = kith_arena_format(&run->arena, "%s%s %d id%s in '%s'", text,
                                 c == 0                ? ""
                                 : c < list->arity - 1 ? ","
                                                       : " and",
                                 ids, kith_plural(ids), kith_show(known->names[c]).text);
        kith_put(run, columns, known->names[c], json_integer(ids));
        warn_of_odd_ids(run, known, c);
    }
    known->description = text;
    kith_put(run, run->summary, "rows", json_integer(kith_node_count(&known->graph.ranges)));
    kith_put(run, run->summary, "edges", json_integer(count));
    kith_put(run, run->summary, "repeated_edges", json_integer(repeats));
    if (list->arity > KITH_MIN_ARITY && !run->options->tuple_columns.count)
        kith_remark(run, "A tuple was read as all %d columns. --columns chooses fewer",
                    list->arity);
    if (repeats)
        kith_remark(run, "Left out: %d repeat%s of a tuple", repeats, kith_plural(repeats));
}

kith_status kith_load_tuples(kith_run *run, kith_known_tuples *known) {
    kith_tuple_list *list = &known->list;
    KITH_TRY(check_options(run));
    KITH_TRY(read_list(run, run->options->inputs.items[0], NULL, list));
    kith_end_stage(run, "reading");
    kith_node_ranges ranges = {list->arity};
    for (int32_t c = 0; c < list->arity; c++) {
        ranges.first[c + 1] = ranges.first[c] + list->ids[c].count;
        known->names[c] = kith_dictionary_text(&list->names, c);
        KITH_TRY(kith_warn_of_lookalikes(run, &list->ids[c]));
    }
    const kith_tuples tuples = {list->arity, list->count, list->members};
    for (int32_t t = 0; t < tuples.count; t++)
        for (int32_t c = 0; c < tuples.arity; c++) kith_tuple(&tuples, t)[c] += ranges.first[c];
    KITH_TRY(kith_build_hypergraph(&ranges, &tuples, &run->arena, &known->graph, run->error));
    describe(run, known);
    kith_end_stage(run, "graph");
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

/* A plain number has none: patient 7 is not drug 7. */
static int32_t namesake(const kith_known_tuples *known, int32_t node, int32_t column) {
    const char *id = kith_id_of_node(known, node);
    if (!id[strspn(id, "0123456789")]) return -1;
    return kith_node_of_id(known, column, (kith_substring){id, strlen(id)});
}

kith_status kith_find_twin_columns(kith_run *run, kith_known_tuples *known) {
    const kith_node_ranges *ranges = &known->graph.ranges;
    kith_twin_columns *twins = &known->twins;
    int32_t most = 0;
    for (int32_t second = 1; second < ranges->arity; second++)
        for (int32_t first = 0; first < second; first++) {
            int32_t shared = 0;
            for (int32_t node = ranges->first[first]; node < ranges->first[first + 1]; node++)
                shared += namesake(known, node, second) >= 0;
            const int64_t fewer =
                kith_min(kith_column_size(ranges, first), kith_column_size(ranges, second));
            if (shared <= kith_max(most, fewer / 2)) continue;
            most = shared;
            *twins = (kith_twin_columns){first, second};
        }
    if (most == 0) return KITH_OK;
    twins->namesakes = KITH_NEW(&run->arena, int32_t, kith_node_count(ranges));
    if (!twins->namesakes) return kith_out_of_memory(run->error);
    for (int32_t node = 0; node < kith_node_count(ranges); node++)
        twins->namesakes[node] =
            namesake(known, node,
                     kith_column_of(ranges, node) == twins->first ? twins->second : twins->first);
    const kith_tuples *tuples = &known->graph.known.list;
    for (int32_t t = 0; t < tuples->count; t++)
        twins->may_meet |= kith_meets_itself(twins, kith_tuple(tuples, t));
    kith_remark(run,
                "'%s' and '%s' hold the same ids, so a known tuple with those two exchanged does "
                "not count as new",
                kith_show(known->names[twins->first]).text,
                kith_show(known->names[twins->second]).text);
    return KITH_OK;
}

kith_status kith_load_more_tuples(kith_run *run, const kith_known_tuples *known, const char *path,
                                  kith_tuple_list *list, kith_tuples *tuples) {
    KITH_TRY(read_list(run, path, &known->list, list));
    *tuples = kith_new_tuples(&run->arena, list->arity, list->count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    tuples->count = list->count;
    for (int64_t i = 0; i < (int64_t)list->count * list->arity; i++) {
        const int32_t column = (int32_t)(i % list->arity);
        const char *id = kith_dictionary_text(&list->ids[column], list->members[i]);
        tuples->nodes[i] = kith_node_of_id(known, column, (kith_substring){id, strlen(id)});
    }
    kith_end_stage(run, "reading");
    return KITH_OK;
}

kith_status kith_fit_tuples(const kith_run *run, const kith_hypergraph *graph, bool for_vectors,
                            kith_arena *arena, kith_hyper_model *model) {
    const kith_options *options = run->options;
    kith_hyper_problem problem = {graph,
                                  options->embed_method,
                                  .epochs = options->epochs,
                                  .for_vectors = for_vectors,
                                  .key = kith_derive_named((uint64_t)options->seed, "tuples"),
                                  .monitor = run->monitor};
    KITH_TRY(kith_embed_settings_of(run, &problem.settings));
    problem.settings.dimensions = options->dimensions;
    KITH_TRY(kith_fit_hyper(&problem, arena, model, run->error));
    if (options->scoring && strcmp(options->scoring, "min") == 0) kith_swap_scorers(model);
    return KITH_OK;
}

kith_node_colours kith_colour_by_column(kith_run *run, const kith_known_tuples *known) {
    _Static_assert((int)KITH_MAX_ARITY <= (int)KITH_MAP_KINDS, "each column has a colour");
    const kith_node_ranges *ranges = &known->graph.ranges;
    int32_t *columns = KITH_NEW(&run->arena, int32_t, kith_node_count(ranges));
    for (int32_t i = 0; columns && i < kith_node_count(ranges); i++)
        columns[i] = kith_column_of(ranges, i);
    kith_node_colours colours = {columns, ranges->arity};
    for (int32_t c = 0; c < ranges->arity; c++) colours.kinds[c] = known->names[c];
    return colours;
}

void kith_tell_choice(kith_run *run, const kith_hyper_model *model) {
    if (model->rough)
        kith_warn_openly(run, "The eigenvectors had not settled when their search met its limit");
    if (!model->chosen) return;
    kith_put(run, run->summary, "chosen", json_string(model->chosen));
    kith_remark(run, "Chosen for these tuples: %s", model->chosen);
}
