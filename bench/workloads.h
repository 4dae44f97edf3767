/* The array workloads, with the formulas and inputs of peers.py. */
#ifndef COTAN_BENCH_WORKLOADS_H
#define COTAN_BENCH_WORKLOADS_H

#include <cotan.h>

/* A call of `function` gives the list (loss, list of derivatives). */
typedef struct {
    ct_fn function;
    ct_val parameters, data;
} Problem;

typedef struct {
    const char *name;
    Problem (*make)(void);
} Workload;

extern const Workload workloads[];
extern const int workload_count;

#endif
