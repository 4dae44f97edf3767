/* Programs that other differentiators have got wrong. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* cotan: --reverse --dup x,y */
/* cotan: --forward --dup x,y */
double power(double x, double y) { return pow(x, y); }

/* cotan: --reverse --dup x */
double squared_norm(const double *x) {
    double norm = sqrt(x[0] * x[0] + x[1] * x[1]);
    return norm * norm + hypot(x[0], x[1]) + fabs(x[0]);
}

/* cotan: --reverse --dup x */
/* cotan: --forward --dup x */
double unused_root(double x) {
    double roots[2];
    for (int i = 0; i < 2; i++)
        roots[i] = sqrt(i * x);
    return roots[1];
}

/* cotan: --reverse --dup x */
double third(double x) { return x * (1.0 / 3) + 0.1f; }

/* cotan: --reverse --dup a,b */
double dot(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

/* cotan: --reverse --dup p */
double chosen(int c, const double *val, const double *p) {
    const double *source = c ? val : p;
    return (c ? val[0] : p[1]) * *source * p[0];
}

/* cotan: --reverse --dup x,scratch */
double fifth_power(double x, double *scratch) {
    scratch[0] = x;
    for (int i = 1; i < 5; i++)
        scratch[i] = scratch[i - 1] * x;
    return scratch[4];
}

/* cotan: --reverse --dup x */
double bytes(double x) {
    struct Mixed {
        int tag;
        double value, *target;
    } first = {1, x * x, &x}, second;
    _Alignas(16) char arena[64];
    double *kept = (double *)(arena + 16);
    memcpy(&second, &first, sizeof first);
    kept[0] = kept[1] = second.value * *second.target;
    memset(kept, 0, sizeof *kept);
    return kept[0] + kept[1];
}

/* cotan: --reverse --dup x */
double shrunk(double x) {
    double *items = malloc(1000 * sizeof *items);
    items[999] = x * x;
    items[0] = items[999] * x;
    items = realloc(items, sizeof *items);
    double result = items[0];
    free(items);
    return result;
}

/* cotan: --reverse --dup u */
double broken_loop(double u) {
    double r = 0;
    for (int i = 1; i < 3; i++) {
        r += i * u;
        if (i == 1)
            break;
    }
    return r;
}

/* cotan: --reverse --dup a,b */
double assigning_condition(double a, double b) {
    double r;
    for (int i = 0; (r = a * b), i < 2;)
        i++;
    return r;
}

/* cotan: --reverse --dup a */
double harmonic(double a) {
    double sum = 0;
    for (int k = 1; k <= 2; k++)
        sum += 1 / (k + a * a);
    return sum;
}

double g;
/* cotan: --reverse --dup u */
double through_global(double u) {
    g = u;
    return g * g;
}

static void square(double *v) { *v *= *v; }
/* cotan: --reverse --dup u */
double in_place(double u) {
    square(&u);
    return u;
}

/* cotan: --reverse --dup x --threads */
double neighbours(int n, const double *x) {
    double sum = 0;
#ifdef _OPENMP
#pragma omp parallel for reduction(+ : sum)
#endif
    for (int i = 1; i < n; i++)
        sum += x[i] * x[i - 1];
    return sum;
}

/* cotan: --reverse --dup x */
double allocating_loop(double x) {
    for (int i = 0; i < 3; i++) {
        double *cell = malloc(sizeof *cell);
        *cell = x;
        x = *cell * *cell;
        free(cell);
    }
    return x;
}

/* cotan: --reverse --dup x */
/* cotan: --forward --dup x */
double compensated(int n, const double *x) {
    double sum = 0, lost = 0;
    for (int i = 0; i < n; i++) {
        double term = x[i] - lost, next = sum + term;
        lost = (next - sum) - term;
        sum = next;
    }
    return sum;
}

/* cotan: --reverse --dup a,b */
double ties(double a, double b) { return fmax(a, b) + 10 * fmin(a, b); }
