#include "base/cache.h"
#include "base/parallel.h"
#include "cpu/kernels.h"
#include "plan/schedule.h"

/* A larger graph is seldom evaluated twice, and its plan would hold much memory. */
enum { LARGEST_CACHED_GRAPH = 20000 };

static Cache plans;

static void finish_plan(Object *object) {
    Plan *plan = (Plan *)object;
    for (int i = 0; i < plan->kept_count; i++)
        release(plan->kept[i]);
    arena_free(&plan->arena);
}

static const Class plan_class = {finish_plan};

void plan_keep(Plan *plan, void *object) { plan->kept[plan->kept_count++] = retain(object); }

static Plan *build_plan(const PlanRequest *request) {
    const Walk *walk = request->walk;
    Plan *plan = object_new(&plan_class, sizeof(Plan));
    plan->threads = thread_count();
    cpu_kernels();
    Planner planner = {.plan = plan, .native = request->native, .tasks = tasks_from(request)};
    size_t most_kept = 1;
    for (int i = 0; i < planner.tasks.all.count; i++)
        most_kept += planner.tasks.all.items[i].kind == TASK_CALL ? 2 : 0;
    plan->kept = ARENA_NEW(&plan->arena, Object *, most_kept);
    plan->output_count = walk->root_count;
    plan->outputs = ARENA_NEW(&plan->arena, PlanOutput, walk->root_count);
    for (int i = 0; i < walk->root_count; i++)
        plan->outputs[i].strides =
            ARENA_COPY(&plan->arena, int64_t, planner.tasks.outputs[i].strides,
                       walk->nodes[walk->roots[i]]->shape.rank);
    plan_stages(&planner);
    plan_groups(&planner);
    if (request->native)
        plan_native_code(&planner);
    plan_memory(&planner);
    return plan;
}

/* Constants are arguments, so a plan serves whatever their values. */
static Digest digest_request(const PlanRequest *request) {
    const Walk *walk = request->walk;
    Key key = {.capacity = 12 * walk->count + 16};
    key.items = SCRATCH(int64_t, key.capacity);
    key_add(&key, thread_count() * 4 + request->native * 2 + request->dense);
    walk_describe(walk, &key);
    for (int i = 0; i < walk->count; i++) {
        const Node *node = walk->nodes[i];
        if (!walk->is_leaf[i])
            continue;
        key_add(&key, 2 * (node->primitive == &constant_primitive) +
                          (request->donated && request->donated[i]));
        key_add_words(&key, node->strides, node->data ? node->shape.rank : 0);
    }
    for (int i = 0; i < walk->root_count && request->homes; i++)
        key_add(&key, request->homes[i]);
    return key_digest(&key);
}

Plan *plan_for(const PlanRequest *request) {
    if (request->walk->count > LARGEST_CACHED_GRAPH)
        return build_plan(request);
    Digest key = digest_request(request);
    Plan *plan = cache_find(&plans, key);
    if (!plan)
        cache_add(&plans, key, plan = build_plan(request));
    return plan;
}

void plans_trim(void) { cache_clear(&plans); }
