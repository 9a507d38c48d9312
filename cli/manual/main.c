/* Writes the man page and the completions into the current folder. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "manual.h"

static const kith_option_info HELP = {.name = "help", .letter = 'h', .help = "list the options"};

const kith_option_info *option_at(const kith_command_info *command, int index) {
    kith_job *job;
    if (kith_job_new(command->name, &job, NULL) != KITH_OK) exit(EXIT_FAILURE);
    const kith_option_info *option = kith_job_option_at(job, index);
    if (!option && kith_job_option_at(job, index - 1)) option = &HELP;
    kith_job_free(job);
    return option;
}

const char *choice_at(const kith_option_info *option, int index, const char **help) {
    return option == &HELP ? NULL : kith_option_choice_at(option, index, help);
}

void print_escaped(const char *text, const char *special, const char *escape) {
    for (; *text; text++) printf("%s%c", strchr(special, *text) ? escape : "", *text);
}

static bool write_file(const char *path, void (*print)(void)) {
    const bool opened = freopen(path, "w", stdout);
    if (opened) print();
    if (opened && fflush(stdout) == 0 && !ferror(stdout)) return true;
    perror(path);
    return false;
}

int main(void) {
    const bool written =
        write_file("kith.1", print_man_page) && write_file("kith.bash", print_bash_completion) &&
        write_file("_kith", print_zsh_completion) && write_file("kith.fish", print_fish_completion);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
