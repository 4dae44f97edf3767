/* Full Jacobians: the linear map, or its transpose, on a batch of all the unit vectors. */
#include "graph/primitives.h"
#include "transform/derivative.h"

typedef enum { FEWER_DIRECTIONS, FORWARD, REVERSE } Mode;

typedef struct {
    Function function;
    Mode mode;
} Jacobian;

/* Where each node's directions start, and at the end how many there are. */
static int64_t *direction_starts(Node *const *nodes, int count) {
    int64_t *starts = SCRATCH(int64_t, count + 1);
    for (int i = 0; i < count; i++)
        starts[i + 1] = starts[i] + (nodes[i] ? nodes[i]->size : 0);
    return starts;
}

/* For each output, its value in every direction of the inputs. */
static Node **in_all_directions(const Span *span, const int64_t *starts) {
    int64_t total = starts[span->input_count];
    Node **units = SCRATCH(Node *, span->input_count);
    for (int i = 0; i < span->input_count; i++) {
        const Node *input = span->inputs[i];
        if (input)
            units[i] =
                reshape(cast(diagonal_mask(OP_EQUAL, total, input->size, -starts[i]), input->dtype),
                        shape_insert(input->shape, 0, total));
    }
    return push_batch(span, units, total);
}

typedef struct {
    bool forward;
    Value *x;
    Node **batches;
    const int64_t *starts;
    int output, input; /* the next of each */
    Array of;          /* the output being done */
} Blocks;

static Node *block_of(const Blocks *blocks, int output, const Node *y, int input, const Node *x) {
    Shape shape = shape_join(y->shape, x->shape);
    ct_dtype dtype = tangent_dtype((blocks->forward ? y : x)->dtype),
             wanted = dtype_is(x->dtype, KIND_REAL) ? x->dtype : dtype;
    Node *batch = blocks->batches[blocks->forward ? output : input];
    int along = blocks->forward ? input : output;
    int64_t count = blocks->starts[along + 1] - blocks->starts[along];
    if (!batch || count == 0)
        return zeros(wanted, shape);
    Node *rows = slice(batch, 0, blocks->starts[along], count, 1);
    return cast(reshape(blocks->forward ? move_axis(rows, 0, y->shape.rank) : rows, shape), wanted);
}

static Value *block_for_input(void *context, Value *leaf) {
    Blocks *blocks = context;
    if (!is_array(leaf))
        return leaf;
    Array x = array_of(leaf), y = blocks->of, block = {.frozen = x.frozen};
    if (x.imaginary && y.imaginary)
        fail("both x and the output are complex, and so have four real Jacobians; take ct_real or "
             "ct_imag of the output");
    for (int p = 0; p < (x.imaginary || y.imaginary ? 2 : 1); p++) {
        block.parts[p] = block_of(blocks, blocks->output + (y.imaginary ? p : 0), y.real,
                                  blocks->input + (x.imaginary ? p : 0), x.real);
        if (y.imaginary && block.parts[p]->dtype != CT_F64)
            block.parts[p] = cast(block.parts[p], CT_F32);
    }
    blocks->input += x.imaginary ? 2 : 1;
    return array_value(block);
}

static Value *blocks_for_output(void *context, Value *leaf) {
    Blocks *blocks = context;
    if (!is_array(leaf))
        return leaf;
    blocks->of = array_of(leaf);
    blocks->input = 0;
    Value *tree = tree_map(blocks->x, block_for_input, blocks);
    blocks->output += blocks->of.imaginary ? 2 : 1;
    return tree;
}

static Value *call_jacobian(const Function *function, Value *x, Value *data) {
    WatchedCall call = call_watching(function->inner, x, data);
    const Span *span = &call.span;
    const int64_t *by_input = direction_starts(span->inputs, span->input_count);
    const int64_t *by_output = direction_starts(span->outputs, span->output_count);
    Mode mode = ((const Jacobian *)function)->mode;
    bool forward = mode == FEWER_DIRECTIONS
                       ? by_input[span->input_count] <= by_output[span->output_count]
                       : mode == FORWARD;
    Span linear = linearize(span, !forward),
         directed = forward ? linear : transposed_span(&linear, span->outputs);
    Blocks blocks = {.forward = forward, .x = call.x, .starts = forward ? by_input : by_output};
    blocks.batches = in_all_directions(&directed, blocks.starts);
    trace_end(directed.trace);
    trace_end(linear.trace);
    return tree_map(finish_watching(&call), blocks_for_output, &blocks);
}

static const FunctionKind jacobian_kind = {"ct_jacobian", call_jacobian};

static Jacobian *jacobian_of(Function *inner, Mode mode) {
    Jacobian *jacobian = function_new(&jacobian_kind, sizeof(Jacobian), inner);
    jacobian->mode = mode;
    return jacobian;
}

ct_fn ct_jacobian(ct_fn f) { RETURN_FUNCTION(jacobian_of(function_of(f), FEWER_DIRECTIONS)); }
ct_fn ct_jacobian_forward(ct_fn f) { RETURN_FUNCTION(jacobian_of(function_of(f), FORWARD)); }
ct_fn ct_jacobian_reverse(ct_fn f) { RETURN_FUNCTION(jacobian_of(function_of(f), REVERSE)); }
ct_fn ct_hessian(ct_fn f) {
    RETURN_FUNCTION(jacobian_of(&jacobian_of(function_of(f), FEWER_DIRECTIONS)->function, FORWARD));
}
