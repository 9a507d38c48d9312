/* The sparse features or the words that speak for each class, in place of the sections on columns.
 */
#include "jobs/load/sparse_features.h"
#include "jobs/report/sections.h"

enum { FEATURES_NAMED = 8, MOST_CLASSES = 30 };

/* For each feature, over the nodes that are explained for one class. */
typedef struct {
    double *effects;
    int32_t *leads;         /* for how many it is a leading one */
    const int32_t *holders; /* how many of all nodes have it */
} tally;

/* A name, a date or a record number may recur in the notes of one patient. So a word must also be
 * common, and hold no number of three digits. */
static int32_t fewest_holders(const kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    return (int32_t)kith_max(report->least,
                             cohort->documents.column ? kith_pieces(cohort->rows, 100) : 0);
}

static bool holds_number(const char *word) {
    for (int32_t digits = 0; *word; word++)
        if ((digits = kith_is_digit(*word) ? digits + 1 : 0) == 3) return true;
    return false;
}

static void add_class(kith_report *report, const tally *sums, int32_t class) {
    const kith_explanations *reasons = &report->results->explanations;
    const int32_t width = report->cohort->sparse.columns + 1; /* the last is the links */
    const char *const *words = report->cohort->documents.words;
    memset(sums->effects, 0, (size_t)width * sizeof *sums->effects);
    memset(sums->leads, 0, (size_t)width * sizeof *sums->leads);
    /* With a positive class, all log-odds are for it: what lowers them speaks for the other. */
    const bool against = report->cohort->has_positive && reasons->method == KITH_SHAPLEY && !class;
    int32_t nodes = 0, named[FEATURES_NAMED];
    for (int32_t i = 0; i < reasons->count; i++) {
        if (reasons->classes[i] != class && !against) continue;
        nodes++;
        const int32_t *features = kith_features_of(reasons, i);
        for (int32_t c = 0; c < KITH_LEADING_FEATURES && features[c] != KITH_NO_FEATURE; c++) {
            sums->effects[features[c]] +=
                (against ? -1 : 1) * (double)kith_row(&reasons->values, i)[c];
            sums->leads[features[c]]++;
        }
    }
    for (int32_t f = 0; f < width; f++)
        if (sums->leads[f] < report->least || sums->holders[f] < fewest_holders(report) ||
            sums->effects[f] < 0 || (words && f < width - 1 && holds_number(words[f])))
            sums->effects[f] = 0;
    const int32_t count = kith_leading(width, sums->effects, FEATURES_NAMED, named);
    if (sums->effects[named[0]] == 0) return;
    kith_page_add(&report->page, KITH_ROW_HEAD, "‘%.60s’", report->cohort->class_names[class]);
    kith_page_add(&report->page, KITH_TEXT_CELL, "%s", "");
    for (int32_t i = 0; i < count && sums->effects[named[i]] > 0; i++)
        kith_page_more(&report->page, "%s%.60s <small>%.2f</small>", i ? ", " : "",
                       kith_sparse_name(report->cohort, named[i]).text,
                       sums->effects[named[i]] / nodes);
}

void kith_report_leading_features(kith_report *report) {
    const kith_explanations *reasons = &report->results->explanations;
    const kith_sparse_matrix *sparse = &report->cohort->sparse;
    if (!reasons->columns.leading || reasons->count < report->least || report->cohort->featureless)
        return;
    kith_arena *arena = &report->run->arena;
    int32_t *holders = KITH_NEW(arena, int32_t, sparse->columns + 1);
    const tally sums = {KITH_NEW(arena, double, sparse->columns + 1),
                        KITH_NEW(arena, int32_t, sparse->columns + 1), holders};
    if (arena->failed) return;
    for (int64_t i = 0; i < kith_entry_count(sparse); i++) holders[sparse->indices[i]]++;
    holders[sparse->columns] = sparse->rows;
    kith_page *page = &report->page;
    kith_page_add(page, KITH_HEADING, "What the predictions rest on");
    const bool text = report->cohort->documents.column != NULL;
    if (text)
        kith_page_add(page, KITH_PARAGRAPH,
                      "Each text has %d leading words. These speak most for each class, with their "
                      "mean effect on its log-odds. They are the model's reasons, and no proof of "
                      "cause. A word in fewer than %d texts, or with a long number in it, is not "
                      "named.",
                      KITH_LEADING_FEATURES, fewest_holders(report));
    else
        kith_page_add(
            page, KITH_PARAGRAPH,
            "Each node has %d leading features, its own or those of nodes near it. These speak "
            "most for each class, with their mean %s over the nodes explained for it. They are "
            "the model's reasons, and no proof of cause. A feature of fewer than %d nodes is not "
            "named.",
            KITH_LEADING_FEATURES, reasons->method == KITH_SHAPLEY ? "effect in log-odds" : "mask",
            report->least);
    kith_page_add(page, KITH_CORNER, "Class");
    kith_page_add(page, KITH_TEXT_HEAD, text ? "Words" : "Features");
    for (int32_t k = 0; k < kith_min(report->cohort->class_count, MOST_CLASSES); k++)
        add_class(report, &sums, k);
    if (report->cohort->class_count > MOST_CLASSES)
        kith_page_add(page, KITH_ASIDE, "Only the first %d classes are listed.", MOST_CLASSES);
}
