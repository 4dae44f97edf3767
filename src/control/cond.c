/* A branch. Its graph has the outputs of both sides, and its last input is the condition. Reverse
 * mode computes the side that was taken again. */
#include "control/body.h"
#include "control/routine.h"

static const Primitive cond_primitive;

Node **cond_end(Body *body, Node *condition) {
    Node *node = body_end(body, (NodeSpec){.primitive = &cond_primitive,
                                           INPUTS(condition),
                                           .result_count = body->next.count});
    return results_like_outputs(node, 0);
}

static Node *condition_of(const Node *node) { return node->inputs[node->input_count - 1]; }

static Object *prepare_cond(const Node *node, Preparation *preparation) {
    Program *program = program_new();
    for (int side = 0; side < 2; side++) {
        bool *outputs = SCRATCH(bool, 2 * node->result_count);
        for (int i = 0; i < node->result_count; i++)
            outputs[side * node->result_count + i] = preparation->wanted[i];
        program_add(program, graph_of(node), outputs, NULL, preparation);
    }
    return &program->object;
}

static void run_cond(const Call *call) {
    const Node *node = call->node;
    int side = *call->inputs[node->input_count - 1] == 0;
    char *memory = call->scratch;
    Frame frame = frame_open(&((const Program *)call->prepared)->routines[side],
                             (char **)call->inputs, &memory);
    for (int i = 0; i < node->result_count; i++)
        frame.outputs[side * node->result_count + i] = call->results[i];
    frame_run(&frame);
}

/* Ends a branch between derivatives, either of which may be NULL. Where both are, so is the result.
 */
static Node **choose_derivatives(Body *body, Node *condition, Node *const *if_true,
                                 Node *const *if_false, int count) {
    for (int i = 0; i < count; i++) {
        if (if_true[i] || if_false[i]) {
            PUSH(body->next, or_zeros(if_true[i], if_false[i]));
            PUSH(body->outputs, or_zeros(if_false[i], if_true[i]));
        }
    }
    Node **chosen = cond_end(body, condition), **results = SCRATCH(Node *, count);
    for (int i = 0; i < count; i++)
        results[i] = if_true[i] || if_false[i] ? *chosen++ : NULL;
    return results;
}

static Node *cond_jvp(Jvp *jvp) {
    const Node *node = jvp->node;
    int count = node->result_count, primals = jvp->for_transpose ? 0 : count;
    Body body = body_begin();
    Node **outputs, **pushed = apply_jvp(graph_of(node), node->inputs, jvp->tangents,
                                         jvp->for_transpose, &outputs);
    NodeList sides[2] = {{0}};
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < primals + count; i++)
            PUSH(sides[side],
                 i < primals ? outputs[side * count + i] : pushed[side * count + i - primals]);
    Node **results = choose_derivatives(&body, condition_of(node), sides[0].items, sides[1].items,
                                        primals + count);
    if (primals)
        jvp->node = tuple_of(results, count);
    return tuple_of(results + primals, count);
}

static void cond_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    int inputs = node->input_count - 1, count = node->result_count;
    Body body = body_begin();
    Node **arguments = SCRATCH(Node *, inputs), **pulled[2];
    for (int i = 0; i < inputs; i++)
        arguments[i] = sums[i] ? NULL : node->inputs[i];
    for (int side = 0; side < 2; side++) {
        Node **cotangents = SCRATCH(Node *, 2 * count);
        for (int i = 0; i < count; i++)
            cotangents[side * count + i] = cotangent->inputs[i];
        pulled[side] = apply_transposed(graph_of(node), arguments, cotangents, NULL);
    }
    Node **results = choose_derivatives(&body, condition_of(node), pulled[0], pulled[1], inputs);
    for (int i = 0; i < inputs; i++)
        if (sums[i])
            accumulate(sums[i], results[i]);
}

static Node *cond_batch(const Batch *batch) {
    const Node *node = batch->node;
    const Subgraph *graph = graph_of(node);
    int count = node->result_count, last = node->input_count - 1;
    if (batch->batched[last] && !is_safe_to_speculate(graph))
        return batch_one_by_one(batch, walk_results(&graph->walk, graph->walk.nodes));
    Body body = body_begin();
    bool *has_batch;
    Node **outputs = apply_batched(graph, batch->inputs, batch->batched, batch->size, &has_batch);
    for (int i = 0; i < 2 * count; i++)
        PUSH(*(i < count ? &body.next : &body.outputs),
             broadcast_to(outputs[i],
                          shape_insert(subgraph_output(graph, i)->shape, 0, batch->size)));
    if (!batch->batched[last])
        return tuple_of(cond_end(&body, batch->inputs[last]), count);
    trace_end(body.trace);
    for (int i = 0; i < count; i++)
        outputs[i] =
            where_by_member(batch->inputs[last], body.next.items[i], body.outputs.items[i]);
    return tuple_of(outputs, count);
}

static const Primitive cond_primitive = {.name = "cond",
                                         .form = FORM_CALL,
                                         .jvp = cond_jvp,
                                         .transpose = cond_transpose,
                                         .batch = cond_batch,
                                         .run = run_cond,
                                         .prepare = prepare_cond};
