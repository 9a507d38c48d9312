/* Fits a model, saves it as fitted/model.kith, and gives new patients a risk in scored/.
 *
 *     cc risks.c $(pkg-config --cflags --libs kith) -o risks
 *     ./risks cohort.csv fatty_liver new.csv
 */
#include <kith/kith.h>
#include <stdio.h>

static bool fit(kith_job **job, const char *cohort, const char *label, kith_error *error) {
    return !(kith_job_new("fit", job, error) || kith_job_add_input(*job, cohort, error) ||
             kith_job_set(*job, "label", label, error) || kith_job_set(*job, "id", "id", error) ||
             kith_job_set(*job, "output", "fitted", error) || kith_job_run(*job, NULL, error));
}

static bool predict(kith_job **job, const char *patients, kith_error *error) {
    return !(kith_job_new("predict", job, error) ||
             kith_job_add_input(*job, "fitted/model.kith", error) ||
             kith_job_add_input(*job, patients, error) || kith_job_set(*job, "id", "id", error) ||
             kith_job_set(*job, "output", "scored", error) || kith_job_run(*job, NULL, error));
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("Usage: risks COHORT LABEL NEW_PATIENTS\nBoth tables have a column 'id'.\n", stderr);
        return 2;
    }
    kith_job *fitting = NULL, *scoring = NULL;
    kith_error error;
    const bool done = fit(&fitting, arguments[1], arguments[2], &error) &&
                      predict(&scoring, arguments[3], &error);
    if (done)
        printf("%s\n%s", kith_job_text(fitting), kith_job_text(scoring));
    else
        fprintf(stderr, "%s\n", error.message);
    kith_job_free(scoring);
    kith_job_free(fitting);
    return done ? 0 : 1;
}
