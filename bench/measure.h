/* Inputs and timing, as peers.py has them. */
#ifndef COTAN_BENCH_MEASURE_H
#define COTAN_BENCH_MEASURE_H

#include <cotan.h>

typedef struct {
    ct_fn function;
    ct_val parameters, data;
} Problem;

typedef struct {
    double median, first; /* seconds a call, with freeing its results; negative on failure */
} Timing;

/* Element i, in row-major order, is scale * (2 * frac(sin(i + seed) * 43758.5453) - 1). */
ct_val fill_as(ct_shape shape, int seed, double scale, ct_dtype dtype);
/* Calls it for about that many seconds. */
Timing measure(const Problem *problem, double seconds);

#endif
