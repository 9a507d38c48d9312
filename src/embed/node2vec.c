/* node2vec (Grover and Leskovec 2016): skip-gram on walks that p and q bias. */
#include "embed/skipgram.h"

const kith_embed_method kith_embed_node2vec = {
    .name = "node2vec",
    .summary = "skip-gram on walks that --p and --q keep near or send far",
    .takes_directed = true,
    .embed = kith_embed_walks};
