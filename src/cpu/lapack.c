#include "cpu/lapack.h"

#include <cblas.h>

/* OpenBLAS exports these, but its headers do not declare them. They are column-major, and so see
 * the transpose of each matrix. */
void sgetrf_(const int *m, const int *n, float *a, const int *lda, int *pivots, int *info);
void dgetrf_(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
void spotrf_(const char *half, const int *n, float *a, const int *lda, int *info, size_t length);
void dpotrf_(const char *half, const int *n, double *a, const int *lda, int *info, size_t length);

void factor_lu(ct_dtype dtype, int n, void *a, int *pivots) {
    int info;
    if (dtype == CT_F32)
        sgetrf_(&n, &n, a, &n, pivots, &info);
    else
        dgetrf_(&n, &n, a, &n, pivots, &info);
}

bool factor_cholesky(ct_dtype dtype, int n, void *a) {
    int info;
    if (dtype == CT_F32)
        spotrf_("U", &n, a, &n, &info, 1);
    else
        dpotrf_("U", &n, a, &n, &info, 1);
    return info == 0;
}

void solve_by_triangle(ct_dtype dtype, Triangle triangle, int n, int columns, const void *a,
                       void *b, int row_stride) {
    enum CBLAS_UPLO half = triangle.upper ? CblasUpper : CblasLower;
    enum CBLAS_TRANSPOSE transpose = triangle.transposed ? CblasTrans : CblasNoTrans;
    enum CBLAS_DIAG diagonal = triangle.unit_diagonal ? CblasUnit : CblasNonUnit;
    if (dtype == CT_F32)
        cblas_strsm(CblasRowMajor, CblasLeft, half, transpose, diagonal, n, columns, 1, a, n, b,
                    row_stride);
    else
        cblas_dtrsm(CblasRowMajor, CblasLeft, half, transpose, diagonal, n, columns, 1, a, n, b,
                    row_stride);
}
