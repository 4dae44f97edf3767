/* A plan is a graph made ready to run: fused into stages, cut into blocks and threads, with its
 * memory laid out. It is immutable, and holds none of the graph's arrays.
 *
 *   tasks.c     graph -> tasks, with views folded into their operands
 *   stages.c    tasks -> stages: loop nests, products and calls
 *   groups.c    stages -> groups, whose stages run block by block on the same rows
 *   memory.c    an address for every port
 *   native.c    generated code for the nests, if asked for
 *   run.c       runs it */
#ifndef COTAN_PLAN_PLAN_H
#define COTAN_PLAN_PLAN_H

#include "graph/walk.h"

typedef struct {
    /* Its leaves are the arguments. A placeholder stands for a row-major array. */
    const Walk *walk;
    /* By node, or NULL: row-major leaves that may be overwritten. */
    const bool *donated;
    bool native;
    /* Every output gets row-major memory of its own. If `homes` is given, output i may instead
     * overwrite the donated leaf `homes[i]`. */
    bool dense;
    const int *homes;
} PlanRequest;

/* A run finds memory through a table of bases: the workspace, the arguments, then the buffers. */
enum { WORKSPACE_BASE = 0, FIRST_ARGUMENT_BASE = 1 };

typedef struct {
    int base;
    int64_t offset; /* in bytes */
    const int64_t *strides;
} PlanOutput;

typedef struct {
    Object object;
    Arena arena;
    int threads;
    int argument_count, buffer_count, output_count, group_count, kept_count;
    int *arguments;   /* indices in the walk */
    bool *overwrites; /* by argument */
    size_t *buffer_bytes;
    size_t workspace_bytes;
    PlanOutput *outputs;
    struct Group *groups;
    Object **kept;
} Plan;

static inline int first_buffer_base(const Plan *plan) {
    return FIRST_ARGUMENT_BASE + plan->argument_count;
}
static inline int base_count(const Plan *plan) {
    return first_buffer_base(plan) + plan->buffer_count;
}

/* From the cache, or new. Held by the current guard. */
Plan *plan_for(const PlanRequest *request);
void plans_trim(void);

/* On memory that the caller provides. */
void plan_execute(const Plan *plan, char *const *bases);
/* Allocates, executes, and settles one node for each output. */
void plan_run(const Plan *plan, Node *const *arguments, Node *const *results);

#endif
