/* kith predict, and the model file. */
#include <stdio.h>
#include <string.h>
#include <xxhash.h>
#include <zlib.h>

#include "models/model.h"
#include "support/program.h"

#define FIT "fit t.csv --label y --id id -o fitted"
#define PREDICT "predict fitted/model.kith new.csv --id id -o out"
#define VERSION_1 KITH_SOURCE_DIR "/tests/fixtures/model/version1/"

enum { ROWS = 150 };
static const table_recipe COHORT = {ROWS, 8, .shift = 1, .prevalence = 0.4, .labelled = 100};

static void write_patients(int32_t first, int32_t rows) {
    table_recipe recipe = COHORT;
    recipe.first = first;
    recipe.rows = rows;
    write_table("new.csv", recipe);
}

static const char *const *predicted(const char *column) {
    return column_of("out/predictions.csv", column);
}

static void every_model_scores_each_patient_alone(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    for (const kith_model *const *model = kith_models; *model; model++) {
        assert_runs(FIT " --model %s --epochs 2 --folds 1 --threads 1", (*model)->name);
        const char *const *fitted = column_of("fitted/predictions.csv", "risk");
        write_patients(ROWS - 10, 30);
        assert_runs(PREDICT);
        const char *const *together = predicted("risk"), *const *roles = predicted("role");
        for (int row = 0; row < 30; row++) {
            assert_string_equal(roles[row], row < 10 ? "cohort" : "new");
            if (row < 10) assert_string_equal(together[row], fitted[ROWS - 10 + row]);
        }
        assert_string_not_equal(together[26], together[27]);

        write_patients(ROWS + 17, 1);
        assert_runs(PREDICT);
        assert_near(number_in(predicted("risk")[0]), number_in(together[27]), 1e-6);
    }
}

static void new_patients_get_useful_risks(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --threshold 0.4");
    write_patients(1000, 100);
    assert_runs(PREDICT " --label y");
    const char *const *risks = predicted("risk"), *const *labels = predicted("label");
    const char *const *classes = predicted("predicted");
    double brier = 0;
    for (int row = 0; row < 100; row++) {
        const double miss = number_in(risks[row]) - number_in(labels[row]);
        brier += miss * miss / 100;
        assert_int_equal(number_in(classes[row]), number_in(risks[row]) >= 0.4);
    }
    assert_true(brier < 0.17); /* the prevalence alone scores 0.24, and the truth 0.11 */
    assert_true(summary_number("out", "cautions") <= 3);

    assert_runs(PREDICT " --prevalence 0.05");
    assert_true(number_in(predicted("risk")[0]) < number_in(risks[0]));
}

static void columns_match_by_name(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT);
    write_string("new.csv", "id,x0,x1,x2,x3,x4,x5,x6,x7\na,11,10,9,10,11,10,9,10.5\n");
    assert_runs(PREDICT);
    const char *risk = predicted("risk")[0];
    write_string("new.csv", "x7,other,x6,x5,x4,x3,x2,x1,X0,id\n10.5,3,9,10,11,10,9,10,11,a\n");
    assert_runs(PREDICT);
    assert_string_equal(predicted("risk")[0], risk);

    write_string("new.csv", "id,x0,x1,x2,x3,x4,x5,x6\na,11,10,9,10,11,10,9\n");
    assert_contains(assert_runs(PREDICT), "'x7'");
    assert_true(summary_number("out", "absent_share") < 0.1);

    /* Three of the four columns that matter. */
    write_string("new.csv", "id,x3,x4,x5,x6,x7\na,10,11,10,9,10.5\n");
    assert_refused(1, "'x0', 'x1', 'x2'", PREDICT);
    assert_runs(PREDICT " --allow-absent");
    assert_near(summary_number("out", "absent_share"), 0.75, 0.15);
}

static void what_the_table_leaves_in_doubt_is_noted(void **state) {
    (void)state;
    write_string("t.csv", "id,x,y\n0,1.5,ckd\n1,2.5,well\n2,1.7,\n");
    const char *output = assert_runs("fit t.csv --label y -o fitted");
    assert_contains(output, "ids in the results are row numbers");
    assert_contains(output, "say with --positive which of 'ckd' and 'well'");
    assert_contains(assert_runs("predict fitted/model.kith t.csv -o out"), "give --id id");
    assert_null(strstr(assert_runs(FIT " --positive ckd"), "Note"));
    write_string("t.csv", "id,x\n1,1.5\n2,2.5\n");
    assert_null(strstr(assert_runs("predict fitted/model.kith t.csv -o out"), "row numbers"));
}

static void the_codes_for_missing_are_remembered(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --missing x7,x0=999 --drop x7");
    write_string("new.csv", "id,x0,x1,x2,x3,x4,x5,x6\na,999,10,9,10,11,10,9\nb,,10,9,10,11,10,9\n");
    assert_runs(PREDICT " --drop x7");
    assert_string_equal(predicted("risk")[0], predicted("risk")[1]);
    assert_refused(2, "'x6', which the model reads", PREDICT " --drop x7,x6");
}

static void write_scaled_patients(int rows, double scale, double offset) {
    FILE *file = fopen("new.csv", "w");
    assert_non_null(file);
    fputs("id,x0,x1,x2,x3,x4,x5,x6,x7\n", file);
    for (int row = 0; row < rows; row++)
        fprintf(file, "n%d,10,10,10,10,10,%.4f,10,10\n", row,
                (9 + 0.5 * (row % 5)) * scale + offset);
    fclose(file);
}

static void a_changed_unit_is_refused(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT);
    write_scaled_patients(30, 1, 1.5); /* sicker patients */
    assert_runs(PREDICT);
    write_scaled_patients(30, 1 / 18.0, 0);
    assert_refused(1, "unit seems to have changed in 'x5'", PREDICT);
    write_scaled_patients(6, 1.8, 32);
    assert_refused(1, "unit seems to have changed in 'x5'", PREDICT);
    assert_contains(assert_runs(PREDICT " --allow-units"), "Warning: the unit");
}

static void doubtful_patients_get_a_caution(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT);
    write_string("new.csv", "id,x0,x1,x2,x3,x4,x5,x6,x7\n"
                            "usual,11,10,9,10,11,10,,12\n"
                            "typo,11,10,9,10,11,100,9,10\n"
                            "odd,13,8,13,8,12.2,7.8,12.2,7.8\n"
                            "sparse,11,10,9,,,,,\n"
                            "blind,,,,,11,10,9,10\n");
    assert_runs(PREDICT);
    const char *const *cautions = predicted("caution");
    assert_string_equal(cautions[0], "");
    assert_contains(cautions[1], "far outside the cohort: x5 is 100");
    assert_contains(cautions[2], "many values are unusual");
    assert_contains(cautions[3], "5 of 8 values are missing");
    assert_contains(cautions[4], "the values that matter most");
}

/* A path a - b - c - d - e - f with a branch, in which b, d and e have the same values. */
#define NODES "b,1.5,\nc,2.5,\nd,1.5,\ne,1.5,\nf,4.5,1\n"
#define LINKS "a,b\nb,c\nc,d\nd,e\ne,f\nb,f\n"

static void a_users_graph_is_matched_node_by_node(void **state) {
    (void)state;
    write_string("t.csv", "id,x,y\na,0.5,0\n" NODES);
    write_string("e.csv", LINKS);
    assert_runs(FIT " --model gcn --epochs 5 --edges e.csv");
    const char *const *fitted = column_of("fitted/predictions.csv", "risk");
    assert_string_not_equal(fitted[1], fitted[3]);

    write_string("new.csv", "id,x\nf,4.5\ne,1.5\nd,1.5\nc,2.5\nb,1.5\na,0.5\nn,3.5\nm,3.5\n");
    assert_refused(2, "--edges", PREDICT);
    write_string("e.csv", LINKS "n,f\nm,a\n");
    assert_runs(PREDICT " --edges e.csv");
    const char *const *risks = predicted("risk");
    for (int node = 0; node < 6; node++) assert_string_equal(risks[5 - node], fitted[node]);
    assert_string_not_equal(risks[6], risks[7]);

    write_string("e.csv", LINKS "n,f\nm,a\nn,m\n");
    assert_contains(assert_runs(PREDICT " --edges e.csv"), "1 link between two new nodes");
    assert_string_equal(predicted("risk")[6], risks[6]);

    /* Only the new patient and its neighbour; then a newcomer with a known patient's values. */
    write_string("new.csv", "id,x\nf,4.5\nn,3.5\n");
    write_string("e.csv", "n,f\n");
    assert_runs(PREDICT " --edges e.csv");
    assert_string_equal(predicted("risk")[1], risks[6]);
    write_string("new.csv", "id,x\nf,4.5\nn,2.5\n");
    assert_runs(PREDICT " --edges e.csv");
    assert_string_equal(predicted("role")[1], "new");
}

/* Here only the ids say which nodes the few rows are. */
static void nodes_with_equal_values_are_known_by_their_ids(void **state) {
    (void)state;
    write_string("t.csv", "id,x,y\na,0.5,0\n" NODES);
    write_string("e.csv", LINKS);
    assert_runs(FIT " --model gcn --epochs 5 --edges e.csv");
    const char *const *fitted = column_of("fitted/predictions.csv", "risk");
    write_string("new.csv", "id,x\nn,1.5\ne,1.5\nd,1.5\nb,2\n");
    write_string("part.csv", "n,e\n");
    assert_runs(PREDICT " --edges part.csv");
    assert_string_equal(predicted("role")[0], "new");
    assert_string_equal(predicted("risk")[1], fitted[4]);
    assert_string_equal(predicted("risk")[2], fitted[3]);
    assert_string_equal(predicted("role")[3], "new"); /* its value has changed */

    write_string("new.csv", "id,x\nF,4.5\nE,1.5\nD,1.5\nC,2.5\nB,1.5\nA,0.5\n");
    write_string("e.csv", "A,B\nB,C\nC,D\nD,E\nE,F\nB,F\n");
    assert_contains(assert_runs(PREDICT " --edges e.csv"), "3 rows have the values of several");
    for (int node = 0; node < 6; node++)
        assert_string_equal(predicted("risk")[5 - node], fitted[node]);
}

static void write_with_checksum(char *model, size_t size) {
    const uint64_t sum = XXH3_64bits(model, size - sizeof sum);
    memcpy(model + size - sizeof sum, &sum, sizeof sum);
    write_whole("fitted/model.kith", model, size);
}

static void a_spoilt_model_is_refused(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    write_patients(1000, 1);
    assert_runs(FIT);
    size_t size;
    char *model = read_whole("fitted/model.kith", &size);
    assert_null(memmem(model, size, "patient-", 8));

    gzFile zipped = gzopen("model.gz", "wb");
    gzwrite(zipped, model, (unsigned)size);
    gzclose(zipped);
    assert_runs("predict model.gz new.csv -o out");
    assert_refused(1, "not a kith model", "predict t.csv new.csv -o out");
    assert_refused(1, "is not a file", "predict fitted new.csv -o out");

    for (size_t at = 12; at < size; at += 1 + at / 2) {
        write_whole("fitted/model.kith", model, at);
        assert_refused(1, "damaged", PREDICT);
        model[at] ^= 0x40;
        write_whole("fitted/model.kith", model, size);
        assert_refused(1, "damaged", PREDICT);
        model[at] ^= 0x40;
    }
    *(char *)memmem(model, size, "predictor.logits", 16) = 'q';
    write_with_checksum(model, size);
    assert_refused(1, "do not fit together", PREDICT);
    model[8] = 2;
    write_with_checksum(model, size);
    assert_refused(1, "needs a newer kith", PREDICT);
}

/* A change that fails this needs a new version of the format. fixtures/model/make wrote the files.
 */
static void models_of_version_1_still_give_their_risks(void **state) {
    (void)state;
#define LINKED " --edges " VERSION_1 "new.edges"
#define KIND(name, options)                                                                        \
    { VERSION_1 name ".kith.gz", VERSION_1 name ".csv", options }
    static const char *const KINDS[][3] = {
        KIND("table", ""),
        KIND("shareable", ""),
        KIND("network", ""),
        KIND("text", ""),
        KIND("graph", LINKED),
        KIND("featureless", LINKED),
        KIND("sparse", LINKED " --features " VERSION_1 "new.mtx")};
    for (size_t k = 0; k < sizeof KINDS / sizeof *KINDS; k++) {
        assert_runs("predict %s " VERSION_1 "new.csv --id id -o out%s", KINDS[k][0], KINDS[k][2]);
        const char *const *expected = column_of(KINDS[k][1], "risk");
        for (int row = 0; row < 5; row++) {
            const double risk = number_in(expected[row]);
            assert_near(number_in(predicted("risk")[row]), risk, 1e-3 * risk * (1 - risk));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_model_scores_each_patient_alone),
        scratch_test(new_patients_get_useful_risks),
        scratch_test(columns_match_by_name),
        scratch_test(what_the_table_leaves_in_doubt_is_noted),
        scratch_test(the_codes_for_missing_are_remembered),
        scratch_test(a_changed_unit_is_refused),
        scratch_test(doubtful_patients_get_a_caution),
        scratch_test(a_users_graph_is_matched_node_by_node),
        scratch_test(nodes_with_equal_values_are_known_by_their_ids),
        scratch_test(a_spoilt_model_is_refused),
        scratch_test(models_of_version_1_still_give_their_risks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
