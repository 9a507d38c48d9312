/* A map of groups and the links between them, as SVG. */
#ifndef KITH_REPORT_MAP_H
#define KITH_REPORT_MAP_H

#include "graph/layout.h"
#include "report/palette.h"

enum { KITH_MAP_KINDS = KITH_DISTINCT_COLOURS - 1 };

typedef struct {
    const char *title, *subtitle;
    const char *x_title, *y_title; /* NULL if the axes mean nothing */
    const kith_group_layout *layout;
    /* Each group's. With kinds, it is the number of one, or -1 for any other. */
    const double *values;
    kith_colour_scale scale;
    int32_t kind_count;
    const char *kinds[KITH_MAP_KINDS];
} kith_map;

void kith_write_map(FILE *stream, const kith_map *map);

#endif
