/* The network of DHNE (Tu et al. 2018).
 *
 * A node's input is its row of the clique expansion. Each column has an autoencoder, whose code is
 * the embedding, and a hidden layer over a tuple's codes tells true tuples from false ones. Only
 * the inputs that are not 0 are encoded and decoded. */
#ifndef KITH_HYPER_DHNE_NETWORK_H
#define KITH_HYPER_DHNE_NETWORK_H

#include "hyper/method.h"
#include "kernels/sparse_product.h"
#include "kernels/tuples.h"

/* Parameters, with RMSprop's mean squared gradients. */
typedef struct {
    kith_matrix values, squares;
} kith_dhne_weights;

typedef struct {
    const kith_hypergraph *graph;
    /* Nodes x inputs. Column c's autoencoder has an input for each node of the other columns, and
     * the inputs of all columns are numbered in one range. */
    kith_sparse_matrix inputs;
    kith_dhne_weights encoder, decoder; /* inputs x dimensions */
    kith_dhne_weights decoder_bias;     /* 1 x inputs */
    kith_dhne_weights encoder_bias;     /* columns x dimensions */
    kith_dhne_weights joint;            /* (columns x dimensions) x hidden */
    kith_dhne_weights head;             /* one row: a kith_dhne_head */
    struct kith_dhne_work *work;        /* of its training */
} kith_dhne;

static inline int32_t kith_dhne_input_count(const kith_node_ranges *ranges, int32_t column) {
    return kith_node_count(ranges) - kith_column_size(ranges, column);
}

static inline kith_dhne_head *kith_dhne_head_of(const kith_dhne *net) {
    return (kith_dhne_head *)net->head.values.values;
}

/* to = the row of `a` times x. */
static inline void kith_multiply_sparse_row(const kith_sparse_matrix *a, int32_t row,
                                            const kith_matrix *x, float *to) {
    const kith_sparse_matrix one = {1, a->columns, a->offsets + row, a->indices, a->values};
    kith_sparse_product()->multiply(&one, 0, 1, x, &(kith_matrix){1, x->columns, x->stride, to});
}

/* With random weights. It lives in `arena`. */
kith_status kith_start_dhne(const kith_hyper_problem *problem, kith_arena *arena, kith_dhne *net,
                            kith_error *error);

/* A node's code, from its row of `inputs`. */
void kith_dhne_encode(const kith_dhne *net, const kith_sparse_matrix *inputs, int32_t column,
                      int32_t node, float *code);

/* What each of some codes of one column adds to the hidden layer. */
void kith_dhne_shares(const kith_dhne *net, int32_t column, kith_matrix codes, float *shares);

/* The network as it now is. Check arena->failed. */
kith_hyper_model kith_dhne_model(const kith_dhne *net, kith_arena *arena);

#endif
