/* CSV files as people save them, and as they go wrong. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/random.h"
#include "io/csv_writer.h"
#include "io/limits.h"
#include "support/tables.h"

#define CLEAN "sex|weight|count\nf|70.5|1200\nm|81|\nf|64.25|1250000\n"

static void ordinary_forms_give_the_clean_result(void **state) {
    (void)state;
    static const char *const forms[] = {
        "sex,weight,count\nf,70.5,1200\nm,81,\nf,64.25,1250000\n",
        "\xef\xbb\xbfsex,weight,count\r\nf,70.5,1200\r\nm,81,NA\r\nf,64.25,1250000\r\n\r\n",
        "sex,weight,count\rf,70.5,1200\rm,81.0,n/a\rf,64.25,1.25e6",
        "sex\tweight\tcount\nf\t70.5\t1200\r\nm\t81\t\rf\t64.25\t1250000\n",
        "sex|weight|count\nf|70.5|1200\nm|81|\nf|64.25|1250000\n",
        "sex;weight;count\nf;70,5;1.200\nm;81;\nf;64,25;1.250.000\n",
        "sex;weight;count\nf;70,5;1\u00a0200\nm;81;\nf;64,25;1 250 000\n",
        "\"sex\",\"weight\",count\n\"f\",\"70.5\",\"1,200\"\nm,81,\"\"\nf,64.25,\"1,250,000\"\n",
        " sex , weight\t,count\u00a0\n\" f\", 70.5,\t1200\n  \nm ,81,\n,,\nf,64.25 ,1250000\n,,\n",
        ",sex,,weight,count,\n,f,,70.5,1200,\n,m,,81,,\n,f,,64.25,1250000,\n",
        "sex,weight,count\nf,70.5,1200,\nm,81,,\nf,64.25,1250000,\n",
    };
    for (int32_t i = 0; i < KITH_COUNT(forms); i++) assert_string_equal(csv_text(forms[i]), CLEAN);
}

static void a_quote_inside_a_cell_is_a_character(void **state) {
    (void)state;
    static const char *const forms[] = {"a,b\n5'10\",x\nsaid \"no\",\"y;z\"\n6',x\n",
                                        "a\tb\r\n5'10\"\tx\r\nsaid \"no\"\ty;z\r\n6'\tx",
                                        "a;b\n\"5'10\"\"\";x\nsaid \"no\"; \"y;z\"\n6';x\n"};
    for (int32_t i = 0; i < KITH_COUNT(forms); i++)
        assert_string_equal(csv_text(forms[i]), "a|b\n5'10\"|x\nsaid \"no\"|y;z\n6'|x\n");
}

static void rows_that_are_no_patients_are_skipped_and_noted(void **state) {
    (void)state;
#define HEAD "sex,weight,count\n"
#define BODY "f,70.5,1200\nm,81,\nf,64.25,1250000\n"
    static const char *const cases[][2] = {
        {"Clinic report,,\n,,\n" HEAD BODY, "lines 1 to 2 (above the header)"},
        {"sep=,\n" HEAD BODY, "line 1 (above the header)"},
        {"# Exported: today, by us\nSite,Oslo\n" HEAD BODY, "lines 1 to 2 (above the header)"},
        {"Patient,Values,\n" HEAD BODY, "line 1 (above the header)"},
        {HEAD ",kg,/mL\n" BODY, "line 2 (the columns' units)"},
        {HEAD ",kg,\n" BODY, "line 2 (the columns' units)"},
        {HEAD BODY "Total,215.75,1251200\n", "line 5 (totals or remarks below the table)"},
        {HEAD BODY "\nSource: our own records\n", "line 6 (totals or remarks below the table)"},
    };
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_string_equal(csv_text(cases[i][0]),
                            spelled(CLEAN "# t.csv: skipped %s\n", cases[i][1]));
}

static const char *twelve_patients(void) {
    const char *table = "id,a,b,y\n";
    for (int32_t row = 0; row < 12; row++) table = spelled("%sP%d,1,2,0\n", table, row);
    return table;
}

static void summaries_are_skipped_whatever_they_are_called(void **state) {
    (void)state;
    static const char *const ends[] = {"合計,12,24,\n",
                                       ",12,24,0\n",
                                       "Mittelwert:,1,2,\n",
                                       "Total (n=12),,,\n",
                                       "Exported by the clinic,,,\n",
                                       "N,12,12,12\nMean,1,2,\nMin,1,2,\nMax,1,2,\n"};
    for (int32_t i = 0; i < KITH_COUNT(ends); i++)
        assert_contains(csv_text(spelled("%s%s", twelve_patients(), ends[i])),
                        "P11|1|2|0\n# t.csv: skipped");
}

static void a_header_may_take_two_rows(void **state) {
    (void)state;
    static const char *const headers[] = {
        "id,age,BP,,y\n,,sys,dia,\n", "id,age,BP,,y\n,(years),sys,dia,\n",
        "id,Visit,,,y\n,age,sys,dia,\n",
        "Patient,Patient,Values,Values,Values\nid,age,sys,dia,y\n"};
    for (int32_t i = 0; i < KITH_COUNT(headers); i++)
        assert_string_equal(
            csv_text(spelled("%s1,50,120,80,0\n", headers[i])),
            "id|age|sys|dia|y\n1|50|120|80|0\n# t.csv: the column names are in lines 1 and 2\n");
    write_string("t.csv", "Study,Liver,Site,Oslo\nid,age,bmi,y\n1,50,22,0\n");
    assert_contains(table_text(STRINGS("t.csv"), (kith_read_options){.label = "BMI > 30"}),
                    "id|age|bmi|y\n1|50|");
}

static void units_in_cells_are_read_where_all_agree(void **state) {
    (void)state;
    assert_string_equal(
        csv_text("w;age;crp;x\n70,5 kg;1 year;<5 mg/L;1,5\n1.200Kg;2 Years;NA;2\n"),
        "w|age|crp|x\n70.5|1|2.5|1.5\n1200|2||2\n# 'w' is read as numbers, in kg\n"
        "# 'age' is read as numbers, in year\n# 'crp' is read as numbers, in mg/L\n");
    assert_string_equal(
        csv_text("a,b,c,d,e\n70,70 kg,1a,none,0 days\n150 lb,150 lb,2a,5 mg,1-2 days\n"),
        "a|b|c|d|e\n70|70 kg|1a|none|0 days\n150 lb|150 lb|2a|5 mg|1-2 days\n");
}

static void patients_are_never_taken_for_such_rows(void **state) {
    (void)state;
    assert_string_equal(csv_text("id,a,b\nP1,NA,-\nP2,1,2\n"), "id|a|b\nP1||-\nP2|1|2\n");
    assert_string_equal(csv_text("op,a\ntotal,1\npartial,2\ntotal,3\n"),
                        "op|a\ntotal|1\npartial|2\ntotal|3\n");
    assert_string_equal(csv_text("state,sex\nNY,f\nSD,m\n"), "state|sex\nNY|f\nSD|m\n");
    assert_string_equal(csv_text(",a,b\np,x,y\nq,x,z\n"), "column_1|a|b\np|x|y\nq|x|z\n");
    assert_string_equal(csv_text("id,0,30,60\np,5,4,3\n"), "id|0|30|60\np|5|4|3\n");
    assert_string_equal(csv_text("n,sex,age,,y\n,m,,x,no\n1,f,20,,no\n"),
                        "n|sex|age|column_4|y\n|m||x|no\n1|f|20||no\n");
    const char *late = twelve_patients();
    assert_contains(csv_text(spelled("%sMax,12,2,0\n", late)), "P11|1|2|0\nMax|12|2|0\n");
    assert_contains(csv_text(spelled("%sP12,,,0\n", late)), "P11|1|2|0\nP12|||0\n");
    write_string("t.csv", "id,a,\nP1,x,y\nP2,x,z\n");
    assert_string_equal(table_text(STRINGS("t.csv"), (kith_read_options){.id = "id"}),
                        "id|a|column_3\nP1|x|y\nP2|x|z\n");
    assert_contains(csv_text(spelled("%s\nP99,,,\n", late)), "P11|1|2|0\nP99|||\n");
    assert_contains(csv_text(spelled("%s\n,12,,\n", late)), "P11|1|2|0\n# t.csv: skipped line 15");
}

static void open_numbers_follow_the_evidence_or_stay_unread(void **state) {
    (void)state;
    assert_string_equal(csv_text("a,b\n1.020,\"1,020\"\n"), "a|b\n1.02|1020\n");
    assert_string_equal(csv_text("a;b\n2,5;1,020\n"), "a|b\n2.5|1.02\n");
    assert_string_equal(csv_text("a;b\n2.5;1.020\n"), "a|b\n2.5|1.02\n");
    assert_string_equal(csv_text("a;b\nx;1,020\n"), "a|b\nx|1,020\n");
    assert_string_equal(csv_text("a\tb\nx\t1,020\n"), "a|b\nx|1,020\n");
    /* One slip, here or in another column, must not make 1020 of 1.020. */
    assert_string_equal(csv_text("a,b\n2.5,1.020\n3.5,\"1,01\"\n"), "a|b\n2.5|1.020\n3.5|1.01\n");
    assert_string_equal(csv_text("a,b\n\"1,2\",1.020\n"), "a|b\n1.2|1.02\n");
    const char *gravity = "a,b\n", *counts = "a,b\n";
    for (int32_t row = 0; row < 10; row++) {
        gravity = spelled("%sx,1.02\n", gravity);
        counts = spelled("%sx,80.5\n", counts);
    }
    assert_contains(csv_text(spelled("%sx,1.015\nx,\"1,020\"\n", gravity)), "x|1.015\nx|1,020\n");
    assert_contains(csv_text(spelled("%sx,\"1,020\"\n", counts)), "x|1020\n");
    write_string("t.csv", "a;b\nx;1,020\n");
    assert_string_equal(table_text(STRINGS("t.csv"), (kith_read_options){.decimal = "."}),
                        "a|b\nx|1020\n");
}

static void faults_name_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "t.csv: it is empty"},
        {"a,b\n", "t.csv: it has a header but no rows"},
        {"65,female,0.7\n62,male,10.9\n", "t.csv, line 1: this looks like data"},
        {"a,b,c\n1,2,3\n4,5\n6,7,8\n", "t.csv, line 3: it has 2 cells, but the header has 3"},
        {"a,b,c\n1,2,3\n4,5,5,\n", "t.csv, line 3: it has 4 cells, but the header has 3"},
        {"a,b,c\n1,2,3\nP4", "t.csv, line 3: it has 1 cell, but"},
        {"a,b\n\"x\r\ny\",1\r\n\r\nz,1,2\n", "t.csv, line 5: it has 3 cells"},
        {"a,b\n1,2\n\"5\"10,3\n4,5\n", "t.csv, line 3: a quote (\") is out of place"},
        {"a,b\n1,2\n\"x,3\n4,5\n", "t.csv, line 3: a quote (\") is never closed"},
        {"a,b\n1,2\nZ\xfcrich,3\n", "t.csv, line 3: this is not UTF-8 text"},
    };
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_contains(csv_text(cases[i][0]), cases[i][1]);
    assert_string_equal(table_text(STRINGS("./t.cvs"), (kith_read_options){0}),
                        "./t.cvs: no such file. Did you mean ./t.csv?");
    assert_contains(table_text(STRINGS("."), (kith_read_options){0}), "Is a directory");
}

static void encodings_are_named(void **state) {
    (void)state;
    write_string("t.csv", "a,b\nZ\xfcrich,3\n");
    assert_string_equal(table_text(STRINGS("t.csv"), (kith_read_options){.encoding = "latin1"}),
                        "a|b\nZürich|3\n");
    assert_contains(table_text(STRINGS("t.csv"), (kith_read_options){.encoding = "ascii"}),
                    "line 2: this is not ascii text");
    assert_contains(table_text(STRINGS("t.csv"), (kith_read_options){.encoding = "latin0x"}),
                    "'latin0x' is unknown");
    write_whole("t.csv",
                "\xff\xfe"
                "a\0\t\0b\0\n\0\xfc\0\t\0"
                "1\0",
                16);
    assert_contains(table_text(STRINGS("t.csv"), (kith_read_options){0}), "--encoding utf-16");
    assert_string_equal(table_text(STRINGS("t.csv"), (kith_read_options){.encoding = "utf-16"}),
                        "a|b\nü|1\n");
}

static void write_gzipped(const char *path, const char *piece, size_t size, int32_t copies) {
    gzFile file = gzopen(path, "wb");
    while (copies-- > 0) assert_int_equal(gzwrite(file, piece, (unsigned)size), size);
    assert_int_equal(gzclose(file), Z_OK);
}

static void gzip_and_standard_input_are_read(void **state) {
    (void)state;
    write_gzipped("t.gz", HEAD BODY, strlen(HEAD BODY), 1);
    assert_non_null(freopen("t.gz", "rb", stdin));
    assert_string_equal(table_text(STRINGS("-"), (kith_read_options){0}), CLEAN);
    size_t size;
    read_whole("t.gz", &size);
    assert_int_equal(truncate("t.gz", (off_t)size - 6), 0);
    assert_contains(table_text(STRINGS("t.gz"), (kith_read_options){0}), "damaged or cut short");

    const char *book = read_whole(TABLE_FIXTURE("book.xlsx"), &size);
    write_gzipped("t.gz", book, size, 1);
    assert_string_equal(table_text(STRINGS("t.gz"), (kith_read_options){.sheet = "Labs"}),
                        "id|crp\n101|4.5\n102|2.5\n");
}

static void limits_are_refused(void **state) {
    (void)state;
    const size_t size = KITH_MAX_LINE_BYTES + 100;
    char *text = malloc(size + 1);
    memset(text, 'x', size);
    memcpy(text, "a,b\n1,", 6);
    text[size] = '\0';
    assert_contains(csv_text(text), "line 2: a quote (\") is never closed, or the row is longer");
    text[KITH_MAX_CELL_BYTES + 7] = '\0';
    assert_contains(csv_text(text), "line 2: a cell is longer than kith's limit");
    for (int32_t c = 0; c <= KITH_MAX_COLUMNS; c++) memcpy(text + 2 * c, "x,", 3);
    assert_contains(csv_text(text), "limit of 100000 columns");
    free(text);
    assert_int_equal(kith_check_unpacking("t", 100 << 20, 2000 << 20, NULL), KITH_OK);
    assert_int_equal(kith_check_unpacking("t", 100 << 10, 100 << 20, NULL), KITH_ERR_INPUT);
}

static void missing_codes_belong_to_their_column(void **state) {
    (void)state;
    write_string("t.csv", "id,a,b\n999,999,999\n2,999.0,Lost\n3,<1998,1\n");
    const kith_read_options options = {.id = "id", .missing = STRINGS("A,id=999", "b=lost")};
    assert_string_equal(
        table_text(STRINGS("t.csv"), options),
        "id|a|b\n999||999\n2||\n3|999|1\n"
        "# --missing A,id=999 emptied 2 cells\n# --missing b=lost emptied 1 cell\n");
    assert_contains(table_text(STRINGS("t.csv"), (kith_read_options){.missing = STRINGS("999")}),
                    "not COLUMN=CODE");
    assert_contains(
        table_text(STRINGS("t.csv"), (kith_read_options){.missing = STRINGS("a=777,999")}),
        "For several codes, repeat the option");
}

enum { ROWS = 30000, COLUMNS = 12 };

/* Column 0 is an id that may start with a sign, and hold quotes, separators and line ends. */
static void make_id(int32_t row, char *id) {
    static const char *const parts[] = {"=", "'",  "+", "@", "\"",  ",",
                                        ";", "\n", "é", "0", "a b", "'="};
    kith_random random = {.key = (uint64_t)row};
    if (row % 7 == 0) {
        sprintf(id, "x%d\"", row);
        return;
    }
    id = stpcpy(id, parts[kith_below(&random, 4)]);
    for (int32_t i = kith_below(&random, 5); i > 0; i--)
        id = stpcpy(id, parts[kith_below(&random, KITH_COUNT(parts))]);
    sprintf(id, "x%d", row);
}

static double make_number(int32_t row, int32_t column) {
    kith_random random = {.key = kith_derive((uint64_t)row, (uint64_t)column)};
    const double scale = pow(10, column % 5);
    return kith_uniform(&random) < 0.1 ? NAN : round(300 * kith_normal(&random) * scale) / scale;
}

/* Over several rounds and blocks, so that cuts fall inside quoted cells. */
static void what_kith_writes_reads_back_at_any_thread_count(void **state) {
    (void)state;
    kith_csv_writer csv = {fopen("t.csv", "w")};
    char id[64];
    for (int32_t c = 0; c < COLUMNS; c++) kith_write_text(&csv, spelled("=c%d", c));
    kith_end_row(&csv);
    for (int32_t row = 0; row < ROWS; row++) {
        make_id(row, id);
        if (row % 2 && id[0] == 'x') /* typed without quotes around it */
            csv.in_row = fputs(id, csv.stream) >= 0;
        else
            kith_write_text(&csv, id);
        for (int32_t c = 1; c < COLUMNS; c++)
            kith_write_number(&csv, make_number(row, c), c % 2 ? 17 : 15);
        if (row % 2) fputc('\r', csv.stream);
        kith_end_row(&csv);
    }
    assert_true(ftell(csv.stream) > 3 << 20);
    fclose(csv.stream);

    for (int threads = 1; threads <= 3; threads += 2) {
        omp_set_num_threads(threads);
        kith_table table = {0};
        kith_error error;
        assert_ok(kith_table_read(STRINGS("t.csv"), &(kith_read_options){.id = "=c0"}, &table, NULL,
                                  &error),
                  error);
        assert_int_equal(table.rows, ROWS);
        for (int32_t row = 0, line = 2; row < ROWS; row++, line++) {
            kith_spelling room;
            make_id(row, id);
            assert_string_equal(kith_cell_text(&table.columns[0], row, &room), id);
            assert_int_equal(kith_table_line(&table, 0, row), line);
            for (const char *at = id; *at; at++) line += *at == '\n';
            for (int32_t c = 1; c < COLUMNS; c++) {
                const double read = kith_cell(&table.columns[c], row).number,
                             written = make_number(row, c);
                assert_true(read == written || (isnan(read) && isnan(written)));
            }
        }
        kith_table_free(&table);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(ordinary_forms_give_the_clean_result),
        scratch_test(a_quote_inside_a_cell_is_a_character),
        scratch_test(rows_that_are_no_patients_are_skipped_and_noted),
        scratch_test(summaries_are_skipped_whatever_they_are_called),
        scratch_test(a_header_may_take_two_rows),
        scratch_test(units_in_cells_are_read_where_all_agree),
        scratch_test(patients_are_never_taken_for_such_rows),
        scratch_test(open_numbers_follow_the_evidence_or_stay_unread),
        scratch_test(faults_name_their_line),
        scratch_test(encodings_are_named),
        scratch_test(gzip_and_standard_input_are_read),
        scratch_test(limits_are_refused),
        scratch_test(missing_codes_belong_to_their_column),
        scratch_test(what_kith_writes_reads_back_at_any_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
