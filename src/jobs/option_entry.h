/* A line of the table in options.c, as option_values.c reads it. */
#ifndef KITH_JOBS_OPTION_ENTRY_H
#define KITH_JOBS_OPTION_ENTRY_H

#include "jobs/options.h"

typedef struct {
    kith_option_info info; /* first, so that a pointer to it leads back here */
    unsigned set;
    size_t field;     /* by its kind: a bool, int32_t, double, const char * or kith_strings */
    double low, high; /* an integer may reach them; a real number lies strictly between */
    const char *const *choices; /* ended by NULL */
    bool names_model, names_method;
    int32_t zero; /* what stands for a given 0, where that differs from an absent option */
} kith_option_entry;

static inline const kith_option_entry *kith_entry_of(const kith_option_info *option) {
    return (const kith_option_entry *)option;
}

#endif
