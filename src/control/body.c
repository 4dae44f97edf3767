#include "control/body.h"

Node *body_carry(Body *body, Node *initial) {
    PUSH(body->initial, initial);
    PUSH(body->carries, placeholder(body->trace, initial->dtype, initial->shape));
    return body->carries.items[body->carries.count - 1];
}

Node *body_item(Body *body, Node *stack) {
    PUSH(body->stacks, stack);
    PUSH(body->items,
         placeholder(body->trace, stack->dtype, shape_part(stack->shape, 1, stack->shape.rank)));
    return body->items.items[body->items.count - 1];
}

static NodeList joined(const NodeList *first, const NodeList *second) {
    NodeList all = {0};
    for (int i = 0; i < first->count + second->count; i++)
        PUSH(all, i < first->count ? first->items[i] : second->items[i - first->count]);
    return all;
}

Node *body_end(Body *body, NodeSpec spec) {
    NodeList parameters = joined(&body->carries, &body->items),
             inputs = joined(&body->initial, &body->stacks);
    NodeList outputs = joined(&body->next, &body->outputs);
    spec.payload = &subgraph_capture(body->trace, parameters.items, parameters.count, outputs.items,
                                     outputs.count, &inputs)
                        ->payload;
    trace_end(body->trace);
    for (int i = 0; i < spec.input_count; i++)
        PUSH(inputs, spec.inputs[i]);
    spec.inputs = inputs.items;
    spec.input_count = inputs.count;
    return node_new(&spec);
}

Node **results_like_outputs(Node *node, int first) {
    const Walk *walk = &graph_of(node)->walk;
    return results_of(node, walk_results(walk, walk->nodes) + first);
}

Node *body_enter(Body *body, const Node *node, int index, Node *value) {
    return index < carry_count(node)      ? body_carry(body, value)
           : index < first_constant(node) ? body_item(body, value)
                                          : value;
}

Node **body_enter_all(Body *body, const Node *node, Node *const *inputs, int count) {
    Node **arguments = SCRATCH(Node *, graph_of(node)->parameter_count);
    for (int i = 0; i < count; i++)
        arguments[i] = inputs[i] ? body_enter(body, node, i, inputs[i]) : NULL;
    return arguments;
}

bool *spread_over_carries(const Subgraph *graph, int carries, bool *marked, bool by_derivative) {
    for (;;) {
        bool *reached = subgraph_reach(graph, marked, by_derivative), grew = false;
        for (int i = 0; i < carries; i++) {
            grew |= !marked[i] && reached[graph->walk.roots[i]];
            marked[i] |= reached[graph->walk.roots[i]];
        }
        if (!grew)
            return reached;
    }
}

bool *active_inputs(const Node *node, Node *const *tangents) {
    const Subgraph *graph = graph_of(node);
    bool *active = SCRATCH(bool, graph->parameter_count);
    for (int i = 0; i < graph->parameter_count; i++)
        active[i] = tangents[i] != NULL;
    spread_over_carries(graph, carry_count(node), active, true);
    return active;
}

Node *loop_jvp(Jvp *jvp, EndLoop end) {
    const Node *node = jvp->node;
    const Subgraph *graph = graph_of(node);
    int carries = carry_count(node), count = subgraph_output_count(graph);
    const bool *active = active_inputs(node, jvp->tangents);
    Body body = body_begin();
    Node **arguments = body_enter_all(&body, node, node->inputs, node->input_count), **outputs;
    Node **tangents = SCRATCH(Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        if (active[i])
            tangents[i] = body_enter(&body, node, i, or_zeros(jvp->tangents[i], node->inputs[i]));
    Node **pushed = apply_jvp(graph, arguments, tangents, false, &outputs);
    for (int i = 0; i < count; i++)
        PUSH(*(i < carries ? &body.next : &body.outputs), outputs[i]);
    for (int i = 0; i < count; i++)
        if (i < carries ? active[i] : pushed[i] != NULL)
            PUSH(*(i < carries ? &body.next : &body.outputs), or_zeros(pushed[i], outputs[i]));

    int all_carries = body.next.count, next_carry = carries,
        next_output = all_carries + count - carries;
    Node **results = end(&body, node);
    Node **primals = SCRATCH(Node *, count), **derivatives = SCRATCH(Node *, count);
    for (int i = 0; i < node->result_count; i++) {
        primals[i] = results[i < carries ? i : all_carries + i - carries];
        if (i < carries ? active[i] : pushed[i] != NULL)
            derivatives[i] = results[i < carries ? next_carry++ : next_output++];
    }
    jvp->node = tuple_of(primals, node->result_count);
    return tuple_of(derivatives, node->result_count);
}

Node *loop_batch(const Batch *batch, const bool *batched, EndLoop end) {
    const Node *node = batch->node;
    int carries = carry_count(node);
    Body body = body_begin();
    Node **arguments = SCRATCH(Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++) {
        Node *input = batched[i] ? batched_input(batch, i) : batch->inputs[i];
        bool is_stack = i >= carries && i < first_constant(node);
        arguments[i] =
            body_enter(&body, node, i, batched[i] && is_stack ? swap_axes(input, 0, 1) : input);
    }
    bool *has_batch;
    Node **outputs = apply_batched(graph_of(node), arguments, batched, batch->size, &has_batch);
    for (int i = 0; i < subgraph_output_count(graph_of(node)); i++)
        PUSH(*(i < carries ? &body.next : &body.outputs),
             i < carries ? broadcast_to(outputs[i], arguments[i]->shape) : outputs[i]);
    Node **results = end(&body, node);
    for (int i = 0; i < node->result_count; i++) {
        bool is_batched = i < carries ? batched[i] : has_batch[i];
        results[i] = !is_batched
                         ? broadcast_to(results[i], shape_insert(results[i]->shape, 0, batch->size))
                     : i < carries ? results[i]
                                   : swap_axes(results[i], 0, 1);
    }
    return tuple_of(results, node->result_count);
}

Node *batch_one_by_one(const Batch *batch, Node *const *like) {
    const Node *node = batch->node;
    Body body = body_begin();
    Node **inputs = SCRATCH(Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = batch->batched[i] ? body_item(&body, batch->inputs[i]) : batch->inputs[i];
    Node **results = results_of(node_rebuilt(node, inputs), like);
    for (int i = 0; i < node->result_count; i++)
        PUSH(body.outputs, results[i]);
    return tuple_of(scan_end(&body, batch->size, 0), node->result_count);
}

bool is_safe_to_speculate(const Subgraph *graph) {
    for (int i = 0; i < graph->walk.count; i++) {
        const Node *node = graph->walk.nodes[i];
        Form form = node->primitive->form;
        if ((form == FORM_CALL && node->input_count > 0) || form == FORM_PRODUCT ||
            form == FORM_RESULT)
            return false;
    }
    return true;
}

Node *where_by_member(Node *conditions, Node *a, Node *b) {
    return where(reshape(conditions, shape_reduced(b->shape, ~only_axis(0), true)), a, b);
}

Node *body_total(Body *body, const Node *like, Node **sum) {
    Node *initial = unhalved(or_zeros(*sum, like));
    *sum = NULL;
    return body_carry(body, initial);
}
