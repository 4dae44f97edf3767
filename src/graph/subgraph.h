/* A traced function: an immutable graph from parameters to outputs, which threads may share. */
#ifndef COTAN_GRAPH_SUBGRAPH_H
#define COTAN_GRAPH_SUBGRAPH_H

#include "graph/walk.h"

typedef struct {
    Payload payload;
    Arena arena;
    Walk walk; /* of its own nodes: each leaf is a constant or a parameter */
    int parameter_count;
    Node **parameters;
    int *parameter_of; /* by node; -1 for none */
} Subgraph;

/* The graph from the trace's placeholders `parameters` to `outputs`. Arrays from outside the trace
 * become further parameters, and are added to `captured`. */
Subgraph *subgraph_capture(const Trace *trace, Node *const *parameters, int parameter_count,
                           Node *const *outputs, int output_count, NodeList *captured);
/* Builds the graph again on `arguments`, and gives its outputs. */
Node **subgraph_apply(const Subgraph *subgraph, Node *const *arguments);
/* The same, but gives every node, by its index in the walk. Where `known` has a node, that is taken
 * instead; what depends on a NULL argument is NULL. */
Node **subgraph_replay(const Subgraph *subgraph, Node *const *arguments, Node *const *known);
/* By node: whether it depends on the marked parameters; or with `by_derivative`, whether its
 * derivative may. */
bool *subgraph_reach(const Subgraph *subgraph, const bool *parameters, bool by_derivative);
/* By parameter: whether the marked outputs depend on it. */
bool *subgraph_needs(const Subgraph *subgraph, const bool *outputs);

static inline int subgraph_output_count(const Subgraph *subgraph) {
    return subgraph->walk.root_count;
}
/* Only for its dtype and shape. */
static inline const Node *subgraph_output(const Subgraph *subgraph, int index) {
    return subgraph->walk.nodes[subgraph->walk.roots[index]];
}

#endif
