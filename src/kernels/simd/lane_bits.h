/* From comparisons of vectors to lists of the lanes that passed. */
#ifndef KITH_KERNELS_SIMD_LANE_BITS_H
#define KITH_KERNELS_SIMD_LANE_BITS_H

#include "kernels/simd/vector.h"

/* One bit for each lane where a <= b. */
static inline uint64_t at_most(vector a, vector b) {
#if LANES == 16
    return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
#elif LANES == 8
    return (uint64_t)_mm256_movemask_ps((vector)(a <= b));
#else
    const int_vector bits = (a <= b) & (int_vector){1, 2, 4, 8};
    return (uint64_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#endif
}

static inline int32_t list_bits(uint64_t bits, int32_t first, int32_t *list, int32_t count) {
    for (; bits; bits &= bits - 1) list[count++] = first + __builtin_ctzll(bits);
    return count;
}

#endif
