#include "derive/passes.h"

#include "graph/primitives.h"
#include "graph/tuple.h"
#include "graph/walk.h"

/* By node: the value given for it, if it is one of the inputs. */
static Node **seed(const Walk *walk, const Span *span, Node *const *given, bool **is_input) {
    const int *found = walk_find(walk, span->inputs, span->input_count);
    Node **values = SCRATCH(Node *, walk->count);
    *is_input = SCRATCH(bool, walk->count);
    for (int i = 0; i < span->input_count; i++) {
        if (found[i] >= 0) {
            values[found[i]] = given[i];
            (*is_input)[found[i]] = true;
        }
    }
    return values;
}

static bool any_given(Node *const *nodes, int count) {
    for (int i = 0; i < count; i++)
        if (nodes[i])
            return true;
    return false;
}

static Node *on_inputs(Node *node, Node *const *inputs) {
    if (node->primitive->form == FORM_RESULT && is_tuple(inputs[0]))
        return inputs[0]->inputs[node->parameters[0]];
    for (int i = 0; i < node->input_count; i++)
        if (inputs[i] != node->inputs[i])
            return node_rebuilt(node, inputs);
    return node;
}

static Node *rounded(Node *derivative, const Node *node) {
    return derivative && dtype_is(node->dtype, KIND_HALF) ? cast(derivative, node->dtype)
                                                          : derivative;
}

Node **push_tangents(const Span *span, Node *const *given, bool for_transpose) {
    Walk walk = walk_trace(span->outputs, span->output_count, span->trace);
    bool *is_input;
    Node **tangents = seed(&walk, span, given, &is_input);
    Node **primals = SCRATCH_COPY(Node *, walk.nodes, walk.count);
    NodeList room = {0};
    for (int i = 0; i < walk.count; i++) {
        if (walk.is_leaf[i] || is_input[i])
            continue;
        Node *node = walk.nodes[i];
        primals[i] = on_inputs(node, walk_gather(&walk, i, primals, &room));
        /* A result's rule needs only its index, which a replacement may not have. */
        bool is_result = node->primitive->form == FORM_RESULT;
        Jvp jvp = {is_result ? node : primals[i], walk_gather(&walk, i, tangents, &room),
                   for_transpose};
        if (!node->primitive->jvp || node->size == 0 || !any_given(jvp.tangents, node->input_count))
            continue;
        tangents[i] = rounded(node->primitive->jvp(&jvp), node);
        primals[i] = is_result ? primals[i] : jvp.node;
    }
    for (int i = 0; i < span->output_count; i++)
        span->outputs[i] = walk.roots[i] < 0 ? NULL : primals[walk.roots[i]];
    return walk_results(&walk, tangents);
}

Span linearize(const Span *span, bool for_transpose) {
    Span linear = {trace_begin(), span->input_count, span->output_count, NULL, NULL};
    Node **tangents = SCRATCH(Node *, span->input_count);
    for (int i = 0; i < span->input_count; i++)
        if (span->inputs[i])
            tangents[i] = placeholder(linear.trace, tangent_dtype(span->inputs[i]->dtype),
                                      span->inputs[i]->shape);
    linear.inputs = tangents;
    linear.outputs = push_tangents(span, tangents, for_transpose);
    return linear;
}

Node **pull_cotangents(const Span *span, Node *const *given, Node *const *initial) {
    require_unread(span->trace);
    Walk walk = walk_trace(span->outputs, span->output_count, span->trace);
    const int *found = walk_find(&walk, span->inputs, span->input_count);
    bool *is_linear = SCRATCH(bool, walk.count);
    int most_inputs = 0;
    Node **cotangents = SCRATCH(Node *, walk.count);
    for (int i = 0; i < span->input_count; i++) {
        if (found[i] >= 0) {
            is_linear[found[i]] = true;
            cotangents[found[i]] = initial ? initial[i] : NULL;
        }
    }
    for (int i = 0; i < walk.count; i++) {
        most_inputs = MAX(most_inputs, walk_input_count(&walk, i));
        for (int k = 0; k < walk_input_count(&walk, i); k++)
            is_linear[i] |= is_linear[walk_inputs(&walk, i)[k]];
    }
    Node ***sums = SCRATCH(Node **, most_inputs);
    for (int i = 0; i < span->output_count; i++)
        if (walk.roots[i] >= 0 && is_linear[walk.roots[i]])
            accumulate(&cotangents[walk.roots[i]], given[i]);
    for (int i = walk.count - 1; i >= 0; i--) {
        const Node *node = walk.nodes[i];
        if (walk.is_leaf[i] || !cotangents[i])
            continue;
        if (!node->primitive->transpose)
            fail_not_linear(node->primitive->name);
        for (int k = 0; k < node->input_count; k++) {
            int input = walk_inputs(&walk, i)[k];
            sums[k] = is_linear[input] ? &cotangents[input] : NULL;
        }
        node->primitive->transpose(node, rounded(cotangents[i], node), sums);
    }
    Node **results = SCRATCH(Node *, span->input_count);
    for (int i = 0; i < span->input_count; i++)
        results[i] = found[i] < 0            ? (initial ? initial[i] : NULL)
                     : initial && initial[i] ? cotangents[found[i]]
                                             : rounded(cotangents[found[i]], span->inputs[i]);
    return results;
}

Span transposed_span(const Span *linear, Node *const *outputs) {
    Node **cotangents = SCRATCH(Node *, linear->output_count);
    Trace *trace = trace_begin();
    for (int i = 0; i < linear->output_count; i++)
        cotangents[i] = placeholder(trace, tangent_dtype(outputs[i]->dtype), outputs[i]->shape);
    return (Span){trace, linear->output_count, linear->input_count, cotangents,
                  pull_cotangents(linear, cotangents, NULL)};
}

Node **pull_back(const Span *span, Node *const *cotangents) {
    Span linear = linearize(span, true);
    Node **pulled = pull_cotangents(&linear, cotangents, NULL);
    trace_end(linear.trace);
    return pulled;
}

Span watch_some(Node *const *nodes, Node *const *which, int count, Node ***watched) {
    Node **inputs = SCRATCH(Node *, count);
    Span span = {.trace = trace_begin(), .input_count = count, .inputs = inputs};
    *watched = SCRATCH_COPY(Node *, nodes, count);
    for (int i = 0; i < count; i++)
        if (which[i])
            (*watched)[i] = inputs[i] = watch(span.trace, nodes[i]);
    return span;
}

Node **push_batch(const Span *span, Node *const *given, int64_t size) {
    require_unread(span->trace);
    Walk walk = walk_trace(span->outputs, span->output_count, span->trace);
    bool *is_input;
    Node **batches = seed(&walk, span, given, &is_input);
    NodeList room = {0};
    VECTOR(bool) batched = {0};
    for (int i = 0; i < walk.count; i++) {
        const Node *node = walk.nodes[i];
        Node **inputs = walk_gather(&walk, i, batches, &room);
        if (!any_given(inputs, room.count))
            continue;
        batched.count = 0;
        for (int k = 0; k < node->input_count; k++) {
            PUSH(batched, inputs[k] != NULL);
            inputs[k] = inputs[k] ? inputs[k] : node->inputs[k];
        }
        batches[i] = node->primitive->batch(&(Batch){node, inputs, batched.items, size});
    }
    return walk_results(&walk, batches);
}
