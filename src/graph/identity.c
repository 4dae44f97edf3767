#include "graph/primitives.h"

static Node *pass_tangent(Jvp *jvp) { return jvp->tangents[0]; }

static void pass_cotangent(const Node *node, Node *cotangent, Node **const *sums) {
    (void)node;
    accumulate(sums[0], cotangent);
}

#define IDENTITY .form = FORM_IDENTITY, .transpose = pass_cotangent, .batch = batch_leading_axes

static const Primitive watch_primitive = {.name = "watch", IDENTITY, .jvp = pass_tangent};
static const Primitive stop_primitive = {.name = "stop_gradient", IDENTITY};
const Primitive compiled_primitive = {.name = "compiled", IDENTITY, .jvp = pass_tangent};
const Primitive row_major_primitive = {.name = "row_major", IDENTITY, .jvp = pass_tangent};

static Node *identity(const Primitive *primitive, Node *node) {
    return node_new(&(NodeSpec){primitive, node->dtype, node->shape, INPUTS(node)});
}

Node *watch(const Trace *trace, Node *node) {
    Node *watched = identity(&watch_primitive, node);
    watched->trace = trace->serial;
    return watched;
}

Node *stop_gradient(Node *node) {
    return node_is_traced(node) ? identity(&stop_primitive, node) : node;
}

Node *mark_compiled(Node *node) { return identity(&compiled_primitive, node); }
Node *row_major(Node *node) { return identity(&row_major_primitive, node); }
