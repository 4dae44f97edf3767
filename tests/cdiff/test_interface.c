/* The calling convention, the flags and the files. */
#include "scenario.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void signatures(void **state) {
    (void)state;
    write_source("/* cotan: --reverse --dup x,k */\n"
                 "// cotan: --forward --dup x\n"
                 "/* cotan: --forward --width 4 --dupv x:n --name batch */\n"
                 "/* cotan: --reverse --width 2\n * --dup x,k --name separate */\n"
                 "/* cotan: --forward --width any --dupv x:any --dup k --name any */\n"
                 "/* cotan: --reverse --width 2 --lanes x --dup-only x --name lanes */\n"
                 "double energy(int n, const double *x, double k) {\n"
                 "    double sum = 0; printf(\"once\");\n"
                 "    for (int i = 0; i < n; i++) sum += k * x[i] * x[i];\n"
                 "    return sum;\n}");
    differentiate("");
    expect_program("in.c",
                   C_TEXT(double energy_rev(int n, const double *x, double *d_x, double k,
                                            double *d_k, double d_result);
                          double energy_fwd(int n, const double *x, const double *d_x, double k,
                                            double *d_result);
                          double batch(int n, const double *x, const double *d_x, double k,
                                       double d_result[4]);),
                   C_TEXT({
                       double x[] = {1, 2}, d[4] = {10}, e[2] = {0}, d_k[2] = {100}, out[4];
                       NEAR(energy_rev(2, x, d, 3, d_k, 1), 15);
                       NEAR(d[0], 16);
                       NEAR(d[1], 12);
                       NEAR(d_k[0], 105);
                       batch(2, x, (double[]){1, 0, 0, 1, 1, 1, 0, 0}, 3, out);
                       NEAR(out[1], 12);
                       NEAR(out[2], 18);
                       separate(2, x, d, e, 3, d_k, (double[]){0, 2});
                       NEAR(d[0], 16);
                       NEAR(e[1], 24);
                       NEAR(d_k[1], 10);
                       any(2, x, (double[]){1, 0, 9, 0, 1}, 3, 3, (double[]){0, 1}, out, 2);
                       NEAR(out[0], 6);
                       NEAR(out[1], 17);
                       d[0] = d[1] = 0, lanes(2, x, d, 3, (double[]){1, 2});
                       NEAR(d[1], 12);
                       NEAR(d[2], 12);
                       NEAR(d[3], 24);
                       energy_rev_release();
                   }));
    assert_string_equal(file_text("log.txt"), "onceonceonceonceonce");
}

static void strides_and_element_types(void **state) {
    (void)state;
    write_source("#define PAD 1\ntypedef REAL Real;\n"
                 "void f(int n, int m, Real x[n][m], Real y[3], const Real *z, _Bool class) {\n"
                 "    y[2] = x[1][1] * z[1] * class; x[0][0] = 0; (void)n;\n}");
    for (int i = 0; i < 2; i++) {
        differentiate(i ? "--fn f --reverse --width 2 --dupv x,y,z:n+PAD -- -DREAL=float"
                        : "--fn f --reverse --width 2 --dupv x,y,z:n+PAD -- -DREAL=long~double");
        expect_program("", i ? "typedef float T;" : "typedef long double T;", C_TEXT({
                           T x[2][2] = {{1, 2}, {3, 4}}, y[3], z[] = {0, 5}, d_x[8] = {7},
                             d_y[6] = {0, 1, 1, 0, 0, 2}, d_z[6] = {0};
                           f_rev(2, 2, x, d_x, y, d_y, z, d_z, 1);
                           NEAR(y[2], 20);
                           NEAR(d_x[0], 0);
                           NEAR(d_x[3], 5);
                           NEAR(d_x[7], 10);
                           NEAR(d_z[4], 8);
                           NEAR(d_y[1], 1);
                           NEAR(d_y[2], 0);
                       }));
    }
    write_file("user.cpp", "#include \"out.h\"\n");
    assert_true(compile(C_COMPILER, "-fsyntax-only user.cpp"));
}

static void structs_and_callbacks(void **state) {
    (void)state;
    write_file("model.h", "#pragma once\ntypedef struct { int n; double *u, *v, k; double "
                          "(*f)(double, void *); } Model;\n"
                          "typedef struct { double a, b; } Pair;\n");
    write_source("#include \"model.h\"\n"
                 "double scale(double t, void *context) { return t * ((Pair *)context)->b; }\n"
                 "/* cotan: --reverse --dup s,p:Pair --bind s.f=scale */\n"
                 "/* cotan: --forward --dup s->u --bind s.f=scale */\n"
                 "double f(Model *s, void *p) {\n"
                 "    double *old = s->u; s->u = s->v; s->v = old;\n"
                 "    return s->f(s->u[0] * s->v[0] * s->k, p);\n}\n"
                 "/* cotan: --reverse --dup p */\n/* cotan: --forward --dup p --width 2 */\n"
                 "Pair turn(Pair p) { p.a *= p.b; return (Pair){p.b, p.a}; }\n"
                 "/* cotan: --reverse --dup z */\n"
                 "double _Complex square(double _Complex z) { return z * z; }\n");
    differentiate("");
    expect_program("in.c", "#include <complex.h>\ndouble scale(double, void *);", C_TEXT({
                       double u = 2, v = 3, d_u = 0;
                       Pair p = {0, 7}, d_p = {0, 0}, out[2];
                       Model s = {1, &u, &v, 5, scale}, d_s = {.n = -99, .u = &d_u};
                       NEAR(f_rev(&s, &d_s, &p, &d_p, 1), 210);
                       NEAR(d_u, 105);
                       NEAR(d_s.k, 42);
                       NEAR(d_p.b, 30);
                       NEAR(s.v == &u && d_s.v == &d_u && !d_s.u && d_s.n == -99, 1);
                       double t, one = 1;
                       d_s = (Model){.u = &one};
                       f_fwd(&s, &d_s, &p, &t);
                       NEAR(t, 70);
                       d_p = (Pair){1, 1}, p.a = 2;
                       NEAR(turn_rev(p, &d_p, (Pair){1, 10}).b, 14);
                       NEAR(d_p.a, 71);
                       NEAR(d_p.b, 22);
                       turn_fwd(p, (Pair[]){{1, 0}, {0, 1}}, out);
                       NEAR(out[0].b, 7);
                       NEAR(out[1].a, 1);
                       NEAR(out[1].b, 2);
                       double complex d_z = 0;
                       NEAR(cimag(square_rev(3 + 4 * I, &d_z, 1)), 24);
                       NEAR(creal(d_z), 6);
                       NEAR(cimag(d_z), -8);
                   }));
}

static void memory_for_the_caller(void **state) {
    (void)state;
    write_source(C_TEXT(
        struct List {
            double *items;
            int count;
        };
        void append(struct List * list, double x) {
            for (int i = 0; i < 3; i++) {
                list->items = realloc(list->items, (size_t)++list->count * sizeof(double));
                list->items[i] = i ? list->items[i - 1] * x : x;
            }
        }));
    differentiate("--fn append --forward --dup list,x");
    expect_program("", "struct List { double *items; int count; };", C_TEXT({
                       struct List list = {0}, d_list = {0};
                       append_fwd(&list, &d_list, 2, 1);
                       NEAR(d_list.items[2], 12);
                       free(list.items);
                       free(d_list.items);
                   }));
}

static void globals_and_statics(void **state) {
    (void)state;
    write_source(C_TEXT(
        double rate = 3; static double offset; static int calls; static double table[] = {1, 2};
        void set(double v) { offset = v * table[0]; } double counted(double x) {
            return x * rate * table[1] * ++calls;
        } double shifted(double x) { return x * offset; }));
    differentiate("--fn counted --reverse --dup x,rate");
    assert_non_null(strstr(file_text("out.h"), "own copy of the static calls"));
    expect_program("in.c", "extern double rate;",
                   "double d = 0; rate = 5; counted_rev(7, &d, 1); NEAR(d, 10); NEAR(d_rate, 14);");
    assert_int_equal(run(COTAN_TOOL, "diff", "in.c --fn shifted --reverse --dup x"), 1);
    assert_non_null(strstr(file_text("log.txt"), "--whole-file"));
    differentiate("--fn shifted --reverse --dup x --whole-file");
    expect_program("", "void set(double);",
                   "double d = 0; set(4); shifted_rev(1, &d, 1); NEAR(d, 4);");
}

static void rules_and_constants(void **state) {
    (void)state;
    write_file("hidden.c", "double blend(double a, int n, double b) { return n * a * b; }\n"
                           "void solve(const double *a, double *x) { *x = 1 / *a; }\n"
                           "void report(double v) { (void)v; }\n");
    write_source(
        "/* cotan: --rule blend=slopes --model solve=newton --constant report,frozen */\n" C_TEXT(
            double blend(double a, int n, double b); void solve(const double *a, double *x);
            void report(double v);
            void slopes(double a, int n, double b, double *d_a, double *d_b) {
                *d_a = n * b;
                *d_b = n * a;
            } void newton(const double *a, double *x) {
                solve(a, x);
                *x -= *x * (*a * *x - 1);
            } static double frozen(double v) { return v; } double f(double a) {
                double x;
                solve(&a, &x);
                report(x);
                return blend(a, 3, a) + x + a * frozen(a);
            }));
    differentiate("--fn f --reverse --dup a");
    expect_program("in.c hidden.c", "",
                   "double d = 0; NEAR(f_rev(2, &d, 1), 16.5); NEAR(d, 12 - 0.25 + 2);");
}

static void threads_and_lack_of_memory(void **state) {
    (void)state;
    write_source("double f(double x, long n, long *done) { for (*done = 0; *done < n; ++*done) x = "
                 "x * x; return x; }");
    differentiate("--fn f --reverse --dup x");
    expect_program("-pthread -Wl,--wrap=realloc",
                   "#include <pthread.h>\n" C_TEXT(
                       static size_t limit = -1; void *__real_realloc(void *, size_t);
                       void *__wrap_realloc(void *, size_t);
                       void *__wrap_realloc(void *p, size_t bytes) {
                           return bytes > limit ? NULL : __real_realloc(p, bytes);
                       } static void *work(void *total) {
                           long done;
                           for (int i = 0; i < 2000; i++)
                               f_rev(1, total, 10, &done, 1);
                           return NULL;
                       }),
                   C_TEXT({
                       double totals[4] = {0}, d = 0;
                       pthread_t threads[4];
                       long done;
                       for (int i = 0; i < 4; i++)
                           pthread_create(&threads[i], NULL, work, &totals[i]);
                       for (int i = 0; i < 4; i++) {
                           pthread_join(threads[i], NULL);
                           NEAR(totals[i], 2000 * 1024);
                       }
                       limit = 0;
                       NEAR(f_rev(1, &d, 10, &done, 1), 1);
                       limit = 10000;
                       NEAR(isnan(f_rev(1, &d, 100000, &done, 1)) && errno == ENOMEM, 1);
                       NEAR(done, 100000);
                       d = 0;
                       f_rev(1, &d, 3, &done, 1);
                       NEAR(d, 8);
                   }));
}

static void initializers_without_braces(void **state) {
    (void)state;
    write_source(
        "static const struct { char name[4]; double w[2]; } table[] = {\"a\", 1, 2, \"b\", 3, 5};\n"
        "double f(double x) { double m[2][2] = {1, x, [1] = 7, x * x}; return m[0][1] * m[1][1] * "
        "table[1].w[1] + m[1][0]; }");
    differentiate("--fn f --reverse --dup x");
    expect_program("", "", "double d = 0; NEAR(f_rev(2, &d, 1), 47); NEAR(d, 60);");
}

static void openmp_regions(void **state) {
    (void)state;
    write_source("#include <omp.h>\n"
                 "double f(int n, const double *x) {\n    double sum = 0;\n"
                 "#pragma omp parallel reduction(+ : sum)\n"
                 "    for (int i = omp_get_thread_num(); i < n; i += omp_get_num_threads())\n"
                 "        sum += x[i] * x[i];\n    return sum;\n}");
    differentiate("--fn f --reverse --dup x --threads -- -fopenmp");
    expect_program(
        "", "", "double x[] = {1, 2, 3}, d[3] = {0}; NEAR(f_rev(3, x, d, 1), 14); NEAR(d[1], 4);");
}

static void files_as_users_save_them(void **state) {
    (void)state;
    assert_int_equal(mkdir("my données", 0700), 0);
    write_file("my données/factor.h", "#define FACTOR (BASE + 1)\r\n");
    write_file("my données/a b.c",
               "\xEF\xBB\xBF#include <factor.h>\r\ndouble other(double);\r\nstatic double "
               "same(double x) { return x; }\r\n"
               "// cotan: --reverse --dup x\r\ndouble f(double x) { /* é */ return FACTOR * "
               "other(same(x)); }\r\n");
    write_source("static double same(double x) { return x * x; }\ndouble other(x) double x; { "
                 "return same(x); }");
    char folder[256];
    FILE *database = create_file("compile_commands.json");
    fprintf(database,
            "[{\"directory\": \"%s/my données\", \"file\": \"a b.c\", \"arguments\": "
            "[\"gcc\", \"-I.\", \"-D\", \"BASE=2\", \"-fconserve-stack\", \"-c\", \"a b.c\"]}]",
            getcwd(folder, sizeof folder));
    fclose(database);
    differentiate("my~données/a~b.c --depfile out.d");
    remove("compile_commands.json");
    assert_non_null(strstr(file_text("out.d"), "my\\ données/factor.h"));
    expect_program("", "", "double d = 0; f_rev(2, &d, 1); NEAR(d, 12);");
}

static void names_that_the_output_needs(void **state) {
    (void)state;
    write_file("in.c", C_TEXT(
                           double sin(double); struct Epidemic { double S, I, R; };
                           double f(double tape, double d_tape, double cos, int lane) {
                               struct Epidemic e = {tape, d_tape, cos};
                               double free = e.S * e.I, errno = sin(free), NAN = errno * errno;
                               return NAN * cos * lane + 0 * e.R;
                           }));
    differentiate("--fn f --reverse --dup tape,cos --width 2");
    expect_program("", "",
                   "double a[2] = {0}, b[2] = {0}; f_rev(1, a, 2, 3, b, 1, (double[]){0, 1}); "
                   "NEAR(a[1], 6 * sin(4));");
}

int main(void) {
    enter_work_folder();
    const struct CMUnitTest tests[] = {cmocka_unit_test(signatures),
                                       cmocka_unit_test(strides_and_element_types),
                                       cmocka_unit_test(structs_and_callbacks),
                                       cmocka_unit_test(memory_for_the_caller),
                                       cmocka_unit_test(globals_and_statics),
                                       cmocka_unit_test(rules_and_constants),
                                       cmocka_unit_test(threads_and_lack_of_memory),
                                       cmocka_unit_test(initializers_without_braces),
                                       cmocka_unit_test(openmp_regions),
                                       cmocka_unit_test(files_as_users_save_them),
                                       cmocka_unit_test(names_that_the_output_needs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
