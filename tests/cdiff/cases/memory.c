/* Arrays, pointers and the heap. */
#include <alloca.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static void multiply(int n, int m, double a[n][m], double b[m][n], double c[restrict n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int k = 0; k < m; k++)
                c[i][j] += a[i][k] * b[k][j];
        }
}

double case_variable_arrays(double *x, double *y) {
    int n = 2, m = 4;
    typedef double Row[n];
    double c[n][n], cube[n][3][m];
    size_t bytes = sizeof(double[m][n]);
    Row *rows = malloc(bytes);
    memcpy(rows, y, m * sizeof(Row));
    multiply(n, m, (double(*)[m])x, rows, c);
    n = 7;
    memset(cube, 0, sizeof cube);
    cube[1][2][3] = c[1][0] * rows[3][1];
    free(rows);
    return n * c[0][1] * c[1][1] + (&cube[0][0][0])[23] * (double)(sizeof c[0] + sizeof *cube);
}

double case_array_in_a_loop(double *x, double *y) {
    double sum = 0;
    for (int n = 1; n <= 8; n++) {
        if (n == 3)
            continue;
        double work[n];
        for (int i = 0; i < n; i++)
            work[i] = x[i] * (i ? work[i - 1] : y[n - 1]);
        if (n == 5)
            continue;
        sum += work[n - 1];
    }
    return sum;
}

double case_swapped_buffers(double *x, double *y) {
    double spare[8], *now = x, *next = spare;
    for (int step = 0; step < 3; step++) {
        for (int i = 0; i < 8; i++)
            next[i] = now[i] + y[0] * sin(now[(i + 1) % 8] - now[i]);
        double *old = now;
        now = next, next = old;
    }
    return now[3] * next[4];
}

double case_rows(double *x, double *y) {
    static const double fixed[] = {1, 2, 3};
    double **rows = malloc(3 * sizeof *rows), sum = 0;
    for (int i = 0; i < 3; i++) {
        rows[i] = calloc(3, sizeof **rows);
        for (int j = 0; j <= i; j++)
            rows[i][j] = x[i + j] * y[j];
    }
    const double *views[] = {rows[2], fixed, y + 4};
    for (const double **view = views; view != views + 3; view++)
        for (const double *p = *view + 3; p-- > *view;)
            sum += *p * sum * 0.1 + *p * (double)(p - *view);
    for (int i = 0; i < 3; i++)
        free(rows[i]);
    free(rows);
    return sum;
}

double case_growth(double *x, double *y) {
    double *items = NULL, sum = 0;
    for (int i = 0; i < 8; i++) {
        items = realloc(items, (size_t)(i + 1) * sizeof *items);
        items[i] = x[i] * (i ? items[i - 1] : y[0]);
    }
    sum = items[7] * items[5];
    items = realloc(items, 2 * sizeof *items);
    sum *= items[1];
    free(items);
    return sum;
}

double case_moves(double *x, double *y) {
    double *copy = alloca(8 * sizeof *copy);
    memcpy(copy, x, 8 * sizeof *copy);
    memmove(y + 1, y, 5 * sizeof *y);
    memmove(x, y + 2, 4 * sizeof *y);
    memset(copy + 2, 0, 2 * sizeof *copy);
    return copy[1] * y[3] + copy[2] * x[0] + copy[4] * x[1];
}

static double *scaled(const double *x, double factor) {
    double *result = malloc(4 * sizeof *result);
    for (int i = 0; i < 4; i++)
        result[i] = factor * x[i];
    return result;
}

double case_returned_memory(double *x, double *y) {
    static const double ones[4] = {1, 1, 1, 1};
    double *a = scaled(x, y[0]), *b = scaled(a, a[1]), *c = scaled(ones, 2), r = b[2] * c[3];
    free(a), free(b), free(c);
    return r;
}

static double through_large(const double *x, double y) {
    double large[4000];
    for (int i = 0; i < 4000; i += 1000)
        large[i] = x[i / 1000] * (i ? large[i - 1000] : y);
    return large[3000];
}

double case_large_locals(double *x, double *y) { return through_large(y, through_large(x, y[5])); }

double case_aligned(double *x, double *y) {
    void *block = NULL;
    if (posix_memalign(&block, 32, 256))
        return 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the idiom under test. */
    double *p = (double *)(((uintptr_t)block + 1 + 31) & ~(uintptr_t)31);
    p[0] = x[0] * y[1], p[1] = p[0] * x[2];
    double r = p[0] * p[1];
    free(block);
    return r;
}
