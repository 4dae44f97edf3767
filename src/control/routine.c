#include "control/routine.h"

#include <string.h>

static void finish_program(Object *object) {
    Program *program = (Program *)object;
    for (int i = 0; i < program->count; i++)
        release(program->routines[i].plan);
    arena_free(&program->arena);
}

static const Class program_class = {finish_program};

Program *program_new(void) { return object_new(&program_class, sizeof(Program)); }

static size_t aligned(size_t bytes) { return ROUND_UP(bytes, BUFFER_ALIGNMENT) + BUFFER_ALIGNMENT; }

static bool is_in_place(const Routine *routine, int output) {
    return routine->plan->outputs[output].base < first_buffer_base(routine->plan);
}

void program_add(Program *program, const Subgraph *graph, const bool *outputs, const int *homes,
                 Preparation *preparation) {
    Arena *arena = &program->arena;
    Walk walk = graph->walk;
    Routine routine = {
        NULL, graph, ARENA_NEW(arena, int, walk.root_count), ARENA_NEW(arena, int, walk.root_count),
        ARENA_COPY(arena, bool, subgraph_needs(graph, outputs), graph->parameter_count)};
    int *leaf_of = SCRATCH(int, graph->parameter_count),
        *home_leaves = SCRATCH(int, walk.root_count);
    for (int i = 0; i < walk.count; i++)
        if (graph->parameter_of[i] >= 0)
            leaf_of[graph->parameter_of[i]] = i + 1;
    bool *donated = SCRATCH(bool, walk.count);
    walk.roots = SCRATCH(int, walk.root_count);
    walk.root_count = 0;
    for (int i = 0; i < graph->walk.root_count; i++) {
        if (!outputs[i])
            continue;
        int k = walk.root_count++;
        walk.roots[k] = graph->walk.roots[i];
        routine.outputs[k] = i;
        routine.homes[k] = homes ? homes[i] : -1;
        home_leaves[k] = routine.homes[k] < 0 ? -1 : leaf_of[routine.homes[k]] - 1;
        if (home_leaves[k] >= 0)
            donated[home_leaves[k]] = true;
    }
    routine.plan =
        retain(plan_for(&(PlanRequest){&walk, donated, preparation->native, true, home_leaves}));
    program->routines[program->count++] = routine;
    preparation->scratch_bytes += aligned(routine.plan->workspace_bytes);
    for (int k = 0; k < walk.root_count; k++)
        if (routine.homes[k] >= 0)
            preparation->scratch_bytes +=
                aligned(node_bytes(walk.nodes[walk.roots[k]])) * (is_in_place(&routine, k) ? 1 : 2);
}

static char *take(char **scratch, size_t bytes) {
    *scratch += aligned(bytes);
    return *scratch - aligned(bytes);
}

Frame frame_open(const Routine *routine, char **parameters, char **scratch_memory) {
    const Plan *plan = routine->plan;
    Frame frame = {routine, SCRATCH(char *, base_count(plan)), parameters,
                   SCRATCH(char *, subgraph_output_count(routine->graph))};
    frame.bases[WORKSPACE_BASE] = take(scratch_memory, plan->workspace_bytes);
    for (int i = 0; i < plan->argument_count; i++)
        frame.bases[FIRST_ARGUMENT_BASE + i] = routine->graph->walk.nodes[plan->arguments[i]]->data;
    for (int k = 0; k < plan->output_count; k++) {
        int home = routine->homes[k];
        if (home < 0)
            continue;
        size_t bytes = node_bytes(routine->graph->parameters[home]);
        parameters[home] = memcpy(take(scratch_memory, bytes), parameters[home], bytes);
        if (!is_in_place(routine, k))
            frame.outputs[routine->outputs[k]] = take(scratch_memory, bytes);
    }
    return frame;
}

/* A carry that cannot be updated in place has two buffers, which trade places. */
void frame_run(const Frame *frame) {
    const Routine *routine = frame->routine;
    const Plan *plan = routine->plan;
    for (int i = 0; i < plan->argument_count; i++) {
        int parameter = routine->graph->parameter_of[plan->arguments[i]];
        if (parameter >= 0)
            frame->bases[FIRST_ARGUMENT_BASE + i] = frame->parameters[parameter];
    }
    for (int k = 0; k < plan->output_count; k++)
        if (!is_in_place(routine, k))
            frame->bases[plan->outputs[k].base] = frame->outputs[routine->outputs[k]];
    plan_execute(plan, frame->bases);
    for (int k = 0; k < plan->output_count; k++) {
        if (routine->homes[k] < 0 || is_in_place(routine, k))
            continue;
        frame->outputs[routine->outputs[k]] = frame->parameters[routine->homes[k]];
        frame->parameters[routine->homes[k]] = frame->bases[plan->outputs[k].base];
    }
}

void copy_to_results(const Call *call, char *const *parameters, int first, int count) {
    for (int i = 0; i < count; i++)
        if (call->results[i])
            memcpy(call->results[i], parameters[first + i],
                   node_bytes(call->node->inputs[first + i]));
}

bool *with_needed_carries(const Subgraph *graph, bool *outputs, const int *homes) {
    for (bool grew = true; grew;) {
        const bool *needs = subgraph_needs(graph, outputs);
        grew = false;
        for (int i = 0; i < subgraph_output_count(graph); i++) {
            bool needed = homes[i] >= 0 && needs[homes[i]];
            grew |= needed && !outputs[i];
            outputs[i] |= needed;
        }
    }
    return outputs;
}

int *carry_homes(const Subgraph *graph, int first_output, int first_parameter, int count) {
    int *homes = SCRATCH(int, subgraph_output_count(graph));
    for (int i = 0; i < subgraph_output_count(graph); i++)
        homes[i] =
            i >= first_output && i < first_output + count ? first_parameter + i - first_output : -1;
    return homes;
}
