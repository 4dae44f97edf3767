/* A message names the op and what it got, and after a semicolon the fix. */
#include "support.h"

#define assert_refused(v, ...) assert_fails(v, "; ", __VA_ARGS__)

static ct_val matrix(void) { return ct_ones(CT_SHAPE(2, 3), CT_F32); }

TEST(bad_shapes) {
    ct_val m = matrix();
    assert_refused(ct_add(m, F32(1, 2)), "ct_add", "[2, 3]", "[2]", "broadcast");
    assert_refused(ct_matmul(m, m), "ct_matmul", "f32[2, 3]", "3 and 2");
    assert_refused(ct_matmul(m, ct_scalar(1, CT_F32)), "ct_matmul", "f32[]");
    assert_refused(ct_reshape(m, CT_SHAPE(4, -1)), "ct_reshape", "6 elements", "[4, -1]");
    assert_refused(ct_reshape(m, CT_SHAPE(-1, -1)), "ct_reshape", "one -1");
    assert_refused(ct_zeros(CT_SHAPE(2, -3), CT_F32), "ct_zeros", "[2, -3]", "negative");
    assert_refused(ct_broadcast_to(m, CT_SHAPE(3)), "ct_broadcast_to", "f32[2, 3]", "[3]");
    assert_refused(ct_concatenate(CT_LIST(m, F32(1)), 0), "ct_concatenate", "item 1", "f32[1]");
    assert_refused(ct_split(m, 2, 1), "ct_split", "2 equal parts");
    assert_refused(ct_pad(m, CT_SHAPE(1), CT_SHAPE(1), 0), "ct_pad", "[1]");
    assert_refused(ct_set(m, F32(1, 2), "0"), "ct_set", "f32[2]", "[3]");
    assert_refused(ct_max(ct_zeros(CT_SHAPE(0), CT_F32), 0), "ct_max", "f32[0]");
    assert_refused(ct_layer_norm(m, F32(1, 2), CT_NONE, 1e-5), "ct_layer_norm", "f32[2]");
    assert_refused(ct_cholesky(m), "ct_cholesky", "f32[2, 3]");
    assert_refused(ct_solve(ct_eye(2, CT_F32), F32(1, 2, 3)), "ct_solve", "2 rows");
    assert_refused(ct_conv1d(ct_at(m, "None"), ct_ones(CT_SHAPE(1, 3, 3), CT_F32), NULL),
                   "ct_conv1d", "window [3]");
    assert_refused(ct_conv2d(m, m, NULL), "ct_conv2d", "[batch, height, width, channels]");
    assert_refused(ct_attention(m, ct_transpose(m, CT_ALL), m, NULL), "ct_attention", "f32[3, 2]");
    assert_refused(ct_array(NULL, CT_SHAPE(1), CT_F32), "ct_array", "NULL");
    assert_true(isnan(ct_item(m)));
    assert_message(ct_last_error(), "ct_item", "f32[2, 3]", "ct_read");
}

TEST(bad_axes_and_dtypes) {
    ct_val m = matrix(), z = ct_complex(m, m), mask = ct_greater(m, 0);
    assert_refused(ct_sum(m, CT_AXES(2)), "ct_sum", "axis 2", "f32[2, 3]", "-2 to 1");
    assert_refused(ct_mean(m, CT_AXES(1, -1)), "ct_mean", "twice");
    assert_refused(ct_transpose(m, CT_AXES(0)), "ct_transpose", "2 axes");
    assert_refused(ct_squeeze(m, 0), "ct_squeeze", "length 1");
    assert_refused(ct_cumsum(m, 0, CT_UPPER), "ct_cumsum", "flags");
    assert_refused(ct_cast(m, (ct_dtype)99), "ct_cast", "99");
    assert_refused(ct_bitwise_and(m, m), "ct_bitwise_and", "f32", "ct_cast");
    assert_refused(ct_neg(mask), "ct_neg", "bool");
    assert_refused(ct_less(z, 0), "ct_less", "complex");
    assert_refused(ct_softmax(z, 0), "ct_softmax", "c64[2, 3]");
    assert_refused(ct_scalar(300, CT_U8), "ct_scalar", "300", "u8");
    assert_refused(ct_arange(300, CT_I8), "ct_arange", "299", "i8");
    assert_refused(ct_pow(I32(2), -1), "ct_pow", "-1");
    assert_refused(ct_sum(CT_LIST(m), CT_ALL), "ct_sum", "a list of 1", "ct_nth");
    assert_refused(ct_add(m, CT_NONE), "ct_add", "CT_NONE");
}

FUNCTION(pick, ct_take(x, data, 0))

TEST(bad_indices_and_keys) {
    ct_val m = matrix();
    assert_refused(ct_at(m, "0, %d", 3), "ct_at", "\"0, 3\"", "axis 1", "-3 to 2");
    assert_refused(ct_at(m, "0, 0, 0"), "ct_at", "too many");
    assert_refused(ct_at(m, "::0"), "ct_at", "step of 0");
    assert_refused(ct_at(m, "1.5"), "ct_at", "malformed at \".5\"");
    assert_refused(ct_at(m, ",0"), "ct_at", "malformed");
    assert_refused(ct_at(m, "..., ..."), "ct_at", "more than one");
    assert_refused(ct_take(m, ct_eval(I32(0, 2)), 0), "ct_take", "index 2", "-2 to 1");
    assert_refused(ct_eval(ct_take(m, ct_neg(I32(3)), 0)), "ct_take", "index -3");
    assert_refused(ct_call(ct_compile(ct_function(pick)), m, VECTOR_OF(CT_U64, 1e30)), "ct_take",
                   "18446744073709551615");
    assert_refused(ct_take(m, F32(0), 0), "ct_take", "f32[1]", "integers");
    assert_refused(ct_eval(ct_one_hot(I32(-1), 3, CT_F32)), "ct_one_hot", "index -1");
    assert_refused(ct_slice_at(m, CT_LIST(0, 2), CT_SHAPE(1, 2)), "ct_slice_at", "index 2",
                   "0 to 1");
    assert_refused(ct_get(CT_DICT("w", m, "b", m), "W"), "ct_get", "\"W\"", "\"b\", \"w\"");
    assert_refused(CT_DICT("k", m, "k", m), "ct_dict", "\"k\"");
    assert_refused(ct_nth(CT_LIST(m), 1), "ct_nth", "index 1", "a list of 1");
    assert_refused(ct_random_normal(m, CT_SCALAR, CT_F32), "ct_random_normal", "f32[2, 3]",
                   "ct_random_key");
    assert_refused(ct_einsum("ij,jk", CT_LIST(m, m)), "ct_einsum", "axis 0", "length");
    assert_refused(ct_einsum("ij,jk", CT_LIST(m)), "ct_einsum", "1 operands");
    assert_refused(ct_einsum("ijk", CT_LIST(m)), "ct_einsum", "3 axes");
    assert_refused(ct_einsum("ij->k", CT_LIST(m)), "ct_einsum", "'k'");
    assert_refused(ct_einsum("i.j", CT_LIST(m)), "ct_einsum", "malformed");
}

TEST(limits_are_refused_and_leak_nothing) {
    size_t before = ct_stats().live_bytes;
    ct_scope scope = ct_enter();
    ct_val wide = ct_ones(CT_SHAPE(1L << 40), CT_F32), one = F32(1);
    assert_refused(ct_zeros(CT_SHAPE(1L << 40, 1L << 40), CT_F32), "ct_zeros", "overflows");
    assert_refused(ct_zeros(CT_SHAPE(INT64_MAX, 0, INT64_MAX), CT_F32), "overflows");
    assert_refused(ct_add(wide, ct_at(wide, ":, None")), "ct_add", "overflows");
    assert_refused(ct_pad(one, CT_SHAPE(INT64_MAX), CT_SHAPE(INT64_MAX), 0), "ct_pad", "overflows");
    assert_refused(ct_zeros(CT_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1), CT_F32),
                   "rank 17", "16");
    assert_refused(ct_eval(ct_cumsum(ct_ones(CT_SHAPE(1L << 47), CT_F64), 0, 0)), "ct_eval",
                   "out of memory");
    assert_refused(ct_eval(ct_sum(ct_arange(1L << 47, CT_F64), 0)), "ct_eval", "out of memory");
    ct_val deep = one, doubling = one;
    for (int i = 0; i < 1000; i++)
        deep = CT_LIST(deep), doubling = CT_LIST(doubling, doubling);
    assert_refused(deep, "ct_list", "200 deep");
    assert_refused(doubling, "ct_list", "leaves");
    assert_int_not_equal(ct_set_threads(0), 0);
    assert_message(ct_last_error(), "ct_set_threads", "1 to 1024");
    assert_int_equal(ct_leave(scope), 0);
    assert_int_equal(ct_stats().live_bytes, before);
}

MAIN(SCOPED(bad_shapes), SCOPED(bad_axes_and_dtypes), SCOPED(bad_indices_and_keys),
     SCOPED(limits_are_refused_and_leak_nothing))
