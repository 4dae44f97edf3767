/* A complex system is solved as a real one of twice the size, in which x + iy is the block
 * [x, -y; y, x]. */
#include "ops/arguments.h"

static Array square_matrix(const Value *value, ct_dtype dtype) {
    Array a = operand_as(value, working_dtype(dtype));
    if (a.real->shape.rank < 2 || node_dim(a.real, -1) != node_dim(a.real, -2))
        fail("the matrix is %s; its last two axes must have one length", value_text(value));
    return a;
}

static Node *interleave(Node *even, Node *odd, int axis) {
    Node *pairs = concatenate((Node *[]){insert_axis(even, axis + 1), insert_axis(odd, axis + 1)},
                              2, axis + 1);
    return reshape(pairs, shape_with(even->shape, axis, 2 * node_dim(even, axis)));
}

static Node *columns_as_real(Array b) {
    return b.imaginary ? interleave(b.real, b.imaginary, b.real->shape.rank - 2) : b.real;
}

static Node *matrix_as_real(Array a) {
    if (!a.imaginary)
        return a.real;
    Node *turned = columns_as_real(complex_array(unary(OP_NEG, a.imaginary), a.real));
    return interleave(columns_as_real(a), turned, a.real->shape.rank - 1);
}

static Node *every_other(Node *node, int axis, int first) {
    return slice(node, axis, first, node_dim(node, axis) / 2, 2);
}

static Array columns_as_complex(Node *node) {
    int rows = node->shape.rank - 2;
    return complex_array(every_other(node, rows, 0), every_other(node, rows, 1));
}

static Array triangle_of(Array a, int flags) {
    int64_t n = node_dim(a.real, -1);
    Node *kept = diagonal_mask(flags & CT_UPPER ? OP_GREATER_EQUAL : OP_LESS_EQUAL, n, n, 0);
    for (int p = 0; p < 2; p++) {
        a.parts[p] = masked(kept, a.parts[p]);
        if (flags & CT_UNIT_DIAGONAL)
            a.parts[p] = where(diagonal_mask(OP_EQUAL, n, n, 0), constant(a.real->dtype, p == 0),
                               a.parts[p]);
    }
    return a;
}

static Node *solve_real(Node *a, Node *b, bool triangular, int flags) {
    Shape batch = shape_broadcast(shape_part(a->shape, 0, a->shape.rank - 2),
                                  shape_part(b->shape, 0, b->shape.rank - 2));
    int64_t n = node_dim(a, -1), columns = node_dim(b, -1);
    b = broadcast_to(b, shape_join(batch, SHAPE(n, columns)));
    /* One matrix is factored once, for all the columns of the batch. */
    if (batch.rank > 0 && a->size == n * n && n > 0) {
        Node *moved = move_axis(b, batch.rank, 0);
        Node *x = solve_real(reshape(a, SHAPE(n, n)), reshape(moved, SHAPE(n, b->size / n)),
                             triangular, flags);
        return move_axis(reshape(x, moved->shape), 0, batch.rank);
    }
    a = broadcast_to(a, shape_join(batch, SHAPE(n, n)));
    return triangular ? solve_triangular(a, b, flags & CT_UPPER, flags & CT_UNIT_DIAGONAL)
                      : solve(a, b);
}

static Array solve_system(Value *matrix, Value *right, bool triangular, int flags) {
    check_flags(flags, CT_UPPER | CT_UNIT_DIAGONAL, "CT_UPPER and CT_UNIT_DIAGONAL");
    ct_dtype dtype = inexact_dtype(common_dtype(2, (Value *[]){matrix, right}));
    Array a = square_matrix(matrix, dtype), b = operand_as(right, working_dtype(dtype));
    require_rank(b.real, 1, "the right side");
    bool is_vector = b.real->shape.rank == 1;
    EACH_PART (b, part)
        *part = is_vector ? insert_axis(*part, 1) : *part;
    if (node_dim(b.real, -2) != node_dim(a.real, -1))
        fail("the right side is %s, for the matrix %s; it must have %" PRId64 " rows",
             value_text(right), value_text(matrix), node_dim(a.real, -1));
    Array x =
        a.imaginary
            ? columns_as_complex(solve_real(matrix_as_real(triangular ? triangle_of(a, flags) : a),
                                            columns_as_real(b), false, 0))
            : real_array(solve_real(a.real, b.real, triangular, flags));
    EACH_PART (x, part)
        *part = is_vector ? remove_axes(*part, only_axis((*part)->shape.rank - 1)) : *part;
    return array_cast(x, dtype);
}

ct_val ct_solve(ct_val a, ct_val b) {
    RETURN_ARRAY(solve_system(value_of(a), value_of(b), false, 0));
}

ct_val ct_solve_triangular(ct_val a, ct_val b, int flags) {
    RETURN_ARRAY(solve_system(value_of(a), value_of(b), true, flags));
}

static ct_dtype result_dtype(const Value *matrix) {
    return inexact_dtype(array_dtype(array_of(matrix)));
}

static Array lower_factor(const Value *matrix) {
    Array a = square_matrix(matrix, result_dtype(matrix));
    Node *real = matrix_as_real(a);
    Node *factor = cholesky(with_number(OP_MUL, binary(OP_ADD, real, transposed(real)), 0.5));
    return array_cast(a.imaginary
                          ? columns_as_complex(every_other(factor, factor->shape.rank - 1, 0))
                          : real_array(factor),
                      result_dtype(matrix));
}

ct_val ct_cholesky(ct_val a) { RETURN_ARRAY(lower_factor(value_of(a))); }

static Node *log_of_determinant(const Value *matrix) {
    Array a = square_matrix(matrix, result_dtype(matrix));
    return cast(with_number(OP_MUL, log_determinant(matrix_as_real(a)), a.imaginary ? 0.5 : 1),
                part_dtype(result_dtype(matrix)));
}

static Value *sign_and_log(const Value *matrix) {
    Node *sign = determinant_sign(only_real(square_matrix(matrix, result_dtype(matrix))));
    return pair_of(node_value(cast(sign, result_dtype(matrix))),
                   node_value(log_of_determinant(matrix)));
}

ct_val ct_logdet(ct_val a) { RETURN_VALUE(log_of_determinant(value_of(a))); }
ct_val ct_slogdet(ct_val a) { RETURN_VALUE(sign_and_log(value_of(a))); }
