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

static inline int subgraph_output_count(const Subgraph *subgraph) {
    return subgraph->walk.root_count;
}
/* Only for its dtype and shape. */
static inline const Node *subgraph_output(const Subgraph *subgraph, int index) {
    return subgraph->walk.nodes[subgraph->walk.roots[index]];
}

#endif
