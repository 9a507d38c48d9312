/* One HTML file that needs no other, written from top to bottom. */
#ifndef KITH_REPORT_PAGE_H
#define KITH_REPORT_PAGE_H

#include "report/chart.h"
#include "report/heatmap.h"
#include "report/map.h"

/* Parts that belong together, such as cells or tiles, are gathered by themselves. */
typedef enum {
    KITH_HEADING,
    KITH_SUBHEADING,
    KITH_LEAD,
    KITH_PARAGRAPH,
    KITH_ASIDE,
    KITH_WARNING,
    KITH_QUOTATION,
    KITH_CODE,
    KITH_FOLD, /* hides what follows, up to the next heading, until it is clicked */
    KITH_TILE,
    KITH_CORNER, /* starts a table */
    KITH_NUMBER_HEAD,
    KITH_TEXT_HEAD,
    KITH_ROW_HEAD, /* starts a row */
    KITH_INNER_ROW_HEAD,
    KITH_NUMBER_CELL,
    KITH_TEXT_CELL
} kith_page_part;

/* One of the three is set. It must last until the page is closed and the figure saved. */
typedef struct {
    const char *file;
    const kith_chart *chart;
    const kith_heatmap *heatmap;
    const kith_map *map;
} kith_picture;

typedef struct {
    FILE *stream;
    const char *part_end, *group_end; /* the tags that are still to be closed */
    bool folded;
    bool of_nodes; /* formats then say "node" for "patient", and "label" for "diagnosis" */
} kith_page;

/* Everything up to the end of the head. `style` is added to the usual; NULL forbids scripts. */
void kith_write_page_head(FILE *stream, const char *title, const char *style);

/* A page without a script. */
kith_page kith_open_page(FILE *stream, const char *title, const char *subtitle, bool of_nodes);

/* Each format is that of kith_markup(). The first starts a part, and the second goes on with it. */
void kith_page_add(kith_page *page, kith_page_part part, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void kith_page_more(kith_page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Goes on with a bar, filled to `share`. */
void kith_page_bar(kith_page *page, double share);

/* Starts a figure. kith_page_more() then writes its caption. */
void kith_page_picture(kith_page *page, const kith_picture *picture);

void kith_close_page(kith_page *page);

/* As an SVG file of its own. */
void kith_write_picture(FILE *stream, const kith_picture *picture);

#endif
