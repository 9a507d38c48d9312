/* The block models of kith synth, against the counts that their chances imply. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/program.h"

/* counts[0] gets the links between blocks, and counts[1] those within. */
static void count_links(double counts[2]) {
    const char *const *labels = column_of("g/nodes.csv", "label");
    counts[0] = counts[1] = 0;
    for (char *at = read_whole("g/edges.tsv", NULL); *at; at++) {
        const long from = strtol(at, &at, 10), to = strtol(at, &at, 10);
        assert_int_not_equal(from, to);
        counts[strcmp(labels[from - 1], labels[to - 1]) == 0]++;
    }
    assert_near(counts[0] + counts[1], summary_number("g", "edges"), 0);
}

static void links_follow_their_chances(void **state) {
    (void)state;
    double counts[2];
    assert_runs("synth topology -o g");
    count_links(counts);
    assert_near(counts[1], 0.03 * 3 * 300 * 299 / 2, 4 * sqrt(4036));
    assert_near(counts[0], 0.0015 * 3 * 300 * 300, 4 * sqrt(405));
    int32_t train = 0;
    for (const char *const *split = column_of("g/nodes.csv", "split"); *split; split++)
        train += strcmp(*split, "train") == 0;
    assert_int_equal(train, 60);

    assert_runs("synth sbm --rows 11 --blocks 3 --within 0 --between 1 -o g");
    count_links(counts);
    assert_near(counts[1], 0, 0);
    assert_near(counts[0], 4 * 4 + 4 * 3 + 4 * 3, 0);
}

static void impossible_graphs_are_refused(void **state) {
    (void)state;
    assert_refused(2, "from 0 to 1", "synth sbm --within 1.5 -o g");
    assert_refused(2, "--rows 30", "synth sbm --rows 12 -o g");
    assert_refused(2, "the limit", "synth sbm --rows 1000000 --between 0.5 -o g");
    assert_refused(2, "shape a graph", "synth cohort --blocks 3 -o g");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(links_follow_their_chances),
                                       scratch_test(impossible_graphs_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
