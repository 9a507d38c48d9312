/* A step's block of rows, as the sparse kernels take it. */
#ifndef KITH_NN_OPS_LINK_BLOCKS_H
#define KITH_NN_OPS_LINK_BLOCKS_H

#include "kernels/sparse.h"
#include "nn/op.h"

/* The links that the block's rows read. */
static inline kith_link_block kith_links_read(const kith_call *call) {
    const kith_links *links = call->op->links;
    return (kith_link_block){.rows = call->end - call->begin,
                             .offsets = links->offsets + call->begin,
                             .others = links->sources};
}

/* The links through which the operation read the block's rows. */
static inline kith_link_block kith_links_read_by(const kith_call *call) {
    kith_link_block links = call->op->links->readers;
    links.rows = call->end - call->begin;
    links.offsets += call->begin;
    links.limit = call->op->rows;
    return links;
}

#endif
