/* Counter-based random numbers: a draw depends on its key and its number alone, so the results do
 * not change with the order of the work or the number of threads. */
#ifndef KITH_BASE_RANDOM_H
#define KITH_BASE_RANDOM_H

#include <stdint.h>

/* 64 random bits. Use them as the key of an independent stream: one for each repeat, say. */
static inline uint64_t kith_derive(uint64_t key, uint64_t number) {
    uint64_t bits = key * 0xd1342543de82ef95u + (number + 1) * 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u; /* SplitMix64's finaliser */
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return bits ^ (bits >> 31);
}

/* The key of the stream that serves one named purpose. */
uint64_t kith_derive_named(uint64_t key, const char *purpose);

/* A stream of draws. Start from {.key = key}. */
typedef struct {
    uint64_t key, drawn;
} kith_random;

double kith_uniform(kith_random *random); /* strictly between 0 and 1 */
double kith_normal(kith_random *random);
int32_t kith_below(kith_random *random, int32_t limit); /* 0 to limit - 1 */
void kith_shuffle(kith_random *random, int32_t *items, int32_t count);

#endif
