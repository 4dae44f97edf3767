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

typedef struct {
    const Call *call;
    void (*run)(const Call *call, int64_t index, char *result);
} Matrices;

/* Each result starts as a copy of the first input's matrix. */
static void run_matrices(void *context, int64_t begin, int64_t end) {
    const Matrices *matrices = context;
    const Call *call = matrices->call;
    int64_t bytes = matrix_bytes(call->node->inputs[0]);
    blas_enter();
    for (int64_t i = begin; i < end; i++) {
        char *result = call->results[0] + i * matrix_bytes(call->node);
        memcpy(result, call->inputs[0] + i * bytes, (size_t)bytes);
        matrices->run(call, i, result);
    }
    blas_leave();
}

static void for_each_matrix(const Call *call, void (*run)(const Call *, int64_t, char *)) {
    int64_t rows = node_dim(call->node, -2), columns = node_dim(call->node, -1);
    if (MAX(rows, columns) > INT_MAX)
        fail("%s is too large for LAPACK; solve for fewer columns at once", node_text(call->node));
    run_ranges(call->node->size / (rows * columns), 1000 + rows * rows * columns / 8, run_matrices,
               &(Matrices){call, run});
}

/* The factors, and below them a row of the pivots, which any float holds exactly. */
static void factor_one(const Call *call, int64_t index, char *result) {
    (void)index;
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

static void run_lu(const Call *call) { for_each_matrix(call, factor_one); }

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

static void swap_rows(const Node *node, char *matrix, const char *pivots, bool backwards) {
    int64_t n = node_dim(node, -2), bytes = node_dim(node, -1) * dtype_bytes(node->dtype);
    for (int64_t step = 0; step < n; step++) {
        int64_t i = backwards ? n - 1 - step : step;
        Element pivot = element_load(node->dtype, pivots + i * dtype_bytes(node->dtype));
        char *first = matrix + i * bytes,
             *second = matrix + (int64_t)element_to_double(node->dtype, pivot) * bytes;
        for (int64_t k = 0; k < bytes; k++) {
            char kept = first[k];
            first[k] = second[k], second[k] = kept;
        }
    }
}

static void solve_one(const Call *call, int64_t index, char *x) {
    const Node *node = call->node;
    int64_t flags = node->parameters[0];
    int n = (int)node_dim(node, -2), columns = (int)node_dim(node, -1);
    const char *factors = call->inputs[1] + index * matrix_bytes(node->inputs[1]);
    bool transposed = flags & TRANSPOSED;
    if (!(flags & BY_LU)) {
        solve_by_triangle(node->dtype, (Triangle){flags & UPPER, flags & UNIT_DIAGONAL, transposed},
                          n, columns, factors, x);
        return;
    }
    const char *pivots = factors + matrix_bytes(node->inputs[2]);
    if (transposed)
        swap_rows(node, x, pivots, false);
    for (int pass = 0; pass < 2; pass++) {
        bool upper = pass != transposed;
        solve_by_triangle(node->dtype, (Triangle){upper, upper, transposed}, n, columns, factors,
                          x);
    }
    if (!transposed)
        swap_rows(node, x, pivots, true);
}

static void run_solve(const Call *call) { for_each_matrix(call, solve_one); }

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

static void cholesky_one(const Call *call, int64_t index, char *result) {
    (void)index;
    ct_dtype dtype = call->node->dtype;
    int64_t n = node_dim(call->node, -1), bytes = dtype_bytes(dtype);
    if (!factor_cholesky(dtype, (int)n, result))
        fill_elements(result, n * n, element_from_double(dtype, NAN), bytes);
    for (int64_t row = 0; row < n; row++)
        memset(result + (row * n + row + 1) * bytes, 0, (size_t)((n - row - 1) * bytes));
}

static void run_cholesky(const Call *call) { for_each_matrix(call, cholesky_one); }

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
