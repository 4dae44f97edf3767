#include "measure.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { FEWEST_CALLS = 3, MOST_CALLS = 2000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Includes freeing the results. Negative on failure. */
static double timed_call(const Problem *problem) {
    double start = now();
    ct_scope call = ct_enter();
    ct_eval(ct_call(problem->function, problem->parameters, problem->data));
    return ct_leave(call) ? -1 : now() - start;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

ct_val fill_as(ct_shape shape, int seed, double scale, ct_dtype dtype) {
    int64_t size = ct_size(ct_zeros(shape, dtype));
    double *elements = malloc((size_t)size * sizeof(double));
    if (!elements)
        return ct_fail("no memory for the inputs");
    for (int64_t i = 0; i < size; i++) {
        double noise = sin((double)(i + seed)) * 43758.5453;
        elements[i] = scale * (2 * (noise - floor(noise)) - 1);
    }
    ct_val array = ct_cast(ct_array(elements, shape, CT_F64), dtype);
    free(elements);
    return array;
}

Timing measure(const Problem *problem, double seconds) {
    static double times[MOST_CALLS];
    double first = timed_call(problem), total = 0;
    int count = 0;
    for (; first >= 0 && (count < FEWEST_CALLS || (total < seconds && count < MOST_CALLS)); count++)
        total += times[count] = timed_call(problem);
    qsort(times, (size_t)count, sizeof(double), ascending);
    return (Timing){count && times[0] >= 0 ? times[count / 2] : -1, first};
}
