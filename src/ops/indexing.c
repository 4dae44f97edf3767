/* Indexing by arrays. */
#include "ops/arguments.h"

/* `indices` has an entry for each axis; NULL takes all of it. */
static Selection select_by(const Node *node, Node *const *indices) {
    Layout whole = layout_row_major(node->shape);
    Selection selection = {0};
    for (int axis = 0; axis < whole.rank; axis++) {
        if (!indices[axis]) {
            layout_append(&selection.window, whole.dims[axis], whole.strides[axis]);
            continue;
        }
        /* Index arrays that are not all adjacent put their axes first. */
        selection.outer_rank = !selection.positions ? axis
                               : indices[axis - 1]  ? selection.outer_rank
                                                    : 0;
        select_more(&selection, indices[axis], whole.strides[axis]);
    }
    if (!selection.positions)
        selection.positions = constant(CT_I64, 0);
    return selection;
}

static Selection select_by_list(const Node *node, const Value *value) {
    const Tree *list = checked_list(value);
    if (list->count > node->shape.rank)
        fail("got %d index arrays for %s; give at most one an axis", list->count, node_text(node));
    Node *indices[MAX_AXES] = {0};
    for (int axis = 0; axis < list->count; axis++)
        if (list->items[axis])
            indices[axis] = checked_indices(list->items[axis], node_dim(node, axis), true);
    return select_by(node, indices);
}

static Array gathered(Array array, Selection selection) {
    EACH_PART (array, part)
        *part = gather(*part, &selection);
    return array;
}

static Array gather_by_list(Array array, const Value *indices) {
    return gathered(array, select_by_list(array.real, indices));
}

ct_val ct_gather(ct_val v, ct_val indices) {
    RETURN_ARRAY(gather_by_list(array_at(v), value_of(indices)));
}

static Array scattered(UpdateMode mode, Array array, const Value *value, Selection selection) {
    if (mode == UPDATE_ADD && array.real->dtype == CT_BOOL)
        fail("cannot add to %s; cast it to a number type", array_text(array));
    Array values = operand_fitted(value, array_dtype(array), selection_shape(&selection));
    for (int p = 0; p < 2 && array.parts[p]; p++)
        array.parts[p] = scatter(mode, array.parts[p], &selection, values.parts[p]);
    return array;
}

static Array scatter_by_list(UpdateMode mode, Array array, const Value *value,
                             const Value *indices) {
    return scattered(mode, array, value, select_by_list(array.real, indices));
}

ct_val ct_scatter(ct_val v, ct_val value, ct_val indices) {
    RETURN_ARRAY(scatter_by_list(UPDATE_SET, array_at(v), value_of(value), value_of(indices)));
}

ct_val ct_scatter_add(ct_val v, ct_val value, ct_val indices) {
    RETURN_ARRAY(scatter_by_list(UPDATE_ADD, array_at(v), value_of(value), value_of(indices)));
}

static Selection select_block(const Node *node, const Value *corner, Shape block) {
    const Tree *starts = checked_list(corner);
    Layout whole = layout_row_major(node->shape);
    bool fits = block.rank == whole.rank && starts->count <= whole.rank;
    for (int axis = 0; axis < whole.rank && fits; axis++)
        fits = block.dims[axis] <= whole.dims[axis];
    if (!fits)
        fail("got %d starts and the block %s, for %s; the block must have its rank and fit in it, "
             "with at most one start an axis",
             starts->count, shape_text(block), node_text(node));
    Selection selection = {.window = layout_of(block, 0, whole.strides)};
    for (int axis = 0; axis < starts->count; axis++) {
        Node *start =
            checked_indices(starts->items[axis], whole.dims[axis] - block.dims[axis] + 1, false);
        if (start->shape.rank > 0)
            fail("start %d is %s; pass one integer", axis, value_text(starts->items[axis]));
        select_more(&selection, start, whole.strides[axis]);
    }
    return selection;
}

static Array get_block(Array array, const Value *starts, Shape shape) {
    return gathered(array, select_block(array.real, starts, shape));
}

static Array set_block(Array array, const Value *value, const Value *starts) {
    Shape block = array_of(value).real->shape;
    while (block.rank < array.real->shape.rank)
        block = shape_insert(block, 0, 1);
    return scattered(UPDATE_SET, array, value, select_block(array.real, starts, block));
}

ct_val ct_slice_at(ct_val v, ct_val starts, ct_shape shape) {
    RETURN_ARRAY(get_block(array_at(v), value_of(starts), checked_shape(&shape)));
}

ct_val ct_set_slice_at(ct_val v, ct_val value, ct_val starts) {
    RETURN_ARRAY(set_block(array_at(v), value_of(value), value_of(starts)));
}

static Array take(Array array, const Value *given, int given_axis) {
    int axis = checked_axis(array.real, given_axis);
    Node *indices[MAX_AXES] = {0};
    indices[axis] = checked_indices(given, node_dim(array.real, axis), true);
    return gathered(array, select_by(array.real, indices));
}

ct_val ct_take(ct_val v, ct_val indices, int axis) {
    RETURN_ARRAY(take(array_at(v), value_of(indices), axis));
}

static Array take_along(Array array, const Value *given, int given_axis) {
    int axis = checked_axis(array.real, given_axis);
    Node *indices = checked_indices(given, node_dim(array.real, axis), true);
    if (indices->shape.rank != array.real->shape.rank)
        fail("the indices are %s, for %s; they must have the same rank", value_text(given),
             array_text(array));
    EACH_PART (array, part)
        *part = gather_along(*part, indices, axis);
    return array;
}

ct_val ct_take_along_axis(ct_val v, ct_val indices, int axis) {
    RETURN_ARRAY(take_along(array_at(v), value_of(indices), axis));
}

static Array one_hot(const Value *labels, int64_t classes, ct_dtype dtype) {
    Node *all = iota(classes), *indices = checked_indices(labels, classes, false);
    return array_cast(real_array(binary(OP_EQUAL, insert_axis(indices, indices->shape.rank), all)),
                      dtype);
}

ct_val ct_one_hot(ct_val labels, int64_t classes, ct_dtype dtype) {
    RETURN_ARRAY(one_hot(value_of(labels), classes, checked_dtype(dtype)));
}
