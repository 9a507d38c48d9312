/* A run's options as the words of a command line. */
#ifndef KITH_JOBS_COMMAND_LINE_H
#define KITH_JOBS_COMMAND_LINE_H

#include "jobs/run.h"

/* `value` is NULL for a flag. */
typedef void kith_option_visitor(void *user, const kith_option_info *option, const char *value);

/* Shows `visit` each option that was given and is not at its default; a list, item by item. */
void kith_visit_given_options(const kith_run *run, kith_option_visitor *visit, void *user);

/* The text as one word for a shell: quoted, where it needs that. "" when out of memory. */
const char *kith_shell_word(kith_arena *arena, const char *text);

#endif
