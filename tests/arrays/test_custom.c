#include "support.h"

#define OUTPUT ct_nth(x, 1)
#define DERIVATIVE ct_nth(x, 2)

/* Opaque to Cotan, as a solver written in C would be. */
FUNCTION(opaque_exp, ct_scalar(exp(ct_item(x)), CT_F64))
FUNCTION(exp_rule, ct_mul(OUTPUT, DERIVATIVE))

TEST(a_rule_serves_both_modes_to_any_order) {
    ct_fn f = ct_function(opaque_exp), rule = ct_function(exp_rule),
          kinds[] = {ct_custom_jvp(f, rule), ct_custom_vjp(f, rule)};
    for (int i = 0; i < LENGTH(kinds); i++) {
        assert_elements(second(ct_jvp(kinds[i], 1.0, CT_NONE, 2)), 2 * M_E);
        assert_elements(ct_call(ct_grad(ct_grad(ct_grad(kinds[i]))), 1.0, CT_NONE), M_E);
        assert_elements(ct_call(ct_hessian(kinds[i]), 1.0, CT_NONE), M_E);
    }
}

FUNCTION(scaled, ct_mul(x, data))
FUNCTION(clipping_rule, ct_clip(DERIVATIVE, -1, 1))
FUNCTION(clipped, ct_call(ct_custom_vjp(ct_function(scaled), ct_function(clipping_rule)), x, 1.0))
FUNCTION(clipped_rows,
         ct_sum(ct_mul(ct_call(ct_vmap(ct_function(clipped), 0, CT_UNMAPPED), x, CT_NONE), data),
                CT_ALL))
FUNCTION(clipped_step, CT_LIST(ct_mul(clipped(first(x), CT_NONE), 5), CT_NONE))
FUNCTION(clipped_loop, first(ct_scan(ct_function(clipped_step), x, ct_int(4), CT_NONE, 0)))

TEST(a_vjp_rule_need_not_be_linear) {
    ct_fn f = ct_function(clipped_rows),
          modes[] = {ct_grad(f), ct_compile(ct_grad(f)), ct_grad(ct_compile(f)),
                     ct_grad(ct_checkpoint(f))};
    for (int i = 0; i < LENGTH(modes); i++)
        assert_elements(ct_call(modes[i], F64(1, 1, 1), F64(-3, 0.5, 3)), -1, 0.5, 1);
    assert_elements(gradient(clipped_loop, CT_VAL(1.0), CT_NONE), 1);
    assert_fails(ct_jvp(ct_function(clipped), 1.0, CT_NONE, 1), "not linear");
}

FUNCTION(tenfold_rule, ct_mul(ct_mul(DERIVATIVE, data), 10))
FUNCTION(by_both, ct_call(ct_custom_jvp(ct_function(scaled), ct_function(tenfold_rule)),
                          ct_at(x, "0"), ct_at(x, "1")))

TEST(data_keeps_the_functions_own_derivative) {
    assert_elements(gradient(by_both, F64(2, 3), CT_NONE), 30, 2);
    assert_elements(ct_call(ct_hessian(ct_function(by_both)), F64(2, 3), CT_NONE), 0, 10, 1, 0);
}

FUNCTION(wrong_shape_rule, F64(1, 2))
FUNCTION(squaring_rule, ct_square(DERIVATIVE))

static void times_outer(void *outer, ct_val x, ct_val data UNUSED, ct_val *result) {
    *result = ct_mul(x, *(ct_val *)outer);
}
FUNCTION(closes_over,
         ct_call(ct_custom_jvp(ct_closure(times_outer, &x), ct_function(exp_rule)), 2.0, CT_NONE))

TEST(bad_rules_are_refused) {
    ct_fn f = ct_function(opaque_exp);
    assert_fails(ct_call(ct_grad(ct_custom_vjp(f, ct_function(wrong_shape_rule))), 1.0, CT_NONE),
                 "rule", "f64[2]", "f64[]");
    assert_fails(ct_call(ct_grad(ct_custom_jvp(f, ct_function(squaring_rule))), 1.0, CT_NONE),
                 "square", "not linear");
    assert_fails(gradient(closes_over, CT_VAL(1.0), CT_NONE), "from outside");
}

MAIN(SCOPED(a_rule_serves_both_modes_to_any_order), SCOPED(a_vjp_rule_need_not_be_linear),
     SCOPED(data_keeps_the_functions_own_derivative), SCOPED(bad_rules_are_refused))
