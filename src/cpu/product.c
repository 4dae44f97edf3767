#include "cpu/product.h"

#include "base/guard.h"
#include "base/lock.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>

enum { SHORTEST_BLAS_SIDE = 384, WIDEST_PANEL_BYTES = 256 };

static int blas_users, saved_blas_threads;
static THREAD_LOCAL int saved_openmp_threads;

/* The OpenMP build follows the calling thread's setting, and the pthread build a global one. The
 * serial build is not safe on two threads at once. */
void blas_enter(void) {
    if (openblas_get_parallel() == OPENBLAS_OPENMP) {
        saved_openmp_threads = omp_get_max_threads();
        omp_set_num_threads(1);
        return;
    }
    lock(LOCK_BLAS);
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        return;
    if (blas_users++ == 0) {
        saved_blas_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    unlock(LOCK_BLAS);
}

void blas_leave(void) {
    if (openblas_get_parallel() == OPENBLAS_OPENMP) {
        omp_set_num_threads(saved_openmp_threads);
        return;
    }
    if (openblas_get_parallel() == OPENBLAS_THREAD) {
        lock(LOCK_BLAS);
        if (--blas_users == 0)
            openblas_set_num_threads(saved_blas_threads);
    }
    unlock(LOCK_BLAS);
}

typedef struct {
    enum CBLAS_TRANSPOSE transpose;
    int leading;
} BlasLayout;

static bool blas_layout(Matrix matrix, int64_t rows, int64_t columns, BlasLayout *layout) {
    bool by_rows = matrix.column_stride == 1;
    int64_t leading = by_rows ? matrix.row_stride : matrix.column_stride;
    *layout = (BlasLayout){by_rows ? CblasNoTrans : CblasTrans, (int)leading};
    return (by_rows || matrix.row_stride == 1) && leading >= (by_rows ? columns : rows) &&
           MAX(leading, MAX(rows, columns)) <= INT_MAX;
}

static bool run_in_blas(ct_dtype dtype, const Product *p) {
    BlasLayout a, b, c;
    if (MIN(p->m, MIN(p->n, p->k)) < SHORTEST_BLAS_SIDE ||
        openblas_get_parallel() == OPENBLAS_SEQUENTIAL || !blas_layout(p->a, p->m, p->k, &a) ||
        !blas_layout(p->b, p->k, p->n, &b) || !blas_layout(p->c, p->m, p->n, &c))
        return false;
    blas_enter();
    if (dtype == CT_F32)
        cblas_sgemm(CblasRowMajor, a.transpose, b.transpose, (int)p->m, (int)p->n, (int)p->k, 1,
                    p->a.data, a.leading, p->b.data, b.leading, p->accumulate, p->c.data,
                    c.leading);
    else
        cblas_dgemm(CblasRowMajor, a.transpose, b.transpose, (int)p->m, (int)p->n, (int)p->k, 1,
                    p->a.data, a.leading, p->b.data, b.leading, p->accumulate, p->c.data,
                    c.leading);
    blas_leave();
    return true;
}

size_t product_scratch_bytes(ct_dtype dtype, int64_t n, int64_t k) {
    int64_t row_bytes = MIN(ROUND_UP(n * dtype_bytes(dtype), WIDEST_PANEL_BYTES), PACKED_ROW_BYTES);
    return (size_t)(row_bytes * (MIN(k, PACKED_DEPTH) + 1));
}

void run_product(ct_dtype dtype, const Product *product, void *scratch) {
    if (!run_in_blas(dtype, product))
        (dtype == CT_F32 ? cpu_kernels()->product_f32 : cpu_kernels()->product_f64)(product,
                                                                                    scratch);
}
