/* An output folder under a kill, or a failure, at each step of its commit. */
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/folder.h"
#include "support/program.h"

static int moves_left = -1;
static bool dies;

/* The linker sends the library's calls here. NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_renameat(int from, const char *old_name, int to, const char *new_name);
int __wrap_renameat(int from, const char *old_name, int to, const char *new_name);
int __wrap_renameat(int from, const char *old_name, int to, const char *new_name) {
    if (moves_left-- != 0) return __real_renameat(from, old_name, to, new_name);
    if (dies) raise(SIGKILL);
    errno = EIO;
    return -1;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Writes a file for each letter of `names`. Every file holds the word `run`. */
static kith_status write_run(const char *names, const char *run) {
    kith_folder *folder;
    kith_status status = kith_folder_open("out", "test", &folder, NULL);
    const char *list = "";
    for (const char *name = names; *name && status == KITH_OK; name++) {
        FILE *stream;
        status = kith_folder_add(folder, spelled("%c", *name), KITH_SHAREABLE, &stream, NULL);
        if (status == KITH_OK) fputs(run, stream);
        list = spelled("%s%s\"%c\"", list, *list ? "," : "", *name);
    }
    if (status == KITH_OK)
        status = kith_folder_commit(
            folder, spelled("{\"command\":\"test\",\"files\":[%s],\"run\":\"%s\"}", list, run),
            NULL);
    kith_folder_close(folder);
    return status;
}

static int files_of(const char *folder, const char *run) {
    static const char *const NAMES[] = {"a", "b", "c", "d", "summary.json"};
    int count = 0;
    for (int i = 0; i < 5; i++) {
        const char *path = spelled("%s/%s", folder, NAMES[i]);
        count += access(path, F_OK) == 0 && strstr(read_whole(path, NULL), run);
    }
    return count;
}

static void a_kill_never_mixes_two_runs(void **state) {
    (void)state;
    int kills = 0;
    for (int status = 1; status != 0; kills += status != 0) {
        assert_int_equal(write_run("abc", "first"), KITH_OK);
        assert_string_equal(listing("out"), "a b c summary.json "); /* nothing of the last kill */
        const pid_t child = fork();
        if (child == 0) {
            dies = true;
            moves_left = kills;
            _exit(write_run("abd", "second"));
        }
        waitpid(child, &status, 0);

        const int first = files_of("out", "first"), second = files_of("out", "second");
        assert_true(first == 0 || second == 0);
        if (access("out/summary.json", F_OK) == 0) assert_int_equal(first + second, 4);
        if (second < 4) assert_int_equal(first + files_of("out/.kith-earlier", "first"), 4);

        kith_folder *folder;
        assert_int_equal(kith_folder_open("out", "test", &folder, NULL), KITH_OK);
        kith_folder_close(folder);
        assert_int_equal(files_of("out", status ? "first" : "second"), 4);
    }
    assert_true(kills >= 8);
    assert_string_equal(listing("out"), "a b d summary.json ");
}

static void a_failed_move_is_undone(void **state) {
    (void)state;
    assert_int_equal(write_run("abc", "first"), KITH_OK);
    int failures = 0;
    for (moves_left = 0; write_run("abd", "second") != KITH_OK; moves_left = ++failures) {
        assert_string_equal(listing("out"), "a b c summary.json ");
        assert_int_equal(files_of("out", "first"), 4);
    }
    moves_left = -1;
    assert_true(failures >= 8);
}

static void only_the_folders_own_earlier_files_are_removed(void **state) {
    (void)state;
    assert_int_equal(write_run("a", "first"), KITH_OK);
    write_string("outside", "");
    write_string("out/notes", "");
    write_string("out/summary.json",
                 "{\"command\":\"test\",\"files\":[\"../outside\",\"..\",7,\"a\"]}");
    assert_int_equal(write_run("b", "second"), KITH_OK);
    assert_string_equal(listing("."), "out outside ");
    assert_string_equal(listing("out"), "b notes summary.json ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_kill_never_mixes_two_runs),
        scratch_test(a_failed_move_is_undone),
        scratch_test(only_the_folders_own_earlier_files_are_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
