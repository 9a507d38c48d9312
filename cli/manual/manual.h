/* The man page and the shells' completions, from the library's own descriptions of its commands and
 * options. The build runs this program; it is not installed. */
#ifndef KITH_CLI_MANUAL_H
#define KITH_CLI_MANUAL_H

#include "kith/kith.h"

/* A command's options, with --help as the last; NULL past it. */
const kith_option_info *option_at(const kith_command_info *command, int index);

/* As kith_option_choice_at, for those options. */
const char *choice_at(const kith_option_info *option, int index, const char **help);

/* Prints `text` with `escape` before each of its characters that is among `special`. */
void print_escaped(const char *text, const char *special, const char *escape);

void print_man_page(void);
void print_bash_completion(void);
void print_zsh_completion(void);
void print_fish_completion(void);

#endif
