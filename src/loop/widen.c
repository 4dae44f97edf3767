/* Widening conversions by one x86 instruction. gcc 12 would convert each half and join them. */
#include "loop/expression.h"

static char size_letter(ct_dtype dtype) { return " bw d   q"[dtype_bytes(dtype)]; }

static const char *mnemonic(ct_dtype from, ct_dtype to) {
    if (to == CT_F64)
        return from == CT_F32 ? "vcvtps2pd" : from == CT_I32 ? "vcvtdq2pd" : NULL;
    if (dtype_is(from, KIND_FLOAT) || dtype_is(to, KIND_FLOAT))
        return NULL;
    return format_text("vpmov%cx%c%c", dtype_is(from, KIND_SIGNED) ? 's' : 'z', size_letter(from),
                       size_letter(to));
}

const char *c_widening(const Emitter *emitter, IrType from, IrType to) {
    int64_t from_bytes = from.lanes * dtype_bytes(from.dtype),
            to_bytes = to.lanes * dtype_bytes(to.dtype);
    const char *instruction = from_bytes < to_bytes ? mnemonic(from.dtype, to.dtype) : NULL;
    if (!instruction || !emitter->function->target->has_avx || to_bytes < 32 ||
        to_bytes > emitter->function->target->vector_bytes)
        return NULL;
    const char *source = c_type(emitter, from), *result = c_type(emitter, to);
    const char *name = format_text("%s_from_%s", result, source);
    /* A vector narrower than a register enters as the low part of one. */
    const char *operand =
        from_bytes >= 16
            ? "a"
            : format_text("(%s){(%s)a}",
                          c_type(emitter, ir_number(dtype_with(KIND_SIGNED, from_bytes),
                                                    16 / (int)from_bytes)),
                          c_type(emitter, ir_number(dtype_with(KIND_SIGNED, from_bytes), 1)));
    if (c_needs_declaring(emitter, name))
        text_add(&emitter->file->declarations,
                 "static inline %s %s(%s a) {\n    %s y;\n    __asm__(\"%s %%1, %%0\" : \"=v\"(y) "
                 ": \"v\"(%s));\n    return y;\n}\n",
                 result, name, source, result, instruction, operand);
    return name;
}
