/* The hand-written kernels. This file is compiled once for each target, with TARGET as its name. */
#include "base/guard.h"
#include "cpu/kernels.h"

#include <string.h>

#define PASTE(a, b) PASTED(a, b)
#define PASTED(a, b) a##b

#ifdef __AVX512F__
enum { VECTOR_BYTES = 64, TILE_VECTORS = 4 };
#elif defined __AVX2__
enum { VECTOR_BYTES = 32, TILE_VECTORS = 2 };
#elif defined __aarch64__
enum { VECTOR_BYTES = 16, TILE_VECTORS = 4 };
#else
enum { VECTOR_BYTES = 16, TILE_VECTORS = 2 };
#endif

#include "cpu/copy_kernel.inc"

#define REAL float
#include "cpu/product_kernel.inc"
#undef REAL
#define REAL double
#include "cpu/product_kernel.inc"

extern const ElementKernels PASTE(elements_, TARGET);
const Kernels PASTE(kernels_, TARGET) = {&PASTE(elements_, TARGET), copy_matrix, product_float,
                                         product_double};
