/* The slope comes from labelled rows that were scored without their label. It does not depend on
 * the mix of their classes, but the offsets would: so those are set on the whole cohort, to make
 * its mean risk its prevalence. */
#include "eval/calibration.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "eval/softmax.h"

/* A network that has learned its labels by heart claims a far steeper slope. */
static const double STEEPEST_GUESS = 3;

typedef struct {
    const kith_calibration_input *input;
    kith_arena arena;
    int32_t *labelled; /* for each class */
    bool *is_known;    /* for each row */
    kith_examples held_out;
    int32_t *witness; /* of each held-out row */
    /* The held-out rows' scores from their witnesses, then the unlabelled rows' from the fit. */
    float *scores;
    int32_t unlabelled;
    double slope, *scratch;
    double *leaning; /* the offsets of the risks by which the shares are estimated */
} calibrator;

void kith_standardise(kith_scoring *scoring, int32_t rows, int32_t class_count) {
    float *scores = scoring->scores;
    double *shifts = memset(scoring->shifts, 0, (size_t)class_count * sizeof(double)), squares = 0;
    for (int64_t row = 0; row < rows; row++) {
        float *score = scores + row * class_count;
        double mean = 0;
        for (int32_t k = 0; k < class_count; k++) mean += (double)score[k] / class_count;
        for (int32_t k = 0; k < class_count; k++) {
            score[k] = (float)(score[k] - mean);
            shifts[k] -= (double)score[k] / rows;
        }
    }
    const int64_t cells = (int64_t)rows * class_count;
    for (int64_t i = 0; i < cells; i++) {
        const double centred = scores[i] + shifts[i % class_count];
        squares += centred * centred;
    }
    /* The deviation of the difference between two classes' scores: of two, of the log-odds. */
    const double spread = sqrt(2 * squares / rows / (class_count - 1));
    scoring->scale = spread > 1e-9 ? 1 / spread : 0;
    for (int32_t k = 0; k < class_count; k++) shifts[k] *= scoring->scale;
    for (int64_t i = 0; i < cells; i++)
        scores[i] = (float)(scoring->scale * scores[i] + shifts[i % class_count]);
}

static bool gather(calibrator *work) {
    const kith_calibration_input *input = work->input;
    const kith_examples *known = &input->known;
    const int64_t classes = input->class_count;
    int32_t *held_classes = KITH_NEW(&work->arena, int32_t, known->count), held = 0;
    int32_t *groups = KITH_NEW(&work->arena, int32_t, known->count);
    work->witness = KITH_NEW(&work->arena, int32_t, known->count);
    work->labelled = KITH_NEW(&work->arena, int32_t, classes);
    work->leaning = KITH_NEW(&work->arena, double, classes);
    work->is_known = KITH_NEW(&work->arena, bool, input->rows);
    work->scores = KITH_NEW(&work->arena, float, input->rows *classes);
    work->scratch = KITH_NEW(&work->arena, double, kith_softmax_scratch(input->class_count));
    if (work->arena.failed) return false;

    const size_t row_bytes = (size_t)classes * sizeof(float);
    for (int32_t i = 0; i < known->count; i++) {
        work->labelled[known->classes[i]]++;
        work->is_known[known->rows[i]] = true;
        if (input->witness[i] < 0) continue;
        memcpy(work->scores + held * classes,
               input->witnesses[input->witness[i]].scores + known->rows[i] * classes, row_bytes);
        held_classes[held] = known->classes[i];
        groups[held] = known->groups[i];
        work->witness[held++] = input->witness[i];
    }
    work->held_out = (kith_examples){.count = held, .classes = held_classes, .groups = groups};
    for (int32_t row = 0; row < input->rows; row++)
        if (!work->is_known[row])
            memcpy(work->scores + (held + work->unlabelled++) * classes,
                   input->fit->scores + row * classes, row_bytes);
    return true;
}

/* The log-odds that one deviation of the score is worth, before any evidence: an AUC of about 0.58
 * with one label for each class, and of 0.8 with many. */
static double typical_slope(const calibrator *work) {
    const int32_t classes = work->input->class_count;
    double inverses = 0;
    for (int32_t k = 0; k < classes; k++) inverses += 1.0 / fmax(work->labelled[k], 1);
    const double per_class = classes / inverses;
    return 1.4 * sqrt(per_class / (per_class + 20));
}

/* With no row held out, and many classes that are well apart, the typical slope would let the
 * offsets overrule the scores and predict the common classes. So there it gives way, as the labels
 * grow, to the size that the model gave its logits. */
static double guess_slope(const calibrator *work) {
    const kith_calibration_input *input = work->input;
    const double typical = typical_slope(work), scale = input->fit->scale;
    if (work->held_out.count > 0 || input->class_count == 2 || !(scale > 0)) return typical;
    const double per_class = (double)input->known.count / input->class_count;
    const double trust = (per_class - 1) / (per_class + 4);
    return typical * pow(fmin(1 / scale, STEEPEST_GUESS) / typical, trust);
}

/* Adds a witness's mean risks for the unlabelled rows to `means`, and their variances, in
 * proportion to `weight`, to `spreads`. */
static void measure_unlabelled(const calibrator *work, const float *scores, double weight,
                               double *means, double *spreads) {
    const int32_t classes = work->input->class_count;
    double *risks = work->scratch;
    for (int64_t row = 0; row < work->input->rows; row++) {
        if (work->is_known[row]) continue;
        kith_softmax(classes, scores + row * classes, work->slope, work->leaning, risks);
        for (int32_t k = 0; k < classes; k++) {
            means[k] += risks[k] / work->unlabelled;
            spreads[k] += weight * risks[k] * risks[k] / work->unlabelled;
        }
    }
    for (int32_t k = 0; k < classes; k++) spreads[k] -= weight * means[k] * means[k];
}

static kith_share_evidence collect_evidence(calibrator *work) {
    const kith_calibration_input *input = work->input;
    const int64_t classes = input->class_count, held = work->held_out.count;
    double *gaps = KITH_NEW(&work->arena, double, held *classes);
    double *spreads = KITH_NEW(&work->arena, double, classes);
    double *means = KITH_NEW(&work->arena, double, input->witness_count *classes);
    int32_t *uses = KITH_NEW(&work->arena, int32_t, input->witness_count);
    if (work->arena.failed) return (kith_share_evidence){0};

    for (int64_t i = 0; i < held; i++) uses[work->witness[i]]++;
    for (int32_t w = 0; w < input->witness_count; w++)
        if (uses[w])
            measure_unlabelled(work, input->witnesses[w].scores, (double)uses[w] / (double)held,
                               means + w * classes, spreads);
    for (int64_t k = 0; k < classes; k++) spreads[k] = fmax(spreads[k], 0);
    for (int64_t i = 0; i < held; i++) {
        double *gap = gaps + i * classes;
        kith_softmax(input->class_count, work->scores + i * classes, work->slope, work->leaning,
                     gap);
        for (int64_t k = 0; k < classes; k++) gap[k] -= means[work->witness[i] * classes + k];
    }
    return (kith_share_evidence){.class_count = input->class_count,
                                 .has_positive = input->has_positive,
                                 .unlabelled = work->unlabelled,
                                 .labelled = work->labelled,
                                 .held_out = work->held_out,
                                 .group_limit = input->rows,
                                 .gaps = gaps,
                                 .spreads = spreads};
}

/* The unlabelled rows' mean risks under the offsets that suit the labelled ones. */
static void extrapolate_shares(const calibrator *work, double *offsets, kith_interval *shares) {
    const kith_calibration_input *input = work->input;
    const int32_t classes = input->class_count;
    double *risks = work->scratch;
    for (int32_t k = 0; k < classes; k++) {
        shares[k] = (kith_interval){0, NAN, NAN};
        if (work->held_out.count == 0) offsets[k] = log(work->labelled[k] + 0.5);
    }
    for (int64_t i = 0; i < work->unlabelled; i++) {
        const float *scores = work->scores + (work->held_out.count + i) * classes;
        kith_softmax(classes, scores, work->slope, offsets, risks);
        for (int32_t k = 0; k < classes; k++) shares[k].value += risks[k] / work->unlabelled;
    }
}

static double share_of_cohort(const calibrator *work, int32_t k, double share_of_unlabelled) {
    return (work->labelled[k] + share_of_unlabelled * work->unlabelled) / work->input->rows;
}

/* Fills out->in_unlabelled, and returns those shares as they are once the user has been heard. */
static const kith_interval *find_shares(calibrator *work, kith_calibration *out) {
    const kith_calibration_input *input = work->input;
    if (work->unlabelled == 0) return out->in_unlabelled;
    if (input->chosen_by_features) {
        extrapolate_shares(work, out->offsets, out->in_unlabelled);
        if (input->stated == 0) return out->in_unlabelled;
        kith_interval *heard = KITH_NEW(&work->arena, kith_interval, 2);
        if (!heard) return NULL;
        const double share = (input->stated * input->rows - work->labelled[1]) / work->unlabelled;
        heard[1].value = fmin(fmax(share, input->stated / 4), (3 + input->stated) / 4);
        heard[0].value = 1 - heard[1].value;
        return heard;
    }
    /* A rare class shows best in the tail where it gathers. So a first estimate sets the offsets of
     * the risks that give the second. */
    kith_share_evidence evidence;
    const kith_interval *shares = NULL;
    for (int pass = 0; pass < 2; pass++) {
        for (int32_t k = 0; shares && k < input->class_count; k++)
            work->leaning[k] = log(shares[k].value + 0.05);
        evidence = collect_evidence(work);
        shares = work->arena.failed ? NULL : kith_estimate_shares(&evidence, 0, &work->arena);
        if (!shares) return NULL;
    }
    memcpy(out->in_unlabelled, shares, (size_t)input->class_count * sizeof *shares);
    return input->stated > 0 ? kith_estimate_shares(&evidence, input->stated, &work->arena)
                             : shares;
}

/* A row's score from a fit that learned from it is too sure, so such rows are left out if there is
 * any other. */
static bool set_offsets(calibrator *work, const kith_interval *unlabelled_shares, double *offsets) {
    const kith_calibration_input *input = work->input;
    const int32_t classes = input->class_count, fair = work->held_out.count + work->unlabelled;
    double *shares = KITH_NEW(&work->arena, double, classes);
    if (!shares) return false;
    for (int32_t i = 0; i < work->held_out.count; i++) shares[work->held_out.classes[i]]++;
    bool all_present = true;
    for (int32_t k = 0; k < classes; k++) {
        shares[k] += unlabelled_shares[k].value * work->unlabelled;
        all_present &= shares[k] > 0;
    }
    kith_scores scores = {fair, classes, work->scores};
    if (!all_present) scores = (kith_scores){input->rows, classes, input->fit->scores};
    for (int32_t k = 0; k < classes; k++) {
        shares[k] =
            all_present ? shares[k] / fair : share_of_cohort(work, k, unlabelled_shares[k].value);
        offsets[k] = log(shares[k]);
    }
    kith_match_shares(&scores, work->slope, shares, offsets, work->scratch);
    return true;
}

static bool calibrate(calibrator *work, kith_calibration *out) {
    const kith_calibration_input *input = work->input;
    if (!gather(work)) return false;
    const kith_scores held_out = {work->held_out.count, input->class_count, work->scores};
    work->slope = kith_fit_slope(&held_out, work->held_out.classes, guess_slope(work), out->offsets,
                                 work->scratch);
    const kith_interval *shares = find_shares(work, out);
    if (!shares || !set_offsets(work, shares, out->offsets)) return false;

    out->slope = work->slope * input->fit->scale;
    for (int32_t k = 0; k < input->class_count; k++) {
        const kith_interval share = out->in_unlabelled[k];
        out->offsets[k] += work->slope * input->fit->shifts[k];
        out->prevalence[k] = share_of_cohort(work, k, shares[k].value);
        out->in_cohort[k] = (kith_interval){share_of_cohort(work, k, share.value),
                                            share_of_cohort(work, k, share.low),
                                            share_of_cohort(work, k, share.high)};
    }
    if (input->stated > 0)
        kith_assume_prevalence(out, 2, (const double[]){1 - input->stated, input->stated});
    return true;
}

kith_status kith_calibrate(const kith_calibration_input *input, kith_arena *arena,
                           kith_calibration *out, kith_error *error) {
    const int32_t classes = input->class_count;
    *out = (kith_calibration){.offsets = KITH_NEW(arena, double, classes),
                              .prevalence = KITH_NEW(arena, double, classes),
                              .in_cohort = KITH_NEW(arena, kith_interval, classes),
                              .in_unlabelled = KITH_NEW(arena, kith_interval, classes)};
    calibrator work = {.input = input};
    const bool done = !arena->failed && calibrate(&work, out);
    kith_arena_free(&work.arena);
    return done ? KITH_OK : kith_out_of_memory(error);
}

void kith_assume_prevalence(kith_calibration *calibration, int32_t class_count,
                            const double *prevalence) {
    for (int32_t k = 0; k < class_count; k++) {
        calibration->offsets[k] += log(prevalence[k] / calibration->prevalence[k]);
        calibration->prevalence[k] = prevalence[k];
    }
}
