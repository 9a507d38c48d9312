/* A line chart as SVG. Series differ in colour, marker and dash at once, so that they can be told
 * apart by colour-blind readers and in black and white. */
#ifndef KITH_REPORT_CHART_H
#define KITH_REPORT_CHART_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    double x, y;
    double below, above; /* how far an error bar reaches; 0 or NaN for none */
} kith_point;

typedef struct {
    const char *name;
    int32_t count;
    const kith_point *points; /* finite, and at least one */
    bool bare;                /* a line without markers */
    bool guide;               /* a bare line in grey, to compare with */
} kith_series;

/* An axis covers the data. */
typedef struct {
    const char *title;
    bool logarithmic;   /* needs ticks */
    int32_t tick_count; /* 0: round numbers */
    const double *ticks;
} kith_chart_axis;

typedef struct {
    const char *title, *subtitle;
    kith_chart_axis x, y;
    int32_t series_count; /* at least one */
    const kith_series *series;
    bool compact; /* a small square with the legend below it, which fits a phone */
} kith_chart;

/* Any text is safe in it. A failed write stays in the stream's error flag. */
void kith_write_chart(FILE *stream, const kith_chart *chart);

#endif
