/* A loop of known length. Its reverse mode is two scans: the primal one, which also stacks some of
 * its values, and a linear one, which is then transposed. */
#include "control/body.h"
#include "control/routine.h"

enum { DEAR_OP_COST = 16 };

static const Primitive scan_primitive;

Node **scan_end(Body *body, int64_t length, int flags) {
    int carries = body->carries.count, count = carries + body->outputs.count;
    body->trace->repeats = length > 1;
    Node *node = body_end(body, (NodeSpec){.primitive = &scan_primitive,
                                           PARAMETERS(carries, body->items.count, length, flags),
                                           .result_count = count});
    Node **results = SCRATCH(Node *, count);
    for (int i = 0; i < count; i++) {
        const Node *output = subgraph_output(graph_of(node), i);
        results[i] =
            result_of(node, i, output->dtype,
                      i < carries ? output->shape : shape_insert(output->shape, 0, length));
    }
    return results;
}

static Node **end_like(Body *body, const Node *like) {
    return scan_end(body, like->parameters[LENGTH], (int)like->parameters[FLAGS]);
}

static Object *prepare_scan(const Node *node, Preparation *preparation) {
    const Subgraph *graph = graph_of(node);
    const int *homes = carry_homes(graph, 0, 0, carry_count(node));
    bool *outputs = with_needed_carries(
        graph, SCRATCH_COPY(bool, preparation->wanted, node->result_count), homes);
    Program *program = program_new();
    program_add(program, graph, outputs, homes, preparation);
    return &program->object;
}

static void run_scan(const Call *call) {
    const Node *node = call->node;
    const Subgraph *graph = graph_of(node);
    char **parameters = SCRATCH_COPY(char *, call->inputs, node->input_count),
         *memory = call->scratch;
    Frame frame = frame_open(((const Program *)call->prepared)->routines, parameters, &memory);
    int64_t length = node->parameters[LENGTH];
    for (int64_t step = 0; step < length; step++) {
        size_t index = (size_t)(node->parameters[FLAGS] & SCAN_REVERSE ? length - 1 - step : step);
        for (int i = carry_count(node); i < first_constant(node); i++)
            parameters[i] = call->inputs[i] + index * node_bytes(graph->parameters[i]);
        for (int i = carry_count(node); i < node->result_count; i++)
            if (call->results[i])
                frame.outputs[i] = call->results[i] + index * node_bytes(subgraph_output(graph, i));
        frame_run(&frame);
    }
    copy_to_results(call, parameters, 0, carry_count(node));
}

/* One step with its tangents. Its parameters are the scan's, then a tangent for each (a dummy if it
 * is not active), then `captured`. Its outputs are the scan's, then a tangent for each. */
typedef struct {
    const Node *scan;
    const Subgraph *graph;
    NodeList captured;
    const bool *active;
    bool *has_tangent; /* by output */
    VECTOR(int) saved; /* the nodes that the primal scan stacks for the linear one */
} JointStep;

static JointStep trace_joint_step(const Node *scan, const bool *active) {
    const Subgraph *graph = graph_of(scan);
    int inputs = scan->input_count, count = scan->result_count;
    JointStep step = {.scan = scan, .active = active, .has_tangent = SCRATCH(bool, count)};
    Trace *trace = trace_begin();
    Node **parameters = SCRATCH(Node *, 2 * inputs), **tangents = SCRATCH(Node *, inputs),
         **primals;
    for (int i = 0; i < inputs; i++) {
        const Node *like = graph->parameters[i];
        parameters[i] = placeholder(trace, like->dtype, like->shape);
        parameters[inputs + i] = placeholder(trace, tangent_dtype(like->dtype), like->shape);
        tangents[i] = active[i] ? parameters[inputs + i] : NULL;
    }
    Node **pushed = apply_jvp(graph, parameters, tangents, true, &primals),
         **outputs = SCRATCH(Node *, 2 * count);
    for (int i = 0; i < count; i++) {
        step.has_tangent[i] = i < carry_count(scan) ? active[i] : pushed[i] != NULL;
        outputs[i] = primals[i];
        outputs[count + i] = or_zeros(pushed[i], primals[i]);
    }
    step.graph =
        subgraph_capture(trace, parameters, 2 * inputs, outputs, 2 * count, &step.captured);
    trace_end(trace);
    return step;
}

static bool is_worth_saving(const Node *node) {
    switch (node->primitive->form) {
    case FORM_MAP:
        return op_cost((ScalarOp)node->parameters[0]) >= DEAR_OP_COST;
    case FORM_VIEW:
        return 4 * node->size <= node->inputs[0]->size;
    case FORM_IDENTITY:
    case FORM_UPDATE:
        return false;
    default:
        return node->result_count == 0;
    }
}

static int64_t largest_saved(const Node *scan) {
    int64_t flags = scan->parameters[FLAGS],
            largest = flags & (SCAN_RECOMPUTE | SCAN_SAVE_SMALL) ? -1 : INT64_MAX;
    for (int i = 0; i < scan->result_count && flags & SCAN_SAVE_SMALL; i++)
        largest = MAX(largest, subgraph_output(graph_of(scan), i)->size);
    return largest;
}

/* Walks back from what the tangents use, to values that are dear to compute again, or to carries.
 */
static void choose_saved(JointStep *step) {
    const Node *scan = step->scan;
    const Walk *walk = &step->graph->walk;
    bool *is_tangent = SCRATCH(bool, step->graph->parameter_count),
         *changes = SCRATCH(bool, step->graph->parameter_count);
    for (int i = 0; i < scan->input_count; i++)
        is_tangent[scan->input_count + i] = true, changes[i] = i < first_constant(scan);
    const bool *linear = subgraph_reach(step->graph, is_tangent, false),
               *varies = subgraph_reach(step->graph, changes, false);
    bool *needed = SCRATCH(bool, walk->count);
    int64_t largest = largest_saved(scan);
    for (int i = 0; i < scan->result_count; i++)
        needed[walk->roots[scan->result_count + i]] |= step->has_tangent[i];
    for (int i = walk->count - 1; i >= 0; i--) {
        int parameter = step->graph->parameter_of[i];
        if (needed[i] && !linear[i] && varies[i] &&
            (parameter >= 0 ? parameter < carry_count(scan)
                            : walk->nodes[i]->size <= largest && is_worth_saving(walk->nodes[i])))
            PUSH(step->saved, i);
        else
            for (int k = 0; k < walk_input_count(walk, i); k++)
                needed[walk_inputs(walk, i)[k]] |= needed[i];
    }
}

/* Enters the scan's inputs from `first` on. */
static Node **joint_arguments(const JointStep *step, Body *body, int first) {
    const Node *scan = step->scan;
    Node **arguments = SCRATCH(Node *, step->graph->parameter_count);
    for (int i = first; i < scan->input_count; i++)
        arguments[i] = body_enter(body, scan, i, scan->inputs[i]);
    for (int i = 0; i < step->captured.count; i++)
        arguments[2 * scan->input_count + i] = step->captured.items[i];
    return arguments;
}

static Node **primal_scan(const JointStep *step) {
    Body body = body_begin();
    Node **values = subgraph_replay(step->graph, joint_arguments(step, &body, 0), NULL);
    for (int i = 0; i < step->scan->result_count; i++)
        PUSH(*(i < carry_count(step->scan) ? &body.next : &body.outputs),
             values[step->graph->walk.roots[i]]);
    for (int i = 0; i < step->saved.count; i++)
        PUSH(body.outputs, values[step->saved.items[i]]);
    return end_like(&body, step->scan);
}

static Node *linear_scan(const JointStep *step, Node *const *tangents, Node *const *stacked) {
    const Node *scan = step->scan;
    Body body = body_begin();
    Node **arguments = joint_arguments(step, &body, carry_count(scan)),
         **known = SCRATCH(Node *, step->graph->walk.count);
    for (int i = 0; i < scan->input_count; i++)
        if (step->active[i])
            arguments[scan->input_count + i] =
                body_enter(&body, scan, i, or_zeros(tangents[i], scan->inputs[i]));
    for (int i = 0; i < step->saved.count; i++)
        known[step->saved.items[i]] = body_item(&body, stacked[i]);
    Node **values = subgraph_replay(step->graph, arguments, known);
    for (int i = 0; i < scan->result_count; i++)
        if (step->has_tangent[i])
            PUSH(*(i < carry_count(scan) ? &body.next : &body.outputs),
                 values[step->graph->walk.roots[scan->result_count + i]]);
    Node **results = end_like(&body, scan), **pushed = SCRATCH(Node *, scan->result_count);
    for (int i = 0; i < scan->result_count; i++)
        pushed[i] = step->has_tangent[i] ? *results++ : NULL;
    return tuple_of(pushed, scan->result_count);
}

static Node *scan_jvp(Jvp *jvp) {
    if (!jvp->for_transpose)
        return loop_jvp(jvp, end_like);
    const Node *scan = jvp->node;
    JointStep step = trace_joint_step(scan, active_inputs(scan, jvp->tangents));
    choose_saved(&step);
    if (step.saved.count == 0)
        return linear_scan(&step, jvp->tangents, NULL);
    Node **results = primal_scan(&step);
    jvp->node = tuple_of(results, scan->result_count);
    return linear_scan(&step, jvp->tangents, results + scan->result_count);
}

/* Every carry is linear. A constant's cotangent is summed in a carry, unless there is one step. */
static void scan_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    const Subgraph *graph = graph_of(node);
    int carries = carry_count(node), inputs = node->input_count;
    int first_total = node->parameters[LENGTH] == 1 ? inputs : first_constant(node);
    Body body = body_begin();
    Node **arguments = SCRATCH(Node *, inputs), **starts = SCRATCH(Node *, inputs);
    Node **cotangents = SCRATCH(Node *, node->result_count);
    for (int i = 0; i < node->result_count; i++) {
        if (i < carries)
            cotangents[i] = body_carry(&body, or_zeros(cotangent->inputs[i], node->inputs[i]));
        else if (cotangent->inputs[i])
            cotangents[i] = body_item(&body, cotangent->inputs[i]);
    }
    for (int i = carries; i < inputs; i++) {
        if (!sums[i])
            arguments[i] = body_enter(&body, node, i, node->inputs[i]);
        else if (i >= first_total)
            starts[i] = body_total(&body, node->inputs[i], sums[i]);
    }
    Node **pulled = apply_transposed(graph, arguments, cotangents, starts);
    for (int i = 0; i < inputs; i++) {
        if (i < carries || starts[i])
            PUSH(body.next, or_zeros(pulled[i], node->inputs[i]));
        else if (pulled[i])
            PUSH(body.outputs, pulled[i]);
    }
    int carried = body.next.count;
    Node **results =
        scan_end(&body, node->parameters[LENGTH], (int)node->parameters[FLAGS] ^ SCAN_REVERSE);
    Node **stacked = results + carried;
    for (int i = 0; i < inputs; i++) {
        Node *term = i < carries || starts[i] ? *results++ : pulled[i] ? *stacked++ : NULL;
        if (term && sums[i])
            accumulate(sums[i], reshape(term, node->inputs[i]->shape));
    }
}

static Node *scan_batch(const Batch *batch) {
    bool *batched = SCRATCH_COPY(bool, batch->batched, batch->node->input_count);
    spread_over_carries(graph_of(batch->node), carry_count(batch->node), batched, false);
    return loop_batch(batch, batched, end_like);
}

static const Primitive scan_primitive = {.name = "scan",
                                         .form = FORM_CALL,
                                         .jvp = scan_jvp,
                                         .transpose = scan_transpose,
                                         .batch = scan_batch,
                                         .run = run_scan,
                                         .prepare = prepare_scan};
