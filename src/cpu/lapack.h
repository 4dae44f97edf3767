/* Factorisations and triangular solves of one row-major f32 or f64 matrix, by OpenBLAS. Call them
 * between blas_enter and blas_leave. */
#ifndef COTAN_CPU_LAPACK_H
#define COTAN_CPU_LAPACK_H

#include "cotan.h"

/* Overwrites `a` with L and U such that a = L U with its columns swapped, where U has a unit
 * diagonal. Column i was swapped with column pivots[i] - 1, in order. */
void factor_lu(ct_dtype dtype, int n, void *a, int *pivots);
/* Overwrites the lower triangle. False if the matrix is not positive definite. */
bool factor_cholesky(ct_dtype dtype, int n, void *a);

typedef struct {
    bool upper, unit_diagonal, transposed;
} Triangle;

/* Overwrites the n by `columns` matrix `b` with the solution. */
void solve_by_triangle(ct_dtype dtype, Triangle triangle, int n, int columns, const void *a,
                       void *b, int row_stride);

#endif
