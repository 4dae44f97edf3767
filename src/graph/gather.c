#include "cpu/windows.h"
#include "graph/primitives.h"

/* Both primitives take (array, positions, ...), and these parameters. */
enum { MODE, OUTER_RANK, OFFSET, FIRST_STRIDE };

static const Primitive gather_primitive, scatter_primitive;

Shape selection_shape(const Selection *selection) {
    Shape window = layout_shape(&selection->window);
    return shape_join(
        shape_join(shape_part(window, 0, selection->outer_rank), selection->positions->shape),
        shape_part(window, selection->outer_rank, window.rank));
}

static Selection selection_of(const Node *node) {
    Shape packed = (node->primitive == &gather_primitive ? node : node->inputs[2])->shape;
    Selection selection = {
        node->inputs[1], {.offset = node->parameters[OFFSET]}, (int)node->parameters[OUTER_RANK]};
    for (int axis = 0; axis < node->parameter_count - FIRST_STRIDE; axis++)
        layout_append(
            &selection.window,
            packed.dims[axis + (axis < selection.outer_rank ? 0 : selection.positions->shape.rank)],
            node->parameters[FIRST_STRIDE + axis]);
    return selection;
}

static Node *with_selection(NodeSpec spec, UpdateMode mode, const Selection *selection) {
    int64_t parameters[FIRST_STRIDE + MAX_AXES] = {mode, selection->outer_rank,
                                                   selection->window.offset};
    for (int axis = 0; axis < selection->window.rank; axis++)
        parameters[FIRST_STRIDE + axis] = selection->window.strides[axis];
    spec.parameter_count = FIRST_STRIDE + selection->window.rank;
    spec.parameters = parameters;
    return node_new(&spec);
}

Node *gather(Node *node, const Selection *selection) {
    return with_selection((NodeSpec){&gather_primitive, node->dtype, selection_shape(selection),
                                     INPUTS(node, selection->positions)},
                          UPDATE_SET, selection);
}

Node *gather_along(Node *node, Node *indices, int axis) {
    Layout whole = layout_row_major(node->shape);
    Selection selection = {0};
    for (int other = 0; other < whole.rank; other++)
        if (other != axis)
            select_more(&selection,
                        reshape(iota(whole.dims[other]),
                                shape_reduced(node->shape, ~only_axis(other), true)),
                        whole.strides[other]);
    select_more(&selection, indices, whole.strides[axis]);
    return gather(node, &selection);
}

Node *scatter(UpdateMode mode, Node *base, const Selection *selection, Node *values) {
    values = broadcast_to(values, selection_shape(selection));
    if (values->size == 0)
        return base;
    if (mode == UPDATE_ADD && dtype_is(base->dtype, KIND_HALF))
        return cast(scatter(mode, cast(base, CT_F32), selection, cast(values, CT_F32)),
                    base->dtype);
    return with_selection((NodeSpec){&scatter_primitive, base->dtype, base->shape,
                                     INPUTS(base, selection->positions, values)},
                          mode, selection);
}

static Windows windows_of(const Call *call, char *array, char *packed) {
    const Node *node = call->node;
    Selection selection = selection_of(node);
    return (Windows){node->dtype,
                     array,
                     packed,
                     node->inputs[0]->size,
                     (const int64_t *)call->inputs[1],
                     selection.positions->size,
                     selection.window,
                     selection.outer_rank};
}

static void run_gather(const Call *call) {
    Windows windows = windows_of(call, call->inputs[0], call->results[0]);
    gather_windows(&windows);
}

static void run_scatter(const Call *call) {
    Windows windows = windows_of(call, call->results[0], call->inputs[2]);
    scatter_windows(&windows, call->node->parameters[MODE] == UPDATE_ADD);
}

static Node *gather_jvp(Jvp *jvp) {
    Selection selection = selection_of(jvp->node);
    return jvp->tangents[0] ? gather(jvp->tangents[0], &selection) : NULL;
}

static void gather_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    if (sums[1])
        fail_not_linear("an index");
    Selection selection = selection_of(node);
    *sums[0] = scatter(UPDATE_ADD, unhalved(or_zeros(*sums[0], node->inputs[0])), &selection,
                       unhalved(cotangent));
}

/* The batch becomes an outer axis if the positions are shared, and otherwise their first. Sets
 * where it then stands among the packed axes. */
static Selection batched_selection(const Batch *batch, bool array_is_batched, int *axis) {
    Selection selection = selection_of(batch->node);
    int64_t apart = batch->node->inputs[0]->size;
    selection.positions = batch->inputs[1];
    *axis = batch->batched[1] ? selection.outer_rank : 0;
    if (!batch->batched[1]) {
        selection.window = layout_batched(&selection.window, batch->size, apart);
        selection.outer_rank++;
    } else if (array_is_batched) {
        select_more(&selection,
                    reshape(iota(batch->size),
                            shape_reduced(selection.positions->shape, ~only_axis(0), true)),
                    apart);
    }
    return selection;
}

static Node *gather_batch(const Batch *batch) {
    int axis;
    Selection selection = batched_selection(batch, batch->batched[0], &axis);
    return move_axis(gather(batch->inputs[0], &selection), axis, 0);
}

static Node *scatter_jvp(Jvp *jvp) {
    const Node *node = jvp->node;
    Node *base = jvp->tangents[0], *values = jvp->tangents[2];
    UpdateMode mode = (UpdateMode)node->parameters[MODE];
    if (!values && (!base || mode == UPDATE_ADD))
        return base;
    Selection selection = selection_of(node);
    return scatter(mode, or_zeros(base, node), &selection, or_zeros(values, node->inputs[2]));
}

/* Which of the values that a scatter sets are still there at its end. */
static Node *survivors(const Node *node, const Selection *selection) {
    Node *order = reshape(iota(selection->positions->size), selection->positions->shape);
    for (int axis = selection->outer_rank; axis < selection->window.rank; axis++)
        order = insert_axis(order, order->shape.rank);
    return binary(
        OP_EQUAL,
        gather(scatter(UPDATE_SET, empty(CT_I64, node->shape), selection, order), selection),
        order);
}

static void scatter_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    Selection selection = selection_of(node);
    bool sets = node->parameters[MODE] == UPDATE_SET;
    if (sums[2]) {
        Node *values = gather(cotangent, &selection);
        accumulate(sums[2], sets && selection.positions->size > 1
                                ? masked(survivors(node, &selection), values)
                                : values);
    }
    if (sums[0])
        accumulate(sums[0],
                   sets ? scatter(UPDATE_SET, cotangent, &selection, constant(node->dtype, 0))
                        : cotangent);
}

static Node *scatter_batch(const Batch *batch) {
    int axis;
    Selection selection = batched_selection(batch, true, &axis);
    return scatter((UpdateMode)batch->node->parameters[MODE], batched_input(batch, 0), &selection,
                   move_axis(batched_input(batch, 2), 0, axis));
}

static const Primitive gather_primitive = {.name = "gather",
                                           .form = FORM_CALL,
                                           .jvp = gather_jvp,
                                           .transpose = gather_transpose,
                                           .batch = gather_batch,
                                           .run = run_gather};

static const Primitive scatter_primitive = {.name = "scatter",
                                            .form = FORM_CALL,
                                            .jvp = scatter_jvp,
                                            .transpose = scatter_transpose,
                                            .batch = scatter_batch,
                                            .run = run_scatter,
                                            .in_place = true};
