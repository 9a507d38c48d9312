/* Skip-gram on random walks: a node's vector learns to predict the nodes near it in a walk. */
#ifndef KITH_EMBED_SKIPGRAM_H
#define KITH_EMBED_SKIPGRAM_H

#include "embed/method.h"

/* A method's `embed`. */
kith_status kith_embed_walks(const kith_embed_problem *problem, kith_arena *arena,
                             kith_embedding *out, kith_error *error);

#endif
