#include "report/heatmap.h"

#include <math.h>

#include "base/numbers.h"
#include "report/markup.h"

/* In pixels. Beside the cells lie the groups' bands, and beyond those the trees. */
enum { MARGIN = 16, TREE = 64, BAND = 18, WIDTH = 560, KEY = 72, LONGEST_NAME = 40 };
enum { LEFT = MARGIN + TREE + BAND, TOP = 60 + TREE + BAND, ROOMY_ROWS = 50 };

/* A side as it lies on the picture: x runs along it, and y away from the cells. */
typedef struct {
    const kith_heatmap_side *side;
    double step; /* pixels for each leaf */
    bool upright;
} edge;

typedef struct {
    double place, height, leaves;
} node;

static int32_t leaves_in_runs(const kith_heatmap_side *side) {
    int32_t leaves = 0;
    for (int32_t run = 0; run < side->count; run++) leaves += side->sizes[run];
    return leaves;
}

static void place_leaves(const edge *along, node *nodes) {
    const kith_heatmap_side *side = along->side;
    for (int32_t leaf = 0; leaf < side->tree->leaves; leaf++) nodes[leaf] = (node){0};
    for (int32_t run = 0, placed = 0; run < side->count; run++)
        for (int32_t i = 0; i < side->sizes[run]; i++)
            nodes[side->tree->order[side->firsts[run] + i]] =
                (node){(placed++ + 0.5) * along->step, 0, 1};
}

/* Fills the merges' nodes. With a stream, it draws them too. Returns the greatest height. */
static double join_nodes(const kith_heatmap_side *side, node *nodes, FILE *stream, double scale) {
    const kith_dendrogram *tree = side->tree;
    double highest = 0;
    for (int32_t m = 0; m < tree->leaves - 1; m++) {
        const kith_merge *merge = &tree->merges[m];
        const node a = nodes[merge->left], b = nodes[merge->right];
        const double leaves = a.leaves + b.leaves;
        node *joined = &nodes[tree->leaves + m];
        if (fmin(a.leaves, b.leaves) < side->least) {
            *joined = a.leaves > b.leaves ? a : b;
            if (joined->height == 0 && leaves > 0) /* a twig that is drawn as one line */
                joined->place = (a.place * a.leaves + b.place * b.leaves) / leaves;
            joined->leaves = leaves;
            continue;
        }
        *joined = (node){(a.place + b.place) / 2, merge->height, leaves};
        highest = merge->height;
        if (stream)
            fprintf(stream, "M%.1f %.1fV%.1fH%.1fV%.1f", a.place, scale * a.height,
                    scale * merge->height, b.place, scale * b.height);
    }
    return highest;
}

static void write_tree(FILE *stream, const edge *along) {
    node *nodes = (node *)along->side->scratch;
    place_leaves(along, nodes);
    const double highest = join_nodes(along->side, nodes, NULL, 0);
    if (highest <= 0) return;
    fprintf(stream, "<path class=\"tree\" fill=\"none\" stroke=\"#444\" stroke-width=\".8\" ");
    if (along->upright)
        fprintf(stream, "transform=\"matrix(0 1 -1 0 %d %d)\" d=\"", LEFT - BAND, TOP);
    else
        fprintf(stream, "transform=\"matrix(1 0 0 -1 %d %d)\" d=\"", LEFT, TOP - BAND);
    join_nodes(along->side, nodes, stream, TREE / highest);
    fputs("\"/>\n", stream);
}

/* Groups of rows have letters, and groups of columns have numbers. */
static void write_band(FILE *stream, bool upright, int32_t group, double start, double length,
                       double across) {
    const double thick = BAND - 4, x = upright ? LEFT - BAND + 2 : LEFT + start,
                 y = upright ? TOP + start : TOP - BAND + 2;
    const double width = upright ? thick : length, height = upright ? length : thick;
    fprintf(stream, "<path d=\"M%.1f %.1fh%.1fv%.1fH%.1fz\" fill=\"%s\"/>", x, y, width, height, x,
            group % 2 ? "#c4c9ce" : "#e6e8ea");
    if (start > 0)
        fprintf(stream, "<path d=\"M%.1f %.1f%c%.1f\" stroke=\"#222\"/>", x, y, upright ? 'h' : 'v',
                across + BAND - 2);
    if (length < 10) return;
    fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"middle\" font-size=\"11\">",
            x + width / 2, y + height / 2 + 4);
    if (upright)
        fprintf(stream, "%c</text>\n", 'A' + group % 26);
    else
        fprintf(stream, "%s%d</text>\n", length > 56 ? "Group " : "", group + 1);
}

static void write_bands(FILE *stream, const edge *along, double across) {
    const kith_heatmap_side *side = along->side;
    for (int32_t run = 0, start = 0, end = 0; run < side->count; run++) {
        end += side->sizes[run];
        if (run + 1 < side->count && side->groups[run + 1] == side->groups[run]) continue;
        write_band(stream, along->upright, side->groups[run], start * along->step,
                   (end - start) * along->step, across);
        start = end;
    }
}

static int32_t shade_at(const kith_heatmap *heatmap, int32_t row, int32_t column) {
    return kith_shade_of(&heatmap->scale, heatmap->values[column * heatmap->rows.count + row]);
}

/* One path for each shade, in units of leaves. */
static void draw_cells(FILE *stream, const kith_heatmap *heatmap, double across, double down) {
    fprintf(stream, "<g transform=\"matrix(%g 0 0 %g %d %d)\" shape-rendering=\"crispEdges\">\n",
            across, down, LEFT, TOP);
    for (int32_t shade = 0; shade < KITH_SHADES; shade++) {
        fprintf(stream, "<path fill=\"%s\" d=\"M0 0",
                kith_shade_colour(&heatmap->scale, shade).text);
        for (int32_t column = 0, x = 0; column < heatmap->columns.count; column++) {
            const int32_t size = heatmap->columns.sizes[column];
            for (int32_t row = 0; row < heatmap->rows.count; row++)
                if (shade_at(heatmap, row, column) == shade)
                    fprintf(stream, "M%d %dh%dv1H%dz", x, row, size, x);
            x += size;
        }
        fputs("\"/>\n", stream);
    }
    fputs("</g>\n", stream);
}

/* A letter for each cell's shade, row by row. */
static void list_cells(FILE *stream, const kith_heatmap *heatmap, int height) {
    fprintf(stream,
            "<image id=\"cells\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" "
            "preserveAspectRatio=\"none\" data-columns=\"%d\" data-colours=\"",
            LEFT, TOP, WIDTH, height, heatmap->columns.count);
    for (int32_t shade = 0; shade < KITH_SHADES; shade++)
        fputs(kith_shade_colour(&heatmap->scale, shade).text, stream);
    fputs("\" data-shades=\"", stream);
    for (int32_t row = 0; row < heatmap->rows.count; row++)
        for (int32_t column = 0; column < heatmap->columns.count; column++)
            fputc('a' + shade_at(heatmap, row, column), stream);
    fputs("\"/>\n", stream);
}

void kith_write_heatmap(FILE *stream, const kith_heatmap *heatmap) {
    const int32_t count = heatmap->rows.count;
    const int step = count <= ROOMY_ROWS ? 15 : 11, font = count <= ROOMY_ROWS ? 12 : 10;
    const int height = count * step;
    const edge rows = {&heatmap->rows, step, true},
               columns = {&heatmap->columns, (double)WIDTH / leaves_in_runs(&heatmap->columns)};
    int letters = 0;
    for (int32_t row = 0; row < count; row++)
        letters = (int)kith_max(letters, kith_characters(heatmap->row_names[row]));
    const int names = (int)kith_min(letters, LONGEST_NAME + 1) * font * 3 / 5;
    kith_open_svg(stream, LEFT + WIDTH + names + MARGIN, TOP + height + KEY, MARGIN, heatmap->title,
                  heatmap->subtitle);
    if (heatmap->painted)
        list_cells(stream, heatmap, height);
    else
        draw_cells(stream, heatmap, columns.step, step);
    write_tree(stream, &rows);
    write_tree(stream, &columns);
    write_bands(stream, &rows, WIDTH);
    write_bands(stream, &columns, height);
    for (int32_t row = 0; row < count; row++)
        kith_markup(stream, "<text x=\"%d\" y=\"%.1f\" font-size=\"%d\">%.40s</text>\n",
                    LEFT + WIDTH + 6, TOP + (row + 0.5) * step + font / 3.0, font,
                    heatmap->row_names[row]);
    kith_write_colour_key(stream, &heatmap->scale, LEFT, TOP + height + 16);
    fputs("</svg>\n", stream);
}
