/* Running reductions, and sorting: ops along one axis. */
#include "ops/complex.h"
#include "ops/reductions.h"

/* The dtypes that the primitives take. */
static Node *widened(Node *node) {
    return cast(node, dtype_is(node->dtype, KIND_REAL) ? working_dtype(node->dtype)
                      : node->dtype == CT_U64          ? CT_U64
                                                       : CT_I64);
}

/* In log n rounds, each of which doubles the span that every element covers. */
Array complex_running_product(Array z) {
    int last = z.real->shape.rank - 1;
    int64_t length = node_dim(z.real, last);
    for (int64_t span = 1; span < length; span *= 2) {
        Array before = z, after = z;
        for (int p = 0; p < 2; p++) {
            before.parts[p] = slice(z.parts[p], last, 0, length - span, 1);
            after.parts[p] = slice(z.parts[p], last, span, length - span, 1);
        }
        after = complex_op(OP_MUL, before, after);
        for (int p = 0; p < 2; p++)
            z.parts[p] = concatenate(
                (Node *[]){slice(z.parts[p], last, 0, span, 1), after.parts[p]}, 2, last);
    }
    return z;
}

static Array running(ScalarOp op, Array array, int given_axis, int flags) {
    int axis = checked_axis(array.real, given_axis), last = array.real->shape.rank - 1;
    check_flags(flags, CT_REVERSE | CT_EXCLUSIVE, "CT_REVERSE and CT_EXCLUSIVE");
    bool selects = op == OP_MAXIMUM || op == OP_MINIMUM;
    ct_dtype dtype = selects ? only_real(array)->dtype : sum_dtype(array.real->dtype);
    ct_dtype start_dtype = dtype_is(dtype, KIND_HALF) ? CT_F32 : dtype;
    for (int p = 0; p < 2 && array.parts[p]; p++) {
        Node *rows = swap_axes(cast(array.parts[p], dtype), axis, last);
        rows = flags & CT_REVERSE ? reversed(rows) : rows;
        Node *start = constant_element(start_dtype, op_identity(p ? OP_ADD : op, start_dtype));
        array.parts[p] = widened(flags & CT_EXCLUSIVE ? shifted(rows, cast(start, dtype)) : rows);
    }
    bool by_parts = !array.imaginary || op == OP_ADD;
    array = by_parts ? array : complex_running_product(array);
    EACH_PART (array, part) {
        Node *rows = cast(by_parts ? cumulative(op, *part) : *part, dtype);
        *part = swap_axes(flags & CT_REVERSE ? reversed(rows) : rows, axis, last);
    }
    return array;
}

ct_val ct_cumsum(ct_val v, int axis, int flags) {
    RETURN_ARRAY(running(OP_ADD, array_at(v), axis, flags));
}
ct_val ct_cumprod(ct_val v, int axis, int flags) {
    RETURN_ARRAY(running(OP_MUL, array_at(v), axis, flags));
}
ct_val ct_cummax(ct_val v, int axis, int flags) {
    RETURN_ARRAY(running(OP_MAXIMUM, array_at(v), axis, flags));
}
ct_val ct_cummin(ct_val v, int axis, int flags) {
    RETURN_ARRAY(running(OP_MINIMUM, array_at(v), axis, flags));
}

static Node *order_along(Node *node, int given_axis, bool descending) {
    int axis = checked_axis(node, given_axis), last = node->shape.rank - 1;
    return swap_axes(sort_order(swap_axes(widened(node), axis, last), descending), axis, last);
}

static Node *sorted(Node *node, int axis) {
    return gather_along(node, order_along(node, axis, false), checked_axis(node, axis));
}

static Value *top_k(Node *node, int64_t k, int given_axis) {
    int axis = checked_axis(node, given_axis);
    if (k < 0 || k > node_dim(node, axis))
        fail("k is %" PRId64 ", for axis %d of %s; it must be from 0 to %" PRId64, k, axis,
             node_text(node), node_dim(node, axis));
    Node *indices = slice(order_along(node, axis, true), axis, 0, k, 1);
    return pair_of(node_value(gather_along(node, indices, axis)), node_value(indices));
}

ct_val ct_sort(ct_val v, int axis) { RETURN_VALUE(sorted(real_at(v), axis)); }
ct_val ct_argsort(ct_val v, int axis) { RETURN_VALUE(order_along(real_at(v), axis, false)); }
ct_val ct_top_k(ct_val v, int64_t k, int axis) { RETURN_VALUE(top_k(real_at(v), k, axis)); }
