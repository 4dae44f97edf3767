#include "graph/subgraph.h"

static void finish_subgraph(Object *object) {
    Subgraph *subgraph = (Subgraph *)object;
    for (int i = 0; i < subgraph->walk.count; i++)
        release(subgraph->walk.nodes[i]);
    for (int i = 0; i < subgraph->parameter_count; i++)
        release(subgraph->parameters[i]);
    arena_free(&subgraph->arena);
}

static const Class subgraph_class = {finish_subgraph};

static bool is_from_outside(const Node *node, uint64_t trace_serial) {
    return node->data || node->serial < trace_serial;
}

static Node **rebuild(const Walk *walk, const int *parameter_of, Node *const *arguments) {
    Node **values = SCRATCH(Node *, walk->count);
    NodeList inputs = {0};
    for (int i = 0; i < walk->count; i++) {
        if (walk->is_leaf[i])
            values[i] = parameter_of[i] < 0 ? walk->nodes[i] : arguments[parameter_of[i]];
        else
            values[i] = node_rebuilt(walk->nodes[i], walk_gather(walk, i, values, &inputs));
    }
    return values;
}

static Digest digest_subgraph(const Subgraph *subgraph) {
    const Walk *walk = &subgraph->walk;
    Key key = {0};
    walk_describe(walk, &key);
    for (int i = 0; i < walk->count; i++) {
        key_add(&key, subgraph->parameter_of[i]);
        if (walk->nodes[i]->primitive == &constant_primitive)
            key_add(&key, walk->nodes[i]->parameters[0]);
    }
    return key_digest(&key);
}

Subgraph *subgraph_capture(const Trace *trace, Node *const *parameters, int parameter_count,
                           Node *const *outputs, int output_count, NodeList *captured) {
    Walk walk = walk_graph(outputs, output_count, is_from_outside, trace->serial);
    Subgraph *subgraph = object_new(&subgraph_class, sizeof(Subgraph));
    Arena *arena = &subgraph->arena;
    int *parameter_of = ARENA_NEW(arena, int, walk.count);
    const int *found = walk_find(&walk, parameters, parameter_count);
    NodeList own = {0};
    for (int i = 0; i < walk.count; i++)
        parameter_of[i] = -1;
    for (int i = 0; i < parameter_count; i++) {
        PUSH(own, placeholder(NULL, parameters[i]->dtype, parameters[i]->shape));
        if (found[i] >= 0)
            parameter_of[found[i]] = i;
    }
    for (int i = 0; i < walk.count; i++) {
        Node *node = walk.nodes[i];
        if (!walk.is_leaf[i] || parameter_of[i] >= 0 || node->primitive == &constant_primitive)
            continue;
        parameter_of[i] = own.count;
        PUSH(own, placeholder(NULL, node->dtype, node->shape));
        PUSH(*captured, hold(retain(node)));
    }

    Node **nodes = rebuild(&walk, parameter_of, own.items);
    Walk copy = {walk.count,
                 walk.root_count,
                 ARENA_COPY(arena, Node *, nodes, walk.count),
                 ARENA_COPY(arena, bool, walk.is_leaf, walk.count),
                 ARENA_COPY(arena, int, walk.first_input, walk.count + 1),
                 ARENA_COPY(arena, int, walk.inputs, walk.first_input[walk.count]),
                 ARENA_COPY(arena, int, walk.roots, walk.root_count)};
    subgraph->parameters = ARENA_COPY(arena, Node *, own.items, own.count);
    subgraph->parameter_of = parameter_of;
    subgraph->walk = copy;
    for (int i = 0; i < walk.count; i++)
        retain(nodes[i]);
    for (; subgraph->parameter_count < own.count; subgraph->parameter_count++)
        retain(own.items[subgraph->parameter_count]);
    subgraph->payload.digest = digest_subgraph(subgraph);
    return subgraph;
}

Node **subgraph_apply(const Subgraph *subgraph, Node *const *arguments) {
    return walk_results(&subgraph->walk,
                        rebuild(&subgraph->walk, subgraph->parameter_of, arguments));
}
