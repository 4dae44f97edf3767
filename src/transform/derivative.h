/* What the derivative transforms share. */
#ifndef COTAN_TRANSFORM_DERIVATIVE_H
#define COTAN_TRANSFORM_DERIVATIVE_H

#include "derive/passes.h"
#include "transform/function.h"

/* A call whose graph is ready to be differentiated. The span has an input for each part of each
 * array of `x`, NULL if that is frozen, and an output for each of the result's. */
typedef struct {
    Value *x, *result;
    Span span;
} WatchedCall;

WatchedCall call_watching(const Function *function, Value *x, Value *data);
/* Ends the trace, and gives the result as the passes have left it. */
Value *finish_watching(const WatchedCall *call);

Function *gradient_of(Function *function);

/* The nodes of a tangent or cotangent that must match `primal`; `role` names it in messages. */
Node **derivative_nodes(Value *primal, Value *derivative, const char *role);
/* A tree like `primal`, with zeros for NULL. */
Value *derivative_tree(const Value *primal, Node *const *nodes);

#endif
