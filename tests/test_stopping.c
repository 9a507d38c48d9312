/* The stopping rules, on figures worked by hand. */
#include <math.h>

#include "base/numbers.h"
#include "nn/stopping.h"
#include "support/check.h"

/* A letter for each epoch: b if it is best, s if it is the last, and otherwise a dot. */
static const char *verdicts(kith_stopping state, const kith_epoch_figures *figures, int32_t count) {
    static char text[32];
    int32_t length = 0;
    for (bool stop = false; length < count && !stop; length++) {
        const kith_verdict verdict = kith_judge_epoch(&state, &figures[length]);
        stop = verdict.stop;
        text[length] = stop ? 's' : verdict.best ? 'b' : '.';
    }
    text[length] = '\0';
    return text;
}

#define VERDICTS(rule, patience, figures)                                                          \
    verdicts((kith_stopping){rule, patience}, figures, KITH_COUNT(figures))

static void the_first_best_epoch_is_kept(void **state) {
    (void)state;
    static const kith_epoch_figures run[] = {{3, .accuracy = 0},    {2, .accuracy = .5},
                                             {2.5, .accuracy = .5}, {1, .accuracy = .4},
                                             {1, .accuracy = .6},   {2, .accuracy = .1}};
    assert_string_equal(VERDICTS(KITH_BEST_ACCURACY, 0, run), "bb..b.");
    assert_string_equal(VERDICTS(KITH_BEST_ACCURACY, 2, run), "bb.s");
    assert_string_equal(VERDICTS(KITH_BEST_TRAINING_LOSS, 2, run), "bb.b.s");
    assert_string_equal(VERDICTS(KITH_LAST_EPOCH, 2, run), "......");
}

static void the_window_counts_the_penalty(void **state) {
    (void)state;
    /* The third is above the mean, but too early; the fourth equals it; the sixth is 4.5 to 4. */
    static const kith_epoch_figures run[] = {{.loss = 4}, {.loss = 4}, {.loss = 6},
                                             {.loss = 5}, {.loss = 3}, {.loss = 3.5, .penalty = 1},
                                             {.loss = 1}};
    assert_string_equal(VERDICTS(KITH_LOSS_WINDOW, 2, run), ".....s");
    assert_string_equal(VERDICTS(KITH_LOSS_WINDOW, 0, run), ".......");
}

static void either_figure_buys_time_and_both_are_kept(void **state) {
    (void)state;
    static const kith_epoch_figures run[] = {
        {.loss = 3, .accuracy = .5}, {.loss = 2, .accuracy = .5}, {.loss = 1, .accuracy = .4},
        {.loss = 2, .accuracy = .4}, {.loss = 2, .accuracy = .6}, {.loss = 2, .accuracy = .5},
        {.loss = 2, .accuracy = .5}, {.loss = 0, .accuracy = 1}};
    assert_string_equal(VERDICTS(KITH_LOSS_AND_ACCURACY, 2, run), "bb....s");
}

static void without_validation_rows_nothing_stops(void **state) {
    (void)state;
    static const kith_epoch_figures run[] = {
        {1, NAN, NAN, NAN, NAN}, {2, NAN, NAN, NAN, NAN}, {3, NAN, NAN, NAN, NAN}};
    for (kith_stopping_rule rule = KITH_BEST_AUC; rule <= KITH_LAST_EPOCH; rule++)
        if (rule != KITH_BEST_TRAINING_LOSS) assert_string_equal(VERDICTS(rule, 1, run), "...");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_best_epoch_is_kept),
        cmocka_unit_test(the_window_counts_the_penalty),
        cmocka_unit_test(either_figure_buys_time_and_both_are_kept),
        cmocka_unit_test(without_validation_rows_nothing_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
