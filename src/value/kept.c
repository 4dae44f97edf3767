/* Handles that outlive scopes, in a table that all threads share. */
#include "base/lock.h"
#include "graph/walk.h"
#include "plan/evaluate.h"
#include "value/api.h"
#include "value/tree.h"

typedef struct {
    Object *object; /* NULL if free */
    uint64_t serial;
    size_t next_free; /* plus one */
    Trace *trace;     /* if the object is traced: it is only usable while that runs */
} Entry;

static struct {
    Entry *entries;
    size_t count, capacity, first_free;
} table;

static Entry *entry_for(ct_val handle) {
    Entry *entry = handle.bits < table.count ? &table.entries[handle.bits] : NULL;
    return entry && entry->object && entry->serial == handle.tag >> KIND_BITS ? entry : NULL;
}

static bool runs_on_this_thread(const Trace *wanted) {
    const Trace *trace = innermost_trace();
    while (trace && trace != wanted)
        trace = trace->outer;
    return trace != NULL;
}

Object *kept_object(ct_val handle) {
    lock(LOCK_KEPT);
    const Entry *entry = entry_for(handle);
    bool escaped = entry && entry->trace && !runs_on_this_thread(entry->trace);
    Object *object = entry && !escaped ? retain(entry->object) : NULL;
    unlock(LOCK_KEPT);
    if (escaped)
        fail("a traced value has escaped the transform that made it; return it from the function "
             "instead, as an auxiliary output");
    return object ? hold(object) : NULL;
}

void settle(const Value *tree) {
    NodeList nodes = {0}, untraced = {0};
    tree_flatten(tree, &nodes);
    for (int i = 0; i < nodes.count; i++)
        if (!node_is_traced(nodes.items[i]))
            PUSH(untraced, nodes.items[i]);
    evaluate(untraced.items, untraced.count);
    for (int i = 0; i < untraced.count; i++)
        node_forget_history(untraced.items[i]);
}

void evaluate_tree(const Value *tree) {
    NodeList nodes = {0};
    tree_flatten(tree, &nodes);
    evaluate(nodes.items, nodes.count);
}

/* The innermost running transform whose inputs really reach the nodes. */
static Trace *trace_reaching(const NodeList *nodes) {
    for (Trace *trace = innermost_trace(); trace; trace = trace->outer) {
        for (int i = 0; i < nodes->count; i++)
            if (nodes->items[i]->trace == trace->serial)
                return trace;
        Walk walk = walk_trace(nodes->items, nodes->count, trace);
        for (int i = 0; i < walk.count; i++)
            if (walk.nodes[i]->trace == trace->serial)
                return trace;
    }
    return NULL;
}

ct_val keep(Object *object, const Value *contents) {
    if (!object || as_atom(object))
        return handle_for(object);
    NodeList nodes = {0};
    tree_flatten(contents, &nodes);
    Entry entry = {object, next_serial(), 0, trace_reaching(&nodes)};
    if (!entry.trace)
        evaluate(nodes.items, nodes.count);
    for (int i = 0; i < nodes.count && !entry.trace; i++)
        node_forget_history(nodes.items[i]);

    lock(LOCK_KEPT);
    if (!table.first_free && table.count == table.capacity) {
        Entry *grown = heap_grow(table.entries, &table.capacity, sizeof(Entry));
        if (!grown) {
            unlock(LOCK_KEPT);
            fail_memory(sizeof(Entry));
        }
        table.entries = grown;
    }
    size_t index = table.first_free ? table.first_free - 1 : table.count++;
    table.first_free = table.first_free ? table.entries[index].next_free : 0;
    table.entries[index] = entry;
    retain(entry.object);
    retain(entry.trace);
    unlock(LOCK_KEPT);
    return (ct_val){entry.serial << KIND_BITS | HANDLE_KEPT, index};
}

static ct_val keep_value(ct_val v) {
    Value *value = without_number(value_of(v));
    return keep(value, value);
}

ct_val(ct_keep)(ct_val v) { RETURN_HANDLE_AS(__func__, ct_same_val_, keep_value(v)); }

static int drop(ct_val handle) {
    if (handle_kind(handle) != HANDLE_KEPT) {
        const Value *value = value_of(handle);
        if (value && !as_atom(value))
            fail("got %s that belongs to a scope; drop only what ct_keep returned",
                 value_text(value));
        return 0;
    }
    lock(LOCK_KEPT);
    Entry *entry = entry_for(handle), dropped = entry ? *entry : (Entry){0};
    if (entry) {
        *entry = (Entry){.next_free = table.first_free};
        table.first_free = handle.bits + 1;
    }
    unlock(LOCK_KEPT);
    if (!entry)
        fail("got a stale handle: it was dropped already; drop each kept handle once");
    release(dropped.object);
    release(dropped.trace);
    return 0;
}

int(ct_drop)(ct_val v) { RETURN_QUERY(int, 1, drop(v)); }
int ct_drop_fn(ct_fn f) { RETURN_QUERY(int, 1, drop(fn_as_val(f))); }
