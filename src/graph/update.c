#include "graph/primitives.h"

enum { RECENT_UPDATES = 8 };

static const Primitive update_primitive;
static const Primitive empty_primitive = {.name = "empty", .form = FORM_EMPTY};

static UpdateMode mode_of(const Node *node) { return (UpdateMode)node->parameters[0]; }

Layout update_window(const Node *node) {
    return layout_of(node->inputs[1]->shape, node->parameters[1], node->parameters + 2);
}

Node *update(UpdateMode mode, Node *base, const Layout *window, Node *value) {
    value = broadcast_to(value, layout_shape(window));
    if (value->size == 0)
        return base;
    int64_t parameters[2 + MAX_AXES] = {mode, window->offset};
    for (int axis = 0; axis < window->rank; axis++)
        parameters[2 + axis] = window->strides[axis];
    return node_new(&(NodeSpec){&update_primitive, base->dtype, base->shape, INPUTS(base, value),
                                .parameter_count = 2 + window->rank, .parameters = parameters});
}

Node *recently_written(const Node *node, const Layout *elements) {
    for (int back = 0; back < RECENT_UPDATES && node->primitive == &update_primitive;
         back++, node = node->inputs[0]) {
        Layout read = layout_coalesced(elements), written = update_window(node);
        written = layout_coalesced(&written);
        if (mode_of(node) != UPDATE_ADD && read.offset == written.offset &&
            shape_equal(layout_shape(&read), layout_shape(&written)) &&
            shape_equal((Shape){read.rank, read.strides}, (Shape){written.rank, written.strides}))
            return node->inputs[1];
        if (layout_extreme(&read, false) <= layout_extreme(&written, true) &&
            layout_extreme(&written, false) <= layout_extreme(&read, true))
            break;
    }
    return NULL;
}

Node *empty(ct_dtype dtype, Shape shape) {
    return node_new(&(NodeSpec){.primitive = &empty_primitive, .dtype = dtype, .shape = shape});
}

Node *concatenate(Node *const *nodes, int count, int axis) {
    if (count == 1)
        return nodes[0];
    Shape shape = shape_with(nodes[0]->shape, axis, 0);
    int64_t length = 0;
    for (int i = 0; i < count; i++)
        length = shape_checked_size(SHAPE(length + node_dim(nodes[i], axis)));
    shape = shape_with(shape, axis, length);
    Node *result = empty(nodes[0]->dtype, shape);
    int64_t start = 0;
    for (int i = 0; i < count; start += node_dim(nodes[i++], axis)) {
        Layout window = layout_row_major(shape);
        layout_slice(&window, axis, start, node_dim(nodes[i], axis), 1);
        result = update(UPDATE_PLACE, result, &window, nodes[i]);
    }
    return result;
}

Node *pad_axis(Node *node, int axis, int64_t before, int64_t after, Node *filler) {
    if (before == 0 && after == 0)
        return node;
    return concatenate((Node *[]){broadcast_to(filler, shape_with(node->shape, axis, before)), node,
                                  broadcast_to(filler, shape_with(node->shape, axis, after))},
                       3, axis);
}

static Node *update_jvp(Jvp *jvp) {
    const Node *node = jvp->node;
    Node *base = jvp->tangents[0], *value = jvp->tangents[1];
    ct_dtype dtype = tangent_dtype(node->dtype);
    Layout window = update_window(node);
    if (!base)
        return update(UPDATE_PLACE, zeros(dtype, node->shape), &window, value);
    if (!value && mode_of(node) != UPDATE_SET)
        return base;
    return update(mode_of(node), base, &window, value ? value : constant(dtype, 0));
}

/* The window is read before it is cleared, so that the clearing can be in place. */
static void update_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    Layout window = update_window(node);
    if (sums[1])
        accumulate(sums[1], view(cotangent, &window));
    if (sums[0])
        accumulate(sums[0], mode_of(node) == UPDATE_SET
                                ? update(UPDATE_SET, cotangent, &window, constant(node->dtype, 0))
                                : cotangent);
}

static Node *update_batch(const Batch *batch) {
    Layout window = update_window(batch->node);
    window = layout_batched(&window, batch->size, batch->node->size);
    return update(mode_of(batch->node), batched_input(batch, 0), &window, batched_input(batch, 1));
}

static const Primitive update_primitive = {.name = "update",
                                           .form = FORM_UPDATE,
                                           .jvp = update_jvp,
                                           .transpose = update_transpose,
                                           .batch = update_batch,
                                           .in_place = true};
