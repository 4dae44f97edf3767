#include "graph/subgraph.h"

#include "graph/primitives.h"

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

/* A transposed matrix counts as work: as an argument it is laid out once, and not for each product.
 */
static bool is_worth_hoisting(const Node *node, uint64_t trace_serial) {
    if (is_from_outside(node, trace_serial))
        return true;
    Form form = node->primitive->form;
    bool is_work = form == FORM_MAP || form == FORM_REDUCE || form == FORM_PRODUCT ||
                   form == FORM_RESULT || (form == FORM_CALL && !node->result_count) ||
                   (node->shape.rank >= 2 && is_transposed(node));
    bool grows = form == FORM_MAP || form == FORM_VIEW;
    for (int i = 0; i < node->input_count; i++)
        grows &= node->inputs[i]->size < node->size;
    return node->trace < trace_serial && is_work && !grows;
}

static Node **rebuild(const Walk *walk, const int *parameter_of, Node *const *arguments,
                      Node *const *known) {
    Node **values = SCRATCH(Node *, walk->count);
    NodeList room = {0};
    for (int i = 0; i < walk->count; i++) {
        Node **inputs = walk_gather(walk, i, values, &room);
        bool computable = true;
        for (int k = 0; k < room.count; k++)
            computable &= inputs[k] != NULL;
        if (known && known[i])
            values[i] = known[i];
        else if (walk->is_leaf[i])
            values[i] = parameter_of[i] < 0 ? walk->nodes[i] : arguments[parameter_of[i]];
        else if (computable)
            values[i] = node_rebuilt(walk->nodes[i], inputs);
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
    require_unread(trace);
    Walk walk = walk_graph(outputs, output_count,
                           trace->repeats ? is_worth_hoisting : is_from_outside, trace->serial);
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

    Node **nodes = rebuild(&walk, parameter_of, own.items, NULL);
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

Node **subgraph_replay(const Subgraph *subgraph, Node *const *arguments, Node *const *known) {
    return rebuild(&subgraph->walk, subgraph->parameter_of, arguments, known);
}

Node **subgraph_apply(const Subgraph *subgraph, Node *const *arguments) {
    return walk_results(&subgraph->walk, subgraph_replay(subgraph, arguments, NULL));
}

bool *subgraph_reach(const Subgraph *subgraph, const bool *parameters, bool by_derivative) {
    const Walk *walk = &subgraph->walk;
    bool *reached = SCRATCH(bool, walk->count);
    for (int i = 0; i < walk->count; i++) {
        const Node *node = walk->nodes[i];
        reached[i] = subgraph->parameter_of[i] >= 0 && parameters[subgraph->parameter_of[i]];
        if (by_derivative &&
            (!node->primitive->jvp || (node->dtype == CT_BOOL && !node->result_count)))
            continue;
        for (int k = 0; k < walk_input_count(walk, i); k++)
            reached[i] |= reached[walk_inputs(walk, i)[k]];
    }
    return reached;
}

bool *subgraph_needs(const Subgraph *subgraph, const bool *outputs) {
    const Walk *walk = &subgraph->walk;
    bool *needed = SCRATCH(bool, walk->count),
         *parameters = SCRATCH(bool, subgraph->parameter_count);
    for (int i = 0; i < walk->root_count; i++)
        needed[walk->roots[i]] |= outputs[i];
    for (int i = walk->count - 1; i >= 0; i--) {
        for (int k = 0; k < walk_input_count(walk, i); k++)
            needed[walk_inputs(walk, i)[k]] |= needed[i];
        if (subgraph->parameter_of[i] >= 0)
            parameters[subgraph->parameter_of[i]] = needed[i];
    }
    return parameters;
}
