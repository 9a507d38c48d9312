/* From a table to labels and features, and the same again for new rows. All cases are hand-worked.
 */
#include "support/tables.h"

#define OPTIONS(...) ((kith_cohort_options){__VA_ARGS__})

static const char *outcome_of(const char *content, kith_cohort_options options,
                              const kith_store *fitted) {
    kith_cohort cohort = {0};
    kith_error error;
    const char *text = make_cohort(content, options, fitted, &cohort, &error) == KITH_OK
                           ? cohort_text(&cohort)
                           : spelled("%s", error.message);
    kith_cohort_free(&cohort);
    return text;
}

static const char *fit(const char *content, kith_cohort_options options) {
    return outcome_of(content, options, NULL);
}

static const char CLINIC[] = "id,age,sex,smoker,crp,site,rare,half,seen,name,y\n"
                             "007,50,male,never,<5,A,1,1,2024-01-31,Ann,Yes\n"
                             "P2,17,female,former,1,A,,,2024-02-01,Bo,no\n"
                             "1.10,,MALE,current,>90,a,,,,Cy,YES \n"
                             "P4,64.5,male,never,not done,A,,2,2023-05-05,Di,\n";

static void columns_become_features_or_give_their_reason(void **state) {
    (void)state;
    assert_string_equal(fit(CLINIC, OPTIONS(.label = "Y", .id = "id")),
                        "no Yes+ |age|sex=male|smoker=current|smoker=former|smoker=never|crp|half\n"
                        "007 Yes|50|1|0|0|1|2.5|1\n"
                        "P2 no|17|0|0|1|0|1|\n"
                        "1.10 Yes||1|1|0|0|90|\n"
                        "P4 ?|64.5|1|0|0|1||2\n"
                        "- site: constant\n- rare: 75% missing\n- seen: dates or times\n"
                        "- name: free text, or too many different values\n"
                        "# in 'sex', 'MALE' is read as 'male'\n"
                        "# in 'crp', 2 values are limits: <x is read as x/2, and >x as x\n");
    assert_contains(
        fit(CLINIC, OPTIONS(.drop = STRINGS("S*, crp", "*a*,id"), .keep = STRINGS("age"))),
        "|age|y=Yes\n1 ?|50|1\n");
    assert_contains(fit("a,b\n3,1\n10,2\n2,1\n3,2\n", OPTIONS(.categorical = STRINGS("a"))),
                    "|a=2|a=3|a=10|b\n1 ?|0|1|0|1\n");
    assert_contains(fit("a,b,c\n7,,\n,5,\n2,,\n,3,\nNA,NA,1\n", OPTIONS(0)),
                    "|a|b\n1 ?|7|\n2 ?||5\n");
    assert_contains(fit("dip,band\n-,<40\n+,>40\n-,-\n", OPTIONS(0)),
                    "|dip=-|band=>40\n1 ?|1|0\n2 ?|0|1\n3 ?|1|\n");
}

static void names_match_exactly_first_and_may_hold_commas(void **state) {
    (void)state;
    const char *table = "b,B,\"BP, sitting\",Größe\n1,2,3,4\n5,6,7,8\n";
    assert_contains(fit(table, OPTIONS(.drop = STRINGS("b,bp, sitting,GRÖSSE"))), "|B\n");
    assert_string_equal(fit(table, OPTIONS(.drop = STRINGS("b,Grösze"))),
                        "--drop: t.csv has no column 'Grösze'. Did you mean 'Größe'?");
    assert_contains(fit("a,b,\"a,b\"\n1,2,3\n4,5,6\n", OPTIONS(.drop = STRINGS("a,b"))), "|a|b\n");
    assert_contains(fit(table, OPTIONS(.drop = STRINGS("x*"))), "has no column 'x*'");
    assert_contains(fit(table, OPTIONS(.drop = STRINGS("*"))), "no column is left");
    assert_contains(fit("y,a,y\n0,1,0\n1,2,1\n", OPTIONS(.label = "y")), "has 2 columns named 'y'");
}

static void a_slip_is_an_error_unless_it_is_not_used(void **state) {
    (void)state;
    const char *table = "age,bmi\n50,27.5\n17,2S.1\n60,31\n70,22\n";
    assert_contains(fit(table, OPTIONS(0)), "t.csv, line 3, column 'bmi': '2S.1' is not a number");
    assert_contains(fit(table, OPTIONS(.drop = STRINGS("bmi"))), "|age\n");
    assert_contains(fit(table, OPTIONS(.exclude = STRINGS("age<18"))), "|age|bmi\n");
    assert_contains(fit(table, OPTIONS(.exclude = STRINGS("bmi>30"))), "'2S.1' is not a number");
    assert_contains(fit("a,b\n1,2.5-\n2,1.5-\n1,3\n2,4\n1,5\n", OPTIONS(0)),
                    "'2.5-' is not a number");
    assert_contains(fit("a;b\nx;1,020\ny;850\n", OPTIONS(0)),
                    "line 2, column 'b': '1,020' may have a decimal mark or");
}

/* Thirty patients, whose cell x is `even` or `odd` around a number of their own. */
static const char *thirty(const char *even, const char *odd, int32_t first) {
    const char *table = "x,age\n";
    for (int32_t row = 0; row < 30; row++) {
        const char *form = row % 2 ? odd : even, *place = strchr(form, '@');
        table = spelled("%s%.*s%d%s,%d.5\n", table, (int)(place - form), form, first + row * 7 % 25,
                        place + 1, row);
    }
    return table;
}

static void a_measurement_never_passes_for_text(void **state) {
    (void)state;
    assert_contains(fit(thirty("(@)", "@", 10), OPTIONS(0)),
                    "line 2, column 'x': '(10)' is not a number");
    assert_contains(fit(thirty("@-", "@", 10), OPTIONS(0)), "'10-' is not a number");
    assert_contains(fit(thirty("@ H", "@", 10), OPTIONS(0)), "'10 H' is not a number");
    assert_contains(fit(thirty("@ kg", "@ lb", 10), OPTIONS(0)), "Give its values in one unit");
    assert_contains(fit(spelled("%s7O kg,1\n", thirty("@ kg", "@kg", 10)), OPTIONS(0)),
                    "line 32, column 'x': '7O kg' is not");
    assert_contains(fit(thirty("@A", "@B", 10), OPTIONS(0)), "- x: free text");
    assert_contains(fit(thirty("@", "@", 45300), OPTIONS(0)), "- x: it looks like dates");
    assert_contains(fit(thirty("@", "@", 20240101), OPTIONS(0)), "- x: it looks like dates");
    assert_contains(fit(thirty("@", "@", 4530), OPTIONS(0)), "|x|age\n");
}

static const char *classes_of(const char *cells, const char *positive) {
    const char *table = "x,y\n";
    int32_t row = 0;
    for (const char *at = cells; *at; at += strspn(at, " ")) {
        const int length = (int)strcspn(at, " ");
        table = spelled("%s%d.5,%.*s\n", table, row++, length, at);
        at += length;
    }
    const char *text = fit(table, OPTIONS(.label = "y", .positive = positive));
    return spelled("%.*s", (int)strcspn(text, "|"), text);
}

static void the_positive_class_is_never_guessed(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"1 0 1.0", NULL, "0 1+ "},
        {"1 -1", NULL, "-1 1+ "},
        {"TRUE false", NULL, "false TRUE+ "},
        {"Positive negative unknown NA", NULL, "negative Positive+ "},
        {"2 1", NULL, "1 2 "},
        {"sick well", NULL, "sick well "},
        {"2 1", "1.0", "2 1+ "},
        {"sick well", "SICK", "well sick+ "},
        {"yes no", "no", "yes no+ "},
        {"10 9 2", NULL, "2 9 10 "},
        {"None mild", NULL, "mild None "},
    };
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_string_equal(classes_of(cases[i][0], cases[i][1]), cases[i][2]);
    assert_contains(classes_of("a b", "c"), "'c' is not a class. The label has 'a', 'b'");
    assert_contains(classes_of("a b c", "c"), "write --label 'y=c'");
    assert_contains(classes_of("yes yes NA", NULL), "has only one class, 'yes'");
    assert_contains(classes_of("NA NA", NULL), "is empty for every row");
    assert_contains(classes_of("yes no yse no", NULL),
                    "line 4, column 'y': 'yse' would be a class of one");
    assert_contains(classes_of("ckd ckd ckd ckd ckd well cdk", NULL),
                    "'cdk' would be a class of one");
    assert_contains(fit(NULL, OPTIONS(.label = "y=ckd")), "line 8, column 'y': 'cdk' would be");
    assert_contains(fit(NULL, OPTIONS(.label = "y=ckd", .categorical = STRINGS("y"))),
                    "\n7 0|6.5\n");
    assert_string_equal(classes_of("ckd ckd ckd ckd ckd well aki", NULL), "aki ckd well ");
    assert_contains(classes_of("0 1 l 0", NULL), "line 4, column 'y': 'l' is not a number");
    assert_contains(classes_of("5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25", NULL),
                    "give a threshold");
    assert_contains(fit("x,y\n1,\n2,\n", OPTIONS(.label = "y", .labels_optional = true)),
                    "|x\n1 ?|1\n");
}

static void a_missing_value_neither_excludes_nor_diagnoses(void **state) {
    (void)state;
    const char *table =
        "age,cap,cancer\n17,300,no\n,285,\n40,,no\n50,284.9,no\n60,>285,unknown\n70,300,YES\n";
    assert_string_equal(
        fit(table, OPTIONS(.label = "cap >= 285", .exclude = STRINGS("age<18", "cancer!=no"),
                           .drop = STRINGS("cancer"), .keep = STRINGS("cap"))),
        "0 1+ |age\n2 1|\n3 ?|40\n4 0|50\n5 1|60\n"
        "- row 1: excluded by age<18\n- row 6: excluded by cancer!=no\n- cancer: named by "
        "--drop\n");
    assert_contains(fit(table, OPTIONS(.label = "cap>285", .drop = STRINGS("cancer"))),
                    "2 0|\n3 ?|40\n4 0|50\n5 1|60\n");
    assert_contains(fit(CLINIC, OPTIONS(.exclude = STRINGS("seen<2024-02-01"))),
                    "- row 1: excluded by seen<2024-02-01\n- row 4:");
    assert_contains(fit("\"a<b\",x\n0=no,1\n1=yes,2\n", OPTIONS(.label = "a<b='1=yes'")),
                    "1 0|1\n2 1|2\n");

    assert_contains(fit("a,x\n6.4%,1.5\n6.5%,2\n", OPTIONS(.label = "a>=6.5%")),
                    "1 0|1.5\n2 1|2\n");

    static const char *const faults[][2] = {
        {"age", "is not a comparison"},
        {"age<", "is not a comparison"},
        {"aeg<18", "has no column 'aeg'"},
        {"age<young", "'young' is not plainly a number"},
        {"age=old", "holds numbers"},
        {"cancer=1", "holds words"},
        {"cancer=yes & age<18", "Give one value and one comparison"},
        {"cancer=yes,no", "Give one value"},
        {"age=17,40", "Give one value"},
        {"cancer=unknwn", "Did you mean 'unknown'?"},
        {"cap>1,000", "not plainly a number"}};
    for (int32_t i = 0; i < KITH_COUNT(faults); i++)
        assert_contains(fit(table, OPTIONS(.exclude = STRINGS(faults[i][0]))), faults[i][1]);
    assert_contains(fit("a,b\n1,2\n3,4\n", OPTIONS(.exclude = STRINGS("a>0"))), "leaves no rows");
}

static void ids_splits_and_groups(void **state) {
    (void)state;
    const char *visits = "id,visit,x,part\nA,1,1,Train\nA,2,2,val\nB,1,3,test\n,3,4,\n,4,5,\n";
    assert_contains(fit(visits, OPTIONS(.id = "id")),
                    "line 3, column 'id': the id 'A' is repeated from line 2");
    assert_contains(fit(visits, OPTIONS(.id = "id", .exclude = STRINGS("visit=2"))),
                    "line 5, column 'id': the id is empty");
    assert_contains(fit(visits, OPTIONS(.id = "id", .exclude = STRINGS("visit>1"))), "\nB ?|3");
    assert_contains(fit(visits, OPTIONS(.split = "id")), "line 2, column 'id': 'A' is not a split");

    kith_cohort cohort = {0};
    kith_error error;
    assert_ok(make_cohort(visits, OPTIONS(.group = "id", .split = "part"), NULL, &cohort, &error),
              error);
    const kith_split splits[] = {KITH_SPLIT_TRAIN, KITH_SPLIT_VAL, KITH_SPLIT_TEST,
                                 KITH_SPLIT_NONE};
    assert_memory_equal(cohort.splits, splits, sizeof splits);
    assert_memory_equal(cohort.groups, ((int32_t[]){0, 0, 1, 2, 3}), 5 * sizeof(int32_t));
    assert_contains(cohort_text(&cohort), "|visit|x\n");
    kith_cohort_free(&cohort);
}

/* Fits the clinic, drops "half" as a guard would, and saves the rest. */
static void save_clinic(kith_store *store) {
    kith_cohort cohort = {0};
    kith_error error;
    assert_ok(make_cohort(CLINIC, OPTIONS(.label = "y", .id = "id"), NULL, &cohort, &error), error);
    assert_ok(kith_cohort_drop(&cohort, (const char *[11]){[7] = "a leak"}, &error), error);
    assert_contains(cohort_text(&cohort), "|crp\n007 Yes|50|1|0|0|1|2.5\nP2 no|17|0|0|1|0|1\n");
    assert_contains(cohort_text(&cohort), "- half: a leak\n");
    assert_near(kith_row(&cohort.features, 0)[6], 0, 0);
    assert_memory_equal(cohort.feature_columns, ((int32_t[]){1, 2, 3, 3, 3, 4}),
                        6 * sizeof(int32_t));
    assert_ok(kith_cohort_save(&cohort, store, &error), error);
    kith_cohort_free(&cohort);
}

static void new_rows_get_the_same_encoding(void **state) {
    (void)state;
    kith_store store = {0};
    save_clinic(&store);
    assert_string_equal(outcome_of("Smoker,extra,CRP,sex,y\npipe,1,<1,Female,0\nNever,2,,-,1\n",
                                   OPTIONS(.label = "y", .exclude = STRINGS("sex=male")), &store),
                        "no Yes+ |age|sex=male|smoker=current|smoker=former|smoker=never|crp\n"
                        "1 no||0||||0.5\n2 Yes|||0|0|1|\n"
                        "# --exclude 'sex=male' removed no row\n"
                        "# column 'age' is absent, and is read as missing\n"
                        "# in 'crp', 1 value is a limit: <x is read as x/2, and >x as x\n");
    assert_contains(outcome_of("age,sex\nfifty,male\n", OPTIONS(0), &store),
                    "line 2, column 'age': 'fifty' is not a number");
    assert_contains(outcome_of("age,y\n1,maybe\n", OPTIONS(.label = "y"), &store),
                    "'maybe' is not one of the model's classes");
    assert_contains(outcome_of("a,b\n1,2\n", OPTIONS(0), &store),
                    "has none of the model's columns");

    const kith_array *texts = kith_store_find(&store, "encoding.texts", KITH_BYTES);
    assert_null(memmem(texts->items, (size_t)texts->count, "P2", 2));
    assert_null(memmem(texts->items, (size_t)texts->count, "Ann", 3));
    kith_store_free(&store);
}

static void value_labels_match_their_codes_in_new_rows(void **state) {
    (void)state;
    size_t size;
    const char *labelled = read_whole(TABLE_FIXTURE("labelled.sav"), &size);
    write_whole("t.csv", labelled, size);
    kith_cohort cohort = {0};
    kith_store store = {0};
    kith_error error;
    assert_ok(make_cohort(NULL, OPTIONS(.label = "ill", .id = "id"), NULL, &cohort, &error), error);
    assert_ok(kith_cohort_save(&cohort, &store, &error), error);
    assert_string_equal(
        outcome_of("age,sex,town,ill\n1,2,Oslo,1\n2,1,Oslo,0\n", OPTIONS(.label = "ill"), &store),
        "well sick+ |age|sex=male|town=Zürich\n1 sick|1|0|0\n2 well|2|1|0\n");
    kith_store_free(&store);
    kith_cohort_free(&cohort);
}

/* Whatever one byte of a saved encoding becomes, the replay succeeds or names bad input. */
static void a_damaged_encoding_is_never_followed(void **state) {
    (void)state;
    kith_store store = {0};
    save_clinic(&store);
    int32_t refusals = 0;
    for (const kith_array *array = store.first; array; array = array->next) {
        uint8_t *bytes = array->items;
        for (size_t i = 0; i < 2 * (size_t)array->count * kith_item_size(array->type); i++) {
            const uint8_t before = bytes[i / 2];
            bytes[i / 2] = i % 2 ? 0 : before ^ 0x81;
            kith_cohort cohort = {0};
            const kith_status status =
                make_cohort(NULL, OPTIONS(.label = "y"), &store, &cohort, NULL);
            assert_true(status == KITH_OK || status == KITH_ERR_INPUT);
            refusals += status != KITH_OK;
            kith_cohort_free(&cohort);
            bytes[i / 2] = before;
        }
    }
    assert_true(refusals > 100);
    kith_store_free(&store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(columns_become_features_or_give_their_reason),
        scratch_test(names_match_exactly_first_and_may_hold_commas),
        scratch_test(a_slip_is_an_error_unless_it_is_not_used),
        scratch_test(a_measurement_never_passes_for_text),
        scratch_test(the_positive_class_is_never_guessed),
        scratch_test(a_missing_value_neither_excludes_nor_diagnoses),
        scratch_test(ids_splits_and_groups),
        scratch_test(new_rows_get_the_same_encoding),
        scratch_test(value_labels_match_their_codes_in_new_rows),
        scratch_test(a_damaged_encoding_is_never_followed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
