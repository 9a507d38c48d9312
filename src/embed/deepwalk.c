/* DeepWalk (Perozzi, Al-Rfou and Skiena 2014): skip-gram on walks that step by weight alone. */
#include "embed/skipgram.h"

static kith_status embed(const kith_embed_problem *problem, kith_arena *arena, kith_embedding *out,
                         kith_error *error) {
    kith_embed_problem unbiased = *problem;
    unbiased.settings.p = unbiased.settings.q = 1;
    return kith_embed_walks(&unbiased, arena, out, error);
}

const kith_embed_method kith_embed_deepwalk = {.name = "deepwalk",
                                               .summary = "skip-gram on random walks",
                                               .takes_directed = true,
                                               .embed = embed};
