#include "ops/complex.h"
#include "ops/elementwise.h"

static Array matrix_product(Value *first, Value *second) {
    ct_dtype dtype = common_dtype(2, (Value *[]){first, second});
    Array a = operand_within(first, dtype), b = operand_within(second, dtype);
    require_rank(a.real, 1, "the first operand");
    require_rank(b.real, 1, "the second operand");
    bool is_row = a.real->shape.rank == 1, is_column = b.real->shape.rank == 1;
    int64_t inner = node_dim(b.real, is_column ? -1 : -2);
    if (node_dim(a.real, -1) != inner)
        fail("cannot multiply %s by %s, as the inner lengths %" PRId64 " and %" PRId64
             " differ; transpose or reshape one of them",
             value_text(first), value_text(second), node_dim(a.real, -1), inner);
    EACH_PART (a, part)
        *part = is_row ? insert_axis(*part, 0) : *part;
    EACH_PART (b, part)
        *part = is_column ? insert_axis(*part, 1) : *part;
    Array product = complex_product(matmul, a, b);
    int last = product.real->shape.rank - 1;
    EACH_PART (product, part)
        *part = remove_axes(*part,
                            (is_row ? only_axis(last - 1) : 0) | (is_column ? only_axis(last) : 0));
    return product;
}

ct_val ct_matmul(ct_val a, ct_val b) { RETURN_ARRAY(matrix_product(value_of(a), value_of(b))); }

static Value *scaled(Value *value, double factor) {
    Value *number = atom_new(NUMBER_DOUBLE, (Element){.f64 = factor});
    return factor == 1 ? value : array_value(apply_rule((Value *[]){value, number}, OP_MUL));
}

static Array add_product(Value *c, Value *a, Value *b, double alpha, double beta) {
    Value *product = array_value(matrix_product(a, b));
    operand_fitted(c, array_dtype(array_of(c)), array_of(product).real->shape);
    if (is_number(c))
        c = array_value(operand_as(c, common_dtype(2, (Value *[]){product, c})));
    return apply_rule((Value *[]){scaled(product, alpha), scaled(c, beta)}, OP_ADD);
}

ct_val ct_addmm(ct_val c, ct_val a, ct_val b, double alpha, double beta) {
    RETURN_ARRAY(add_product(value_of(c), value_of(a), value_of(b), alpha, beta));
}
