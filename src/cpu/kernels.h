/* The precompiled kernels. Each target has a set, and the CPU chooses one at run time. */
#ifndef COTAN_CPU_KERNELS_H
#define COTAN_CPU_KERNELS_H

#include "cpu/nest.h"
#include "loop/target.h"

/* Applies one op to `count` elements, a multiple of MOST_LANES. If bit k of `uniform` is set,
 * operand k is the same everywhere, and only MOST_LANES copies of it are there. */
typedef void (*MapKernel)(void *result, void *a, void *b, void *c, int64_t count, int64_t uniform);

/* Written by generate.c, from the rule table. */
typedef struct {
    MapKernel map[OP_COUNT][DTYPE_COUNT];     /* by the operands' dtype */
    MapKernel cast[DTYPE_COUNT][DTYPE_COUNT]; /* from, to */
    /* Reduces `rows` elements at the first port into the one at the second. */
    NestCode fold[OP_COUNT][DTYPE_COUNT];
} ElementKernels;

/* Strides are in elements. */
typedef struct {
    void *data;
    int64_t row_stride, column_stride;
} Matrix;

/* c = a b, or c += a b, for a of m by k and b of k by n. The columns of c are adjacent. */
typedef struct {
    int64_t m, n, k;
    Matrix a, b, c;
    bool accumulate;
} Product;

/* The most rows and columns of b that a product packs at once. */
enum { PACKED_DEPTH = 256, PACKED_ROW_BYTES = 1024 };

typedef struct {
    const ElementKernels *elements;
    void (*copy)(Matrix to, Matrix from, int64_t rows, int64_t columns, int64_t element_bytes);
    /* `scratch` has product_scratch_bytes. */
    void (*product_f32)(const Product *product, void *scratch);
    void (*product_f64)(const Product *product, void *scratch);
} Kernels;

/* The widest that the CPU runs, or the one that COTAN_ISA names if that is narrower. */
const Target *cpu_target(void);
const Kernels *cpu_kernels(void);

/* The kernel for an elementwise op, OP_CAST included. */
MapKernel map_kernel(ScalarOp op, ct_dtype operands, ct_dtype result);
/* The op on one element, exactly as arrays compute it. */
Element map_element(ScalarOp op, ct_dtype operands, ct_dtype result, const Element *elements);
/* Copies between two layouts of the same shape. */
void copy_elements(void *to, const Layout *to_layout, const void *from, const Layout *from_layout,
                   int64_t element_bytes);
void fill_elements(void *to, int64_t count, Element value, int64_t element_bytes);

#endif
