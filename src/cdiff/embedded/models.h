/* Library functions as plain C, which is differentiated in their place. It is parsed once for each
 * REAL; model_dot stands for cblas_sdot and cblas_ddot. */
#ifndef REAL
#define REAL double
#endif

typedef __SIZE_TYPE__ Size;
void *aligned_alloc(Size alignment, Size bytes);

enum { ROW_MAJOR = 101, NOT_TRANSPOSED = 111, CONJUGATED = 114, NO_MEMORY = 12 };

/* A negative step starts from the far end. */
static inline long start_of(int n, int step) { return step < 0 ? (1L - n) * step : 0; }

/* Whether the rows of the matrix, after any transposition, are contiguous. */
static inline int by_rows(int order, int transposition) {
    return (order == ROW_MAJOR) == (transposition == NOT_TRANSPOSED || transposition == CONJUGATED);
}

/* With beta = 0 the old value may be anything, and is not read. */
static inline REAL scaled(REAL beta, const REAL *old) {
    return beta == 0 && !__builtin_isfinite(*old) ? 0 : beta * *old;
}

static inline REAL model_dot(int n, const REAL *x, int x_step, const REAL *y, int y_step) {
    x += start_of(n, x_step), y += start_of(n, y_step);
    REAL sum = 0;
    for (long i = 0; i < n; i++)
        sum += x[i * x_step] * y[i * y_step];
    return sum;
}

static inline void model_axpy(int n, REAL alpha, const REAL *x, int x_step, REAL *y, int y_step) {
    x += start_of(n, x_step), y += start_of(n, y_step);
    for (long i = 0; i < n; i++)
        y[i * y_step] += alpha * x[i * x_step];
}

static inline void model_copy(int n, const REAL *x, int x_step, REAL *y, int y_step) {
    x += start_of(n, x_step), y += start_of(n, y_step);
    for (long i = 0; i < n; i++)
        y[i * y_step] = x[i * x_step];
}

static inline void model_scal(int n, REAL alpha, REAL *x, int step) {
    for (long i = 0; i < n && step > 0; i++)
        x[i * step] *= alpha;
}

static inline REAL model_asum(int n, const REAL *x, int step) {
    REAL sum = 0;
    for (long i = 0; i < n && step > 0; i++)
        sum += (REAL)__builtin_fabs(x[i * step]);
    return sum;
}

/* Scaled by a power of two, which has no derivative, so that no square overflows. */
static inline REAL model_nrm2(int n, const REAL *x, int step) {
    double largest = 0, sum = 0;
    x += start_of(n, step);
    for (long i = 0; i < n; i++)
        largest = __builtin_fmax(largest, __builtin_fabs(x[i * step]));
    int exponent = 0;
    __builtin_frexp(largest, &exponent);
    double scale = __builtin_ldexp(1, exponent - 1);
    for (long i = 0; i < n; i++)
        sum += x[i * step] / scale * (x[i * step] / scale);
    return (REAL)(scale * __builtin_sqrt(sum));
}

static inline void model_gemv(int order, int transposition, int m, int n, REAL alpha, const REAL *a,
                              int lead, const REAL *x, int x_step, REAL beta, REAL *y, int y_step) {
    int is_plain = by_rows(ROW_MAJOR, transposition), is_by_rows = by_rows(order, transposition);
    int rows = is_plain ? m : n, columns = is_plain ? n : m;
    y += start_of(rows, y_step);
    for (long i = 0; i < (columns ? rows : 0); i++)
        y[i * y_step] = scaled(beta, &y[i * y_step]) +
                        alpha * model_dot(columns, a + i * (is_by_rows ? lead : 1),
                                          is_by_rows ? 1 : lead, x, x_step);
}

static inline void model_gemm(int order, int a_transposition, int b_transposition, int m, int n,
                              int k, REAL alpha, const REAL *a, int a_lead, const REAL *b,
                              int b_lead, REAL beta, REAL *c, int c_lead) {
    int a_by_rows = by_rows(order, a_transposition), b_by_rows = by_rows(order, b_transposition);
    for (long i = 0; i < m; i++) {
        for (long j = 0; j < n; j++) {
            REAL *out = order == ROW_MAJOR ? &c[i * c_lead + j] : &c[j * c_lead + i];
            *out = scaled(beta, out) +
                   alpha * model_dot(k, a + i * (a_by_rows ? a_lead : 1), a_by_rows ? 1 : a_lead,
                                     b + j * (b_by_rows ? 1 : b_lead), b_by_rows ? b_lead : 1);
        }
    }
}

static inline int model_posix_memalign(void **memory, Size alignment, Size bytes) {
    *memory = aligned_alloc(alignment, (bytes + alignment - 1) / alignment * alignment);
    return *memory ? 0 : NO_MEMORY;
}

/* A stable merge sort, as glibc's is. */
static inline void model_qsort(void *base, Size count, Size size,
                               int (*compare)(const void *, const void *)) {
    char *items = base, *merged = count > 1 ? __builtin_malloc(count * size) : 0;
    if (count > 1 && !merged)
        __builtin_abort();
    for (Size run = 1; run < count; run *= 2) {
        for (Size start = 0; start < count; start += 2 * run) {
            Size middle = start + run < count ? start + run : count;
            Size end = middle + run < count ? middle + run : count;
            for (Size k = start, i = start, j = middle; k < end; k++) {
                int takes_first =
                    j == end || (i < middle && compare(items + i * size, items + j * size) <= 0);
                __builtin_memcpy(merged + k * size, items + (takes_first ? i++ : j++) * size, size);
            }
        }
        __builtin_memcpy(items, merged, count * size);
    }
    __builtin_free(merged);
}
