#include "transform/derivative.h"

#include "graph/primitives.h"

typedef struct {
    Trace *trace;
    NodeList inputs;
} Watching;

static Value *watch_leaf(void *context, Value *leaf) {
    Watching *watching = context;
    if (!is_array(leaf))
        return leaf;
    Array array = array_of(leaf);
    if (!array.frozen && !dtype_is(array.real->dtype, KIND_REAL))
        fail("x holds %s, which has no derivative; cast it to a floating dtype, move it to `data`, "
             "or mark it with ct_freeze",
             array_text(array));
    EACH_PART (array, part) {
        *part = array.frozen ? *part : watch(watching->trace, *part);
        PUSH(watching->inputs, array.frozen ? NULL : *part);
    }
    return array_value(array);
}

WatchedCall call_watching(const Function *function, Value *x, Value *data) {
    Watching watching = {.trace = trace_begin()};
    x = without_number(x);
    Value *result = function_call(function, tree_map(x, watch_leaf, &watching), data);
    NodeList outputs = flattened(result);
    return (WatchedCall){x,
                         result,
                         {watching.trace, watching.inputs.count, outputs.count,
                          watching.inputs.items, outputs.items}};
}

Value *finish_watching(const WatchedCall *call) {
    trace_end(call->span.trace);
    return with_nodes(call->result, call->span.outputs);
}

typedef struct {
    const char *role;
    NodeList nodes;
} Matching;

static void match_leaf(void *context, Value *leaf, Value *given, bool ended_early) {
    Matching *matching = context;
    if (given && (ended_early || (!is_array(leaf) && !is_plain(given))))
        fail("%s is %s, where %s is expected; give it the same structure", matching->role,
             value_text(given), ended_early ? "a list or dict" : value_text(leaf));
    if (!is_array(leaf))
        return;
    Array primal = array_of(leaf), derivative = {0};
    ct_dtype dtype = array_dtype(primal);
    bool is_exact = !dtype_is(dtype, KIND_INEXACT);
    if (given) {
        derivative = is_number(given) ? number_as(as_atom(given), is_exact ? CT_F64 : dtype)
                                      : array_of(given);
        if (!shape_equal(derivative.real->shape, primal.real->shape) ||
            (array_dtype(derivative) != dtype && (!is_exact || derivative.imaginary)))
            fail("%s is %s, where %s is expected; give it that shape and dtype", matching->role,
                 array_text(derivative), array_text(primal));
    }
    for (int p = 0; p < 2 && primal.parts[p]; p++)
        PUSH(matching->nodes,
             given ? cast(derivative.parts[p], tangent_dtype(primal.real->dtype)) : NULL);
}

Node **derivative_nodes(Value *primal, Value *derivative, const char *role) {
    Matching matching = {.role = role};
    tree_match(primal, derivative, role, match_leaf, &matching);
    return matching.nodes.items;
}

Value *derivative_tree(const Value *primal, Node *const *nodes) {
    NodeList all = flattened(primal);
    for (int i = 0; i < all.count; i++)
        all.items[i] = nodes[i] ? nodes[i] : zeros(all.items[i]->dtype, all.items[i]->shape);
    return with_nodes(primal, all.items);
}

static Value *jvp(const Function *function, Value *x, Value *data, Value *tangent) {
    Node **tangents = derivative_nodes(without_number(x), tangent, "the tangent");
    WatchedCall call = call_watching(function, x, data);
    Node **pushed = push_tangents(&call.span, tangents, false);
    Value *result = finish_watching(&call);
    return pair_of(result, derivative_tree(result, pushed));
}

ct_val ct_jvp(ct_fn f, ct_val x, ct_val data, ct_val tangent) {
    RETURN_VALUE(jvp(function_of(f), value_of(x), value_of(data), value_of(tangent)));
}

static Value *vjp(const Function *function, Value *x, Value *data, Value *cotangent) {
    WatchedCall call = call_watching(function, x, data);
    Value *gradient = derivative_tree(
        call.x, pull_back(&call.span, derivative_nodes(call.result, cotangent, "the cotangent")));
    return pair_of(finish_watching(&call), gradient);
}

ct_val ct_vjp(ct_fn f, ct_val x, ct_val data, ct_val cotangent) {
    RETURN_VALUE(vjp(function_of(f), value_of(x), value_of(data), value_of(cotangent)));
}

static Node *loss_in(const Value *result) {
    const Tree *list = as_tree(result);
    const Value *loss = list && !list->keys && list->count > 0 ? list->items[0] : result;
    if (!is_array(loss) || !dtype_is(array_dtype(array_of(loss)), KIND_REAL) ||
        real_of(loss)->shape.rank != 0)
        fail("the function returned %s, not a real floating scalar; reduce it with ct_sum or "
             "ct_mean, "
             "return CT_LIST(loss, others), or use ct_vjp",
             value_text(loss));
    return real_of(loss);
}

static Value *call_value_and_grad(const Function *function, Value *x, Value *data) {
    WatchedCall call = call_watching(function->inner, x, data);
    Node *seed = constant(loss_in(call.result)->dtype, 1);
    Span to_loss = call.span;
    to_loss.output_count = 1;
    Value *gradient = derivative_tree(call.x, pull_back(&to_loss, &seed));
    return pair_of(finish_watching(&call), gradient);
}

static Value *call_grad(const Function *function, Value *x, Value *data) {
    return as_tree(call_value_and_grad(function, x, data))->items[1];
}

static const FunctionKind grad_kind = {"ct_grad", call_grad};
static const FunctionKind value_and_grad_kind = {"ct_value_and_grad", call_value_and_grad};

Function *gradient_of(Function *function) {
    return function_new(&grad_kind, sizeof(Function), function);
}

ct_fn ct_grad(ct_fn f) { RETURN_FUNCTION(gradient_of(function_of(f))); }

ct_fn ct_value_and_grad(ct_fn f) {
    RETURN_FUNCTION(function_new(&value_and_grad_kind, sizeof(Function), function_of(f)));
}

static Value *hessian_times(Function *function, Value *x, Value *data, Value *tangent) {
    return as_tree(jvp(gradient_of(function), x, data, tangent))->items[1];
}

ct_val ct_hvp(ct_fn f, ct_val x, ct_val data, ct_val tangent) {
    RETURN_VALUE(hessian_times(function_of(f), value_of(x), value_of(data), value_of(tangent)));
}
