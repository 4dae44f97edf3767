/* Linear systems. A factorisation has no derivative of its own: what uses one also takes the matrix
 * itself, and states its derivative in terms of that. */
#include "base/parallel.h"
#include "cpu/kernels.h"
#include "cpu/lapack.h"
#include "cpu/product.h"
#include "graph/primitives.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const Primitive lu_primitive, cholesky_primitive, solve_primitive, log_determinant_primitive;

static int64_t matrix_bytes(const Node *node) {
    return node_dim(node, -2) * node_dim(node, -1) * dtype_bytes(node->dtype);
}

/* Some columns of one matrix of the result, which start as a copy of the first input's. */
typedef struct {
    int64_t index;
    char *start;
    int columns;
} Piece;

typedef struct {
    const Call *call;
    void (*run)(const Call *call, Piece piece);
    int64_t pieces; /* of each matrix */
} Matrices;

static void run_pieces(void *context, int64_t begin, int64_t end) {
    const Matrices *matrices = context;
    const Call *call = matrices->call;
    const Node *input = call->node->inputs[0];
    int64_t columns = node_dim(input, -1), bytes = dtype_bytes(input->dtype);
    blas_enter();
    for (int64_t i = begin; i < end; i++) {
        int64_t index = i / matrices->pieces,
                first = i % matrices->pieces * columns / matrices->pieces;
        Piece piece = {index, call->results[0] + index * matrix_bytes(call->node) + first * bytes,
                       (int)((i % matrices->pieces + 1) * columns / matrices->pieces - first)};
        cpu_kernels()->copy(
            (Matrix){piece.start, columns, 1},
            (Matrix){call->inputs[0] + index * matrix_bytes(input) + first * bytes, columns, 1},
            node_dim(input, -2), piece.columns, bytes);
        matrices->run(call, piece);
    }
    blas_leave();
}

static void for_each_matrix(const Call *call, void (*run)(const Call *, Piece), bool by_columns) {
    int64_t rows = node_dim(call->node, -2), columns = node_dim(call->node, -1);
    if (MAX(rows, columns) > INT_MAX)
        fail("%s is too large for LAPACK; solve for fewer columns at once", node_text(call->node));
    int64_t count = call->node->size / (rows * columns), cycles = 1000 + rows * rows * columns / 8;
    int64_t parts = parts_for(cycles),
            pieces = by_columns ? MAX(1, MIN(parts / count, columns / 16)) : 1;
    run_ranges(count * pieces, cycles / pieces, run_pieces, &(Matrices){call, run, pieces});
}

/* The factors, and below them a row of the pivots, which any float holds exactly. */
static void factor_one(const Call *call, Piece piece) {
    char *result = piece.start;
    ct_dtype dtype = call->node->dtype;
    int n = (int)node_dim(call->node, -1);
    char *row = result + matrix_bytes(call->node->inputs[0]);
    factor_lu(dtype, n, result, (int *)row);
    for (int64_t i = n - 1; i >= 0; i--) {
        int pivot;
        memcpy(&pivot, row + (size_t)i * sizeof pivot, sizeof pivot);
        Element element = element_from_int(dtype, pivot - 1);
        memcpy(row + i * dtype_bytes(dtype), &element, (size_t)dtype_bytes(dtype));
    }
}

static void run_lu(const Call *call) { for_each_matrix(call, factor_one, false); }

static Node *lu(Node *a) {
    Shape shape = shape_with(a->shape, a->shape.rank - 2, node_dim(a, -1) + 1);
    return node_new(&(NodeSpec){&lu_primitive, a->dtype, shape, INPUTS(a)});
}

static const Primitive lu_primitive = {
    .name = "lu", .form = FORM_CALL, .batch = batch_leading_axes, .run = run_lu};

/* The inputs are (b, what to solve by, the matrix). */
typedef enum { BY_LU = 1, UPPER = 2, UNIT_DIAGONAL = 4, TRANSPOSED = 8 } SolveFlags;

static Node *solve_with(int64_t flags, Node *b, Node *factors, Node *a) {
    return node_new(&(NodeSpec){&solve_primitive, b->dtype, b->shape, INPUTS(b, factors, a),
                                PARAMETERS(flags)});
}

Node *solve(Node *a, Node *b) { return solve_with(BY_LU, b, lu(a), a); }

Node *solve_triangular(Node *a, Node *b, bool upper, bool unit_diagonal) {
    return solve_with((upper ? UPPER : 0) | (unit_diagonal ? UNIT_DIAGONAL : 0), b, a, a);
}

static void swap_rows(const Node *node, Piece x, const char *pivots, bool backwards) {
    int64_t n = node_dim(node, -2), bytes = dtype_bytes(node->dtype),
            row_bytes = node_dim(node, -1) * bytes;
    for (int64_t step = 0; step < n; step++) {
        int64_t i = backwards ? n - 1 - step : step;
        int64_t other =
            (int64_t)element_to_double(node->dtype, element_load(node->dtype, pivots + i * bytes));
        char *restrict first = x.start + i * row_bytes, *restrict second =
                                                            x.start + other * row_bytes;
        for (int64_t k = 0; k < x.columns * bytes && other != i; k += 4) {
            char kept[4];
            memcpy(kept, first + k, 4), memcpy(first + k, second + k, 4),
                memcpy(second + k, kept, 4);
        }
    }
}

static void solve_one(const Call *call, Piece x) {
    const Node *node = call->node;
    int64_t flags = node->parameters[0];
    const char *factors = call->inputs[1] + x.index * matrix_bytes(node->inputs[1]);
    const char *pivots = factors + matrix_bytes(node->inputs[2]);
    bool by_lu = flags & BY_LU, transposed = flags & TRANSPOSED;
    if (by_lu && transposed)
        swap_rows(node, x, pivots, false);
    for (int pass = 0; pass <= by_lu; pass++) {
        bool upper = by_lu ? pass != transposed : flags & UPPER;
        solve_by_triangle(
            node->dtype, (Triangle){upper, by_lu ? upper : flags & UNIT_DIAGONAL, transposed},
            (int)node_dim(node, -2), x.columns, factors, x.start, (int)node_dim(node, -1));
    }
    if (by_lu && !transposed)
        swap_rows(node, x, pivots, true);
}

static void run_solve(const Call *call) { for_each_matrix(call, solve_one, true); }

static Node *triangle_of(Node *matrix, bool upper, bool strict) {
    int64_t n = node_dim(matrix, -1);
    return masked(upper ? diagonal_mask(OP_GREATER_EQUAL, n, n, strict)
                        : diagonal_mask(OP_LESS_EQUAL, n, n, -strict),
                  matrix);
}

static Node *solve_jvp(Jvp *jvp) {
    Node *node = jvp->node, *change = jvp->tangents[2], *right = jvp->tangents[0];
    int64_t flags = node->parameters[0];
    if (change && !(flags & BY_LU))
        change = triangle_of(change, flags & UPPER, flags & UNIT_DIAGONAL);
    if (change)
        accumulate(&right,
                   unary(OP_NEG, matmul(flags & TRANSPOSED ? transposed(change) : change, node)));
    return solve_with(flags, right, node->inputs[1], node->inputs[2]);
}

static void solve_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    if (sums[2])
        fail_not_linear("the matrix of a linear system");
    accumulate(sums[0], solve_with(node->parameters[0] ^ TRANSPOSED, cotangent, node->inputs[1],
                                   node->inputs[2]));
}

/* Systems with one matrix are one system with more columns. */
static Node *solve_batch(const Batch *batch) {
    if (batch->batched[1] || batch->batched[2])
        return batch_leading_axes(batch);
    const Node *node = batch->node;
    int rank = node->shape.rank;
    Node *columns = move_axis(batch->inputs[0], 0, rank);
    Node *wide =
        reshape(columns, shape_with(node->shape, rank - 1, node_dim(node, -1) * batch->size));
    Node *solved = solve_with(node->parameters[0], wide, node->inputs[1], node->inputs[2]);
    return move_axis(reshape(solved, columns->shape), rank, 0);
}

static const Primitive solve_primitive = {.name = "solve",
                                          .form = FORM_CALL,
                                          .jvp = solve_jvp,
                                          .transpose = solve_transpose,
                                          .batch = solve_batch,
                                          .run = run_solve};

static void cholesky_one(const Call *call, Piece piece) {
    char *result = piece.start;
    ct_dtype dtype = call->node->dtype;
    int64_t n = node_dim(call->node, -1), bytes = dtype_bytes(dtype);
    if (!factor_cholesky(dtype, (int)n, result))
        fill_elements(result, n * n, element_from_double(dtype, NAN), bytes);
    for (int64_t row = 0; row < n; row++)
        memset(result + (row * n + row + 1) * bytes, 0, (size_t)((n - row - 1) * bytes));
}

static void run_cholesky(const Call *call) { for_each_matrix(call, cholesky_one, false); }

Node *cholesky(Node *a) {
    return node_new(&(NodeSpec){&cholesky_primitive, a->dtype, a->shape, INPUTS(a)});
}

/* dL = L T(L^-1 dA L^-T), where T keeps the lower triangle and halves the diagonal. */
static Node *cholesky_jvp(Jvp *jvp) {
    Node *factor = jvp->node;
    Node *half = solve_triangular(factor, jvp->tangents[0], false, false);
    Node *both = solve_triangular(factor, transposed(half), false, false);
    Node *lower = binary(OP_ADD, triangle_of(both, false, false), triangle_of(both, false, true));
    return matmul(factor, with_number(OP_MUL, lower, 0.5));
}

static const Primitive cholesky_primitive = {.name = "cholesky",
                                             .form = FORM_CALL,
                                             .jvp = cholesky_jvp,
                                             .batch = batch_leading_axes,
                                             .run = run_cholesky};

static Node *diagonal_of(Node *factors) {
    Layout layout = layout_row_major(factors->shape);
    layout.rank -= 2;
    layout_append(&layout, node_dim(factors, -1), node_dim(factors, -1) + 1);
    return view(factors, &layout);
}

static Node *over_last_axis(ScalarOp op, Node *node) {
    AxisSet last = only_axis(node->shape.rank - 1);
    return remove_axes(reduce(op, node, last), last);
}

Node *log_determinant(Node *a) {
    Node *factors = lu(a),
         *value = over_last_axis(OP_ADD, unary(OP_LOG, unary(OP_ABS, diagonal_of(factors))));
    return node_new(
        &(NodeSpec){&log_determinant_primitive, a->dtype, value->shape, INPUTS(value, factors, a)});
}

Node *determinant_sign(Node *a) {
    int64_t n = node_dim(a, -1);
    int axis = a->shape.rank - 2;
    Node *factors = lu(a), *signs = unary(OP_SIGN, diagonal_of(factors));
    Node *pivots = remove_axes(slice(factors, axis, n, 1, 1), only_axis(axis));
    Node *unswapped = binary(OP_EQUAL, pivots, cast(iota(n), a->dtype));
    return over_last_axis(OP_MUL, where(unswapped, signs, unary(OP_NEG, signs)));
}

static Node *log_determinant_jvp(Jvp *jvp) {
    Node *a = jvp->node->inputs[2];
    int64_t n = node_dim(a, -1);
    Node *identity = broadcast_to(cast(diagonal_mask(OP_EQUAL, n, n, 0), a->dtype), a->shape);
    Node *inverse = solve_with(BY_LU | TRANSPOSED, identity, jvp->node->inputs[1], a);
    return over_last_axis(OP_ADD,
                          over_last_axis(OP_ADD, binary(OP_CHAIN, jvp->tangents[2], inverse)));
}

static const Primitive log_determinant_primitive = {.name = "log_determinant",
                                                    .form = FORM_IDENTITY,
                                                    .jvp = log_determinant_jvp,
                                                    .batch = batch_leading_axes};
