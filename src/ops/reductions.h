/* Reductions that other ops are built from. They keep the reduced axes, with length 1. */
#ifndef COTAN_OPS_REDUCTIONS_H
#define COTAN_OPS_REDUCTIONS_H

#include "ops/arguments.h"

Node *mean_over(Node *node, AxisSet axes);
/* The maximum, as a constant to subtract before exp; 0 where that is not finite. */
Node *exponent_shift(Node *node, AxisSet axes);
Node *softmax_over(Node *node, AxisSet axes);

#endif
