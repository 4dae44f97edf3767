/* Custom rules. A call becomes a node whose inputs are (outputs, x, data) and whose results are
 * those outputs. The function runs on values cut off from every derivative, so it may read them,
 * and the rule is called only when a derivative is taken. */
#include "derive/inline.h"
#include "graph/primitives.h"
#include "graph/tuple.h"
#include "transform/derivative.h"

typedef struct {
    Function function;
    bool is_vjp;
} Custom;

/* Its digest is always 0: what a plan computes does not depend on it. */
typedef struct {
    Payload payload;
    Custom *custom;
    Value *types;            /* the list (output, x, data), before any batch */
    int first_x, first_data; /* among the inputs */
    int count;
} Site;

enum { OUTPUT, X, DATA };

static const Primitive custom_primitive, custom_tangent_primitive;

static void finish_site(Object *object) {
    release(((Site *)object)->custom);
    release(((Site *)object)->types);
}

static const Class site_class = {finish_site};

/* The node's one parameter is the number of leading axes, of every input, that are batches. */
static int batch_rank(const Node *node) { return (int)node->parameters[0]; }
static const Site *site_of(const Node *node) { return (const Site *)node->payload; }

/* On one member of a batch. `nodes` are the inputs and then their derivatives, and so is the result
 * a derivative, or NULL, for each input. */
typedef Node **(*MemberRule)(const Site *site, Node *const *nodes);

static Node **call_rule(const Site *site, Node *const *nodes) {
    bool is_vjp = site->custom->is_vjp;
    Value *const *primal = as_tree(with_nodes(site->types, nodes))->items;
    Value *given = derivative_tree(primal[is_vjp ? OUTPUT : X],
                                   nodes + site->count + (is_vjp ? 0 : site->first_x));
    Value *result = function_call(site->custom->function.rule,
                                  tree_new(NULL, 3, (Value *[]){primal[X], primal[OUTPUT], given}),
                                  primal[DATA]);
    Node **made = derivative_nodes(primal[is_vjp ? X : OUTPUT], result, "the rule's result"),
         **all = SCRATCH(Node *, site->count);
    for (int i = is_vjp ? site->first_x : 0; i < (is_vjp ? site->first_data : site->first_x); i++)
        all[i] = *made++;
    return all;
}

/* Copies `nodes`, with placeholders in place of the derivatives that are there. */
static Node **with_symbolic_derivatives(const Trace *trace, const Site *site, Node *const *nodes) {
    Node **copy = SCRATCH_COPY(Node *, nodes, 2 * site->count);
    for (int i = site->count; i < 2 * site->count; i++)
        copy[i] = nodes[i] ? placeholder(trace, nodes[i]->dtype, nodes[i]->shape) : NULL;
    return copy;
}

/* A vjp rule is linear in its cotangent, so its transpose is the jvp. */
static Node **transposed_rule(const Site *site, Node *const *nodes) {
    Node **like = SCRATCH(Node *, 2 * site->count);
    for (int i = 0; i < site->count; i++) {
        like[i] = nodes[i];
        like[site->count + i] =
            i < site->first_x && dtype_is(nodes[i]->dtype, KIND_REAL) ? nodes[i] : NULL;
    }
    Span linear = {.trace = trace_begin(), .input_count = site->count, .output_count = site->count},
         given = linear;
    linear.inputs = with_symbolic_derivatives(linear.trace, site, like) + site->count;
    given.trace = trace_begin();
    Node **arguments = with_symbolic_derivatives(given.trace, site, like);
    given.inputs = arguments + site->count;
    given.outputs = call_rule(site, arguments);
    linear.outputs = apply_linear(&given, linear.inputs);
    Node **pushed = pull_cotangents(&linear, nodes + site->count, NULL);
    trace_end(linear.trace);
    return pushed;
}

/* The rule says nothing of `data`, so there the function's own derivative holds. */
static Node **through_data(const Site *site, Node *const *nodes) {
    Node **watched, **all = SCRATCH(Node *, site->count);
    Span span = watch_some(nodes, nodes + site->count, site->count, &watched);
    Value *const *primal = as_tree(with_nodes(site->types, watched))->items;
    Value *output = function_call(site->custom->function.inner, primal[X], primal[DATA]);
    span.outputs = derivative_nodes(primal[OUTPUT], output, "the function's second result");
    span.output_count = site->first_x;
    Node **pushed = push_tangents(&span, nodes + site->count, false);
    trace_end(span.trace);
    for (int i = 0; i < site->first_x; i++)
        all[i] = pushed[i];
    return all;
}

static Node **over_batches(MemberRule rule, const Site *site, Node *const *nodes, int rank) {
    if (rank == 0)
        return rule(site, nodes);
    int64_t size = node_dim(nodes[0], 0);
    Trace *trace = trace_begin();
    Node **members = SCRATCH(Node *, 2 * site->count);
    for (int i = 0; i < 2 * site->count; i++)
        if (nodes[i])
            members[i] = placeholder(trace, nodes[i]->dtype,
                                     shape_part(nodes[i]->shape, 1, nodes[i]->shape.rank));
    Span span = {trace, 2 * site->count, site->count, members,
                 over_batches(rule, site, members, rank - 1)};
    Node **batches = push_batch(&span, nodes, size);
    trace_end(trace);
    for (int i = 0; i < site->count; i++)
        if (span.outputs[i] && !batches[i])
            batches[i] =
                broadcast_to(span.outputs[i], shape_insert(span.outputs[i]->shape, 0, size));
    return batches;
}

/* Applies the rule with just the derivatives of inputs [first, end), if there are any. */
static Node **apply_to_range(MemberRule rule, const Node *node, Node *const *derivatives, int first,
                             int end, bool for_transpose) {
    const Site *site = site_of(node);
    Node **nodes = SCRATCH(Node *, 2 * site->count);
    bool any = false;
    for (int i = 0; i < site->count; i++) {
        nodes[i] = node->inputs[i];
        nodes[site->count + i] = i >= first && i < end ? derivatives[i] : NULL;
        any |= nodes[site->count + i] != NULL;
    }
    if (!any || !for_transpose)
        return any ? over_batches(rule, site, nodes, batch_rank(node)) : nodes + site->count;
    Trace *trace = trace_begin();
    Node **symbolic = with_symbolic_derivatives(trace, site, nodes);
    Span span = {trace, site->count, site->count, symbolic + site->count,
                 over_batches(rule, site, symbolic, batch_rank(node))};
    return apply_linear(&span, nodes + site->count);
}

static Node *custom_jvp(Jvp *jvp) {
    const Site *site = site_of(jvp->node);
    for (int i = 0; i < site->first_x; i++)
        if (jvp->tangents[i])
            fail("a function with a custom rule uses a traced array from outside; pass it in `x` "
                 "or `data`");
    /* The rule gets the node's results, whose own derivatives then follow the rule too. */
    Node **inputs = SCRATCH_COPY(Node *, jvp->node->inputs, site->count),
         **results = results_of(jvp->node, inputs);
    bool defers = false;
    for (int i = 0; i < site->first_data; i++) {
        inputs[i] = i < site->first_x ? results[i] : inputs[i];
        defers |= site->custom->is_vjp && jvp->for_transpose && jvp->tangents[i];
    }
    const Node *node = node_rebuilt(jvp->node, inputs);
    Node **by_x =
        defers ? deferred_tangents(&custom_tangent_primitive, node, jvp->tangents, inputs)->inputs
               : apply_to_range(site->custom->is_vjp ? transposed_rule : call_rule, node,
                                jvp->tangents, site->first_x, site->first_data, jvp->for_transpose);
    Node **by_data = apply_to_range(through_data, node, jvp->tangents, site->first_data,
                                    site->count, jvp->for_transpose);
    for (int i = 0; i < site->first_x; i++)
        accumulate(&by_x[i], by_data[i]);
    return tuple_of(by_x, site->first_x);
}

static void custom_tangent_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    const Site *site = site_of(node);
    Node **pulled = apply_to_range(call_rule, node, cotangent->inputs, 0, site->first_x, false);
    for (int i = site->first_x; i < site->first_data; i++)
        if (sums[site->count + i])
            accumulate(sums[site->count + i], pulled[i]);
}

static Node *custom_batch(const Batch *batch) {
    Node **inputs = SCRATCH(Node *, batch->node->input_count);
    for (int i = 0; i < batch->node->input_count; i++)
        inputs[i] = batched_input(batch, i);
    NodeSpec spec = node_spec(batch->node);
    spec.inputs = inputs;
    spec.parameters = (int64_t[]){batch_rank(batch->node) + 1};
    return tuple_of(results_of(node_new(&spec), inputs), spec.result_count);
}

static const Primitive custom_primitive = {
    .name = "custom", .form = FORM_IDENTITY, .jvp = custom_jvp, .batch = custom_batch};
static const Primitive custom_tangent_primitive = {
    .name = "custom_tangent", .form = FORM_CALL, .transpose = custom_tangent_transpose};

static Value *cut_off(const Value *tree) {
    NodeList nodes = flattened(tree);
    for (int i = 0; i < nodes.count; i++)
        nodes.items[i] = stop_gradient(nodes.items[i]);
    return with_nodes(tree, nodes.items);
}

static Value *call_custom(const Function *function, Value *x, Value *data) {
    Value *output = function_call(function->inner, cut_off(x), cut_off(data));
    Value *all = tree_new(NULL, 3, (Value *[]){output, x, data});
    NodeList inputs = flattened(all);
    int count = flattened(output).count;
    if (!innermost_trace() || count == 0)
        return output;
    Site *site = object_new(&site_class, sizeof(Site));
    site->custom = retain((Function *)function);
    site->types = retain(with_nodes(all, placeholders_like(NULL, inputs.items, inputs.count)));
    site->first_x = count;
    site->first_data = count + flattened(x).count;
    site->count = inputs.count;
    Node *node = node_new(&(NodeSpec){.primitive = &custom_primitive,
                                      .input_count = inputs.count,
                                      .inputs = inputs.items,
                                      PARAMETERS(0),
                                      .result_count = count,
                                      .payload = &site->payload});
    return with_nodes(output, results_of(node, inputs.items));
}

static const FunctionKind custom_jvp_kind = {"ct_custom_jvp", call_custom};
static const FunctionKind custom_vjp_kind = {"ct_custom_vjp", call_custom};

static Custom *with_rule(Function *inner, Function *rule, bool is_vjp) {
    Custom *custom =
        function_new(is_vjp ? &custom_vjp_kind : &custom_jvp_kind, sizeof(Custom), inner);
    custom->function.rule = retain(rule);
    custom->function.has_environment |= rule->has_environment;
    custom->is_vjp = is_vjp;
    return custom;
}

ct_fn ct_custom_jvp(ct_fn f, ct_fn rule) {
    RETURN_FUNCTION(with_rule(function_of(f), function_of(rule), false));
}
ct_fn ct_custom_vjp(ct_fn f, ct_fn rule) {
    RETURN_FUNCTION(with_rule(function_of(f), function_of(rule), true));
}
