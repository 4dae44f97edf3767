#include "workloads.h"

#include <math.h>
#include <stdlib.h>

static ct_val fill_as(ct_shape shape, int seed, double scale, ct_dtype dtype) {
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

static ct_val fill(ct_shape shape, int seed, double scale) { return fill_as(shape, seed, scale, CT_F32); }

static Problem gradient_of(ct_val (*loss)(ct_val, ct_val), ct_val parameters, ct_val data) {
    return (Problem){ct_value_and_grad(ct_function(loss)), parameters, data};
}

static ct_val rosenbrock_loss(ct_val w, ct_val data) {
    (void)data;
    ct_val head = ct_at(ct_nth(w, 0), ":-1"), tail = ct_at(ct_nth(w, 0), "1:");
    ct_val valley = ct_mul(100, ct_square(ct_sub(tail, ct_square(head))));
    return ct_sum(ct_add(valley, ct_square(ct_sub(1, head))), CT_ALL);
}

static Problem rosenbrock(void) {
    return gradient_of(rosenbrock_loss, CT_LIST(fill_as(CT_SHAPE(100), 1, 1, CT_F64)), CT_NONE);
}

static ct_val logistic_loss(ct_val w, ct_val data) {
    ct_val z = ct_matmul(ct_get(data, "x"), ct_nth(w, 0));
    return ct_mean(ct_sub(ct_softplus(z), ct_mul(ct_get(data, "y"), z)), CT_ALL);
}

static Problem logistic(void) {
    enum { N = 20000 };
    ct_val y = ct_cast(ct_greater(fill(CT_SHAPE(N), 2, 1), 0), CT_F32);
    return gradient_of(logistic_loss, CT_LIST(fill(CT_SHAPE(64), 3, 0.1)), CT_DICT("x", fill(CT_SHAPE(N, 64), 1, 1), "y", y));
}

static ct_val rowwise_loss(ct_val w, ct_val data) {
    (void)data;
    ct_val normalized = ct_layer_norm(ct_nth(w, 0), ct_nth(w, 1), ct_nth(w, 2), 1e-5);
    return ct_mean(ct_logsumexp(ct_gelu(normalized), CT_AXES(-1)), CT_ALL);
}

static Problem rowwise(void) {
    return gradient_of(rowwise_loss, CT_LIST(fill(CT_SHAPE(2048, 1024), 1, 1), fill(CT_SHAPE(1024), 2, 1), fill(CT_SHAPE(1024), 3, 1)), CT_NONE);
}

static ct_val dense(ct_val x, ct_val w, int first) {
    return ct_add(ct_matmul(x, ct_nth(w, first)), ct_nth(w, first + 1));
}

static ct_val mlp_loss(ct_val w, ct_val data) {
    ct_val z = dense(ct_tanh(dense(ct_tanh(dense(ct_get(data, "x"), w, 0)), w, 2)), w, 4);
    ct_val picked = ct_sum(ct_mul(z, ct_get(data, "y")), CT_AXES(-1));
    return ct_mean(ct_sub(ct_logsumexp(z, CT_AXES(-1)), picked), CT_ALL);
}

static Problem mlp(void) {
    ct_val w = CT_LIST(fill(CT_SHAPE(784, 256), 2, 0.05), fill(CT_SHAPE(256), 3, 0.05),
                       fill(CT_SHAPE(256, 256), 4, 0.05), fill(CT_SHAPE(256), 5, 0.05),
                       fill(CT_SHAPE(256, 10), 6, 0.05), fill(CT_SHAPE(10), 7, 0.05));
    ct_val y = ct_one_hot(ct_remainder(ct_arange(128, CT_I32), 10), 10, CT_F32);
    return gradient_of(mlp_loss, w, CT_DICT("x", fill(CT_SHAPE(128, 784), 1, 1), "y", y));
}

const Workload workloads[] = {{"rosenbrock", rosenbrock}, {"logistic", logistic}, {"rowwise", rowwise}, {"mlp", mlp}};
const int workload_count = sizeof workloads / sizeof workloads[0];
