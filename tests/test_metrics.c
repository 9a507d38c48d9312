#include <math.h>

#include "base/random.h"
#include "eval/metrics.h"
#include "support/check.h"

static void auc_counts_pairs_with_ties_as_half(void **state) {
    (void)state;
    enum { COUNT = 300 };
    kith_random random = {.key = 1};
    float scores[COUNT];
    int32_t classes[COUNT];
    uint64_t scratch[2 * COUNT];
    for (int trial = 0; trial < 10; trial++) {
        for (int i = 0; i < COUNT; i++) {
            classes[i] = kith_below(&random, 3);
            scores[i] = (float)(kith_normal(&random) + 0.3 * classes[i]);
            if (trial % 2) scores[i] = truncf(scores[i]); /* gives both 0 and -0 */
        }
        double wins = 0, pairs = 0;
        for (int i = 0; i < COUNT; i++)
            for (int j = 0; j < COUNT; j++) {
                if (classes[i] != 2 || classes[j] == 2) continue;
                wins += scores[i] == scores[j] ? 0.5 : scores[i] > scores[j];
                pairs++;
            }
        assert_near(kith_auc(COUNT, scores, classes, 2, scratch), wins / pairs, 1e-12);
    }
    assert_true(isnan(kith_auc(COUNT, scores, classes, 3, scratch)));
    scores[5] = NAN;
    assert_true(isnan(kith_auc(COUNT, scores, classes, 2, scratch)));
}

static void logits_rank_where_probabilities_saturate(void **state) {
    (void)state;
    uint64_t scratch[8];
    const float logits[] = {0, 200, 0, 300, 50, 300, 10, 410};
    const int32_t classes[] = {0, 0, 1, 1};
    assert_near(kith_logit_auc(4, 2, logits, classes, scratch), 0.75, 0);
    assert_near(kith_accuracy(4, 2, logits, classes), 0.5, 0);
    assert_true(isnan(kith_logit_auc(2, 2, logits, classes, scratch)));
}

/* The rows' probabilities are in the ratios below. Class 0 wins 3 of its 4 pairs, class 1 all 3,
 * class 2 two of 3, and class 3 has no row. */
static void several_classes_give_the_mean_against_the_rest(void **state) {
    (void)state;
    uint64_t scratch[12];
    float logits[] = {6, 2, 1, 1, 2, 1, 6, 1, 1, 5, 3, 1, 3, 2, 4, 1};
    for (int i = 0; i < 16; i++) logits[i] = logf(logits[i]);
    const int32_t classes[] = {0, 0, 1, 2};
    assert_near(kith_logit_auc(4, 4, logits, classes, scratch), (0.75 + 1 + 2.0 / 3) / 3, 1e-12);
    assert_near(kith_accuracy(4, 4, logits, classes), 0.75, 0);

    /* The first class's probability rounds to 1 in every row, and the others' to 0. */
    const float sure[] = {60, 0, 0, 50, 0, 0, 40, 9, 0, 30, -9, 0};
    assert_near(kith_logit_auc(4, 3, sure, classes, scratch), (1 + 1 + 1) / 3.0, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(auc_counts_pairs_with_ties_as_half),
        cmocka_unit_test(logits_rank_where_probabilities_saturate),
        cmocka_unit_test(several_classes_give_the_mean_against_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
