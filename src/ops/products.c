#include "ops/arguments.h"

static Array matrix_product(Value *first, Value *second) {
    ct_dtype dtype = common_dtype(2, (Value *[]){first, second});
    Node *a = operand_as(first, dtype).real, *b = operand_as(second, dtype).real;
    require_rank(a, 1, "the first operand");
    require_rank(b, 1, "the second operand");
    bool is_row = a->shape.rank == 1, is_column = b->shape.rank == 1;
    if (node_dim(a, -1) != node_dim(b, is_column ? -1 : -2))
        fail("cannot multiply %s by %s, as the inner lengths %" PRId64 " and %" PRId64
             " differ; transpose or reshape one of them",
             value_text(first), value_text(second), node_dim(a, -1), node_dim(b, is_column ? -1 : -2));
    Node *product = matmul(is_row ? insert_axis(a, 0) : a, is_column ? insert_axis(b, 1) : b);
    int last = product->shape.rank - 1;
    return real_array(remove_axes(product, (is_row ? only_axis(last - 1) : 0) | (is_column ? only_axis(last) : 0)));
}

ct_val ct_matmul(ct_val a, ct_val b) { RETURN_ARRAY(matrix_product(value_of(a), value_of(b))); }
