#include "report/chart.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"

/* In pixels. The plot's corner is at LEFT, TOP, and the legend stands to its right. */
enum { LEFT = 62, TOP = 62, WIDTH = 480, HEIGHT = 360, BELOW = 52, INSET = 22 };
enum { LEGEND = LEFT + WIDTH + 16, LEGEND_STEP = 20, SAMPLE = 38, LETTER = 8 };

/* Okabe and Ito's colours, without the yellow that vanishes on paper. The three lists' lengths
 * share no factor, so two series of one colour differ in both other ways. */
static const char *const COLOURS[] = {"#000000", "#e69f00", "#56b4e9", "#009e73",
                                      "#cc79a7", "#0072b2", "#d55e00"};
static const char *const DASHES[] = {"none", "7 3", "2 3"};
static const char *const MARKERS[] = {"m-3.8 0a3.8 3.8 0 1 0 7.6 0a3.8 3.8 0 1 0-7.6 0z",
                                      "m-3.3-3.3h6.6v6.6h-6.6z", "m0-4.6l4.4 7.6h-8.8z",
                                      "m0-4.8l4.4 4.8l-4.4 4.8l-4.4-4.8z", "m0 4.6l4.4-7.6h-8.8z"};

typedef struct {
    const kith_axis *axis;
    double low, high, step; /* after any logarithm */
    double start, length;   /* in pixels */
} scale;

static double warp(const kith_axis *axis, double value) {
    return axis->logarithmic ? log(value) : value;
}

static double place(const scale *s, double value) {
    if (s->high == s->low) return s->start + s->length / 2;
    return s->start + s->length * (warp(s->axis, value) - s->low) / (s->high - s->low);
}

static double margin_of(const kith_point *point) {
    return point->margin > 0 ? point->margin : 0;
}

static void round_outwards(scale *s) {
    const double rough = (s->high > s->low ? s->high - s->low : 1) / 8;
    const double power = pow(10, floor(log10(rough))), digit = rough / power;
    s->step = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    s->low = floor(s->low / s->step) * s->step;
    s->high = ceil(s->high / s->step) * s->step;
}

static scale fit_scale(const kith_chart *chart, bool upright) {
    scale s = {.axis = upright ? &chart->y : &chart->x, .low = INFINITY, .high = -INFINITY};
    s.start = upright ? TOP + HEIGHT : LEFT + INSET;
    s.length = upright ? -HEIGHT : WIDTH - 2 * INSET;
    for (int32_t i = 0; i < chart->series_count; i++)
        for (int32_t p = 0; p < chart->series[i].count; p++) {
            const kith_point *point = &chart->series[i].points[p];
            s.low = fmin(s.low, warp(s.axis, upright ? point->y - margin_of(point) : point->x));
            s.high = fmax(s.high, warp(s.axis, upright ? point->y + margin_of(point) : point->x));
        }
    if (s.axis->tick_count == 0) round_outwards(&s);
    return s;
}

static void write_escaped(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, stream);
    }
}

static void write_text(FILE *stream, double x, double y, const char *attributes, const char *text) {
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, attributes);
    write_escaped(stream, text);
    fputs("</text>\n", stream);
}

static void write_ticks(FILE *stream, const scale *s, bool upright) {
    const kith_axis *axis = s->axis;
    const long count =
        axis->tick_count ? axis->tick_count : lround((s->high - s->low) / s->step) + 1;
    double last_end = -INFINITY;
    for (long t = 0; t < count; t++) {
        const double value =
            axis->tick_count ? axis->ticks[t] : (round(s->low / s->step) + (double)t) * s->step;
        const double at = place(s, value);
        char label[32];
        const double half_width = snprintf(label, sizeof label, "%g", value) * LETTER / 2.0;
        if (upright) {
            fprintf(stream, "<path d=\"M%d %.1fh%d\" stroke=\"#e2e2e2\"/>\n", LEFT, at, WIDTH);
            write_text(stream, LEFT - 7, at + 4, "text-anchor=\"end\"", label);
        } else if (at - half_width > last_end) {
            fprintf(stream, "<path d=\"M%.1f %dv5\" stroke=\"#444\"/>\n", at, TOP + HEIGHT);
            write_text(stream, at, TOP + HEIGHT + 20, "text-anchor=\"middle\"", label);
            last_end = at + half_width + 2;
        }
    }
}

static void open_series(FILE *stream, int32_t style) {
    fprintf(stream, "<g stroke=\"%s\" fill=\"none\" stroke-width=\"1.6\">\n",
            COLOURS[style % KITH_COUNT(COLOURS)]);
}

static void open_line(FILE *stream, int32_t style) {
    fprintf(stream, "<path stroke-dasharray=\"%s\" d=\"", DASHES[style % KITH_COUNT(DASHES)]);
}

/* Once the shapes run out, they return hollow. */
static void write_marker(FILE *stream, int32_t style, double x, double y) {
    const bool hollow = style / KITH_COUNT(MARKERS) % 2;
    fprintf(stream, "<path d=\"M%.1f %.1f%s\" fill=\"%s\" stroke-width=\"1.3\"/>\n", x, y,
            MARKERS[style % KITH_COUNT(MARKERS)],
            hollow ? "#fff" : COLOURS[style % KITH_COUNT(COLOURS)]);
}

static void write_series(FILE *stream, const kith_chart *chart, int32_t index, const scale *x,
                         const scale *y) {
    const kith_series *series = &chart->series[index];
    /* Marked series step a little aside, so that their error bars do not hide each other. */
    const double step = fmin(4, (double)INSET / chart->series_count);
    const double aside = series->bare ? 0 : step * (index - (chart->series_count - 1) / 2.0);
    open_series(stream, index);
    open_line(stream, index);
    for (int32_t p = 0; p < series->count; p++)
        fprintf(stream, "%c%.1f %.1f", p ? 'L' : 'M', place(x, series->points[p].x) + aside,
                place(y, series->points[p].y));
    fputs("\"/>\n", stream);
    for (int32_t p = 0; p < series->count && !series->bare; p++) {
        const kith_point *point = &series->points[p];
        const double at = place(x, point->x) + aside;
        if (margin_of(point) > 0)
            fprintf(stream, "<path d=\"M%.1f %.1fV%.1f\" stroke-width=\"1\"/>\n", at,
                    place(y, point->y - point->margin), place(y, point->y + point->margin));
        write_marker(stream, index, at, place(y, point->y));
    }
    fputs("</g>\n", stream);
}

static double last_value(const kith_series *series) {
    return series->points[series->count - 1].y;
}

/* The legend lists the series in the order in which their lines end. */
static void write_legend_entry(FILE *stream, const kith_chart *chart, int32_t index) {
    const kith_series *series = &chart->series[index];
    int32_t rank = 0;
    for (int32_t i = 0; i < chart->series_count; i++) {
        const double lead = last_value(&chart->series[i]) - last_value(series);
        rank += lead > 0 || (lead == 0 && i < index);
    }
    const double y = TOP + 8 + rank * LEGEND_STEP;
    open_series(stream, index);
    open_line(stream, index);
    fprintf(stream, "M%d %.1fh%d\"/>\n", LEGEND, y, SAMPLE);
    if (!series->bare) write_marker(stream, index, LEGEND + SAMPLE / 2.0, y);
    fputs("</g>\n", stream);
    write_text(stream, LEGEND + SAMPLE + 7, y + 4, "", series->name);
}

void kith_write_chart(FILE *stream, const kith_chart *chart) {
    int64_t letters = 0;
    for (int32_t i = 0; i < chart->series_count; i++)
        letters = kith_max(letters, (int64_t)strlen(chart->series[i].name));
    const int width = LEGEND + SAMPLE + 16 + (int)letters * LETTER;
    const int height = TOP + (int)kith_max(HEIGHT, chart->series_count * LEGEND_STEP) + BELOW;
    fprintf(stream,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" "
            "font-size=\"13\" fill=\"#222\">\n<title>",
            width, height, width, height);
    write_escaped(stream, chart->title);
    fputs("</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", stream);
    write_text(stream, LEFT, 24, "font-size=\"16\" font-weight=\"bold\"", chart->title);
    write_text(stream, LEFT, 44, "font-size=\"12\" fill=\"#555\"", chart->subtitle);

    const scale x = fit_scale(chart, false), y = fit_scale(chart, true);
    write_ticks(stream, &y, true);
    write_ticks(stream, &x, false);
    fprintf(stream, "<path d=\"M%d %dv%dh%d\" fill=\"none\" stroke=\"#444\"/>\n", LEFT, TOP, HEIGHT,
            WIDTH);
    write_text(stream, LEFT + WIDTH / 2.0, TOP + HEIGHT + 42, "text-anchor=\"middle\"",
               chart->x.title);
    write_text(stream, -(TOP + HEIGHT / 2.0), 18,
               "text-anchor=\"middle\" transform=\"rotate(-90)\"", chart->y.title);
    for (int32_t i = 0; i < chart->series_count; i++) {
        write_series(stream, chart, i, &x, &y);
        write_legend_entry(stream, chart, i);
    }
    fputs("</svg>\n", stream);
}
