/* Checks on what users pass. Each failure says what was given, and the fix. */
#ifndef COTAN_OPS_ARGUMENTS_H
#define COTAN_OPS_ARGUMENTS_H

#include "base/text.h"
#include "graph/primitives.h"
#include "value/api.h"
#include "value/tree.h"

#include <inttypes.h>

ct_dtype checked_dtype(ct_dtype dtype);
/* Borrows the lengths, and checks only the rank. */
Shape unchecked_shape(const ct_shape *shape);
Shape checked_shape(const ct_shape *shape);
/* `rank` is the node's, or more if axes are being added. */
int checked_axis_of(const Node *node, int rank, int axis);
static inline int checked_axis(const Node *node, int axis) {
    return checked_axis_of(node, node->shape.rank, axis);
}
AxisSet checked_axes_of(const Node *node, int rank, const ct_axes *axes);
static inline AxisSet checked_axes(const Node *node, const ct_axes *axes) {
    return checked_axes_of(node, node->shape.rank, axes);
}
void require_rank(const Node *node, int lowest, const char *role);
/* `names` lists the allowed flags, for the message. */
void check_flags(int flags, int allowed, const char *names);
static inline Node *only_real(Array array) { return real_of(array_value(array)); }
/* A list with at least one item. */
const Tree *checked_list(const Value *value);
/* Integer indices, checked against a length as checked_index does. */
Node *checked_indices(const Value *indices, int64_t length, bool wrap);

/* The dtype in which arrays and numbers meet. */
ct_dtype common_dtype(int count, Value *const *operands);
/* Bools and integers compute as f32. */
static inline ct_dtype inexact_dtype(ct_dtype dtype) {
    return dtype_is(dtype, KIND_INEXACT) ? dtype : CT_F32;
}
/* Halves compute as f32 from the start of an op to its end. */
static inline ct_dtype working_dtype(ct_dtype dtype) {
    return dtype_is(dtype, KIND_FLOAT | KIND_COMPLEX) ? dtype : CT_F32;
}
/* A complex array cast to a real dtype loses its imaginary part. */
Array array_cast(Array array, ct_dtype dtype);
/* An array or a number, in that dtype. */
Array operand_as(const Value *value, ct_dtype dtype);
/* The same, but a real operand stays real, with the dtype of a part. */
Array operand_within(const Value *value, ct_dtype dtype);
/* As operand_as, broadcast to a shape that it must fit. */
Array operand_fitted(const Value *value, ct_dtype dtype, Shape shape);

#endif
