#include "cpu/kernels.h"
#include "graph/primitives.h"

#include <stdlib.h>

enum { LARGEST_COPIED_VIEW = 1024 };

static const Primitive view_primitive;

Layout view_layout(const Node *node) {
    return layout_of(node->shape, node->parameters[0], node->parameters + 1);
}

static bool is_broadcast(Shape from, Shape to, int64_t offset, const int64_t *strides) {
    if (offset != 0 || !shape_broadcasts_to(from, to))
        return false;
    int64_t expected[MAX_AXES] = {0};
    row_major_strides(from, expected + to.rank - from.rank);
    for (int axis = 0; axis < to.rank; axis++)
        if (strides[axis] != expected[axis])
            return false;
    return true;
}

Node *unbroadcast(Node *node) {
    bool undone = node->primitive == &view_primitive &&
                  is_broadcast(node->inputs[0]->shape, node->shape, node->parameters[0],
                               node->parameters + 1);
    return undone ? node->inputs[0] : node;
}

/* A view of elements that are already there is made at once, so that plans do not depend on its
 * offset. A small one is copied, so that it does not pin a buffer that could be updated in place.
 */
static Node *view_of_data(const Node *node, const Layout *layout) {
    Layout source = node_layout(node), picked;
    if (!layout_compose(layout, &source, &picked))
        return NULL;
    Shape shape = layout_shape(layout);
    int64_t bytes = dtype_bytes(node->dtype), size = shape_size(shape);
    if (size < node->size && size * bytes <= LARGEST_COPIED_VIEW) {
        Node *copy = node_allocate(node->dtype, shape);
        Layout dense = node_layout(copy);
        copy_elements(copy->data, &dense, node->data, &picked, bytes);
        return copy;
    }
    Node *shared = node_unsettled(node->dtype, shape);
    node_settle(shared, node->buffer, node->data + picked.offset * bytes, picked.strides);
    return shared;
}

Node *view(Node *node, const Layout *layout) {
    Shape shape = layout_shape(layout);
    if (shape_checked_size(shape) == 0)
        return node_allocate(node->dtype, shape);
    int64_t parameters[1 + MAX_AXES] = {0};
    Node *source = unbroadcast(node);
    if (is_broadcast(node->shape, shape, layout->offset, layout->strides)) {
        if (shape_equal(shape, node->shape))
            return node;
        row_major_strides(source->shape, parameters + 1 + shape.rank - source->shape.rank);
    } else if (source->size > 1) {
        Node *ready = node->buffer && !node_is_traced(node) ? view_of_data(node, layout) : NULL;
        if (ready)
            return ready;
        /* Reading back what was just written then needs no copy of the array as it is now. */
        Node *written = shape_size(shape) < node->size ? recently_written(node, layout) : NULL;
        if (written)
            return reshape(written, shape);
        source = node;
        parameters[0] = layout->offset;
        for (int axis = 0; axis < shape.rank; axis++)
            parameters[1 + axis] = layout->strides[axis];
    }
    if (source->size == 1 && shape_equal(shape, source->shape))
        return source;
    return node_new(&(NodeSpec){&view_primitive, node->dtype, shape, INPUTS(source),
                                .parameter_count = 1 + shape.rank, .parameters = parameters});
}

Node *reshape(Node *node, Shape shape) {
    if (shape_equal(node->shape, shape))
        return node;
    Layout layout = layout_row_major(shape);
    return view(node, &layout);
}

Node *broadcast_to(Node *node, Shape shape) {
    if (shape_equal(node->shape, shape))
        return node;
    Layout own = layout_row_major(node->shape), wider = layout_broadcast(&own, shape);
    return view(node, &wider);
}

Node *permute(Node *node, const int *order) {
    Layout own = layout_row_major(node->shape), permuted = {0};
    for (int axis = 0; axis < own.rank; axis++)
        layout_append(&permuted, own.dims[order[axis]], own.strides[order[axis]]);
    return view(node, &permuted);
}

Node *move_axis(Node *node, int from, int to) {
    int order[MAX_AXES] = {0};
    for (int axis = 0, next = 0; axis < node->shape.rank; axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
    return permute(node, order);
}

Node *swap_axes(Node *node, int a, int b) {
    int order[MAX_AXES] = {0};
    for (int axis = 0; axis < node->shape.rank; axis++)
        order[axis] = axis == a ? b : axis == b ? a : axis;
    return permute(node, order);
}

bool is_transposed(const Node *node) {
    int rank = node->shape.rank;
    const int64_t *strides = node->parameters + 1;
    return node->primitive == &view_primitive && strides[rank - 2] == 1 && strides[rank - 1] > 1;
}

Node *slice(Node *node, int axis, int64_t start, int64_t count, int64_t step) {
    Layout layout = layout_row_major(node->shape);
    layout_slice(&layout, axis, start, count, step);
    return view(node, &layout);
}

Node *insert_axis(Node *node, int axis) {
    return reshape(node, shape_insert(node->shape, axis, 1));
}

Node *remove_axes(Node *node, AxisSet axes) {
    return reshape(node, shape_reduced(node->shape, axes, false));
}

static Node *view_jvp(Jvp *jvp) {
    Layout layout = view_layout(jvp->node);
    return view(jvp->tangents[0], &layout);
}

/* For a layout that picks every element once: takes the axes from the longest stride down, each in
 * its direction. */
static Node *undo_rearrangement(Node *node, const Layout *layout, Shape shape) {
    Layout own = layout_row_major(node->shape), undone = {0};
    for (int64_t limit = INT64_MAX; limit > 1;) {
        int next = -1;
        for (int axis = 0; axis < layout->rank; axis++)
            if (llabs(layout->strides[axis]) < limit &&
                (next < 0 || llabs(layout->strides[axis]) > llabs(layout->strides[next])))
                next = axis;
        if (next < 0)
            break;
        limit = llabs(layout->strides[next]);
        layout_append(&undone, own.dims[next], own.strides[next]);
        if (layout->strides[next] < 0)
            layout_slice(&undone, undone.rank - 1, own.dims[next] - 1, own.dims[next], -1);
    }
    Layout wanted = layout_row_major(shape), direct;
    if (layout_compose(&wanted, &undone, &direct))
        return view(node, &direct);
    return reshape(view(node, &undone), shape);
}

/* An axis along which the layout may meet its own elements again, as a sliding window does; the
 * shorter of two that clash. -1 if there is none. */
static int overlapping_axis(const Layout *layout) {
    for (int axis = 0; axis < layout->rank; axis++) {
        int64_t stride = llabs(layout->strides[axis]), reach = 0;
        int widest = -1;
        for (int other = 0; other < layout->rank; other++) {
            int64_t own = llabs(layout->strides[other]), span = own * (layout->dims[other] - 1);
            if (other == axis || own > stride || span == 0)
                continue;
            reach += span;
            if (widest < 0 || span > llabs(layout->strides[widest]) * (layout->dims[widest] - 1))
                widest = other;
        }
        if (stride > 0 && reach >= stride)
            return layout->dims[widest] < layout->dims[axis] ? widest : axis;
    }
    return -1;
}

static void add_to_window(Node **sum, Shape shape, const Layout *window, Node *cotangent) {
    int axis = overlapping_axis(window);
    for (int64_t i = 0; axis >= 0 && i < window->dims[axis]; i++) {
        Layout part = *window;
        layout_slice(&part, axis, i, 1, 1);
        add_to_window(sum, shape, &part, slice(cotangent, axis, i, 1, 1));
    }
    if (axis >= 0)
        return;
    if (cotangent->size == shape_size(shape))
        accumulate(sum, undo_rearrangement(cotangent, window, shape));
    else if (*sum)
        *sum = update(UPDATE_ADD, unhalved(*sum), window, unhalved(cotangent));
    else
        *sum = update(UPDATE_PLACE, zeros(cotangent->dtype, shape), window, cotangent);
}

static void view_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    Layout layout = view_layout(node);
    AxisSet repeated = 0;
    for (int axis = 0; axis < layout.rank; axis++) {
        if (layout.strides[axis] == 0) {
            repeated |= only_axis(axis);
            layout.dims[axis] = 1;
        }
    }
    add_to_window(sums[0], node->inputs[0]->shape, &layout, reduce(OP_ADD, cotangent, repeated));
}

Layout layout_batched(const Layout *layout, int64_t size, int64_t apart) {
    Layout batched = {.offset = layout->offset};
    layout_append(&batched, size, apart);
    for (int axis = 0; axis < layout->rank; axis++)
        layout_append(&batched, layout->dims[axis], layout->strides[axis]);
    return batched;
}

static Node *view_batch(const Batch *batch) {
    Layout layout = view_layout(batch->node);
    layout = layout_batched(&layout, batch->size, batch->node->inputs[0]->size);
    return view(batch->inputs[0], &layout);
}

static const Primitive view_primitive = {.name = "view",
                                         .form = FORM_VIEW,
                                         .jvp = view_jvp,
                                         .transpose = view_transpose,
                                         .batch = view_batch};

Node *batched_input(const Batch *batch, int index) {
    Node *input = batch->inputs[index];
    return batch->batched[index] ? input
                                 : broadcast_to(input, shape_insert(input->shape, 0, batch->size));
}

Node *batch_leading_axes(const Batch *batch) {
    NodeSpec spec = node_spec(batch->node);
    Node **inputs = SCRATCH(Node *, spec.input_count);
    for (int i = 0; i < spec.input_count; i++)
        inputs[i] = batched_input(batch, i);
    spec.inputs = inputs;
    spec.shape = shape_insert(spec.shape, 0, batch->size);
    return node_new(&spec);
}
