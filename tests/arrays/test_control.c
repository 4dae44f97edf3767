#include "support.h"

FUNCTION(horner_step, CT_LIST(ct_add(ct_mul(first(x), data), second(x)), first(x)))
FUNCTION(swap_step, CT_LIST(CT_LIST(second(first(x)), ct_add(first(first(x)), second(first(x))),
                                    ct_nth(first(x), 2)),
                            CT_NONE))

TEST(scan_steps_through_its_items) {
    ct_fn step = ct_function(horner_step);
    assert_close(ct_scan(step, 0.0, F64(1, 2, 3), 10, 0), CT_LIST(123, F64(0, 1, 12)), 0);
    assert_close(ct_scan(step, 0.0, F64(1, 2, 3), 10, CT_REVERSE), CT_LIST(321, F64(32, 3, 0)), 0);
    assert_close(ct_scan(step, 5.0, ct_int(0), 10, 0), CT_LIST(5, ct_zeros(CT_SHAPE(0), CT_F64)),
                 0);
    assert_close(first(ct_scan(ct_function(swap_step), CT_LIST(0, 1, 7), ct_int(10), CT_NONE, 0)),
                 CT_LIST(55, 89, 7), 0);
    for (int length = 3; length < 12; length++) {
        ct_val items = random_array(CT_SHAPE(length), 0, 1, CT_F64);
        for (int reverse = 0; reverse <= CT_REVERSE; reverse++)
            assert_close(ct_scan(step, 0.0, items, 0.5, reverse | CT_LOW_MEMORY),
                         ct_scan(step, 0.0, items, 0.5, reverse), 0);
    }
}

FUNCTION(add_data, CT_LIST(ct_add(first(x), ct_cast(data, CT_F32)), CT_NONE))
FUNCTION(summed_in_a_loop,
         first(ct_scan(ct_function(add_data), ct_scalar(0, CT_F32), ct_int(1024), x, 0)))

TEST(a_half_gradient_is_summed_over_steps_in_f32) {
    assert_elements(gradient(summed_in_a_loop, ct_scalar(1, CT_BF16), CT_NONE), 1024);
}

FUNCTION(element, ct_square(ct_take(x, data, 0)))
FUNCTION(zero, ct_scalar(0, CT_F64))
FUNCTION(element_or_zero,
         ct_cond(ct_less(data, ct_dim(x, 0)), ct_function(element), ct_function(zero), x, data))
FUNCTION(root, ct_sqrt(x))
FUNCTION(root_or_zero, ct_cond(ct_greater(x, 0), ct_function(root), ct_function(zero), x, CT_NONE))

TEST(cond_runs_only_one_side) {
    ct_fn f = ct_value_and_grad(ct_function(element_or_zero)), compiled = ct_compile(f);
    assert_close(ct_call(f, F64(3, 4), 1), CT_LIST(16, F64(0, 8)), 0);
    assert_close(ct_call(compiled, F64(3, 4), 5), CT_LIST(0, F64(0, 0)), 0);
    assert_close(ct_call(compiled, F64(3, 4), 0), CT_LIST(9, F64(6, 0)), 0);
    assert_close(ct_call(ct_vmap(f, CT_UNMAPPED, 0), F64(3, 4), I32(9, 1)),
                 CT_LIST(F64(0, 16), MATRIX(2, 0, 0, 0, 8)), 0);
    ct_fn roots = ct_vmap(ct_function(root_or_zero), 0, CT_UNMAPPED);
    assert_close(ct_vjp(roots, F64(-1, 4), CT_NONE, F64(1, 1)), CT_LIST(F64(0, 2), F64(0, 0.25)),
                 0);
}

FUNCTION(is_inexact, ct_greater(ct_abs(ct_sub(ct_square(x), data)), 1e-13))
FUNCTION(newton_step, ct_mul(0.5, ct_add(x, ct_div(data, x))))
FUNCTION(newton_root, ct_while(ct_function(is_inexact), ct_function(newton_step), x, x))

TEST(while_has_derivatives_of_every_order) {
    ct_fn f = ct_function(newton_root), g = ct_grad(f);
    assert_elements(ct_call(f, 4.0, CT_NONE), 2);
    assert_close(second(ct_jvp(f, 4.0, CT_NONE, 1)), 0.25, 1e-9);
    assert_close(ct_call(ct_compile(g), 4.0, CT_NONE), 0.25, 1e-9);
    assert_close(ct_call(ct_hessian(f), 4.0, CT_NONE), -1 / 32.0, 1e-9);
    assert_close(ct_call(ct_grad(ct_grad(g)), 4.0, CT_NONE), 3 / 256.0, 1e-9);
    assert_elements(ct_call(g, 1.0, CT_NONE), 1);
    ct_val x = F64(1, 4, 100);
    assert_elements(ct_call(ct_vmap(f, 0, CT_UNMAPPED), x, CT_NONE), 1, 2, 10);
    assert_close(ct_call(ct_vmap(g, 0, CT_UNMAPPED), x, CT_NONE), F64(1, 0.25, 0.05), 1e-9);
    assert_close(second(ct_vjp(ct_vmap(f, 0, CT_UNMAPPED), x, CT_NONE, ct_ones_like(x))),
                 F64(1, 0.25, 0.05), 1e-9);
}

FUNCTION(narrowing_step, CT_LIST(CT_DICT("h", ct_cast(ct_get(first(x), "h"), CT_F32)), CT_NONE))
FUNCTION(reading_step, CT_LIST(ct_item(first(x)) > 0 ? first(x) : second(x), CT_NONE))

TEST(mismatched_bodies_are_refused) {
    ct_fn f = ct_function(root);
    assert_fails(ct_scan(ct_function(narrowing_step), CT_DICT("h", 1.0), ct_int(2), CT_NONE, 0),
                 "ct_scan", "f32[]", "f64[]", "\"h\"");
    assert_fails(ct_scan(ct_function(zero), 1.0, ct_int(2), CT_NONE, 0), "ct_scan",
                 "CT_LIST(carry, output)");
    assert_fails(ct_scan(f, 1.0, CT_LIST(F64(1), F64(1, 2)), CT_NONE, 0), "ct_scan", "f64[2]",
                 "length 1");
    assert_fails(ct_scan(f, 1.0, CT_NONE, CT_NONE, 0), "ct_scan", "ct_int");
    assert_fails(ct_scan(ct_function(reading_step), 1.0, F64(1), CT_NONE, 0), "ct_scan", "ct_cond");
    assert_message(ct_last_error(), "ct_item");
    assert_fails(ct_cond(true, f, ct_function(zero), F64(1), CT_NONE), "ct_cond", "f64[]",
                 "f64[1]");
    assert_fails(ct_cond(F64(1, 2), f, f, 1.0, CT_NONE), "ct_cond", "ct_where");
    assert_fails(ct_while(f, ct_function(zero), F64(1), CT_NONE), "ct_while", "f64[]", "f64[1]");
}

MAIN(SCOPED(scan_steps_through_its_items), SCOPED(a_half_gradient_is_summed_over_steps_in_f32),
     SCOPED(cond_runs_only_one_side), SCOPED(while_has_derivatives_of_every_order),
     SCOPED(mismatched_bodies_are_refused))
