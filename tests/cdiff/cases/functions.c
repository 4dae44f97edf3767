/* The mathematical library, in double and long double. */
#include <cblas.h>
#include <complex.h>
#include <float.h>
#include <math.h>

double case_elementary(double *x, double *y) {
    double a = x[0], b = y[1], c = x[2] / 2;
    x[0] = sin(a) * cos(b) + tan(c) + asin(c) * acos(c) + atan(a) * atan2(a, b);
    x[1] = sinh(a) * cosh(b) + tanh(c) + asinh(a) * acosh(1 + b) + atanh(c);
    x[2] = exp(a) * exp2(b) + expm1(c) * exp10(a) + log(a) * log2(b) + log10(c) * log1p(a);
    return pow(a, b) * sqrt(a) + cbrt(b) * hypot(a, c) + fma(a, b, c) * fabs(a - 2);
}

double case_special(double *x, double *y) {
    double a = x[0], b = y[1];
    int sign;
    x[3] = lgamma_r(b, &sign) + erf(a) * erfc(b) + lgamma(a) * tgamma(b);
    return j0(a) * j1(b) + y0(a) * y1(b) + jn(3, a) * yn(2, b);
}

double case_piecewise(double *x, double *y) {
    double a = 7 * x[0], b = y[1], whole, s, c;
    int exponent, quotient;
    x[2] =
        fmod(a, b) * remainder(a, b) + remquo(a, b, &quotient) * a + fdim(a, b) * copysign(a, -b);
    x[3] = (floor(a) + ceil(a) + trunc(a) + round(a) + rint(a) + nearbyint(a) + logb(a) +
            (double)lround(a)) *
           b;
    x[4] =
        frexp(a, &exponent) * ldexp(b, 3) + modf(a, &whole) * scalbn(b, -2) + nextafter(a, 0) * b;
    sincos(a, &s, &c);
    return fmax(a, b) * fmin(a, b) + s * c * whole * exponent +
           (isfinite(a) && signbit(-a) ? (int)a * b : NAN);
}

double case_long_double(double *x, double *y) {
    long double sum = 0.1L + LDBL_EPSILON;
    for (int i = 0; i < 3; i++)
        sum = sum * powl(x[i], 1.5L) + sinl(y[i] * M_PIl);
    return (double)sum;
}

static double complex twiddle(double complex z, const double complex *w) {
    return z * *w / (z + 2 * I);
}

double case_complex_arithmetic(double *x, double *y) {
    static const double complex unit = 0.6 + 0.8 * I;
    double complex z = x[0] + x[1] * I, *pairs = (double complex *)y;
    pairs[1] *= twiddle(z, &pairs[0]) - conj(z) * unit;
    z += 2 / pairs[1] - x[2];
    __imag__ z *= __real__ z;
    return cabs(z) * carg(-z) + creal(z * z) * cimag(cproj(z)) + (z == unit);
}

double case_complex_functions(double *x, double *y) {
    double complex z = __builtin_complex(x[0], x[1] / 2), w = y[2] - y[3] * I,
                   *out = (double complex *)y;
    out[0] = cexp(z) * clog(w) + csqrt(z) * cpow(z, w);
    out[1] = csin(z) * ccos(w) + ctan(z) + csinh(z) * ccosh(w) + ctanh(w);
    out[2] = casin(z) * cacos(w) + catan(z) + casinh(w) * cacosh(z) + catanh(w);
    return (double)creall(cexpl(z));
}

double case_blas_vectors(double *x, double *y) {
    double copy[4];
    cblas_dcopy(4, x, 2, copy, -1);
    cblas_daxpy(4, y[7], copy, 1, y, 1);
    cblas_dscal(3, copy[0], x, 2);
    return cblas_ddot(3, x, -2, y, 1) * cblas_dnrm2(4, y, 2) + cblas_dasum(2, copy, 1);
}

double case_blas_matrices(double *x, double *y) {
    double c[6] = {NAN, NAN, NAN, NAN, NAN, NAN}, v[3] = {x[0], x[1], y[2]};
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, 2, 3, 2, x[7], x, 3, y, 2, 0, c, 3);
    cblas_dgemm(CblasColMajor, CblasTrans, CblasNoTrans, 3, 2, 2, 0.5, y, 2, x, 4, y[7], c, 3);
    cblas_dgemv(CblasRowMajor, CblasTrans, 2, 3, x[6], c, 3, y, 2, x[5], v, -1);
    cblas_dgemv(CblasColMajor, CblasNoTrans, 2, 3, 1, c, 2, v, 1, 1, x, 3);
    return v[0] * c[4];
}
