/* Kernels over the links of a block of rows. Backward kernels add to the gradient. */
#ifndef KITH_KERNELS_SPARSE_H
#define KITH_KERNELS_SPARSE_H

#include "base/matrix.h"
#include "kernels/cpu.h"

/* Kernels look this far ahead in a list of links, which must be that much longer than it needs. */
enum { KITH_LINKS_AHEAD = 8 };

/* For each row of a block, the rows at the other end of its links. */
typedef struct {
    int32_t rows;
    const int64_t *offsets; /* from the block's first row */
    const int32_t *others;
    /* NULL: a per-link matrix holds the block's links, in order. Otherwise it holds all links, and
     * this says where each is. */
    const int32_t *numbers;
    int32_t limit; /* not 0: a row's list ends at the first other row from this one on */
} kith_link_block;

/* How heads lie in a row: head h has `width` columns from h x step. A step of 0 shares them. */
typedef struct {
    int32_t count, width;
    int32_t own_step, other_step;
} kith_heads;

typedef struct {
    /* For each row and head: own (+)= the sum over its links of weight[link][head] x other. Heads
     * that share the own row's columns add up. */
    void (*gather)(const kith_link_block *links, const kith_heads *heads,
                   const kith_matrix *weights, const kith_matrix *others, const kith_matrix *own,
                   bool accumulate);
    /* For each link and head: dots += own . other. */
    void (*dots)(const kith_link_block *links, const kith_heads *heads, const kith_matrix *own,
                 const kith_matrix *others, const kith_matrix *dots);

    /* The rest take per-link matrices whose stride is a multiple of four. */

    /* For each row: sums += the sum of its links' values. */
    void (*sum_links)(const kith_link_block *links, const kith_matrix *values,
                      const kith_matrix *sums);
    /* For each link: values += own, and its other row of `others` unless that is NULL. */
    void (*add_ends)(const kith_link_block *links, const kith_matrix *own,
                     const kith_matrix *others, const kith_matrix *values);
    /* y (+)= x times a factor for each link. */
    void (*scale_links)(const kith_matrix *x, const float *factors, const kith_matrix *y,
                        bool accumulate);
    /* Over each row's links, column by column. */
    void (*softmax)(const kith_link_block *links, const kith_matrix *x, const kith_matrix *y);
    void (*softmax_backward)(const kith_link_block *links, const kith_matrix *y,
                             const kith_matrix *dy, const kith_matrix *dx);
} kith_sparse_kernels;

KITH_DECLARE_KERNELS(sparse)

#endif
