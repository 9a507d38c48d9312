/* Help texts, from the library's own descriptions of its commands and options. */
#ifndef KITH_CLI_HELP_H
#define KITH_CLI_HELP_H

#include <stdio.h>

#include "kith/kith.h"

void print_overview(FILE *stream);
void print_command_help(const char *name, const kith_job *job);

#endif
