/* Scopes, handles, error values and printing. */
#include "support.h"

#include <stdio.h>
#include <string.h>

static char reported[400];

static void record(const char *message) { snprintf(reported, sizeof reported, "%s", message); }

static int leave_quietly(ct_scope scope) {
    reported[0] = '\0';
    ct_on_unread_error(record);
    int status = ct_leave(scope);
    ct_on_unread_error(ct_print_error);
    return status;
}

TEST(leaving_frees_a_scope_and_those_inside_it) {
    size_t before = ct_stats().live_bytes;
    ct_scope outer = ct_enter();
    ct_val v = random_array(CT_SHAPE(1000), 0, 1, CT_F32);
    ct_scope inner = ct_enter();
    ct_val w = ct_eval(ct_exp(v));
    assert_true(ct_stats().live_bytes >= before + 8000);
    assert_int_equal(ct_leave(outer), 0);
    assert_int_equal(ct_stats().live_bytes, before);
    for (int i = 0; i < 100; i++)
        F32(1);
    assert_fails(v, "stale");
    assert_fails(ct_add(w, 1), "ct_add", "stale", "ct_keep");
    assert_int_not_equal(ct_leave(inner), 0);
    assert_message(ct_last_error(), "ct_leave", "not open");
    assert_fails(ct_neg(((ct_val){0x1234567891, 77})), "stale");
}

TEST(sweeping_keeps_only_the_state) {
    ct_scope loop = ct_enter();
    ct_val junk = F64(1), old = CT_DICT("a", ct_add(junk, 1), "n", ct_int(3));
    ct_val swept = ct_sweep(loop, old);
    assert_fails(junk, "stale");
    assert_fails(old, "stale");
    assert_elements(ct_get(swept, "a"), 2);
    assert_int_equal(ct_to_int(ct_get(swept, "n")), 3);
    assert_int_equal(ct_leave(loop), 0);
}

FUNCTION(doubled, ct_mul(x, 2))

TEST(kept_handles_outlive_scopes_until_dropped) {
    ct_scope scope = ct_enter();
    ct_val kept = ct_keep(ct_add(F64(1, 2), 1));
    ct_fn f = ct_keep(ct_compile(ct_function(doubled)));
    assert_int_equal(ct_leave(scope), 0);
    ct_val lazy = ct_add(kept, 1);
    assert_elements(ct_call(f, kept, CT_NONE), 4, 6);
    assert_int_equal(ct_drop(kept), 0);
    assert_int_equal(ct_drop(f), 0);
    assert_elements(lazy, 3, 4);
    assert_fails(ct_call(f, 1, CT_NONE), "stale");
    assert_int_not_equal(ct_drop(kept), 0);
    assert_message(ct_last_error(), "ct_drop", "dropped already");
    assert_int_not_equal(ct_drop(lazy), 0);
    assert_message(ct_last_error(), "ct_keep");
}

TEST(calls_outside_any_scope_are_errors) {
    ct_val v = ct_zeros(CT_SHAPE(2), CT_F32);
    assert_fails(v, "ct_zeros", "outside any scope", "ct_enter");
    assert_fails(ct_grad(ct_function(doubled)), "outside any scope");
    assert_true(isnan(ct_item(v)));
    assert_message(ct_last_error(), "outside any scope");
}

TEST(an_error_passes_through_every_call) {
    ct_val error = ct_fail("bad %s %d%%", "input", 5);
    ct_val result = ct_call(ct_grad(ct_function(doubled)),
                            ct_sum(ct_get(CT_DICT("k", error), "k"), CT_ALL), CT_NONE);
    assert_string_equal(ct_error(result), "bad input 5%");
    assert_true(isnan(ct_item(result)));
    float floats[2] = {0};
    int integer = 7;
    assert_int_not_equal(ct_read(result, floats, 2, CT_F32), 0);
    assert_true(isnan(floats[0]) && isnan(floats[1]));
    assert_int_not_equal(ct_read(result, &integer, 1, CT_I32), 0);
    assert_int_equal(integer, 7);
    assert_string_equal(ct_last_error(), "bad input 5%");
    assert_int_equal(ct_rank(F32(1)), 1);
    assert_null(ct_last_error());
}

BODY(ignores_an_error) {
    ct_reshape(x, CT_SHAPE(7));
    return x;
}

TEST(leaving_reports_what_nobody_read) {
    ct_scope scope = ct_enter();
    assert_non_null(ct_error(ct_fail("read")));
    assert_int_equal(leave_quietly(scope), 0);

    scope = ct_enter();
    for (int i = 0; i < 1000; i++)
        ct_sweep(scope, (ct_fail("swept %d", i), CT_NONE));
    assert_int_not_equal(leave_quietly(scope), 0);
    assert_string_equal(reported, "swept 0");
    assert_string_equal(ct_last_error(), "swept 0");

    scope = ct_enter();
    ct_call(ct_function(ignores_an_error), F32(1), CT_NONE);
    assert_int_not_equal(leave_quietly(scope), 0);
    assert_message(reported, "ct_reshape");

    scope = ct_enter();
    float out[3];
    ct_read(F32(1, 2), out, 3, CT_F32);
    assert_int_not_equal(leave_quietly(scope), 0);
    assert_message(reported, "ct_read", "3", "f32[2]");

    ct_val outer = ct_fail("arose outside");
    scope = ct_enter();
    ct_add(outer, 1);
    assert_int_equal(leave_quietly(scope), 0);
    assert_fails(outer, "arose outside");
}

static void leaves_its_caller(void *scope, ct_val x, ct_val data UNUSED, ct_val *result) {
    *result = ct_sweep(*(ct_scope *)scope, x);
}

TEST(a_body_cannot_close_the_scopes_around_it) {
    ct_scope scope = ct_enter();
    assert_fails(ct_call(ct_closure(leaves_its_caller, &scope), 1.0, CT_NONE), "ct_sweep",
                 "outside the function");
    assert_int_equal(ct_leave(scope), 0);
}

TEST(a_held_intermediate_is_computed_again) {
    ct_val x = random_array(CT_SHAPE(100000), 0, 1, CT_F64), middle = ct_exp(x);
    size_t before = ct_stats().live_bytes;
    ct_eval(ct_sum(ct_set(middle, 0, "0"), 0));
    assert_in_range(ct_stats().live_bytes - before, 0, 1000);
    assert_close(ct_log(middle), x, 1e-15);
}

TEST(a_compound_literal_in_an_operand_lives_on) {
    ct_val pointers = CT_LIST(ct_ptr(&(double){2}), ct_ptr(&(double){10}));
    struct {
        unsigned small : 3;
    } fields = {5};
    assert_elements(ct_add(ct_mul(F64(1), (fields).small), *(double *)ct_to_ptr(second(pointers))),
                    15);
    assert_elements(
        ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(
            ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(
                ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(ct_neg(2))))))))))))))))))))))))),
        -2);
}

TEST(values_print_readably) {
    assert_string_equal(ct_format(ct_cast(MATRIX(2, 1, 2.5, -3, NAN), CT_F32)),
                        "f32[2, 2]\n[[1, 2.5],\n [-3, nan]]");
    assert_string_equal(ct_format(ct_arange(2000, CT_I32)),
                        "i32[2000] [0, 1, 2, ..., 1997, 1998, 1999]");
    assert_string_equal(
        ct_format(CT_DICT("z", ct_complex(1.0, -2), "a", CT_LIST((bool)true, CT_NONE, ct_int(4)))),
        "{\n  a: (\n    bool[] true,\n    none,\n    int 4\n  ),\n  z: c128[] 1-2i\n}");
    assert_in_range(
        strlen(ct_format(ct_zeros(CT_SHAPE(6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6), CT_F32))), 1,
        1000000);
}

MAIN(SCOPED(leaving_frees_a_scope_and_those_inside_it), SCOPED(sweeping_keeps_only_the_state),
     SCOPED(kept_handles_outlive_scopes_until_dropped),
     cmocka_unit_test(calls_outside_any_scope_are_errors),
     SCOPED(an_error_passes_through_every_call), SCOPED(leaving_reports_what_nobody_read),
     SCOPED(a_body_cannot_close_the_scopes_around_it),
     SCOPED(a_held_intermediate_is_computed_again),
     SCOPED(a_compound_literal_in_an_operand_lives_on), SCOPED(values_print_readably))
