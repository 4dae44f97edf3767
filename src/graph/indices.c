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
