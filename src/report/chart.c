#include "report/chart.h"

#include <math.h>

#include "base/numbers.h"
#include "report/markup.h"
#include "report/palette.h"

/* In pixels. The plot's corner is at LEFT, TOP. */
enum { LEFT = 62, TOP = 62, BELOW = 52, LEGEND_STEP = 20, SAMPLE = 38, LETTER = 8 };

typedef struct {
    int width, height, inset; /* of the plot, and the room beside its outermost points */
    int legend_x, legend_y;
    int steps; /* between round ticks, at most */
} layout;

static const layout FULL = {480, 360, 22, LEFT + 480 + 16, TOP + 8, 8};
static const layout COMPACT = {240, 240, 0, 16, TOP + 240 + BELOW + 12, 5};

/* The lengths of these lists and of the colours' share no factor, so two series of one colour
 * differ in both other ways. */
static const char *const DASHES[] = {"none", "7 3", "2 3"};
static const char *const MARKERS[] = {"m-3.8 0a3.8 3.8 0 1 0 7.6 0a3.8 3.8 0 1 0-7.6 0z",
                                      "m-3.3-3.3h6.6v6.6h-6.6z", "m0-4.6l4.4 7.6h-8.8z",
                                      "m0-4.8l4.4 4.8l-4.4 4.8l-4.4-4.8z", "m0 4.6l4.4-7.6h-8.8z"};

typedef struct {
    const kith_chart_axis *axis;
    double low, high, step; /* after any logarithm */
    double start, length;   /* in pixels */
} scale;

static const layout *layout_of(const kith_chart *chart) {
    return chart->compact ? &COMPACT : &FULL;
}

static double warp(const kith_chart_axis *axis, double value) {
    return axis->logarithmic ? log(value) : value;
}

static double place(const scale *s, double value) {
    if (s->high == s->low) return s->start + s->length / 2;
    return s->start + s->length * (warp(s->axis, value) - s->low) / (s->high - s->low);
}

static double foot_of(const kith_point *point) {
    return point->y - fmax(point->below, 0);
}

static double head_of(const kith_point *point) {
    return point->y + fmax(point->above, 0);
}

static void round_outwards(scale *s, int steps) {
    const double slack = 1e-9; /* so that a sum's last bit adds no step */
    const double rough = (s->high > s->low ? s->high - s->low : 1) / steps * (1 - slack);
    const double power = pow(10, floor(log10(rough))), digit = rough / power;
    s->step = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    s->low = floor(s->low / s->step + slack) * s->step;
    s->high = ceil(s->high / s->step - slack) * s->step;
}

static scale fit_scale(const kith_chart *chart, bool upright) {
    const layout *frame = layout_of(chart);
    scale s = {.axis = upright ? &chart->y : &chart->x, .low = INFINITY, .high = -INFINITY};
    s.start = upright ? TOP + frame->height : LEFT + frame->inset;
    s.length = upright ? -frame->height : frame->width - 2 * frame->inset;
    for (int32_t i = 0; i < chart->series_count; i++)
        for (int32_t p = 0; p < chart->series[i].count; p++) {
            const kith_point *point = &chart->series[i].points[p];
            s.low = fmin(s.low, warp(s.axis, upright ? foot_of(point) : point->x));
            s.high = fmax(s.high, warp(s.axis, upright ? head_of(point) : point->x));
        }
    if (s.axis->tick_count == 0) round_outwards(&s, frame->steps);
    return s;
}

static void write_ticks(FILE *stream, const layout *frame, const scale *s, bool upright) {
    const kith_chart_axis *axis = s->axis;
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
            kith_markup(stream,
                        "<path d=\"M%d %.1fh%d\" stroke=\"#e2e2e2\"/>\n"
                        "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%s</text>\n",
                        LEFT, at, frame->width, LEFT - 7, at + 4, label);
        } else if (at - half_width > last_end) {
            kith_markup(stream,
                        "<path d=\"M%.1f %dv5\" stroke=\"#444\"/>\n"
                        "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                        at, TOP + frame->height, at, TOP + frame->height + 20, label);
            last_end = at + half_width + 2;
        }
    }
}

static void open_line(FILE *stream, const kith_series *series, int32_t style) {
    kith_markup(stream,
                "<g stroke=\"%s\" fill=\"none\" stroke-width=\"%g\">\n"
                "<path stroke-dasharray=\"%s\" d=\"",
                series->guide ? "#777" : kith_distinct_colour(style), series->guide ? 1.1 : 1.6,
                DASHES[style % KITH_COUNT(DASHES)]);
}

static bool is_marked(const kith_series *series) {
    return !series->bare && !series->guide;
}

/* Once the shapes run out, they return hollow. */
static void write_marker(FILE *stream, int32_t style, double x, double y) {
    const bool hollow = style / KITH_COUNT(MARKERS) % 2;
    kith_markup(stream, "<path d=\"M%.1f %.1f%s\" fill=\"%s\" stroke-width=\"1.3\"/>\n", x, y,
                MARKERS[style % KITH_COUNT(MARKERS)],
                hollow ? "#fff" : kith_distinct_colour(style));
}

static void write_series(FILE *stream, const kith_chart *chart, int32_t index, const scale *x,
                         const scale *y) {
    const kith_series *series = &chart->series[index];
    /* Marked series step a little aside, so that their error bars do not hide each other. */
    const double step = fmin(4, (double)layout_of(chart)->inset / chart->series_count);
    const double aside = is_marked(series) ? step * (index - (chart->series_count - 1) / 2.0) : 0;
    open_line(stream, series, index);
    for (int32_t p = 0; p < series->count; p++)
        fprintf(stream, "%c%.1f %.1f", p ? 'L' : 'M', place(x, series->points[p].x) + aside,
                place(y, series->points[p].y));
    fputs("\"/>\n", stream);
    for (int32_t p = 0; p < series->count && is_marked(series); p++) {
        const kith_point *point = &series->points[p];
        const double at = place(x, point->x) + aside;
        if (head_of(point) > foot_of(point))
            fprintf(stream, "<path d=\"M%.1f %.1fV%.1f\" stroke-width=\"1\"/>\n", at,
                    place(y, foot_of(point)), place(y, head_of(point)));
        write_marker(stream, index, at, place(y, point->y));
    }
    fputs("</g>\n", stream);
}

static double last_value(const kith_series *series) {
    return series->points[series->count - 1].y;
}

/* A legend beside the plot lists the series in the order in which their lines end. */
static void write_legend_entry(FILE *stream, const kith_chart *chart, int32_t index) {
    const kith_series *series = &chart->series[index];
    const layout *frame = layout_of(chart);
    int32_t rank = 0;
    for (int32_t i = 0; i < chart->series_count; i++) {
        const double lead = chart->compact ? 0 : last_value(&chart->series[i]) - last_value(series);
        rank += lead > 0 || (lead == 0 && i < index);
    }
    const int y = frame->legend_y + rank * LEGEND_STEP;
    open_line(stream, series, index);
    fprintf(stream, "M%d %dh%d\"/>\n", frame->legend_x, y, SAMPLE);
    if (is_marked(series)) write_marker(stream, index, frame->legend_x + SAMPLE / 2.0, y);
    kith_markup(stream, "</g>\n<text x=\"%d\" y=\"%d\">%.36s</text>\n",
                frame->legend_x + SAMPLE + 7, y + 4, series->name);
}

static void open_chart(FILE *stream, const kith_chart *chart) {
    const layout *frame = layout_of(chart);
    const int legend = chart->series_count * LEGEND_STEP;
    int letters = 0;
    for (int32_t i = 0; i < chart->series_count; i++)
        letters = (int)kith_max(letters, kith_characters(chart->series[i].name));
    if (chart->compact)
        kith_open_svg(stream, LEFT + frame->width + 18, frame->legend_y + legend - 6,
                      frame->legend_x, chart->title, chart->subtitle);
    else
        kith_open_svg(stream, frame->legend_x + SAMPLE + 16 + letters * LETTER,
                      TOP + (int)kith_max(frame->height, legend) + BELOW, LEFT, chart->title,
                      chart->subtitle);
}

void kith_write_chart(FILE *stream, const kith_chart *chart) {
    const layout *frame = layout_of(chart);
    const scale x = fit_scale(chart, false), y = fit_scale(chart, true);
    open_chart(stream, chart);
    write_ticks(stream, frame, &y, true);
    write_ticks(stream, frame, &x, false);
    kith_markup(
        stream,
        "<path d=\"M%d %dv%dh%d\" fill=\"none\" stroke=\"#444\"/>\n"
        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n"
        "<text x=\"%d\" y=\"22\" text-anchor=\"middle\" transform=\"rotate(-90)\">%s</text>\n",
        LEFT, TOP, frame->height, frame->width, LEFT + frame->width / 2, TOP + frame->height + 42,
        chart->x.title, -(TOP + frame->height / 2), chart->y.title);
    for (int32_t i = 0; i < chart->series_count; i++) {
        write_series(stream, chart, i, &x, &y);
        write_legend_entry(stream, chart, i);
    }
    fputs("</svg>\n", stream);
}
