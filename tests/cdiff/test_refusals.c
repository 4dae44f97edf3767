/* What cannot be differentiated gets a place, a cause and a fix, and no output. */
#include "scenario.h"

#include <string.h>

typedef struct {
    const char *source, *flags, *place, *cause;
} Refusal;

#define OF_X "--fn f --reverse --dup x"

static const Refusal refusals[] = {
    {"double g(double);\ndouble f(double x) {\n return g(2 * x); }", OF_X, "g(2 * x)",
     "g has no source"},
    {"struct S { double *p; }; void g(struct S *);\ndouble f(double x) { struct S s = {&x};\n "
     "g(&s); return x; }",
     OF_X, "g(&s)", "--constant g"},
    {"double h, g(void);\ndouble f(double x) { h = x;\n return g(); }", OF_X, "g()",
     "active global h"},
    {"double f(double x, double (*g)(double)) {\n return g(x); }", OF_X, "g(x)", "--bind g="},
    {"double f(double x, double *work) { work[0] = x * x;\n return work[0] * x; }", OF_X,
     "return work", "--dup work"},
    {"struct W { double *a; };\ndouble f(double *x, struct W *w) { w->a = x;\n return w->a[0]; }",
     OF_X, "return w", "--dup w"},
    {"double f(double x) { static double *kept; if (!kept) kept = malloc(8); *kept = x;\n return "
     "*kept; }",
     OF_X, "return *kept", "global kept"},
    {"float f(float x) {\n int32_t i = *(int32_t *)&x;\n i = 0x5f3759df - (i >> 1); return *(float "
     "*)&i; }",
     OF_X, "int32_t i", "bits"},
    {"double f(double x) { union { double d; uint64_t u; } v = {x};\n v.u &= ~0ULL >> 1;\n return "
     "v.d; }",
     OF_X, "v.u &=", "bits"},
    {"double f(double x) { uint64_t u;\n memcpy(&u, &x, 8);\n u ^= 1ULL << 63; memcpy(&x, &u, 8); "
     "return x; }",
     OF_X, "memcpy(&u", "bits"},
    {"float f(float x) { union { float f; int i; } v = {x};\n return v.i * 1.2e-7f - 127; }", OF_X,
     "v.i", "bits"},
    {"void f(double *x) { char *p = (char *)x; for (int i = 0; i < 8; i++)\n p[i + 8] = p[i]; }",
     OF_X, "p[i]", "bits"},
    {"double f(double x) {\n __asm__(\"\" : \"+m\"(x));\n return x; }", OF_X, "__asm__",
     "inline assembly"},
    {"#include <setjmp.h>\njmp_buf b; double f(double x) {\n if (x < 0) longjmp(b, 1);\n return x; "
     "}",
     OF_X, "longjmp", "longjmp"},
    {"#include <stdarg.h>\ndouble g(int n, ...) { va_list a; va_start(a, n); return va_arg(a, "
     "double); }\n"
     "double f(double x) { return g(1, x); }",
     OF_X, "g(1, x)", "variable number"},
    {"double f(double x) {\n void *to = &&end; goto *to; end: return x; }", OF_X, "&&end",
     "not supported"},
    {"double f(double x) { uintptr_t a[1] = {(uintptr_t)&x};\n return *(double *)a[0]; }", OF_X,
     "a[0]", "from an integer"},
    {"double f(double x) { char text[40]; sprintf(text, \"%a\", x);\n return atof(text); }", OF_X,
     "atof", "text"},
    {"typedef double V __attribute__((vector_size(16)));\ndouble f(double x) {\n V v = {x, x}; "
     "return v[0]; }",
     OF_X, "V v", "not supported"},
    {"typedef struct { union { double d, *p; }; } U;\nvoid f(U *x) {\n x[0] = x[1]; }", OF_X,
     "x[0]", "assign the member"},
    {"#include <omp.h>\nvoid f(double *x) {\n#pragma omp parallel num_threads(4)\n "
     "x[omp_get_thread_num()] *= 2; }",
     OF_X, "omp_get", "number of threads"},
    {"double f(double x) {\n return x +; }", OF_X, "x +;", "must compile"},
    {"double f(double x[4]) { return x[0]; }", "--fn f --forward --width 2 --dupv x:3", "x[4]",
     "at least 4"},
    {"double f(double *x) { for (int i = 0; i < 6; i++) x[i] *= 2; return 0; }",
     "--fn f --forward --width 2 --dupv x:2*2", "f(", "at least 6"},
    {"double f(double *x) { return *x; }", "--fn f --forward --width 2 --dupv x", "f(",
     "give its stride"},
    {"double f(double *x) { return *x; }", "--fn f --forward --width 2 --dupv x:1);abort(", "f(",
     "no plain C expression"},
    {"double f(double *x) { return *x; }", "--fn f --forward --width any --dup x", "f(",
     "--dupv or --lanes"},
    {"double f(double *x, double *y, int c) {\n return *(c ? x : y); }",
     "--fn f --forward --width 2 --lanes x --dup y", "c ? x", "another layout"},
    {"double f(double x, int n) { return x * n; }", "--fn f --forward --dup n", "f(",
     "n is no floating"},
    {"double f(double x) { return x; }", "--fn f --forward --dup y", "f(", "its parameters are: x"},
    {"double f(double x) { return x; }", "--fn g --forward --dup x", NULL,
     "do not define a function g"},
    {"double f(double x) { return x; }", "--fn f --dup x", NULL, "--forward or --reverse"},
    {"double f(double x) { return x; }", OF_X " --width 0", NULL, "from 1 to"},
    {"double f(double x) { return x; }", OF_X " --fast", NULL, "--fast is no option"},
    {"double f(double x) { return x; }", OF_X " -o in.c", NULL, "one of the inputs"},
    {"double f(double x) { return x; }", OF_X " missing.c", NULL, "cannot read missing.c"},
};

static void each_is_refused(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        expect_refusal(refusals[i].source, refusals[i].flags, refusals[i].place, refusals[i].cause);
}

static void the_message_points_at_the_column(void **state) {
    (void)state;
    write_file("in.c", "double g(double);\r\ndouble f(double x) { return  1 + g(x); }\r\n");
    assert_int_equal(run(COTAN_TOOL, "diff", "in.c " OF_X), 1);
    assert_non_null(strstr(file_text("log.txt"), "in.c:2:34: error: "));
    assert_non_null(strstr(file_text("log.txt"),
                           "\n    2 | double f(double x) { return  1 + g(x); }\n"
                           "      |                                  ^\n"));
}

int main(void) {
    enter_work_folder();
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_is_refused),
                                       cmocka_unit_test(the_message_points_at_the_column)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
