#include "graph/primitives.h"

static const Primitive reduce_primitive;

static ScalarOp op_of(const Node *node) { return (ScalarOp)node->parameters[0]; }
static AxisSet axes_of(const Node *node) { return (AxisSet)node->parameters[1]; }

Node *reduce(ScalarOp op, Node *node, AxisSet axes) {
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (node->shape.dims[axis] == 1)
            axes &= ~only_axis(axis);
    if (!axes)
        return node;
    if (dtype_is(node->dtype, KIND_HALF))
        return cast(reduce(op, cast(node, CT_F32), axes), node->dtype);
    Shape shape = shape_reduced(node->shape, axes, true);
    if (node->size == 0)
        return broadcast_to(constant_element(node->dtype, op_identity(op, node->dtype)), shape);
    return node_new(
        &(NodeSpec){&reduce_primitive, node->dtype, shape, INPUTS(node), PARAMETERS(op, axes)});
}

Node *sum_to(Node *node, Shape shape) {
    int extra = node->shape.rank - shape.rank;
    AxisSet axes = 0;
    for (int axis = 0; axis < node->shape.rank; axis++)
        if (axis < extra || shape.dims[axis - extra] == 1)
            axes |= only_axis(axis);
    return reshape(reduce(OP_ADD, node, axes), shape);
}

/* Each partial is the product of the elements before and after, and so exact beside zeros. */
static Node *product_tangent(Node *node, Node *tangent, AxisSet axes) {
    for (int axis = 0; axis < node->shape.rank; axis++) {
        if (!has_axis(axes, axis))
            continue;
        int last = node->shape.rank - 1;
        Node *rows = swap_axes(node, axis, last), *one = constant(node->dtype, 1);
        Node *others = binary(OP_CHAIN, shifted(cumulative(OP_MUL, rows), one),
                              reversed(shifted(cumulative(OP_MUL, reversed(rows)), one)));
        tangent = reduce(OP_ADD, binary(OP_CHAIN, tangent, swap_axes(others, axis, last)),
                         only_axis(axis));
        node = reduce(OP_MUL, node, only_axis(axis));
    }
    return tangent;
}

static Node *reduce_jvp(Jvp *jvp) {
    Node *node = jvp->node, *tangent = jvp->tangents[0];
    AxisSet axes = axes_of(node);
    if (op_of(node) == OP_ADD)
        return reduce(OP_ADD, tangent, axes);
    if (op_of(node) == OP_MUL)
        return product_tangent(cast(node->inputs[0], tangent->dtype), tangent, axes);
    Node *extreme = binary(OP_EQUAL, node->inputs[0], node);
    Node *ties = reduce(OP_ADD, cast(extreme, tangent->dtype), axes);
    /* A NaN equals nothing, so it has no ties, and its share is NaN too. */
    Node *share = binary(OP_DIV, cast(extreme, tangent->dtype), ties);
    return reduce(OP_ADD, binary(OP_CHAIN, tangent, share), axes);
}

static void reduce_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    if (op_of(node) != OP_ADD)
        fail_not_linear("a reduction that is not a sum");
    accumulate(sums[0], broadcast_to(cotangent, node->inputs[0]->shape));
}

static Node *reduce_batch(const Batch *batch) {
    return reduce(op_of(batch->node), batch->inputs[0], axes_of(batch->node) << 1);
}

static const Primitive reduce_primitive = {.name = "reduce",
                                           .form = FORM_REDUCE,
                                           .jvp = reduce_jvp,
                                           .transpose = reduce_transpose,
                                           .batch = reduce_batch};
