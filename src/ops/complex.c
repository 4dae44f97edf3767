#include "ops/complex.h"

#include "graph/primitives.h"

#include <math.h>

/* Branches, not abs, so that the derivative is right on the axes too. */
#define ROOT \
    "p = a >= 0; s = copysign(1, b); t = sqrt(0.5 * hypot(a, b) + 0.5 * (p ? a : -a));" \
    "u = t == 0 ? b : 0.5 * b / t;"
#define TANGENTS "t = tanh(a); u = tan(b); d = 1 + square(t * u);"

/* For z = a + ib. An op that gives a real has no second formula. */
static const struct {
    ScalarOp op;
    const char *parts[2];
} formulas[] = {
    {OP_NEG, {"-a", "-b"}},
    {OP_SQUARE, {"(a - b) * (a + b)", "2 * a * b"}},
    {OP_ABS, {"hypot(a, b)"}},
    {OP_SIGN, {"h = hypot(a, b); h == 0 ? 0 : a / h", "h = hypot(a, b); h == 0 ? 0 : b / h"}},
    {OP_SQRT, {ROOT "p ? t : u * s", ROOT "p ? u : t * s"}},
    {OP_EXP, {"exp(a) * cos(b)", "chain(exp(a), sin(b))"}},
    {OP_EXPM1, {"expm1(a) * cos(b) - 2 * square(sin(0.5 * b))", "chain(exp(a), sin(b))"}},
    {OP_LOG, {"log(hypot(a, b))", "arctan2(b, a)"}},
    {OP_LOG1P,
     {"hypot(a, b) < 0.5 ? 0.5 * log1p(a * (2 + a) + b * b) : log(hypot(1 + a, b))",
      "arctan2(b, 1 + a)"}},
    {OP_SINH, {"sinh(a) * cos(b)", "chain(cosh(a), sin(b))"}},
    {OP_COSH, {"cosh(a) * cos(b)", "chain(sinh(a), sin(b))"}},
    {OP_TANH, {TANGENTS "t * (1 + u * u) / d", TANGENTS "u * (1 - t * t) / d"}},
    {OP_ISNAN, {"isnan(a) | isnan(b)"}},
    {OP_ISINF, {"isinf(a) | isinf(b)"}},
    {OP_ISFINITE, {"isfinite(a) & isfinite(b)"}},
};

static Array of(ScalarOp op, Array z) { return complex_op(op, z, (Array){0}); }
static Node *multiply(Node *a, Node *b) { return binary(OP_MUL, a, b); }
static Array times_i(Array z) { return complex_array(unary(OP_NEG, z.imaginary), z.real); }
static Array over_i(Array z) { return complex_array(z.imaginary, unary(OP_NEG, z.real)); }

static Array number_like(Array z, double value) {
    return real_array(constant(z.real->dtype, value));
}
static Array scaled(Array z, double factor) {
    return complex_op(OP_MUL, z, number_like(z, factor));
}
static Array plus(Array z, double term) { return complex_op(OP_ADD, z, number_like(z, term)); }

static Array with_both_parts(Array z) {
    return complex_array(z.real, z.imaginary ? z.imaginary : zeros(z.real->dtype, z.real->shape));
}

Array complex_product(Node *(*product)(Node *a, Node *b), Array z, Array w) {
    Node *real = product(z.real, w.real);
    if (z.imaginary && w.imaginary)
        real = binary(OP_SUB, real, product(z.imaginary, w.imaginary));
    return complex_array(real, sum_of(w.imaginary ? product(z.real, w.imaginary) : NULL,
                                      z.imaginary ? product(z.imaginary, w.real) : NULL));
}

static Array add(Array z, Array w) {
    Node *real = binary(OP_ADD, z.real, w.real);
    return complex_array(real, broadcast_to(sum_of(z.imaginary, w.imaginary), real->shape));
}

/* Scaling by a constant changes neither the quotient nor its derivatives, and avoids overflow. */
static Array divide(Array z, Array w) {
    Node *divisor = w.real;
    if (w.imaginary) {
        Node *scale =
            stop_gradient(binary(OP_MAXIMUM, unary(OP_ABS, w.real), unary(OP_ABS, w.imaginary)));
        Node *c = binary(OP_DIV, w.real, scale), *d = binary(OP_DIV, w.imaginary, scale);
        z = complex_product(multiply, z, complex_array(c, unary(OP_NEG, d)));
        divisor = binary(OP_ADD, multiply(w.real, c), multiply(w.imaginary, d));
    }
    return complex_array(binary(OP_DIV, z.real, divisor), binary(OP_DIV, z.imaginary, divisor));
}

static Node *equal(Array z, Array w) {
    z = with_both_parts(z), w = with_both_parts(w);
    return binary(OP_AND, binary(OP_EQUAL, z.real, w.real),
                  binary(OP_EQUAL, z.imaginary, w.imaginary));
}

static Array choose(Node *condition, Array z, Array w) {
    z = with_both_parts(z), w = with_both_parts(w);
    return complex_array(where(condition, z.real, w.real),
                         where(condition, z.imaginary, w.imaginary));
}

static Array whole_power(Array z, int exponent) {
    if (exponent < 0)
        return of(OP_RECIPROCAL, whole_power(z, -exponent));
    if (exponent < 2)
        return exponent ? z
                        : with_both_parts(
                              real_array(broadcast_to(number_like(z, 1).real, z.real->shape)));
    Array even = of(OP_SQUARE, whole_power(z, exponent / 2));
    return exponent % 2 ? complex_op(OP_MUL, even, z) : even;
}

static Array power(Array z, Array w) {
    double exponent;
    z = with_both_parts(z);
    if (!w.imaginary && w.real->shape.rank == 0 && is_uniform(w.real, &exponent) &&
        fabs(exponent) <= 1024 && exponent == floor(exponent))
        return whole_power(z, (int)exponent);
    /* The logarithm fails at 0, where only the first few powers have a derivative. */
    Array at_zero =
        choose(with_number(OP_GREATER, w.real, 0), number_like(z, 0), number_like(z, NAN));
    for (int n = 0; n <= 2; n++)
        at_zero = choose(equal(w, number_like(z, n)), whole_power(z, n), at_zero);
    return choose(equal(z, number_like(z, 0)), at_zero,
                  of(OP_EXP, complex_op(OP_MUL, w, of(OP_LOG, z))));
}

/* Kahan's forms, which keep the branch cuts and small arguments right. */
static Array inverse_sine_or_cosine(ScalarOp op, Array z) {
    static FormulaSlot sum_slot, difference_slot, cross_slot;
    Array s = of(OP_SQRT, op == OP_ARCCOSH ? plus(z, -1) : plus(of(OP_NEG, z), 1)),
          t = of(OP_SQRT, plus(z, 1));
    if (op == OP_ARCCOSH)
        return complex_array(map_formula(&sum_slot, "arcsinh(a * c + b * y)", s.real, s.imaginary,
                                         t.real, t.imaginary),
                             with_number(OP_MUL, binary(OP_ARCTAN2, s.imaginary, t.real), 2));
    Node *cross = map_formula(&cross_slot, "arcsinh(a * y - b * c)", s.real, s.imaginary, t.real,
                              t.imaginary);
    if (op == OP_ARCCOS)
        return complex_array(with_number(OP_MUL, binary(OP_ARCTAN2, s.real, t.real), 2),
                             unary(OP_NEG, cross));
    Node *cosine =
        map_formula(&difference_slot, "a * c - b * y", s.real, s.imaginary, t.real, t.imaginary);
    return complex_array(binary(OP_ARCTAN2, z.real, cosine), cross);
}

static Array by_formula(ScalarOp op, Array z) {
    static FormulaSlot slots[COUNT_OF(formulas)][2];
    for (int i = 0; i < COUNT_OF(formulas); i++) {
        if (formulas[i].op != op)
            continue;
        Array result = {0};
        for (int p = 0; p < 2 && formulas[i].parts[p]; p++)
            result.parts[p] =
                map_formula(&slots[i][p], formulas[i].parts[p], z.real, z.imaginary, NULL, NULL);
        return result;
    }
    fail("got a complex array, for which it is not defined; take ct_real, ct_imag or ct_abs first");
}

Array complex_op(ScalarOp op, Array z, Array w) {
    switch (op) {
    case OP_ADD:
        return add(z, w);
    case OP_SUB:
        return add(z, w.imaginary ? of(OP_NEG, w) : real_array(unary(OP_NEG, w.real)));
    case OP_MUL:
        return complex_product(multiply, z, w);
    case OP_DIV:
        return divide(z, w);
    case OP_POW:
        return power(z, w);
    case OP_EQUAL:
        return real_array(equal(z, w));
    case OP_NOT_EQUAL:
        return real_array(unary(OP_NOT, equal(z, w)));
    case OP_RECIPROCAL:
        return divide(number_like(z, 1), z);
    case OP_RSQRT:
        return of(OP_RECIPROCAL, of(OP_SQRT, z));
    case OP_EXP2:
        return of(OP_EXP, scaled(z, M_LN2));
    case OP_LOG2:
    case OP_LOG10:
        return scaled(of(OP_LOG, z), op == OP_LOG2 ? M_LOG2E : M_LOG10E);
    case OP_SIGMOID:
        return plus(scaled(of(OP_TANH, scaled(z, 0.5)), 0.5), 0.5);
    case OP_COS:
        return of(OP_COSH, times_i(z));
    case OP_SIN:
    case OP_TAN:
        return over_i(of(op == OP_SIN ? OP_SINH : OP_TANH, times_i(z)));
    case OP_ARCSINH:
    case OP_ARCTAN:
        return over_i(of(op == OP_ARCSINH ? OP_ARCSIN : OP_ARCTANH, times_i(z)));
    case OP_ARCTANH:
        return scaled(complex_op(OP_SUB, of(OP_LOG1P, z), of(OP_LOG1P, of(OP_NEG, z))), 0.5);
    case OP_ARCSIN:
    case OP_ARCCOS:
    case OP_ARCCOSH:
        return inverse_sine_or_cosine(op, z);
    default:
        return by_formula(op, z);
    }
}
