/* A vjp that can be applied many times. Its `state` is the transposed graph, and its `values` are
 * the list (the output's type, the type of x, the arrays that the graph needs from the primal). */
#include "graph/primitives.h"
#include "graph/subgraph.h"
#include "transform/derivative.h"

static Value *call_pullback(const Function *function, Value *cotangent, Value *data) {
    if (data)
        fail("got %s as data; a pullback takes only a cotangent, so pass CT_NONE",
             value_text(data));
    Value *const *held = as_tree(function->values)->items;
    NodeList arguments = flattened(held[0]);
    Node **given = derivative_nodes(held[0], cotangent, "the cotangent");
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] = or_zeros(given[i], arguments.items[i]);
    tree_flatten(held[2], &arguments);
    return with_nodes(held[1], subgraph_apply((const Subgraph *)function->state, arguments.items));
}

static const FunctionKind pullback_kind = {"ct_pullback", call_pullback};

static Function *pullback(const Function *inner, Value *x, Value *data, ct_val *output) {
    WatchedCall call = call_watching(inner, x, data);
    Span linear = linearize(&call.span, true),
         transposed = transposed_span(&linear, call.span.outputs);
    NodeList gradient = flattened(derivative_tree(call.x, transposed.outputs)), captured = {0};
    Function *function = function_new(&pullback_kind, sizeof(Function), NULL);
    function->state =
        retain(subgraph_capture(transposed.trace, transposed.inputs, transposed.input_count,
                                gradient.items, gradient.count, &captured));
    trace_end(transposed.trace);
    trace_end(linear.trace);
    Value *result = finish_watching(&call);
    Value *held[] = {derivative_tree(result, SCRATCH(Node *, call.span.output_count)),
                     derivative_tree(call.x, SCRATCH(Node *, call.span.input_count)),
                     tree_new(NULL, captured.count, (Value **)captured.items)};
    function->values = retain(tree_new(NULL, COUNT_OF(held), held));
    settle(pair_of(held[2], output ? result : NULL));
    if (output)
        *output = handle_for(result);
    return function;
}

static ct_fn try_pullback(ct_fn f, ct_val x, ct_val data, ct_val *output) {
    RETURN_HANDLE_AS(
        "ct_pullback", val_as_fn,
        handle_for(&pullback(function_of(f), value_of(x), value_of(data), output)->object));
}

ct_fn ct_pullback(ct_fn f, ct_val x, ct_val data, ct_val *output) {
    ct_val result = ct_none();
    ct_fn function = try_pullback(f, x, data, output ? &result : NULL);
    if (output)
        *output = is_error_handle(fn_as_val(function)) ? fn_as_val(function) : result;
    return function;
}
