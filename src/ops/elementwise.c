#include "ops/elementwise.h"

#include "ops/complex.h"

typedef struct {
    LeafOp op;
    int variant, count;
} Mapped;

static Array convert(Value *const *operands, int dtype) {
    return operand_as(operands[0], (ct_dtype)dtype);
}

/* A step such as x - 0.1 * gradient must not turn frozen integers into floats. */
static Array keeping_dtype(const Mapped *mapped, Value *const *leaves, int frozen) {
    Array result = mapped->op(leaves, mapped->variant), original = array_of(leaves[frozen]);
    if (mapped->op == convert || dtype_is(array_dtype(original), KIND_INEXACT) ||
        !dtype_is(array_dtype(result), KIND_REAL))
        return result;
    Value *wide[MOST_TREE_OPERANDS] = {0};
    for (int k = 0; k < mapped->count; k++)
        wide[k] = k == frozen ? array_value(array_cast(original, CT_F64)) : leaves[k];
    return array_cast(mapped->op(wide, mapped->variant), array_dtype(original));
}

static Value *apply_to_leaves(void *context, Value *const *leaves, const bool *inside) {
    const Mapped *mapped = context;
    int passed = -1, computed = -1, frozen = -1;
    for (int k = mapped->count - 1; k >= 0; k--) {
        if (inside[k] && is_array(leaves[k])) {
            computed = k;
            frozen = array_of(leaves[k]).frozen ? k : frozen;
        } else if (inside[k]) {
            passed = k;
        }
    }
    if (passed >= 0 && computed < 0)
        return leaves[passed];
    Array result =
        frozen < 0 ? mapped->op(leaves, mapped->variant) : keeping_dtype(mapped, leaves, frozen);
    result.frozen = frozen >= 0;
    return array_value(result);
}

Value *over_trees(LeafOp op, int variant, int count, const ct_val *operands) {
    Value *values[MOST_TREE_OPERANDS] = {0};
    for (int k = 0; k < count; k++)
        values[k] = value_of(operands[k]);
    return tree_zip(count, values, apply_to_leaves, &(Mapped){op, variant, count});
}

static ct_dtype dtype_for(ScalarOp op, int count, Value *const *operands) {
    const ScalarRule *rule = &scalar_rules[op];
    ct_dtype dtype = common_dtype(count, operands);
    if (dtype_is(dtype, rule->kinds) ||
        (dtype_is(dtype, KIND_INEXACT) && (rule->kinds & KIND_FLOAT)))
        return dtype;
    if (rule->kinds == KIND_FLOAT)
        return is_number(operands[0]) && is_number(operands[count - 1]) ? CT_F64 : CT_F32;
    if (dtype == CT_BOOL && rule->result == RESULT_BOOL)
        return CT_U8;
    fail("got %s, for which it is not defined; convert to %s with ct_cast", dtype_name(dtype),
         rule->kinds & KIND_FLOAT ? "a number type" : "an integer type");
}

Array apply_rule(Value *const *operands, int variant) {
    ScalarOp op = (ScalarOp)variant;
    int first = typed_operand(op), arity = scalar_rules[op].arity;
    ct_dtype dtype = dtype_for(op, arity - first, operands + first);
    Array arrays[MOST_OPERANDS] = {0};
    for (int k = 0; k < arity; k++)
        arrays[k] = op == OP_WHERE ? operand_as(operands[k], k < first ? CT_BOOL : dtype)
                                   : operand_within(operands[k], dtype);
    if (op != OP_WHERE && dtype_is(dtype, KIND_COMPLEX))
        return complex_op(op, arrays[0], arrays[1]);
    Array result = real_array(map(op, arrays[0].real, arrays[1].real, arrays[2].real));
    if (arrays[2].imaginary)
        result.imaginary = where(arrays[0].real, arrays[1].imaginary, arrays[2].imaginary);
    return result;
}

/* By squaring, over the exponent's bits. A negative exponent gives the truncated reciprocal. */
static Node *integer_power(Node *base, Node *exponent) {
    static FormulaSlot step, finish;
    double known;
    int bits = 8 * (int)dtype_bytes(base->dtype);
    if (is_uniform(exponent, &known) && known < 0)
        fail("an integer cannot be raised to %g; cast the base to a floating dtype", known);
    if (is_uniform(exponent, &known) && known < 1 << 30)
        bits = MIN(bits, 32 - __builtin_clz((unsigned)known | 1));
    Node *result = constant(base->dtype, 1), *square = base;
    for (int bit = 0; bit < bits; bit++, square = unary(OP_SQUARE, square))
        result = map_formula(&step, "(c & 1) != 0 ? a * b : a", result, square,
                             with_number(OP_RIGHT_SHIFT, exponent, bit), NULL);
    return map_formula(&finish, "(b < 0) & (abs(a) != 1) ? 0 : y", base, exponent, NULL, result);
}

static Array power(Value *const *operands, int variant) {
    ct_dtype dtype = common_dtype(2, operands);
    if (!dtype_is(dtype, KIND_INTEGER))
        return apply_rule(operands, variant);
    return real_array(
        integer_power(operand_as(operands[0], dtype).real, operand_as(operands[1], dtype).real));
}

static Value *truth_of(const Value *operand) {
    return array_value(array_cast(array_of(operand), CT_BOOL));
}

static Array logical(Value *const *operands, int op) {
    return apply_rule(
        (Value *[]){truth_of(operands[0]), op == OP_NOT ? NULL : truth_of(operands[1])}, op);
}

static Array choose(Value *const *operands, int op) {
    return apply_rule((Value *[]){truth_of(operands[0]), operands[1], operands[2]}, op);
}

static Array clip(Value *const *operands, int unused) {
    (void)unused;
    Value *value = array_value(operand_as(operands[0], common_dtype(3, operands)));
    Value *raised = array_value(apply_rule((Value *[]){value, operands[1]}, OP_MAXIMUM));
    return apply_rule((Value *[]){raised, operands[2]}, OP_MINIMUM);
}

static Array stop(Value *const *operands, int unused) {
    (void)unused;
    Array array = array_of(operands[0]);
    EACH_PART (array, part)
        *part = stop_gradient(*part);
    return array;
}

static Array make_complex(Value *const *operands, int unused) {
    (void)unused;
    ct_dtype dtype = working_dtype(common_dtype(2, operands));
    Node *real = only_real(operand_as(operands[0], dtype)),
         *imaginary = operand_as(operands[1], dtype).real;
    Shape shape = shape_broadcast(real->shape, imaginary->shape);
    return complex_array(broadcast_to(real, shape), broadcast_to(imaginary, shape));
}

enum { REAL, IMAGINARY, CONJUGATE, ANGLE };

static Array from_parts(Value *const *operands, int wanted) {
    Array z = array_of(operands[0]);
    if (wanted == REAL || wanted == CONJUGATE)
        return complex_array(z.real, wanted == CONJUGATE && z.imaginary ? unary(OP_NEG, z.imaginary)
                                                                        : NULL);
    Node *imaginary = z.imaginary ? z.imaginary : zeros(z.real->dtype, z.real->shape);
    if (wanted == IMAGINARY)
        return real_array(imaginary);
    return apply_rule((Value *[]){node_value(imaginary), node_value(z.real)}, OP_ARCTAN2);
}

/* Each public rule is a function of its own name. */
#define PUBLIC_1(name, op) UNARY_OP(name, apply_rule, op)
#define PUBLIC_2(name, op) BINARY_OP(name, apply_rule, op)
#define RULE(id, name, arity, ...) PUBLIC_##arity(name, OP_##id)
#define PRIVATE_RULE(...)
#include "scalar/rules.def"

BINARY_OP(complex, make_complex, 0)
UNARY_OP(real, from_parts, REAL)
UNARY_OP(imag, from_parts, IMAGINARY)
UNARY_OP(conjugate, from_parts, CONJUGATE)
UNARY_OP(angle, from_parts, ANGLE)
BINARY_OP(pow, power, OP_POW)
UNARY_OP(round, apply_rule, OP_RINT)
BINARY_OP(logical_and, logical, OP_AND)
BINARY_OP(logical_or, logical, OP_OR)
BINARY_OP(logical_xor, logical, OP_XOR)
UNARY_OP(logical_not, logical, OP_NOT)
UNARY_OP(stop_gradient, stop, 0)

ct_val ct_where(ct_val condition, ct_val a, ct_val b) {
    RETURN_VALUE(over_trees(choose, OP_WHERE, 3, (ct_val[]){condition, a, b}));
}

ct_val ct_clip(ct_val v, ct_val low, ct_val high) {
    RETURN_VALUE(over_trees(clip, 0, 3, (ct_val[]){v, low, high}));
}

ct_val ct_cast(ct_val v, ct_dtype dtype) {
    RETURN_VALUE(over_trees(convert, (int)checked_dtype(dtype), 1, &v));
}
