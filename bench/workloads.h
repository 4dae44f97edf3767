/* The array workloads, with the formulas and inputs of peers.py. */
#ifndef COTAN_BENCH_WORKLOADS_H
#define COTAN_BENCH_WORKLOADS_H

#include "measure.h"

/* A call of its function gives the list (loss, list of derivatives). */
typedef struct {
    const char *name;
    Problem (*make)(void);
} Workload;

extern const Workload workloads[];
extern const int workload_count;

static inline ct_val fill(ct_shape shape, int seed, double scale) {
    return fill_as(shape, seed, scale, CT_F32);
}

static inline Problem gradient_of(ct_val (*loss)(ct_val, ct_val), ct_val parameters, ct_val data) {
    return (Problem){ct_value_and_grad(ct_function(loss)), parameters, data};
}

Problem options(void);
Problem kalman(void);
Problem convnet(void);
Problem gaussian_process(void);
Problem message_passing(void);

#endif
