/* A graph laid out in arrays, inputs before their users. No pass over a graph recurses. */
#ifndef COTAN_GRAPH_WALK_H
#define COTAN_GRAPH_WALK_H

#include "base/key.h"
#include "graph/node.h"

/* Inner nodes stand in the order in which they were made, which is the order that the user had in
 * mind for memory. A leaf stands just before its first user, and equal constants are one leaf. */
typedef struct {
    int count, root_count;
    Node **nodes;
    bool *is_leaf;
    int *first_input; /* into `inputs`, with one more at the end */
    int *inputs, *roots;
} Walk;

/* Stops at primitive leaves, and at nodes that `stops` accepts. A NULL root gets the index -1. */
Walk walk_graph(Node *const *roots, int root_count, bool (*stops)(const Node *node, uint64_t limit),
                uint64_t limit);
/* The nodes that may depend on the trace's inputs. */
Walk walk_trace(Node *const *roots, int root_count, const Trace *trace);

static inline const int *walk_inputs(const Walk *walk, int index) {
    return walk->inputs + walk->first_input[index];
}
static inline int walk_input_count(const Walk *walk, int index) {
    return walk->first_input[index + 1] - walk->first_input[index];
}
/* `values[i]` for each input i of a node, in `room`, which grows as needed. */
Node **walk_gather(const Walk *walk, int index, Node *const *values, NodeList *room);
/* `values[i]` for each root, or NULL. */
Node **walk_results(const Walk *walk, Node *const *values);
/* The index in the latest walk, or -1, of each of a trace's inputs. */
int *walk_find(const Walk *walk, Node *const *nodes, int count);
/* Adds all but the leaves' own contents. */
void walk_describe(const Walk *walk, Key *key);

#endif
