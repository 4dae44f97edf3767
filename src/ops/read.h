#ifndef COTAN_OPS_READ_H
#define COTAN_OPS_READ_H

#include "value/value.h"

/* Evaluates all its parts in one plan, or fails if they have no value. */
void require_array(Array array);
/* An element of an evaluated real array. */
double element_value(const Node *node, const char *address);

#endif
