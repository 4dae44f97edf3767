#include "ops/arguments.h"

#include <stdlib.h>
#include <string.h>

static void check_items(size_t count, const void *items) {
    if (count > MOST_LEAVES || (count > 0 && !items))
        fail("got %zu items%s; pass up to %d of them", count, items ? "" : " at a NULL pointer",
             MOST_LEAVES);
}

static Value *make_list(size_t count, const ct_val *items) {
    check_items(count, items);
    Value **values = SCRATCH(Value *, count);
    for (size_t i = 0; i < count; i++)
        values[i] = value_of(items[i]);
    return tree_new(NULL, (int64_t)count, values);
}

ct_val ct_list(size_t count, const ct_val *items) { RETURN_VALUE(make_list(count, items)); }

static const char *checked_key(const char *key) {
    if (!key)
        fail("a key is NULL; keys must be strings");
    return key;
}

static int by_key(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

typedef struct {
    const char *key;
    Value *value;
} Entry;

static Value *dict_of(Entry *entries, int count) {
    if (count > 0)
        qsort(entries, (size_t)count, sizeof(Entry), by_key);
    const char **names = SCRATCH(const char *, count);
    Value **values = SCRATCH(Value *, count);
    for (int i = 0; i < count; i++) {
        names[i] = entries[i].key;
        values[i] = entries[i].value;
        if (i > 0 && strcmp(names[i - 1], names[i]) == 0)
            fail("the key \"%s\" comes twice; give each key once", names[i]);
    }
    return tree_new(keys_new(names, count), count, values);
}

static Value *make_dict(size_t count, const ct_entry *given) {
    check_items(count, given);
    Entry *entries = SCRATCH(Entry, count);
    for (size_t i = 0; i < count; i++)
        entries[i] = (Entry){checked_key(given[i].key), value_of(given[i].value)};
    return dict_of(entries, (int)count);
}

ct_val ct_dict(size_t count, const ct_entry *entries) { RETURN_VALUE(make_dict(count, entries)); }

static const Tree *checked_tree(const Value *value) {
    if (!as_tree(value))
        fail("got %s; pass a list or a dict, or index an array with ct_at", value_text(value));
    return as_tree(value);
}

static const Tree *checked_dict(const Value *value) {
    if (!as_tree(value) || !as_tree(value)->keys)
        fail("got %s; pass a dict, or use ct_nth for a list", value_text(value));
    return as_tree(value);
}

static int64_t checked_position(const Tree *tree, int64_t index) {
    if (index < -tree->count || index >= tree->count)
        fail("index %" PRId64 " is out of range for %s; use an index from %d to %d", index,
             value_text(&tree->object), -tree->count, tree->count - 1);
    return index < 0 ? index + tree->count : index;
}

static Value *nth(const Tree *tree, int64_t index) {
    return tree->items[checked_position(tree, index)];
}

static const char *nth_key(const Tree *dict, int64_t index) {
    return dict->keys->names[checked_position(dict, index)];
}

static Value *get(const Tree *dict, const char *key) {
    char *const *names = dict->keys->names;
    char *const *found = bsearch(&key, names, (size_t)dict->count, sizeof(char *), by_key);
    if (found)
        return dict->items[found - names];
    Text known = {0};
    for (int i = 0; i < MIN(dict->count, 20); i++)
        text_add(&known, "%s\"%.40s\"", i ? ", " : "", names[i]);
    fail("the dict has no key \"%.200s\"; use one of its %d keys: %s%s", key, dict->count,
         text_of(&known), dict->count > 20 ? ", ..." : "");
}

ct_val ct_nth(ct_val tree, int64_t index) {
    RETURN_VALUE(nth(checked_tree(value_of(tree)), index));
}
ct_val ct_get(ct_val dict, const char *key) {
    RETURN_VALUE(get(checked_dict(value_of(dict)), checked_key(key)));
}
int64_t ct_len(ct_val tree) { RETURN_QUERY(int64_t, -1, checked_tree(value_of(tree))->count); }
const char *ct_key(ct_val dict, int64_t index) {
    RETURN_QUERY(const char *, NULL, nth_key(checked_dict(value_of(dict)), index));
}

typedef VECTOR(Value *) Values;

static void collect_array(void *arrays, Value *leaf) {
    if (is_array(leaf))
        PUSH(*(Values *)arrays, leaf);
}

static Values arrays_in(Value *tree) {
    Values arrays = {0};
    tree_visit(tree, collect_array, &arrays);
    return arrays;
}

static Value *flatten(Value *tree) {
    Values arrays = arrays_in(tree);
    return tree_new(NULL, arrays.count, arrays.items);
}

static Value *next_array(void *cursor, Value *leaf) {
    return is_array(leaf) ? *(*(Value *const **)cursor)++ : leaf;
}

static Value *unflatten(Value *tree, const Tree *arrays) {
    int count = arrays_in(tree).count;
    if (arrays->count != count)
        fail("got %s for a tree of %d arrays; pass one item for each", value_text(&arrays->object),
             count);
    Value *const *cursor = arrays->items;
    return tree_map(tree, next_array, (void *)&cursor);
}

ct_val ct_flatten(ct_val tree) { RETURN_VALUE(flatten(without_number(value_of(tree)))); }
ct_val ct_unflatten(ct_val tree, ct_val arrays) {
    RETURN_VALUE(unflatten(without_number(value_of(tree)), checked_tree(value_of(arrays))));
}

typedef VECTOR(Entry) Entries;

static const char *path_text(const Path *path) {
    size_t room = path_write((char[1]){0}, 1, path) + 1;
    char *text = SCRATCH(char, room);
    path_write(text, room, path);
    return text;
}

static void collect_entry(void *entries, Value *leaf) {
    if (is_array(leaf))
        PUSH(*(Entries *)entries, (Entry){path_text(guard_path()), leaf});
}

static Value *by_path(Value *tree) {
    Entries entries = {0};
    tree_visit(tree, collect_entry, &entries);
    return dict_of(entries.items, entries.count);
}

ct_val ct_paths(ct_val tree) { RETURN_VALUE(by_path(without_number(value_of(tree)))); }

static Value *set_frozen(void *frozen, Value *leaf) {
    if (!is_array(leaf))
        return leaf;
    Array array = array_of(leaf);
    array.frozen = *(bool *)frozen;
    return array_value(array);
}

ct_val ct_freeze(ct_val tree) {
    RETURN_VALUE(tree_map(without_number(value_of(tree)), set_frozen, &(bool){true}));
}
ct_val ct_thaw(ct_val tree) { RETURN_VALUE(tree_map(value_of(tree), set_frozen, &(bool){false})); }
int ct_is_frozen(ct_val v) { RETURN_QUERY(int, -1, array_of(value_of(v)).frozen); }

static ct_kind kind_of(const Value *value) {
    if (as_tree(value))
        return as_tree(value)->keys ? CT_KIND_DICT : CT_KIND_LIST;
    if (is_plain(value))
        return is_number(value) ? CT_KIND_INT : CT_KIND_PTR;
    return value ? CT_KIND_ARRAY : CT_KIND_NONE;
}

ct_kind ct_kind_of(ct_val v) { RETURN_QUERY(ct_kind, CT_KIND_ERROR, kind_of(value_of(v))); }

static Element plain_value(const Value *value, AtomKind kind) {
    if (!as_atom(value) || as_atom(value)->kind != kind)
        fail("got %s; pass what %s made%s", value_text(value),
             kind == PLAIN_INT ? "ct_int" : "ct_ptr",
             kind == PLAIN_INT ? ", or read an array with ct_item" : "");
    return as_atom(value)->value;
}

int64_t ct_to_int(ct_val v) { RETURN_QUERY(int64_t, 0, plain_value(value_of(v), PLAIN_INT).i64); }
void *ct_to_ptr(ct_val v) {
    RETURN_QUERY(void *, NULL, plain_value(value_of(v), PLAIN_PTR).pointer);
}
