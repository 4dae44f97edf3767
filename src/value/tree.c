#include "value/tree.h"

#include <string.h>

static void finish_tree(Object *object) {
    Tree *tree = (Tree *)object;
    for (int i = 0; i < tree->count; i++)
        release(tree->items[i]);
    release(tree->keys);
}

const Class tree_class = {finish_tree};
static const Class keys_class = {NULL};

static _Noreturn void reject_size(void) {
    fail("a tree may be %d deep and have %d leaves; stack some of its arrays into one",
         DEEPEST_TREE, MOST_LEAVES);
}

Value *tree_new(Keys *keys, int64_t count, Value *const *items) {
    if (count > MOST_LEAVES)
        reject_size();
    Tree *tree = object_new(&tree_class, sizeof(Tree) + (size_t)count * sizeof(Value *));
    tree->keys = retain(keys);
    tree->depth = 1;
    tree->leaf_count = count == 0;
    for (; tree->count < count; tree->count++) {
        const Tree *branch = as_tree(items[tree->count]);
        tree->depth = MAX(tree->depth, branch ? branch->depth + 1 : 1);
        tree->leaf_count += branch ? branch->leaf_count : 1;
        tree->items[tree->count] = retain(without_number(items[tree->count]));
    }
    if (tree->depth > DEEPEST_TREE || tree->leaf_count > MOST_LEAVES)
        reject_size();
    return &tree->object;
}

Value *pair_of(Value *first, Value *second) {
    return tree_new(NULL, 2, (Value *[]){first, second});
}

Keys *keys_new(const char *const *names, int count) {
    size_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += strlen(names[i]) + 1;
    Keys *keys = object_new(&keys_class, sizeof(Keys) + (size_t)count * sizeof(char *) + bytes);
    char *text = (char *)(keys->names + count), *next = text;
    for (int i = 0; i < count; i++) {
        keys->names[i] = next;
        next = stpcpy(next, names[i]) + 1;
    }
    keys->digest = digest_of(text, bytes);
    return keys;
}

/* Makes messages name an item, until guard_at is given the path's parent. */
static void enter_item(Path *path, const Tree *tree, int index) {
    path->key = tree->keys ? tree->keys->names[index] : NULL;
    path->index = index;
    const Path *current = guard_at(path);
    if (current != path)
        path->parent = current;
}

static void leave_items(const Path *path, const Tree *tree) {
    if (tree->count)
        guard_at(path->parent);
}

static void require_alike(const Tree *a, const Tree *b, const char *role) {
    for (int i = 0; a->keys && b->keys && !digest_equal(a->keys->digest, b->keys->digest); i++) {
        int order = i == a->count   ? 1
                    : i == b->count ? -1
                                    : strcmp(a->keys->names[i], b->keys->names[i]);
        if (order)
            fail("%s %s the key \"%s\"; give both trees the same keys", role,
                 order < 0 ? "lacks" : "alone has", (order < 0 ? a : b)->keys->names[i]);
    }
    if (a->count != b->count || !a->keys != !b->keys)
        fail("%s is %s, where %s is expected; give both trees the same structure", role,
             value_text(&b->object), value_text(&a->object));
}

void tree_visit(Value *value, void (*visit)(void *context, Value *leaf), void *context) {
    const Tree *tree = as_tree(value);
    if (!tree) {
        visit(context, value);
        return;
    }
    Path path = {0};
    for (int i = 0; i < tree->count; i++) {
        enter_item(&path, tree, i);
        tree_visit(tree->items[i], visit, context);
    }
    leave_items(&path, tree);
}

typedef struct {
    int count;
    Value *(*function)(void *context, Value *const *leaves, const bool *inside);
    void *context;
} Zip;

static Value *zip_from(const Zip *zip, Value *const *values, const bool *was_inside) {
    const Tree *pattern = NULL;
    bool inside[MOST_TREE_OPERANDS] = {0};
    for (int k = 0; k < zip->count; k++) {
        const Tree *tree = as_tree(values[k]);
        inside[k] = tree != NULL;
        if (tree && pattern)
            require_alike(pattern, tree, "the later operand");
        pattern = pattern ? pattern : tree;
    }
    if (!pattern)
        return zip->function(zip->context, values, was_inside);
    Value **items = SCRATCH(Value *, pattern->count);
    Path path = {0};
    for (int i = 0; i < pattern->count; i++) {
        Value *branches[MOST_TREE_OPERANDS] = {0};
        for (int k = 0; k < zip->count; k++)
            branches[k] = as_tree(values[k]) ? as_tree(values[k])->items[i] : values[k];
        enter_item(&path, pattern, i);
        items[i] = zip_from(zip, branches, inside);
    }
    leave_items(&path, pattern);
    return tree_new(pattern->keys, pattern->count, items);
}

Value *tree_zip(int count, Value *const *trees,
                Value *(*function)(void *context, Value *const *leaves, const bool *inside),
                void *context) {
    return zip_from(&(Zip){count, function, context}, trees, (bool[MOST_TREE_OPERANDS]){0});
}

typedef struct {
    Value *(*function)(void *context, Value *leaf);
    void *context;
} Mapping;

static Value *map_leaf(void *context, Value *const *leaves, const bool *inside) {
    (void)inside;
    return ((Mapping *)context)->function(((Mapping *)context)->context, leaves[0]);
}

Value *tree_map(Value *tree, Value *(*function)(void *context, Value *leaf), void *context) {
    return tree_zip(1, &tree, map_leaf, &(Mapping){function, context});
}

void tree_flatten(const Value *value, NodeList *nodes) {
    const Tree *tree = as_tree(value);
    for (int i = 0; tree && i < tree->count; i++)
        tree_flatten(tree->items[i], nodes);
    if (is_array(value)) {
        Array array = array_of(value);
        EACH_PART (array, part)
            PUSH(*nodes, *part);
    }
}

Value *tree_unflatten(const Value *value, Node *const **nodes) {
    if (is_array(value)) {
        Array array = array_of(value);
        EACH_PART (array, part)
            *part = *(*nodes)++;
        return array_value(array);
    }
    const Tree *tree = as_tree(value);
    if (!tree)
        return (Value *)value;
    Value **items = SCRATCH(Value *, tree->count);
    for (int i = 0; i < tree->count; i++)
        items[i] = tree_unflatten(tree->items[i], nodes);
    return tree_new(tree->keys, tree->count, items);
}

void tree_describe(const Value *value, Key *key) {
    const Tree *tree = as_tree(value);
    if (tree) {
        key_add(key, (int64_t)tree->count << 8 | (tree->keys ? 'd' : 'l'));
        if (tree->keys)
            key_add_digest(key, tree->keys->digest);
        for (int i = 0; i < tree->count; i++)
            tree_describe(tree->items[i], key);
    } else if (is_array(value)) {
        Array array = array_of(value);
        key_add(key, array_dtype(array) << 8 | (array.frozen ? 'f' : 'a'));
        key_add_words(key, array.real->shape.dims, array.real->shape.rank);
    } else {
        key_add(key, value ? as_atom(value)->kind << 8 | 'p' : 'n');
        key_add(key, value ? as_atom(value)->value.i64 : 0);
    }
}

typedef struct {
    const char *role;
    void (*visit)(void *context, Value *leaf, Value *counterpart, bool ended_early);
    void *context;
} Match;

static void match_from(const Match *match, Value *value, Value *other, bool ended_early) {
    const Tree *tree = as_tree(value), *counterpart = as_tree(other);
    if (!tree && counterpart)
        fail("%s is %s, where %s is expected; give both trees the same structure", match->role,
             value_text(other), value_text(value));
    if (!tree) {
        match->visit(match->context, value, other, ended_early);
        return;
    }
    if (counterpart)
        require_alike(tree, counterpart, match->role);
    Path path = {0};
    for (int i = 0; i < tree->count; i++) {
        enter_item(&path, tree, i);
        match_from(match, tree->items[i], counterpart ? counterpart->items[i] : other,
                   !counterpart);
    }
    leave_items(&path, tree);
}

void tree_match(Value *pattern, Value *other, const char *role,
                void (*visit)(void *context, Value *leaf, Value *counterpart, bool ended_early),
                void *context) {
    match_from(&(Match){role, visit, context}, pattern, other, false);
}
