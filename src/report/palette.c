#include "report/palette.h"

#include <math.h>

#include "report/markup.h"

enum { STOPS = 5, SWATCH = 10 };

/* Okabe and Ito's colours, without the yellow that vanishes on paper. */
static const char *const DISTINCT[KITH_DISTINCT_COLOURS] = {
    "#000000", "#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#0072b2", "#d55e00"};

/* The rising scale only gets darker, so that it survives black-and-white printing. */
static const uint32_t RISING[STOPS] = {0xfff8dc, 0xfcd07a, 0xee8a35, 0xb8431e, 0x571410};
static const uint32_t SIGNED[STOPS] = {0x0b4a86, 0x6aaad4, 0xfafafa, 0xf09a62, 0x9c2a0c};

const char *kith_distinct_colour(int32_t index) {
    return DISTINCT[index % KITH_DISTINCT_COLOURS];
}

static double start_of(const kith_colour_scale *scale) {
    return scale->is_signed ? -scale->limit : scale->low;
}

int32_t kith_shade_of(const kith_colour_scale *scale, double value) {
    const double place = (value - start_of(scale)) / (scale->limit - start_of(scale));
    return (int32_t)lround(fmin(fmax(place, 0), 1) * (KITH_SHADES - 1));
}

kith_colour kith_shade_colour(const kith_colour_scale *scale, int32_t shade) {
    const uint32_t *stops = scale->is_signed ? SIGNED : RISING;
    const double place = (double)shade * (STOPS - 1) / (KITH_SHADES - 1);
    const int below = (int)fmin(place, STOPS - 2);
    uint32_t mixed = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double from = stops[below] >> shift & 255, to = stops[below + 1] >> shift & 255;
        mixed |= (uint32_t)lround(from + (to - from) * (place - below)) << shift;
    }
    kith_colour colour;
    snprintf(colour.text, sizeof colour.text, "#%06x", mixed & 0xffffff);
    return colour;
}

void kith_write_colour_key(FILE *stream, const kith_colour_scale *scale, int x, int y) {
    const int width = KITH_SHADES * SWATCH;
    const double low = start_of(scale);
    kith_markup(stream, "<g transform=\"translate(%d %d)\" font-size=\"12\">", x, y);
    kith_markup(stream, "<text y=\"10\">%s</text>\n", scale->title);
    for (int32_t shade = 0; shade < KITH_SHADES; shade++)
        kith_markup(stream, "<path d=\"M%d 16h%dv12H%dz\" fill=\"%s\"/>", shade * SWATCH,
                    width - shade * SWATCH, shade * SWATCH, kith_shade_colour(scale, shade).text);
    kith_markup(stream,
                "\n<path d=\"M0 16h%dv12H0z\" fill=\"none\" stroke=\"#888\" stroke-width=\".5\"/>"
                "<text y=\"42\">%g</text><text x=\"%d\" y=\"42\" text-anchor=\"middle\">%g</text>"
                "<text x=\"%d\" y=\"42\" text-anchor=\"end\">%g</text></g>\n",
                width, low, width / 2, (low + scale->limit) / 2, width, scale->limit);
}
