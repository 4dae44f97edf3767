/* The three passes over a graph from which all transforms are built. Each applies its rule to the
 * nodes between a trace's `inputs` and some `outputs`. Throughout, NULL stands for zero, or for an
 * array that is not there. */
#ifndef COTAN_DERIVE_PASSES_H
#define COTAN_DERIVE_PASSES_H

#include "graph/node.h"

typedef struct {
    Trace *trace;
    int input_count, output_count;
    Node *const *inputs;
    Node **outputs;
} Span;

/* The outputs' tangents. It may replace outputs with equal ones that share work with them. */
Node **push_tangents(const Span *span, Node *const *given, bool for_transpose);
/* The inputs' cotangents, where the outputs are linear in the inputs. They are added to `initial`,
 * unless that is NULL; those must not be halves. */
Node **pull_cotangents(const Span *span, Node *const *given, Node *const *initial);
/* The outputs for a batch of inputs, or NULL where one is the same for the whole batch. */
Node **push_batch(const Span *span, Node *const *given, int64_t size);

/* The span from new placeholders for the inputs' tangents to the outputs' tangents. The caller
 * ends its trace. */
Span linearize(const Span *span, bool for_transpose);
/* Likewise, from placeholders for the cotangents of `outputs`, which `linear` linearises. */
Span transposed_span(const Span *linear, Node *const *outputs);
/* Reverse mode: forward mode, transposed. */
Node **pull_back(const Span *span, Node *const *cotangents);

/* Begins a trace that watches each node for which `which` is not NULL. `watched` gets all the
 * nodes, and the span has those that are watched as its inputs. */
Span watch_some(Node *const *nodes, Node *const *which, int count, Node ***watched);

#endif
