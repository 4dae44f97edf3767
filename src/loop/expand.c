/* ir_expand, and the math functions that are generated inline. */
#include "loop/passes.h"

/* With k = round(x / ln 2), whose integer lies in the low bits of `m`, e^x = 2^k (1 + e). The
 * polynomial is a minimax fit on |r| < ln 2 / 2. */
#define SPLIT_EXPONENT \
    "m = x * 1.442695041 + 12582912; k = m - 12582912;" \
    "r = k * -1.428606765e-6 + (k * -0.693145751953125 + x);" \
    "p = (((0.00138825102 * r + 0.00836658042) * r + 0.0416672018) * r + 0.166665432) * r + 0.5;" \
    "e = p * (r * r) + r;"

/* With u = 2^k (1 + f) and 1 + f between sqrt(1/2) and sqrt(2), log u = k ln 2 + f + p. */
#define SPLIT_LOGARITHM \
    "i = (bits(u) - 1060439283) >> 23; f = from_bits(bits(u) - (i << 23)) - 1;" \
    "k = from_bits(i + 1262485504) - 12582912; g = f * f;" \
    "p = ((0.0870043888 * f - 0.142674918) * f + 0.14914769) * f - 0.165775842;" \
    "p = ((((p * f + 0.199630637) * f - 0.25001337) * f + 0.333339107) * f - 0.5) * g;"

/* Formulas that beat a call: it would spill every vector register. All are within 3 ulp. */
static const struct {
    ScalarOp op;
    bool f32_only;
    const char *text;
} inline_formulas[] = {
    {OP_ABS, false, "from_bits(bits(a) & !bits(-0.0))"},
    {OP_COPYSIGN, false, "from_bits(bits(abs(a)) | bits(b) & bits(-0.0))"},
    /* Setting every bit makes a NaN in one instruction, where keeping it takes a blend. */
    {OP_MAXIMUM, false, "from_bits(isnan(a) ? !bits(0) : bits(larger(a, b)))"},
    {OP_MINIMUM, false, "from_bits(isnan(a) ? !bits(0) : bits(smaller(a, b)))"},
    /* Scaling in two steps reaches subnormals and infinity. */
    {OP_EXP, true,
     "x = smaller(89, larger(-104, a));" SPLIT_EXPONENT "i = bits(m) << 23; h = bits(m) >> 1 << 23;"
     "s = from_bits(h + 1065353216); (e * s + s) * from_bits(i - h + 1065353216)"},
    {OP_TANH, true,
     "x = smaller(20, 2 * abs(a));" SPLIT_EXPONENT "s = from_bits((bits(m) << 23) + 1065353216);"
     "t = e * s + (s - 1); from_bits(bits(t / (t + 2)) | bits(a) & bits(-0.0))"},
    {OP_LOG, true,
     "tiny = a < 1.17549435e-38; u = tiny ? a * 16777216 : a;" SPLIT_LOGARITHM
     "v = (tiny ? k - 24 : k) * 0.6931471806 + (f + p);"
     "(a > 0) & (a < inf) ? v : a == 0 ? -inf : a < 0 ? nan : a"},
    /* The quotient restores what rounding 1 + a lost. */
    {OP_LOG1P, true,
     "u = 1 + a;" SPLIT_LOGARITHM "v = k * 0.6931471806 + (f + (p + (a - (u - 1)) / u));"
     "(u > 0) & (u < inf) ? v : u == 0 ? -inf : u < 0 ? nan : a"},
};

static const ParsedFormula *formula_for(const Target *target, ScalarOp op, IrType type) {
    ct_dtype dtype = type.dtype;
    static FormulaSlot slots[COUNT_OF(inline_formulas)];
    if (dtype_is(dtype, KIND_FLOAT)) {
        if ((op == OP_LARGER || op == OP_SMALLER) && target->has_avx && type.lanes > 1)
            return NULL;
        for (int i = 0; i < COUNT_OF(inline_formulas); i++)
            if (inline_formulas[i].op == op && (dtype == CT_F32 || !inline_formulas[i].f32_only))
                return formula_parsed(&slots[i], inline_formulas[i].text);
    }
    return value_formula(op, dtype);
}

typedef struct {
    bool before_vectors, changed;
} Expansion;

static bool expand_inst(IrFunction *function, IrInst *inst, void *context) {
    Expansion *expansion = context;
    if (inst->opcode != IR_APPLY)
        return true;
    bool reduces = op_reduces(inst->op) && inst->operands[0]->opcode == IR_MERGE;
    if (expansion->before_vectors && (reduces || inst->op == OP_LARGER || inst->op == OP_SMALLER))
        return true;
    IrType type = inst->operands[typed_operand(inst->op)]->type;
    const ParsedFormula *formula = formula_for(function->target, inst->op, type);
    if (!formula)
        return true;
    IrInst *inputs[FORMULA_INPUTS] = {0};
    for (int i = 0; i < inst->operand_count; i++)
        inputs[i] = inst->operands[i];
    inst->replacement = ir_formula(function, formula, type, inputs);
    expansion->changed = true;
    return false;
}

void ir_expand(IrFunction *function, bool before_vectors) {
    for (Expansion expansion = {before_vectors, true}; expansion.changed;) {
        expansion.changed = false;
        ir_rewrite(function, expand_inst, &expansion);
    }
}
