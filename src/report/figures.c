#include "report/figures.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "report/markup.h"

enum { FIGURE_BYTES = 96, LINE_WIDTH = 88 };

/* How a format spells the parts of a figure. */
typedef struct {
    const char *minus, *plus_minus, *strong_start, *strong_end, *plain_end;
    int decimals;
} spelling;

static const spelling PLAIN = {"-", " ±", "", "*", " ", 1};
static const spelling MARKDOWN = {"−", " ± ", "**", "**", "", 2};
static const spelling PAGE = {"−", " ± ", "", "", "", 1};
static const spelling LATEX = {"$-$", " $\\pm$ ", "\\textbf{", "}", "", 2};

static const char *spell(const kith_figure_table *table, int32_t row, int32_t column,
                         const spelling *format, char text[FIGURE_BYTES]) {
    const kith_figure *figure = &table->figures[(int64_t)row * table->columns + column];
    char margin[FIGURE_BYTES / 3] = "";
    if (!isnan(figure->margin))
        snprintf(margin, sizeof margin, "%s%.*f", format->plus_minus, format->decimals,
                 figure->margin);
    const bool negative = round(figure->value * pow(10, format->decimals)) < 0;
    if (figure->word)
        snprintf(text, FIGURE_BYTES, "%s%s", figure->word, format->plain_end);
    else
        snprintf(text, FIGURE_BYTES, "%s%s%.*f%s%s", figure->strong ? format->strong_start : "",
                 negative ? format->minus : "", format->decimals, fabs(figure->value), margin,
                 figure->strong ? format->strong_end : format->plain_end);
    return text;
}

static void write_wrapped(FILE *stream, const char *text) {
    while (*text) {
        size_t length = strlen(text);
        const char *space = length > LINE_WIDTH ? memrchr(text, ' ', LINE_WIDTH + 1) : NULL;
        if (space) length = (size_t)(space - text);
        fprintf(stream, "%.*s\n", (int)length, text);
        text += length + (space != NULL);
    }
}

void kith_write_plain_table(FILE *stream, const kith_figure_table *table) {
    char text[FIGURE_BYTES];
    int first = kith_characters(table->corner), width = 0;
    for (int32_t r = 0; r < table->rows; r++) {
        first = (int)kith_max(first, kith_characters(table->row_names[r]));
        for (int32_t c = 0; c < table->columns; c++) {
            width = (int)kith_max(width, kith_characters(spell(table, r, c, &PLAIN, text)));
            width = (int)kith_max(width, kith_characters(table->column_names[c]) + 1);
        }
    }
    write_wrapped(stream, table->caption);
    fprintf(stream, "%-*s", first, table->corner);
    for (int32_t c = 0; c < table->columns; c++)
        fprintf(stream, " %*s ", width - 1, table->column_names[c]);
    for (int32_t r = 0; r < table->rows; r++) {
        fprintf(stream, "\n%-*s", first, table->row_names[r]);
        for (int32_t c = 0; c < table->columns; c++) {
            spell(table, r, c, &PLAIN, text);
            fprintf(stream, " %*s%s", width - kith_characters(text), "", text);
        }
    }
    fputc('\n', stream);
}

void kith_write_markdown_table(FILE *stream, const kith_figure_table *table) {
    char text[FIGURE_BYTES];
    fprintf(stream, "%s\n\n| %s |", table->caption, table->corner);
    for (int32_t c = 0; c < table->columns; c++) fprintf(stream, " %s |", table->column_names[c]);
    fputs("\n|:---|", stream);
    for (int32_t c = 0; c < table->columns; c++) fputs("---:|", stream);
    for (int32_t r = 0; r < table->rows; r++) {
        fprintf(stream, "\n| %s |", table->row_names[r]);
        for (int32_t c = 0; c < table->columns; c++)
            fprintf(stream, " %s |", spell(table, r, c, &MARKDOWN, text));
    }
    fputc('\n', stream);
}

void kith_add_figure_table(kith_page *page, const kith_figure_table *table) {
    char text[FIGURE_BYTES];
    kith_page_add(page, KITH_PARAGRAPH, "%s", table->caption);
    kith_page_add(page, KITH_CORNER, "%s", table->corner);
    for (int32_t c = 0; c < table->columns; c++)
        kith_page_add(page, KITH_NUMBER_HEAD, "%s", table->column_names[c]);
    for (int32_t r = 0; r < table->rows; r++) {
        kith_page_add(page, KITH_ROW_HEAD, "%s", table->row_names[r]);
        for (int32_t c = 0; c < table->columns; c++) {
            const bool strong = table->figures[(int64_t)r * table->columns + c].strong;
            kith_page_add(page, KITH_NUMBER_CELL, strong ? "<b>%s</b>" : "%s",
                          spell(table, r, c, &PAGE, text));
        }
    }
}

static void write_latex_text(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("%&#_$", *text)) fputc('\\', stream);
        fputc(*text, stream);
    }
}

/* Plain rules, so that it needs no package. */
void kith_write_latex_table(FILE *stream, const kith_figure_table *table) {
    char text[FIGURE_BYTES];
    fputs("\\begin{table}\n\\centering\n\\caption{", stream);
    write_latex_text(stream, table->caption);
    fprintf(stream, "}\n%s\\begin{tabular}{l*{%d}{r}}\n\\hline\n",
            table->columns > 4 ? "\\scriptsize\\setlength{\\tabcolsep}{2pt}\n" : "",
            table->columns);
    write_latex_text(stream, table->corner);
    for (int32_t c = 0; c < table->columns; c++) {
        fputs(" & ", stream);
        write_latex_text(stream, table->column_names[c]);
    }
    fputs(" \\\\\n\\hline\n", stream);
    for (int32_t r = 0; r < table->rows; r++) {
        write_latex_text(stream, table->row_names[r]);
        for (int32_t c = 0; c < table->columns; c++)
            fprintf(stream, " & %s", spell(table, r, c, &LATEX, text));
        fputs(" \\\\\n", stream);
    }
    fputs("\\hline\n\\end{tabular}\n\\end{table}\n", stream);
}
