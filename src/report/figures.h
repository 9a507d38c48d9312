/* A table of figures with their margins, for the terminal, Markdown, LaTeX and a page. */
#ifndef KITH_REPORT_FIGURES_H
#define KITH_REPORT_FIGURES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "report/page.h"

typedef struct {
    double value;
    double margin;    /* shown after a plus-minus sign, unless it is NaN */
    const char *word; /* if not NULL, shown in place of both */
    bool strong;
} kith_figure;

/* Its texts are kith's own, and ASCII. */
typedef struct {
    const char *caption, *corner;
    int32_t rows, columns;
    const char **row_names, **column_names;
    kith_figure *figures; /* rows x columns */
} kith_figure_table;

/* A failed write stays in the stream's error flag. A terminal shows a strong figure with a star. */
void kith_write_plain_table(FILE *stream, const kith_figure_table *table);
void kith_write_markdown_table(FILE *stream, const kith_figure_table *table);
void kith_write_latex_table(FILE *stream, const kith_figure_table *table);
void kith_add_figure_table(kith_page *page, const kith_figure_table *table);

#endif
