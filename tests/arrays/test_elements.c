/* Single elements: accuracy against libm, special values, integers, casts and promotion. */
#include "support.h"

#include <complex.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 20011 };

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))) + (isnan(x) ? x : 0); }
static double rsqrt(double x) { return 1 / sqrt(x); }

static const struct {
    ct_val (*op)(ct_val);
    double (*reference)(double);
    double ulps;
} functions[] = {{ct_exp, exp, 2},       {ct_log, log, 2},         {ct_log1p, log1p, 2},
                 {ct_tanh, tanh, 3},     {ct_sigmoid, sigmoid, 3}, {ct_softplus, softplus, 4},
                 {ct_sqrt, sqrt, 0.5},   {ct_rsqrt, rsqrt, 1.5},   {ct_abs, fabs, 0},
                 {ct_floor, floor, 0},   {ct_ceil, ceil, 0},       {ct_trunc, trunc, 0},
                 {ct_rint, rint, 0},     {ct_sin, sin, 4},         {ct_cos, cos, 4},
                 {ct_tan, tan, 4},       {ct_exp2, exp2, 4},       {ct_expm1, expm1, 4},
                 {ct_log2, log2, 4},     {ct_log10, log10, 4},     {ct_cbrt, cbrt, 4},
                 {ct_arcsin, asin, 4},   {ct_arccos, acos, 4},     {ct_arctan, atan, 4},
                 {ct_sinh, sinh, 4},     {ct_cosh, cosh, 4},       {ct_arcsinh, asinh, 4},
                 {ct_arccosh, acosh, 4}, {ct_arctanh, atanh, 4},   {ct_erf, erf, 4},
                 {ct_erfc, erfc, 4},     {ct_lgamma, lgamma, 1},   {ct_j0, j0, 1},
                 {ct_y1, y1, 1}};

BODY(all_functions) {
    ct_val results[LENGTH(functions)];
    for (int i = 0; i < LENGTH(functions); i++)
        results[i] = functions[i].op(x);
    return ct_list(LENGTH(functions), results);
}

static void check_accuracy(ct_val result, const double *inputs, int function, bool single) {
    static double got[SAMPLES];
    assert_int_equal(ct_read(result, got, SAMPLES, CT_F64), 0);
    for (int i = 0; i < SAMPLES; i++) {
        double exact = functions[function].reference(inputs[i]),
               rounded = single ? (float)exact : exact;
        double ulp = fmax(
            ldexp(single ? FLT_EPSILON : DBL_EPSILON, ilogb(exact == 0 ? DBL_MIN : exact) % 2000),
            single ? FLT_MIN / 8 : DBL_MIN);
        double allowed = functions[function].ulps * (single ? 1 : 2) * ulp;
        if (!(got[i] == rounded || (isnan(got[i]) && isnan(exact)) ||
              fabs(got[i] - exact) <= allowed))
            fail_msg("function %d at %.17g gives %.17g, not %.17g", function, inputs[i], got[i],
                     exact);
    }
}

TEST(functions_are_accurate_over_their_whole_range) {
    static double inputs[SAMPLES] = {0,     -0.0,    1,       -1,           INFINITY, -INFINITY,
                                     NAN,   FLT_MAX, FLT_MIN, FLT_TRUE_MIN, 88.5,     89,
                                     -87.5, -103,    -110,    0.5,          1.5,      2.5};
    for (int i = 18; i < SAMPLES; i++)
        inputs[i] =
            (float)(i % 3 == 0   ? random_between(-3, 3)
                    : i % 3 == 1 ? random_between(-100, 100)
                                 : copysign(exp(random_between(-100, 88)), random_between(-1, 1)));
    for (int mode = 0; mode < 4; mode++) {
        ct_val x = ct_cast(ct_array(inputs, CT_SHAPE(SAMPLES), CT_F64), mode & 1 ? CT_F32 : CT_F64);
        ct_fn f = ct_function(all_functions);
        ct_val results = ct_call(mode & 2 ? ct_compile(f) : f, x, CT_NONE);
        for (int i = 0; i < LENGTH(functions); i++)
            check_accuracy(ct_nth(results, i), inputs, i, mode & 1);
    }
}

TEST(special_functions_have_their_known_values) {
    ct_val x = F64(-1 + 1e-15, -0.999999, -0.3, 1e-200, 1e-9, 0.5, 0.9);
    assert_close(ct_div(ct_erf(ct_erfinv(x)), x), ct_ones_like(x), 1e-15);
    assert_close(ct_div(ct_erfc(ct_erfinv(1 - 0x1p-50)), 0x1p-50), 1.0, 1e-13);
    assert_elements(ct_erfinv(F64(-1, 0, 1, 2)), -INFINITY, 0, INFINITY, NAN);
    assert_close(ct_erfinv(ct_cast(x, CT_F32)), ct_erfinv(ct_cast(ct_cast(x, CT_F32), CT_F64)),
                 3e-7);
    double euler = 0.57721566490153286;
    assert_elements(ct_digamma(F64(1, 0.5, -0.5, 0)), -euler, -euler - 2 * M_LN2,
                    2 - euler - 2 * M_LN2, NAN);
    assert_elements(ct_tgamma(F64(5, 0.5)), 24, sqrt(M_PI));
    assert_elements(ct_gelu(F64(1, -30, 30)), 0.5 * (1 + tanh(sqrt(2 / M_PI) * 1.044715)), 0, 30);
    assert_elements(ct_gelu_exact(1.0), 0.5 * (1 + erf(M_SQRT1_2)));
    assert_elements(
        ct_logaddexp(F64(1000, -INFINITY, INFINITY, 0), F64(1000, -INFINITY, INFINITY, NAN)),
        1000 + M_LN2, -INFINITY, INFINITY, NAN);
}

TEST(complex_functions_match_the_c_library) {
    const struct {
        ct_val (*op)(ct_val);
        double complex (*reference)(double complex);
    } pairs[] = {{ct_sqrt, csqrt},     {ct_exp, cexp},       {ct_log, clog},
                 {ct_sin, csin},       {ct_cos, ccos},       {ct_tan, ctan},
                 {ct_sinh, csinh},     {ct_cosh, ccosh},     {ct_tanh, ctanh},
                 {ct_arcsin, casin},   {ct_arccos, cacos},   {ct_arctan, catan},
                 {ct_arcsinh, casinh}, {ct_arccosh, cacosh}, {ct_arctanh, catanh}};
    double complex inputs[64] = {0.5, -0.5, 0.5 * I, -3, 3}, expected[64];
    for (int i = 5; i < LENGTH(inputs); i++)
        inputs[i] = random_between(-2, 2) + random_between(-2, 2) * I;
    ct_val z = ct_array(inputs, CT_SHAPE(LENGTH(inputs)), CT_C128);
    for (int k = 0; k < LENGTH(pairs); k++) {
        name_case("function %d", k);
        for (int i = 0; i < LENGTH(inputs); i++)
            expected[i] = pairs[k].reference(inputs[i]);
        assert_close(pairs[k].op(z), ct_array(expected, CT_SHAPE(LENGTH(inputs)), CT_C128), 1e-14);
    }
    ct_val huge = ct_complex(F32(3e30), F32(4e30));
    assert_close(ct_div(huge, ct_conjugate(huge)), ct_complex(F64(-0.28), 0.96), 1e-6);
}

BODY(integer_ops) {
    return CT_LIST(ct_floor_divide(x, data), ct_remainder(x, data), ct_fmod(x, data),
                   ct_mul(x, data), ct_pow(x, data), ct_left_shift(x, data),
                   ct_right_shift(x, data), ct_abs(x));
}

TEST(integers_follow_numpy_and_never_trap) {
    ct_val a = VECTOR_OF(CT_I8, 7, -7, 7, -128, 5, 100, -1, -1),
           b = VECTOR_OF(CT_I8, 2, 2, -2, -1, 0, 3, 8, -3);
    ct_val results = integer_ops(a, b);
    assert_elements(ct_nth(results, 0), 3, -4, -4, -128, 0, 33, -1, 0);
    assert_elements(ct_nth(results, 1), 1, 1, -1, 0, 0, 1, 7, -1);
    assert_elements(ct_nth(results, 2), 1, -1, 1, 0, 0, 1, -1, -1);
    assert_elements(ct_nth(results, 3), 14, -14, -14, -128, 0, 44, -8, 3);
    assert_elements(ct_nth(results, 4), 49, 49, 0, 0, 1, 64, 1, -1);
    assert_elements(ct_nth(results, 5), 28, -28, 0, 0, 5, 32, 0, 0);
    assert_elements(ct_nth(results, 6), 1, -2, 0, -1, 5, 12, -1, -1);
    assert_elements(ct_nth(results, 7), 7, 7, 7, -128, 5, 100, 1, 1);
    ct_fn compiled = ct_compile(ct_function(integer_ops));
    for (ct_dtype dtype = CT_I8; dtype <= CT_U64; dtype += 3)
        assert_close(ct_call(compiled, ct_cast(a, dtype), ct_cast(b, dtype)),
                     integer_ops(ct_cast(a, dtype), ct_cast(b, dtype)), 0);
    assert_elements(ct_floor_divide(VECTOR_OF(CT_I64, -0x1p63), -1), -0x1p63);
    assert_elements(ct_remainder(F64(5.5, -5.5), F64(-2, 2)), -0.5, 0.5);
    assert_elements(ct_floor_divide(F64(1, -5.5, 1), F64(0.1, 2, 0)), 9, -3, INFINITY);
}

BODY(through_every_dtype) {
    ct_val results[CT_F64 + 1];
    for (ct_dtype dtype = CT_BOOL; dtype <= CT_F64; dtype++)
        results[dtype] = ct_cast(x, dtype);
    return ct_list(LENGTH(results), results);
}

TEST(casts_saturate_and_agree_when_compiled) {
    ct_val x = F64(-1e30, -129.9, -1.5, -0.0, 0.9, 255.5, 256, 3e9, 1e30, NAN, INFINITY);
    assert_elements(ct_cast(x, CT_I8), -128, -128, -1, 0, 0, 127, 127, 127, 127, 0, 127);
    assert_elements(ct_cast(x, CT_U8), 0, 0, 0, 0, 0, 255, 255, 255, 255, 0, 255);
    assert_elements(ct_cast(ct_cast(x, CT_F32), CT_U32), 0, 0, 0, 0, 0, 255, 256, 3e9, UINT32_MAX,
                    0, UINT32_MAX);
    assert_elements(ct_cast(x, CT_BOOL), 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1);
    assert_elements(ct_cast(I32(257, -1), CT_U8), 1, 255);
    assert_elements(ct_array((unsigned char[]){0, 2, 255}, CT_SHAPE(3), CT_BOOL), 0, 1, 1);
    ct_fn compiled = ct_compile(ct_function(through_every_dtype));
    ct_val sources = through_every_dtype(x, CT_NONE);
    for (int i = 0; i < ct_len(sources); i++)
        assert_close(ct_call(compiled, ct_nth(sources, i), CT_NONE),
                     through_every_dtype(ct_nth(sources, i), CT_NONE), 0);
}

static double half_value(unsigned bits, int fraction_bits) {
    int top = (1 << (15 - fraction_bits)) - 1, exponent = (int)(bits >> fraction_bits) & top;
    double fraction = bits & ((1U << fraction_bits) - 1);
    double magnitude = exponent == top ? (fraction > 0 ? NAN : INFINITY)
                                       : ldexp(fraction + (exponent ? 1 << fraction_bits : 0),
                                               (exponent ? exponent : 1) - top / 2 - fraction_bits);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Every value widens exactly, and a hair either side of each midpoint rounds to the nearer. */
static void check_half(ct_dtype dtype, int fraction_bits) {
    enum { COUNT = 1 << 16 };
    static uint16_t patterns[COUNT], rounded[COUNT];
    static double values[COUNT];
    for (unsigned i = 0; i < COUNT; i++)
        patterns[i] = (uint16_t)i;
    assert_int_equal(ct_read(ct_array(patterns, CT_SHAPE(COUNT), dtype), values, COUNT, CT_F64), 0);
    for (unsigned i = 0; i < COUNT; i++)
        assert_true(values[i] == half_value(i, fraction_bits) ||
                    (isnan(values[i]) && isnan(half_value(i, fraction_bits))));
    unsigned finite = 0x7fffU >> fraction_bits << fraction_bits;
    for (int side = -1; side <= 1; side++) {
        for (unsigned i = 0; i < finite; i++) {
            double low = half_value(i, fraction_bits);
            double gap = i + 1 < finite ? half_value(i + 1, fraction_bits) - low
                                        : low - half_value(i - 1, fraction_bits);
            values[i] = -(low + gap / 2) * (1 + side * DBL_EPSILON);
        }
        assert_int_equal(
            ct_read(ct_array(values, CT_SHAPE(finite), CT_F64), rounded, finite, dtype), 0);
        for (unsigned i = 0; i < finite; i++)
            assert_int_equal(rounded[i], 0x8000 + i + (side == 0 ? i % 2 : side > 0));
    }
    assert_elements(ct_cast(F32(NAN, INFINITY, -INFINITY), dtype), NAN, INFINITY, -INFINITY);
}

TEST(halves_round_once_to_nearest_even) {
    check_half(CT_F16, 10);
    check_half(CT_BF16, 7);
}

static ct_dtype sum_dtype(ct_dtype a, ct_dtype b) {
    return ct_dtype_of(ct_add(ct_ones(CT_SCALAR, a), ct_ones(CT_SHAPE(2), b)));
}

TEST(dtypes_promote_as_documented) {
    const ct_dtype rows[][3] = {
        {CT_BOOL, CT_U8, CT_U8},   {CT_I8, CT_U8, CT_I16},   {CT_I64, CT_U32, CT_I64},
        {CT_I8, CT_U64, CT_F64},   {CT_U8, CT_U32, CT_U32},  {CT_I64, CT_F16, CT_F16},
        {CT_F16, CT_BF16, CT_F32}, {CT_F32, CT_F64, CT_F64}, {CT_BF16, CT_C64, CT_C64},
        {CT_F64, CT_C64, CT_C128}, {CT_I32, CT_C64, CT_C64}};
    for (int i = 0; i < LENGTH(rows); i++)
        assert_int_equal(sum_dtype(rows[i][0], rows[i][1]), rows[i][2]);
    for (ct_dtype a = CT_BOOL; a <= CT_C128; a++)
        for (ct_dtype b = CT_BOOL; b <= CT_C128; b++)
            assert_int_equal(sum_dtype(a, b), sum_dtype(b, a));
}

TEST(a_number_takes_the_other_operands_dtype) {
    assert_type(ct_mul(F32(1), 0.1), "f32[1]");
    assert_true(ct_item(ct_mul(F64(1), 0.1)) == 0.1);
    assert_true(ct_item(ct_mul(F32(1), (int64_t)0x20000020000001)) ==
                (float)(int64_t)0x20000020000001);
    assert_type(ct_add(VECTOR_OF(CT_U8, 1), 2), "u8[1]");
    assert_type(ct_add(I32(1), 0.5), "f32[1]");
    assert_type(ct_mul(ct_greater(I32(1), 0), 0.5F), "f32[1]");
    assert_type(ct_div(VECTOR_OF(CT_U8, 1), 256), "f32[1]");
    assert_type(ct_add(1, 2), "i64[]");
    assert_type(ct_add(1, 2.0), "f64[]");
    assert_type(ct_div(1, 2), "f64[]");
    assert_type(ct_sqrt(2), "f64[]");
    assert_type(ct_clip(0.3, 0, F32(1)), "f32[1]");
    assert_string_equal(ct_format(ct_mul(F32(3), 1 + 2.0 * I)), "c64[1] [3+6i]");
    assert_type(ct_add(VECTOR_OF(CT_U64, 0), UINT64_MAX), "u64[1]");
    assert_type(ct_sum(VECTOR_OF(CT_U8, 200, 200), CT_ALL), "u64[]");
    assert_fails(ct_add(VECTOR_OF(CT_U8, 1), 256), "ct_add", "256", "u8");
    assert_fails(ct_add(VECTOR_OF(CT_U64, 1), -1), "-1", "u64");
    assert_fails(ct_add(I32(1), UINT64_MAX), "18446744073709551615", "i32");
}

BODY(extremes) {
    return CT_LIST(ct_maximum(x, data), ct_fmax(x, data), ct_minimum(x, data), ct_max(x, CT_ALL),
                   ct_argmin(x, CT_ALL), ct_relu(x), ct_sign(x));
}

TEST(nan_passes_through_extremes) {
    ct_val x = F32(1, NAN, 3, NAN), y = F32(NAN, 2, 0, NAN);
    ct_val expected = CT_LIST(F32(NAN, NAN, 3, NAN), F32(1, 2, 3, NAN), F32(NAN, NAN, 0, NAN), NAN,
                              1, x, F32(1, NAN, 1, NAN));
    assert_close(extremes(x, y), expected, 0);
    assert_close(ct_call(ct_compile(ct_function(extremes)), x, y), expected, 0);
}

MAIN(SCOPED(functions_are_accurate_over_their_whole_range),
     SCOPED(special_functions_have_their_known_values),
     SCOPED(complex_functions_match_the_c_library), SCOPED(integers_follow_numpy_and_never_trap),
     SCOPED(casts_saturate_and_agree_when_compiled), SCOPED(halves_round_once_to_nearest_even),
     SCOPED(dtypes_promote_as_documented), SCOPED(a_number_takes_the_other_operands_dtype),
     SCOPED(nan_passes_through_extremes))
