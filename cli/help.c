#include "help.h"

#include <string.h>

enum { WIDTH = 80, HELP_COLUMN = 24 };

/* Prints words from `column` on, and returns the column that it reached. */
static int print_wrapped(const char *text, int column, int margin) {
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column > margin && column + 1 + length > WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column < margin ? margin - column : 1, "", length, text);
        text += length + strspn(text + length, " ");
    }
    return column;
}

static void print_option(const kith_option_info *option) {
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    column += printf("--%s %s", option->name, option->value_name ? option->value_name : "");
    column = print_wrapped(option->help, column, HELP_COLUMN);
    char words[128];
    if (option->fallback) {
        snprintf(words, sizeof words, "(default: %s)", option->fallback);
        column = print_wrapped(words, column, HELP_COLUMN);
    }
    const char *choice, *help;
    for (int i = 0; (choice = kith_option_choice_at(option, i, &help)); i++) {
        if (help) {
            print_wrapped(help, printf("\n      %s", choice) - 1, HELP_COLUMN + 2);
        } else {
            const bool last = !kith_option_choice_at(option, i + 1, NULL);
            snprintf(words, sizeof words, "%s%s%s", i ? "" : "[", choice, last ? "]" : " |");
            column = print_wrapped(words, column, HELP_COLUMN);
        }
    }
    putchar('\n');
}

void print_overview(FILE *stream) {
    fputs("kith gives every patient in a table a risk, from the few who have a diagnosis.\n\n"
          "Usage: kith COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    const kith_command_info *command;
    for (int i = 0; (command = kith_command_at(i)); i++)
        fprintf(stream, "  %-9s %s\n", command->name, command->summary);
    fprintf(
        stream,
        "\nExample:\n  kith %s %s\n\n"
        "'kith COMMAND --help' lists a command's options; 'kith --version' gives the version.\n",
        kith_command_at(0)->name, kith_command_at(0)->example);
}

void print_command_help(const char *name, const kith_job *job) {
    const kith_command_info *command;
    for (int i = 0; strcmp((command = kith_command_at(i))->name, name) != 0;) i++;
    printf("kith %s: %s\n\nUsage: kith %s %s [OPTIONS]\n\nOptions:\n", name, command->summary, name,
           command->usage);
    const kith_option_info *option;
    for (int i = 0; (option = kith_job_option_at(job, i)); i++) print_option(option);
    printf("%-*sshow this text\n\nExample:\n  kith %s %s\n", HELP_COLUMN, "  -h, --help", name,
           command->example);
}
