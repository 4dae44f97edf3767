#include "derive/inline.h"

#include "graph/primitives.h"

Node **apply_jvp(const Subgraph *graph, Node *const *arguments, Node *const *tangents,
                 bool for_transpose, Node ***outputs) {
    Node **watched;
    Span span = watch_some(arguments, tangents, graph->parameter_count, &watched);
    span.output_count = subgraph_output_count(graph);
    span.outputs = *outputs = subgraph_apply(graph, watched);
    Node **pushed = push_tangents(&span, tangents, for_transpose);
    trace_end(span.trace);
    return pushed;
}

/* Has placeholders for the marked parameters. */
static Span apply_to_placeholders(const Subgraph *graph, Node *const *arguments,
                                  const bool *marked) {
    Node **inputs = SCRATCH(Node *, graph->parameter_count);
    Node **all = SCRATCH_COPY(Node *, arguments, graph->parameter_count);
    Trace *trace = trace_begin();
    for (int i = 0; i < graph->parameter_count; i++)
        if (marked ? marked[i] : !arguments[i])
            all[i] = inputs[i] =
                placeholder(trace, graph->parameters[i]->dtype, graph->parameters[i]->shape);
    return (Span){trace, graph->parameter_count, subgraph_output_count(graph), inputs,
                  subgraph_apply(graph, all)};
}

Node **apply_transposed(const Subgraph *graph, Node *const *arguments, Node *const *cotangents,
                        Node *const *sums) {
    Span span = apply_to_placeholders(graph, arguments, NULL);
    Node **pulled = pull_cotangents(&span, cotangents, sums);
    trace_end(span.trace);
    return pulled;
}

Node **apply_batched(const Subgraph *graph, Node *const *arguments, const bool *batched,
                     int64_t size, bool **batched_outputs) {
    Span span = apply_to_placeholders(graph, arguments, batched);
    Node **outputs = push_batch(&span, arguments, size);
    trace_end(span.trace);
    *batched_outputs = SCRATCH(bool, span.output_count);
    for (int i = 0; i < span.output_count; i++) {
        (*batched_outputs)[i] = outputs[i] != NULL;
        outputs[i] = outputs[i] ? outputs[i] : span.outputs[i];
    }
    return outputs;
}

/* A loop or a branch may mix what is linear with what is not. Its derivative at zero is the same
 * map, with the two apart. */
Node **apply_linear(const Span *span, Node *const *arguments) {
    NodeList parameters = {0}, given = {0}, outputs = {0};
    for (int i = 0; i < span->input_count; i++) {
        if (span->inputs[i]) {
            PUSH(parameters, span->inputs[i]);
            PUSH(given, arguments[i]);
        }
    }
    for (int i = 0; i < span->output_count; i++)
        if (span->outputs[i])
            PUSH(outputs, span->outputs[i]);
    const Subgraph *graph = subgraph_capture(span->trace, parameters.items, parameters.count,
                                             outputs.items, outputs.count, &given);
    trace_end(span->trace);
    bool *is_linear = SCRATCH(bool, given.count), mixes = false;
    Node **at_zero = SCRATCH(Node *, given.count), **tangents = SCRATCH(Node *, given.count),
         **unused;
    for (int i = 0; i < given.count; i++) {
        is_linear[i] = i < parameters.count;
        tangents[i] = is_linear[i] ? given.items[i] : NULL;
        at_zero[i] = is_linear[i] ? or_zeros(NULL, given.items[i]) : given.items[i];
    }
    const bool *reached = subgraph_reach(graph, is_linear, false);
    for (int i = 0; i < graph->walk.count; i++)
        mixes |= reached[i] && graph->walk.nodes[i]->result_count;
    Node **made = mixes ? apply_jvp(graph, at_zero, tangents, true, &unused)
                        : subgraph_apply(graph, given.items);
    Node **results = SCRATCH(Node *, span->output_count);
    for (int i = 0; i < span->output_count; i++)
        results[i] = span->outputs[i] ? *made++ : NULL;
    return results;
}
