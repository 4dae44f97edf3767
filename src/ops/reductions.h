/* Reductions that other ops are built from. They keep the reduced axes, with length 1. */
#ifndef COTAN_OPS_REDUCTIONS_H
#define COTAN_OPS_REDUCTIONS_H

#include "ops/arguments.h"

static inline ct_dtype sum_dtype(ct_dtype dtype) {
    return dtype_is(dtype, KIND_INEXACT) ? dtype : dtype_is(dtype, KIND_UNSIGNED) ? CT_U64 : CT_I64;
}

/* Along the last axis. */
Array complex_running_product(Array z);
Node *mean_over(Node *node, AxisSet axes);

/* Exponentials that cannot overflow: weights = exp(x - shift), and their total. */
typedef struct {
    Node *shift, *weights, *total;
} Exponentials;

/* `extra`, which may be NULL, is one more logit of each total. */
Exponentials exponentials(Node *x, AxisSet axes, Node *extra);
/* A total of nothing but zeros counts as 1, so that a row of -inf has derivative 0. */
Node *total_or_one(Node *total);

#endif
