/* Faults that users of other differentiators have reported, with the right values. */
#include "scenario.h"

static void differentiate_pitfalls(void) {
    write_source(file_text(CASES "/pitfalls.c"));
    differentiate("-- -fopenmp -D_OPENMP");
}

static void singular_points_and_memory(void **state) {
    (void)state;
    differentiate_pitfalls();
    expect_program("in.c", "", C_TEXT({
                       double a = 0, b = 0, t;
                       power_rev(0, &a, 1, &b, 1);
                       NEAR(a, 1);
                       NEAR(b, 0);
                       power_fwd(0, 1, 1, 1, &t);
                       NEAR(t, 1);
                       power_fwd(0, 1, 0, 0, &t);
                       NEAR(t, 0);
                       double zero[2] = {0}, d[5] = {0};
                       squared_norm_rev(zero, d, 1);
                       NEAR(d[0], 0);
                       NEAR(d[1], 0);
                       a = 0, unused_root_rev(1, &a, 1);
                       NEAR(a, 0.5);
                       unused_root_fwd(1, 1, &t);
                       NEAR(t, 0.5);
                       a = 0;
                       NEAR(third_rev(1, &a, 1) == 1.0 / 3 + 0.1f && a == 1.0 / 3, 1);
                       double w[2] = {3, 5};
                       dot_rev(2, w, d, w, d, 1);
                       NEAR(d[0], 6);
                       NEAR(d[1], 10);
                       static const double read_only[1] = {7};
                       d[0] = d[1] = 0, chosen_rev(1, read_only, w, d, 1);
                       NEAR(d[0], 49);
                       NEAR(d[1], 0);
                       d[0] = 0, chosen_rev(0, read_only, w, d, 1);
                       NEAR(d[0], 30);
                       NEAR(d[1], 9);
                       double scratch[5];
                       a = d[0] = d[1] = 0, fifth_power_rev(1.2, &a, scratch, d, 1);
                       NEAR(a, 10.368);
                       a = 0, bytes_rev(2, &a, 1);
                       NEAR(a, 12);
                       a = 0, shrunk_rev(2, &a, 1);
                       NEAR(a, 12);
                   }));
}

static void loops_and_effects(void **state) {
    (void)state;
    differentiate_pitfalls();
    expect_program("in.c", "", C_TEXT({
                       double a = 0, b, t;
                       broken_loop_rev(2, &a, 1);
                       NEAR(a, 1);
                       a = b = 0, assigning_condition_rev(3, &a, 5, &b, 1);
                       NEAR(a, 5);
                       NEAR(b, 3);
                       a = 0, harmonic_rev(1, &a, 1);
                       NEAR(a, -13.0 / 18);
                       extern double g;
                       for (int i = 0; i < 2; i++) {
                           a = 0, through_global_rev(3, &a, 1);
                           NEAR(a, 6);
                           NEAR(g, 3);
                       }
                       a = 0, in_place_rev(3, &a, 1);
                       NEAR(a, 6);
                       a = 0, allocating_loop_rev(2, &a, 1);
                       NEAR(a, 8 * 128);
                       a = b = 0, ties_rev(1, &a, 1, &b, 1);
                       NEAR(a, 0);
                       NEAR(b, 11);
                       double x[64], d_x[64] = {0}, sum = 0;
                       for (int i = 0; i < 64; i++)
                           x[i] = i / 2.0;
                       neighbours_rev(64, x, d_x, 1);
                       for (int i = 0; i < 64; i++)
                           sum += d_x[i];
                       NEAR(sum, 1984.5);
                       for (int i = 0; i < 64; i++)
                           x[i] = i ? 1e-16 : 1, d_x[i] = 0;
                       double compensated(int, const double *);
                       NEAR(compensated_fwd(64, x, x, &t) == compensated(64, x) &&
                                t == compensated(64, x) && t > 1,
                            1);
                       NEAR(compensated_rev(64, x, d_x, 1) == t, 1);
                       NEAR(d_x[9], 1);
                   }));
}

static void differentiate_again(const char *flags) {
    assert_int_equal(rename("out.c", "in.c"), 0);
    differentiate(flags);
}

static void early_return_twice(void **state) {
    (void)state;
    write_source(C_TEXT(double f(double x, int n) {
        if (x < 0)
            return x * x * x;
        for (int i = 0; i < n; i++)
            x *= x;
        return x;
    }));
    differentiate("--fn f --reverse --dup x");
    differentiate_again("--fn f_rev --reverse --dup x,d_x --name twice");
    expect_program("in.c", "", C_TEXT({
                       double second = 0, first = 0, seed = 1;
                       twice(-2, &second, &first, &seed, 2, 1, 0);
                       NEAR(first, 12);
                       NEAR(second, -12);
                   }));
}

static void nested_derivative(void **state) {
    (void)state;
    write_source("double sum(double x, double y) { return x + y; }");
    differentiate("--fn sum --forward --dup y");
    assert_int_equal(rename("out.c", "inner.c"), 0);
    write_source(C_TEXT(double sum_fwd(double, double, double, double *); double f(double x) {
        double slope;
        sum_fwd(x, 1, 1, &slope);
        return x * slope;
    }));
    differentiate("inner.c --fn f --forward --dup x");
    expect_program("", "", "double d; f_fwd(1, 1, &d); NEAR(d, 1);");
}

static void hessian_at_zero_residual(void **state) {
    (void)state;
    write_source("double f(const double *x) { double r = x[0] * x[1] - 6; return r * r; }");
    differentiate("--fn f --reverse --dup x");
    differentiate_again("--fn f_rev --forward --width 2 --dupv x:2,d_x:2 --name hessian");
    expect_program("", "", C_TEXT({
                       double x[] = {2, 3}, unit[] = {1, 0, 0, 1}, g[2] = {0}, h[4] = {0}, d[2];
                       hessian(x, unit, g, h, 1, d);
                       NEAR(h[0], 18);
                       NEAR(h[1], 12);
                       NEAR(h[2], 12);
                       NEAR(h[3], 8);
                   }));
}

int main(void) {
    enter_work_folder();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(singular_points_and_memory), cmocka_unit_test(loops_and_effects),
        cmocka_unit_test(early_return_twice), cmocka_unit_test(nested_derivative),
        cmocka_unit_test(hessian_at_zero_residual)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
