/* Matrix products on one thread: small ones by our kernels, large ones by OpenBLAS. */
#ifndef COTAN_CPU_PRODUCT_H
#define COTAN_CPU_PRODUCT_H

#include "cpu/kernels.h"

size_t product_scratch_bytes(ct_dtype dtype, int64_t n, int64_t k);
/* For f32 and f64. No length may be 0. */
void run_product(ct_dtype dtype, const Product *product, void *scratch);

/* Between these, OpenBLAS starts no threads of its own, which would spin against ours. */
void blas_enter(void);
void blas_leave(void);

#endif
