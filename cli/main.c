/* The kith program: it hands its arguments to a job, and prints what comes back. */
#include <errno.h>
#include <popt.h>
#include <stdlib.h>
#include <string.h>

#include "help.h"
#include "kith/kith.h"
#include "progress.h"

enum { EXIT_USAGE = 2 };

/* What popt returns for an argument without a name, for --help, and for the job's first option. */
enum { INPUT = 0, HELP = 1, FIRST_OPTION = 2 };

typedef struct {
    bool help, quiet;
} requests;

static kith_status out_of_memory(kith_error *error) {
    snprintf(error->message, sizeof error->message, "out of memory");
    return KITH_ERR_MEMORY;
}

static struct poptOption *list_options(const kith_job *job) {
    int count = 0;
    while (kith_job_option_at(job, count)) count++;
    struct poptOption *list = calloc((size_t)count + 2, sizeof *list);
    if (!list) return NULL;
    for (int i = 0; i < count; i++) {
        const kith_option_info *option = kith_job_option_at(job, i);
        list[i] =
            (struct poptOption){.longName = option->name,
                                .shortName = option->letter,
                                .argInfo = option->value_name ? POPT_ARG_STRING : POPT_ARG_NONE,
                                .val = FIRST_OPTION + i};
    }
    list[count] = (struct poptOption){.longName = "help", .shortName = 'h', .val = HELP};
    return list;
}

static kith_status report_bad_option(poptContext parser, int problem, kith_job *job,
                                     kith_error *error) {
    const char *typed = poptBadOption(parser, POPT_BADOPTION_NOALIAS);
    if (problem == POPT_ERROR_BADOPT && strncmp(typed, "--", 2) == 0) {
        char name[64]; /* the library knows which option comes nearest */
        snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + 2, "="), typed + 2);
        if (kith_job_set(job, name, NULL, error) != KITH_OK) return KITH_ERR_USAGE;
    }
    snprintf(error->message, sizeof error->message, "%s: %s", typed, poptStrerror(problem));
    return KITH_ERR_USAGE;
}

static kith_status take_arguments(poptContext parser, kith_job *job, requests *asked,
                                  kith_error *error) {
    kith_status status = KITH_OK;
    for (int found; status == KITH_OK && (found = poptGetNextOpt(parser)) != -1;) {
        char *value = poptGetOptArg(parser);
        if (found < 0) {
            status = report_bad_option(parser, found, job, error);
        } else if (found == INPUT) {
            status = kith_job_add_input(job, value, error);
        } else if (found == HELP) {
            asked->help = true;
        } else {
            const kith_option_info *option = kith_job_option_at(job, found - FIRST_OPTION);
            status = kith_job_set(job, option->name, option->value_name ? value : NULL, error);
            asked->quiet |= strcmp(option->name, "quiet") == 0;
        }
        free(value);
    }
    return status;
}

static kith_status parse(int count, const char **arguments, kith_job *job, requests *asked,
                         kith_error *error) {
    struct poptOption *list = list_options(job);
    if (!list) return out_of_memory(error);
    poptContext parser =
        poptGetContext(NULL, count, arguments, list, POPT_CONTEXT_ARG_OPTS | POPT_CONTEXT_NO_EXEC);
    const kith_status status =
        parser ? take_arguments(parser, job, asked, error) : out_of_memory(error);
    poptFreeContext(parser);
    free(list);
    return status;
}

static kith_status run(kith_job *job, bool quiet, kith_error *error) {
    progress_bar bar;
    const kith_monitor monitor = start_monitor(&bar, quiet);
    const kith_status status = kith_job_run(job, &monitor, error);
    end_monitor(&bar);
    if (status != KITH_OK || quiet) return status;
    if (fputs(kith_job_text(job), stdout) >= 0 && fflush(stdout) == 0) return KITH_OK;
    snprintf(error->message, sizeof error->message, "cannot write to standard output: %s",
             strerror(errno));
    return KITH_ERR_OUTPUT;
}

/* arguments[0] is the command. */
static int run_command(int count, const char **arguments) {
    kith_job *job;
    kith_error error;
    requests asked = {0};
    kith_status status = kith_job_new(arguments[0], &job, &error);
    if (status == KITH_OK) status = parse(count, arguments, job, &asked, &error);
    if (status == KITH_OK && asked.help)
        print_command_help(arguments[0], job);
    else if (status == KITH_OK)
        status = run(job, asked.quiet, &error);

    if (status != KITH_OK) fprintf(stderr, "kith: %s\n", error.message);
    if (status == KITH_ERR_USAGE)
        fprintf(stderr, "See 'kith %s%s--help'.\n", job ? arguments[0] : "", job ? " " : "");
    kith_job_free(job);
    return status == KITH_OK ? EXIT_SUCCESS : status == KITH_ERR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}

int main(int count, const char **arguments) {
    if (count < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    const char *first = arguments[1];
    const bool wants_help =
        !strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help");
    if (wants_help && count > 2) return run_command(2, (const char *[]){arguments[2], "--help"});
    if (wants_help)
        print_overview(stdout);
    else if (strcmp(first, "--version") == 0)
        printf("kith %s\n", kith_version());
    else
        return run_command(count - 1, arguments + 1);
    return EXIT_SUCCESS;
}
