/* The choice of kernels for this CPU.
 *
 * A topic has a header here that declares a table of functions, and a source in simd/ that fills
 * it. That source is compiled once for each level. Kernels run on one thread, and never allocate.
 */
#ifndef KITH_KERNELS_CPU_H
#define KITH_KERNELS_CPU_H

#include <stdint.h>

typedef enum { KITH_CPU_PORTABLE, KITH_CPU_AVX2, KITH_CPU_AVX512 } kith_cpu;

/* The best level that the CPU has, or a lower one that the environment variable KITH_CPU names. */
kith_cpu kith_cpu_level(void);
const char *kith_cpu_level_name(void);

/* Declares kith_<topic>(), which returns this CPU's kith_<topic>_kernels. */
#ifdef __x86_64__
#define KITH_DECLARE_KERNELS(topic)                                                                \
    extern const kith_##topic##_kernels kith_##topic##_portable, kith_##topic##_avx2,              \
        kith_##topic##_avx512;                                                                     \
    static inline const kith_##topic##_kernels *kith_##topic(void) {                               \
        static const kith_##topic##_kernels *const levels[] = {                                    \
            &kith_##topic##_portable, &kith_##topic##_avx2, &kith_##topic##_avx512};               \
        return levels[kith_cpu_level()];                                                           \
    }
#else
#define KITH_DECLARE_KERNELS(topic)                                                                \
    extern const kith_##topic##_kernels kith_##topic##_portable;                                   \
    static inline const kith_##topic##_kernels *kith_##topic(void) {                               \
        return &kith_##topic##_portable;                                                           \
    }
#endif

/* Weight decay sinks values towards zero, where denormal arithmetic is many times slower. This
 * makes the calling thread treat them as zero, and returns the mode to restore. */
uint64_t kith_flush_denormals(void);
void kith_restore_float_mode(uint64_t mode);

#endif
