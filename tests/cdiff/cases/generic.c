/* One source for several floating types. */
#include <cblas.h>
#include <tgmath.h>

#define DEFINE_NORM(name, Real) \
    static Real name(int n, const double *x) { \
        Real sum = 0; \
        for (int i = 0; i < n; i++) \
            sum += pow((Real)x[i], 2) * exp((Real)x[0]); \
        sum *= 2.5; \
        return sqrt(sum); \
    }
DEFINE_NORM(norm_float, float)
DEFINE_NORM(norm_double, double)

double case_instances(double *x, double *y) { return norm_float(4, x) * norm_double(5, y); }

typedef float Single;
static double twice(double v) { return 2 * v; }
static double squared(double v) { return v * v; }
#define BY_TYPE(v) _Generic((v), Single : twice, int * : twice, default : squared)(v)

double case_selection(double *x, double *y) { return BY_TYPE((Single)x[0]) * BY_TYPE(y[1]); }

typedef struct {
    int is_single;
    union {
        float single;
        double value;
    };
} Number;

static double widened(Number n) { return n.is_single ? n.single : n.value; }

double case_union_of_precisions(double *x, double *y) {
    Number a = {1, {.single = (float)x[0]}}, b = {0, {.value = y[1]}};
    return widened(a) * widened(b) + sin(widened(a)) * widened(b);
}

double case_complex_overloads(double *x, double *y) {
    float complex z = (float)x[0] + (float)y[1] * I;
    return fabs(sin(z)) + creal(pow(z, 2.0f)) * round(x[2] + 10);
}

double case_single_blas(double *x, double *y) {
    float a[3] = {(float)x[0], (float)x[1], (float)y[2]}, b[3] = {1, 2, (float)y[3]};
    cblas_saxpy(3, a[0], a, 1, b, 1);
    return cblas_sdot(3, a, 1, b, 1) * cblas_snrm2(3, a, 1);
}
