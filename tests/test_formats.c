/* Excel, SAS, SPSS and Stata files, joins, and `kith check`. fixtures/tables/make.py shows what
 * each fixture holds. */
#include <readstat.h>
#include <stdio.h>
#include <unistd.h>

#include "support/given.h"
#include "support/tables.h"

static const char *file_text(const char *path, kith_read_options options) {
    return table_text(STRINGS(path), options);
}

static void workbooks_give_values_dates_and_formula_results(void **state) {
    (void)state;
    static const char *const books[] = {
        TABLE_FIXTURE("book.xlsx"), TABLE_FIXTURE("inline1904.xlsx"), TABLE_FIXTURE("book.xls")};
    for (int32_t i = 0; i < KITH_COUNT(books); i++)
        assert_contains(file_text(books[i], (kith_read_options){.label = "weight>80"}),
                        "id|weight|double|seen|ill|note\n"
                        "101|70.5|141|2024-01-31|TRUE|Zürich & <co>\n"
                        "102|1.234|2.468|1958-12-01|FALSE|\n"
                        "103||||TRUE|\n"
                        "104|90|180|2000-02-29|FALSE|\n");
    assert_contains(file_text(TABLE_FIXTURE("uncomputed.xlsx"), (kith_read_options){0}),
                    "row 2, column 2: the formula has no stored result");
    assert_contains(file_text(TABLE_FIXTURE("uncomputed.xls"), (kith_read_options){.sheet = "2"}),
                    "row 4, column 4: the formula has no stored result");
}

static void numbers_are_read_as_the_sheet_shows_them(void **state) {
    (void)state;
    static const char *const books[] = {TABLE_FIXTURE("styled.xlsx"), TABLE_FIXTURE("styled.xls")};
    for (int32_t i = 0; i < KITH_COUNT(books); i++)
        assert_contains(file_text(books[i], (kith_read_options){0}),
                        "id|hba1c|hct|seen\n2|5.7|25|2024-01-31\n3|6.1|37.5|2024-02-01\n"
                        "4|7.12345|50|2024-02-02\n");
}

static void a_sheet_is_named_or_the_only_one_that_fits(void **state) {
    (void)state;
    const char *book = TABLE_FIXTURE("book.xlsx"), *labs = "id|crp\n101|4.5\n102|2.5\n";
    assert_string_equal(file_text(book, (kith_read_options){.sheet = "labs"}), labs);
    assert_string_equal(file_text(book, (kith_read_options){.sheet = "3"}), labs);
    assert_contains(file_text(book, (kith_read_options){.label = "crp"}), labs);
    assert_contains(file_text(book, (kith_read_options){.id = "id"}),
                    "Choose one with --sheet: 'Read me', 'Visits', 'Labs'");
    assert_contains(file_text(book, (kith_read_options){.sheet = "Lab"}),
                    "there is no sheet 'Lab'");
}

static void labels_and_declared_missing_values_are_honoured(void **state) {
    (void)state;
    const char *labelled = "id|age|sex|seen|town|ill\n"
                           "101|54|1:male|2024-01-31|Zürich|1:sick\n"
                           "102|80|2:female|1958-12-01|Oslo|0:well\n"
                           "103||2:female|||\n"
                           "104|47.5|1:male|2000-02-29|Oslo|0:well\n"
                           "# in 'age', 99 ('Refused') is read as missing\n";
    assert_contains(file_text(TABLE_FIXTURE("coded.sav"), (kith_read_options){0}),
                    "pain|age\n0|20\n2|30\n3|40\n5|50\n6|60\n9|70\n10|89\n|89\n|\n"
                    "# in 'pain', 99 ('keine Angabe') is read as missing\n");
    assert_string_equal(file_text(TABLE_FIXTURE("labelled.sav"), (kith_read_options){0}), labelled);
    assert_string_equal(file_text(TABLE_FIXTURE("labelled.dta"), (kith_read_options){0}), labelled);
    assert_contains(file_text(TABLE_FIXTURE("plain.xpt"), (kith_read_options){0}),
                    "102|80|2|1958-12-01|Oslo|0\n103|99|2|||8\n104|47.5|1|2000-02-29|Oslo|0\n");

    const char *shown =
        assert_runs("check %s --id id --label ill --exclude sex=3", TABLE_FIXTURE("labelled.sav"));
    assert_contains(shown, "2 'well', 1 'sick' (positive)");
    assert_contains(
        shown,
        "age     number       25.0%  47.5 to 80                      kept  (Age in years)\n");
    assert_contains(shown, "left out: dates or times");
    assert_contains(assert_runs("check %s --label sex=2", TABLE_FIXTURE("labelled.dta")),
                    "2 '0', 2 '1'");
    assert_contains(assert_runs("check %s --label sex=male", TABLE_FIXTURE("labelled.dta")),
                    "2 '0', 2 '1'");
    /* 5.7 as a float lies below 5.7. */
    assert_contains(assert_runs("check %s --label hba1c>=5.7", TABLE_FIXTURE("floats.dta")),
                    "1 '0', 2 '1'");
}

static ssize_t write_bytes(const void *bytes, size_t size, void *file) {
    return (ssize_t)fwrite(bytes, 1, size, file);
}

static void sas_data_sets_are_read(void **state) {
    (void)state;
    FILE *file = fopen("t.sas7bdat", "wb");
    readstat_writer_t *writer = readstat_writer_init();
    readstat_set_data_writer(writer, write_bytes);
    readstat_variable_t *weight = readstat_add_variable(writer, "weight", READSTAT_TYPE_DOUBLE, 8);
    readstat_variable_t *sex = readstat_add_variable(writer, "sex", READSTAT_TYPE_STRING, 6);
    readstat_begin_writing_sas7bdat(writer, file, 2);
    for (int row = 0; row < 2; row++) {
        readstat_begin_row(writer);
        if (row == 0)
            readstat_insert_double_value(writer, weight, 70.5);
        else
            readstat_insert_tagged_missing_value(writer, weight, 'A');
        readstat_insert_string_value(writer, sex, row ? "male" : "female");
        readstat_end_row(writer);
    }
    assert_int_equal(readstat_end_writing(writer), READSTAT_OK);
    readstat_writer_free(writer);
    fclose(file);
    assert_string_equal(file_text("t.sas7bdat", (kith_read_options){0}),
                        "weight|sex\n70.5|female\n|male\n");
}

static void a_file_that_is_cut_short_is_refused(void **state) {
    (void)state;
    static const char *const names[] = {"book.xlsx", "book.xls", "labelled.sav", "labelled.dta",
                                        "plain.xpt"};
    for (int32_t i = 0; i < KITH_COUNT(names); i++) {
        size_t size;
        const char *bytes = read_whole(spelled(TABLE_FIXTURE("%s"), names[i]), &size);
        write_whole("cut", bytes, size - size / 8 - 1);
        assert_refused(1, "kith: cut: this ", "check cut");
    }
}

static const char *joined(const char *first, const char *second) {
    write_string("a.csv", first);
    write_string("b.csv", second);
    return table_text(STRINGS("a.csv", "b.csv"), (kith_read_options){.id = "id"});
}

static void files_join_on_the_id(void **state) {
    (void)state;
    assert_string_equal(joined("id,age\n007,50\n2,60\n", "crp;ID\n1,5;3\n<5;007\n"),
                        "id|age|crp\n007|50|2.5\n2|60|\n3||1.5\n"
                        "# joined 2 files: 1 of 3 ids are in all of them\n"
                        "# a.csv lacks 1 of the ids\n# b.csv lacks 1 of the ids\n");
    assert_contains(joined("id,sex\n1,f\n", "sex,id\nm,2\n"), "id|sex\n1|f\n2|m\n");
    assert_contains(joined("id,age\n1,50\n", "id,age\n1,51\n"), "id|age|age.1\n1|50|51\n");
    assert_contains(joined("id,a\n1,x\n", "id,b\n1,x\n1,y\n"),
                    "b.csv, line 3, column 'id': the id '1' is repeated from line 2");
    assert_contains(joined("id,a\n007,x\n100,x\n", "id,b\n100,x\n7,y\n"),
                    "b.csv, line 3, column 'id': an earlier file has the id '7' with other zeros");
    assert_contains(joined("id,a\n1,x\n", "id,b\n2,x\n"),
                    "b.csv: none of its ids is in another file");
    assert_contains(joined("id,a\n1,x\n", "pid,b\n2,x\n"),
                    "--id: b.csv has no column 'id'. Did you mean 'pid'?");
    assert_contains(joined("id,sex\n7.0,F\n8.0,m\n", "id,sex,b\n8,M,1\n"),
                    "id|sex|b\n7.0|F|\n8.0|m|1\n#");
    assert_contains(joined("id,w\n1,70 kg\n", "id,w\n2,150 lb\n"), "1|70 kg\n2|150 lb\n");
    assert_contains(joined("id,a\n1.2E+17,x\n1.2E+17,y\n", "id,b\n1,x\n"),
                    "has cut these ids short");
    write_string("a.csv", "id,sex,ill\n104,1,0\n105,2,1\n");
    assert_contains(table_text(STRINGS("a.csv", TABLE_FIXTURE("labelled.sav")),
                               (kith_read_options){.id = "id"}),
                    "id|sex|ill|age|seen|town\n104|1:male|0:well|47.5|2000-02-29|Oslo\n105|2:"
                    "female|1:sick|||\n");
    assert_refused(2, "name its column with --id", "check a.csv b.csv");

    write_string("a.csv", "id,crp\n104,1\n101,2\n102,3\n103,l\n");
    assert_contains(assert_runs("check %s a.csv --id id", TABLE_FIXTURE("plain.xpt")),
                    "a.csv, line 5, column 'crp': 'l' is not a number");
}

static void tables_come_from_memory_too(void **state) {
    (void)state;
    const kith_column_data columns[] = {{"age", (const double[]){50, NAN, INFINITY}},
                                        {" CRP", NULL, (const char *[]){" <5", NULL, "NA"}}};
    kith_table table = {0};
    kith_error error;
    assert_ok(table_from_memory(columns, 2, 3, &(kith_read_options){0}, &table, &error), error);
    assert_string_equal(table.columns[1].name, "CRP");
    assert_near(kith_cell(&table.columns[0], 0).number, 50, 0);
    assert_int_equal(kith_cell(&table.columns[0], 1).kind, KITH_CELL_MISSING);
    assert_int_equal(kith_cell(&table.columns[0], 2).kind, KITH_CELL_TEXT);
    assert_near(kith_cell(&table.columns[1], 0).number, 2.5, 0);
    assert_int_equal(kith_cell(&table.columns[1], 2).kind, KITH_CELL_MISSING);
    assert_string_equal(kith_table_place(&table, 0, 2).text, "the table, row 3, column 'age'");
    kith_table_free(&table);
}

/* The counts are those that the files' publishers give. */
static void published_files_read_as_they_are(void **state) {
    (void)state;
    if (access(KITH_SOURCE_DIR "/../shared/data/cohorts", R_OK) != 0) skip();
    assert_int_equal(symlink(KITH_SOURCE_DIR "/../shared/data/cohorts", "data"), 0);
    assert_contains(assert_runs("check data/as_found/ilpd.csv --label Selector"),
                    "583 have a diagnosis: 416 '1', 167 '2'.");
    assert_contains(assert_runs("check data/as_found/kidney_disease.csv --label classification"),
                    "250 'ckd', 150 'notckd'.");
    assert_contains(assert_runs("check data/as_found/hcvdat0.csv --label Category --id="),
                    "533 '0=Blood Donor', 7 '0s=");
    const char *formulas = assert_runs("check data/as_found/CTG.xls --label NSP --sheet Data");
    assert_contains(formulas, "2126 have a diagnosis: 1655 '1', 295 '2', 176 '3'.");
    assert_contains(formulas, "FM.1      number        0.0%  0 to 0.4806338");
    assert_contains(
        assert_runs("check data/nhanes_xpt/P_DEMO.XPT data/nhanes_xpt/P_LUX.XPT --id SEQN "
                    "--label LUXCAPM>=285 --exclude RIDAGEYR<18 --exclude LUAXSTAT!=1"),
        "7767 have a diagnosis: 4965 '0', 2802 '1' (positive).");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(workbooks_give_values_dates_and_formula_results),
        scratch_test(numbers_are_read_as_the_sheet_shows_them),
        scratch_test(a_sheet_is_named_or_the_only_one_that_fits),
        scratch_test(labels_and_declared_missing_values_are_honoured),
        scratch_test(sas_data_sets_are_read),
        scratch_test(a_file_that_is_cut_short_is_refused),
        scratch_test(files_join_on_the_id),
        scratch_test(tables_come_from_memory_too),
        scratch_test(published_files_read_as_they_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
