#include "jobs/predict/predictions.h"

#include <float.h>
#include <math.h>

#include "io/csv_writer.h"

/* All that a float's logit carries. Near 1, the nines use up digits. */
static int digits_for(double risk) {
    return risk > 0.999 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
}

kith_status kith_new_predictions(kith_run *run, const kith_cohort *cohort,
                                 kith_predictions *predictions) {
    const int64_t cells = (int64_t)cohort->rows * cohort->class_count;
    *predictions = (kith_predictions){.risks = KITH_NEW(&run->arena, double, cells),
                                      .held_out = KITH_NEW(&run->arena, double, cells),
                                      .roles = KITH_NEW(&run->arena, const char *, cohort->rows),
                                      .cautions = KITH_NEW(&run->arena, const char *, cohort->rows),
                                      .threshold = 0.5};
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int64_t i = 0; i < cells; i++) predictions->held_out[i] = NAN;
    return KITH_OK;
}

int32_t kith_predicted_class(const kith_cohort *cohort, const kith_predictions *predictions,
                             int32_t row) {
    const double *risks = predictions->risks + (int64_t)row * cohort->class_count;
    if (cohort->has_positive) return risks[1] >= predictions->threshold;
    int32_t likeliest = 0;
    for (int32_t k = 1; k < cohort->class_count; k++)
        if (risks[k] > risks[likeliest]) likeliest = k;
    return likeliest;
}

static void write_risk_names(kith_run *run, kith_csv_writer *csv, const kith_cohort *cohort,
                             const char *prefix) {
    if (cohort->has_positive)
        kith_write_text(csv, kith_arena_format(&run->arena, "%srisk", prefix));
    for (int32_t k = 0; !cohort->has_positive && k < cohort->class_count; k++)
        kith_write_text(csv,
                        kith_arena_format(&run->arena, "%sp_%s", prefix, cohort->class_names[k]));
}

static void write_risks(kith_csv_writer *csv, const kith_cohort *cohort, const double *risks,
                        int32_t row) {
    risks += (int64_t)row * cohort->class_count;
    for (int32_t k = cohort->has_positive; k < cohort->class_count; k++)
        kith_write_number(csv, risks[k], digits_for(risks[k]));
}

void kith_write_prediction_heading(kith_run *run, kith_csv_writer *csv, const kith_cohort *cohort) {
    kith_write_text(csv, "id");
    kith_write_text(csv, "predicted");
    write_risk_names(run, csv, cohort, "");
    kith_write_text(csv, "label");
    kith_write_text(csv, "role");
    write_risk_names(run, csv, cohort, "cv_");
    kith_write_text(csv, "caution");
    kith_end_row(csv);
}

kith_status kith_write_prediction_rows(kith_run *run, kith_csv_writer *csv,
                                       const kith_cohort *cohort,
                                       const kith_predictions *predictions) {
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (row % 4096 == 0)
            KITH_TRY(
                kith_progress(run->monitor, "writing", (double)row / cohort->rows, run->error));
        const int32_t known = cohort->classes[row];
        kith_write_text(csv, cohort->ids[row]);
        kith_write_text(csv, cohort->class_names[kith_predicted_class(cohort, predictions, row)]);
        write_risks(csv, cohort, predictions->risks, row);
        kith_write_text(csv, known == KITH_UNLABELLED ? NULL : cohort->class_names[known]);
        kith_write_text(csv, predictions->roles[row]);
        write_risks(csv, cohort, predictions->held_out, row);
        kith_write_text(csv, predictions->cautions[row]);
        kith_end_row(csv);
    }
    return KITH_OK;
}

kith_status kith_write_predictions(kith_run *run, const kith_cohort *cohort,
                                   const kith_predictions *predictions) {
    kith_csv_writer csv;
    KITH_TRY(kith_folder_add_table(run->folder, KITH_PREDICTIONS_FILE, KITH_OWNER_ONLY, &csv,
                                   run->error));
    kith_write_prediction_heading(run, &csv, cohort);
    return kith_write_prediction_rows(run, &csv, cohort, predictions);
}
