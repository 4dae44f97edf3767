#include "graph/walk.h"

typedef struct {
    bool (*stops)(const Node *node, uint64_t limit);
    uint64_t limit;
    NodeList heap; /* the newest node first */
    Table leaves;
    Walk walk;
} Walker;

static bool is_leaf(const Walker *walker, const Node *node) {
    return node->primitive->form == FORM_LEAF || walker->stops(node, walker->limit);
}

static void heap_push(Walker *walker, Node *node) {
    if (!node || is_leaf(walker, node))
        return;
    PUSH(walker->heap, node);
    Node **heap = walker->heap.items;
    int i = walker->heap.count - 1;
    for (; i > 0 && heap[(i - 1) / 2]->serial < node->serial; i = (i - 1) / 2)
        heap[i] = heap[(i - 1) / 2];
    heap[i] = node;
}

static Node *heap_pop(Walker *walker) {
    Node **heap = walker->heap.items, *newest = heap[0], *last = heap[--walker->heap.count];
    int i = 0;
    for (int child; (child = 2 * i + 1) < walker->heap.count; i = child) {
        child += child + 1 < walker->heap.count && heap[child + 1]->serial > heap[child]->serial;
        if (heap[child]->serial <= last->serial)
            break;
        heap[i] = heap[child];
    }
    heap[i] = last;
    return newest;
}

static int append(Walk *walk, Node *node, bool leaf, int input_count) {
    walk->nodes[walk->count] = node;
    walk->is_leaf[walk->count] = leaf;
    walk->first_input[walk->count + 1] = walk->first_input[walk->count] + input_count;
    return walk->count++;
}

static Digest identity_of(const Node *node) {
    return node->primitive == &constant_primitive
               ? (Digest){(uint64_t)node->parameters[0], 1 + (uint64_t)node->dtype}
               : (Digest){(uintptr_t)node, 0};
}

/* Other threads may share a leaf, so its index cannot be noted in it. */
static int index_of(Walker *walker, Node *node) {
    if (!is_leaf(walker, node))
        return node->walk_index;
    int index = table_intern(&walker->leaves, identity_of(node), walker->walk.count);
    return index == walker->walk.count ? append(&walker->walk, node, true, 0) : index;
}

Walk walk_graph(Node *const *roots, int root_count, bool (*stops)(const Node *node, uint64_t limit),
                uint64_t limit) {
    Walker walker = {.stops = stops, .limit = limit};
    NodeList inner = {0};
    size_t edge_count = 0, leaf_uses = (size_t)root_count;
    for (int i = 0; i < root_count; i++)
        heap_push(&walker, roots[i]);
    while (walker.heap.count) {
        Node *node = heap_pop(&walker);
        if (inner.count && inner.items[inner.count - 1] == node)
            continue;
        PUSH(inner, node);
        int waiting = walker.heap.count;
        for (int i = 0; i < node->input_count; i++)
            heap_push(&walker, node->inputs[i]);
        edge_count += (size_t)node->input_count;
        leaf_uses += (size_t)(node->input_count - (walker.heap.count - waiting));
    }

    size_t most = (size_t)inner.count + leaf_uses;
    Walk *walk = &walker.walk;
    *walk = (Walk){.root_count = root_count,
                   .nodes = SCRATCH(Node *, most),
                   .is_leaf = SCRATCH(bool, most),
                   .first_input = SCRATCH(int, most + 1),
                   .inputs = SCRATCH(int, edge_count),
                   .roots = SCRATCH(int, root_count)};
    int *next_input = walk->inputs;
    while (inner.count) {
        Node *node = inner.items[--inner.count];
        for (int i = 0; i < node->input_count; i++)
            *next_input++ = index_of(&walker, node->inputs[i]);
        node->walk_index = append(walk, node, false, node->input_count);
    }
    for (int i = 0; i < root_count; i++)
        walk->roots[i] = roots[i] ? index_of(&walker, roots[i]) : -1;
    return *walk;
}

static bool precedes_trace(const Node *node, uint64_t serial) { return node->trace < serial; }

Walk walk_trace(Node *const *roots, int root_count, const Trace *trace) {
    return walk_graph(roots, root_count, precedes_trace, trace->serial);
}

Node **walk_gather(const Walk *walk, int index, Node *const *values, NodeList *room) {
    room->count = 0;
    for (int i = 0; i < walk_input_count(walk, index); i++)
        PUSH(*room, values[walk_inputs(walk, index)[i]]);
    return room->items;
}

Node **walk_results(const Walk *walk, Node *const *values) {
    Node **results = SCRATCH(Node *, walk->root_count);
    for (int i = 0; i < walk->root_count; i++)
        results[i] = walk->roots[i] < 0 ? NULL : values[walk->roots[i]];
    return results;
}

int *walk_find(const Walk *walk, Node *const *nodes, int count) {
    Table leaves = {0};
    for (int i = 0; i < walk->count; i++)
        if (walk->is_leaf[i] && walk->nodes[i]->symbolic)
            table_intern(&leaves, identity_of(walk->nodes[i]), i);
    int *found = SCRATCH(int, count);
    for (int i = 0; i < count; i++) {
        int index = nodes[i] ? nodes[i]->walk_index : -1;
        if (index >= 0 && (index >= walk->count || walk->nodes[index] != nodes[i]))
            index = table_intern(&leaves, identity_of(nodes[i]), -1);
        found[i] = index;
    }
    return found;
}

void walk_describe(const Walk *walk, Key *key) {
    for (int i = 0; i < walk->count; i++) {
        const Node *node = walk->nodes[i];
        key_add(key, walk->is_leaf[i] ? 0 : (intptr_t)node->primitive);
        key_add(key, (int64_t)walk_input_count(walk, i) << 8 | node->dtype);
        key_add_words(key, node->shape.dims, node->shape.rank);
        if (walk->is_leaf[i])
            continue;
        key_add_words(key, node->parameters, node->parameter_count);
        for (int k = 0; k < node->input_count; k++)
            key_add(key, walk_inputs(walk, i)[k]);
        if (node->payload)
            key_add_digest(key, node->payload->digest);
    }
    key_add(key, walk->root_count);
    for (int i = 0; i < walk->root_count; i++)
        key_add(key, walk->roots[i]);
}
