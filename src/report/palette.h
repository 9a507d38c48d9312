/* Colours that colour-blind readers can tell apart. */
#ifndef KITH_REPORT_PALETTE_H
#define KITH_REPORT_PALETTE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    char text[8]; /* #rrggbb */
} kith_colour;

enum { KITH_DISTINCT_COLOURS = 7, KITH_SHADES = 21 };

/* For things that have no order. They repeat after KITH_DISTINCT_COLOURS. */
const char *kith_distinct_colour(int32_t index);

/* From 0 to `limit`, light to dark. A signed one runs from blue at -limit through white to red. */
typedef struct {
    const char *title;
    double limit;
    bool is_signed;
    double low; /* where one that is not signed starts */
} kith_colour_scale;

/* From 0 to KITH_SHADES - 1. A value beyond the scale has the shade of its end. */
int32_t kith_shade_of(const kith_colour_scale *scale, double value);
kith_colour kith_shade_colour(const kith_colour_scale *scale, int32_t shade);

/* The scale's key, as SVG: 210 pixels wide and 44 high, from this corner. */
void kith_write_colour_key(FILE *stream, const kith_colour_scale *scale, int x, int y);

#endif
