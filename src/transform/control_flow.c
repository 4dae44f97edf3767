/* The public loops and branches, and ct_checkpoint, which is a scan of one step. */
#include "control/control.h"
#include "ops/arguments.h"
#include "transform/function.h"

#include <math.h>

static Value *carried(Body *body, const Value *tree) {
    NodeList nodes = flattened(tree);
    for (int i = 0; i < nodes.count; i++)
        nodes.items[i] = body_carry(body, nodes.items[i]);
    return with_nodes(tree, nodes.items);
}

static void match_type(void *role, Value *expected, Value *given, bool ended_early) {
    bool same = !ended_early && is_array(expected) == is_array(given);
    if (same && is_array(given))
        same = array_dtype(array_of(expected)) == array_dtype(array_of(given)) &&
               shape_equal(array_of(expected).real->shape, array_of(given).real->shape);
    else if (same && expected != given)
        same = expected && given && as_atom(expected)->kind == as_atom(given)->kind &&
               as_atom(expected)->value.u64 == as_atom(given)->value.u64;
    if (!same)
        fail("%s is %s, where %s is expected; keep the structure, shapes, dtypes and plain leaves "
             "the same, with ct_cast or ct_broadcast_to if need be",
             (const char *)role, value_text(given),
             ended_early ? "a list or dict" : value_text(expected));
}

static void require_same_type(Value *expected, Value *given, const char *role) {
    if (as_tree(expected) && !as_tree(given))
        match_type((void *)role, expected, given, true);
    tree_match(expected, given, role, match_type, (void *)role);
}

typedef struct {
    const Function *step;
    Value *carry, *items, *data; /* the first two only for their structure */
    Value *output;               /* likewise, once the step has been traced */
    int flags;
} Scan;

/* Each of these gives the last carries and then the stacked outputs. */
static NodeList scan_steps(Scan *scan, const NodeList *initial, const NodeList *stacks,
                           int64_t length) {
    Body body = body_begin();
    Value *carry = carried(&body, with_nodes(scan->carry, initial->items));
    for (int i = 0; i < stacks->count; i++)
        body_item(&body, stacks->items[i]);
    Value *result = function_call(
        scan->step, pair_of(carry, with_nodes(scan->items, body.items.items)), scan->data);
    const Tree *pair = as_tree(result);
    if (!pair || pair->keys || pair->count != 2)
        fail("the step returned %s; return CT_LIST(carry, output), with CT_NONE for no output",
             value_text(result));
    require_same_type(carry, pair->items[0], "the step's new carry");
    tree_flatten(pair->items[0], &body.next);
    tree_flatten(scan->output = pair->items[1], &body.outputs);
    int count = body.next.count + body.outputs.count;
    return (NodeList){scan_end(&body, length, scan->flags), count, count};
}

static NodeList part_of(const NodeList *stacks, int64_t start, int64_t length) {
    NodeList parts = {0};
    for (int i = 0; i < stacks->count; i++)
        PUSH(parts, slice(stacks->items[i], 0, start, length, 1));
    return parts;
}

static Shape with_leading(Shape leading, const Node *node, int replaced) {
    return shape_join(leading, shape_part(node->shape, replaced, node->shape.rank));
}

static NodeList scan_chunks(Scan *scan, const NodeList *initial, const NodeList *stacks,
                            int64_t chunks, int64_t steps) {
    Body body = body_begin();
    for (int i = 0; i < initial->count; i++)
        body_carry(&body, initial->items[i]);
    for (int i = 0; i < stacks->count; i++)
        body_item(&body, reshape(stacks->items[i],
                                 with_leading(SHAPE(chunks, steps), stacks->items[i], 1)));
    NodeList results = scan_steps(scan, &body.carries, &body.items, steps);
    for (int i = 0; i < results.count; i++)
        PUSH(*(i < initial->count ? &body.next : &body.outputs), results.items[i]);
    results.items = scan_end(&body, chunks, scan->flags | SCAN_RECOMPUTE);
    for (int i = initial->count; i < results.count; i++)
        results.items[i] =
            reshape(results.items[i], with_leading(SHAPE(chunks * steps), results.items[i], 2));
    return results;
}

/* About sqrt(n) chunks of sqrt(n) steps, and then the few steps that are left. */
static NodeList scan_in_low_memory(Scan *scan, const NodeList *initial, const NodeList *stacks,
                                   int64_t length) {
    int64_t steps = (int64_t)ceil(sqrt((double)length)), rest = length % steps,
            most = length - rest;
    bool reverse = scan->flags & SCAN_REVERSE;
    NodeList first = part_of(stacks, reverse ? rest : 0, most),
             last = part_of(stacks, reverse ? 0 : most, rest);
    NodeList early = scan_chunks(scan, initial, &first, most / steps, steps);
    if (rest == 0)
        return early;
    Value *output = scan->output;
    NodeList late =
        scan_steps(scan, &(NodeList){early.items, initial->count, initial->count}, &last, rest);
    require_same_type(output, scan->output, "the step's output");
    for (int i = initial->count; i < late.count; i++)
        late.items[i] = concatenate(
            (Node *[]){(reverse ? late : early).items[i], (reverse ? early : late).items[i]}, 2, 0);
    return late;
}

static void check_length(void *known, Value *leaf) {
    int64_t *length = known;
    if (!is_array(leaf))
        return;
    const Node *stack = array_of(leaf).real;
    require_rank(stack, 1, "an array of the items");
    if (*length >= 0 && node_dim(stack, 0) != *length)
        fail("an array of the items is %s, but another has length %" PRId64
             "; give them all one first length",
             value_text(leaf), *length);
    *length = node_dim(stack, 0);
}

static Value *scan(const Function *step, Value *carry, Value *items, Value *data, int flags) {
    check_flags(flags, CT_REVERSE | CT_LOW_MEMORY, "CT_REVERSE and CT_LOW_MEMORY");
    if (is_number(items) && is_plain(items))
        items = node_value(iota(as_atom(items)->value.i64));
    int64_t length = -1;
    tree_visit(items, check_length, &length);
    if (length < 0)
        fail("the items are %s, with no array to step along; pass one, or ct_int(steps)",
             value_text(items));
    Scan whole = {
        step, without_number(carry), items, data, NULL, flags & CT_REVERSE ? SCAN_REVERSE : 0};
    NodeList initial = flattened(whole.carry), stacks = flattened(items);
    Node *const *next = (flags & CT_LOW_MEMORY && length > 3 ? scan_in_low_memory : scan_steps)(
                            &whole, &initial, &stacks, length)
                            .items;
    Value *last = tree_unflatten(whole.carry, &next);
    return pair_of(last, tree_unflatten(whole.output, &next));
}

ct_val ct_scan(ct_fn step, ct_val carry, ct_val items, ct_val data, int flags) {
    RETURN_VALUE(scan(function_of(step), value_of(carry), value_of(items), value_of(data), flags));
}

static Node *checked_condition(const Value *value) {
    if (!(is_array(value) || is_number(value)) || array_of(value).real->size != 1)
        fail("the condition is %s; it must be one element, so use ct_any or ct_all, or ct_where "
             "for each element",
             value_text(value));
    return reshape(array_cast(array_of(value), CT_BOOL).real, SCALAR_SHAPE);
}

/* The arguments are placeholders, so that nothing on the side that is not taken can run. */
static Value *branch(Node *condition, const Function *if_true, const Function *if_false, Value *x,
                     Value *data) {
    Body body = body_begin();
    x = carried(&body, without_number(x));
    data = carried(&body, without_number(data));
    Value *result = function_call(if_true, x, data), *other = function_call(if_false, x, data);
    require_same_type(result, other, "the second function's result");
    tree_flatten(result, &body.next);
    tree_flatten(other, &body.outputs);
    return with_nodes(result, cond_end(&body, condition));
}

ct_val ct_cond(ct_val condition, ct_fn if_true, ct_fn if_false, ct_val x, ct_val data) {
    RETURN_VALUE(branch(checked_condition(value_of(condition)), function_of(if_true),
                        function_of(if_false), value_of(x), value_of(data)));
}

static Value *repeat(const Function *condition, const Function *step, Value *x, Value *data) {
    Body body = body_begin();
    x = carried(&body, without_number(x));
    PUSH(body.outputs, checked_condition(function_call(condition, x, data)));
    Value *next = function_call(step, x, data);
    require_same_type(x, next, "the body's result");
    tree_flatten(next, &body.next);
    return with_nodes(x, while_end(&body));
}

ct_val ct_while(ct_fn condition, ct_fn body, ct_val x, ct_val data) {
    RETURN_VALUE(repeat(function_of(condition), function_of(body), value_of(x), value_of(data)));
}

static Value *call_checkpointed(const Function *function, Value *x, Value *data) {
    if (!innermost_trace())
        return function_call(function->inner, x, data);
    Body body = body_begin();
    Value *result = function_call(function->inner, x, data);
    tree_flatten(result, &body.outputs);
    Node **results = scan_end(&body, 1, SCAN_RECOMPUTE);
    for (int i = 0; i < body.outputs.count; i++)
        results[i] = reshape(results[i], body.outputs.items[i]->shape);
    return with_nodes(result, results);
}

static const FunctionKind checkpoint_kind = {"ct_checkpoint", call_checkpointed};

ct_fn ct_checkpoint(ct_fn f) {
    RETURN_FUNCTION(function_new(&checkpoint_kind, sizeof(Function), function_of(f)));
}
