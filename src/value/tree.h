/* Lists and dicts. Their depth is bounded, so functions on them may recurse. Messages from within
 * these functions' callbacks name the leaf's path. */
#ifndef COTAN_VALUE_TREE_H
#define COTAN_VALUE_TREE_H

#include "value/value.h"

enum { DEEPEST_TREE = 200, MOST_LEAVES = 1 << 24, MOST_TREE_OPERANDS = 3 };

/* A list, or with `keys` a dict. Numbers among the items become arrays. */
Value *tree_new(Keys *keys, int64_t count, Value *const *items);
Value *pair_of(Value *first, Value *second);
/* The names must be in order, and distinct. */
Keys *keys_new(const char *const *names, int count);

/* Calls `visit` on each leaf: an array, a plain leaf or NULL. */
void tree_visit(Value *value, void (*visit)(void *context, Value *leaf), void *context);
/* The tree of `function` of each leaf. */
Value *tree_map(Value *tree, Value *(*function)(void *context, Value *leaf), void *context);
/* Over several trees of one structure, where a leaf may also stand beside a subtree, and then meets
 * each of its leaves. `inside[i]` tells whether leaf i is an item of the innermost tree. */
Value *tree_zip(int count, Value *const *trees,
                Value *(*function)(void *context, Value *const *leaves, const bool *inside),
                void *context);

/* The parts of each array in turn. */
void tree_flatten(const Value *value, NodeList *nodes);
/* The same tree with other nodes, which may have other shapes. Moves `*nodes` past those used. */
Value *tree_unflatten(const Value *value, Node *const **nodes);
/* Adds the structure, dtypes, shapes, flags and plain integers. */
void tree_describe(const Value *value, Key *key);
/* Calls `visit` on each leaf of `pattern` with what `other` has there. `other` must have the same
 * structure, except that it may end early, in a leaf; `role` names it in messages. */
void tree_match(Value *pattern, Value *other, const char *role,
                void (*visit)(void *context, Value *leaf, Value *counterpart, bool ended_early),
                void *context);

#endif
