/* Math functions on scalars and vectors: by an instruction, by libmvec, or lane by lane. */
#include "loop/expression.h"

#include <string.h>

/* The mnemonic lacks its "ps" or "pd". The immediate of a rounding gives its direction. */
static const struct {
    const char *mnemonic, *avx512_mnemonic, *operands;
    ScalarOp op;
} instructions[] = {{"vsqrt", "vsqrt", "%1, %0", OP_SQRT},
                    {"vmax", "vmax", "%2, %1, %0", OP_LARGER},
                    {"vmin", "vmin", "%2, %1, %0", OP_SMALLER},
                    {"vround", "vrndscale", "$8, %1, %0", OP_RINT},
                    {"vround", "vrndscale", "$9, %1, %0", OP_FLOOR},
                    {"vround", "vrndscale", "$10, %1, %0", OP_CEIL},
                    {"vround", "vrndscale", "$11, %1, %0", OP_TRUNC}};

/* As of glibc 2.35. */
static const char in_libmvec[] =
    " acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp"
    " exp2 expm1 hypot log log10 log1p log2 pow sin sinh tan tanh ";

typedef struct {
    const Emitter *emitter;
    ScalarOp op;
    IrType type;
    const char *vector;    /* the type's name */
    const char *arguments; /* "a, b" */
    const char *parameters;
    int bytes;
    bool single;
} Helper;

static const char *scalar_function(const Emitter *emitter, ScalarOp op, ct_dtype dtype) {
    const ScalarRule *rule = &scalar_rules[op];
    if (!rule->source)
        return format_text("__builtin_%s%s", rule->libm, dtype == CT_F32 ? "f" : "");
    const char *name = format_text("%s_scalar", rule->name);
    if (c_needs_declaring(emitter, name))
        text_add(&emitter->file->declarations,
                 "#define self %s\nstatic double self(double a%s) {\n    %s\n}\n#undef self\n",
                 name, rule->arity == 2 ? ", double b" : "", rule->source);
    return name;
}

static const char *by_instruction(const Helper *helper) {
    bool wide = helper->emitter->function->target->vector_bytes == 64;
    char place = wide ? 'v' : 'x';
    for (int i = 0; i < COUNT_OF(instructions); i++)
        if (instructions[i].op == helper->op)
            return format_text(
                "    %s y;\n    __asm__(\"%sp%c %s\" : \"=%c\"(y) : \"%c\"(a)%s);\n    return y;\n",
                helper->vector, wide ? instructions[i].avx512_mnemonic : instructions[i].mnemonic,
                helper->single ? 's' : 'd', instructions[i].operands, place, place,
                scalar_rules[helper->op].arity == 2 ? format_text(", \"%c\"(b)", place) : "");
    if (helper->op != OP_FMA)
        return NULL;
    return format_text("#if __has_builtin(__builtin_elementwise_fma)\n"
                       "    return __builtin_elementwise_fma(a, b, c);\n"
                       "#else\n    return __builtin_ia32_vfmaddp%c%s;\n#endif\n",
                       helper->single ? 's' : 'd',
                       helper->bytes == 16   ? "(a, b, c)"
                       : helper->bytes == 32 ? "256(a, b, c)"
                                             : "512_mask(a, b, c, -1, 4)");
}

/* The names follow x86-64's vector function ABI. */
static const char *by_libmvec(const Helper *helper) {
    const ScalarRule *rule = &scalar_rules[helper->op];
    if (!rule->libm || helper->bytes < 16 || !strstr(in_libmvec, format_text(" %s ", rule->libm)))
        return NULL;
    const char *symbol =
        format_text("_ZGV%cN%d%.*s_%s%s", "bde"[helper->bytes / 32], helper -> type.lanes,
                    rule->arity, "vvv", rule->libm, helper->single ? "f" : "");
    text_add(&helper->emitter->file->declarations, "%s %s(%s) __attribute__((const));\n",
             helper->vector, symbol, helper->parameters);
    return format_text("    return %s(%s);\n", symbol, helper->arguments);
}

static const char *lane_by_lane(const Helper *helper) {
    Text lanes = {0};
    for (int k = 0; k < helper->type.lanes; k++) {
        text_add(&lanes, "%s%s(", k ? ", " : "",
                 scalar_function(helper->emitter, helper->op, helper->type.dtype));
        for (int i = 0; i < scalar_rules[helper->op].arity; i++)
            text_add(&lanes, "%s%c[%d]", i ? ", " : "", 'a' + i, k);
        text_add(&lanes, ")");
    }
    return format_text("    return (%s){%s};\n", helper->vector, lanes.chars);
}

static const char *vector_function(const Emitter *emitter, ScalarOp op, IrType type) {
    const char *vector = c_type(emitter, type);
    const char *name = format_text("%s_%s", scalar_rules[op].name, vector);
    if (!c_needs_declaring(emitter, name))
        return name;
    Text arguments = {0}, parameters = {0};
    for (int i = 0; i < scalar_rules[op].arity; i++) {
        text_add(&arguments, "%s%c", i ? ", " : "", 'a' + i);
        text_add(&parameters, "%s%s %c", i ? ", " : "", vector, 'a' + i);
    }
    Helper helper = {.emitter = emitter,
                     .op = op,
                     .type = type,
                     .vector = vector,
                     .arguments = arguments.chars,
                     .parameters = parameters.chars,
                     .bytes = type.lanes * (int)dtype_bytes(type.dtype),
                     .single = type.dtype == CT_F32};
    const Target *target = emitter->function->target;
    const char *body = target->has_avx ? by_instruction(&helper) : NULL;
    if (!body && target->has_libmvec)
        body = by_libmvec(&helper);
    if (!body)
        body = lane_by_lane(&helper);
    text_add(&emitter->file->declarations, "static inline %s %s(%s) {\n%s}\n", vector, name,
             parameters.chars, body);
    return name;
}

const char *c_math_call(const Emitter *emitter, const IrInst *inst) {
    Text arguments = {0};
    for (int i = 0; i < inst->operand_count; i++)
        text_add(&arguments, "%s%s", i ? ", " : "", c_value(emitter, inst->operands[i]));
    return format_text("%s(%s)",
                       inst->type.lanes > 1 ? vector_function(emitter, inst->op, inst->type)
                                            : scalar_function(emitter, inst->op, inst->type.dtype),
                       arguments.chars);
}
