/* cmocka, with the few assertions that every test program wants. */
#ifndef KITH_TESTS_CHECK_H
#define KITH_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "kith/status.h"

/* The exit status that CTest reports as a skip. */
enum { TEST_SKIPPED = 77 };

/* Fails with the library's message. `error` is the kith_error that `call` was given. */
#define assert_ok(call, error) check_ok((call), &(error), __FILE__, __LINE__)
_Noreturn void fail_with_status(kith_status status, const kith_error *error, const char *file,
                                int line);

/* Inline, so that the analyser sees that a test ends at a failure. */
static inline void check_ok(kith_status status, const kith_error *error, const char *file,
                            int line) {
    if (status != KITH_OK) fail_with_status(status, error, file, line);
}

/* Unlike cmocka's own, this compares in double precision and fails on NaN. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near((actual), (expected), (tolerance), __FILE__, __LINE__)
void check_near(double actual, double expected, double tolerance, const char *file, int line);

#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* Ends a test_simd_* program as skipped when the CPU lacks the level that KITH_CPU names. */
void require_cpu_level(void);

#endif
