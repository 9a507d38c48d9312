/* Rows as 8-bit codes, whose products come four times as fast as those of floats.
 *
 * A code is a row, stretched to a fixed length and rounded. That length keeps
 * every product within 16 bits, and its error near 0.25% of the product of the two rows' lengths.
 * Codes only choose the pairs that are then measured as kernels/distance.h does. */
#ifndef KITH_KERNELS_CODES_H
#define KITH_KERNELS_CODES_H

#include "base/matrix.h"
#include "kernels/cpu.h"

/* A sheet is this many members' codes, in KITH_SHEET x stride bytes. Its layout is the same at
 * every CPU level. */
enum { KITH_SHEET = 32 };

/* Queries are screened this many at a time. */
enum { KITH_QUERY_GROUP = 4 };

/* Between rows with missing cells, a distance takes three products instead of one. */
enum { KITH_GAP_PLANES = 3 };

typedef struct {
    float norms[KITH_SHEET]; /* squared. NaN: no member */
    float units[KITH_SHEET]; /* what 1 in a code stands for */
} kith_sheet_figures;

typedef struct {
    uint32_t *words; /* the caller's: stride / 2 for each plane */
    float reach;     /* the caller's: members within this distance are wanted */
    float norm, unit, gap_unit;
    int16_t offset;
} kith_coded_query;

typedef struct {
    int32_t stride;
    const uint8_t *sheet; /* with gaps, as unfold() left it */
    const kith_sheet_figures *figures;
    const float *member_reach; /* NULL, or each member's own reach. Not with gaps */
    int32_t count;
    kith_coded_query *const *queries; /* repeat one to fill the last group */
} kith_sheet_screen;

/* `scratch` holds a row. A NaN in a row is a missing cell. */
typedef struct {
    void (*code_member)(int32_t stride, const float *row, float *scratch, uint8_t *sheet,
                        kith_sheet_figures *figures, int32_t lane);
    void (*code_query)(int32_t stride, const float *row, float *scratch, kith_coded_query *query);
    /* Makes members of up to KITH_SHEET queries without gaps. */
    void (*make_sheet)(int32_t stride, kith_coded_query *const *queries, int32_t count,
                       uint8_t *sheet, kith_sheet_figures *figures);
    /* Lists query * KITH_SHEET + lane for the pairs that seem to lie within the reach of either,
     * by squared distance, and returns how many. */
    int32_t (*screen)(const kith_sheet_screen *screen, int32_t *hits);

    /* The same by the mean squared difference over shared columns. The reach is part of the code,
     * and counts as it was then. */
    void (*code_gapped_query)(int32_t columns, const float *row, float *scratch,
                              kith_coded_query *query);
    void (*unfold)(int32_t stride, const uint8_t *sheet, uint8_t *planes);
    int32_t (*screen_gapped)(const kith_sheet_screen *screen, int32_t *hits);
} kith_codes_kernels;

KITH_DECLARE_KERNELS(codes)

#endif
