#include "eval/bands.h"

#include <math.h>

#include "eval/clusters.h"

/* The grid of cuts, in log-odds: this many steps on each side of the threshold. */
enum { STEPS = 1000 };
static const double STEP = 0.02;

static double risk_of(const kith_question *question, int32_t example) {
    const kith_judged_risks *judged = question->judged;
    return judged
        ->risks[(int64_t)judged->examples.rows[example] * judged->class_count + question->positive];
}

/* The design effect of the groups on the risks' errors, each taken from its class's mean. */
static double measure_repeats(const kith_question *question, const int32_t *counts,
                              kith_arena *arena) {
    const kith_examples *examples = &question->judged->examples;
    double *means = KITH_NEW(arena, double, question->judged->class_count);
    double *errors = KITH_NEW(arena, double, examples->count);
    double *totals = KITH_NEW(arena, double, question->judged->rows);
    if (arena->failed) return 1;
    for (int32_t i = 0; i < examples->count; i++)
        means[examples->classes[i]] += risk_of(question, i) / counts[examples->classes[i]];
    for (int32_t i = 0; i < examples->count; i++)
        errors[i] = risk_of(question, i) - means[examples->classes[i]];
    return kith_design_effect(examples, errors, totals);
}

kith_question kith_ask_about(const kith_judged_risks *judged, int32_t positive, kith_arena *arena) {
    kith_question question = {judged, positive, KITH_NEW(arena, double, judged->class_count), 1};
    int32_t *counts = KITH_NEW(arena, int32_t, judged->class_count);
    if (arena->failed) return question;
    for (int32_t i = 0; i < judged->examples.count; i++) counts[judged->examples.classes[i]]++;
    for (int32_t k = 0; k < judged->class_count; k++)
        question.weights[k] = counts[k] ? judged->prevalence[k] / counts[k] : 0;
    question.repeats = measure_repeats(&question, counts, arena);
    return question;
}

void kith_add_to_band(const kith_question *question, int32_t example, kith_band *band) {
    const int32_t own = question->judged->examples.classes[example];
    const double weight = question->weights[own];
    band->size++;
    band->cases += own == question->positive;
    *(own == question->positive ? &band->case_weight : &band->other_weight) += weight;
    band->risk_sum += weight * risk_of(question, example);
}

kith_band kith_joined(kith_band upper, kith_band lower) {
    return (kith_band){upper.size + lower.size,
                       upper.cases + lower.cases,
                       upper.case_weight + lower.case_weight,
                       upper.other_weight + lower.other_weight,
                       upper.risk_sum + lower.risk_sum,
                       lower.cut};
}

/* Returns how many bands it left at `to`, which lies no later than `from`. */
static int32_t pool(const kith_band *from, int32_t count, int32_t least, kith_band *to) {
    int32_t made = 0;
    kith_band open = {0};
    for (int32_t i = 0; i < count; i++) {
        open = kith_joined(open, from[i]);
        if (open.size < least) continue;
        to[made++] = open;
        open = (kith_band){.cut = open.cut};
    }
    if (made == 0) to[made++] = (kith_band){0};
    to[made - 1] = kith_joined(to[made - 1], open);
    return made;
}

static double log_odds(double risk) {
    return log(risk / (1 - risk));
}

kith_bands kith_cut_bands(const kith_question *question, int32_t least, double threshold,
                          kith_arena *arena) {
    const int32_t count = question->judged->examples.count;
    kith_band *grid = KITH_NEW(arena, kith_band, 2 * STEPS);
    if (!grid) return (kith_bands){0};
    const double centre = log_odds(threshold);
    int32_t above = 0;
    for (int32_t i = 0; i < count; i++) {
        const double risk = risk_of(question, i);
        const int32_t away = (int32_t)fmin(fabs(log_odds(risk) - centre) / STEP, STEPS - 1);
        above += risk >= threshold;
        kith_add_to_band(question, i, &grid[risk >= threshold ? STEPS - 1 - away : STEPS + away]);
    }
    for (int32_t cell = 0; cell < 2 * STEPS - 1; cell++)
        grid[cell].cut = 1 / (1 + exp(-centre - (STEPS - 1 - cell) * STEP));
    if (above < least || count - above < least)
        return (kith_bands){pool(grid, 2 * STEPS, least, grid), grid};
    const int32_t upper = pool(grid, STEPS, least, grid);
    return (kith_bands){upper + pool(grid + STEPS, STEPS, least, grid + upper), grid};
}

void kith_widen_bands(kith_bands *bands, int32_t least) {
    bands->count = pool(bands->items, bands->count, least, bands->items);
}

double kith_mean_risk(kith_band band) {
    return band.risk_sum / (band.case_weight + band.other_weight);
}

static double reweighted(double share, double ratio) {
    return share * ratio / (share * ratio + 1 - share);
}

/* The interval is that of the counts, with its odds moved by the ratio of the weights. */
kith_interval kith_observed_rate(const kith_question *question, kith_band band) {
    if (band.size == 0) return (kith_interval){NAN, NAN, NAN};
    const kith_judged_risks *judged = question->judged;
    const int32_t others = band.size - band.cases;
    const double own = question->weights[question->positive];
    const double prevalence = judged->prevalence[question->positive];
    const double usual = (1 - prevalence) / (judged->examples.count - prevalence / own);
    const double ratio = own / (others ? band.other_weight / others : usual);
    const kith_interval plain =
        kith_wilson_interval((double)band.cases / band.size, band.size / question->repeats);
    return (kith_interval){reweighted(plain.value, ratio), reweighted(plain.low, ratio),
                           reweighted(plain.high, ratio)};
}

double kith_net_benefit(kith_band flagged, kith_band all, double threshold) {
    return (flagged.case_weight - flagged.other_weight * threshold / (1 - threshold)) /
           (all.case_weight + all.other_weight);
}

kith_decisions kith_judge_decisions(const kith_question *question, kith_band flagged,
                                    kith_band cleared) {
    const kith_band all = kith_joined(flagged, cleared);
    const kith_interval missed = kith_observed_rate(question, cleared);
    return (kith_decisions){
        kith_wilson_interval((double)flagged.cases / all.cases, all.cases / question->repeats),
        kith_wilson_interval(cleared.other_weight / all.other_weight,
                             (all.size - all.cases) / question->repeats),
        kith_observed_rate(question, flagged),
        {1 - missed.value, 1 - missed.high, 1 - missed.low}};
}
