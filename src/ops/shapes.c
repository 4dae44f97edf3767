/* Ops that rearrange elements. */
#include "ops/arguments.h"

static Array reshaped(Array array, Shape shape) {
    EACH_PART (array, part)
        *part = reshape(*part, shape);
    return array;
}

static Array reshape_to(Array array, Shape wanted) {
    int64_t dims[MAX_AXES], size = array.real->size;
    int inferred = -1;
    for (int axis = 0; axis < wanted.rank; axis++) {
        bool infers = wanted.dims[axis] == -1 && inferred < 0;
        if (wanted.dims[axis] < 0 && !infers)
            fail("got the shape %s; lengths must be 0 or more, apart from one -1",
                 shape_text(wanted));
        dims[axis] = infers ? 1 : wanted.dims[axis];
        inferred = infers ? axis : inferred;
    }
    Shape shape = {wanted.rank, dims};
    int64_t known = shape_checked_size(shape);
    if (inferred < 0 ? known != size : known == 0 || size % known != 0)
        fail("%s has %" PRId64 " elements, which do not fill the shape %s; choose lengths whose "
             "product is %" PRId64,
             array_text(array), size, shape_text(wanted), size);
    if (inferred >= 0)
        dims[inferred] = size / known;
    return reshaped(array, shape);
}

ct_val ct_reshape(ct_val v, ct_shape shape) {
    RETURN_ARRAY(reshape_to(array_at(v), unchecked_shape(&shape)));
}

static Array transpose(Array array, const ct_axes *given) {
    int rank = array.real->shape.rank, order[MAX_AXES];
    if (checked_axes(array.real, given) != all_axes(rank))
        fail("got %d axes for %s; name each of its %d axes once", given->count, array_text(array),
             rank);
    for (int axis = 0; axis < rank; axis++)
        order[axis] =
            given->count < 0 ? rank - 1 - axis : checked_axis(array.real, given->axes[axis]);
    EACH_PART (array, part)
        *part = permute(*part, order);
    return array;
}

ct_val ct_transpose(ct_val v, ct_axes order) { RETURN_ARRAY(transpose(array_at(v), &order)); }

static Array swap(Array array, int a, int b) {
    EACH_PART (array, part)
        *part = swap_axes(*part, checked_axis(*part, a), checked_axis(*part, b));
    return array;
}

ct_val ct_swapaxes(ct_val v, int a, int b) { RETURN_ARRAY(swap(array_at(v), a, b)); }

static Array broadcast(Value *value, Shape shape) {
    return operand_fitted(value, common_dtype(1, &value), shape);
}

ct_val ct_broadcast_to(ct_val v, ct_shape shape) {
    RETURN_ARRAY(broadcast(value_of(v), checked_shape(&shape)));
}

static Array expand_dims(Array array, const ct_axes *given) {
    Shape shape = array.real->shape;
    if (given->count < 0 || given->count > CT_MAX_RANK - shape.rank)
        fail("cannot add those axes to %s; name each new axis, up to a rank of %d",
             array_text(array), CT_MAX_RANK);
    int rank = shape.rank + given->count;
    AxisSet axes = checked_axes_of(array.real, rank, given);
    for (int axis = 0; axis < rank; axis++)
        if (has_axis(axes, axis))
            shape = shape_insert(shape, axis, 1);
    return reshaped(array, shape);
}

ct_val ct_expand_dims(ct_val v, ct_axes axes) { RETURN_ARRAY(expand_dims(array_at(v), &axes)); }

static Array squeeze(Array array, const ct_axes *given) {
    Shape shape = array.real->shape;
    AxisSet axes = checked_axes(array.real, given);
    for (int axis = 0; axis < shape.rank; axis++) {
        if (!has_axis(axes, axis) || shape.dims[axis] == 1)
            continue;
        if (given->count >= 0)
            fail("axis %d of %s is not of length 1; squeeze only such axes", axis,
                 array_text(array));
        axes &= ~only_axis(axis);
    }
    return reshaped(array, shape_reduced(shape, axes, false));
}

ct_val ct_squeeze(ct_val v, ct_axes axes) { RETURN_ARRAY(squeeze(array_at(v), &axes)); }

static Array flip(Array array, const ct_axes *given) {
    AxisSet axes = checked_axes(array.real, given);
    Layout layout = layout_row_major(array.real->shape);
    for (int axis = 0; axis < layout.rank; axis++)
        if (has_axis(axes, axis))
            layout_slice(&layout, axis, layout.dims[axis] - 1, layout.dims[axis], -1);
    EACH_PART (array, part)
        *part = view(*part, &layout);
    return array;
}

ct_val ct_flip(ct_val v, ct_axes axes) { RETURN_ARRAY(flip(array_at(v), &axes)); }

static Array join(const Tree *list, int given, bool stacks) {
    ct_dtype dtype = common_dtype(list->count, list->items);
    Array first = array_of(list->items[0]), joined = {0};
    Shape shape = first.real->shape;
    int axis = checked_axis_of(first.real, shape.rank + stacks, given);
    Node **parts[2] = {SCRATCH(Node *, list->count), SCRATCH(Node *, list->count)};
    for (int i = 0; i < list->count; i++) {
        Array item = operand_as(list->items[i], dtype);
        Shape own = item.real->shape;
        if (own.rank != shape.rank ||
            !shape_equal(stacks ? own : shape_with(own, axis, shape.dims[axis]), shape))
            fail("item %d is %s, but item 0 is %s; their shapes must be equal%s", i,
                 value_text(list->items[i]), array_text(first),
                 stacks ? "" : format_text(" except along axis %d", axis));
        for (int p = 0; p < 2 && item.parts[p]; p++)
            parts[p][i] = stacks ? insert_axis(item.parts[p], axis) : item.parts[p];
    }
    for (int p = 0; p < 2 && parts[p][0]; p++)
        joined.parts[p] = concatenate(parts[p], list->count, axis);
    return joined;
}

ct_val ct_concatenate(ct_val list, int axis) {
    RETURN_ARRAY(join(checked_list(value_of(list)), axis, false));
}
ct_val ct_stack(ct_val list, int axis) {
    RETURN_ARRAY(join(checked_list(value_of(list)), axis, true));
}

static Value *split(Array array, int count, int given) {
    int axis = checked_axis(array.real, given);
    if (count < 1 || count > MOST_LEAVES || node_dim(array.real, axis) % count)
        fail("axis %d of %s does not split into %d equal parts; choose a count that divides its "
             "length, or slice with ct_at",
             axis, array_text(array), count);
    int64_t length = node_dim(array.real, axis) / count;
    Value **pieces = SCRATCH(Value *, count);
    for (int i = 0; i < count; i++) {
        Array piece = array;
        EACH_PART (piece, part)
            *part = slice(*part, axis, i * length, length, 1);
        pieces[i] = array_value(piece);
    }
    return tree_new(NULL, count, pieces);
}

ct_val ct_split(ct_val v, int count, int axis) { RETURN_VALUE(split(array_at(v), count, axis)); }

static Array pad(Array array, Shape before, Shape after, const Value *value) {
    Shape shape = array.real->shape;
    if (before.rank != shape.rank || after.rank != shape.rank)
        fail("got the paddings %s and %s for %s; give one length for each axis", shape_text(before),
             shape_text(after), array_text(array));
    for (int axis = 0; axis < shape.rank; axis++) {
        shape = shape_with(shape, axis,
                           shape.dims[axis] + shape_checked_size(SHAPE(before.dims[axis])) +
                               shape_checked_size(SHAPE(after.dims[axis])));
    }
    Layout inside = layout_row_major(shape);
    for (int axis = 0; axis < shape.rank; axis++)
        layout_slice(&inside, axis, before.dims[axis], node_dim(array.real, axis), 1);
    Array padded = operand_fitted(value, array_dtype(array), shape);
    for (int p = 0; p < 2 && array.parts[p]; p++)
        padded.parts[p] = update(UPDATE_SET, padded.parts[p], &inside, array.parts[p]);
    return padded;
}

ct_val ct_pad(ct_val v, ct_shape before, ct_shape after, ct_val value) {
    RETURN_ARRAY(
        pad(array_at(v), unchecked_shape(&before), unchecked_shape(&after), value_of(value)));
}

static Array triangle(Array array, ScalarOp side, int64_t k) {
    require_rank(array.real, 2, "the matrix");
    EACH_PART (array, part)
        *part = masked(diagonal_mask(side, node_dim(*part, -2), node_dim(*part, -1), k), *part);
    return array;
}

ct_val ct_tril(ct_val v, int64_t k) { RETURN_ARRAY(triangle(array_at(v), OP_LESS_EQUAL, k)); }
ct_val ct_triu(ct_val v, int64_t k) { RETURN_ARRAY(triangle(array_at(v), OP_GREATER_EQUAL, k)); }
