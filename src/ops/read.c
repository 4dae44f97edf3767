#include "ops/read.h"

#include "cpu/kernels.h"
#include "ops/arguments.h"
#include "plan/evaluate.h"

#include <math.h>

static Value *evaluated(Value *tree) {
    evaluate_tree(tree);
    return tree;
}

ct_val ct_eval(ct_val v) { RETURN_VALUE(evaluated(value_of(v))); }

void require_array(Array array) {
    evaluate(array.parts, array.imaginary ? 2 : 1);
    EACH_PART (array, part)
        require_value(*part);
}

double element_value(const Node *node, const char *address) {
    Element element = element_load(node->dtype, address);
    return dtype_is(node->dtype, KIND_HALF)
               ? map_element(OP_CAST, node->dtype, CT_F64, &element).f64
               : element_to_double(node->dtype, element);
}

static double only_element(Node *node) {
    if (node->size != 1)
        fail("got %s, not a single element; use ct_read, or index it with ct_at", node_text(node));
    require_value(node);
    return element_value(node, node->data);
}

double ct_item(ct_val v) { RETURN_QUERY(double, NAN, only_element(real_at(v))); }

static int read_elements(Array array, void *out, size_t count, ct_dtype dtype) {
    if (count != (size_t)array.real->size)
        fail("the count is %zu, but %s has %" PRId64 " elements; pass that count", count,
             array_text(array), array.real->size);
    if (!out && count > 0)
        fail("got a NULL pointer; pass room for the %zu elements", count);
    if (array.imaginary && !dtype_is(dtype, KIND_COMPLEX))
        fail("%s cannot be read as %s; read it as complex, or take ct_real first",
             array_text(array), dtype_name(dtype));
    require_array(array);
    array = array_cast(array, dtype);
    require_array(array);
    Layout to = layout_row_major(array.real->shape);
    for (int axis = 0; axis < to.rank && array.imaginary; axis++)
        to.strides[axis] *= 2;
    EACH_PART (array, part) {
        Layout from = node_layout(*part);
        copy_elements(out, &to, (*part)->data, &from, dtype_bytes((*part)->dtype));
        to.offset++;
    }
    return 0;
}

static int read_failed(void *out, size_t count, ct_dtype dtype) {
    if (!out || (unsigned)dtype >= DTYPE_COUNT || !dtype_is(dtype, KIND_INEXACT))
        return 1;
    ct_dtype part = part_dtype(dtype);
    for (size_t i = 0; i < count * (part == dtype ? 1 : 2); i++) {
        if (part == CT_F64)
            ((double *)out)[i] = NAN;
        else if (part == CT_F32)
            ((float *)out)[i] = NAN;
        else
            ((uint16_t *)out)[i] = 0x7fff; /* a NaN as f16 and as bf16 */
    }
    return 1;
}

static int try_to_read(ct_val v, void *out, size_t count, ct_dtype dtype) {
    RETURN_QUERY_AS("ct_read", int, 1,
                    read_elements(array_at(v), out, count, checked_dtype(dtype)));
}

int ct_read(ct_val v, void *out, size_t count, ct_dtype dtype) {
    return try_to_read(v, out, count, dtype) && read_failed(out, count, dtype);
}

static int64_t length_of(const Node *node, int axis) {
    return node_dim(node, checked_axis(node, axis));
}
static ct_shape public_shape(Shape shape) { return ct_make_shape(shape.rank, shape.dims); }

int ct_rank(ct_val v) { RETURN_QUERY(int, -1, array_at(v).real->shape.rank); }
int64_t ct_dim(ct_val v, int axis) { RETURN_QUERY(int64_t, -1, length_of(array_at(v).real, axis)); }
int64_t ct_size(ct_val v) { RETURN_QUERY(int64_t, -1, array_at(v).real->size); }
ct_shape ct_shape_of(ct_val v) {
    RETURN_QUERY(ct_shape, ct_make_shape(-1, NULL), public_shape(array_at(v).real->shape));
}
ct_dtype ct_dtype_of(ct_val v) { RETURN_QUERY(ct_dtype, (ct_dtype)-1, array_dtype(array_at(v))); }
