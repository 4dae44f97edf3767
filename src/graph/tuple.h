/* Nodes with several results. Their tangents, cotangents and batches are tuples: scratch lists of
 * nodes, any of them NULL, that pass for one node but never enter a graph. */
#ifndef COTAN_GRAPH_TUPLE_H
#define COTAN_GRAPH_TUPLE_H

#include "graph/node.h"

/* Borrows `items`. */
Node *tuple_of(Node **items, int count);
bool is_tuple(const Node *node);
/* Result `index` of a call, which the caller knows to have this dtype and shape. */
Node *result_of(Node *call, int index, ct_dtype dtype, Shape shape);
/* Each result of a call, with the dtypes and shapes of `like`. */
Node **results_of(Node *call, Node *const *like);

/* For a derivative that only exists transposed: a tuple of results like the tangents of `like`,
 * from a node that is never run. Its inputs are those of `call` and then their tangents. */
Node *deferred_tangents(const Primitive *primitive, const Node *call, Node *const *tangents,
                        Node *const *like);

#endif
