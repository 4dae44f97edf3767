#include "naive.h"

#include <stdlib.h>
#include <string.h>

static double *allocated[1024];
static int allocated_count;

Naive naive_new(ct_shape shape) {
    Naive array = {shape, 1, NULL};
    for (int axis = 0; axis < shape.rank; axis++)
        array.size *= shape.dims[axis];
    array.elements = allocated[allocated_count++] = calloc((size_t)array.size, sizeof(double));
    return array;
}

void naive_free_all(void) {
    while (allocated_count)
        free(allocated[--allocated_count]);
}

double *naive_at(const Naive *array, const int64_t *index, int rank) {
    int64_t position = 0;
    for (int axis = 0; axis < array->shape.rank; axis++) {
        int64_t length = array->shape.dims[axis];
        position = position * length + (length == 1 ? 0 : index[axis + rank - array->shape.rank]);
    }
    return array->elements + position;
}

bool naive_next(int64_t *index, const ct_shape *shape) {
    for (int axis = shape->rank - 1; axis >= 0; index[axis--] = 0)
        if (++index[axis] < shape->dims[axis])
            return true;
    return false;
}

Naive naive_zip(double (*op)(double, double), Naive a, Naive b) {
    ct_shape shape = a.shape.rank > b.shape.rank ? a.shape : b.shape,
             other = a.shape.rank > b.shape.rank ? b.shape : a.shape;
    for (int back = 1; back <= other.rank; back++)
        if (shape.dims[shape.rank - back] == 1)
            shape.dims[shape.rank - back] = other.dims[other.rank - back];
    Naive result = naive_new(shape);
    double *next = result.elements;
    EACH_INDEX (index, shape)
        *next++ = op(*naive_at(&a, index, shape.rank), *naive_at(&b, index, shape.rank));
    return result;
}

Naive naive_reduce(double (*op)(double, double), double start, Naive a, unsigned axes) {
    ct_shape shape = a.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes >> axis & 1 ? 1 : shape.dims[axis];
    Naive result = naive_new(shape);
    for (int64_t i = 0; i < result.size; i++)
        result.elements[i] = start;
    const double *next = a.elements;
    EACH_INDEX (index, a.shape) {
        double *total = naive_at(&result, index, shape.rank);
        *total = op(*total, *next++);
    }
    return result;
}

Naive naive_transpose(Naive a, const int *order) {
    ct_shape shape = a.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = a.shape.dims[order[axis]];
    Naive result = naive_new(shape);
    double *next = result.elements;
    int64_t source[CT_MAX_RANK] = {0};
    EACH_INDEX (index, shape) {
        for (int axis = 0; axis < shape.rank; axis++)
            source[order[axis]] = index[axis];
        *next++ = *naive_at(&a, source, shape.rank);
    }
    return result;
}

Naive naive_matmul(Naive a, Naive b) {
    ct_shape shape = a.shape;
    int64_t m = shape.dims[shape.rank - 2], depth = shape.dims[shape.rank - 1];
    int64_t n = shape.dims[shape.rank - 1] = b.shape.dims[b.shape.rank - 1];
    Naive result = naive_new(shape);
    for (int64_t row = 0; row < result.size / n; row++)
        for (int64_t k = 0; k < depth; k++)
            for (int64_t j = 0; j < n; j++)
                result.elements[row * n + j] +=
                    a.elements[row * depth + k] *
                    b.elements[((row / m * depth + k) * n + j) % b.size];
    return result;
}

static double *in_window(const Naive *a, const NaiveWindow *window, const int64_t *index) {
    int64_t place[CT_MAX_RANK] = {0};
    for (int axis = 0; axis < a->shape.rank; axis++)
        place[axis] = window->starts[axis] + index[axis] * window->steps[axis];
    return naive_at(a, place, a->shape.rank);
}

Naive naive_slice(Naive a, const NaiveWindow *window) {
    Naive result = naive_new(window->shape);
    double *next = result.elements;
    EACH_INDEX (index, window->shape)
        *next++ = *in_window(&a, window, index);
    return result;
}

Naive naive_set(Naive a, const NaiveWindow *window, Naive value) {
    Naive result = naive_new(a.shape);
    memcpy(result.elements, a.elements, (size_t)a.size * sizeof(double));
    EACH_INDEX (index, window->shape)
        *in_window(&result, window, index) = *naive_at(&value, index, window->shape.rank);
    return result;
}
