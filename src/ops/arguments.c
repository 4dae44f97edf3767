#include "ops/arguments.h"

#include "plan/evaluate.h"

ct_shape ct_make_shape(int rank, const int64_t *dims) {
    ct_shape shape = {.rank = rank};
    for (int axis = 0; axis < rank && axis < CT_MAX_RANK; axis++)
        shape.dims[axis] = dims[axis];
    return shape;
}

ct_axes ct_make_axes(int count, const int *axes, bool keep) {
    ct_axes made = {.count = count, .keep = keep};
    for (int i = 0; i < count && i < CT_MAX_RANK; i++)
        made.axes[i] = axes[i];
    return made;
}

ct_dtype checked_dtype(ct_dtype dtype) {
    if ((unsigned)dtype >= DTYPE_COUNT)
        fail("%d is not a dtype; pass one such as CT_F32", (int)dtype);
    return dtype;
}

Shape unchecked_shape(const ct_shape *shape) {
    if (shape->rank < 0 || shape->rank > CT_MAX_RANK)
        fail("got a shape of rank %d; the rank must be from 0 to %d", shape->rank, CT_MAX_RANK);
    return (Shape){shape->rank, shape->dims};
}

Shape checked_shape(const ct_shape *shape) {
    shape_checked_size(unchecked_shape(shape));
    return unchecked_shape(shape);
}

int checked_axis_of(const Node *node, int rank, int axis) {
    if (rank == 0)
        fail("got axis %d, but %s has no axes; use CT_ALL, or reshape it", axis, node_text(node));
    if (axis < -rank || axis >= rank)
        fail("axis %d is out of range for %s; use an axis from %d to %d", axis, node_text(node),
             -rank, rank - 1);
    return axis < 0 ? axis + rank : axis;
}

AxisSet checked_axes_of(const Node *node, int rank, const ct_axes *axes) {
    if (axes->count == -1)
        return all_axes(rank);
    if (axes->count < 0 || axes->count > CT_MAX_RANK)
        fail("got %d axes for %s; name each at most once", axes->count, node_text(node));
    AxisSet set = 0;
    for (int i = 0; i < axes->count; i++) {
        int axis = checked_axis_of(node, rank, axes->axes[i]);
        if (has_axis(set, axis))
            fail("axis %d of %s is named twice; name each at most once", axis, node_text(node));
        set |= only_axis(axis);
    }
    return set;
}

void require_rank(const Node *node, int lowest, const char *role) {
    if (node->shape.rank < lowest)
        fail("%s is %s, but needs at least %d %s; reshape it", role, node_text(node), lowest,
             lowest == 1 ? "axis" : "axes");
}

void check_flags(int flags, int allowed, const char *names) {
    if (flags & ~allowed)
        fail("got the flags %d; pass 0, or any of %s", flags, names);
}

const Tree *checked_list(const Value *value) {
    const Tree *list = as_tree(value);
    if (!list || list->keys || list->count == 0)
        fail("got %s; pass a list of at least one item, as in CT_LIST(a, b)", value_text(value));
    return list;
}

Node *checked_indices(const Value *indices, int64_t length, bool wrap) {
    Node *given = real_of(indices);
    if (!dtype_is(given->dtype, KIND_INTEGER))
        fail("the indices are %s; they must be integers, so use ct_cast, or ct_where for a mask",
             node_text(given));
    Node *checked = checked_index(given, length, wrap, guard_name());
    if (given->data)
        evaluate(&checked, 1);
    return checked;
}

ct_dtype common_dtype(int count, Value *const *operands) {
    ct_dtype of_arrays = CT_BOOL, of_numbers = CT_BOOL;
    bool has_array = false;
    for (int i = 0; i < count; i++) {
        if (is_number(operands[i])) {
            of_numbers = dtype_promote(of_numbers, number_dtype(as_atom(operands[i])));
        } else {
            of_arrays = dtype_promote(of_arrays, array_dtype(array_of(operands[i])));
            has_array = true;
        }
    }
    if (has_array && of_numbers == CT_C128)
        return dtype_promote(of_arrays, CT_C64);
    return !has_array ? of_numbers : of_numbers == CT_F64 ? inexact_dtype(of_arrays) : of_arrays;
}

Array array_cast(Array array, ct_dtype dtype) {
    if (array.imaginary && dtype == CT_BOOL)
        return real_array(binary(OP_OR, cast(array.real, dtype), cast(array.imaginary, dtype)));
    ct_dtype part = part_dtype(dtype);
    Node *real = cast(array.real, part);
    if (part == dtype)
        return real_array(real);
    return complex_array(real,
                         array.imaginary ? cast(array.imaginary, part) : zeros(part, real->shape));
}

Array operand_as(const Value *value, ct_dtype dtype) {
    return is_number(value) ? number_as(as_atom(value), dtype) : array_cast(array_of(value), dtype);
}

Array operand_within(const Value *value, ct_dtype dtype) {
    bool is_complex = is_number(value) ? as_atom(value)->kind == NUMBER_COMPLEX
                                       : array_of(value).imaginary != NULL;
    return operand_as(value, is_complex ? dtype : part_dtype(dtype));
}

Array operand_fitted(const Value *value, ct_dtype dtype, Shape shape) {
    Array array = operand_as(value, dtype);
    if (!shape_broadcasts_to(array.real->shape, shape))
        fail("%s does not broadcast to the shape %s; counted from the last axis, its lengths must "
             "be the same or 1",
             array_text(array), shape_text(shape));
    EACH_PART (array, part)
        *part = broadcast_to(*part, shape);
    return array;
}
