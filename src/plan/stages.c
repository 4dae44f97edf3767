/* Fuses loop tasks over one domain into nests, and gives each product and call a stage. */
#include "plan/schedule.h"

enum { SMALLEST_SHARED_READ = 64 };

/* A call makes its results. */
static int maker_of(const Planner *planner, int task) {
    const Task *result = planned_task(planner, task);
    return result->kind == TASK_RESULT ? result->operands[0].task : task;
}

static bool does_work(const Task *task) { return task->live && task->kind >= TASK_MAP; }

static void add_edge(Planner *planner, int from, int to, int about, bool joinable) {
    if (from == to || !does_work(planned_task(planner, from)))
        return;
    PUSH(planner->task_edges, (Edge){from, to, joinable});
    PUSH(planner->edge_storages, planned_task(planner, about)->storage);
}

static void find_edges(Planner *planner, EdgeList *affinities) {
    int count = planner->tasks.all.count;
    int *overwriter = SCRATCH(int, count), *last_reader = SCRATCH(int, count);
    for (int i = 0; i < count; i++)
        if (planned_task(planner, i)->live && planned_task(planner, i)->in_place)
            overwriter[planned_task(planner, i)->operands[0].task] = i;
    for (int i = 0; i < count; i++) {
        const Task *task = planned_task(planner, i);
        for (int k = 0; k < task->operand_count && does_work(task); k++) {
            int source = task->operands[k].task;
            bool in_loop = is_loop(task) && k >= first_read(task);
            add_edge(planner, maker_of(planner, source), i, source,
                     in_loop && reads_pointwise(&planner->tasks, task->domain, &task->operands[k]));
            if (overwriter[source])
                add_edge(planner, i, overwriter[source], source, false);
            if (!in_loop || planned_task(planner, source)->size < SMALLEST_SHARED_READ)
                continue;
            if (last_reader[source] && last_reader[source] != i)
                PUSH(*affinities, (Edge){last_reader[source], i, true});
            last_reader[source] = i;
        }
    }
}

typedef struct {
    const Planner *planner;
    int *extra_tasks; /* by cluster */
} Fusion;

static bool join_tasks(void *context, int into, int other, bool commit) {
    const Fusion *fusion = context;
    int extra = fusion->extra_tasks[into] + fusion->extra_tasks[other] + 1;
    if (commit)
        fusion->extra_tasks[into] = extra;
    return extra < MOST_TASKS_A_NEST && shape_equal(planned_task(fusion->planner, into)->domain,
                                                    planned_task(fusion->planner, other)->domain);
}

/* Its arrays serve one stage after another. */
typedef struct {
    Planner *planner;
    const int *cluster_of;
    bool *is_stored;                 /* by task */
    int *step_of;                    /* by task */
    int *first_result, *next_result; /* by task: a list of each call's results */
    VECTOR(Access) accesses;
    VECTOR(Port) ports;
    VECTOR(NestStep) steps;
    VECTOR(int) loads; /* by port: the step that loads it, or -1 */
} Builder;

static int add_port(Builder *builder, Access access, bool is_written) {
    int storage = access.task < 0 ? -1 : planned_task(builder->planner, access.task)->storage;
    PUSH(builder->accesses, access);
    PUSH(builder->ports, (Port){.storage = storage, .offset = access.offset});
    PUSH(builder->loads, is_written ? -1 : builder->steps.count);
    return builder->ports.count - 1;
}

static int add_step(Builder *builder, NestStep step) {
    PUSH(builder->steps, step);
    return builder->steps.count - 1;
}

static int read_operand(Builder *builder, int task, int k) {
    const Task *reader = planned_task(builder->planner, task);
    const Access *access = &reader->operands[k];
    if (builder->cluster_of[access->task] == builder->cluster_of[task])
        return builder->step_of[access->task];
    for (int port = builder->ports.count - 1; port >= 0; port--)
        if (builder->loads.items[port] >= 0 &&
            same_access(reader->domain.rank, &builder->accesses.items[port], access))
            return builder->loads.items[port];
    return add_step(builder,
                    (NestStep){.kind = NEST_LOAD,
                               .dtype = planned_task(builder->planner, access->task)->dtype,
                               .port = add_port(builder, *access, false)});
}

static void add_steps(Builder *builder, int index) {
    const Task *task = planned_task(builder->planner, index);
    NestStep step = {.kind = NEST_APPLY, .op = task->op, .dtype = task->dtype};
    for (int k = first_read(task); k < task->operand_count; k++)
        step.operands[k - first_read(task)] = read_operand(builder, index, k);
    NestStep write = step;
    write.kind = task->kind == TASK_REDUCE ? NEST_REDUCE : NEST_STORE;
    Access target = {index, task->target.offset, task->target.strides};
    if (task->kind == TASK_MAP) {
        bool copies =
            task->op == OP_CAST && builder->steps.items[step.operands[0]].dtype == task->dtype;
        write.operands[0] = builder->step_of[index] =
            copies ? step.operands[0] : add_step(builder, step);
        if (!builder->is_stored[index])
            return;
        int64_t *strides = SCRATCH(int64_t, task->domain.rank);
        row_major_strides(task->domain, strides);
        target.strides = strides;
    }
    write.port = add_port(builder, target, true);
    builder->ports.items[write.port].op = task->op;
    if (task->kind == TASK_UPDATE && task->op == OP_ADD) {
        step.operands[1] = add_step(
            builder, (NestStep){.kind = NEST_LOAD, .dtype = task->dtype, .port = write.port});
        write.operands[0] = add_step(builder, step);
    }
    add_step(builder, write);
}

static void set_geometry(const Builder *builder, Draft *draft, Shape domain) {
    Arena *arena = &builder->planner->plan->arena;
    Nest *nest = &draft->stage.nest;
    nest->rank = MAX(domain.rank, 1);
    nest->port_count = builder->ports.count;
    nest->dims = ARENA_NEW(arena, int64_t, nest->rank);
    nest->strides = ARENA_NEW(arena, int64_t, nest->rank * nest->port_count);
    nest->dims[0] = 1;
    for (int axis = 0; axis < domain.rank; axis++) {
        nest->dims[axis] = domain.dims[axis];
        for (int port = 0; port < nest->port_count; port++)
            port_strides(nest, port)[axis] = builder->accesses.items[port].strides[axis];
    }
    nest->step_count = builder->steps.count;
    nest->steps = ARENA_COPY(arena, NestStep, builder->steps.items, nest->step_count);
}

static void draft_call(Builder *builder, Draft *draft, int index) {
    Planner *planner = builder->planner;
    const Node *node = planned_task(planner, index)->node;
    bool *wanted = SCRATCH(bool, MAX(node->result_count, 1));
    int first_result = builder->ports.count;
    for (int i = 0; i < MAX(node->result_count, 1); i++)
        add_port(builder, (Access){.task = node->result_count ? -1 : index}, true);
    for (int task = builder->first_result[index]; task; task = builder->next_result[task]) {
        int64_t which = planned_task(planner, task)->node->parameters[0];
        builder->ports.items[first_result + which].storage = task;
        wanted[which] = true;
    }
    Node **stand_ins = SCRATCH(Node *, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        stand_ins[i] = placeholder(NULL, node->inputs[i]->dtype, node->inputs[i]->shape);
    Node *call = node_rebuilt(node, stand_ins);
    plan_keep(planner->plan, call);
    draft->stage.call = call;
    if (node->primitive->prepare) {
        Preparation preparation = {wanted, planner->native, 0};
        Object *prepared = node->primitive->prepare(call, &preparation);
        plan_keep(planner->plan, prepared);
        draft->stage.prepared = prepared;
        draft->scratch_bytes = preparation.scratch_bytes;
    }
}

static Draft draft_stage(Builder *builder, const int *members, int count) {
    const Task *task = planned_task(builder->planner, members[0]);
    builder->accesses.count = builder->ports.count = builder->steps.count = builder->loads.count =
        0;
    Draft draft = {.stage = {.kind = is_loop(task)                ? STAGE_NEST
                                     : task->kind == TASK_PRODUCT ? STAGE_PRODUCT
                                                                  : STAGE_CALL,
                             .dtype = task->dtype}};
    for (int i = 0; i < count && is_loop(task); i++)
        add_steps(builder, members[i]);
    for (int k = 0; k < task->operand_count && !is_loop(task); k++)
        add_port(builder, task->operands[k], false);
    if (task->kind == TASK_PRODUCT)
        add_port(builder, (Access){members[0], 0, task->target.strides}, true);
    if (task->kind == TASK_CALL)
        draft_call(builder, &draft, members[0]);
    draft.stage.port_count = builder->ports.count;
    draft.ports = SCRATCH_COPY(Port, builder->ports.items, builder->ports.count);
    if (task->kind != TASK_CALL) {
        set_geometry(builder, &draft, task->domain);
        (is_loop(task) ? shape_nest : shape_product)(builder->planner, &draft);
    }
    return draft;
}

void plan_stages(Planner *planner) {
    int count = planner->tasks.all.count;
    ClusterProblem problem = {.item_count = count,
                              .join = join_tasks,
                              .context = &(Fusion){planner, SCRATCH(int, count)}};
    find_edges(planner, &problem.affinities);
    problem.dependencies = planner->task_edges;
    Clusters clusters = cluster(&problem);

    Builder builder = {.planner = planner,
                       .cluster_of = clusters.cluster_of,
                       .is_stored = SCRATCH(bool, count),
                       .step_of = SCRATCH(int, count),
                       .first_result = SCRATCH(int, count),
                       .next_result = SCRATCH(int, count)};
    planner->draft_of = SCRATCH(int, count);
    for (int i = 0; i < count; i++) {
        const Task *task = planned_task(planner, i);
        planner->draft_of[i] = -1;
        builder.is_stored[i] = task->is_output;
        for (int k = 0; k < task->operand_count && task->live; k++) {
            int source = task->operands[k].task;
            builder.is_stored[source] |= clusters.cluster_of[source] != clusters.cluster_of[i];
        }
        if (task->kind == TASK_RESULT && task->live) {
            builder.next_result[i] = builder.first_result[maker_of(planner, i)];
            builder.first_result[maker_of(planner, i)] = i;
        }
    }
    for (int c = 0; c < clusters.count; c++) {
        const int *members = clusters.items + clusters.first[c];
        int member_count = clusters.first[c + 1] - clusters.first[c];
        if (!does_work(planned_task(planner, members[0])))
            continue;
        for (int i = 0; i < member_count; i++)
            planner->draft_of[members[i]] = planner->drafts.count;
        PUSH(planner->drafts, draft_stage(&builder, members, member_count));
    }
}
