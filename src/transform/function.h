/* What a ct_fn stands for. */
#ifndef COTAN_TRANSFORM_FUNCTION_H
#define COTAN_TRANSFORM_FUNCTION_H

#include "value/api.h"
#include "value/tree.h"

typedef struct Function Function;

typedef struct {
    const char *name; /* starts the messages of what fails in it */
    Value *(*call)(const Function *function, Value *x, Value *data);
} FunctionKind;

/* Each kind puts its own fields after these. */
struct Function {
    Object object;
    const FunctionKind *kind;
    Function *inner, *rule; /* either may be NULL */
    Value *values;          /* a tree that it holds, or NULL */
    Object *state;
    /* It may read memory that can change between calls. */
    bool has_environment;
};

void *function_new(const FunctionKind *kind, size_t bytes, Function *inner);
Function *function_of(ct_fn handle);
/* A number as an argument becomes an array. */
Value *function_call(const Function *function, Value *x, Value *data);

/* A placeholder like each of the nodes. */
Node **placeholders_like(const Trace *trace, Node *const *nodes, int count);

static inline NodeList flattened(const Value *tree) {
    NodeList nodes = {0};
    tree_flatten(tree, &nodes);
    return nodes;
}
static inline Value *with_nodes(const Value *tree, Node *const *nodes) {
    return tree_unflatten(tree, &nodes);
}

#endif
