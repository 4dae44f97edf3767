/* The primitives, as functions that build nodes. Each has its rules beside it in its own file.
 * Callers have already checked the arguments and made the dtypes agree. */
#ifndef COTAN_GRAPH_PRIMITIVES_H
#define COTAN_GRAPH_PRIMITIVES_H

#include "graph/node.h"
#include "scalar/formula.h"

/* ---- map.c: scalar ops, element by element, with broadcasting ---- */

Node *constant_element(ct_dtype dtype, Element value);
/* An infinity gives an integer's extreme. */
Node *constant(ct_dtype dtype, double value);
Node *constant_int(ct_dtype dtype, int64_t value);
Node *zeros(ct_dtype dtype, Shape shape);
static inline Node *or_zeros(Node *derivative, const Node *primal) {
    return derivative ? derivative : zeros(tangent_dtype(primal->dtype), primal->shape);
}
/* Whether every element is known to be one number, and which. */
bool is_uniform(const Node *node, double *value);

Node *map(ScalarOp op, Node *a, Node *b, Node *c);
Node *cast(Node *node, ct_dtype dtype);
/* A formula (see formula.h) on nodes of one dtype. `slot` must be static. */
Node *map_formula(FormulaSlot *slot, const char *text, Node *a, Node *b, Node *c, Node *y);

static inline Node *unary(ScalarOp op, Node *a) { return map(op, a, NULL, NULL); }
static inline Node *binary(ScalarOp op, Node *a, Node *b) { return map(op, a, b, NULL); }
static inline Node *with_number(ScalarOp op, Node *a, double b) {
    return binary(op, a, constant(a->dtype, b));
}
static inline Node *where(Node *condition, Node *a, Node *b) {
    return map(OP_WHERE, condition, a, b);
}
static inline Node *masked(Node *condition, Node *a) {
    return where(condition, a, constant(a->dtype, 0));
}
static inline Node *unhalved(Node *node) {
    return dtype_is(node->dtype, KIND_HALF) ? cast(node, CT_F32) : node;
}
/* Either may be NULL, for zero. A sum of halves is f32, so that a long one keeps its digits; the
 * passes round a derivative once it is whole. */
Node *sum_of(Node *a, Node *b);
static inline void accumulate(Node **sum, Node *term) { *sum = sum_of(*sum, term); }

/* ---- identity.c ---- */

/* The same array as a fresh input of a trace, so that nested derivatives cannot be confused. */
Node *watch(const Trace *trace, Node *node);
Node *stop_gradient(Node *node);
/* The same array, copied if it does not lie in row-major order. */
Node *row_major(Node *node);
/* Asks that any evaluation which reaches this node use generated code. */
Node *mark_compiled(Node *node);
extern const Primitive compiled_primitive, row_major_primitive;

/* ---- view.c: elements picked by a layout of their row-major positions ---- */

Node *view(Node *node, const Layout *layout);
Layout view_layout(const Node *node);
Node *reshape(Node *node, Shape shape);
Node *broadcast_to(Node *node, Shape shape);
Node *permute(Node *node, const int *order);
Node *move_axis(Node *node, int from, int to);
Node *swap_axes(Node *node, int a, int b);
static inline Node *transposed(Node *node) {
    return swap_axes(node, node->shape.rank - 2, node->shape.rank - 1);
}
Node *slice(Node *node, int axis, int64_t start, int64_t count, int64_t step);
Node *insert_axis(Node *node, int axis);
Node *remove_axes(Node *node, AxisSet axes);
/* What a broadcast was made from; any other node itself. */
Node *unbroadcast(Node *node);
bool is_transposed(const Node *node);
/* A batch rule's input, broadcast along the batch if it has none. */
Node *batched_input(const Batch *batch, int index);
/* The batch rule for a primitive that treats leading axes as a batch. */
Node *batch_leading_axes(const Batch *batch);
/* The layout for each of `size` arrays that lie `apart`. */
Layout layout_batched(const Layout *layout, int64_t size, int64_t apart);

/* ---- update.c: an array with a window of it changed ---- */

typedef enum {
    UPDATE_SET,
    UPDATE_ADD,
    UPDATE_PLACE /* sets a window that holds only zeros, or nothing yet */
} UpdateMode;

Node *update(UpdateMode mode, Node *base, const Layout *window, Node *value);
Layout update_window(const Node *node);
/* The value that one of the last few updates of `node` put at just these elements, or NULL. */
Node *recently_written(const Node *node, const Layout *elements);
/* Every element must be placed before it is read. */
Node *empty(ct_dtype dtype, Shape shape);
Node *concatenate(Node *const *nodes, int count, int axis);
/* `before` and `after` elements of `filler` around an axis. */
Node *pad_axis(Node *node, int axis, int64_t before, int64_t after, Node *filler);

/* ---- reduce.c ---- */

/* Keeps the axes, with length 1. */
Node *reduce(ScalarOp op, Node *node, AxisSet axes);
/* Undoes a broadcast from `shape`. */
Node *sum_to(Node *node, Shape shape);

/* ---- cumulative.c: along the last axis ---- */

/* The running reduction, for f32, f64, i64 or u64. */
Node *cumulative(ScalarOp op, Node *node);
/* Moved one place on, with `first` coming in. */
Node *shifted(Node *node, Node *first);
Node *reversed(Node *node);

/* ---- sort.c ---- */

/* The stable order of the last axis, in which NaN is the largest. For f32, f64, i64 or u64. */
Node *sort_order(Node *node, bool descending);

/* ---- factor.c: for f32 and f64 matrices, with equal leading axes ---- */

Node *solve(Node *a, Node *b);
Node *solve_triangular(Node *a, Node *b, bool upper, bool unit_diagonal);
/* Of a symmetric matrix. */
Node *cholesky(Node *a);
Node *log_determinant(Node *a);
Node *determinant_sign(Node *a);

/* ---- product.c ---- */

/* Both have rank 2 or more. Leading axes broadcast. */
Node *matmul(Node *a, Node *b);

/* ---- indices.c ---- */

/* 0, 1, ..., as i64. */
Node *iota(int64_t count);
/* For each entry of a matrix, whether `op` holds between its column less its row, and `k`. */
Node *diagonal_mask(ScalarOp op, int64_t rows, int64_t columns, int64_t k);
/* As i64 in [0, length); with `wrap`, negative ones count from the end. Running it fails on any
 * other, in the name of `op`, which must be static. */
Node *checked_index(Node *indices, int64_t length, bool wrap, const char *op);

/* ---- gather.c: windows at positions that are themselves an array ---- */

/* A window, moved by each of some i64 row-major positions. What it selects has the window's first
 * `outer_rank` axes, then the positions' axes, then the window's others. */
typedef struct {
    Node *positions;
    Layout window;
    int outer_rank;
} Selection;

static inline void select_more(Selection *selection, Node *indices, int64_t stride) {
    accumulate(&selection->positions, binary(OP_MUL, indices, constant_int(CT_I64, stride)));
}
Shape selection_shape(const Selection *selection);
Node *gather(Node *node, const Selection *selection);
/* NumPy's take_along_axis, on i64 indices that are in range. */
Node *gather_along(Node *node, Node *indices, int axis);
/* By UPDATE_SET or UPDATE_ADD. Where windows meet, the last one set wins. */
Node *scatter(UpdateMode mode, Node *base, const Selection *selection, Node *values);

/* ---- random.c ---- */

/* Streams for different purposes never coincide. */
typedef enum { RANDOM_BITS, RANDOM_SPLIT, RANDOM_FOLD, RANDOM_ORDER } RandomPurpose;

/* `count` u32s for each key (u32[..., 2]) and stream (u64[...]); or for RANDOM_ORDER, a permutation
 * of that many i64s. */
Node *random_words(RandomPurpose purpose, Node *keys, Node *streams, int64_t count);

#endif
