/* What the ops give, on cases small enough to work out. */
#include "support.h"

static ct_val counting(ct_shape shape) {
    return ct_reshape(ct_arange(ct_size(ct_zeros(shape, CT_F64)), CT_F64), shape);
}

TEST(slices_follow_numpy) {
    ct_val v = counting(CT_SHAPE(6)), m = counting(CT_SHAPE(2, 3, 2));
    assert_elements(ct_at(v, "1:-1"), 1, 2, 3, 4);
    assert_elements(ct_at(v, "::-2"), 5, 3, 1);
    assert_elements(ct_at(v, "%d:%d:%d", -2, -100, -3), 4, 1);
    assert_elements(ct_at(v, " 4 : 99999999999999999999 "), 4, 5);
    assert_elements(ct_at(v, "::-9223372036854775808"), 5);
    assert_type(ct_at(v, "4:2"), "f64[0]");
    assert_type(ct_at(m, "None, ..., 0, None"), "f64[1, 2, 3, 1]");
    assert_elements(ct_at(m, "-1, ::2,"), 6, 7, 10, 11);
    assert_elements(ct_set(v, F64(7, 8), "::-3"), 0, 1, 8, 3, 4, 7);
    assert_elements(ct_set(v, ct_at(v, ":-1"), "1:"), 0, 0, 1, 2, 3, 4);
    assert_elements(v, 0, 1, 2, 3, 4, 5);
}

TEST(rank_sixteen_works) {
    ct_val v = counting(CT_SHAPE(2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1));
    ct_val sum = ct_sum(ct_add(ct_squeeze(v, CT_ALL), ct_squeeze(ct_transpose(v, CT_ALL), CT_ALL)),
                        CT_AXES(0, 1, 2, 3, 4, 5, 6));
    assert_elements(sum, 128 * 127 + 127 * 64, 128 * 128 + 127 * 64 + 128 * 128);
    assert_int_equal(ct_size(ct_add(v, ct_transpose(v, CT_ALL))), 1 << 16);
}

TEST(index_arrays_follow_numpy) {
    ct_val m = counting(CT_SHAPE(2, 3, 2)), i = I32(1, 0), j = I32(-1, 0);
    assert_type(ct_gather(m, CT_LIST(i, CT_NONE, j)), "f64[2, 3]");
    assert_elements(ct_gather(m, CT_LIST(i, CT_NONE, j)), 7, 9, 11, 0, 2, 4);
    assert_elements(ct_gather(m, CT_LIST(CT_NONE, i, j)), 3, 0, 9, 6);
    assert_elements(ct_take(m, I32(2), 1), 4, 5, 10, 11);
    assert_elements(ct_take(m, 1, -1), 1, 3, 5, 7, 9, 11);
    assert_elements(
        ct_take_along_axis(counting(CT_SHAPE(2, 3)), ct_reshape(I32(2, 0), CT_SHAPE(2, 1)), 1), 2,
        3);
    assert_elements(ct_scatter(F64(0, 0, 0), F64(1, 2, 3), CT_LIST(I32(2, 0, 2))), 2, 0, 3);
    assert_elements(ct_scatter_add(I32(1, 1, 1), 5, CT_LIST(I32(2, 0, 2))), 6, 1, 11);
    assert_elements(ct_slice_at(m, CT_LIST(1, 1), CT_SHAPE(1, 2, 1)), 8, 10);
    assert_elements(ct_set_slice_at(counting(CT_SHAPE(2, 3)), F64(8, 9), CT_LIST(1, 1)), 0, 1, 2, 3,
                    8, 9);
    assert_elements(ct_one_hot(I32(2, 0), 3, CT_F32), 0, 0, 1, 1, 0, 0);
}

TEST(shapes_change_as_named) {
    ct_val m = MATRIX(2, 1, 2, 3, 4);
    assert_elements(ct_concatenate(CT_LIST(m, ct_reshape(I32(5, 6), CT_SHAPE(2, 1))), -1), 1, 2, 5,
                    3, 4, 6);
    assert_elements(ct_stack(CT_LIST(F64(1, 2), F64(3, 4)), 1), 1, 3, 2, 4);
    assert_elements(second(ct_split(m, 2, 1)), 2, 4);
    assert_elements(ct_pad(m, CT_SHAPE(1, 0), CT_SHAPE(0, 1), 9), 9, 9, 9, 1, 2, 9, 3, 4, 9);
    assert_elements(ct_flip(m, 1), 2, 1, 4, 3);
    assert_elements(ct_tril(m, 0), 1, 0, 3, 4);
    assert_elements(ct_triu(m, 1), 0, 2, 0, 0);
    assert_type(ct_expand_dims(m, CT_AXES(0, -1)), "f64[1, 2, 2, 1]");
    assert_elements(ct_clip(m, 2, 3), 2, 2, 3, 3);
}

TEST(reductions_follow_numpy) {
    ct_val m = MATRIX(2, 3, 1, 3, 0, 4, -1);
    assert_type(ct_sum(m, CT_KEEP(-1)), "f64[2, 1]");
    assert_elements(ct_mean(m, 0), 1.5, 2.5, 1);
    assert_elements(ct_prod(m, 1), 9, 0);
    assert_elements(ct_var(m, 0), 2.25, 2.25, 4);
    assert_elements(ct_norm(m, 0), 3, sqrt(17), sqrt(10));
    assert_elements(ct_argmax(m, 1), 0, 1);
    assert_elements(ct_argmin(m, CT_ALL), 5);
    assert_elements(ct_all(m, 1), 1, 0);
    assert_elements(ct_sum(ct_greater(m, 0), CT_ALL), 4);
    assert_elements(ct_mean(VECTOR_OF(CT_I8, 127, 127), CT_ALL), 127);
    assert_elements(ct_logsumexp(F32(1000, 1000), CT_ALL), 1000 + M_LN2);
    assert_elements(ct_softmax(F64(0, log(3), -INFINITY), 0), 0.25, 0.75, 0);
    assert_elements(ct_log_softmax(F64(0, log(3)), 0), log(0.25), log(0.75));
    assert_elements(ct_layer_norm(F64(1, 3), 2, F64(0, 1), 0), -2, 3);
    assert_elements(ct_rms_norm(F64(1, 7), CT_NONE, 0), 0.2, 1.4);
    assert_elements(ct_sum(ct_ones(CT_SHAPE(4096), CT_BF16), 0), 4096);
    assert_elements(ct_matmul(ct_ones(CT_SHAPE(4096), CT_F16), ct_ones(CT_SHAPE(4096), CT_F16)),
                    4096);
}

TEST(running_reductions_and_sorts) {
    ct_val v = F64(2, 3, 1, 3);
    assert_elements(ct_cumsum(v, 0, 0), 2, 5, 6, 9);
    assert_elements(ct_cumsum(v, 0, CT_REVERSE | CT_EXCLUSIVE), 7, 4, 3, 0);
    assert_elements(ct_cumprod(I32(2, 3, -1), 0, CT_EXCLUSIVE), 1, 2, 6);
    assert_elements(ct_cummax(v, 0, CT_EXCLUSIVE), -INFINITY, 2, 3, 3);
    assert_elements(ct_cummin(F32(2, 1, NAN, 0), 0, 0), 2, 1, NAN, NAN);
    assert_elements(ct_cumsum(MATRIX(2, 1, 2, 3, 4), 0, 0), 1, 2, 4, 6);
    assert_close(ct_prod(ct_complex(F64(0, 1, 2), 1), 0), ct_complex(-3, 1.0), 1e-15);
    assert_elements(ct_argsort(F32(NAN, 0, -0.0, -INFINITY, 0), 0), 3, 1, 2, 4, 0);
    assert_close(ct_top_k(v, 3, 0), CT_LIST(F64(3, 3, 2), I32(1, 3, 0)), 0);
    const ct_dtype dtypes[] = {CT_F32, CT_F64, CT_I16, CT_BF16};
    for (int i = 0; i < LENGTH(dtypes); i++) {
        ct_val x = random_array(CT_SHAPE(3000, 3), -300, 300, dtypes[i]), sorted = ct_sort(x, 0);
        assert_elements(ct_all(ct_less_equal(ct_at(sorted, ":-1"), ct_at(sorted, "1:")), CT_ALL),
                        1);
        assert_close(ct_sort(ct_argsort(x, 0), 0),
                     ct_broadcast_to(counting(CT_SHAPE(3000, 1)), CT_SHAPE(3000, 3)), 0);
    }
}

TEST(products_and_einsum) {
    ct_val a = MATRIX(2, 1, 2, 3, 4), v = F64(1, -1);
    assert_elements(ct_matmul(a, a), 7, 10, 15, 22);
    assert_elements(ct_matmul(v, a), -2, -2);
    assert_elements(ct_matmul(ct_cast(a, CT_I32), I32(1, 1)), 3, 7);
    assert_elements(ct_addmm(v, a, a, 2, -1), 13, 21, 29, 45);
    assert_elements(ct_einsum("ii", CT_LIST(a)), 5);
    assert_elements(ct_einsum("ii->i", CT_LIST(a)), 1, 4);
    assert_elements(ct_einsum("ba", CT_LIST(a)), 1, 3, 2, 4);
    assert_elements(ct_einsum("i, j -> ji", CT_LIST(v, F64(2, 3))), 2, -2, 3, -3);
    assert_elements(ct_einsum("i,ij,j", CT_LIST(v, a, v)), 0);
    assert_elements(ct_einsum("...i,...i->...", CT_LIST(a, v)), -1, -1);
    assert_elements(ct_einsum("ij,ij,ij->j", CT_LIST(a, a, a)), 28, 72);
    ct_val z = ct_complex(a, ct_transpose(a, CT_ALL));
    assert_close(ct_matmul(z, z), ct_sum(ct_mul(ct_at(z, ":, :, None"), z), 1), 1e-15);
}

TEST(linear_systems) {
    for (ct_dtype dtype = CT_F64; dtype <= CT_C128; dtype += 2) {
        ct_val a = ct_add(random_like(ct_zeros(CT_SHAPE(2, 9, 9), dtype)),
                          ct_flip(ct_mul(3, ct_eye(9, dtype)), 0));
        ct_val b = random_like(ct_zeros(CT_SHAPE(2, 9, 4), dtype)),
               strong = ct_add(a, ct_mul(5, ct_eye(9, dtype)));
        assert_close(ct_matmul(a, ct_solve(a, b)), b, 1e-12);
        assert_close(ct_matmul(ct_triu(strong, 0), ct_solve_triangular(strong, b, CT_UPPER)), b,
                     1e-12);
        assert_close(ct_matmul(ct_add(ct_tril(a, -1), ct_eye(9, dtype)),
                               ct_solve_triangular(a, b, CT_UNIT_DIAGONAL)),
                     b, 1e-11);
        ct_val gram = ct_matmul(a, ct_conjugate(ct_swapaxes(a, 1, 2))), factor = ct_cholesky(gram);
        assert_close(ct_matmul(factor, ct_conjugate(ct_swapaxes(factor, 1, 2))), gram, 1e-13);
        assert_close(ct_logdet(a), ct_sum(ct_log(ct_einsum("bii->bi", CT_LIST(factor))), 1), 1e-12);
    }
    assert_close(ct_slogdet(MATRIX(2, 1, 2, 3, 4)), CT_LIST(-1, M_LN2), 1e-15);
    assert_close(ct_slogdet(MATRIX(2, 1, 2, 2, 4)), CT_LIST(0, -INFINITY), 0);
    assert_elements(ct_cholesky(MATRIX(2, 1, 2, 2, 1)), NAN, 0, NAN, NAN);
}

TEST(convolution_and_pooling) {
    ct_val line = ct_reshape(F64(1, 2, 3, 4, 5), CT_SHAPE(1, 5, 1)),
           image = counting(CT_SHAPE(1, 3, 3, 1));
    ct_val taps = ct_reshape(F64(1, 10), CT_SHAPE(1, 2, 1));
    assert_elements(ct_conv1d(line, taps, NULL), 21, 32, 43, 54);
    assert_elements(
        ct_conv1d(line, taps, &(ct_window_options){.stride = {2}, .padding = {1}, .dilation = {2}}),
        20, 42, 4);
    assert_elements(ct_conv1d(counting(CT_SHAPE(1, 1, 4)), counting(CT_SHAPE(4, 1, 2)),
                              &(ct_window_options){.groups = 2}),
                    1, 3, 23, 33);
    assert_elements(ct_conv2d(image, ct_reshape(F64(1, 0, 0, 100), CT_SHAPE(1, 2, 2, 1)), NULL),
                    400, 501, 703, 804);
    assert_elements(
        ct_max_pool(ct_neg(image), CT_SHAPE(2, 2), &(ct_window_options){.padding = {1, 1}}), 0, -1,
        -3, -4);
    assert_elements(ct_avg_pool(line, CT_SHAPE(2), NULL), 1.5, 3.5);
}

BODY(over_an_empty_axis) {
    ct_val square = ct_matmul(ct_transpose(x, CT_ALL), x), none = ct_cast(ct_at(x, "0"), CT_I32);
    ct_val results = CT_LIST(
        ct_prod(x, 1), ct_max(x, CT_KEEP(0)), ct_sort(x, 1), ct_concatenate(CT_LIST(x, x), 1),
        ct_cummax(x, 1, CT_EXCLUSIVE), ct_cummin(x, 1, CT_REVERSE | CT_EXCLUSIVE),
        ct_cumprod(x, 0, 0), ct_matmul(x, ct_transpose(x, CT_ALL)), ct_softmax(x, 1),
        ct_take(x, none, 0), ct_scatter(x, 1, CT_LIST(none)),
        ct_pad(x, CT_SHAPE(0, 1), CT_SHAPE(0, 0), 5), ct_solve(square, ct_at(x, "0")),
        ct_cholesky(square), ct_logdet(square), ct_einsum("ij,kj->ik", CT_LIST(x, x)),
        ct_norm(x, 1), ct_set(x, 1, "0"), ct_layer_norm(x, CT_NONE, CT_NONE, 1e-5),
        first(ct_top_k(x, 0, 1)), ct_attention(x, x, x, NULL),
        ct_attention(ct_ones(CT_SHAPE(1, 2), CT_F32), ct_transpose(x, CT_ALL),
                     ct_transpose(x, CT_ALL), NULL));
    return inner_product(results, ct_ones_like(results));
}

TEST(empty_axes_work_everywhere) {
    ct_val x = ct_zeros(CT_SHAPE(2, 0), CT_F32);
    ct_fn f = ct_value_and_grad(ct_function(over_an_empty_axis));
    assert_close(ct_call(f, x, CT_NONE), CT_LIST(12, x), 0);
    assert_close(ct_call(ct_compile(f), x, CT_NONE), CT_LIST(12, x), 0);
    assert_type(
        second(ct_call(ct_vmap(f, 0, CT_UNMAPPED), ct_zeros(CT_SHAPE(0, 2, 0), CT_F32), CT_NONE)),
        "f32[0, 2, 0]");
    assert_elements(ct_logsumexp(x, 1), -INFINITY, -INFINITY);
    assert_elements(ct_mean(x, CT_ALL), NAN);
}

BODY(draws) {
    ct_val keys = ct_random_split(ct_random_fold(x, 7), 2);
    return CT_LIST(ct_random_uniform(first(keys), CT_SHAPE(100001), CT_F32),
                   ct_random_normal(second(keys), CT_SHAPE(100001), CT_F64));
}

TEST(random_numbers_have_their_distributions) {
    ct_val key = ct_random_key(42), both = draws(key, CT_NONE), uniform = first(both),
           normal = second(both);
    assert_close(ct_call(ct_compile(ct_function(draws)), key, CT_NONE), both, 1e-15);
    assert_close(
        CT_LIST(ct_mean(uniform, 0), ct_var(uniform, 0), ct_min(uniform, 0), ct_max(uniform, 0)),
        CT_LIST(0.5, 1 / 12.0, 0, 1), 0.003);
    assert_close(CT_LIST(ct_mean(normal, 0), ct_var(normal, 0), ct_mean(ct_pow(normal, 4), 0)),
                 CT_LIST(0, 1, 3), 0.02);
    assert_close(ct_mean(ct_mul(ct_sub(uniform, 0.5), normal), 0), 0, 0.004);
    assert_true(ct_item(ct_max(ct_random_uniform(key, CT_SHAPE(9999), CT_BF16), 0)) < 1);
    assert_close(ct_mean(ct_random_bernoulli(key, 0.3, CT_SHAPE(50000)), 0), 0.3, 0.01);
    ct_val dice = ct_random_integers(key, -2, 4, CT_SHAPE(60000)),
           order = ct_random_permutation(key, 1000);
    assert_close(ct_mean(ct_one_hot(ct_add(dice, 2), 6, CT_F32), 0),
                 ct_full(CT_SHAPE(6), 1 / 6.0, CT_F32), 0.01);
    assert_close(ct_sort(order, 0), ct_arange(1000, CT_I64), 0);
    assert_in_range(ct_item(ct_sum(ct_equal(order, ct_arange(1000, CT_I64)), 0)), 0, 9);
    /* Philox 4x32-10's known answer for a zero key and counter starts with 0x6627e8d5. */
    assert_elements(ct_random_uniform(ct_random_key(0), CT_SCALAR, CT_F32), 0x6627e8 * 0x1p-24);
}

MAIN(SCOPED(slices_follow_numpy), SCOPED(rank_sixteen_works), SCOPED(index_arrays_follow_numpy),
     SCOPED(shapes_change_as_named), SCOPED(reductions_follow_numpy),
     SCOPED(running_reductions_and_sorts), SCOPED(products_and_einsum), SCOPED(linear_systems),
     SCOPED(convolution_and_pooling), SCOPED(empty_axes_work_everywhere),
     SCOPED(random_numbers_have_their_distributions))
