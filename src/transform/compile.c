#include "base/cache.h"
#include "base/parallel.h"
#include "graph/primitives.h"
#include "graph/subgraph.h"
#include "plan/evaluate.h"
#include "plan/plan.h"
#include "transform/function.h"

/* A function traced for one signature. Threads share it. */
typedef struct {
    Object object;
    Subgraph *graph;
    Value *result;   /* only for its structure */
    Value *captured; /* a list of the arrays from outside, which follow the arguments */
    _Atomic(Plan *) plan;
} Traced;

static void finish_traced(Object *object) {
    Traced *traced = (Traced *)object;
    release(traced->graph);
    release(traced->result);
    release(traced->captured);
    release(traced->plan);
}

static const Class traced_class = {finish_traced};

typedef struct {
    Object object;
    Cache by_signature;
} Traces;

static void finish_traces(Object *object) { cache_clear(&((Traces *)object)->by_signature); }

static const Class traces_class = {finish_traces};

/* False if the graph reaches arrays that a running transform is tracing, and so serves only once.
 */
static bool trace_function(Traced *traced, const Function *function, Value *x, Value *data,
                           const NodeList *arguments) {
    Trace *trace = trace_begin();
    Node *const *parameters = placeholders_like(trace, arguments->items, arguments->count),
                *const *next = parameters;
    x = tree_unflatten(x, &next);
    Value *result = function_call(function, x, tree_unflatten(data, &next));
    NodeList outputs = flattened(result), captured = {0};
    traced->graph = retain(subgraph_capture(trace, parameters, arguments->count, outputs.items,
                                            outputs.count, &captured));
    trace_end(trace);
    traced->result =
        retain(with_nodes(result, placeholders_like(NULL, outputs.items, outputs.count)));
    traced->captured = retain(tree_new(NULL, captured.count, (Value **)captured.items));
    for (int i = 0; i < captured.count; i++)
        if (node_is_traced(captured.items[i]))
            return false;
    settle(traced->captured);
    return true;
}

static void note_pointer(void *found, Value *leaf) {
    *(bool *)found |= is_plain(leaf) && !is_number(leaf);
}

static const Traced *traced_for(const Function *compiled, Value *x, Value *data,
                                const NodeList *arguments) {
    Cache *cache = &((Traces *)compiled->state)->by_signature;
    Key key = {.capacity = 8 * arguments->count + 16};
    key.items = SCRATCH(int64_t, key.capacity);
    key_add(&key, thread_count());
    tree_describe(x, &key);
    tree_describe(data, &key);
    Digest signature = key_digest(&key);
    Traced *traced = cache_find(cache, signature);
    if (traced)
        return traced;
    bool may_change = compiled->has_environment;
    tree_visit(x, note_pointer, &may_change);
    tree_visit(data, note_pointer, &may_change);
    traced = object_new(&traced_class, sizeof(Traced));
    if (trace_function(traced, compiled->inner, x, data, arguments) && !may_change)
        cache_add(cache, signature, traced);
    return traced;
}

static const Plan *plan_of(const Traced *traced) {
    Plan *plan = atomic_load_explicit(&traced->plan, memory_order_acquire), *none = NULL;
    if (plan)
        return plan;
    plan = plan_for(&(PlanRequest){.walk = &traced->graph->walk, .native = true});
    if (atomic_compare_exchange_strong(&((Traced *)traced)->plan, &none, plan))
        retain(plan);
    return plan;
}

static Node **run_now(const Traced *traced, const NodeList *arguments) {
    const Subgraph *graph = traced->graph;
    const Plan *plan = plan_of(traced);
    evaluate(arguments->items, arguments->count);
    Node **leaves = SCRATCH(Node *, plan->argument_count),
         **results = SCRATCH(Node *, plan->output_count);
    for (int i = 0; i < plan->argument_count; i++) {
        int parameter = graph->parameter_of[plan->arguments[i]];
        leaves[i] = parameter < 0 ? graph->walk.nodes[plan->arguments[i]]
                                  : packed(arguments->items[parameter]);
    }
    for (int i = 0; i < plan->output_count; i++)
        results[i] =
            node_unsettled(subgraph_output(graph, i)->dtype, subgraph_output(graph, i)->shape);
    plan_run(plan, leaves, results);
    return results;
}

static Value *call_compiled(const Function *compiled, Value *x, Value *data) {
    NodeList arguments = flattened(x);
    tree_flatten(data, &arguments);
    const Traced *traced = traced_for(compiled, x, data, &arguments);
    tree_flatten(traced->captured, &arguments);
    bool under_transform = false;
    for (int i = 0; i < arguments.count; i++)
        under_transform |= node_is_traced(arguments.items[i]);
    if (!under_transform)
        return with_nodes(traced->result, run_now(traced, &arguments));
    /* The enclosing transform must see the graph. What it makes of it is compiled in turn. */
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] = mark_compiled(arguments.items[i]);
    return with_nodes(traced->result, subgraph_apply(traced->graph, arguments.items));
}

static const FunctionKind compiled_kind = {"ct_compile", call_compiled};

static Function *compile(Function *inner) {
    Function *compiled = function_new(&compiled_kind, sizeof(Function), inner);
    compiled->state = retain(object_new(&traces_class, sizeof(Traces)));
    return compiled;
}

ct_fn ct_compile(ct_fn f) { RETURN_FUNCTION(compile(function_of(f))); }
