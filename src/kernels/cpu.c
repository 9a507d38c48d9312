#include "kernels/cpu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#ifdef __x86_64__
#include <xmmintrin.h>

static kith_cpu best_level(void) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return KITH_CPU_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        return KITH_CPU_AVX512;
    return KITH_CPU_AVX2;
}

uint64_t kith_flush_denormals(void) {
    enum { FLUSH_RESULTS = 0x8000, FLUSH_INPUTS = 0x40 };
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | FLUSH_RESULTS | FLUSH_INPUTS);
    return mode;
}

void kith_restore_float_mode(uint64_t mode) {
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

static kith_cpu best_level(void) {
    return KITH_CPU_PORTABLE;
}

uint64_t kith_flush_denormals(void) {
    enum { FLUSH_TO_ZERO = 1 << 24 };
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    kith_restore_float_mode(mode | FLUSH_TO_ZERO);
    return mode;
}

void kith_restore_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#else
#error "kith builds for x86-64 and 64-bit Arm"
#endif

static const char *const level_names[] = {"portable", "avx2", "avx512"};

static kith_cpu choose_level(void) {
    const kith_cpu best = best_level();
    const char *wanted = getenv("KITH_CPU");
    for (kith_cpu level = KITH_CPU_PORTABLE; wanted && level < best; level++)
        if (strcmp(wanted, level_names[level]) == 0) return level;
    return best;
}

kith_cpu kith_cpu_level(void) {
    static atomic_int chosen = -1; /* threads that race here all store the same value */
    int level = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (level < 0) {
        level = (int)choose_level();
        atomic_store_explicit(&chosen, level, memory_order_relaxed);
    }
    return (kith_cpu)level;
}

const char *kith_cpu_level_name(void) {
    return level_names[kith_cpu_level()];
}
