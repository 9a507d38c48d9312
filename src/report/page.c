#include "report/page.h"

#include <string.h>

#include "base/numbers.h"
#include "report/assets.h"
#include "report/markup.h"

typedef struct {
    const char *start, *end;
} tags;

static const tags NONE = {"", ""}, TILES = {"<div class=\"tiles\">", "</div><!-- tiles -->\n"},
                  TABLE = {"<div class=\"scroll\"><table>", "</table></div>\n"},
                  FIGURES = {"<div class=\"figures\">", "</div><!-- figures -->\n"};

static const struct {
    tags own;
    const tags *group;
} PARTS[] = {
    [KITH_HEADING] = {{"<h2>", "</h2>\n"}, &NONE},
    [KITH_SUBHEADING] = {{"<h3>", "</h3>\n"}, &NONE},
    [KITH_LEAD] = {{"<p class=\"lead\">", "</p>\n"}, &NONE},
    [KITH_PARAGRAPH] = {{"<p>", "</p>\n"}, &NONE},
    [KITH_ASIDE] = {{"<p class=\"aside\">", "</p>\n"}, &NONE},
    [KITH_WARNING] = {{"<p class=\"warning\"><b>Warning:</b> ", "</p>\n"}, &NONE},
    [KITH_QUOTATION] = {{"<blockquote>", "</blockquote>\n"}, &NONE},
    [KITH_CODE] = {{"<pre>", "</pre>\n"}, &NONE},
    [KITH_FOLD] = {{"<details><summary>", "</summary>\n"}, &NONE},
    [KITH_TILE] = {{"<p>", "</p>\n"}, &TILES},
    [KITH_CORNER] = {{"<thead><tr><th scope=\"col\">", "</th>"}, &TABLE},
    [KITH_NUMBER_HEAD] = {{"<th scope=\"col\" class=\"number\">", "</th>"}, &TABLE},
    [KITH_TEXT_HEAD] = {{"<th scope=\"col\">", "</th>"}, &TABLE},
    [KITH_ROW_HEAD] = {{"\n<tbody><tr><th scope=\"row\">", "</th>"}, &TABLE},
    [KITH_INNER_ROW_HEAD] = {{"\n<tr class=\"inner\"><th scope=\"row\">", "</th>"}, &TABLE},
    [KITH_NUMBER_CELL] = {{"<td class=\"number\">", "</td>"}, &TABLE},
    [KITH_TEXT_CELL] = {{"<td>", "</td>"}, &TABLE},
};

/* The policy makes the browser itself refuse any request. */
void kith_write_page_head(FILE *stream, const char *title, const char *style) {
    fprintf(stream,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "img-src data:; style-src 'unsafe-inline'%s\">\n<link rel=\"icon\" href=\"data:,\">\n"
            "<style>\n%s%s</style>\n",
            style ? "; script-src 'unsafe-inline'" : "", kith_page_css, style ? style : "");
    kith_markup(stream, "<title>%.200s</title>\n</head>\n", title);
}

kith_page kith_open_page(FILE *stream, const char *title, const char *subtitle, bool of_nodes) {
    kith_write_page_head(stream, title, NULL);
    kith_markup(stream, "<body>\n<main>\n<header><h1>%.200s</h1><p>%s</p></header>\n", title,
                subtitle);
    return (kith_page){stream, NONE.end, NONE.end, .of_nodes = of_nodes};
}

static void enter(kith_page *page, const tags *group, bool afresh) {
    fputs(page->part_end, page->stream);
    if (page->group_end == group->end && !afresh) return;
    fputs(page->group_end, page->stream);
    fputs(group->start, page->stream);
    page->group_end = group->end;
}

static void unfold(kith_page *page) {
    if (page->folded) fputs("</details>\n", page->stream);
    page->folded = false;
}

/* Only kith's own words change, as a user's come through the arguments. None grows longer. */
static void write_text(const kith_page *page, const char *format, va_list arguments) {
    static const char *const WORDS[][2] = {{"patients.html", "patients.html"},
                                           {"patient", "node"},
                                           {"Patient", "Node"},
                                           {"diagnosis", "label"},
                                           {"Diagnosis", "Label"},
                                           {"diagnoses", "labels"},
                                           {"diagnosed", "labelled"}};
    char reworded[2048], *to = reworded;
    const bool rewords = page->of_nodes && strlen(format) < sizeof reworded;
    for (const char *from = format; rewords && *from;) {
        int32_t i = 0;
        while (i < KITH_COUNT(WORDS) && strncmp(from, WORDS[i][0], strlen(WORDS[i][0])) != 0) i++;
        const bool found = i < KITH_COUNT(WORDS);
        to = mempcpy(to, found ? WORDS[i][1] : from, found ? strlen(WORDS[i][1]) : 1);
        from += found ? strlen(WORDS[i][0]) : 1;
    }
    *to = '\0';
    kith_markup_list(page->stream, rewords ? reworded : format, arguments);
}

void kith_page_add(kith_page *page, kith_page_part part, const char *format, ...) {
    enter(page, PARTS[part].group, part == KITH_CORNER);
    if (part == KITH_HEADING || part == KITH_SUBHEADING || part == KITH_FOLD) unfold(page);
    page->folded |= part == KITH_FOLD;
    fputs(PARTS[part].own.start, page->stream);
    page->part_end = PARTS[part].own.end;
    va_list arguments;
    va_start(arguments, format);
    write_text(page, format, arguments);
    va_end(arguments);
}

void kith_page_more(kith_page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_text(page, format, arguments);
    va_end(arguments);
}

void kith_page_bar(kith_page *page, double share) {
    kith_page_more(page, "<span class=\"bar\"><span style=\"width:%.0f%%\"></span></span>",
                   100 * share);
}

void kith_write_picture(FILE *stream, const kith_picture *picture) {
    if (picture->chart) kith_write_chart(stream, picture->chart);
    if (picture->heatmap) kith_write_heatmap(stream, picture->heatmap);
    if (picture->map) kith_write_map(stream, picture->map);
}

void kith_page_picture(kith_page *page, const kith_picture *picture) {
    enter(page, &FIGURES, false);
    kith_page_more(page, "<figure class=\"%s\">",
                   picture->chart && picture->chart->compact ? "compact" : "wide");
    kith_write_picture(page->stream, picture);
    fputs("<figcaption>", page->stream);
    page->part_end = "</figcaption></figure>\n";
}

void kith_close_page(kith_page *page) {
    enter(page, &NONE, false);
    unfold(page);
    fputs("</main>\n</body>\n</html>\n", page->stream);
}
