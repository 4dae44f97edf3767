/* Loops and branches: primitives that hold a subgraph.
 *
 * To build one, begin a body, take placeholders from it, say what comes of them, and end it. A body
 * may use any node from outside; those become further inputs. */
#ifndef COTAN_CONTROL_CONTROL_H
#define COTAN_CONTROL_CONTROL_H

#include "graph/subgraph.h"

typedef struct {
    Trace *trace;
    NodeList initial, carries; /* the loop's state at the start, and in the body */
    NodeList stacks, items;    /* arrays to step along, and one step of each */
    NodeList next, outputs; /* set by the caller: the state after a step, and what a step gives */
} Body;

static inline Body body_begin(void) { return (Body){.trace = trace_begin()}; }
Node *body_carry(Body *body, Node *initial);
Node *body_item(Body *body, Node *stack);

typedef enum {
    SCAN_REVERSE = 1,
    SCAN_RECOMPUTE = 2, /* reverse mode keeps only the carries */
    SCAN_SAVE_SMALL = 4 /* it keeps nothing larger than an output */
} ScanFlags;

/* Gives the last carries, then the stacked outputs. */
Node **scan_end(Body *body, int64_t length, int flags);
/* The body has no items, and its one output says, of the carries, whether to take the step. */
Node **while_end(Body *body);
/* The body's carries are the arguments, its `next` the results if the condition holds, and its
 * `outputs` those if not. */
Node **cond_end(Body *body, Node *condition);

#endif
