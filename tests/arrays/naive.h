/* Row-major arrays of doubles, computed one element at a time: the reference for the planner. */
#ifndef COTAN_TESTS_NAIVE_H
#define COTAN_TESTS_NAIVE_H

#include <cotan.h>

typedef struct {
    ct_shape shape;
    int64_t size;
    double *elements;
} Naive;

/* Zeros. Its memory lasts until naive_free_all. */
Naive naive_new(ct_shape shape);
void naive_free_all(void);

/* The element at an index that may have more axes, or longer ones, as in broadcasting. */
double *naive_at(const Naive *array, const int64_t *index, int rank);
/* Steps through a shape in row-major order; false after the last index. */
bool naive_next(int64_t *index, const ct_shape *shape);

#define EACH_INDEX(index, shape) \
    for (int64_t index[CT_MAX_RANK] = {0}, more_ = 1; more_; more_ = naive_next(index, &(shape)))

Naive naive_zip(double (*op)(double, double), Naive a, Naive b);
Naive naive_reduce(double (*op)(double, double), double start, Naive a, unsigned axes);
Naive naive_transpose(Naive a, const int *order);
/* Of the last two axes, with equal leading ones. */
Naive naive_matmul(Naive a, Naive b);

typedef struct {
    ct_shape shape;
    int64_t starts[CT_MAX_RANK], steps[CT_MAX_RANK];
} NaiveWindow;

Naive naive_slice(Naive a, const NaiveWindow *window);
Naive naive_set(Naive a, const NaiveWindow *window, Naive value);

#endif
