#ifndef COTAN_OPS_ELEMENTWISE_H
#define COTAN_OPS_ELEMENTWISE_H

#include "ops/arguments.h"

/* An op on arrays and numbers. */
typedef Array (*LeafOp)(Value *const *operands, int variant);

/* Maps it over trees. Absent and plain leaves pass through, and frozen ones stay frozen. */
Value *over_trees(LeafOp op, int variant, int count, const ct_val *operands);

/* A scalar rule, with NumPy's promotion. `variant` is the ScalarOp. */
Array apply_rule(Value *const *operands, int variant);

#define UNARY_OP(name, op, variant) \
    ct_val ct_##name(ct_val v) { RETURN_VALUE(over_trees(op, variant, 1, &v)); }
#define BINARY_OP(name, op, variant) \
    ct_val ct_##name(ct_val a, ct_val b) { \
        RETURN_VALUE(over_trees(op, variant, 2, (ct_val[]){a, b})); \
    }

#endif
