#include "ops/reductions.h"

#include <math.h>

typedef Array (*Reduction)(Array array, AxisSet axes, ScalarOp op);

static Value *reduced(Reduction reduction, ScalarOp op, ct_val v, const ct_axes *given) {
    Array array = array_at(v);
    AxisSet axes = checked_axes(array.real, given);
    array = reduction(array, axes, op);
    EACH_PART (array, part)
        *part = given->keep ? *part : remove_axes(*part, axes);
    return array_value(array);
}

#define REDUCTION(name, reduction, op) \
    ct_val ct_##name(ct_val v, ct_axes axes) { RETURN_VALUE(reduced(reduction, op, v, &axes)); }

static Array sum(Array array, AxisSet axes, ScalarOp op) {
    EACH_PART (array, part)
        *part = reduce(op, cast(*part, sum_dtype((*part)->dtype)), axes);
    return array;
}

static Array product(Array array, AxisSet axes, ScalarOp op) {
    if (!array.imaginary)
        return sum(array, axes, op);
    int last = array.real->shape.rank - 1;
    for (int axis = 0; axis <= last; axis++) {
        if (!has_axis(axes, axis))
            continue;
        for (int p = 0; p < 2; p++)
            array.parts[p] = pad_axis(swap_axes(array.parts[p], axis, last), last,
                                      node_dim(array.parts[p], axis) == 0, 0,
                                      constant(array.real->dtype, p == 0));
        array = complex_running_product(array);
        EACH_PART (array, part)
            *part = swap_axes(slice(*part, last, node_dim(*part, last) - 1, 1, 1), axis, last);
    }
    return array;
}

Node *mean_over(Node *node, AxisSet axes) {
    return with_number(OP_DIV, reduce(OP_ADD, node, axes),
                       (double)shape_size_of(node->shape, axes));
}

/* Integers are summed as f64, which keeps far more of their digits than the f32 result has. */
static Node *as_working(Node *node) {
    return cast(node, dtype_is(node->dtype, KIND_REAL) ? working_dtype(node->dtype) : CT_F64);
}

static Array mean(Array array, AxisSet axes, ScalarOp unused) {
    (void)unused;
    EACH_PART (array, part)
        *part = cast(mean_over(as_working(*part), axes), inexact_dtype((*part)->dtype));
    return array;
}

static Array variance(Array array, AxisSet axes, ScalarOp unused) {
    (void)unused;
    Node *total = NULL;
    EACH_PART (array, part) {
        Node *x = as_working(*part);
        accumulate(&total,
                   mean_over(unary(OP_SQUARE, binary(OP_SUB, x, mean_over(x, axes))), axes));
    }
    return real_array(cast(total, inexact_dtype(array.real->dtype)));
}

/* Scaled by its largest element, so that the squares neither overflow nor vanish. */
static Array norm(Array array, AxisSet axes, ScalarOp op) {
    static FormulaSlot slot;
    Node *largest = NULL, *total = NULL;
    EACH_PART (array, part) {
        Node *own = reduce(OP_MAXIMUM, unary(OP_ABS, stop_gradient(as_working(*part))), axes);
        largest = largest ? binary(OP_MAXIMUM, largest, own) : own;
    }
    Node *scale = map_formula(&slot, "(a > 0) & (a < inf) ? a : 1", largest, NULL, NULL, NULL);
    EACH_PART (array, part)
        accumulate(&total,
                   reduce(op, unary(OP_SQUARE, binary(OP_DIV, as_working(*part), scale)), axes));
    return real_array(
        cast(binary(OP_MUL, unary(OP_SQRT, total), scale), inexact_dtype(array.real->dtype)));
}

static Array extreme(Array array, AxisSet axes, ScalarOp op) {
    Node *node = only_real(array);
    if (shape_size_of(node->shape, axes) == 0)
        fail("%s has no elements along those axes; reduce only axes of length 1 or more",
             node_text(node));
    return real_array(reduce(op, node, axes));
}

static Array first_extreme(Array array, AxisSet axes, ScalarOp op) {
    static FormulaSlot slot;
    Node *node = array.real, *best = extreme(array, axes, op).real;
    Shape within = shape_reduced(node->shape, ~axes, true);
    int64_t count = shape_size(within);
    ct_dtype dtype = count <= INT32_MAX ? CT_I32 : CT_I64;
    if (node->dtype == CT_BOOL)
        node = cast(node, CT_U8), best = cast(best, CT_U8);
    Node *is_best = map_formula(&slot, "(a == b) | (a != a)", node, best, NULL, NULL);
    Node *indices =
        where(is_best, reshape(cast(iota(count), dtype), within), constant(dtype, INFINITY));
    return real_array(cast(reduce(OP_MINIMUM, indices, axes), CT_I64));
}

static Array truth(Array array, AxisSet axes, ScalarOp op) {
    return real_array(reduce(op, array_cast(array, CT_BOOL).real, axes));
}

Exponentials exponentials(Node *x, AxisSet axes, Node *extra) {
    static FormulaSlot shift_slot, total_slot;
    Node *largest = reduce(OP_MAXIMUM, stop_gradient(x), axes);
    largest = extra ? binary(OP_MAXIMUM, largest, stop_gradient(extra)) : largest;
    Exponentials made = {
        .shift = map_formula(&shift_slot, "a == -inf ? 0 : a", largest, NULL, NULL, NULL)};
    made.weights = binary(OP_EXP_BELOW, x, made.shift);
    Node *sum = sum_of(reduce(OP_ADD, made.weights, axes),
                       extra ? binary(OP_EXP_BELOW, extra, made.shift) : NULL);
    made.total = map_formula(&total_slot, "a + (isnan(b) ? b : 0)", sum, largest, NULL, NULL);
    return made;
}

Node *total_or_one(Node *total) {
    return where(with_number(OP_EQUAL, total, 0), constant(total->dtype, 1), total);
}

static Array logsumexp(Array array, AxisSet axes, ScalarOp unused) {
    (void)unused;
    Exponentials made =
        exponentials(cast(only_real(array), working_dtype(array.real->dtype)), axes, NULL);
    return real_array(cast(binary(OP_ADD, unary(OP_LOG, made.total), made.shift),
                           inexact_dtype(array.real->dtype)));
}

REDUCTION(prod, product, OP_MUL)
REDUCTION(norm, norm, OP_ADD)
REDUCTION(sum, sum, OP_ADD)
REDUCTION(mean, mean, OP_ADD)
REDUCTION(var, variance, OP_ADD)
REDUCTION(max, extreme, OP_MAXIMUM)
REDUCTION(min, extreme, OP_MINIMUM)
REDUCTION(argmax, first_extreme, OP_MAXIMUM)
REDUCTION(argmin, first_extreme, OP_MINIMUM)
REDUCTION(any, truth, OP_MAXIMUM)
REDUCTION(all, truth, OP_MINIMUM)
REDUCTION(logsumexp, logsumexp, OP_ADD)
