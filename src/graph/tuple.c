#include "graph/tuple.h"

#include "graph/primitives.h"

static const Primitive tuple_primitive = {.name = "tuple", .form = FORM_LEAF};

Node *tuple_of(Node **items, int count) {
    Node *tuple = SCRATCH(Node, 1);
    tuple->primitive = &tuple_primitive;
    tuple->inputs = items;
    tuple->input_count = count;
    return tuple;
}

bool is_tuple(const Node *node) { return node->primitive == &tuple_primitive; }

static Node *result_jvp(Jvp *jvp) { return jvp->tangents[0]->inputs[jvp->node->parameters[0]]; }

static void result_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    int count = node->inputs[0]->result_count;
    if (!*sums[0])
        *sums[0] = tuple_of(SCRATCH(Node *, count), count);
    accumulate(&(*sums[0])->inputs[node->parameters[0]], cotangent);
}

static Node *result_batch(const Batch *batch) {
    return batch->inputs[0]->inputs[batch->node->parameters[0]];
}

static const Primitive result_primitive = {.name = "result",
                                           .form = FORM_RESULT,
                                           .jvp = result_jvp,
                                           .transpose = result_transpose,
                                           .batch = result_batch};

Node *result_of(Node *call, int index, ct_dtype dtype, Shape shape) {
    return node_new(&(NodeSpec){&result_primitive, dtype, shape, INPUTS(call), PARAMETERS(index)});
}
