#include "cdiff/core/maths.h"

#include <math.h>

const char *op_function(ScalarOp op) {
    switch (op) {
    case OP_FMAX:
    case OP_FMIN:
    case OP_LGAMMA:
    case OP_J0:
    case OP_J1:
    case OP_Y0:
    case OP_Y1:
        return scalar_rules[op].name;
    case OP_BESSEL_J:
        return "jn";
    case OP_BESSEL_Y:
        return "yn";
    case OP_CHAIN:
        return "cotan_chain";
    case OP_POLYGAMMA:
        return "cotan_polygamma";
    default:
        return scalar_rules[op].libm;
    }
}

ScalarOp op_of_function(const char *name) {
    ScalarOp op = 0;
    while (op < OP_COUNT && !(op_function(op) && same_text(op_function(op), name)))
        op++;
    return op;
}

bool op_is_holomorphic(ScalarOp op) {
    return op < OP_COUNT && op_function(op) &&
           is_listed(
               " exp log sqrt pow sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh ",
               op_function(op));
}

/* What a formula's values are made in. */
typedef struct {
    IrFunction *f;
    const CType *real;
} Site;

static void *real_literal(void *context, ct_dtype dtype, double value) {
    const Site *site = context;
    return dtype == CT_BOOL ? build_integer(site->f, &c_bool, value != 0)
                            : build_real(site->f, site->real, value);
}

static void *real_apply(void *context, ScalarOp op, void *const *operands) {
    return build_math(((Site *)context)->f, op,
                      (IrInst *[]){operands[0], operands[1], operands[2]});
}

static ct_dtype real_dtype(const void *value) { return ((const IrInst *)value)->type.dtype; }

static IrInst *expand_real(IrFunction *f, const ParsedFormula *formula, ScalarOp op,
                           IrInst *const *operands, IrInst *result) {
    void *inputs[FORMULA_INPUTS] = {[MOST_OPERANDS] = result};
    for (int i = 0; i < scalar_rules[op].arity; i++)
        inputs[i] = operands[i];
    Algebra algebra = {real_apply, real_literal, real_dtype,
                       &(Site){f, operands[typed_operand(op)]->c_type}};
    return formula_expand(formula, &algebra, CT_F64, inputs);
}

IrInst *build_math(IrFunction *f, ScalarOp op, IrInst *const *operands) {
    if (op == OP_WHERE)
        return build_select(f, operands[0], operands[1], operands[2]);
    if (!op_function(op) && !scalar_rules[op].infix)
        return expand_real(f, value_formula(op, CT_F64), op, operands, NULL);
    if (op == OP_FMA) {
        IrInst *inst = build(f, IR_APPLY, operands[0]->c_type, 3, operands);
        inst->op = op;
        return inst;
    }
    return build_op(f, op, operands[0], scalar_rules[op].arity == 2 ? operands[1] : NULL);
}

/* A missing part is zero. */
static IrInst *combine(IrFunction *f, ScalarOp op, IrInst *a, IrInst *b) {
    if (a && b)
        return build_op(f, op, a, b);
    if (op != OP_ADD && op != OP_SUB)
        return NULL;
    return a || !b ? a : op == OP_ADD ? b : build_op(f, OP_NEG, b, NULL);
}

static Complex by_library(IrFunction *f, ScalarOp op, Complex z, Complex w) {
    IrInst *zero = build_zero(f, z.re->c_type), *parts[2];
    IrInst *operands[] = {z.re, z.im ? z.im : zero, w.re, w.im ? w.im : zero};
    for (int i = 0; i < 2; i++) {
        parts[i] = build(f, IR_COMPLEX, z.re->c_type, 2 * scalar_rules[op].arity, operands);
        parts[i]->op = op;
        parts[i]->position = i;
    }
    return (Complex){parts[0], parts[1]};
}

Complex build_complex_op(IrFunction *f, ScalarOp op, Complex z, Complex w) {
    switch (op) {
    case OP_NEG:
        return (Complex){combine(f, OP_SUB, NULL, z.re), combine(f, OP_SUB, NULL, z.im)};
    case OP_ADD:
    case OP_SUB:
        return (Complex){combine(f, op, z.re, w.re), combine(f, op, z.im, w.im)};
    case OP_MUL:
    case OP_CHAIN:
        return (Complex){
            combine(f, OP_SUB, combine(f, op, z.re, w.re), combine(f, op, z.im, w.im)),
            combine(f, OP_ADD, combine(f, op, z.re, w.im), combine(f, op, z.im, w.re))};
    case OP_RSQRT:
        return build_complex_op(f, OP_DIV, (Complex){build_real(f, z.re->c_type, 1), NULL},
                                by_library(f, OP_SQRT, z, z));
    case OP_HYPOT: {
        Complex first = build_complex_op(f, OP_MUL, z, z),
                second = build_complex_op(f, OP_MUL, w, w);
        Complex sum = {build_op(f, OP_ADD, first.re, second.re),
                       combine(f, OP_ADD, first.im, second.im)};
        return by_library(f, OP_SQRT, sum, sum);
    }
    default:
        if (op == OP_DIV && !w.im)
            return (Complex){combine(f, op, z.re, w.re), combine(f, op, z.im, w.re)};
        return by_library(f, op, z, w);
    }
}

static void *boxed(Complex z) { return SCRATCH_COPY(Complex, &z, 1); }

static void *complex_apply(void *context, ScalarOp op, void *const *operands) {
    const Complex *z = operands[0], *w = operands[1] ? operands[1] : z;
    return boxed(build_complex_op(((Site *)context)->f, op, *z, *w));
}

static void *complex_literal(void *context, ct_dtype dtype, double value) {
    return boxed((Complex){real_literal(context, dtype, value), NULL});
}

static ct_dtype complex_dtype(const void *value) {
    return real_dtype(((const Complex *)value)->re);
}

/* By Cauchy and Riemann's equations, from the table's formula applied to complex numbers. */
static IrInst *complex_partial(IrFunction *f, const IrInst *inst, int operand,
                               IrInst *const *operands) {
    Complex z = {operands[0], operands[1]}, w = z;
    if (inst->operand_count == 4)
        w = (Complex){operands[2], operands[3]};
    Algebra algebra = {complex_apply, complex_literal, complex_dtype, &(Site){f, inst->c_type}};
    void *inputs[] = {boxed(z), boxed(w), NULL, boxed(by_library(f, inst->op, z, w))};
    const Complex *slope =
        formula_expand(partial_formula(inst->op, operand / 2), &algebra, CT_F64, inputs);
    if (operand % 2 == inst->position)
        return slope->re;
    return inst->position ? slope->im : build_op(f, OP_NEG, slope->im, NULL);
}

bool has_partial(const IrInst *inst, int operand) {
    if (!is_real(inst) || !is_real(inst->operands[operand]))
        return false;
    if (inst->opcode == IR_APPLY)
        return scalar_rules[inst->op].partials[operand] != NULL;
    return inst->opcode == IR_COMPLEX || inst->opcode == IR_RESULT ||
           (inst->opcode == IR_LINEAR && operand % 2 == 1);
}

static IrInst *as_tangent(IrInst *inst) {
    inst->flags |= IR_TANGENT;
    return inst;
}

IrInst *add_tangents(IrFunction *f, IrInst *a, IrInst *b) {
    return as_tangent(build_op(f, OP_ADD, a, b));
}

IrInst *times_partial(IrFunction *f, const IrInst *inst, int operand, IrInst *const *operands,
                      IrInst *result, IrInst *change) {
    if (inst->opcode == IR_RESULT || is_cast(inst))
        return change;
    IrInst *partial =
        inst->opcode == IR_LINEAR ? operands[operand + 1]
        : inst->opcode == IR_COMPLEX
            ? complex_partial(f, inst, operand, operands)
            : expand_real(f, partial_formula(inst->op, operand), inst->op, operands, result);
    if (partial->c_type == &c_bool)
        return as_tangent(build_select(f, partial, change, build_zero(f, change->c_type)));
    change = build_cast(f, change, partial->c_type);
    double known = is_constant(partial) ? partial->constant.f64 : 0;
    if (fabs(known) == 1)
        return known > 0 ? change : as_tangent(build_op(f, OP_NEG, change, NULL));
    return as_tangent(
        build_op(f, known != 0 && isfinite(known) ? OP_MUL : OP_CHAIN, partial, change));
}
