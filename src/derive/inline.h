/* The passes applied to a subgraph, which is built again on the given arguments. */
#ifndef COTAN_DERIVE_INLINE_H
#define COTAN_DERIVE_INLINE_H

#include "derive/passes.h"
#include "graph/subgraph.h"

/* Gives the outputs' tangents, and sets the outputs. */
Node **apply_jvp(const Subgraph *graph, Node *const *arguments, Node *const *tangents,
                 bool for_transpose, Node ***outputs);
/* The graph is linear in the parameters whose arguments are NULL. Gives their cotangents, added to
 * `sums` unless that is NULL. */
Node **apply_transposed(const Subgraph *graph, Node *const *arguments, Node *const *cotangents,
                        Node *const *sums);
/* Gives the outputs, and sets which of them have a batch. */
Node **apply_batched(const Subgraph *graph, Node *const *arguments, const bool *batched,
                     int64_t size, bool **batched_outputs);
/* A user's linear map from placeholders, applied to `arguments` in a form that can be transposed.
 * It ends the span's trace. */
Node **apply_linear(const Span *span, Node *const *arguments);

#endif
