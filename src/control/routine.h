/* Running a subgraph many times, on memory from the enclosing plan. */
#ifndef COTAN_CONTROL_ROUTINE_H
#define COTAN_CONTROL_ROUTINE_H

#include "graph/subgraph.h"
#include "plan/plan.h"

/* A plan for some of a subgraph's outputs. */
typedef struct {
    Plan *plan;
    const Subgraph *graph;
    int *outputs; /* the graph's, for each of the plan's */
    int *homes;   /* the parameter that each replaces, or -1 */
    bool *needs;  /* by parameter */
} Routine;

/* What a control primitive prepares. */
typedef struct {
    Object object;
    Arena arena;
    int count;
    Routine routines[3];
} Program;

Program *program_new(void);
/* Adds a routine for the marked outputs, and its memory to the preparation. Output i is the next
 * value of parameter `homes[i]`, unless that is -1 or `homes` is NULL. */
void program_add(Program *program, const Subgraph *graph, const bool *outputs, const int *homes,
                 Preparation *preparation);

/* The homes of `count` carries. */
int *carry_homes(const Subgraph *graph, int first_output, int first_parameter, int count);
/* Also marks the carries that the marked outputs need, after any number of steps. */
bool *with_needed_carries(const Subgraph *graph, bool *outputs, const int *homes);

typedef struct {
    const Routine *routine;
    char **bases;
    char **parameters; /* shared by the frames of one call */
    char **outputs;    /* by the graph's output: the caller sets those that have no home */
} Frame;

/* Takes the frame's memory from `*scratch`, and moves there each parameter that it replaces. */
Frame frame_open(const Routine *routine, char **parameters, char **scratch);
void frame_run(const Frame *frame);

static inline size_t node_bytes(const Node *node) {
    return (size_t)(node->size * dtype_bytes(node->dtype));
}
/* Copies the parameters from `first` on to the call's first `count` results, where wanted. */
void copy_to_results(const Call *call, char *const *parameters, int first, int count);

#endif
