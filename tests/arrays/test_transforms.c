#include "support.h"

static int calls;

FUNCTION(fourth_power, ct_square(ct_square(x)))
FUNCTION(sum_of_cubes, ct_sum(ct_mul(x, ct_square(x)), CT_ALL))
FUNCTION(with_extras,
         CT_LIST(ct_sum(ct_mul(x, data), CT_ALL), ct_exp(x), CT_DICT("best", ct_argmax(x, 0))))

TEST(gradients_nest_to_any_order) {
    const double expected[] = {0.5, 3, 12, 24, 0};
    ct_fn f = ct_function(fourth_power);
    for (int order = 0; order < LENGTH(expected); order++)
        assert_elements(ct_call(f = ct_grad(f), 0.5, CT_NONE), expected[order]);
    assert_elements(ct_hvp(ct_function(sum_of_cubes), F64(0.3, 1.2), CT_NONE, F64(1, -2)), 1.8,
                    -14.4);
}

TEST(auxiliary_outputs_carry_no_gradient) {
    ct_val x = F32(1, 2), data = F32(3, 4);
    assert_close(ct_call(ct_value_and_grad(ct_function(with_extras)), x, data),
                 CT_LIST(with_extras(x, data), data), 0);
    assert_close(gradient(with_extras, x, data), data, 0);
    assert_fails(gradient(fourth_power, x, CT_NONE), "ct_grad", "f32[2]", "scalar", "ct_sum");
}

FUNCTION(through_data, ct_sum(gradient(with_extras, F64(1, 2), ct_square(x)), CT_ALL))
FUNCTION(failing, ct_fail("the user's own"))

TEST(an_enclosing_transform_differentiates_through_data) {
    assert_elements(gradient(through_data, F64(3, 4), CT_NONE), 6, 8);
    assert_string_equal(ct_error(ct_vjp(ct_function(failing), 1.0, CT_NONE, 1)), "the user's own");
}

static ct_val escaped;

BODY(reads_sweeps_and_keeps) {
    ct_scope loop = ct_enter();
    ct_val y = x;
    for (int i = 0; i < 2; i++)
        y = ct_sweep(loop, ct_eval(ct_mul(y, x)));
    escaped = ct_keep(y);
    ct_leave(loop);
    return ct_sum(escaped, CT_ALL);
}

BODY(branches_on_a_value) {
    return ct_item(ct_sum(x, CT_ALL)) > 0 ? sum_of_cubes(x, data) : ct_sum(x, CT_ALL);
}

TEST(reading_never_cuts_a_derivative) {
    ct_val x = F64(1, 2);
    ct_fn f = ct_grad(ct_function(reads_sweeps_and_keeps)), modes[] = {f, ct_compile(f)};
    for (int i = 0; i < LENGTH(modes); i++) {
        assert_elements(ct_call(modes[i], x, CT_NONE), 3, 12);
        assert_fails(ct_add(escaped, 1), "ct_add", "escaped");
        assert_int_equal(ct_drop(escaped), 0);
    }
    assert_elements(gradient(branches_on_a_value, x, CT_NONE), 3, 12);
    assert_elements(ct_call(ct_hessian(ct_function(branches_on_a_value)), x, CT_NONE), 6, 0, 0, 12);
}

TEST(reading_while_traced_is_an_error_that_names_cond) {
    ct_fn f = ct_function(branches_on_a_value),
          traced[] = {ct_compile(f), ct_vmap(f, 0, CT_UNMAPPED), ct_compile(ct_grad(f))};
    for (int i = 0; i < LENGTH(traced); i++) {
        assert_fails(ct_call(traced[i], F64(1, 2), CT_NONE), "ct_cond");
        assert_message(ct_last_error(), "ct_item", "ct_cond");
    }
}

FUNCTION(layer, (calls++, ct_tanh(ct_matmul(ct_get(x, "m"), ct_get(x, "v")))))
FUNCTION(product, ct_mul(x, data))
FUNCTION(value_and_data, CT_LIST(ct_neg(x), data))

TEST(vmap_takes_an_axis_for_each_leaf) {
    ct_val m = random_array(CT_SHAPE(2, 3), -1, 1, CT_F64),
           columns = random_array(CT_SHAPE(3, 5), -1, 1, CT_F64);
    ct_fn mapped = ct_vmap_axes(ct_function(layer), CT_DICT("m", CT_NONE, "v", 1), CT_NONE, -1);
    assert_close(ct_call(mapped, CT_DICT("m", m, "v", columns), CT_NONE),
                 ct_tanh(ct_matmul(m, columns)), 1e-15);
    assert_derivatives(mapped, CT_DICT("m", m, "v", columns), CT_NONE);
    ct_fn outer = ct_vmap(ct_vmap(ct_function(product), CT_UNMAPPED, 0), 0, CT_UNMAPPED);
    assert_elements(ct_call(outer, F64(1, 2), F64(3, 4, 5)), 3, 4, 5, 6, 8, 10);

    ct_fn f = ct_function(value_and_data);
    assert_close(ct_call(ct_vmap(f, 0, CT_UNMAPPED), F64(1, 2), 7), CT_LIST(F64(-1, -2), F64(7, 7)),
                 0);
    assert_close(ct_call(ct_vmap_axes(f, 0, CT_NONE, CT_LIST(0, CT_NONE)), F64(1, 2), 7),
                 CT_LIST(F64(-1, -2), 7), 0);
    assert_fails(ct_call(ct_vmap_axes(f, 0, CT_NONE, CT_NONE), F64(1, 2), 7), "ct_vmap", "differs",
                 "\"0\"");
    assert_fails(ct_call(ct_vmap(f, 0, 0), F64(1, 2), CT_LIST(F64(1))), "ct_vmap", "f64[1]",
                 "length 2", "\"0\"");
    assert_fails(ct_call(ct_vmap(f, 1, 0), F64(1), F64(1)), "ct_vmap", "axis 1");
    assert_fails(ct_call(ct_vmap(f, CT_UNMAPPED, CT_UNMAPPED), 1, 1), "no array is mapped");
}

FUNCTION(rotation, ct_exp(ct_complex(0, x)))

TEST(jacobians_run_the_function_once) {
    ct_val x = CT_DICT("m", MATRIX(2, 1, 2, 3, 4, 5, 6), "v", F64(0, 0, 0));
    ct_val expected = CT_DICT("m", ct_zeros(CT_SHAPE(2, 2, 3), CT_F64), "v", ct_get(x, "m"));
    ct_fn f = ct_function(layer),
          modes[] = {ct_jacobian(f), ct_jacobian_forward(f), ct_jacobian_reverse(f)};
    for (int i = 0; i < LENGTH(modes); i++) {
        calls = 0;
        assert_close(ct_call(modes[i], x, CT_NONE), expected, 0);
        assert_int_equal(calls, 1);
    }
    x = random_like(x);
    assert_close(ct_call(modes[1], x, CT_NONE), ct_call(modes[2], x, CT_NONE), 1e-15);
    assert_type(ct_get(ct_get(ct_call(ct_hessian(f), x, CT_NONE), "m"), "v"), "f64[2, 2, 3, 3]");
    assert_close(ct_call(ct_jacobian(ct_function(rotation)), 0.0, CT_NONE), ct_complex(0, 1.0), 0);
    assert_fails(ct_call(ct_jacobian(ct_function(fourth_power)), ct_complex(1.0, 1), CT_NONE),
                 "ct_jacobian", "complex");
}

TEST(a_pullback_can_be_called_many_times) {
    ct_val x = random_like(CT_DICT("m", ct_zeros(CT_SHAPE(2, 3), CT_F64), "v", F64(0, 0, 0))),
           output;
    calls = 0;
    ct_scope scope = ct_enter();
    ct_fn back = ct_keep(ct_pullback(ct_function(layer), x, CT_NONE, &output));
    assert_close(output, layer(x, CT_NONE), 0);
    assert_int_equal(ct_leave(scope), 0);
    ct_val results[] = {ct_call(back, F64(1, 0), CT_NONE),
                        ct_call(ct_compile(back), F64(2, -3), CT_NONE)};
    assert_int_equal(calls, 2);
    assert_close(results[0], second(ct_vjp(ct_function(layer), x, CT_NONE, F64(1, 0))), 1e-15);
    assert_close(results[1], second(ct_vjp(ct_function(layer), x, CT_NONE, F64(2, -3))), 1e-15);
    assert_int_equal(ct_drop(back), 0);
    assert_fails(ct_pullback(ct_function(failing), x, CT_NONE, &output), "the user's own");
    assert_fails(output, "the user's own");
}

MAIN(SCOPED(gradients_nest_to_any_order), SCOPED(auxiliary_outputs_carry_no_gradient),
     SCOPED(an_enclosing_transform_differentiates_through_data),
     SCOPED(reading_never_cuts_a_derivative),
     SCOPED(reading_while_traced_is_an_error_that_names_cond),
     SCOPED(vmap_takes_an_axis_for_each_leaf), SCOPED(jacobians_run_the_function_once),
     SCOPED(a_pullback_can_be_called_many_times))
