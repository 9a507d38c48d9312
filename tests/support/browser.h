/* Headless Chromium, driven over the pipe of its DevTools protocol. */
#ifndef KITH_TESTS_BROWSER_H
#define KITH_TESTS_BROWSER_H

#include "support/program.h"

/* Its path. Without one the test program ends as skipped, or as failed if KITH_REQUIRE_BROWSER is
 * set. */
const char *find_browser(void);

/* One browser serves a whole test program, within one scratch folder. Its profile goes to `folder`.
 */
void start_browser(const char *folder);
void stop_browser(void);

/* Opens a file of the working folder in a window of this width, and waits until it has loaded. */
void open_page(const char *path, int width);

/* What a JavaScript expression gives on that page, as text. Fails if it throws. */
const char *evaluate(const char *script);

/* A real click on the middle of an element, and real typing into the one that has the focus. */
void click(const char *selector);
void type_text(const char *text);

/* A line for each console message, exception and request since the page was opened; or "". */
const char *page_incidents(void);

#endif
