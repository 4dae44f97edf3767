#include "op_cases.h"

#include "support.h"

#define A ct_nth(x, 0)
#define B ct_nth(x, 1)
#define C ct_nth(x, 2)
#define D ct_nth(x, 3)
#define CASE(name, ...) FUNCTION(name##_case, __VA_ARGS__)

/* Integers that keep a derivative would not match finite differences. */
static ct_val whole(ct_val v) { return ct_cast(ct_floor(ct_mul(ct_abs(v), 2)), CT_I32); }
static ct_val positive(ct_val v) { return ct_greater(ct_real(v), 0); }
static ct_val dominant(ct_val v) { return ct_add(v, ct_mul(8, ct_eye(3, ct_dtype_of(v)))); }

CASE(bitwise_and, ct_bitwise_and(whole(A), whole(B)))
CASE(bitwise_or, ct_bitwise_or(whole(A), whole(B)))
CASE(bitwise_xor, ct_bitwise_xor(whole(A), whole(B)))
CASE(bitwise_not, ct_bitwise_not(whole(A)))
CASE(left_shift, ct_left_shift(whole(A), whole(B)))
CASE(right_shift, ct_right_shift(whole(A), whole(B)))
CASE(whole_power, CT_LIST(ct_pow(A, 2), ct_pow(A, 3), ct_pow(A, 5), ct_pow(A, -1), ct_pow(2, A)))
CASE(mixed, CT_LIST(ct_add(A, ct_real(B)), ct_sub(ct_real(A), B), ct_mul(A, ct_real(B)),
                    ct_div(A, ct_real(B)), ct_div(ct_real(A), B)))
CASE(where, ct_where(positive(A), B, C))
CASE(clip, ct_clip(A, ct_sub(B, 0.75), ct_add(C, 0.75)))
CASE(cast, ct_mul(ct_cast(A, CT_C128), ct_cast(A, CT_F64)))
CASE(stop_gradient, ct_mul(A, ct_stop_gradient(positive(A))))
CASE(reshape, ct_reshape(ct_transpose(A, CT_ALL), CT_SHAPE(2, -1, 3)))
CASE(transpose, ct_transpose(A, CT_AXES(2, 0, 1)))
CASE(swapaxes, ct_swapaxes(A, 0, -1))
CASE(broadcast_to, ct_broadcast_to(A, CT_SHAPE(2, 3, 4)))
CASE(expand_dims, ct_expand_dims(A, CT_AXES(1, -1)))
CASE(squeeze, ct_squeeze(A, CT_ALL))
CASE(flip, ct_flip(A, CT_AXES(0, 2)))
CASE(concatenate, ct_concatenate(CT_LIST(A, B, A), 1))
CASE(stack, ct_stack(CT_LIST(A, B), -1))
CASE(split, ct_split(A, 3, 1))
CASE(pad, ct_pad(A, CT_SHAPE(1, 0), CT_SHAPE(2, 1), B))
CASE(tril, ct_tril(A, -1))
CASE(triu, ct_triu(A, 1))
CASE(at, ct_at(A, "%d:, None, ::-2", 1))
CASE(at_text, ct_at_text(A, "..., -1"))
CASE(set, ct_set(A, B, "::2, %d:", 1))
CASE(set_text, ct_set_text(A, B, "-1"))
CASE(gather, ct_gather(A, CT_LIST(I32(1, 1, 0), CT_NONE, I32(-1, 3, 3))))
CASE(take, ct_take(A, ct_reshape(I32(2, 0, 2, -1), CT_SHAPE(2, 2)), 1))
CASE(take_along_axis, ct_take_along_axis(A, ct_reshape(I32(2, 2, 0, 1), CT_SHAPE(2, 2)), 1))
CASE(scatter, ct_scatter(A, B, CT_LIST(CT_NONE, I32(2, 0, 2))))
CASE(scatter_add, ct_scatter_add(A, B, CT_LIST(CT_NONE, I32(2, 0, 2))))
CASE(slice_at,
     ct_slice_at(A, CT_LIST(ct_argmax(ct_real(ct_at(A, ":2, 0")), CT_ALL), 1), CT_SHAPE(2, 2)))
CASE(set_slice_at, ct_set_slice_at(A, B, CT_LIST(ct_argmax(ct_real(ct_at(A, ":2, 0")), CT_ALL), 1)))
CASE(one_hot, ct_mul(ct_one_hot(ct_argmax(A, -1), 3, ct_dtype_of(A)), A))
CASE(prod, CT_LIST(ct_prod(A, 1), ct_prod(A, CT_KEEP(0, 2))))
CASE(sum, CT_LIST(ct_sum(A, CT_ALL), ct_sum(A, 1), ct_sum(A, CT_KEEP(0, 2))))
CASE(mean, ct_mean(A, CT_AXES(1, 2)))
CASE(var, ct_var(A, CT_AXES(0, 2)))
CASE(norm, ct_norm(A, -1))
CASE(max, ct_max(A, 2))
CASE(min, ct_min(A, CT_KEEP(0, 1)))
CASE(argmax, ct_argmax(A, 1))
CASE(argmin, ct_argmin(A, CT_ALL))
CASE(any, ct_any(positive(A), 0))
CASE(all, ct_all(positive(A), 0))
CASE(logsumexp, CT_LIST(ct_logsumexp(A, 1), ct_logsumexp(A, CT_KEEP_ALL)))
CASE(softmax, ct_softmax(A, CT_AXES(0, 2)))
CASE(log_softmax, ct_log_softmax(A, -1))
CASE(layer_norm, ct_layer_norm(A, B, C, 1e-3))
CASE(rms_norm, ct_rms_norm(A, B, 1e-3))
CASE(cumsum, CT_LIST(ct_cumsum(A, 1, 0), ct_cumsum(A, 0, CT_REVERSE | CT_EXCLUSIVE)))
CASE(cumprod, CT_LIST(ct_cumprod(A, 1, CT_REVERSE), ct_cumprod(A, 0, CT_EXCLUSIVE)))
CASE(cummax, CT_LIST(ct_cummax(A, 1, 0), ct_at(ct_cummax(A, 0, CT_EXCLUSIVE), "1:")))
CASE(cummin, ct_cummin(A, 1, CT_REVERSE))
CASE(sort, ct_sort(A, 0))
CASE(argsort, ct_argsort(A, 1))
CASE(top_k, ct_top_k(A, 2, 1))
CASE(matmul, ct_matmul(A, B))
CASE(addmm, ct_addmm(C, A, B, 1.5, -0.5))
CASE(einsum, ct_einsum("...ij,kjj,kl->l...i", CT_LIST(A, B, C)))
CASE(solve, ct_solve(ct_flip(dominant(A), -1), B))
CASE(solve_triangular, CT_LIST(ct_solve_triangular(dominant(A), B, 0),
                               ct_solve_triangular(A, B, CT_UPPER | CT_UNIT_DIAGONAL)))
CASE(cholesky, ct_cholesky(dominant(A)))
CASE(logdet, ct_logdet(dominant(A)))
CASE(slogdet, ct_slogdet(ct_flip(dominant(A), -1)))
CASE(conv1d, ct_conv1d(A, B, &(ct_window_options){.padding = {2}, .dilation = {2}, .groups = 2}))
CASE(depthwise, ct_conv1d(A, B, &(ct_window_options){.groups = 2}))
CASE(conv2d, ct_conv2d(A, B, &(ct_window_options){.stride = {2, 1}, .padding = {1, 0}}))
CASE(max_pool,
     ct_max_pool(A, CT_SHAPE(2, 2), &(ct_window_options){.stride = {1, 2}, .padding = {0, 1}}))
CASE(avg_pool, ct_avg_pool(A, CT_SHAPE(2), NULL))
CASE(attention,
     ct_attention(A, B, C, &(ct_attention_options){.causal = true, .window = 2, .sinks = D}))
CASE(biased, ct_attention(A, B, C, &(ct_attention_options){.scale = 0.5, .mask = D}))

#define UNARY(name, ...) \
    { #name, NULL, "2x5", __VA_ARGS__ }
#define BINARY(name, ...) \
    { #name, NULL, "3x1 5", __VA_ARGS__ }
#define OP(name, ...) \
    { #name, name##_case, __VA_ARGS__ }
#define ANYWHERE .low = -2, .high = 2
#define POSITIVE .low = 0.25, .high = 2
#define WITHIN_ONE .low = -0.9, .high = 0.9
#define COMPLEX .complex = true

/* clang-format off */
const OpCase op_cases[] = {
    BINARY(add, COMPLEX), BINARY(sub, COMPLEX), BINARY(mul, COMPLEX), BINARY(div, POSITIVE, COMPLEX),
    {"div mixed", mixed_case, "2x3 3", POSITIVE, COMPLEX},
    BINARY(pow, POSITIVE, COMPLEX), {"pow whole", whole_power_case, "2x5", POSITIVE, COMPLEX},
    UNARY(neg, COMPLEX), UNARY(abs, COMPLEX), UNARY(sign, COMPLEX), UNARY(square, COMPLEX),
    UNARY(reciprocal, POSITIVE, COMPLEX),
    BINARY(floor_divide, .low = 1, .high = 3.3), BINARY(remainder, .low = 1, .high = 3.3),
    BINARY(fmod, .low = 1, .high = 3.3),
    BINARY(maximum, ANYWHERE), BINARY(minimum, ANYWHERE), BINARY(fmax, ANYWHERE),
    BINARY(fmin, ANYWHERE),
    UNARY(floor, ANYWHERE), UNARY(ceil, ANYWHERE), UNARY(trunc, ANYWHERE), UNARY(rint, ANYWHERE),
    UNARY(round, ANYWHERE),
    UNARY(sqrt, POSITIVE, COMPLEX), UNARY(rsqrt, POSITIVE, COMPLEX), UNARY(cbrt, POSITIVE),
    UNARY(exp, COMPLEX), UNARY(exp2, COMPLEX), UNARY(expm1, COMPLEX), UNARY(log, POSITIVE, COMPLEX),
    UNARY(log2, POSITIVE, COMPLEX), UNARY(log10, POSITIVE, COMPLEX), UNARY(log1p, WITHIN_ONE, COMPLEX),
    UNARY(sin, COMPLEX), UNARY(cos, COMPLEX), UNARY(tan, WITHIN_ONE, COMPLEX),
    UNARY(arcsin, WITHIN_ONE, COMPLEX), UNARY(arccos, WITHIN_ONE, COMPLEX),
    UNARY(arctan, WITHIN_ONE, COMPLEX),
    UNARY(sinh, COMPLEX), UNARY(cosh, COMPLEX), UNARY(tanh, WITHIN_ONE, COMPLEX),
    UNARY(arcsinh, WITHIN_ONE, COMPLEX), UNARY(arccosh, .low = 1.2, .high = 3, COMPLEX),
    UNARY(arctanh, WITHIN_ONE, COMPLEX),
    UNARY(erf, ANYWHERE), UNARY(erfc, ANYWHERE), UNARY(erfinv, WITHIN_ONE), UNARY(lgamma, POSITIVE),
    UNARY(tgamma, POSITIVE), UNARY(digamma, POSITIVE), {"digamma left", NULL, "5", -1.8, -1.2, false},
    UNARY(j0, ANYWHERE), UNARY(j1, ANYWHERE), UNARY(y0, POSITIVE), UNARY(y1, POSITIVE),
    BINARY(arctan2, ANYWHERE), BINARY(hypot, ANYWHERE), BINARY(copysign, ANYWHERE),
    BINARY(logaddexp, ANYWHERE),
    UNARY(sigmoid, COMPLEX), UNARY(softplus, ANYWHERE), UNARY(relu, ANYWHERE), UNARY(silu, ANYWHERE),
    UNARY(gelu, ANYWHERE), UNARY(gelu_exact, ANYWHERE),
    BINARY(complex, ANYWHERE), UNARY(real, COMPLEX), UNARY(imag, COMPLEX), UNARY(conjugate, COMPLEX),
    UNARY(angle, COMPLEX),
    BINARY(equal, COMPLEX), BINARY(not_equal, COMPLEX), BINARY(less, ANYWHERE),
    BINARY(less_equal, ANYWHERE), BINARY(greater, ANYWHERE), BINARY(greater_equal, ANYWHERE),
    BINARY(logical_and, COMPLEX), BINARY(logical_or, ANYWHERE), BINARY(logical_xor, ANYWHERE),
    UNARY(logical_not, ANYWHERE), UNARY(isnan, COMPLEX), UNARY(isinf, COMPLEX),
    UNARY(isfinite, COMPLEX),
    OP(bitwise_and, "5 5", ANYWHERE), OP(bitwise_or, "5 5", ANYWHERE), OP(bitwise_xor, "5 5", ANYWHERE),
    OP(bitwise_not, "5", ANYWHERE), OP(left_shift, "5 5", ANYWHERE), OP(right_shift, "5 5", ANYWHERE),
    OP(where, "2x3 2x3 3", COMPLEX), OP(clip, "2x5 5 .", ANYWHERE), OP(cast, "5", COMPLEX),
    OP(stop_gradient, "5", COMPLEX),
    OP(reshape, "3x4", COMPLEX), OP(transpose, "2x3x4", COMPLEX), OP(swapaxes, "2x3x4", COMPLEX),
    OP(broadcast_to, "3x1", COMPLEX), OP(expand_dims, "2x3", COMPLEX), OP(squeeze, "1x3x1", COMPLEX),
    OP(flip, "2x3x4", COMPLEX), OP(concatenate, "2x3 2x1", COMPLEX), OP(stack, "2x3 2x3", COMPLEX),
    OP(split, "2x6", COMPLEX), OP(pad, "2x3 .", COMPLEX), OP(tril, "2x3x4", COMPLEX),
    OP(triu, "4x3", COMPLEX),
    OP(at, "3x5", COMPLEX), OP(at_text, "2x3x2", COMPLEX), OP(set, "3x4 3", COMPLEX),
    OP(set_text, "3x4 .", COMPLEX),
    OP(gather, "2x3x4", COMPLEX), OP(take, "2x3x2", COMPLEX), OP(take_along_axis, "2x3", COMPLEX),
    OP(scatter, "2x3 2x3", COMPLEX), OP(scatter_add, "2x3 3", COMPLEX), OP(slice_at, "3x4", COMPLEX),
    OP(set_slice_at, "3x4 2x2", COMPLEX), OP(one_hot, "4x3", ANYWHERE),
    OP(prod, "2x3x2", .low = 0.5, .high = 1.5, COMPLEX), OP(sum, "2x3x4", COMPLEX),
    OP(mean, "2x3x4", COMPLEX), OP(var, "2x3x4", COMPLEX), OP(norm, "3x4", COMPLEX),
    OP(max, "2x3x4", ANYWHERE), OP(min, "2x3x4", ANYWHERE), OP(argmax, "3x4", ANYWHERE),
    OP(argmin, "3x4", ANYWHERE), OP(any, "2x5", ANYWHERE), OP(all, "2x5", ANYWHERE),
    OP(logsumexp, "3x4", ANYWHERE), OP(softmax, "2x2x3", ANYWHERE), OP(log_softmax, "3x4", ANYWHERE),
    OP(layer_norm, "2x5 5 5", ANYWHERE), OP(rms_norm, "2x5 5", ANYWHERE),
    OP(cumsum, "3x4", COMPLEX), OP(cumprod, "3x4", COMPLEX), OP(cummax, "3x4", ANYWHERE),
    OP(cummin, "3x4", ANYWHERE), OP(sort, "4x3", ANYWHERE), OP(argsort, "3x4", ANYWHERE),
    OP(top_k, "3x4", ANYWHERE),
    OP(matmul, "3x4 4x2", COMPLEX), {"matmul batch", matmul_case, "2x1x3x5 2x5x5", WITHIN_ONE, false},
    {"matmul row", matmul_case, "4 2x4x3", COMPLEX}, {"matmul column", matmul_case, "2x3x4 4", COMPLEX},
    {"matmul dot", matmul_case, "5 5", COMPLEX},
    OP(addmm, "2x3x4 4x2 2", COMPLEX), OP(einsum, "2x2x3 2x3x3 2x2", COMPLEX),
    OP(solve, "2x3x3 3x2", COMPLEX), {"solve shared", solve_case, "3x3 2x3x1", COMPLEX},
    OP(solve_triangular, "3x3 3", WITHIN_ONE, COMPLEX), OP(cholesky, "2x3x3", COMPLEX),
    OP(logdet, "2x3x3", COMPLEX), OP(slogdet, "3x3", ANYWHERE),
    OP(conv1d, "1x5x4 4x2x2", COMPLEX), {"conv1d depthwise", depthwise_case, "2x4x2 2x3x1", COMPLEX},
    OP(conv2d, "1x3x4x2 2x2x3x2", COMPLEX), OP(max_pool, "1x3x4x2", ANYWHERE),
    OP(avg_pool, "2x5x2", COMPLEX),
    OP(attention, "2x3x2 1x4x2 1x4x3 2", ANYWHERE),
    {"attention biased", biased_case, "3x2 4x2 4x2 3x4", ANYWHERE, false},
};
/* clang-format on */
const int op_case_count = LENGTH(op_cases);
