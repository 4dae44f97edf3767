#include "ops/arguments.h"

#include <math.h>
#include <string.h>

/* A complex array's two parts lie interleaved, as they came. */
static Array from_memory(const void *elements, Shape shape, ct_dtype dtype) {
    int64_t size = shape_size(shape);
    if (!elements && size > 0)
        fail("got a NULL pointer for %s%s; pass its %" PRId64 " elements", dtype_name(dtype),
             shape_text(shape), size);
    Node *whole = node_allocate(dtype, shape);
    if (size > 0)
        memcpy(whole->data, elements, (size_t)(size * dtype_bytes(dtype)));
    for (int64_t i = 0; dtype == CT_BOOL && i < size; i++)
        whole->data[i] = (char)(whole->data[i] != 0);
    if (!dtype_is(dtype, KIND_COMPLEX))
        return real_array(whole);
    Layout layout = node_layout(whole);
    for (int axis = 0; axis < shape.rank; axis++)
        layout.strides[axis] *= 2;
    Array array = {0};
    for (int p = 0; p < 2; p++) {
        array.parts[p] = node_unsettled(part_dtype(dtype), shape);
        node_settle(array.parts[p], whole->buffer, whole->data + p * dtype_bytes(dtype) / 2,
                    layout.strides);
    }
    return array;
}

ct_val ct_array(const void *elements, ct_shape shape, ct_dtype dtype) {
    RETURN_ARRAY(from_memory(elements, checked_shape(&shape), checked_dtype(dtype)));
}

static Array filled(Shape shape, double value, ct_dtype dtype) {
    if (dtype_is(dtype, KIND_INTEGER)) {
        bool is_signed = dtype_is(dtype, KIND_SIGNED);
        double beyond = ldexp(1, 8 * (int)dtype_bytes(dtype) - is_signed);
        if (!(trunc(value) >= (is_signed ? -beyond : 0) && value < beyond))
            fail("the number %g does not fit in %s; use a wider dtype", value, dtype_name(dtype));
    }
    return operand_fitted(atom_new(NUMBER_DOUBLE, (Element){.f64 = value}), dtype, shape);
}

ct_val ct_scalar(double value, ct_dtype dtype) {
    RETURN_ARRAY(filled(SCALAR_SHAPE, value, checked_dtype(dtype)));
}
ct_val ct_zeros(ct_shape shape, ct_dtype dtype) {
    RETURN_ARRAY(filled(checked_shape(&shape), 0, checked_dtype(dtype)));
}
ct_val ct_ones(ct_shape shape, ct_dtype dtype) {
    RETURN_ARRAY(filled(checked_shape(&shape), 1, checked_dtype(dtype)));
}
ct_val ct_full(ct_shape shape, double value, ct_dtype dtype) {
    RETURN_ARRAY(filled(checked_shape(&shape), value, checked_dtype(dtype)));
}

static Value *filled_like(void *value, Value *leaf) {
    if (!leaf || is_plain(leaf))
        return leaf;
    Array pattern = array_of(leaf);
    Array array = filled(pattern.real->shape, *(double *)value, array_dtype(pattern));
    array.frozen = pattern.frozen;
    return array_value(array);
}

ct_val ct_zeros_like(ct_val v) { RETURN_VALUE(tree_map(value_of(v), filled_like, &(double){0})); }
ct_val ct_ones_like(ct_val v) { RETURN_VALUE(tree_map(value_of(v), filled_like, &(double){1})); }

static Array count_up(int64_t count, ct_dtype dtype) {
    Node *numbers = iota(count);
    if (count > 0)
        operand_as(atom_new(NUMBER_INT, (Element){.i64 = count - 1}), dtype);
    return array_cast(real_array(numbers), dtype);
}

ct_val ct_arange(int64_t count, ct_dtype dtype) {
    RETURN_ARRAY(count_up(count, checked_dtype(dtype)));
}

static Array identity_matrix(int64_t n, ct_dtype dtype) {
    Node *indices = iota(n);
    return array_cast(real_array(binary(OP_EQUAL, insert_axis(indices, 1), indices)), dtype);
}

ct_val ct_eye(int64_t n, ct_dtype dtype) { RETURN_ARRAY(identity_matrix(n, checked_dtype(dtype))); }
