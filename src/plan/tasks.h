/* Tasks: the graph's work, with no views left. Each operand says where its elements lie. */
#ifndef COTAN_PLAN_TASKS_H
#define COTAN_PLAN_TASKS_H

#include "plan/plan.h"
#include "scalar/rules.h"

/* Elements of a task's result, with a stride for each axis of the user's domain. */
typedef struct {
    int task;
    int64_t offset;
    const int64_t *strides;
} Access;

typedef enum {
    TASK_ARGUMENT,
    TASK_EMPTY,
    TASK_RESULT, /* of the call that is its operand */
    TASK_MAP,    /* row-major over its domain; OP_CAST also copies */
    TASK_REDUCE,
    TASK_UPDATE,
    TASK_PRODUCT, /* over (batch..., m, n, k) */
    TASK_CALL
} TaskKind;

typedef struct {
    TaskKind kind;
    ScalarOp op; /* an update adds with OP_ADD, and sets with OP_CAST */
    ct_dtype dtype;
    int operand_count;
    Access *operands;
    Shape domain; /* without axes of length 1, but for a product's last three */
    Access target;
    int64_t size;
    const Node *node;
    int storage;   /* the task whose memory holds the result */
    bool in_place; /* it overwrites its first operand */
    bool live, is_output, donated;
} Task;

typedef struct {
    VECTOR(Task) all;      /* operands before their users */
    VECTOR(int) arguments; /* indices in the walk, in the order of their tasks */
    int output_count;
    Access *outputs;
} Tasks;

Tasks tasks_from(const PlanRequest *request);
/* Drops dead tasks, spares the copies that in-place tasks do not need, and moves views of maps onto
 * their operands. */
void tasks_simplify(Tasks *tasks);

static inline bool is_loop(const Task *task) {
    return task->kind >= TASK_MAP && task->kind <= TASK_UPDATE;
}
/* The operands from this one on are read point by point. */
static inline int first_read(const Task *task) { return task->kind == TASK_UPDATE; }
/* Whether each point of `domain` reads the same point of a map with that domain. */
bool reads_pointwise(const Tasks *tasks, Shape domain, const Access *access);
bool same_access(int rank, const Access *a, const Access *b);

#endif
