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

Node **results_of(Node *call, Node *const *like) {
    Node **results = SCRATCH(Node *, call->result_count);
    for (int i = 0; i < call->result_count; i++)
        results[i] = result_of(call, i, like[i]->dtype, like[i]->shape);
    return results;
}

Node *deferred_tangents(const Primitive *primitive, const Node *call, Node *const *tangents,
                        Node *const *like) {
    NodeSpec spec = node_spec(call);
    Node **inputs = SCRATCH(Node *, 2 * call->input_count),
         **results = SCRATCH(Node *, call->result_count);
    for (int i = 0; i < call->input_count; i++) {
        inputs[i] = call->inputs[i];
        inputs[call->input_count + i] = tangents[i] ? tangents[i] : constant(CT_F64, 0);
    }
    spec.primitive = primitive;
    spec.inputs = inputs;
    spec.input_count *= 2;
    Node *deferred = node_new(&spec);
    for (int i = 0; i < call->result_count; i++)
        if (like[i] && like[i]->dtype != CT_BOOL)
            results[i] = result_of(deferred, i, tangent_dtype(like[i]->dtype), like[i]->shape);
    return tuple_of(results, call->result_count);
}
