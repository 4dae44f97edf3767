/* A loop nest: the unit of fusion. Each point of a rectangular domain runs the same steps on
 * elements of its ports. It runs as generated code (lower.h), or tile by tile (tiles.h).
 *
 * A call covers some rows: a range of one axis, to whose start the caller has moved the ports. */
#ifndef COTAN_CPU_NEST_H
#define COTAN_CPU_NEST_H

#include "base/layout.h"
#include "scalar/rules.h"

typedef struct {
    enum { NEST_LOAD, NEST_APPLY, NEST_STORE, NEST_REDUCE } kind;
    ScalarOp op;    /* of an apply or a reduction */
    ct_dtype dtype; /* of the result, or of the port */
    int port;
    int operands[MOST_OPERANDS]; /* earlier steps */
} NestStep;

typedef struct {
    int rank, row_axis;
    int64_t *dims;  /* along the row axis, the most that a call covers */
    bool rows_vary; /* whether a call may cover fewer */
    int port_count, step_count;
    int64_t *strides; /* in elements: for each port, one an axis */
    NestStep *steps;
} Nest;

typedef void (*NestCode)(char *const *ports, int64_t rows);

static inline int64_t *port_strides(const Nest *nest, int port) {
    return nest->strides + (ptrdiff_t)port * nest->rank;
}

static inline int step_arity(const NestStep *step) {
    return step->kind == NEST_APPLY ? scalar_rules[step->op].arity : step->kind != NEST_LOAD;
}

/* A reduction across rows adds to what its port holds. Any other overwrites it. */
static inline bool reduces_across_rows(const Nest *nest, const NestStep *step) {
    return step->kind == NEST_REDUCE && port_strides(nest, step->port)[nest->row_axis] == 0;
}

#endif
