#include <stdio.h>

#include "manual.h"

/* So that what is copied from the page can be typed: roff would curl quotes and make hyphens. */
static void print_roff(const char *text) {
    fputs("\\&", stdout);
    for (; *text; text++) {
        if (*text == '\'')
            fputs("\\(aq", stdout);
        else
            print_escaped((char[]){*text, '\0'}, "-\\", "\\");
    }
}

static void print_choices(const kith_option_info *option) {
    const char *choice, *help;
    for (int i = 0; (choice = choice_at(option, i, &help)); i++) {
        fputs(help ? "\n.br\n\\fB" : i ? " | \\fB" : "\n.br\n\\fB", stdout);
        print_roff(choice);
        fputs(help ? "\\fR: " : "\\fR", stdout);
        if (help) print_roff(help);
    }
}

static void print_option(const kith_option_info *option) {
    fputs(".TP\n", stdout);
    if (option->letter) printf("\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", stdout);
    print_roff(option->name);
    printf("\\fR \\fI%s\\fR\n", option->value_name ? option->value_name : "");
    print_roff(option->help);
    if (option->fallback) printf(" (default: %s)", option->fallback);
    print_choices(option);
    putchar('\n');
}

static void print_call(const kith_command_info *command, const char *arguments) {
    printf("\\fBkith %s\\fR ", command->name);
    print_roff(arguments);
    putchar('\n');
}

/* The first command that takes the option. */
static const kith_command_info *first_user(const kith_option_info *option) {
    for (int c = 0;; c++) {
        const kith_option_info *other;
        for (int i = 0; (other = option_at(kith_command_at(c), i)); i++)
            if (other == option) return kith_command_at(c);
    }
}

static void print_shared(const kith_command_info *command, const kith_command_info *earlier) {
    const kith_option_info *option;
    int count = 0;
    for (int i = 0; (option = option_at(command, i)); i++) {
        if (first_user(option) != earlier) continue;
        if (count++ == 0) printf(".PP\nAs in \\fB%s\\fR:\n", earlier->name);
        fputs("\\-\\-", stdout);
        print_roff(option->name);
        putchar('\n');
    }
}

static void print_command(const kith_command_info *command) {
    printf(".SS %s\n", command->name);
    print_roff(command->summary);
    fputs(". For example:\n.IP\n", stdout);
    print_call(command, command->example);
    const kith_option_info *option;
    for (int i = 0; (option = option_at(command, i)); i++)
        if (first_user(option) == command) print_option(option);
    for (int c = 0; kith_command_at(c) != command; c++) print_shared(command, kith_command_at(c));
}

void print_man_page(void) {
    printf(".TH KITH 1 \"\" \"kith %s\"\n.nh\n.ad l\n", kith_version());
    puts(".SH NAME\nkith \\- learn from graphs of patients\n.SH SYNOPSIS");
    const kith_command_info *command;
    for (int i = 0; (command = kith_command_at(i)); i++) {
        print_call(command, command->usage);
        puts(".br");
    }
    puts("\\fBkith \\-\\-version\\fR\n"
         ".SH DESCRIPTION\n"
         "kith gives every patient in a table a risk, from the few who have a diagnosis.\n"
         "Results go to the folder of \\fB\\-o\\fR, and a summary to standard output.\n"
         "It is a research tool, not a medical device.\n"
         ".SH COMMANDS");
    for (int i = 0; (command = kith_command_at(i)); i++) print_command(command);
    puts(".SH EXIT STATUS\n0 when done, 1 for bad input or a failure, and 2 for bad usage.\n"
         ".SH SEE ALSO\nThe manual, in the folder \\fIdocs\\fR of kith's source.");
}
