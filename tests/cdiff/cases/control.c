/* Control flow. */
#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#define FOREVER for (;;)
#define UNTIL(condition, step) for (; !(condition); step)
#define SWAP(a, b) \
    do { \
        __typeof__(a) held = (a); \
        (a) = (b), (b) = held; \
    } while (0)
#define LARGER(a, b) \
    ({ \
        double left = (a), right = (b); \
        left > right ? left : right; \
    })

double case_newton(double *x, double *y) {
    double root = y[0];
    while (fabs(root * root - x[1]) > 1e-15)
        root = 0.5 * (root + x[1] / root);
    return root * root * root;
}

double case_missing_parts(double *x, double *y) {
    int i = 0;
    double sum = 0;
    UNTIL(i == 3, i++) sum += x[i] * y[i];
    for (i = 1;; i += 2) {
        if (i > 6)
            break;
        sum *= x[i];
    }
    for (; i > 4;)
        sum += sin(y[--i] * sum);
    FOREVER {
        if (++i == 6)
            continue;
        if (i == 8)
            return sum;
        sum /= y[i];
    }
}

double case_switch(double *x, double *y) {
    double r = 1;
    for (int i = 0; i < 8; i++) {
        switch (i) {
        case 0:
            r *= x[i];
            __attribute__((fallthrough));
        case 1:
            r += y[i];
            break;
        default:
            r = sin(r);
            continue;
        case 4 ... 6:
            y[i] *= r;
        }
        r *= x[7 - i];
    }
    return r;
}

double case_duffs_device(double *x, double *y) {
    int count = 7, rounds = (count + 2) / 3;
    double *to = y, *from = x;
    switch (count % 3) {
    case 0:
        do {
            *to++ *= *from++;
            __attribute__((fallthrough));
        case 2:
            *to++ += sin(*from++);
            __attribute__((fallthrough));
        default:
            *to++ /= 1 + *from++;
        } while (--rounds > 0);
    }
    return to[-1] * from[-2];
}

double case_irreducible(double *x, double *y) {
    int i = 0;
    double r = x[0];
    if (y[0] > 1)
        goto second;
first:
    r = r * x[i] + 0.1;
    if (++i == 7)
        goto done;
second:
    r = cos(r * y[i]);
    if (i % 2)
        goto first;
    if (++i < 7)
        goto second;
done:
    return r;
}

double case_into_blocks(double *x, double *y) {
    int i = 2;
    double r = y[1];
    goto inside;
    for (i = 0; i < 6; i++) {
        if (i % 2) {
            r *= x[i];
            if (i == 3)
                goto inside;
        } else {
            r += y[i];
        inside:
            r = sin(r) + x[i];
        }
    }
    return r;
}

double case_side_effects(double *x, double *y) {
    double a = x[0], b = 0;
    int i = 0;
    while ((b += y[i++] * a) < 4 && (a *= 1.1) > 0 && i < 8)
        SWAP(x[i], y[i - 1]);
    bool is_large = a > 1 || (b *= b) > 2;
    double chosen = is_large ? a++ : --b;
    return LARGER(a * b, x[2]) + chosen + (i ?: 3) * a * b;
}

static double odd(const double *x, int n);
static double even(const double *x, int n) { return n == 0 ? x[0] : x[n] * odd(x, n - 1); }
static double odd(const double *x, int n) { return sin(even(x, n - 1)) + even(x, n / 4 * 2); }

double case_recursion(double *x, double *y) { return even(x, 6) * odd(y, 5); }

typedef double Integrand(double t, void *context);
typedef struct {
    const double *weights;
    double rate;
    int calls;
} Decay;

static double decay(double t, void *context) {
    Decay *d = context;
    return d->weights[d->calls++ % 8] * exp(-d->rate * t);
}

static double integral(Integrand *f, void *context, double from, double to) {
    double sum = 0, step = (to - from) / 5;
    for (int i = 0; i < 5; i++)
        sum += step * (*f)(from + (i + 0.5) * step, context);
    return sum;
}

static double inner_integral(double t, void *context) { return integral(decay, context, 0, t); }

double case_callbacks(double *x, double *y) {
    Decay context = {.weights = x, .rate = y[0]};
    return integral(inner_integral, &context, y[1], 3 * y[2]);
}

static double cube(double v) { return v * v * v; }
static double (*const fixed_table[])(double) = {cube, sin, sqrt};
static double (*plain_table[])(double) = {exp, cube};
double (*public_table[])(double) = {cos, log};

double case_function_tables(double *x, double *y) {
    for (int i = 0; i < 6; i++)
        y[i] =
            fixed_table[i % 3](fabs(x[i])) + plain_table[i % 2](y[7]) * public_table[i / 3](y[6]);
    return y[2];
}

static void note(char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, 32, format, arguments);
    va_end(arguments);
}

static int total(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    int sum = 0;
    while (count--)
        sum += va_arg(arguments, int);
    va_end(arguments);
    return sum;
}

double case_reports(double *x, double *y) {
    char text[32];
    assert(x[0] > 0 && !isnan(y[0]));
    note(text, "%s? %.0f", "x?", 100 + x[0]);
    return x[0] * y[1] * text[4] * total(3, 1, 2, 4) * (double)sizeof __func__;
}
