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

static IrInst *on_one(IrFunction *function, FormulaSlot *slot, const char *text, IrInst *a) {
    return ir_formula(function, formula_parsed(slot, text), a->type, (IrInst *[FORMULA_INPUTS]){a});
}

/* The formulas work on a half's bits as an i32, and round to nearest, ties to even. */
static IrInst *widen_half(IrFunction *function, IrInst *half) {
    static FormulaSlot f16, bf16;
    IrInst *bits = ir_convert(function, half, CT_I32);
    if (half->type.dtype == CT_BF16)
        return on_one(function, &bf16, "from_bits(a << 16)", bits);
    return on_one(function, &f16,
                  "m = (a & 0x7fff) << 13; n = m + 0x38000000;"
                  "n = m >= 0x0f800000 ? n + 0x38000000 : n;"
                  "n = m < 0x00800000 ? bits(from_bits(n + 0x00800000) - 0x1p-14) : n;"
                  "from_bits(n | (a & 0x8000) << 16)",
                  bits);
}

static IrInst *narrow_to_half(IrFunction *function, IrInst *single, ct_dtype dtype) {
    static FormulaSlot f16, bf16;
    IrInst *bits =
        dtype == CT_BF16
            ? on_one(function, &bf16,
                     "m = bits(a); isnan(a) ? m >> 16 | 0x40 : (m + 0x7fff + (m >> 16 & 1)) >> 16",
                     single)
            : on_one(function, &f16,
                     "m = bits(abs(a)); n = (m - 0x37fff001 + (m >> 13 & 1)) >> 13;"
                     "n = m < 0x38800000 ? bits(abs(a) + 0.5) - 0x3f000000 : n;"
                     "n = m >= 0x477ff000 ? 0x7c00 : n;"
                     "(isnan(a) ? 0x7e00 : n) | bits(a) >> 16 & 0x8000",
                     single);
    return ir_convert(function, bits, dtype);
}

/* To f32, rounding to odd: rounding that again to a half is the same as rounding once. */
static IrInst *round_to_odd(IrFunction *function, IrInst *wide) {
    IrInst *single = ir_convert(function, wide, CT_F32),
           *back = ir_convert(function, single, CT_F64);
    IrInst *overshot = ir_apply(function, OP_GREATER, ir_apply(function, OP_ABS, back, NULL, NULL),
                                ir_apply(function, OP_ABS, wide, NULL, NULL), NULL);
    IrInst *inexact = ir_apply(function, OP_NOT_EQUAL, back, wide, NULL);
    IrInst *bits = ir_apply(function, OP_BITS, single, NULL, NULL);
    bits = ir_apply(function, OP_SUB, bits, ir_cast(function, overshot, CT_I32), NULL);
    bits = ir_apply(function, OP_OR, bits, ir_cast(function, inexact, CT_I32), NULL);
    return ir_apply(function, OP_FROM_BITS, bits, NULL, NULL);
}

IrInst *ir_cast(IrFunction *function, IrInst *value, ct_dtype dtype) {
    ct_dtype from = value->type.dtype;
    IrType to = ir_number(dtype, value->type.lanes);
    if (from == dtype)
        return value;
    if (dtype_is(from, KIND_HALF))
        return ir_cast(function, widen_half(function, value), dtype);
    if (dtype_is(dtype, KIND_HALF))
        return narrow_to_half(function,
                              from == CT_F32 || dtype_bytes(from) < 4
                                  ? ir_cast(function, value, CT_F32)
                                  : round_to_odd(function, ir_cast(function, value, CT_F64)),
                              dtype);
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
