#include "plan/evaluate.h"

#include "graph/primitives.h"
#include "plan/plan.h"

#include <string.h>

static bool is_evaluated(const Node *node, uint64_t unused) {
    (void)unused;
    return node->data != NULL;
}

static int *count_uses(const Walk *walk) {
    int *uses = SCRATCH(int, walk->count);
    for (int e = 0; e < walk->first_input[walk->count]; e++)
        uses[walk->inputs[e]]++;
    return uses;
}

/* A held intermediate that new work has come to need a second time is kept this time. Otherwise a
 * loop that only ever reads its loss would redo all its steps on each one. */
static void keep_what_recurs(Walk *walk, bool *is_root) {
    VECTOR(int) roots = {walk->roots, walk->root_count, walk->root_count};
    const int *uses = NULL;
    for (int i = 0; i < walk->count; i++) {
        for (int k = 0; k < walk_input_count(walk, i) && !walk->nodes[i]->computed_before; k++) {
            int index = walk_inputs(walk, i)[k];
            const Node *input = walk->nodes[index];
            if (walk->is_leaf[index] || is_root[index] || !input->computed_before ||
                input->result_count || unbroadcast((Node *)input)->size < input->size)
                continue;
            uses = uses ? uses : count_uses(walk);
            if (reference_count(input) > uses[index]) {
                is_root[index] = true;
                PUSH(roots, index);
            }
        }
    }
    walk->roots = roots.items;
    walk->root_count = roots.count;
}

/* The leaves that nothing will refer to once the roots have forgotten their history. */
static bool *find_donated(const Walk *walk, const bool *is_root) {
    bool *donated = SCRATCH(bool, walk->count);
    int *dying_uses = SCRATCH(int, walk->count);
    for (int i = walk->count - 1; i >= 0; i--) {
        const Node *node = walk->nodes[i];
        bool dies = is_root[i] ? !node_is_traced(node) : reference_count(node) == dying_uses[i];
        for (int k = 0; k < walk_input_count(walk, i) && dies; k++)
            dying_uses[walk_inputs(walk, i)[k]]++;
        donated[i] = dies && walk->is_leaf[i] && node->buffer &&
                     reference_count(node->buffer) == 1 && is_row_major(node->shape, node->strides);
    }
    return donated;
}

static Walk walk_unevaluated(Node *const *nodes, int count, bool **is_root) {
    NodeList roots = {0};
    for (int i = 0; i < count; i++)
        if (!nodes[i]->data && !nodes[i]->symbolic)
            PUSH(roots, nodes[i]);
    Walk walk = walk_graph(roots.items, roots.count, is_evaluated, 0);
    *is_root = SCRATCH(bool, walk.count);
    walk.root_count = 0;
    for (int i = 0; i < roots.count; i++) {
        if (!(*is_root)[walk.roots[i]])
            walk.roots[walk.root_count++] = walk.roots[i];
        (*is_root)[walk.roots[i]] = true;
    }
    return walk;
}

void evaluate(Node *const *nodes, int count) {
    while (count > 0 && nodes[count - 1]->data)
        count--;
    if (count == 0)
        return;
    bool *is_root, updates = false;
    Walk walk = walk_unevaluated(nodes, count, &is_root);
    keep_what_recurs(&walk, is_root);
    PlanRequest request = {.walk = &walk};
    for (int i = 0; i < walk.count; i++) {
        Node *node = walk.nodes[i];
        if (walk.is_leaf[i] && !node->data)
            fail("an array was lost when an update of it failed; make it again");
        if (walk.is_leaf[i])
            continue;
        node->computed_before = true;
        request.native |= node->primitive == &compiled_primitive;
        updates |= node->primitive->in_place;
    }
    request.donated = updates ? find_donated(&walk, is_root) : NULL;
    const Plan *plan = plan_for(&request);
    Node **arguments = SCRATCH(Node *, plan->argument_count);
    for (int i = 0; i < plan->argument_count; i++)
        arguments[i] = walk.nodes[plan->arguments[i]];
    Node **results = walk_results(&walk, walk.nodes);
    for (int i = 0; i < walk.root_count; i++)
        hold(retain(results[i]));
    plan_run(plan, arguments, results);
}

void require_value(Node *node) {
    if (node->symbolic) {
        for (Trace *trace = innermost_trace(); trace; trace = trace->outer)
            trace->misread |= trace->serial <= node->trace;
        fail("%s has no value yet, as its function is being traced; " CHOOSE_WITHOUT_READING,
             node_text(node));
    }
    evaluate(&node, 1);
}

Node *packed(Node *node) {
    require_value(node);
    if (node->buffer && is_row_major(node->shape, node->strides))
        return node;
    if (node->size == 1) {
        Node *boxed = node_allocate(node->dtype, node->shape);
        memcpy(boxed->data, node->data, (size_t)dtype_bytes(node->dtype));
        return boxed;
    }
    Node *copy = row_major(node);
    evaluate(&copy, 1);
    return copy;
}
