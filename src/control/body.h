/* What the control primitives share. The inputs of each start with its subgraph's arguments: the
 * carries, the stacks, then the constants. Its outputs start with the next carries. */
#ifndef COTAN_CONTROL_BODY_H
#define COTAN_CONTROL_BODY_H

#include "control/control.h"
#include "derive/inline.h"
#include "graph/primitives.h"
#include "graph/tuple.h"

/* Every one has these parameters first. */
enum { CARRY_COUNT, ITEM_COUNT, LENGTH, FLAGS, LOOP_PARAMETERS };

static inline const Subgraph *graph_of(const Node *node) { return (const Subgraph *)node->payload; }
static inline int carry_count(const Node *node) { return (int)node->parameters[CARRY_COUNT]; }
static inline int first_constant(const Node *node) {
    return carry_count(node) + (int)node->parameters[ITEM_COUNT];
}

/* Ends the trace. `spec` lacks its payload, and has only the inputs that follow the graph's own. */
Node *body_end(Body *body, NodeSpec spec);
/* The node's results, which are like its graph's outputs from `first` on. */
Node **results_like_outputs(Node *node, int first);

/* What the body sees of input `index` of a loop like `node`, if that input is `value`. */
Node *body_enter(Body *body, const Node *node, int index, Node *value);
Node **body_enter_all(Body *body, const Node *node, Node *const *inputs, int count);
/* Marks further carries, until the marked parameters reach no other. Gives what they reach. */
bool *spread_over_carries(const Subgraph *graph, int carries, bool *marked, bool by_derivative);
/* By input: whether it has a tangent, now or after some steps. */
bool *active_inputs(const Node *node, Node *const *tangents);

typedef Node **(*EndLoop)(Body *body, const Node *like);

/* Runs the tangents beside the primal, in one loop. */
Node *loop_jvp(Jvp *jvp, EndLoop end);
/* `batched` has been spread over the carries. */
Node *loop_batch(const Batch *batch, const bool *batched, EndLoop end);
/* The batch rule of last resort: one member at a time. The results are like `like`. */
Node *batch_one_by_one(const Batch *batch, Node *const *like);
/* Whether the graph may run on values that it was not meant for: it cannot fail, hang or leak NaN
 * into a derivative. */
bool is_safe_to_speculate(const Subgraph *graph);
/* Chooses for each member of a batch. */
Node *where_by_member(Node *conditions, Node *a, Node *b);

/* A carry that sums a constant's cotangents over the steps. It takes over what `*sum` holds. */
Node *body_total(Body *body, const Node *like, Node **sum);

#endif
