#include "derive/passes.h"
#include "ops/arguments.h"
#include "transform/function.h"

#include <limits.h>

typedef struct {
    Trace *trace;
    int64_t size;
    NodeList arguments; /* what the body sees */
    NodeList inputs, batches;
    int next;
} Mapping;

static int axis_in(const Value *axis) { return (int)as_atom(axis)->value.i64; }

static void map_argument(void *context, Value *leaf, Value *axis, bool ended_early) {
    (void)ended_early;
    Mapping *mapping = context;
    Array array = is_array(leaf) ? array_of(leaf) : (Array){0};
    EACH_PART (array, part) {
        if (!axis) {
            PUSH(mapping->arguments, *part);
            continue;
        }
        if ((*part)->shape.rank == 0)
            fail("%s has no axis to map; give CT_UNMAPPED for it, or CT_NONE in ct_vmap_axes",
                 array_text(array));
        Node *batch = move_axis(*part, checked_axis(*part, axis_in(axis)), 0);
        if (mapping->size >= 0 && node_dim(batch, 0) != mapping->size)
            fail("axis %d of %s is mapped beside one of length %" PRId64
                 "; give all mapped axes one length",
                 axis_in(axis), array_text(array), mapping->size);
        mapping->size = node_dim(batch, 0);
        Node *member = placeholder(mapping->trace, batch->dtype,
                                   shape_part(batch->shape, 1, batch->shape.rank));
        PUSH(mapping->arguments, member);
        PUSH(mapping->inputs, member);
        PUSH(mapping->batches, batch);
    }
}

static void place_output(void *context, Value *leaf, Value *axis, bool ended_early) {
    (void)ended_early;
    Mapping *mapping = context;
    Array array = is_array(leaf) ? array_of(leaf) : (Array){0};
    EACH_PART (array, part) {
        Node **batch = &mapping->batches.items[mapping->next++];
        if (!axis && *batch)
            fail("the output %s differs across the batch, but has no axis; give it one",
                 array_text(array));
        if (axis && !*batch)
            *batch = broadcast_to(*part, shape_insert((*part)->shape, 0, mapping->size));
        *batch = axis ? move_axis(*batch, 0, checked_axis(*batch, axis_in(axis))) : *part;
    }
}

/* The function's `values` are its three trees of axes. */
static Value *call_mapped(const Function *function, Value *x, Value *data) {
    Value *const *axes = as_tree(function->values)->items;
    Mapping mapping = {.trace = trace_begin(), .size = -1};
    tree_match(x, axes[0], "the tree of axes for x", map_argument, &mapping);
    tree_match(data, axes[1], "the tree of axes for data", map_argument, &mapping);
    if (mapping.size < 0)
        fail("no array is mapped; give an axis for x or for data");
    Node *const *next = mapping.arguments.items;
    x = tree_unflatten(x, &next);
    Value *result = function_call(function->inner, x, tree_unflatten(data, &next));
    NodeList outputs = flattened(result);
    Span span = {mapping.trace, mapping.inputs.count, outputs.count, mapping.inputs.items,
                 outputs.items};
    mapping.batches.items = push_batch(&span, mapping.batches.items, mapping.size);
    trace_end(mapping.trace);
    tree_match(result, axes[2], "the tree of output axes", place_output, &mapping);
    return with_nodes(result, mapping.batches.items);
}

static const FunctionKind vmap_kind = {"ct_vmap", call_mapped};

static Value *plain_axis(int64_t axis) {
    return axis == CT_UNMAPPED ? NULL : atom_new(PLAIN_INT, (Element){.i64 = axis});
}

static Value *checked_axis_leaf(void *unused, Value *leaf) {
    (void)unused;
    double axis;
    if (!leaf)
        return NULL;
    if (!(is_array(leaf) || is_number(leaf)) || !dtype_is(real_of(leaf)->dtype, KIND_INTEGER) ||
        real_of(leaf)->shape.rank > 0 || !is_uniform(real_of(leaf), &axis) || axis < INT_MIN ||
        axis > INT_MAX)
        fail("got %s as an axis; pass an integer, or CT_NONE", value_text(leaf));
    return plain_axis((int64_t)axis);
}

static Function *vmap(Function *inner, Value *x_axes, Value *data_axes, Value *output_axes) {
    Value *axes[] = {x_axes, data_axes, output_axes};
    for (int i = 0; i < COUNT_OF(axes); i++)
        axes[i] = tree_map(axes[i], checked_axis_leaf, NULL);
    Function *function = function_new(&vmap_kind, sizeof(Function), inner);
    function->values = retain(tree_new(NULL, COUNT_OF(axes), axes));
    return function;
}

ct_fn ct_vmap(ct_fn f, int x_axis, int data_axis) {
    RETURN_FUNCTION(vmap(function_of(f), plain_axis(x_axis), plain_axis(data_axis), plain_axis(0)));
}

ct_fn ct_vmap_axes(ct_fn f, ct_val x_axes, ct_val data_axes, ct_val output_axes) {
    RETURN_FUNCTION(
        vmap(function_of(f), value_of(x_axes), value_of(data_axes), value_of(output_axes)));
}
