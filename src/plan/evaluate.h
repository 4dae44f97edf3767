#ifndef COTAN_PLAN_EVALUATE_H
#define COTAN_PLAN_EVALUATE_H

#include "graph/node.h"

/* Gives the nodes their elements, in one plan. It passes over those that depend on a placeholder.
 * Intermediates are forgotten, whoever holds them. */
void evaluate(Node *const *nodes, int count);
/* Evaluates a node for reading, or fails if it has no value. */
void require_value(Node *node);
/* A node with the same elements, row-major in a buffer. */
Node *packed(Node *node);

#endif
