/* A loop of unknown length, and its pullback, which runs the loop again onto a growing stack and
 * then unwinds that. A pullback's own derivatives are pullbacks of the loop with tangents, as
 * second derivatives are symmetric. So the two are closed under every transform. */
#include "control/body.h"
#include "control/routine.h"
#include "derive/passes.h"

#include <string.h>

static const Primitive while_primitive, pullback_primitive;
static const Primitive while_tangent_primitive, pullback_tangent_primitive;

Node **while_end(Body *body) {
    int carries = body->carries.count;
    return results_like_outputs(body_end(body, (NodeSpec){.primitive = &while_primitive,
                                                          PARAMETERS(carries, 0),
                                                          .result_count = carries}),
                                0);
}

static Node **end_like(Body *body, const Node *like) {
    (void)like;
    return while_end(body);
}

/* Adds the routines for the condition, and for the step with the carries that matter. */
static Program *prepare_loop(const Node *node, const bool *wanted, Preparation *preparation) {
    const Subgraph *graph = graph_of(node);
    int carries = carry_count(node);
    const int *homes = carry_homes(graph, 0, 0, carries);
    bool *outputs = SCRATCH(bool, subgraph_output_count(graph));
    Program *program = program_new();
    outputs[carries] = true;
    program_add(program, graph, outputs, NULL, preparation);
    memcpy(outputs, wanted, (size_t)carries);
    with_needed_carries(graph, outputs, homes)[carries] = false;
    program_add(program, graph, outputs, homes, preparation);
    return program;
}

static Object *prepare_while(const Node *node, Preparation *preparation) {
    return &prepare_loop(node, preparation->wanted, preparation)->object;
}

/* The carries before one step: those that `keep` marks, one after another. */
typedef struct Record {
    struct Record *previous;
    _Alignas(16) char carries[];
} Record;

static size_t recorded_bytes(const Node *node, const bool *keep, int carry) {
    return keep[carry] ? ROUND_UP(node_bytes(node->inputs[carry]), 16) : 0;
}

static Record *record(const Node *node, const bool *keep, char *const *parameters,
                      Record *previous) {
    size_t bytes = 0;
    for (int i = 0; i < carry_count(node); i++)
        bytes += recorded_bytes(node, keep, i);
    Record *top = (Record *)SCRATCH(char, sizeof(Record) + bytes);
    top->previous = previous;
    char *next = top->carries;
    for (int i = 0; i < carry_count(node); next += recorded_bytes(node, keep, i++))
        if (keep[i])
            memcpy(next, parameters[i], node_bytes(node->inputs[i]));
    return top;
}

/* With `keep`, it gives the top of the stack. */
static Record *run_loop(const Call *call, char **parameters, char **memory, const bool *keep) {
    const Routine *routines = ((const Program *)call->prepared)->routines;
    Frame test = frame_open(&routines[0], parameters, memory),
          step = frame_open(&routines[1], parameters, memory);
    char holds = 0;
    Record *top = NULL;
    test.outputs[carry_count(call->node)] = &holds;
    for (;;) {
        frame_run(&test);
        if (!holds)
            return top;
        top = keep ? record(call->node, keep, parameters, top) : NULL;
        frame_run(&step);
    }
}

static void run_while(const Call *call) {
    char **parameters = SCRATCH_COPY(char *, call->inputs, call->node->input_count),
         *memory = call->scratch;
    run_loop(call, parameters, &memory, NULL);
    copy_to_results(call, parameters, 0, carry_count(call->node));
}

static Node *while_jvp(Jvp *jvp) {
    if (!jvp->for_transpose)
        return loop_jvp(jvp, end_like);
    const Node *node = jvp->node;
    const bool *active = active_inputs(node, jvp->tangents);
    Node **like = SCRATCH(Node *, node->result_count);
    for (int i = 0; i < node->result_count; i++)
        like[i] = active[i] ? node->inputs[i] : NULL;
    return deferred_tangents(&while_tangent_primitive, node, jvp->tangents, like);
}

/* Members that have finished stand still until all have. */
static Node *batch_until_all_finish(const Batch *batch) {
    const Node *node = batch->node;
    int carries = carry_count(node);
    Body body = body_begin();
    Node **arguments = SCRATCH_COPY(Node *, batch->inputs, node->input_count);
    bool *batched = SCRATCH_COPY(bool, batch->batched, node->input_count), *has_batch;
    for (int i = 0; i < carries; i++)
        arguments[i] = body_carry(&body, batched_input(batch, i)), batched[i] = true;
    Node **outputs = apply_batched(graph_of(node), arguments, batched, batch->size, &has_batch);
    for (int i = 0; i < carries; i++)
        PUSH(body.next, where_by_member(outputs[carries], outputs[i], arguments[i]));
    PUSH(body.outputs, reshape(reduce(OP_MAXIMUM, outputs[carries], only_axis(0)), SCALAR_SHAPE));
    return tuple_of(while_end(&body), carries);
}

static Node *while_batch(const Batch *batch) {
    const Node *node = batch->node;
    const Subgraph *graph = graph_of(node);
    bool *batched = SCRATCH_COPY(bool, batch->batched, node->input_count);
    if (!spread_over_carries(graph, carry_count(node), batched,
                             false)[graph->walk.roots[carry_count(node)]])
        return loop_batch(batch, batched, end_like);
    return is_safe_to_speculate(graph) ? batch_until_all_finish(batch)
                                       : batch_one_by_one(batch, node->inputs);
}

static const Primitive while_primitive = {.name = "while",
                                          .form = FORM_CALL,
                                          .jvp = while_jvp,
                                          .batch = while_batch,
                                          .run = run_while,
                                          .prepare = prepare_while};

/* A pullback takes the loop's inputs, then a cotangent for each active one: its seed if that is a
 * carry, else zero. Its graph gives the loop's outputs, then those cotangents one step earlier. Its
 * parameters say how many inputs the loop has, and whose each cotangent is. */
enum { LOOP_INPUTS = ITEM_COUNT + 1, FIRST_OWNER };

static int loop_input_count(const Node *pullback) { return (int)pullback->parameters[LOOP_INPUTS]; }
static int owner_of(const Node *pullback, int result) {
    return (int)pullback->parameters[FIRST_OWNER + result];
}

static void while_tangent_transpose(const Node *node, Node *cotangent, Node **const *all_sums) {
    const Subgraph *graph = graph_of(node);
    int inputs = graph->parameter_count, carries = carry_count(node);
    Node **const *sums = all_sums + inputs;
    Node **marked = SCRATCH(Node *, inputs), **arguments = SCRATCH(Node *, inputs), **watched;
    for (int i = 0; i < inputs; i++)
        marked[i] = sums[i] ? node->inputs[i] : NULL;
    const bool *active = active_inputs(node, marked);

    Body body = body_begin();
    Key parameters = {0};
    key_add(&parameters, carries), key_add(&parameters, 0), key_add(&parameters, inputs);
    for (int i = 0; i < inputs; i++)
        arguments[i] = body_carry(&body, node->inputs[i]),
        marked[i] = active[i] ? arguments[i] : NULL;
    Node **seeds = SCRATCH(Node *, carries), **starts = SCRATCH(Node *, inputs);
    for (int i = 0; i < inputs; i++) {
        if (!active[i])
            continue;
        if (i < carries)
            seeds[i] = body_carry(&body, or_zeros(cotangent->inputs[i], node->inputs[i]));
        else
            starts[i] = body_total(&body, node->inputs[i], &(Node *){NULL});
        key_add(&parameters, i);
    }
    Span span = watch_some(arguments, marked, inputs, &watched);
    span.output_count = carries;
    span.outputs = subgraph_apply(graph, watched);
    for (int i = 0; i <= carries; i++)
        PUSH(body.next, span.outputs[i]);
    Span linear = linearize(&span, true);
    Node **pulled = pull_cotangents(&linear, seeds, starts);
    trace_end(linear.trace);
    trace_end(span.trace);
    for (int i = 0; i < inputs; i++)
        if (active[i])
            PUSH(body.outputs, or_zeros(pulled[i], node->inputs[i]));

    Node *pullback = body_end(&body, (NodeSpec){.primitive = &pullback_primitive,
                                                .parameter_count = parameters.count,
                                                .parameters = parameters.items,
                                                .result_count = body.outputs.count});
    Node **results = results_like_outputs(pullback, carries + 1);
    for (int k = 0; k < pullback->result_count; k++) {
        int i = owner_of(pullback, k);
        if (sums[i])
            accumulate(sums[i], results[k]);
    }
}

static const Primitive while_tangent_primitive = {
    .name = "while_tangent", .form = FORM_CALL, .transpose = while_tangent_transpose};

static Object *prepare_pullback(const Node *node, Preparation *preparation) {
    const Subgraph *graph = graph_of(node);
    int first = carry_count(node) + 1;
    const int *homes = carry_homes(graph, first, loop_input_count(node), node->result_count);
    bool *outputs = SCRATCH(bool, subgraph_output_count(graph));
    memcpy(outputs + first, preparation->wanted, (size_t)node->result_count);
    Program *program = prepare_loop(
        node, subgraph_needs(graph, with_needed_carries(graph, outputs, homes)), preparation);
    program_add(program, graph, outputs, homes, preparation);
    return &program->object;
}

static void run_pullback(const Call *call) {
    const Node *node = call->node;
    const Routine *backward = &((const Program *)call->prepared)->routines[2];
    char **parameters = SCRATCH_COPY(char *, call->inputs, node->input_count),
         *memory = call->scratch;
    Frame step = frame_open(backward, parameters, &memory);
    for (Record *top = run_loop(call, parameters, &memory, backward->needs); top;
         top = top->previous) {
        char *next = top->carries;
        for (int i = 0; i < carry_count(node); next += recorded_bytes(node, backward->needs, i++))
            parameters[i] = next;
        frame_run(&step);
    }
    copy_to_results(call, parameters, loop_input_count(node), node->result_count);
}

static Node **loop_of(const Node *pullback, Node *const *inputs) {
    Body body = body_begin();
    Node **outputs = subgraph_apply(
        graph_of(pullback), body_enter_all(&body, pullback, inputs, loop_input_count(pullback)));
    for (int i = 0; i <= carry_count(pullback); i++)
        PUSH(*(i < carry_count(pullback) ? &body.next : &body.outputs), outputs[i]);
    return while_end(&body);
}

/* With the loop as y(x) and the pullback's seeds as s: the gradient, in the `wanted` inputs, of
 * <s, y'(x) direction> + <more, y(x)>. Also sets y'(x) direction. */
static Node **second_order(const Node *pullback, Node *const *wanted, Node *const *direction,
                           Node *const *more, Node ***pushed) {
    int inputs = loop_input_count(pullback), carries = carry_count(pullback);
    Node **x, **watched, **cotangents = SCRATCH(Node *, 2 * carries);
    Span outer = watch_some(pullback->inputs, wanted, inputs, &x),
         inner = watch_some(x, direction, inputs, &watched);
    inner.output_count = carries;
    inner.outputs = loop_of(pullback, watched);
    *pushed = push_tangents(&inner, direction, false);
    trace_end(inner.trace);
    outer.output_count = 2 * carries;
    outer.outputs = SCRATCH(Node *, 2 * carries);
    for (int k = 0; k < pullback->result_count && owner_of(pullback, k) < carries; k++) {
        int i = owner_of(pullback, k);
        outer.outputs[i] = inner.outputs[i], cotangents[i] = more ? more[k] : NULL;
        outer.outputs[carries + i] = (*pushed)[i],
                                cotangents[carries + i] = pullback->inputs[inputs + k];
    }
    Node **pulled = pull_back(&outer, cotangents);
    trace_end(outer.trace);
    return pulled;
}

static Node *pullback_jvp(Jvp *jvp) {
    const Node *node = jvp->node;
    int inputs = loop_input_count(node);
    for (int i = inputs + node->result_count; i < node->input_count; i++)
        if (jvp->tangents[i])
            fail("a custom rule inside ct_while uses a traced array from outside; pass it in "
                 "`data`");
    if (jvp->for_transpose)
        return deferred_tangents(&pullback_tangent_primitive, node, jvp->tangents,
                                 node->inputs + inputs);
    Node **wanted = SCRATCH(Node *, inputs), **results = SCRATCH(Node *, node->result_count),
         **pushed;
    for (int k = 0; k < node->result_count; k++)
        wanted[owner_of(node, k)] = node->inputs[owner_of(node, k)];
    Node **pulled = second_order(node, wanted, jvp->tangents, jvp->tangents + inputs, &pushed);
    for (int k = 0; k < node->result_count; k++)
        if (pulled[owner_of(node, k)])
            results[k] = cast(pulled[owner_of(node, k)], node->inputs[inputs + k]->dtype);
    return tuple_of(results, node->result_count);
}

static void pullback_tangent_transpose(const Node *node, Node *cotangent, Node **const *all_sums) {
    int inputs = loop_input_count(node);
    Node **const *sums = all_sums + node->input_count / 2;
    Node **wanted = SCRATCH(Node *, inputs), **direction = SCRATCH(Node *, inputs), **pushed;
    for (int i = 0; i < inputs; i++)
        wanted[i] = sums[i] ? node->inputs[i] : NULL;
    for (int k = 0; k < node->result_count; k++)
        if (cotangent->inputs[k])
            direction[owner_of(node, k)] =
                cast(cotangent->inputs[k], tangent_dtype(node->inputs[owner_of(node, k)]->dtype));
    Node **pulled = second_order(node, wanted, direction, NULL, &pushed);
    for (int i = 0; i < inputs; i++)
        if (sums[i])
            accumulate(sums[i], pulled[i]);
    for (int k = 0; k < node->result_count && owner_of(node, k) < carry_count(node); k++)
        if (sums[inputs + k])
            accumulate(sums[inputs + k], pushed[owner_of(node, k)]);
}

static const Primitive pullback_tangent_primitive = {
    .name = "pullback_tangent", .form = FORM_CALL, .transpose = pullback_tangent_transpose};

static Node *pullback_batch(const Batch *batch) {
    return batch_one_by_one(batch, batch->node->inputs + loop_input_count(batch->node));
}

static const Primitive pullback_primitive = {.name = "while_pullback",
                                             .form = FORM_CALL,
                                             .jvp = pullback_jvp,
                                             .batch = pullback_batch,
                                             .run = run_pullback,
                                             .prepare = prepare_pullback};
