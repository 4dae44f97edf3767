#include "base/parallel.h"
#include "graph/primitives.h"

#include <math.h>

enum { CYCLES_AN_ELEMENT = 4 };

static const Primitive cumulative_primitive, recurrence_primitive;

static int last_axis(const Node *node) { return node->shape.rank - 1; }

Node *reversed(Node *node) {
    return slice(node, last_axis(node), node_dim(node, -1) - 1, node_dim(node, -1), -1);
}

Node *shifted(Node *node, Node *first) {
    if (node->size == 0)
        return node;
    return pad_axis(slice(node, last_axis(node), 0, node_dim(node, -1) - 1, 1), last_axis(node), 1,
                    0, first);
}

Node *cumulative(ScalarOp op, Node *node) {
    return node_new(
        &(NodeSpec){&cumulative_primitive, node->dtype, node->shape, INPUTS(node), PARAMETERS(op)});
}

/* h[i] = factors[i] h[i - 1] + terms[i], by the chain rule's product. It is linear in the terms,
 * and is its own derivative. */
static Node *recurrence(Node *factors, Node *terms) {
    return node_new(&(NodeSpec){&recurrence_primitive, terms->dtype, terms->shape,
                                INPUTS(terms, factors), PARAMETERS(OP_CHAIN)});
}

/* `Wide` carries f32 in f64, and lets signed integers wrap. */
#define DEFINE_ROW(name, Stored, Wide) \
    static void name(ScalarOp op, void *result, const void *input, const void *by, \
                     int64_t count) { \
        typedef Stored Item; \
        const Item *x = input, *factors = by; \
        Item *y = result; \
        Wide running = (Wide)(y[0] = x[0]); \
        for (int64_t i = 1; i < count; i++) { \
            if (op == OP_ADD) \
                running += (Wide)x[i]; \
            else if (op == OP_MUL) \
                running *= (Wide)x[i]; \
            else if (op == OP_CHAIN) \
                running = (running == 0 || factors[i] == 0 ? 0 : running * (Wide)factors[i]) + \
                          (Wide)x[i]; \
            else if (isnan((double)x[i]) || \
                     (op == OP_MAXIMUM ? x[i] > y[i - 1] : x[i] < y[i - 1])) \
                running = (Wide)x[i]; \
            y[i] = (Item)running; \
        } \
    }

DEFINE_ROW(f32_row, float, double)
DEFINE_ROW(f64_row, double, double)
DEFINE_ROW(i64_row, int64_t, uint64_t)
DEFINE_ROW(u64_row, uint64_t, uint64_t)

static void run_rows(void *context, int64_t begin, int64_t end) {
    const Call *call = context;
    const Node *node = call->node;
    int64_t count = node_dim(node, -1), bytes = count * dtype_bytes(node->dtype);
    for (int64_t at = begin * bytes; at < end * bytes; at += bytes)
        (node->dtype == CT_F32   ? f32_row
         : node->dtype == CT_F64 ? f64_row
         : node->dtype == CT_I64 ? i64_row
                                 : u64_row)((ScalarOp)node->parameters[0], call->results[0] + at,
                                            call->inputs[0] + at,
                                            call->inputs[node->input_count - 1] + at, count);
}

static void run_cumulative(const Call *call) {
    int64_t count = node_dim(call->node, -1);
    run_ranges(call->node->size / count, CYCLES_AN_ELEMENT * count, run_rows, (void *)call);
}

static Node *cumulative_jvp(Jvp *jvp) {
    Node *node = jvp->node, *input = node->inputs[0], *tangent = jvp->tangents[0];
    ScalarOp op = (ScalarOp)node->parameters[0];
    ct_dtype dtype = tangent->dtype;
    if (op == OP_ADD)
        return cumulative(op, tangent);
    if (op == OP_MUL)
        return recurrence(
            cast(input, dtype),
            binary(OP_CHAIN, tangent, shifted(cast(node, dtype), constant(dtype, 1))));
    static FormulaSlot slot;
    Node *is_extreme = map_formula(&slot, "(a == b) | (a != a)", input, node, NULL, NULL);
    Node *latest = cumulative(OP_MAXIMUM, masked(is_extreme, iota(node_dim(node, -1))));
    return gather_along(tangent, latest, last_axis(node));
}

static void cumulative_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    if (node->parameters[0] != OP_ADD)
        fail_not_linear("a running reduction that is not a sum");
    accumulate(sums[0], reversed(cumulative(OP_ADD, reversed(cotangent))));
}

static Node *recurrence_jvp(Jvp *jvp) {
    Node *node = jvp->node, *terms = jvp->tangents[0];
    if (jvp->tangents[1])
        accumulate(&terms,
                   binary(OP_CHAIN, jvp->tangents[1], shifted(node, constant(node->dtype, 0))));
    return recurrence(node->inputs[1], terms);
}

static void recurrence_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    if (sums[1])
        fail_not_linear("a running product");
    Node *factors = shifted(reversed(node->inputs[1]), constant(node->dtype, 0));
    accumulate(sums[0], reversed(recurrence(factors, reversed(cotangent))));
}

#define ALONG_ROWS .form = FORM_CALL, .batch = batch_leading_axes, .run = run_cumulative

static const Primitive cumulative_primitive = {
    .name = "cumulative", ALONG_ROWS, .jvp = cumulative_jvp, .transpose = cumulative_transpose};
static const Primitive recurrence_primitive = {
    .name = "recurrence", ALONG_ROWS, .jvp = recurrence_jvp, .transpose = recurrence_transpose};
