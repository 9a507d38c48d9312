#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu.h"

void fail_with_status(kith_status status, const kith_error *error, const char *file, int line) {
    print_error("status %d: %s\n", status, error->message);
    _fail(file, line);
    abort(); /* not reached, but cmocka does not declare so */
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
    if (fabs(actual - expected) <= tolerance) return;
    print_error("%.9g is not within %.3g of %.9g\n", actual, tolerance, expected);
    _fail(file, line);
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (strstr(text, part)) return;
    print_error("\"%s\" does not contain \"%s\"\n", text, part);
    _fail(file, line);
}

void require_cpu_level(void) {
    const char *wanted = getenv("KITH_CPU");
    if (wanted && strcmp(wanted, kith_cpu_level_name()) != 0) exit(TEST_SKIPPED);
}
