/* kith synth cohort: a made-up check-up table. No figure in it comes from a real patient. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/csv_writer.h"
#include "jobs/synth/synth.h"

enum { USUAL_ROWS = 2000 };

/* What each patient's measurements and diagnosis have in common. All have unit variance. */
enum { AGE, MALE, ADIPOSITY, GLYCAEMIA, LIPIDS, LIVER, PRESSURE, KIDNEY, INFLAMMATION, TRAITS };

/* The tests of a panel are ordered together, and so go missing together. */
enum { ALWAYS, VITALS, LIPID_PANEL, LIVER_PANEL, CHEMISTRY, BLOOD_COUNT, FASTING, PANELS };
static const double PANEL_MISSING[PANELS] = {0, 0.02, 0.08, 0.05, 0.05, 0.04, 0.35};

typedef struct {
    const char *name;
    double median, spread; /* the spread of a skewed one is that of its logarithm */
    bool skewed;
    int decimals, panel;
    double loadings[TRAITS]; /* their squares sum to less than 1; the rest is noise */
} measurement;

static const measurement MEASUREMENTS[] = {
    {"bmi", 27, 0.17, true, 1, ALWAYS, {[ADIPOSITY] = 0.9}},
    {"waist_cm", 94, 0.13, true, 0, VITALS, {[ADIPOSITY] = 0.85, [MALE] = 0.25, [AGE] = 0.15}},
    {"systolic_bp", 124, 0.12, true, 0, VITALS, {[PRESSURE] = 0.8, [AGE] = 0.35}},
    {"diastolic_bp", 76, 10, false, 0, VITALS, {[PRESSURE] = 0.75}},
    {"pulse", 70, 0.15, true, 0, VITALS, {[INFLAMMATION] = 0.25, [GLYCAEMIA] = 0.15}},
    {"glucose", 98, 0.16, true, 0, CHEMISTRY, {[GLYCAEMIA] = 0.85, [AGE] = 0.2}},
    {"hba1c", 5.6, 0.1, true, 1, CHEMISTRY, {[GLYCAEMIA] = 0.8, [AGE] = 0.3}},
    {"insulin", 10, 0.65, true, 1, FASTING, {[GLYCAEMIA] = 0.45, [ADIPOSITY] = 0.45}},
    {"triglycerides", 115, 0.5, true, 0, LIPID_PANEL, {[LIPIDS] = 0.8, [GLYCAEMIA] = 0.15}},
    {"hdl", 52, 0.26, true, 0, LIPID_PANEL, {[LIPIDS] = -0.6, [MALE] = -0.35}},
    {"ldl", 110, 0.28, true, 0, FASTING, {[LIPIDS] = 0.3, [AGE] = 0.15}},
    {"alt", 21, 0.5, true, 0, LIVER_PANEL, {[LIVER] = 0.85, [MALE] = 0.25}},
    {"ast", 21, 0.33, true, 0, LIVER_PANEL, {[LIVER] = 0.7, [MALE] = 0.15}},
    {"ggt", 24, 0.62, true, 0, LIVER_PANEL, {[LIVER] = 0.65, [MALE] = 0.2, [LIPIDS] = 0.15}},
    {"albumin", 4.2, 0.3, false, 1, LIVER_PANEL, {[INFLAMMATION] = -0.4, [AGE] = -0.2}},
    {"bilirubin", 0.5, 0.45, true, 2, LIVER_PANEL, {[MALE] = 0.25}},
    {"uric_acid",
     5.3,
     0.24,
     true,
     1,
     CHEMISTRY,
     {[ADIPOSITY] = 0.35, [MALE] = 0.4, [KIDNEY] = 0.3}},
    {"creatinine", 0.86, 0.23, true, 2, CHEMISTRY, {[KIDNEY] = 0.7, [MALE] = 0.5}},
    {"urea_nitrogen", 14, 0.33, true, 0, CHEMISTRY, {[KIDNEY] = 0.65, [AGE] = 0.35}},
    {"sodium", 140, 2.4, false, 0, CHEMISTRY, {[GLYCAEMIA] = -0.15}},
    {"potassium", 4.1, 0.35, false, 1, CHEMISTRY, {[KIDNEY] = 0.25}},
    {"hs_crp", 1.8, 1.1, true, 2, CHEMISTRY, {[INFLAMMATION] = 0.8}},
    {"white_cells", 6.9, 0.27, true, 1, BLOOD_COUNT, {[INFLAMMATION] = 0.55}},
    {"haemoglobin", 14, 1.4, false, 1, BLOOD_COUNT, {[MALE] = 0.6, [LIVER] = 0.15}},
    {"platelets", 240, 0.24, true, 0, BLOOD_COUNT, {[INFLAMMATION] = 0.3, [MALE] = -0.25}},
    {"ferritin", 100, 0.85, true, 0, FASTING, {[MALE] = 0.45, [LIVER] = 0.3}},
};

static double related_to(double trait, double correlation, kith_random *random) {
    return correlation * trait + sqrt(1 - correlation * correlation) * kith_normal(random);
}

static void draw_traits(kith_random *random, double traits[TRAITS]) {
    traits[AGE] = sqrt(12) * (kith_uniform(random) - 0.5);
    traits[MALE] = kith_uniform(random) < 0.5 ? 1 : -1;
    traits[ADIPOSITY] = kith_normal(random);
    for (int trait = GLYCAEMIA; trait < TRAITS; trait++)
        traits[trait] = related_to(traits[ADIPOSITY], trait == KIDNEY ? 0.1 : 0.4, random);
}

static double measure(const measurement *what, const double traits[TRAITS], kith_random *random) {
    double score = 0, explained = 0;
    for (int trait = 0; trait < TRAITS; trait++) {
        score += what->loadings[trait] * traits[trait];
        explained += what->loadings[trait] * what->loadings[trait];
    }
    score = what->spread * (score + sqrt(1 - explained) * kith_normal(random));
    const double value = what->skewed ? what->median * exp(score) : what->median + score;
    const double scale = pow(10, what->decimals);
    return round(value * scale) / scale;
}

static bool has_fatty_liver(const double traits[TRAITS], kith_random *random) {
    const double log_odds = -1.4 + 0.9 * traits[ADIPOSITY] + 0.5 * traits[GLYCAEMIA] +
                            0.5 * traits[LIPIDS] + 0.6 * traits[LIVER] + 0.15 * traits[MALE];
    return kith_uniform(random) < 1 / (1 + exp(-log_odds));
}

/* Returns the diagnosis, whether or not the table shows it. */
static bool write_patient(kith_csv_writer *csv, const char *id, bool diagnosed,
                          kith_random *random) {
    double traits[TRAITS];
    draw_traits(random, traits);
    kith_write_text(csv, id);
    kith_write_integer(csv, lround(50 + 17 * traits[AGE]));
    kith_write_text(csv, traits[MALE] > 0 ? "male" : "female");
    const double smoking = related_to(traits[INFLAMMATION], 0.2, random);
    kith_write_text(csv, smoking > 0.9 ? "current" : smoking > 0.2 ? "former" : "never");

    bool skipped[PANELS];
    for (int panel = 0; panel < PANELS; panel++)
        skipped[panel] = kith_uniform(random) < PANEL_MISSING[panel];
    for (int32_t i = 0; i < KITH_COUNT(MEASUREMENTS); i++) {
        const double value = measure(&MEASUREMENTS[i], traits, random);
        kith_write_number(csv, skipped[MEASUREMENTS[i].panel] ? NAN : value, 6);
    }
    const bool ill = has_fatty_liver(traits, random);
    kith_write_number(csv, diagnosed ? (double)ill : NAN, 1);
    kith_end_row(csv);
    return ill;
}

static void write_header(kith_csv_writer *csv) {
    static const char *const FIRST[] = {"id", "age", "sex", "smoking"};
    for (int32_t i = 0; i < KITH_COUNT(FIRST); i++) kith_write_text(csv, FIRST[i]);
    for (int32_t i = 0; i < KITH_COUNT(MEASUREMENTS); i++)
        kith_write_text(csv, MEASUREMENTS[i].name);
    kith_write_text(csv, "fatty_liver");
    kith_end_row(csv);
}

kith_status kith_make_up_cohort(kith_run *run) {
    const kith_options *options = run->options;
    kith_csv_writer csv = {0};
    KITH_TRY(kith_folder_add_table(run->folder, "cohort.csv", KITH_SHAREABLE, &csv, run->error));
    write_header(&csv);
    const uint64_t key = kith_derive_named((uint64_t)options->seed, "synthetic cohort");
    const int32_t rows = options->rows ? options->rows : USUAL_ROWS;
    const int32_t labels = (int32_t)kith_min(options->labels, rows);
    kith_random sampling = {.key = kith_derive_named(key, "who is diagnosed")};
    int32_t unassigned = labels, ill = 0;
    for (int32_t row = 0; row < rows; row++) {
        if (row % 1024 == 0)
            KITH_TRY(kith_progress(run->monitor, "making up", (double)row / rows, run->error));
        /* Knuth's selection sampling: every set of `labels` rows is equally likely. */
        const bool diagnosed = kith_below(&sampling, rows - row) < unassigned;
        unassigned -= diagnosed;
        char id[32];
        snprintf(id, sizeof id, "synthetic-%05d", row + 1);
        kith_random random = {.key = kith_derive(key, (uint64_t)row)};
        ill += write_patient(&csv, id, diagnosed, &random);
    }
    kith_end_stage(run, "making up");

    kith_put(run, run->summary, "rows", json_integer(rows));
    kith_put(run, run->summary, "labelled", json_integer(labels));
    kith_put(run, run->summary, "true_prevalence", json_real((double)ill / rows));
    fprintf(run->text,
            "A synthetic cohort of %d patients, none of them real. %.1f%% have fatty liver, and "
            "the\ncolumn fatty_liver gives the diagnosis of %d, chosen at random.\n",
            rows, 100.0 * ill / rows, labels);
    return KITH_OK;
}
