/* test_random FIRST_SEED FILES: random programs, each checked in every mode. */
#include "agreement.h"
#include "harness.h"

#include <float.h>
#include <stdlib.h>

enum { CASES_PER_FILE = 25, HELPERS = 3, DEEPEST = 3 };

typedef struct {
    FILE *out;
    int callable;        /* how many helpers come before this function */
    int labels;          /* that jumps have used */
    int loops, switches; /* around this statement */
    bool has_structs;    /* --lanes cannot share a pointer with their members */
} Generator;

static int below(int limit) { return (int)(lrand48() % limit); }

/* The pointers p and q have at least four elements, and all the indices are below 4. */
static void lvalue(const Generator *g) {
    static const char *const scalars[] = {"a",  "b",   "c",          "*p",
                                          "*q", "s.u", "s.v[k & 1]", "m[k & 1][n & 3]"};
    static const char *const arrays[] = {"x", "y", "p", "q", "t", "h", "w", "s.p"};
    static const char *const indices[] = {"0", "1", "2", "3", "k & 3", "(n + k) & 3"};
    if (below(2))
        fputs(scalars[below(8)], g->out);
    else
        fprintf(g->out, "%s[%s]", arrays[below(8)], indices[below(6)]);
}

static void expand(Generator *g, const char *pattern, int depth);

/* Every operation is smooth almost everywhere, and none grows fast. */
static void expression(Generator *g, int depth) {
    static const char *const forms[] = {"(E + E)",
                                        "(E - E)",
                                        "(E * sin(E))",
                                        "cos(E)",
                                        "(E / (2 + cos(E)))",
                                        "tanh(E)",
                                        "atan(E * E)",
                                        "hypot(E, 1)",
                                        "(C ? E : E)",
                                        "fmax(E, E + 0.1357)",
                                        "(0.3 * E)",
                                        "-(E)",
                                        "exp(sin(E))",
                                        "(E * 0.1 * (k & 3))",
                                        "(double)sinl(E)",
                                        "pow(2 + sin(E), cos(E))"};
    if (depth <= 0 || below(4) == 0)
        expand(g, below(6) ? "L" : "0.731", 0);
    else
        expand(g, forms[below(sizeof forms / sizeof *forms)], depth - 1);
}

static void condition(Generator *g, int depth) {
    static const char *const forms[] = {"E > 0.91357", "E < E + 0.0731", "(k + n) % 3 == 0",
                                        "k & 1",       "(C && C)",       "(C || C)",
                                        "!(C)"};
    expand(g, forms[below(depth > 0 ? 7 : 4)], depth - 1);
}

static void pointer(const Generator *g) {
    static const char *const forms[] = {"x", "y", "x + (k & 3)", "y + 2", "&t[n & 3]", "h",
                                        "w", "p", "q",           "s.p",   "m[k & 1]",  "s.v"};
    fputs(forms[below(g->has_structs ? 12 : 11)], g->out);
}

static void simple_statement(Generator *g) {
    static const char *const forms[] = {
        "L = E;",
        "L = E;",
        "L += E;",
        "L -= E;",
        "L *= cos(E);",
        "k++;",
        "n += k;",
        "p = P;",
        "q = C ? P : P;",
        "{ double *old = p; p = q; q = old; }",
        "s.p = P;",
        "memmove(P, P, (k & 3) * sizeof(double));",
        "memset(P, 0, 2 * sizeof(double));",
        "{ S copy = s; copy.u += E; s = turned(copy); }",
        "*p = E, a = *q;",
        "{ double *m = malloc(16); m[0] = x[k & 7]; m[1] = y[0] * m[0]; c += m[n & 1]; free(m); }",
        "{ double *z = calloc(2, 8); z[1] = E; z = realloc(z, 32); L = z[k & 1]; free(z); }",
        "L += (k & 1 ? sin : bend)(E);",
        "c += (k & 1 ? table : P)[n & 3];",
        "b = nested(E, k & 3, P);"};
    if (g->callable && below(8) == 0) {
        fprintf(g->out, "{ double got = helper_%d(y, x); ", below(g->callable));
        expand(g, "L = sin(got); }", 0);
    } else {
        expand(g, forms[below(sizeof forms / sizeof *forms)], 2);
    }
}

/* A jump or a loop burns fuel, so that every program ends. */
static void statement(Generator *g, int depth) {
    static const char *const loops[] = {
        "for (i = 0; i < 3 && fuel-- > 0; i++) { k += i; B }",
        "while (fuel-- > 0 && (a = E) < 1.1357) { B }", "do { B } while (fuel-- > 0 && C);",
        "for (j = 3; j > 0; j -= 1) { if (fuel-- < 0) break; n += j; B }",
        "for (int i = 0; i < 4; i++) { p[i] += 0.5 * sin(q[3 - i]); }"};
    int choice = depth <= 0 ? 0 : below(12);
    if (choice < 4) {
        simple_statement(g);
    } else if (choice < 6) {
        expand(g, below(2) ? "if (C) { B } else { B }" : "if (C) { B }", depth - 1);
    } else if (choice < 8) {
        g->loops++;
        expand(g, loops[below(5)], depth - 1);
        g->loops--;
    } else if (choice == 8) {
        g->switches++;
        expand(g, "switch (k % 4) { case 0: ; B case 1: ; B break; default: ; B case 3: ; B }",
               depth - 1);
        g->switches--;
    } else if (choice == 9) {
        expand(g,
               g->loops && below(2)     ? "if (C) continue;"
               : g->loops + g->switches ? "if (C) break;"
                                        : "if (C) { c = E; free(h); return c; }",
               1);
    } else if (choice == 10) {
        expand(g, "if (fuel-- > 0 && C) ", 1);
        fprintf(g->out, "goto label_%d;", below(4));
    } else if (g->labels < 4) {
        fprintf(g->out, "label_%d: ;", g->labels++);
    }
    fputc('\n', g->out);
}

/* Capitals stand for random parts: an Expression, a Condition, an Lvalue, a Pointer, a Block. */
static void expand(Generator *g, const char *pattern, int depth) {
    for (const char *at = pattern; *at; at++) {
        if (*at == 'E')
            expression(g, depth < 2 ? depth : 2);
        else if (*at == 'C')
            condition(g, depth < 1 ? depth : 1);
        else if (*at == 'L')
            lvalue(g);
        else if (*at == 'P')
            pointer(g);
        else if (*at != 'B')
            fputc(*at, g->out);
        for (int count = *at == 'B' ? 1 + below(3) : 0; count; count--)
            statement(g, depth);
    }
}

static void function(Generator *g, const char *prefix, int number, int depth) {
    g->labels = 0;
    fprintf(g->out,
            "\n%s_%d(double *x, double *y) {\n"
            "unsigned k = %d, n = %d; int i = 0, j = 0, fuel = 12;\n"
            "double a = x[0], b = y[1], c = 0.5, t[8] = {1, x[2], y[3]}, m[2][4] = {{x[1]}, {0.25, "
            "y[0]}};\n"
            "double w[4 + (k & 1)], *h = calloc(4, sizeof *h), *p = x, *q = t;\n"
            "for (int i = 0; i < 4; i++) w[i] = y[i + 4] * x[7 - i];\n"
            "S s = {.u = x[3], .p = y, .v = {y[2], 1}};\n",
            prefix, number, below(8), below(8));
    expand(g, "B B", depth);
    while (g->labels < 4)
        fprintf(g->out, "label_%d: ;\n", g->labels++);
    expand(g, "c += a * b + s.u + *p * *q + h[1] + E; free(h); return c;\n}\n", 2);
}

static void write_program(bool has_structs) {
    Generator g = {.out = create_file("cases.c"), .has_structs = has_structs};
    fputs("#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n"
          "typedef struct { int tag; double u, *p, v[4]; } S;\n"
          "static const double table[4] = {0.1, 0.2, 0.3, 0.4};\n"
          "static double bend(double v) { return v / (1 + v * v); }\n"
          "static S turned(S s) { s.v[0] = sin(s.u * s.v[1]); s.tag++; return s; }\n"
          "static double nested(double v, unsigned n, double *p) {\n"
          "    if (!n) return v;\n    p[n] = sin(p[n] + v);\n    return cos(nested(v * p[0], n - "
          "1, p)) * v;\n}\n",
          g.out);
    for (; g.callable < HELPERS; g.callable++)
        function(&g, "static double helper", g.callable, 1);
    g.callable = below(HELPERS + 1);
    for (int i = 0; i < CASES_PER_FILE; i++)
        function(&g, "double case", i, 1 + i % DEEPEST);
    fclose(g.out);
}

int main(int argc, char **argv) {
    long first = argc > 2 ? strtol(argv[1], NULL, 10) : 0,
         files = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    enter_work_folder();
    Tally tally = {0};
    for (long seed = first; seed < first + files && !tally.failures; seed++) {
        srand48(seed);
        /* Each file checks both modes, and some check one more thing. */
        Coverage coverage = {seed % 16 == 1, seed % 16 == 2, seed % 16 == 3, 16 * DBL_EPSILON, ""};
        write_program(!coverage.lanes);
        check_cases(coverage, &tally);
        if (tally.failures)
            fprintf(stderr, "The seed was %ld. Set COTAN_KEEP to keep the files.\n", seed);
    }
    printf("%d programs, %d failures, %d rough points\n", tally.cases, tally.failures, tally.rough);
    return tally.failures || !tally.cases || 4 * tally.rough > tally.cases;
}
