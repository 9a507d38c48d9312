#include "kernels/risks.h"

#include <math.h>

#include "kernels/simd/vector.h"

#if LANES == 16
#define EXP Sleef_expd8_u10avx512f
#elif LANES == 8
#define EXP Sleef_expd4_u10avx2
#else
#define EXP Sleef_expd2_u10
#endif

enum { DOUBLES = LANES / 2 };
typedef double double_vector __attribute__((vector_size(DOUBLES * 8)));

static void softmax(int32_t count, const float *scores, double slope, const double *offsets,
                    double *risks) {
    if (count == 2) { /* too few for a vector, and which is the larger cannot be foreseen */
        const double gap =
            slope * ((double)scores[1] - scores[0]) + (offsets ? offsets[1] - offsets[0] : 0);
        const double odds = exp(-fabs(gap)), larger_risk = 1 / (1 + odds);
        risks[gap > 0] = larger_risk;
        risks[!(gap > 0)] = odds * larger_risk;
        return;
    }
    double largest = -INFINITY, sum = 0;
    for (int32_t k = 0; k < count; k++) {
        risks[k] = slope * scores[k] + (offsets ? offsets[k] : 0);
        largest = risks[k] > largest ? risks[k] : largest;
    }
    int32_t k = 0;
    for (; k + DOUBLES <= count; k += DOUBLES) {
        double_vector odds;
        memcpy(&odds, risks + k, sizeof odds);
        odds = EXP(odds - largest);
        memcpy(risks + k, &odds, sizeof odds);
    }
    for (; k < count; k++) risks[k] = risks[k] == largest ? 1 : exp(risks[k] - largest);
#pragma omp simd reduction(+ : sum)
    for (int32_t c = 0; c < count; c++) sum += risks[c];
#pragma omp simd
    for (int32_t c = 0; c < count; c++) risks[c] /= sum;
}

DEFINE_KERNELS(risks) = {softmax};
