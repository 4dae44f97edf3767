/* The cases of docs/conventions.md, and faults that other systems have had. */
#include "support.h"

static ct_val total(ct_val v) { return ct_sum(v, CT_ALL); }

/* In both modes, compiled and not. */
#define assert_gradient(body, x, ...) check_gradient(body, CT_VAL(x), F64(__VA_ARGS__), __LINE__)
static void check_gradient(ct_val (*body)(ct_val, ct_val), ct_val x, ct_val expected, int line) {
    ct_fn f = ct_function(body),
          modes[] = {ct_grad(f), ct_jacobian_forward(f), ct_compile(ct_grad(f))};
    for (int i = 0; i < LENGTH(modes); i++) {
        name_case("mode %d", i);
        check_elements(ct_call(modes[i], x, CT_NONE), expected, __FILE__, line);
    }
}

static ct_val hessian(ct_val (*body)(ct_val, ct_val), ct_val x) {
    return ct_call(ct_hessian(ct_function(body)), x, CT_NONE);
}

FUNCTION(guarded_root, total(ct_where(ct_greater(x, 0), ct_sqrt(x), 0)))
FUNCTION(second_root, ct_at(ct_sqrt(ct_mul(F64(0, 1), x)), "1"))
FUNCTION(squared_residuals, total(ct_square(ct_sub(ct_exp(x), 1))))

TEST(zero_times_anything_is_zero_in_the_chain_rule) {
    assert_gradient(guarded_root, F64(-1, 0, 4), 0, 0, 0.25);
    ct_fn f = ct_function(guarded_root);
    for (int order = 1; order <= 4; order++)
        assert_elements(ct_call(f = ct_grad(f), -1.0, CT_NONE), 0);
    assert_elements(hessian(guarded_root, F64(-1, 4)), 0, 0, 0, -1 / 32.0);
    assert_gradient(second_root, 1.0, 0.5);
    assert_elements(hessian(squared_residuals, F64(0)), 2);
}

FUNCTION(absolute, total(ct_abs(x)))
FUNCTION(length, ct_norm(x, CT_ALL))
FUNCTION(squared_length, ct_square(ct_norm(x, CT_ALL)))
FUNCTION(hypotenuse, ct_hypot(ct_at(x, "0"), ct_at(x, "1")))
FUNCTION(power, ct_pow(ct_at(x, "0"), ct_at(x, "1")))
FUNCTION(zeroth_power, total(ct_pow(x, 0)))

TEST(kinks_at_zero) {
    assert_gradient(absolute, F64(0, -2), 0, -1);
    assert_gradient(length, F64(0, 0), 0, 0);
    assert_gradient(squared_length, F64(0, 0), 0, 0);
    assert_gradient(length, F32(1e-25, 0), 1, 0);
    assert_gradient(length, F32(3e20, 4e20), 0.6, 0.8);
    assert_gradient(hypotenuse, F64(0, 0), 0, 0);
    assert_gradient(power, F64(0, 1), 1, 0);
    assert_gradient(power, F64(0, 2.5), 0, 0);
    assert_elements(ct_at(gradient(power, F64(0, 0), CT_NONE), "0"), 0);
    assert_elements(ct_at(hessian(power, F64(0, 2)), "0, 0"), 2);
    assert_gradient(zeroth_power, F64(0), 0);
}

FUNCTION(largest, ct_max(x, CT_ALL))
FUNCTION(least, ct_min(x, CT_ALL))
FUNCTION(pairwise, ct_add(ct_add(ct_maximum(ct_at(x, "0"), ct_at(x, "1")),
                                 ct_minimum(ct_at(x, "0"), ct_at(x, "1"))),
                          ct_add(ct_fmax(ct_at(x, "0"), ct_at(x, "1")),
                                 ct_fmin(ct_at(x, "0"), ct_at(x, "1")))))
FUNCTION(product, ct_prod(x, CT_ALL))
FUNCTION(running_product, total(ct_cumprod(x, 0, 0)))

TEST(ties_and_zeros) {
    assert_gradient(largest, F32(2, 2, 1), 0.5, 0.5, 0);
    assert_gradient(least, F64(1, 1, 1, 1), 0.25, 0.25, 0.25, 0.25);
    assert_gradient(pairwise, F64(1, 1), 0, 4);
    assert_gradient(product, F64(1, 0, 3, 2), 0, 6, 0, 0);
    assert_gradient(product, F64(1, 0, 3, 0, 2), 0, 0, 0, 0, 0);
    assert_elements(hessian(product, F64(0, 3, 0)), 0, 0, 3, 0, 0, 0, 3, 0, 0);
    assert_gradient(running_product, F64(2, 0, 3, 0), 1, 8, 0, 0);
}

FUNCTION(log_sum, ct_logsumexp(x, CT_ALL))
FUNCTION(first_log_chance, ct_at(ct_log_softmax(x, 0), "0"))
FUNCTION(weighted_softmax, total(ct_mul(ct_softmax(x, 0), F64(1, 2))))
FUNCTION(nested_logaddexp, ct_logaddexp(ct_logaddexp(ct_at(x, "0"), ct_at(x, "1")), ct_at(x, "2")))
FUNCTION(softplus, ct_softplus(x))
FUNCTION(logaddexp_zero, ct_logaddexp(x, 0))

TEST(sums_of_exponentials) {
    assert_gradient(log_sum, F64(-INFINITY, -INFINITY), 0, 0);
    assert_gradient(log_sum, F32(-INFINITY, 500), 0, 1);
    assert_gradient(log_sum, F32(INFINITY, 0), 1, 0);
    assert_gradient(log_sum, F32(NAN, 0), NAN, NAN);
    assert_elements(ct_softmax(F32(NAN, 0), 0), NAN, NAN);
    assert_gradient(first_log_chance, F64(-INFINITY, -INFINITY), 0, 0);
    assert_gradient(weighted_softmax, F64(-INFINITY, -INFINITY), 0, 0);
    assert_gradient(nested_logaddexp, F64(-INFINITY, -INFINITY, 2), 0, 0, 1);
    assert_gradient(softplus, 0.0, 0.5);
    assert_gradient(logaddexp_zero, 0.0, 0.5);
    assert_elements(hessian(softplus, CT_VAL(0.0)), 0.25);
    assert_elements(hessian(logaddexp_zero, CT_VAL(0.0)), 0.25);
}

FUNCTION(picked_twice, total(ct_take(x, I32(1, 1, 0), 0)))
FUNCTION(written_twice, total(ct_scatter(F64(0, 0), x, CT_LIST(I32(1, 0, 1)))))
FUNCTION(embedded,
         total(ct_mul(ct_cast(ct_take(x, ct_zeros(CT_SHAPE(12500), CT_I32), 0), CT_F32), 0.01)))

BODY(looked_up_one_by_one) {
    ct_val sum = ct_scalar(0, CT_F32);
    for (int i = 0; i < 12500; i++) {
        ct_val row = i % 3 == 0   ? ct_take(x, 0, 0)
                     : i % 3 == 1 ? ct_at(x, "0")
                                  : ct_mul(x, VECTOR_OF(CT_F16, 1, 0));
        sum = ct_add(sum, total(ct_mul(ct_cast(row, CT_F32), 0.01)));
    }
    return sum;
}

TEST(repeated_indices) {
    assert_close(gradient(looked_up_one_by_one, ct_ones(CT_SHAPE(2), CT_F16), CT_NONE), F64(125, 0),
                 1e-3);
    assert_gradient(picked_twice, F64(5, 6, 7), 1, 2, 0);
    assert_gradient(written_twice, F64(5, 6, 7), 0, 1, 1);
    assert_close(gradient(embedded, ct_ones(CT_SHAPE(2, 1), CT_F16), CT_NONE), MATRIX(2, 125, 0),
                 1e-3);
}

FUNCTION(squared_modulus, ct_square(ct_abs(x)))

TEST(complex_gradients) {
    assert_close(gradient(squared_modulus, ct_complex(3.0, 4), CT_NONE), ct_complex(6.0, 8), 1e-15);
    ct_val z = ct_complex(F32(0, 3), F32(0, 4));
    assert_close(gradient(absolute, z, CT_NONE), ct_complex(F32(0, 0.6), F32(0, 0.8)), 1e-6);
    assert_elements(second(ct_jvp(ct_function(absolute), z, CT_NONE, ct_complex(F32(1, 1), 1))),
                    1.4);
}

FUNCTION(through_integers, total(ct_cast(ct_mul(ct_cast(x, CT_I32), 3), CT_F32)))
FUNCTION(through_comparisons,
         ct_add(total(ct_cast(ct_greater(x, 2), CT_F32)), ct_cast(ct_argmax(x, 0), CT_F32)))
FUNCTION(half_stopped, total(ct_mul(x, ct_stop_gradient(x))))
FUNCTION(constant_or_double, ct_where(false, 5.0, ct_mul(2, x)))
FUNCTION(third, ct_mul(ct_div(x, 3), 1.0 / 3))

TEST(casts_comparisons_and_constants) {
    assert_gradient(through_integers, F32(1.5), 3);
    assert_gradient(through_comparisons, F32(1, 3, 2), 0, 0, 0);
    assert_gradient(half_stopped, F64(2, -1), 2, -1);
    assert_gradient(constant_or_double, 1.0, 2);
    assert_true(ct_item(ct_call(ct_compile(ct_function(third)), 5.0, CT_NONE)) ==
                5.0 / 3 * (1.0 / 3));
}

FUNCTION(sum_of_both, ct_add(x, data))
FUNCTION(times_inner_derivative, ct_mul(x, gradient(sum_of_both, CT_VAL(1.0), x)))
FUNCTION(times_derivative_at_itself, ct_mul(x, gradient(sum_of_both, x, x)))

static void plus_outer(void *outer, ct_val y, ct_val data UNUSED, ct_val *result) {
    *result = ct_add(*(ct_val *)outer, y);
}
FUNCTION(times_closed_over, ct_mul(x, ct_call(ct_grad(ct_closure(plus_outer, &x)), x, CT_NONE)))

TEST(nested_derivatives_are_not_confused) {
    assert_gradient(times_inner_derivative, 3.0, 1);
    assert_gradient(times_derivative_at_itself, 3.0, 1);
    assert_gradient(times_closed_over, 3.0, 1);
}

FUNCTION(dropout, total(ct_where(ct_random_bernoulli(data, 0.5, CT_SHAPE(64)), ct_square(x), 0)))

TEST(random_masks_are_the_same_under_every_transform) {
    ct_val keys = ct_random_split(ct_random_key(3), 2), x = ct_full(CT_SHAPE(64), 0.5, CT_F32);
    ct_val masks = ct_stack(CT_LIST(ct_random_bernoulli(first(keys), 0.5, CT_SHAPE(64)),
                                    ct_random_bernoulli(second(keys), 0.5, CT_SHAPE(64))),
                            0);
    ct_fn f = ct_grad(ct_checkpoint(ct_function(dropout)));
    assert_close(ct_call(f, x, first(keys)), ct_at(masks, "0"), 0);
    assert_close(ct_call(ct_compile(ct_vmap(f, CT_UNMAPPED, 0)), x, ct_stack(keys, 0)), masks, 0);
    assert_elements(ct_any(ct_not_equal(ct_at(masks, "0"), ct_at(masks, "1")), 0), 1);
}

FUNCTION(biased_groups, ct_add(ct_matmul(first(x), second(x)), ct_nth(x, 2)))

TEST(a_cotangents_layout_does_not_matter) {
    ct_val x =
        random_like(CT_LIST(ct_zeros(CT_SHAPE(2, 3, 9, 8), CT_F64),
                            ct_zeros(CT_SHAPE(2, 1, 8, 9), CT_F64), ct_zeros(CT_SHAPE(9), CT_F64)));
    ct_val strided[] = {
        ct_eval(ct_transpose(random_array(CT_SHAPE(9, 9, 3, 2), -1, 1, CT_F64), CT_ALL)),
        ct_eval(
            ct_broadcast_to(random_array(CT_SHAPE(3, 9, 1), -1, 1, CT_F64), CT_SHAPE(2, 3, 9, 9)))};
    for (int i = 0; i < LENGTH(strided); i++) {
        double elements[2 * 3 * 9 * 9];
        assert_int_equal(ct_read(strided[i], elements, LENGTH(elements), CT_F64), 0);
        assert_close(ct_vjp(ct_function(biased_groups), x, CT_NONE, strided[i]),
                     ct_vjp(ct_function(biased_groups), x, CT_NONE,
                            ct_array(elements, CT_SHAPE(2, 3, 9, 9), CT_F64)),
                     1e-14);
    }
}

MAIN(SCOPED(zero_times_anything_is_zero_in_the_chain_rule), SCOPED(kinks_at_zero),
     SCOPED(ties_and_zeros), SCOPED(sums_of_exponentials), SCOPED(repeated_indices),
     SCOPED(complex_gradients), SCOPED(casts_comparisons_and_constants),
     SCOPED(nested_derivatives_are_not_confused),
     SCOPED(random_masks_are_the_same_under_every_transform),
     SCOPED(a_cotangents_layout_does_not_matter))
