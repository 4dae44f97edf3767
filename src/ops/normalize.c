/* Ops that rescale an array by reductions of itself. */
#include "ops/reductions.h"

static Node *softmax_over(Node *node, AxisSet axes) {
    Exponentials made = exponentials(node, axes, NULL);
    return binary(OP_MUL, made.weights, unary(OP_RECIPROCAL, total_or_one(made.total)));
}

static Node *log_softmax_over(Node *node, AxisSet axes) {
    static FormulaSlot slot;
    Exponentials made = exponentials(node, axes, NULL);
    return map_formula(&slot, "c == 0 ? -inf : a - b - log(c)", node, made.shift, made.total, NULL);
}

static Node *along_axes(Node *(*function)(Node *node, AxisSet axes), Node *node,
                        const ct_axes *axes) {
    return cast(function(cast(node, working_dtype(node->dtype)), checked_axes(node, axes)),
                inexact_dtype(node->dtype));
}

ct_val ct_softmax(ct_val v, ct_axes axes) {
    RETURN_VALUE(along_axes(softmax_over, real_at(v), &axes));
}
ct_val ct_log_softmax(ct_val v, ct_axes axes) {
    RETURN_VALUE(along_axes(log_softmax_over, real_at(v), &axes));
}

static Node *normalized(Value *value, Value *scale, Value *bias, double epsilon, bool centred) {
    Value *operands[] = {value, scale ? scale : value, bias ? bias : value};
    for (int i = 0; i < COUNT_OF(operands); i++)
        real_of(operands[i]);
    if (!(epsilon >= 0))
        fail("epsilon is %g; it must be 0 or more, such as 1e-5", epsilon);
    ct_dtype dtype = inexact_dtype(common_dtype(COUNT_OF(operands), operands)),
             working = working_dtype(dtype);
    Node *x = operand_as(value, working).real;
    require_rank(x, 1, "the input");
    AxisSet last = only_axis(x->shape.rank - 1);
    if (centred)
        x = binary(OP_SUB, x, mean_over(x, last));
    x = binary(OP_MUL, x,
               unary(OP_RSQRT, with_number(OP_ADD, mean_over(unary(OP_SQUARE, x), last), epsilon)));
    if (scale)
        x = binary(OP_MUL, x, operand_fitted(scale, working, x->shape).real);
    if (bias)
        x = binary(OP_ADD, x, operand_fitted(bias, working, x->shape).real);
    return cast(x, dtype);
}

ct_val ct_layer_norm(ct_val v, ct_val scale, ct_val bias, double epsilon) {
    RETURN_VALUE(normalized(value_of(v), value_of(scale), value_of(bias), epsilon, true));
}

ct_val ct_rms_norm(ct_val v, ct_val scale, double epsilon) {
    RETURN_VALUE(normalized(value_of(v), value_of(scale), NULL, epsilon, false));
}
