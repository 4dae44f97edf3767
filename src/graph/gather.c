#include "base/parallel.h"
#include "graph/primitives.h"

#include <inttypes.h>
#include <string.h>

static void run_iota(const Call *call) {
    for (int64_t i = 0; i < call->node->size; i++)
        ((int64_t *)call->results[0])[i] = i;
}

static const Primitive iota_primitive = {.name = "iota", .form = FORM_CALL, .run = run_iota};

Node *iota(int64_t count) {
    return node_new(&(NodeSpec){.primitive = &iota_primitive, CT_I64, SHAPE(count)});
}

Node *diagonal_mask(ScalarOp op, int64_t rows, int64_t columns, int64_t k) {
    ct_dtype dtype = rows + columns < INT32_MAX / 2 ? CT_I32 : CT_I64;
    Node *bounds =
        binary(OP_ADD, cast(iota(rows), dtype), constant_int(dtype, MAX(-rows, MIN(k, columns))));
    return binary(op, cast(iota(columns), dtype), insert_axis(bounds, 1));
}

static void run_index_check(const Call *call) {
    const Node *node = call->node;
    int64_t length = node->parameters[0], lowest = node->parameters[1] ? -length : 0;
    bool is_unsigned = node->inputs[0]->dtype == CT_U64;
    const char *op;
    memcpy(&op, &node->parameters[2], sizeof op);
    for (int64_t i = 0; i < node->size; i++) {
        int64_t index = ((const int64_t *)call->inputs[0])[i];
        if (index >= length || index < (is_unsigned ? 0 : lowest))
            fail("index %s%" PRIu64 ", given to %s, is out of range for length %" PRId64
                 "; use indices from %" PRId64 " to %" PRId64,
                 index < 0 && !is_unsigned ? "-" : "",
                 index < 0 && !is_unsigned ? -(uint64_t)index : (uint64_t)index, op, length, lowest,
                 length - 1);
        ((int64_t *)call->results[0])[i] = index < 0 ? index + length : index;
    }
}

static const Primitive index_check_primitive = {
    .name = "index_check", .form = FORM_CALL, .batch = batch_leading_axes, .run = run_index_check};

Node *checked_index(Node *indices, int64_t length, bool wrap, const char *op) {
    Node *wide = indices->dtype == CT_U64 ? indices : cast(indices, CT_I64);
    return node_new(&(NodeSpec){&index_check_primitive, CT_I64, indices->shape, INPUTS(wide),
                                PARAMETERS(length, wrap, (intptr_t)op)});
}

/* Both primitives take (array, positions, ...), and the parameters (mode, offset, strides...). */
static const Primitive gather_primitive, scatter_primitive;

static Layout window_of(const Node *node) {
    Shape all = (node->primitive == &gather_primitive ? node : node->inputs[2])->shape;
    return layout_of(shape_part(all, node->inputs[1]->shape.rank, all.rank), node->parameters[1],
                     node->parameters + 2);
}

static Node *with_window(NodeSpec spec, UpdateMode mode, const Layout *window) {
    int64_t parameters[2 + MAX_AXES] = {mode, window->offset};
    for (int axis = 0; axis < window->rank; axis++)
        parameters[2 + axis] = window->strides[axis];
    spec.parameter_count = 2 + window->rank;
    spec.parameters = parameters;
    return node_new(&spec);
}

Node *gather(Node *node, Node *positions, const Layout *window) {
    Shape shape = shape_join(positions->shape, layout_shape(window));
    return with_window((NodeSpec){&gather_primitive, node->dtype, shape, INPUTS(node, positions)},
                       UPDATE_SET, window);
}

Node *gather_along(Node *node, Node *indices, int axis) {
    Layout whole = layout_row_major(node->shape);
    Node *positions = NULL;
    for (int other = 0; other < whole.rank; other++) {
        if (other == axis)
            continue;
        Shape line = shape_reduced(node->shape, ~only_axis(other), true);
        accumulate(&positions, binary(OP_MUL, reshape(iota(whole.dims[other]), line),
                                      constant_int(CT_I64, whole.strides[other])));
    }
    accumulate(&positions, binary(OP_MUL, indices, constant_int(CT_I64, whole.strides[axis])));
    return gather(node, positions, &(Layout){0});
}

Node *scatter(UpdateMode mode, Node *base, Node *positions, const Layout *window, Node *values) {
    values = broadcast_to(values, shape_join(positions->shape, layout_shape(window)));
    if (values->size == 0)
        return base;
    if (mode == UPDATE_ADD && dtype_is(base->dtype, KIND_HALF))
        return cast(scatter(mode, cast(base, CT_F32), positions, window, cast(values, CT_F32)),
                    base->dtype);
    return with_window(
        (NodeSpec){&scatter_primitive, base->dtype, base->shape, INPUTS(base, positions, values)},
        mode, window);
}

/* A window is a list of runs of adjacent elements. */
typedef struct {
    char *array, *packed;
    const int64_t *positions;
    int64_t *starts;
    int64_t run_count, run_length, element_bytes;
} Windows;

static Windows windows_of(const Call *call, char *array, char *packed) {
    Layout window = window_of(call->node);
    window = layout_coalesced(&window);
    Windows windows = {array, packed, (const int64_t *)call->inputs[1], .run_length = 1};
    if (window.rank > 0 && window.strides[window.rank - 1] == 1)
        windows.run_length = window.dims[--window.rank];
    windows.element_bytes = dtype_bytes(call->node->dtype);
    windows.run_count = shape_size(layout_shape(&window));
    windows.starts = SCRATCH(int64_t, windows.run_count);
    for (int64_t run = 0; run < windows.run_count; run++)
        windows.starts[run] = layout_locate(&window, run);
    return windows;
}

static void copy_run(char *to, const char *from, int64_t bytes) {
    if (bytes == 4)
        memcpy(to, from, 4);
    else if (bytes == 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, (size_t)bytes);
}

static void gather_range(void *context, int64_t begin, int64_t end) {
    const Windows windows = *(Windows *)context;
    int64_t bytes = windows.run_length * windows.element_bytes;
    char *to = windows.packed + begin * windows.run_count * bytes;
    for (int64_t i = begin; i < end; i++)
        for (int64_t run = 0; run < windows.run_count; run++, to += bytes)
            copy_run(to,
                     windows.array +
                         (windows.positions[i] + windows.starts[run]) * windows.element_bytes,
                     bytes);
}

static void run_gather(const Call *call) {
    Windows windows = windows_of(call, call->inputs[0], call->results[0]);
    run_ranges(call->node->inputs[1]->size, windows.run_count * (4 + windows.run_length / 4),
               gather_range, &windows);
}

#define ADD_RUN(type) \
    for (int64_t k = 0; k < count; k++) \
    ((type *)to)[k] += ((const type *)from)[k]

static void add_run(ct_dtype dtype, char *restrict to, const char *restrict from, int64_t count) {
    if (dtype == CT_F32)
        ADD_RUN(float);
    else if (dtype == CT_F64)
        ADD_RUN(double);
    else if (dtype_bytes(dtype) == 8)
        ADD_RUN(uint64_t);
    else if (dtype_bytes(dtype) == 4)
        ADD_RUN(uint32_t);
    else if (dtype_bytes(dtype) == 2)
        ADD_RUN(uint16_t);
    else
        ADD_RUN(uint8_t);
}

/* On one thread and in order, which settles what happens where windows meet. */
static void run_scatter(const Call *call) {
    const Node *node = call->node;
    const Windows windows = windows_of(call, call->results[0], call->inputs[2]);
    int64_t bytes = windows.run_length * windows.element_bytes;
    const char *from = windows.packed;
    for (int64_t i = 0; i < node->inputs[1]->size; i++) {
        for (int64_t run = 0; run < windows.run_count; run++, from += bytes) {
            char *to = windows.array +
                       (windows.positions[i] + windows.starts[run]) * windows.element_bytes;
            if (node->parameters[0] == UPDATE_ADD)
                add_run(node->dtype, to, from, windows.run_length);
            else
                copy_run(to, from, bytes);
        }
    }
}

static Node *gather_jvp(Jvp *jvp) {
    Layout window = window_of(jvp->node);
    return jvp->tangents[0] ? gather(jvp->tangents[0], jvp->node->inputs[1], &window) : NULL;
}

static void gather_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    if (sums[1])
        fail_not_linear("an index");
    Layout window = window_of(node);
    Node *base = *sums[0] ? *sums[0] : zeros(node->dtype, node->inputs[0]->shape);
    *sums[0] = scatter(UPDATE_ADD, base, node->inputs[1], &window, cotangent);
}

/* Positions within a batch of arrays, each of the first input's size. */
static Node *batched_positions(const Batch *batch) {
    Node *positions = batched_input(batch, 1);
    Node *starts =
        binary(OP_MUL, iota(batch->size), constant_int(CT_I64, batch->node->inputs[0]->size));
    Shape column = shape_reduced(positions->shape, ~only_axis(0), true);
    return binary(OP_ADD, positions, reshape(starts, column));
}

static Node *gather_batch(const Batch *batch) {
    Layout window = window_of(batch->node);
    return gather(batch->inputs[0], batch->batched[0] ? batched_positions(batch) : batch->inputs[1],
                  &window);
}

static Node *scatter_jvp(Jvp *jvp) {
    const Node *node = jvp->node;
    Node *base = jvp->tangents[0], *values = jvp->tangents[2];
    UpdateMode mode = (UpdateMode)node->parameters[0];
    if (!values && (!base || mode == UPDATE_ADD))
        return base;
    ct_dtype dtype = tangent_dtype(node->dtype);
    Layout window = window_of(node);
    return scatter(mode, base ? base : zeros(dtype, node->shape), node->inputs[1], &window,
                   values ? values : constant(dtype, 0));
}

/* Which of the values that a scatter sets are still there at its end. */
static Node *survivors(const Node *node, const Layout *window) {
    Node *positions = node->inputs[1];
    Node *order = reshape(iota(positions->size), positions->shape);
    for (int axis = 0; axis < window->rank; axis++)
        order = insert_axis(order, order->shape.rank);
    Node *last = scatter(UPDATE_SET, empty(CT_I64, node->shape), positions, window, order);
    return binary(OP_EQUAL, gather(last, positions, window), order);
}

static void scatter_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    Node *positions = node->inputs[1];
    Layout window = window_of(node);
    bool sets = node->parameters[0] == UPDATE_SET;
    if (sums[2]) {
        Node *values = gather(cotangent, positions, &window);
        accumulate(sums[2],
                   sets && positions->size > 1 ? masked(survivors(node, &window), values) : values);
    }
    if (sums[0])
        accumulate(sums[0], sets ? scatter(UPDATE_SET, cotangent, positions, &window,
                                           constant(node->dtype, 0))
                                 : cotangent);
}

static Node *scatter_batch(const Batch *batch) {
    Layout window = window_of(batch->node);
    return scatter((UpdateMode)batch->node->parameters[0], batched_input(batch, 0),
                   batched_positions(batch), &window, batched_input(batch, 2));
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
