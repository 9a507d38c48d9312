#include "support/browser.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not a search of the PATH: Ubuntu's snap would be found there, and it cannot read /tmp. */
static const char *const PROGRAMS[] = {"/usr/bin/chromium", "/usr/bin/google-chrome"};

enum { PATIENCE = 120 }; /* seconds, after which a silent browser ends the test program */

static pid_t process;
static FILE *commands, *replies;
static json_t *session, *last_reply;
static const char *address, *incidents;
static bool loaded;

static void note_event(const char *method, json_t *details) {
    const char *url = "";
    loaded |= strcmp(method, "Page.loadEventFired") == 0;
    if (json_unpack(details, "{s:{s:s}}", "request", "url", &url) == 0) {
        if (strcmp(url, address) != 0 && strncmp(url, "data:", 5) != 0)
            incidents = spelled("%srequest %s\n", incidents, url);
    } else if (strstr("Log.entryAdded Runtime.consoleAPICalled Runtime.exceptionThrown", method)) {
        char *text = json_dumps(details, 0);
        incidents = spelled("%s%s %.500s\n", incidents, method, text);
        free(text);
    }
}

/* Returns whether it is a reply, and not an event. */
static bool read_message(void) {
    char *text = NULL;
    size_t room = 0;
    alarm(PATIENCE);
    const ssize_t length = getdelim(&text, &room, '\0', replies);
    alarm(0);
    json_decref(last_reply);
    last_reply = length > 0 ? json_loads(text, 0, NULL) : NULL;
    free(text);
    if (!last_reply) fail_msg("the browser has ended");
    const char *method = json_string_value(json_object_get(last_reply, "method"));
    if (method) note_event(method, json_object_get(last_reply, "params"));
    return !method;
}

/* Takes over `arguments`. The result lasts until the next message is read. */
static json_t *call(const char *method, json_t *arguments) {
    json_t *command = json_pack("{s:i,s:s,s:o*,s:O*}", "id", 1, "method", method, "params",
                                arguments, "sessionId", session);
    json_dumpf(command, commands, 0);
    json_decref(command);
    fputc('\0', commands);
    fflush(commands);
    while (!read_message()) continue;
    if (json_object_get(last_reply, "error")) fail_msg("%s", json_dumps(last_reply, 0));
    return json_object_get(last_reply, "result");
}

const char *find_browser(void) {
    for (size_t i = 0; i < sizeof PROGRAMS / sizeof *PROGRAMS; i++)
        if (access(PROGRAMS[i], X_OK) == 0) return PROGRAMS[i];
    print_message("The pages are tested in %s, which is not installed.\n", PROGRAMS[0]);
    exit(getenv("KITH_REQUIRE_BROWSER") ? EXIT_FAILURE : TEST_SKIPPED);
}

/* The sandbox does not start for root or in a container. No host name resolves, so that neither a
 * page nor the browser itself can reach a network. */
void start_browser(const char *folder) {
    const char *words[] = {find_browser(),
                           "--headless",
                           "--remote-debugging-pipe",
                           "--no-sandbox",
                           "--disable-gpu",
                           "--disable-dev-shm-usage",
                           "--disable-background-networking",
                           "--disable-component-update",
                           "--no-proxy-server",
                           "--host-resolver-rules=MAP * ~NOTFOUND",
                           spelled("--user-data-dir=%s", folder),
                           "about:blank",
                           NULL};
    int to[2], from[2];
    assert_int_equal(pipe2(to, O_CLOEXEC) | pipe2(from, O_CLOEXEC), 0);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, to[0], 3);
    posix_spawn_file_actions_adddup2(&files, from[1], 4);
    posix_spawn_file_actions_addopen(&files, 2, "/dev/null", O_WRONLY, 0);
    assert_int_equal(posix_spawn(&process, words[0], &files, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    close(to[0]);
    close(from[1]);
    commands = fdopen(to[1], "w");
    replies = fdopen(from[0], "r");

    address = incidents = "";
    json_t *tab = call("Target.createTarget", json_pack("{s:s}", "url", "about:blank"));
    tab = call("Target.attachToTarget",
               json_pack("{s:O,s:b}", "targetId", json_object_get(tab, "targetId"), "flatten", 1));
    session = json_incref(json_object_get(tab, "sessionId"));
    call("Page.enable", NULL);
    call("Log.enable", NULL);
    call("Runtime.enable", NULL);
    call("Network.enable", NULL);
}

/* It ends when its commands do. */
void stop_browser(void) {
    fclose(commands);
    while (fgetc(replies) != EOF) continue;
    fclose(replies);
    waitpid(process, NULL, 0);
    json_decref(session);
    json_decref(last_reply);
}

void open_page(const char *path, int width) {
    char folder[4096];
    assert_non_null(getcwd(folder, sizeof folder));
    call("Emulation.setDeviceMetricsOverride",
         json_pack("{s:i,s:i,s:i,s:b}", "width", width, "height", 800, "deviceScaleFactor", 1,
                   "mobile", 0));
    address = spelled("file://%s/%s", folder, path);
    incidents = "";
    loaded = false;
    assert_null(
        json_object_get(call("Page.navigate", json_pack("{s:s}", "url", address)), "errorText"));
    while (!loaded) read_message();
}

const char *evaluate(const char *script) {
    json_t *reply =
        call("Runtime.evaluate", json_pack("{s:s}", "expression", spelled("String(%s)", script)));
    if (json_object_get(reply, "exceptionDetails")) fail_msg("%s", json_dumps(reply, 0));
    return spelled("%s",
                   json_string_value(json_object_get(json_object_get(reply, "result"), "value")));
}

void click(const char *selector) {
    const char *element = spelled("document.querySelector('%s')", selector);
    evaluate(spelled("%s.scrollIntoView({block: 'center'})", element));
    const char *box = spelled("%s.getBoundingClientRect()", element);
    const double x = number_in(evaluate(spelled("%s.x + %s.width / 2", box, box))),
                 y = number_in(evaluate(spelled("%s.y + %s.height / 2", box, box)));
    static const char *const STEPS[] = {"mouseMoved", "mousePressed", "mouseReleased"};
    for (int step = 0; step < 3; step++)
        call("Input.dispatchMouseEvent",
             json_pack("{s:s,s:f,s:f,s:s,s:i}", "type", STEPS[step], "x", x, "y", y, "button",
                       step ? "left" : "none", "clickCount", 1));
}

void type_text(const char *text) {
    call("Input.insertText", json_pack("{s:s}", "text", text));
}

const char *page_incidents(void) {
    evaluate("0"); /* so that the events before it are read */
    return incidents;
}
