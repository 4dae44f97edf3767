/* Chooses the axis along which a stage is cut into blocks and threads. Neighbouring stages can only
 * run block by block if they agree, so the outermost axis is the rule. */
#include "cpu/product.h"
#include "plan/schedule.h"

enum {
    LARGEST_PARTIAL = 16 << 10,          /* elements that each thread may accumulate */
    LARGEST_PRODUCT_PARTIAL = 128 << 10, /* likewise, where each costs many multiplications */
    LONGEST_F32_SUM = 2048,              /* terms added in a row, before rounding errors show */
    LONGEST_F32_VECTOR_SUM = 64 << 10,
    CYCLES_A_CALL = 20
};

static bool steps_as_one(const Nest *nest, int outer, int inner) {
    for (int port = 0; port < nest->port_count; port++)
        if (port_strides(nest, port)[outer] != port_strides(nest, port)[inner] * nest->dims[inner])
            return false;
    return true;
}

/* Merges neighbours among the axes before `end`. */
static void merge_axes(Nest *nest, int end) {
    int kept[MAX_AXES], rank = 0;
    int64_t dims[MAX_AXES];
    for (int axis = 0; axis < nest->rank; axis++) {
        bool merges = axis > 0 && axis < end && steps_as_one(nest, axis - 1, axis);
        rank -= merges;
        dims[rank] = nest->dims[axis] * (merges ? dims[rank] : 1);
        kept[rank++] = axis;
    }
    for (int port = 0; port < nest->port_count; port++)
        for (int axis = 0; axis < rank; axis++)
            nest->strides[port * rank + axis] = port_strides(nest, port)[kept[axis]];
    for (int axis = 0; axis < rank; axis++)
        nest->dims[axis] = dims[axis];
    nest->rank = rank;
}

static bool divides_well(int64_t length, int threads) {
    return length > 1 && (length % threads == 0 || length >= 4 * (int64_t)threads);
}

static void set_rows(Draft *draft, int row_axis) {
    Nest *nest = &draft->stage.nest;
    nest->row_axis = row_axis;
    draft->rows = nest->dims[row_axis];
    for (int index = 0; index < nest->port_count; index++) {
        Port *port = &draft->ports[index];
        const int64_t *strides = port_strides(nest, index);
        Layout row = layout_of((Shape){nest->rank, nest->dims}, port->offset, strides);
        row.dims[row_axis] = 1;
        port->row_stride = strides[row_axis];
        port->by_row =
            layout_extreme(&row, false) >= 0 && layout_extreme(&row, true) < port->row_stride;
    }
}

static int longest_axis(const Nest *nest, const int64_t *strides, bool reduced) {
    int longest = -1;
    for (int axis = 0; axis < nest->rank; axis++)
        if ((strides[axis] == 0) == reduced &&
            (longest < 0 || nest->dims[axis] > nest->dims[longest]))
            longest = axis;
    return longest;
}

static int nest_row_axis(const Planner *planner, const Draft *draft) {
    const Nest *nest = &draft->stage.nest;
    int axis = 0;
    while (axis + 1 < nest->rank && !divides_well(nest->dims[axis], planner->plan->threads) &&
           shape_size((Shape){nest->rank, nest->dims}) > LARGEST_PARTIAL)
        axis++;
    for (const NestStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (step->kind != NEST_REDUCE)
            continue;
        const int64_t *strides = port_strides(nest, step->port);
        /* Across rows, a long sum is carried on in f64. */
        int summed = longest_axis(nest, strides, true);
        if (step->op == OP_ADD && step->dtype == CT_F32 &&
            nest->dims[summed] >
                (summed == nest->rank - 1 ? LONGEST_F32_VECTOR_SUM : LONGEST_F32_SUM))
            return summed;
        if (strides[axis] == 0 &&
            planned_task(planner, draft->ports[step->port].storage)->size > LARGEST_PARTIAL)
            axis = longest_axis(nest, strides, false);
    }
    return axis;
}

void shape_nest(const Planner *planner, Draft *draft) {
    Nest *nest = &draft->stage.nest;
    merge_axes(nest, nest->rank);
    set_rows(draft, nest_row_axis(planner, draft));
    int64_t quarter_cycles = 0; /* for 32 bytes of elements */
    for (const NestStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        int64_t cost = step->kind == NEST_APPLY && planner->native ? op_cost(step->op)
                       : step->kind == NEST_APPLY                  ? op_cost(step->op) + 4
                                                                   : 4;
        quarter_cycles += cost * MAX(dtype_bytes(step->dtype), 4);
        if (!reduces_across_rows(nest, step))
            continue;
        draft->ports[step->port].accumulates = true;
        if (step->op == OP_ADD && step->dtype == CT_F32 && nest->row_axis < nest->rank - 1)
            draft->most_rows = LONGEST_F32_SUM / 4;
    }
    draft->cycles = CYCLES_A_CALL +
                    DIVIDE_UP(shape_size((Shape){nest->rank, nest->dims}), 8) * quarter_cycles / 16;
}

void shape_product(const Planner *planner, Draft *draft) {
    Nest *nest = &draft->stage.nest;
    merge_axes(nest, nest->rank - 3);
    int threads = planner->plan->threads, axis = nest->rank - 3;
    int64_t m = nest->dims[axis], n = nest->dims[axis + 1], k = nest->dims[axis + 2];
    int64_t bytes = dtype_bytes(draft->stage.dtype);
    if (axis > 0 && divides_well(nest->dims[0], threads)) {
        axis = 0;
    } else {
        bool sums_rows = axis == 0 && k >= 2 * MAX(m, n) && m * n <= LARGEST_PRODUCT_PARTIAL &&
                         (m == 1 || port_strides(nest, 0)[0] < port_strides(nest, 0)[2]) &&
                         (n == 1 || port_strides(nest, 1)[1] < port_strides(nest, 1)[2]);
        axis += sums_rows ? 2 : m >= n || m >= 4 * (int64_t)threads ? 0 : 1;
        /* Each call reads, and may pack, the whole of the matrix that does not move. */
        int64_t still = shape_size(SHAPE(m, n, k)) / nest->dims[axis] * bytes;
        draft->fewest_rows = MIN(m, n) == 1      ? 64
                             : still <= 16 << 10 ? 48
                             : still <= 1 << 20  ? 192
                                                 : 1024;
    }
    set_rows(draft, axis);
    draft->ports[2].accumulates = axis == nest->rank - 1;
    draft->ports[2].op = OP_ADD;
    draft->cycles = CYCLES_A_CALL + shape_size((Shape){nest->rank, nest->dims}) /
                                        (MIN(m, n) == 1 ? 16 : 64) * bytes;
    draft->scratch_bytes = product_scratch_bytes(draft->stage.dtype, n, k);
}
