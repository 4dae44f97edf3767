/* Complex ops, as formulas on real parts. Derivatives then follow from the real rules. */
#ifndef COTAN_OPS_COMPLEX_H
#define COTAN_OPS_COMPLEX_H

#include "scalar/rules.h"
#include "value/value.h"

/* On parts of one floating dtype. One of two operands may be real. Fails for an op that has no
 * complex meaning. */
Array complex_op(ScalarOp op, Array z, Array w);
/* `product` must be bilinear. Either operand may be real. */
Array complex_product(Node *(*product)(Node *a, Node *b), Array z, Array w);

#endif
