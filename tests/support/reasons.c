#include "support/reasons.h"

#include <math.h>
#include <string.h>

double logit_of(const char *risk) {
    return log(number_in(risk)) - log1p(-number_in(risk));
}

double assert_reasons_add_up(const char *folder) {
    const char *predictions = spelled("%s/predictions.csv", folder);
    const char *const *ids = column_of(predictions, "id");
    const bool by_class = !json_is_string(summary_value(folder, "positive"));
    char *rest = read_whole(spelled("%s/explanations.csv", folder), NULL);
    assert_contains(strsep(&rest, "\n"), by_class ? "id,baseline,class," : "id,baseline,");
    const char *const *risks = by_class ? NULL : column_of(predictions, "risk");
    double lowest = INFINITY, highest = -INFINITY;
    for (int32_t row = 0; ids[row]; row++) {
        char *line = strsep(&rest, "\n");
        assert_string_equal(strsep(&line, ","), ids[row]);
        double sum = number_in(strsep(&line, ","));
        lowest = fmin(lowest, sum);
        highest = fmax(highest, sum);
        if (by_class) risks = column_of(predictions, spelled("p_%s", strsep(&line, ",")));
        while (line) sum += number_in(strsep(&line, ","));
        if (sum < 28) /* beyond it, a double cannot tell the risk from 1 finely enough */
            assert_near(sum, logit_of(risks[row]), 1e-3);
        else
            assert_near(number_in(risks[row]), 1, 1e-12);
    }
    assert_string_equal(rest, "");
    return highest - lowest;
}
