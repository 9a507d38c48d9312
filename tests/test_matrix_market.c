/* Matrix Market files in their several forms. */
#include "io/matrix_market.h"
#include "support/program.h"

#define BANNER "%%MatrixMarket matrix "
#define REAL BANNER "coordinate real general\n"

/* The entries of a matrix of three rows; or the failure's message. */
static const char *matrix_in(const char *content) {
    write_string("m.mtx", content);
    kith_arena arena = {0};
    kith_sparse_matrix matrix;
    uint64_t hash;
    kith_error error;
    const bool read =
        kith_read_matrix_market("m.mtx", 3, &arena, &matrix, &hash, NULL, &error) == KITH_OK;
    const char *text = read ? spelled("%d wide", matrix.columns) : spelled("%s", error.message);
    for (int32_t r = 0; read && r < matrix.rows; r++) {
        const kith_sparse_row row = kith_sparse_row_of(&matrix, r);
        text = spelled("%s |", text);
        for (int32_t i = 0; i < row.count; i++)
            text = spelled("%s %d:%g", text, row.indices[i], row.values[i]);
    }
    kith_arena_free(&arena);
    return text;
}

static void every_form_gives_the_same_matrix(void **state) {
    (void)state;
    static const char *const forms[] = {
        REAL "3 2 3\n1 1 1.25\n1 2 -2\n3 2 4\n",
        REAL
        "% by columns, as R writes\n%\n3 2 3\n1 1 1.250\n1 2 -2e0\n3e+00 2 4.0000000000000000e+00",
        "\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real General\r\n\r\n 3\t2\t3 \r\n3 2 4\r\n1 "
        "2 -2\r\n1 1 +1.25\r\n\r\n",
        REAL "3 2 7\n1 1 1\n2 1 0\n3 2 4\n2 2 5\n1 2 -2\n1 1 .25\n2 2 -5\n",
        BANNER "array real general\n3 2\n1.25\n0\n0\n-2\n0\n4\n"};
    for (int32_t i = 0; i < KITH_COUNT(forms); i++)
        assert_string_equal(matrix_in(forms[i]), "2 wide | 0:1.25 1:-2 | | 1:4");
}

static void half_a_square_is_mirrored(void **state) {
    (void)state;
    assert_string_equal(matrix_in(BANNER "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"),
                        "3 wide | 1:1 | 0:1 | 2:1");
    assert_string_equal(matrix_in(BANNER "array integer symmetric\n3 3\n1\n2\n0\n0\n3\n4\n"),
                        "3 wide | 0:1 1:2 | 0:2 2:3 | 1:3 2:4");
    assert_string_equal(matrix_in(BANNER "array real skew-symmetric\n3 3\n1\n0\n3\n"),
                        "3 wide | 1:-1 | 0:1 2:-3 | 1:3");
}

static void faults_name_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"", "m.mtx: it holds no matrix"},
        {"id,a,b\n", "line 1: a Matrix Market file starts with '%%MatrixMarket'"},
        {BANNER "coordinate complex general\n", "line 1: word 4 is 'complex'"},
        {REAL "3 2\n", "line 2: it should give the numbers of rows, columns and entries"},
        {REAL "4 2 0\n", "m.mtx has 4 rows, and the table has 3"},
        {REAL "5 3 0\n", "so transpose it"},
        {REAL "3 2000000 0\n", "2000000 columns are more than kith's limit"},
        {REAL "3 2 9000000000\n", "9000000000 entries are more than kith's limit"},
        {BANNER "coordinate real symmetric\n3 2 0\n", "cannot have 3 rows and 2 columns"},
        {REAL "3 2 1\n0 1 1\n", "line 3: '0' is not a row; they are numbered from 1 to 3"},
        {REAL "3 2 1\n1 3 1\n", "line 3: '3' is not a column"},
        {REAL "3 2 1\n1.5 1 1\n", "line 3: '1.5' is not a row"},
        {REAL "3 2 1\n1 1\n", "line 3: it should hold a row, a column and a value"},
        {REAL "3 2 1\n1 1 nan\n", "line 3: 'nan' is not a number"},
        {REAL "3 2 1\n1 1 1e99\n", "line 3: '1e99' is not a number"},
        {REAL "3 2 1\n1 1 1,234\n", "line 3: '1,234' is not a number"},
        {REAL "3 2 1\n1 1 1\n2 2 1\n", "line 4: there are more entries than the 1"},
        {REAL "3 2 2\n1 1 1\n", "it ends after 1 of its 2 entries"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_contains(matrix_in(cases[i][0]), cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_form_gives_the_same_matrix),
        scratch_test(half_a_square_is_mirrored),
        scratch_test(faults_name_their_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
