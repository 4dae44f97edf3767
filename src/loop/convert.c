#include "loop/convert.h"

#include <math.h>

static IrInst *choose(IrFunction *function, IrInst *condition, IrInst *a, IrInst *b) {
    return ir_apply(function, OP_WHERE, condition, a, b);
}

static IrInst *compare(IrFunction *function, ScalarOp op, IrInst *value, double bound) {
    return ir_apply(function, op, value, ir_literal(function, value->type, bound), NULL);
}

static IrInst *saturate(IrFunction *function, IrInst *value, IrType to) {
    bool is_signed = dtype_is(to.dtype, KIND_SIGNED);
    double beyond = ldexp(1, 8 * (int)dtype_bytes(to.dtype) - is_signed);
    double lowest = is_signed ? -beyond : 0;
    IrInst *fits = ir_apply(function, OP_AND, compare(function, OP_GREATER_EQUAL, value, lowest),
                            compare(function, OP_LESS, value, beyond), NULL);
    IrInst *safe = choose(function, fits, value, ir_literal(function, value->type, 0));
    IrInst *result = ir_convert(function, safe, to.dtype);
    result = choose(function, compare(function, OP_LESS, value, lowest),
                    ir_literal(function, to, -INFINITY), result);
    return choose(function, compare(function, OP_GREATER_EQUAL, value, beyond),
                  ir_literal(function, to, INFINITY), result);
}

bool ir_can_cast(ct_dtype from, ct_dtype to) {
    return from != to && !dtype_is(from, KIND_HALF | KIND_COMPLEX) &&
           !dtype_is(to, KIND_HALF | KIND_COMPLEX);
}

IrInst *ir_cast(IrFunction *function, IrInst *value, ct_dtype dtype) {
    ct_dtype from = value->type.dtype;
    IrType to = ir_number(dtype, value->type.lanes);
    if (from == dtype)
        return value;
    if (dtype == CT_BOOL)
        return compare(function, OP_NOT_EQUAL, value, 0);
    if (from == CT_BOOL)
        return choose(function, value, ir_literal(function, to, 1), ir_literal(function, to, 0));
    if (dtype_is(from, KIND_FLOAT) && dtype_is(dtype, KIND_INTEGER))
        return saturate(function, value, to);
    /* gcc converts narrow integers to floats one lane at a time, but widens them as vectors. */
    if (dtype_is(dtype, KIND_FLOAT) && dtype_bytes(from) < 4)
        value = ir_convert(function, value, CT_I32);
    return ir_convert(function, value, dtype);
}

IrInst *ir_load_element(IrFunction *function, IrType type, IrInst *object, IrInst *offset) {
    if (type.dtype != CT_BOOL)
        return ir_load(function, type, object, offset);
    IrInst *byte = ir_load(function, ir_number(CT_U8, type.lanes), object, offset);
    return ir_cast(function, byte, CT_BOOL);
}

void ir_store_element(IrFunction *function, IrInst *object, IrInst *offset, IrInst *value) {
    ir_store(function, object, offset,
             value->type.dtype == CT_BOOL ? ir_cast(function, value, CT_U8) : value);
}
