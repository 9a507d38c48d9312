/* The program as a user meets it: usage, bad input, signals and the files that it leaves. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kith/kith.h"
#include "support/program.h"

#define FIT "fit t.csv --label y --id id --model lr --epochs 20"

static void write_small_table(void) {
    write_table("t.csv", (table_recipe){200, 6, .shift = 1, .prevalence = 0.4, .labelled = 60});
}

static void every_command_explains_itself(void **state) {
    (void)state;
    const char *overview = assert_runs("--help");
    const kith_command_info *command;
    for (int i = 0; (command = kith_command_at(i)); i++) {
        assert_contains(overview, command->summary);
        const char *help = assert_runs("%s --help", command->name);
        assert_contains(help, spelled("Example:\n  kith %s ", command->name));
        assert_contains(help, "--seed N");
        assert_contains(help, "--threads N");
        assert_contains(help, "--quiet");
    }
    assert_contains(assert_runs("--version"), kith_version());
}

static void the_manual_names_every_option(void **state) {
    (void)state;
    const char *manual = read_whole(KITH_SOURCE_DIR "/docs/command-line.md", NULL);
    for (int c = 0; kith_command_at(c); c++) {
        kith_job *job;
        assert_int_equal(kith_job_new(kith_command_at(c)->name, &job, NULL), KITH_OK);
        const kith_option_info *option;
        for (int i = 0; (option = kith_job_option_at(job, i)); i++)
            if (!strstr(manual, spelled("`--%s", option->name)))
                fail_msg("docs/command-line.md lacks --%s", option->name);
        kith_job_free(job);
    }
}

static void bad_usage_ends_with_status_2(void **state) {
    (void)state;
    write_small_table();
    assert_refused(2, "Usage: kith COMMAND", " ");
    assert_refused(2, "no command 'fti'; did you mean 'fit'?", "fti");
    assert_refused(2, "no option --damping (it is for rank)\n", "check t.csv --damping 0.5");
    assert_refused(2, "no option --lable; did you mean --label?", "fit t.csv --lable y -o out");
    assert_refused(2, "--label", "fit t.csv -o out");
    assert_refused(2, "-o", FIT);
    assert_refused(2, "TABLE", "fit --label y -o out");
    assert_refused(2, "missing argument", FIT " -o");
    assert_refused(2, "choose from 'knn'", FIT " --graph nearest -o out");
    assert_refused(2, "'difformer-attn'", FIT " --model forest -o out");
    assert_refused(2, "whole number from 1", FIT " --neighbors 0 -o out");
    assert_refused(2, "whole number from 1", FIT " --epochs 2.5 -o out");
    assert_refused(2, "above 0 and below 1", FIT " --prevalence 30 -o out");
    assert_refused(2, "above 0 and below 1", FIT " --threshold nan -o out");
    assert_refused(2, "--graph kernel", FIT " --mu 0.3 -o out");
    assert_refused(2, "'cohort'", "synth patients -o out");
    assert_string_equal(listing("out"), "absent");
}

static void an_option_without_effect_gets_a_note(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){60, 3, .shift = 1, .prevalence = 0.4, .labelled = 50});
    assert_null(strstr(assert_runs(FIT " --neighbors 20 --folds 1 --no-report -o out"), "nothing"));
    assert_null(strstr(
        assert_runs("fit t.csv --label y --neighbors 5 --folds 1 --no-report -o auto"), "nothing"));
    static const char *const cases[][2] = {
        {FIT " --folds 1 --no-report", "--neighbors 5"},
        {"suggest t.csv --label y --by x1", "--by x0"},
        {"fit t.csv --label y --folds 1 --no-report", "--epochs 5"},
        {"explain out/model.kith t.csv --patients 1 --no-report", "--steps 5"},
        {"suggest t.csv", "--sheet 2"},
        {"suggest t.csv --label y", "--patient-groups 2"},
        {"synth sbm --rows 100", "--labels 5"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *option = cases[i][1];
        const char *note = spelled("%.*s changes nothing", (int)strcspn(option, " "), option);
        const char *text = assert_runs("%s %s -o out%zu", cases[i][0], option, i);
        assert_contains(text, note);
        assert_null(strstr(strstr(text, note) + 1, note));
    }
    assert_contains(assert_runs("study t.csv --label y --models lr --repeats 1 --epochs 2 "
                                "--labels-per-class 2 --no-report --higher x0 -o study"),
                    "--higher and --lower do not change any");
}

static void check_reads_all_that_fit_would(void **state) {
    (void)state;
    write_string("t.csv", "y,note\n0,no cough\n1,cough and fever\n0,no fever\n");
    write_string("e.tsv", "1 3\n3 1\n2 3\n");
    write_string("f.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 5 1\n2 2\n");
    assert_contains(assert_runs("check t.csv --label y --text note"), "3 texts of 7 words");
    assert_contains(assert_runs("check t.csv --edges e.tsv --features f.mtx"),
                    "--features gives 5 features.\n\n--edges gives 2 links.");
    write_string("e.tsv", "1 3\n4 1\n");
    assert_refused(1, "line 2: the id '4' is not in the table", "check t.csv --edges e.tsv");
}

static void bad_input_is_named_and_leaves_nothing(void **state) {
    (void)state;
    write_small_table();
    assert_refused(1, "nowhere.csv", "fit nowhere.csv --label y -o out/deeper");
    assert_contains(kith("fit t.csv --label y --id idd -o out").errors, "'id'");
    write_string("t.csv", "id,x,y\na,1,1\nb,2,1\nc,4,\n");
    assert_refused(1, "class", FIT " -o out");
    write_string("t.csv", "id,x,y\na,1,1\nb,2,0,5\nc,4,\n");
    assert_refused(1, "line 3", FIT " -o out");
    write_string("t.csv", "id,x,y\na,1,1\nb,2,0\na,4,\n");
    assert_refused(1, "'a'", FIT " -o out");
    assert_string_equal(listing("out"), "absent");
}

static void an_unwritable_folder_is_found_before_the_work(void **state) {
    (void)state;
    write_string("file", "");
    assert_refused(1, "folder file/out", "fit nowhere.csv --label y -o file/out");
    assert_int_equal(mkdir("locked", 0500), 0);
    if (access("locked", W_OK) != 0) /* root may write anywhere */
        assert_refused(1, "Permission denied", "fit nowhere.csv --label y -o locked");
}

static void an_input_is_never_overwritten(void **state) {
    (void)state;
    write_small_table();
    const char *table = read_whole("t.csv", NULL);
    assert_int_equal(mkdir("out", 0700), 0);
    assert_int_equal(rename("t.csv", "out/predictions.csv"), 0);
    assert_int_equal(symlink("out/predictions.csv", "t.csv"), 0);
    assert_refused(1, "out/predictions.csv is an input", FIT " -o out");
    assert_string_equal(read_whole("t.csv", NULL), table);

    assert_runs(FIT " -o fitted");
    assert_refused(1, "results of kith fit", "predict fitted/model.kith t.csv -o fitted");
}

static void files_with_patients_are_private(void **state) {
    (void)state;
    write_small_table();
    const mode_t mask = umask(0);
    assert_string_equal(assert_runs(FIT " --write-graph --quiet -o out"), "");
    umask(mask);
    assert_contains(listing("out"), "edges.csv explanations.csv ");
    char *names = (char *)listing("out");
    for (const char *name; *(name = strsep(&names, " "));) {
        struct stat facts;
        assert_int_equal(stat(spelled("out/%s", name), &facts), 0);
        const bool shareable = strcmp(name, "report.html") == 0 || strstr(name, ".svg");
        assert_int_equal(facts.st_mode & 0777, shareable ? 0666 : 0600);
    }
}

static void a_full_disk_spares_the_earlier_results(void **state) {
    (void)state;
    write_small_table();
    assert_runs(FIT " --no-report -o out");
    const char *earlier = read_whole("out/predictions.csv", NULL);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    /* Room for the predictions, and not for the model. */
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16000, limit.rlim_max});
    const pid_t process = start_kith(FIT " --prevalence 0.2 -o out", -1);
    setrlimit(RLIMIT_FSIZE, &limit);
    check_outcome(wait_for_kith(process), 1, "cannot write model.kith", __FILE__, __LINE__);
    assert_string_equal(listing("out"), "model.kith predictions.csv summary.json ");
    assert_string_equal(read_whole("out/predictions.csv", NULL), earlier);
}

static void a_terminal_shows_time_left_and_ctrl_c_leaves_nothing(void **state) {
    (void)state;
    write_small_table();
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0 || unlockpt(terminal) != 0) skip();
    const int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY | O_CLOEXEC);
    const pid_t process =
        start_kith("fit t.csv --label y --model mlp --epochs 1000000 -o out", screen);
    close(screen);

    char shown[1 << 14] = "";
    for (size_t size = 0; !strstr(shown, " left");) {
        const ssize_t more = read(terminal, shown + size, sizeof shown - 1 - size);
        assert_true(more > 0);
        size += (size_t)more;
    }
    kill(process, SIGINT);
    assert_int_equal(wait_for_kith(process).status, -SIGINT);
    close(terminal);
    assert_string_equal(listing("out"), "absent");
}

static void threads_do_not_change_the_predictions(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){700, 8, .shift = 1, .prevalence = 0.4, .labelled = 60});
    static const char *const MODELS[] = {"", "--model difformer-attn --epochs 3"};
    for (int m = 0; m < 2; m++) {
        assert_runs("fit t.csv --label y %s --threads 1 -o one", MODELS[m]);
        assert_runs("fit t.csv --label y %s --threads 2 -o two", MODELS[m]);
        assert_string_equal(read_whole("one/predictions.csv", NULL),
                            read_whole("two/predictions.csv", NULL));
    }
    assert_runs("fit t.csv --label y %s --seed 1 -o two", MODELS[1]);
    assert_string_not_equal(read_whole("one/predictions.csv", NULL),
                            read_whole("two/predictions.csv", NULL));
}

static void a_written_graph_reads_back(void **state) {
    (void)state;
    write_small_table();
    assert_runs(FIT " --model gcn --epochs 3 --neighbors 4 --write-graph -o out");
    const char *predictions = read_whole("out/predictions.csv", NULL);
    const char *edges = read_whole("out/edges.csv", NULL);
    assert_runs(FIT " --model gcn --epochs 3 --edges out/edges.csv --write-graph -o again");
    assert_string_equal(read_whole("again/predictions.csv", NULL), predictions);
    assert_string_equal(read_whole("again/edges.csv", NULL), edges);

    /* An earlier run's file stays while it is an input, and otherwise goes. */
    assert_runs(FIT " --edges out/edges.csv -o out");
    assert_contains(listing("out"), "edges.csv");
    assert_runs(FIT " --no-report -o again");
    assert_string_equal(listing("again"), "model.kith predictions.csv summary.json ");
}

static void users_text_stays_text(void **state) {
    (void)state;
    write_string("t.csv", "id,x,\033[2Jz,y\n=1+1,1.5,7,@a\n\"b,\"\"c\",2.5,7,b\nd;=2,0.5,7,\n");
    assert_null(strchr(assert_runs(FIT " -o out"), '\033'));
    const char *predictions = read_whole("out/predictions.csv", NULL);
    assert_contains(predictions, "id,predicted,p_@a,p_b,label,role,cv_p_@a,cv_p_b,caution\n'=1+1,");
    assert_contains(predictions, ",'@a,train,");
    assert_contains(predictions, "\n\"b,\"\"c\",");
    assert_contains(predictions, "\n\"d;=2\",");
}

static void the_demo_finds_the_planted_signal(void **state) {
    (void)state;
    assert_contains(assert_runs("synth cohort --rows 600 --labels 300 -o data"), "synthetic");
    assert_string_equal(column_of("data/cohort.csv", "id")[599], "synthetic-00600");
    assert_runs("fit data/cohort.csv --label fatty_liver --id id -o data");
    assert_contains(listing("data"), "cohort.csv column_groups.csv ");
    assert_int_equal(summary_number("data", "rows"), 600);
    assert_int_equal(summary_number("data", "labelled"), 300);
    assert_true(summary_number("data", "missing_cells") > 600);
    assert_true(summary_number("data", "metrics.auc_low") > 0.65);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_command_explains_itself),
        scratch_test(the_manual_names_every_option),
        scratch_test(bad_usage_ends_with_status_2),
        scratch_test(an_option_without_effect_gets_a_note),
        scratch_test(check_reads_all_that_fit_would),
        scratch_test(bad_input_is_named_and_leaves_nothing),
        scratch_test(an_unwritable_folder_is_found_before_the_work),
        scratch_test(an_input_is_never_overwritten),
        scratch_test(files_with_patients_are_private),
        scratch_test(a_full_disk_spares_the_earlier_results),
        scratch_test(a_terminal_shows_time_left_and_ctrl_c_leaves_nothing),
        scratch_test(threads_do_not_change_the_predictions),
        scratch_test(a_written_graph_reads_back),
        scratch_test(users_text_stays_text),
        scratch_test(the_demo_finds_the_planted_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
