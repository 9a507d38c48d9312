/* Reading lists of tuples. */
#include "base/numbers.h"
#include "io/tuple_list.h"
#include "support/program.h"

/* The columns' names and the tuples; or the failure's message. */
static const char *tuples_in(const char *content, const char *columns,
                             const kith_tuple_list *like) {
    write_string("t.txt", content);
    const kith_tuple_options options = {NULL, {columns != NULL, &columns}, like};
    kith_tuple_list list = {0};
    kith_error error;
    const kith_status status = kith_tuple_list_read("t.txt", &options, &list, NULL, &error);
    const char *text = status == KITH_OK ? "" : spelled("%s", error.message);
    for (int32_t c = 0;
         status == KITH_OK && list.first_line == KITH_FIRST_IS_HEADER && c < list.arity; c++)
        text = spelled("%s[%s]", text, kith_dictionary_text(&list.names, c));
    for (int32_t i = 0; status == KITH_OK && i < list.count * list.arity; i++)
        text = spelled("%s%s%s", text, i % list.arity ? "|" : " ",
                       kith_dictionary_text(&list.ids[i % list.arity], list.members[i]));
    if (list.first_line == KITH_FIRST_MAY_BE_HEADER) text = spelled("%s ?", text);
    kith_tuple_list_free(&list);
    return text;
}

static void tuples_are_read_as_people_save_them(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"1\t1\t1\n2\t1\t3\n1\t1\t1\n", " 1|1|1 2|1|3 1|1|1"},
        {"0 1 2\n3 4 5\n", " 0|1|2 3|4|5"},
        {"0,1,2\np,x,y\n", "[0][1][2] p|x|y"},
        {"who\twhat\twhy\n1\t2\t3\n", "[who][what][why] 1|2|3"},
        {"\xef\xbb\xbfPatient;Drug;Effect\r\nann; \"a; b\" ;rash\r\n;;\r\n# end",
         "[Patient][Drug][Effect] ann|a; b|rash"},
        {"Export of all events\n\npatient,drug,reaction\nann,x,y\n",
         "[patient][drug][reaction] ann|x|y"},
        {"Events,,\npatient,drug,reaction\nann,x,y\npatient,drug,reaction\nbob,x,z\n",
         "[patient][drug][reaction] ann|x|y bob|x|z"},
        {",p,d,r\n0,ann,x,y\n", "[p][d][r] ann|x|y"},
        {"drug,drug,effect,dose\nx,y,rash,low\n", "[drug][drug2][effect][dose] x|y|rash|low"},
        {"patient1,drug1,rash\npatient2,drug2,itch\n", " patient1|drug1|rash patient2|drug2|itch"},
        {"ann,x,y\nbob,x,z\n", " ann|x|y bob|x|z"},
        {"AB12,x,y\n7,w,z\n", " AB12|x|y 7|w|z ?"},
        {"reportid,x,y\n7,w,z\n", "[reportid][x][y] 7|w|z"},
        {"drug1,drug2,effect\nx,y,rash\n", "[drug1][drug2][effect] x|y|rash"},
        {"patient,drug,reaction\nann,x,reaction\n", "[patient][drug][reaction] ann|x|reaction"},
        {"ann,x,y\nbob,w,z\n", " ann|x|y bob|w|z ?"},
        {"day,R,P,D,note\n3,rash,ann,x,\n4,itch,bob,x,late\n", "[P][D][R] ann|x|rash bob|x|itch",
         "p, d,r"},
        {"7,ann,x,y\n8,bob,x,z\n", " ann|x|y bob|x|z", "2,3,4"},
        {"7,ann,x,y,\n8,bob,x,z,late\n", " ann|x|y bob|x|z", "2,3,4"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_string_equal(tuples_in(cases[i][0], cases[i][2], NULL), cases[i][1]);
}

static void faults_name_their_line(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"", "it holds no tuples"},
        {"patient,drug,reaction\n", "it holds no tuples"},
        {"a,b\nb,c\n", "line 1: a tuple needs three ids"},
        {"1,2\n1,2,3\n1,2,4\n", "line 1: a tuple needs three ids"},
        {"1,2,3\n1,,3\n", "line 2: column 2 has no id"},
        {"1,2,3\n1,2,\n", "line 2: it has 2 fields, and line 1 has 3"},
        {"1,2,3\n1,2,3,4\n", "line 2: it has 4 fields"},
        {"1,2,3\n1,\"2,3\n", "line 2: its quotes do not match"},
        {"1,2,3,4,5,6,7\n", "6 columns at most"},
        {"a,b,c,d\n1,2,3,4\n", "--columns names 'e'", "a,b,e"},
        {"a,b,c,d\n1,2,3,4\n", "names column 1 twice", "a,b,1"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_contains(tuples_in(cases[i][0], cases[i][2], NULL), cases[i][1]);
}

static void a_second_list_follows_the_first(void **state) {
    (void)state;
    write_string("known.csv", "patient,drug,reaction\nann,x,rash\n");
    kith_tuple_list known = {0};
    kith_error error;
    assert_ok(kith_tuple_list_read("known.csv", &(kith_tuple_options){0}, &known, NULL, &error),
              error);
    assert_string_equal(tuples_in("score,Reaction,patient,drug\n1,rash,ann,x\n", NULL, &known),
                        "[patient][drug][Reaction] ann|x|rash");
    assert_string_equal(tuples_in("ann,y,itch\nann,y,itch\n", NULL, &known),
                        " ann|y|itch ann|y|itch");
    assert_contains(tuples_in("ann,x,rash,2\n", NULL, &known), "it has 4 fields, and the known");
    kith_tuple_list_free(&known);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(tuples_are_read_as_people_save_them),
        scratch_test(faults_name_their_line),
        scratch_test(a_second_list_follows_the_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
