/* The network of DHNE (Tu et al. 2018), and one step of its training.
 *
 * A node's input is its row of the clique expansion. Each column has an autoencoder, whose code is
 * the embedding, and a hidden layer over a tuple's codes tells true tuples from false ones. Only
 * the inputs that are not 0 are encoded and decoded, and each node of a batch once. */
#ifndef KITH_HYPER_DHNE_NETWORK_H
#define KITH_HYPER_DHNE_NETWORK_H

#include "hyper/method.h"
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
    struct kith_dhne_work *work;
} kith_dhne;

/* The loss of a batch is the sum over its rows divided by this, the published batch's size. */
enum { KITH_DHNE_ROWS = 96 };

/* For batches of up to `most_rows`. Everything lives in `arena`. */
kith_status kith_start_dhne(const kith_hyper_problem *problem, int32_t most_rows, kith_arena *arena,
                            kith_dhne *net, kith_error *error);

typedef struct {
    float rate;
    float dropout; /* of the encoders' inputs, by a mask that follows from the key and the node */
    uint64_t key;
} kith_dhne_pace;

/* `truth` is 1 or 0 for each row. */
void kith_dhne_step(const kith_dhne *net, const kith_tuples *batch, const int32_t *truth,
                    kith_dhne_pace pace);

/* The network as it now is. Check arena->failed. */
kith_hyper_model kith_dhne_model(const kith_dhne *net, kith_arena *arena);

#endif
