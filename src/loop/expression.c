#include "loop/expression.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

bool c_needs_declaring(const Emitter *emitter, const char *name) {
    Table *declared = &emitter->file->declared;
    int fresh = (int)declared->count;
    return table_intern(declared, digest_of(name, strlen(name)), fresh) == fresh;
}

static const char *element_type(const Emitter *emitter, ct_dtype dtype) {
    static const char *const spellings[DTYPE_COUNT] = {
        [CT_I8] = "signed char",      [CT_I16] = "short",           [CT_I32] = "int",
        [CT_I64] = "__INT64_TYPE__",  [CT_U8] = "unsigned char",    [CT_U16] = "unsigned short",
        [CT_U32] = "unsigned",        [CT_U64] = "__UINT64_TYPE__", [CT_F16] = "unsigned short",
        [CT_BF16] = "unsigned short", [CT_F32] = "float",           [CT_F64] = "double"};
    if (dtype == CT_BOOL)
        return "_Bool";
    if (c_needs_declaring(emitter, dtype_name(dtype)))
        text_add(&emitter->file->declarations, "typedef %s %s;\n", spellings[dtype],
                 dtype_name(dtype));
    return dtype_name(dtype);
}

/* Signed integers of the same size: a true lane of bools has every bit set. */
static IrType mask_for(const Emitter *emitter, IrType type) {
    int64_t bytes = type.dtype == CT_BOOL ? emitter->function->mask_bytes : dtype_bytes(type.dtype);
    return ir_number(dtype_with(KIND_SIGNED, bytes), type.lanes);
}

const char *c_type(const Emitter *emitter, IrType type) {
    if (type.kind != IR_NUMBER)
        return type.kind == IR_POINTER ? "void *" : "void";
    if (type.lanes == 1)
        return element_type(emitter, type.dtype);
    if (type.dtype == CT_BOOL)
        type = mask_for(emitter, type);
    const char *element = element_type(emitter, type.dtype);
    const char *name = format_text("%sx%d", element, type.lanes);
    if (c_needs_declaring(emitter, name))
        text_add(&emitter->file->declarations,
                 "typedef %s %s __attribute__((vector_size(%d)));\n"
                 "typedef %s unaligned_%s __attribute__((aligned(1), may_alias));\n",
                 element, name, type.lanes * (int)dtype_bytes(type.dtype), name, name);
    return name;
}

/* Exact, and with no radix character for a locale to change. */
static const char *float_literal(double value, const char *suffix) {
    const char *sign = signbit(value) ? "-" : "";
    if (isnan(value))
        return format_text("__builtin_nan%s(\"\")", suffix);
    if (isinf(value))
        return format_text("(%s__builtin_inf%s())", sign, suffix);
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(value), &exponent), 53);
    int zeros = digits ? __builtin_ctzll(digits) : 53;
    return format_text("(%s0x%" PRIx64 "p%d%s)", sign, digits >> zeros, exponent - 53 + zeros,
                       suffix);
}

static const char *literal(const Emitter *emitter, ct_dtype dtype, Element value) {
    if (dtype_is(dtype, KIND_FLOAT))
        return float_literal(element_to_double(dtype, value), dtype == CT_F32 ? "f" : "");
    int64_t number = element_to_int(dtype, value);
    if (dtype == CT_BOOL)
        return number ? "1" : "0";
    if (number == INT64_MIN)
        return format_text("(%s)0x8000000000000000", element_type(emitter, dtype));
    return format_text("(%s)%" PRId64, element_type(emitter, dtype), number);
}

static const char *vector_of(const Emitter *emitter, IrType type, const char *const *lanes) {
    Text text = {0};
    for (int k = 0; k < type.lanes; k++)
        text_add(&text, "%s%s", k ? ", " : "", lanes[k]);
    return format_text("(%s){%s}", c_type(emitter, type), text.chars);
}

static const char *splat(const Emitter *emitter, IrType type, const char *value) {
    const char *name = format_text("splat_%s", c_type(emitter, type));
    if (c_needs_declaring(emitter, name)) {
        const char *lanes[MOST_LANES];
        for (int k = 0; k < MOST_LANES; k++)
            lanes[k] = "x";
        text_add(&emitter->file->declarations, "#define %s(x) (%s)\n", name,
                 vector_of(emitter, type, lanes));
    }
    return format_text("%s(%s%s)", name, type.dtype == CT_BOOL ? "-" : "", value);
}

const char *c_value(const Emitter *emitter, const IrInst *inst) {
    if (inst->opcode != IR_CONSTANT)
        return format_text("v%d", inst->id);
    const char *text = literal(emitter, inst->type.dtype, inst->constant);
    return inst->type.lanes == 1 ? text : splat(emitter, inst->type, text);
}

static const char *convert(const Emitter *emitter, const char *vector, IrType from, IrType to) {
    const char *widening = c_widening(emitter, from, to);
    if (widening)
        return format_text("%s(%s)", widening, vector);
    return from.dtype == to.dtype
               ? vector
               : format_text("__builtin_convertvector(%s, %s)", vector, c_type(emitter, to));
}

static const char *where(const Emitter *emitter, const IrInst *inst) {
    const char *condition = c_value(emitter, inst->operands[0]);
    const char *a = c_value(emitter, inst->operands[1]), *b = c_value(emitter, inst->operands[2]);
    if (inst->type.lanes == 1)
        return format_text("%s ? %s : %s", condition, a, b);
    IrType bits = mask_for(emitter, inst->type);
    const char *mask =
        convert(emitter, condition, mask_for(emitter, inst->operands[0]->type), bits);
    const char *as_bits = c_type(emitter, bits);
    return format_text("(%s)((%s & (%s)%s) | (~%s & (%s)%s))", c_type(emitter, inst->type), mask,
                       as_bits, a, mask, as_bits, b);
}

static const char *operator_applied(const Emitter *emitter, const IrInst *inst) {
    const ScalarRule *rule = &scalar_rules[inst->op];
    const char *a = c_value(emitter, inst->operands[0]);
    bool is_vector = inst->type.lanes > 1;
    if (rule->arity == 1) {
        bool inverts_bits = inst->op == OP_NOT && (is_vector || inst->type.dtype != CT_BOOL);
        return format_text("%s%s", inverts_bits ? "~" : rule->infix, a);
    }
    const IrInst *second = inst->operands[1];
    /* A scalar count selects the shift that takes an immediate. */
    bool shifts = inst->op == OP_C_LEFT_SHIFT || inst->op == OP_C_RIGHT_SHIFT;
    const char *b = shifts && second->opcode == IR_CONSTANT
                        ? literal(emitter, second->type.dtype, second->constant)
                        : c_value(emitter, second);
    if (rule->result != RESULT_BOOL || !is_vector)
        return format_text("%s %s %s", a, rule->infix, b);
    IrType bits = mask_for(emitter, second->type);
    return convert(emitter, format_text("(%s)(%s %s %s)", c_type(emitter, bits), a, rule->infix, b),
                   bits, mask_for(emitter, inst->type));
}

static const char *apply(const Emitter *emitter, const IrInst *inst) {
    const IrInst *first = inst->operands[0];
    const char *type = c_type(emitter, inst->type), *a = c_value(emitter, first);
    switch (inst->op) {
    case OP_WHERE:
        return where(emitter, inst);
    case OP_CAST:
        return inst->type.lanes > 1 ? convert(emitter, a, first->type, inst->type)
                                    : format_text("(%s)%s", type, a);
    case OP_BITS:
    case OP_FROM_BITS:
        return inst->type.lanes > 1 ? format_text("(%s)%s", type, a)
                                    : format_text("(union { %s from; %s to; }){%s}.to",
                                                  c_type(emitter, first->type), type, a);
    default:
        return scalar_rules[inst->op].infix ? operator_applied(emitter, inst)
                                            : c_math_call(emitter, inst);
    }
}

/* Lanes past the count repeat the first, so that they cause no slow special case. */
static const char *access_some_lanes(const Emitter *emitter, IrType type, bool is_load) {
    const char *vector = c_type(emitter, type), *element = element_type(emitter, type.dtype);
    const char *index = element_type(emitter, CT_I64);
    const char *name = format_text("%s_%s", is_load ? "load" : "store", vector);
    if (!c_needs_declaring(emitter, name))
        return name;
    Text *out = &emitter->file->declarations;
    text_add(out, "static __attribute__((noinline)) %s %s(%s *p, %s stride, %s n%s) {\n",
             is_load ? vector : "void", name, element, index, index,
             is_load ? "" : format_text(", %s v", vector));
    if (is_load)
        text_add(out,
                 "    if (stride == 1 && n >= %d) return *(unaligned_%s *)p;\n    %s v = %s;\n",
                 type.lanes, vector, vector, splat(emitter, type, "*p"));
    else
        text_add(out, "    if (stride == 1 && n >= %d) { *(unaligned_%s *)p = v; return; }\n",
                 type.lanes, vector);
    text_add(out, "    for (int k = 0; k < n && k < %d; k++) %s;\n}\n", type.lanes,
             is_load ? "v[k] = p[k * stride];\n    return v" : "p[k * stride] = v[k]");
    return name;
}

static const char *access(const Emitter *emitter, const IrInst *inst) {
    bool is_load = inst->opcode == IR_LOAD;
    IrType type = is_load ? inst->type : inst->operands[2]->type;
    const char *element =
        type.kind == IR_POINTER ? c_type(emitter, type) : element_type(emitter, type.dtype);
    const char *address =
        format_text("((%s *)%s + %s)", element, c_value(emitter, inst->operands[0]),
                    c_value(emitter, inst->operands[1]));
    const char *stored = is_load ? "" : c_value(emitter, inst->operands[2]);
    const IrInst *count = ir_lane_count(inst);
    if (type.lanes == 1)
        return format_text("*%s%s%s", address, is_load ? "" : " = ", stored);
    if (inst->stride == 1 && !count)
        return format_text("*(unaligned_%s *)%s%s%s", c_type(emitter, type), address,
                           is_load ? "" : " = ", stored);
    if (count && count->opcode != IR_CONSTANT)
        return format_text("%s(%s, %" PRId64 ", %s%s%s)", access_some_lanes(emitter, type, is_load),
                           address, inst->stride, c_value(emitter, count), is_load ? "" : ", ",
                           stored);
    int64_t used = count ? count->constant.i64 : type.lanes;
    const char *lanes[MOST_LANES];
    Text stores = {0};
    for (int k = 0; k < type.lanes; k++) {
        lanes[k] = format_text("%s[%" PRId64 "]", address, k < used ? k * inst->stride : 0);
        if (k < used && !is_load)
            text_add(&stores, "%s%s = %s[%d]", k ? ", " : "", lanes[k], stored, k);
    }
    return is_load ? vector_of(emitter, type, lanes) : stores.chars;
}

static const char *call(const Emitter *emitter, const IrInst *inst) {
    Text types = {0}, arguments = {0};
    for (int i = 0; i < inst->operand_count; i++) {
        text_add(&types, "%s%s", i ? ", " : "", c_type(emitter, inst->operands[i]->type));
        text_add(&arguments, "%s%s", i ? ", " : "", c_value(emitter, inst->operands[i]));
    }
    const char *result = c_type(emitter, inst->type);
    if (c_needs_declaring(emitter, inst->callee))
        text_add(&emitter->file->declarations, "%s %s(%s);\n", result, inst->callee,
                 types.length ? types.chars : "void");
    return format_text("%s(%s)", inst->callee, text_of(&arguments));
}

static const char *across_lanes(const Emitter *emitter, const IrInst *inst) {
    const char *operand = c_value(emitter, inst->operands[0]), *lanes[MOST_LANES];
    for (int k = 0; k < MOST_LANES; k++)
        lanes[k] = inst->opcode == IR_LANES ? format_text("%d", k)
                                            : format_text("%s[%d]", operand, k ^ inst->distance);
    if (inst->opcode == IR_SHUFFLE)
        return inst->type.lanes == 1 ? lanes[0] : vector_of(emitter, inst->type, lanes);
    IrType mask = mask_for(emitter, inst->type);
    return format_text("(%s)(%s < (%s)%s)", c_type(emitter, mask), vector_of(emitter, mask, lanes),
                       element_type(emitter, mask.dtype), operand);
}

const char *c_expression(const Emitter *emitter, const IrInst *inst) {
    switch (inst->opcode) {
    case IR_APPLY:
        return apply(emitter, inst);
    case IR_LOAD:
    case IR_STORE:
        return access(emitter, inst);
    case IR_CALL:
        return call(emitter, inst);
    case IR_SPLAT:
        return splat(emitter, inst->type, c_value(emitter, inst->operands[0]));
    default:
        return across_lanes(emitter, inst);
    }
}
