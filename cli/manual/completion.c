#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "manual.h"

/* What may follow an option. */
typedef enum { NOTHING, ANY_TEXT, A_FILE, A_FOLDER, A_CHOICE, SOME_CHOICES } value_kind;

static value_kind value_of(const kith_option_info *option) {
    const char *name = option->value_name;
    if (!name) return NOTHING;
    if (choice_at(option, 0, NULL)) return strchr(name, ',') ? SOME_CHOICES : A_CHOICE;
    return strcmp(name, "FILE") == 0 ? A_FILE : strcmp(name, "DIR") == 0 ? A_FOLDER : ANY_TEXT;
}

static void print_choices(const kith_option_info *option) {
    const char *choice;
    for (int i = 0; (choice = choice_at(option, i, NULL)); i++)
        printf("%s%s", i ? " " : "", choice);
}

/* A usage that starts in lower case names the words to choose from, as in "cohort|sbm -o DIR". */
static bool takes_files(const kith_command_info *command) {
    return !islower((unsigned char)command->usage[0]);
}

static void print_words(const kith_command_info *command) {
    for (const char *at = command->usage; *at && *at != ' '; at++) putchar(*at == '|' ? ' ' : *at);
}

static void print_bash_command(const kith_command_info *command) {
    const kith_option_info *option;
    printf("    %s)\n        case $previous in\n", command->name);
    for (int i = 0; (option = option_at(command, i)); i++) {
        const value_kind value = value_of(option);
        if (value == NOTHING) continue;
        printf("        --%s", option->name);
        if (option->letter) printf(" | -%c", option->letter);
        fputs(value == A_FILE     ? ") compopt -o default"
              : value == A_FOLDER ? ") compopt -o dirnames"
                                  : ") words='",
              stdout);
        print_choices(option);
        if (value != A_FILE && value != A_FOLDER) putchar('\'');
        puts(value == SOME_CHOICES ? " before=${current%\"${current##*,}\"} ;;" : " ;;");
    }
    fputs("        *) if [[ $current == -* ]]; then words='", stdout);
    for (int i = 0; (option = option_at(command, i)); i++) printf(" --%s", option->name);
    fputs(takes_files(command) ? "'; else compopt -o default" : "'; else words='", stdout);
    if (!takes_files(command)) print_words(command);
    printf("%s; fi ;;\n        esac ;;\n", takes_files(command) ? "" : "'");
}

void print_bash_completion(void) {
    puts("_kith() {\n"
         "    local current=$2 previous=$3 words= before= command=${COMP_WORDS[1]}\n"
         "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    ((COMP_CWORD == 1)) && command=help\n"
         "    case $command in");
    const kith_command_info *command;
    for (int i = 0; (command = kith_command_at(i)); i++) print_bash_command(command);
    fputs("    help) words='--help --version", stdout);
    for (int i = 0; (command = kith_command_at(i)); i++) printf(" %s", command->name);
    puts("' ;;\n"
         "    esac\n"
         "    mapfile -t COMPREPLY < <(compgen -P \"$before\" -W \"$words\" -- "
         "\"${current#\"$before\"}\")\n"
         "}\n"
         "complete -F _kith kith");
}

static void print_zsh_option(const kith_option_info *option, const char *spelling) {
    printf(" \\\n        \"*%s[", spelling);
    print_escaped(option->help, "[]\"$`", "\\");
    const value_kind value = value_of(option);
    putchar(']');
    if (value != NOTHING) printf(":%s:", option->value_name);
    fputs(value == A_FILE         ? "_files"
          : value == A_FOLDER     ? "_files -/"
          : value == A_CHOICE     ? "("
          : value == SOME_CHOICES ? "_sequence compadd - "
          : value == ANY_TEXT     ? " "
                                  : "",
          stdout);
    print_choices(option);
    fputs(value == A_CHOICE ? ")\"" : "\"", stdout);
}

static void print_zsh_command(const kith_command_info *command) {
    printf("%s)\n    _arguments -S \"*:input:%s", command->name,
           takes_files(command) ? "_files" : "(");
    if (!takes_files(command)) print_words(command);
    fputs(takes_files(command) ? "\"" : ")\"", stdout);
    const kith_option_info *option;
    for (int i = 0; (option = option_at(command, i)); i++) {
        char spelling[64];
        snprintf(spelling, sizeof spelling, "--%s%s", option->name, option->value_name ? "=" : "");
        print_zsh_option(option, spelling);
        if (option->letter) print_zsh_option(option, (char[]){'-', option->letter, '\0'});
    }
    puts(" ;;");
}

void print_zsh_completion(void) {
    puts("#compdef kith\nlocal -a commands=(");
    const kith_command_info *command;
    for (int i = 0; (command = kith_command_at(i)); i++) {
        printf("    \"%s:", command->name);
        print_escaped(command->summary, "\"$`", "\\");
        puts("\"");
    }
    puts(")\n"
         "if ((CURRENT == 2)); then\n    _describe command commands\n    return\nfi\n"
         "shift words\n((CURRENT--))\n"
         "case $words[1] in");
    for (int i = 0; (command = kith_command_at(i)); i++) print_zsh_command(command);
    puts("esac");
}

static void end_fish_line(const char *description) {
    fputs(" -d '", stdout);
    print_escaped(description, "'\\", "\\");
    puts("'");
}

static void print_fish_option(const kith_command_info *command, const kith_option_info *option) {
    printf("complete -c kith -n '__kith_runs %s' -l %s", command->name, option->name);
    if (option->letter) printf(" -s %c", option->letter);
    const value_kind value = value_of(option);
    if (value == A_FILE) {
        fputs(" -r", stdout);
    } else if (value != NOTHING) {
        fputs(value == A_FOLDER       ? " -x -a '(__fish_complete_directories)"
              : value == SOME_CHOICES ? " -x -a '(__fish_complete_list , \"string collect "
                                      : " -x -a '",
              stdout);
        print_choices(option);
        fputs(value == SOME_CHOICES ? "\")'" : "'", stdout);
    }
    end_fish_line(option->help);
}

void print_fish_completion(void) {
    puts("function __kith_runs\n"
         "    set -l words (commandline -opc)\n    test \"$words[2]\" = \"$argv\"\nend");
    const kith_command_info *command;
    for (int c = 0; (command = kith_command_at(c)); c++) {
        printf("complete -c kith -n __kith_runs -f -a %s", command->name);
        end_fish_line(command->summary);
        if (!takes_files(command)) {
            printf("complete -c kith -n '__kith_runs %s' -f -a '", command->name);
            print_words(command);
            puts("'");
        }
        const kith_option_info *option;
        for (int i = 0; (option = option_at(command, i)); i++) print_fish_option(command, option);
    }
}
