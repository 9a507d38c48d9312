#include "report/map.h"

#include <math.h>

#include "report/markup.h"

/* In pixels. */
enum { LEFT = 36, TOP = 58, WIDTH = 600, HEIGHT = 420, INSET = 20, KEY = 100, KIND_WIDTH = 200 };
enum { SMALLEST_LETTERED = 6, SMALLEST_DOT = 3 };

static double x_of(const kith_map *map, int32_t group) {
    return LEFT + INSET + map->layout->places[group][0] * (WIDTH - 2 * INSET);
}

static double y_of(const kith_map *map, int32_t group) {
    return TOP + HEIGHT - INSET - map->layout->places[group][1] * (HEIGHT - 2 * INSET);
}

static void write_dot(FILE *stream, double x, double y, double radius, const char *colour) {
    fprintf(stream,
            "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\" stroke=\"#333\" "
            "stroke-width=\"%s\"/>\n",
            x, y, radius, colour, radius < SMALLEST_LETTERED ? ".2" : ".7");
}

/* A kind has a letter as well as a colour, for black-and-white printing. A number would be taken
 * for the name of a class. */
static void write_kind(FILE *stream, double x, double y, double radius, int32_t kind) {
    write_dot(stream, x, y, radius, kind < 0 ? "#ddd" : kith_distinct_colour(kind + 1));
    if (kind < 0 || radius < SMALLEST_LETTERED) return;
    fprintf(stream,
            "<text x=\"%.1f\" y=\"%.1f\" font-size=\"10\" text-anchor=\"middle\">%c</text>\n", x,
            y + 3.5, 'A' + kind);
}

static void write_key(FILE *stream, const kith_map *map, int top, bool lettered) {
    if (map->kind_count == 0) kith_write_colour_key(stream, &map->scale, LEFT, top);
    for (int32_t kind = 0; kind < map->kind_count; kind++) {
        const int x = LEFT + kind % 3 * KIND_WIDTH, y = top + 12 + kind / 3 * 22;
        write_kind(stream, x + 8, y, lettered ? 8 : SMALLEST_LETTERED - 0.5, kind);
        kith_markup(stream, "<text x=\"%d\" y=\"%d\">%.24s</text>\n", x + 22, y + 4,
                    map->kinds[kind]);
    }
}

void kith_write_map(FILE *stream, const kith_map *map) {
    const kith_group_layout *layout = map->layout;
    kith_open_svg(stream, LEFT + WIDTH + 16, TOP + HEIGHT + KEY, LEFT, map->title, map->subtitle);
    fprintf(stream, "<path d=\"M%d %dh%dv%dH%dz\" fill=\"none\" stroke=\"#ccc\"/>\n", LEFT, TOP,
            WIDTH, HEIGHT, LEFT);
    if (map->x_title)
        kith_markup(
            stream,
            "<g text-anchor=\"middle\" font-size=\"12\"><text x=\"%d\" y=\"%d\">%.80s →</text>"
            "<text x=\"%d\" y=\"%d\" transform=\"rotate(-90)\">%.60s →</text></g>\n",
            LEFT + WIDTH / 2, TOP + HEIGHT + 20, map->x_title, -(TOP + HEIGHT / 2), LEFT - 10,
            map->y_title);
    fputs("<path fill=\"none\" stroke=\"#b9bec4\" d=\"M0 0", stream);
    for (int32_t link = 0; link < layout->link_count; link++) {
        const int32_t *ends = layout->links[link];
        fprintf(stream, "M%.1f %.1fL%.1f %.1f", x_of(map, ends[0]), y_of(map, ends[0]),
                x_of(map, ends[1]), y_of(map, ends[1]));
    }
    fputs("\"/>\n", stream);
    const double radius = fmin(fmax(80 / sqrt(layout->count), SMALLEST_DOT), 14);
    for (int32_t group = 0; group < layout->count; group++) {
        const double x = x_of(map, group), y = y_of(map, group), value = map->values[group];
        if (map->kind_count)
            write_kind(stream, x, y, radius, (int32_t)value);
        else
            write_dot(stream, x, y, radius,
                      kith_shade_colour(&map->scale, kith_shade_of(&map->scale, value)).text);
    }
    write_key(stream, map, TOP + HEIGHT + 40, radius >= SMALLEST_LETTERED);
    fputs("</svg>\n", stream);
}
