#include "cpu/lower.h"

#include "loop/convert.h"
#include "loop/passes.h"

typedef struct {
    const Nest *nest;
    IrFunction *function;
    IrInst *rows;
    int order[MAX_AXES]; /* the axes, outermost loop first */
    IrInst **ports, **offsets, **values;
    int *depths; /* by step: how many loops must be open */
} Lowering;

IrInst *lower_op(IrFunction *function, ScalarOp op, ct_dtype dtype, IrInst *const *operands) {
    return op == OP_CAST ? ir_cast(function, operands[0], dtype)
                         : ir_apply(function, op, operands[0], operands[1], operands[2]);
}

/* An innermost axis too short to fill a vector gives way to a long one. */
static void order_loops(Lowering *lowering) {
    const Nest *nest = lowering->nest;
    int64_t widest = 1;
    for (int i = 0; i < nest->step_count; i++)
        widest = MAX(widest, dtype_bytes(nest->steps[i].dtype));
    int64_t lanes = target_lanes(lowering->function->target, (int)widest);
    int inner = nest->rank - 1;
    for (int axis = inner - 1; axis >= 0 && 2 * nest->dims[inner] <= lanes; axis--)
        if (nest->dims[axis] > nest->dims[inner])
            inner = axis;
    for (int level = 0; level < nest->rank - 1; level++)
        lowering->order[level] = level < inner ? level : level + 1;
    lowering->order[nest->rank - 1] = inner;
}

static void find_depths(Lowering *lowering) {
    const Nest *nest = lowering->nest;
    for (int i = 0; i < nest->step_count; i++) {
        const NestStep *step = &nest->steps[i];
        int depth = step->kind == NEST_STORE || step->kind == NEST_REDUCE ? nest->rank : 0;
        for (int level = 0; level < nest->rank && step->kind == NEST_LOAD; level++)
            if (port_strides(nest, step->port)[lowering->order[level]])
                depth = level + 1;
        for (int k = 0; k < step_arity(step); k++)
            depth = MAX(depth, lowering->depths[step->operands[k]]);
        lowering->depths[i] = depth;
    }
}

static IrInst *open_loop(const Lowering *lowering, int axis, int count, IrInst *const *carried) {
    IrFunction *function = lowering->function;
    const Nest *nest = lowering->nest;
    IrInst *end = axis == nest->row_axis && nest->rows_vary ? lowering->rows
                                                            : ir_index(function, nest->dims[axis]);
    IrInst *loop = ir_for(function, ir_index(function, 0), end, 1, count, carried);
    loop->independent = nest->dims[axis] > 1;
    function->cursor = &loop->regions[0];
    return loop;
}

static IrInst *advance(IrFunction *function, IrInst *offset, const IrInst *loop, int64_t stride) {
    if (stride == 0)
        return offset;
    IrInst *move = ir_apply(function, OP_MUL, loop->counter, ir_index(function, stride), NULL);
    return ir_apply(function, OP_ADD, offset, move, NULL);
}

static IrInst *identity_of(IrFunction *function, const NestStep *step) {
    return ir_constant(function, ir_number(step->dtype, 1), op_identity(step->op, step->dtype));
}

static bool is_carried(const Lowering *lowering, const NestStep *step) {
    const Nest *nest = lowering->nest;
    return step->kind == NEST_REDUCE &&
           port_strides(nest, step->port)[lowering->order[nest->rank - 1]] == 0;
}

/* Whether one run of the innermost loop makes a whole element of the result. */
static bool is_complete(const Lowering *lowering, const NestStep *step) {
    const Nest *nest = lowering->nest;
    for (int level = 0; level < nest->rank - 1; level++)
        if (port_strides(nest, step->port)[lowering->order[level]] == 0)
            return false;
    return !reduces_across_rows(nest, step);
}

static void clear_result(const Lowering *lowering, const NestStep *step) {
    IrFunction *function = lowering->function;
    const int64_t *strides = port_strides(lowering->nest, step->port);
    IrInst *offset = ir_index(function, 0);
    for (int axis = 0; axis < lowering->nest->rank; axis++)
        if (strides[axis])
            offset = advance(function, offset, open_loop(lowering, axis, 0, NULL), strides[axis]);
    ir_store_element(function, lowering->ports[step->port], offset, identity_of(function, step));
    function->cursor = &function->body;
}

static IrInst *load_port(const Lowering *lowering, const NestStep *step) {
    return ir_load_element(lowering->function, ir_number(step->dtype, 1),
                           lowering->ports[step->port], lowering->offsets[step->port]);
}

static void write_port(const Lowering *lowering, const NestStep *step, IrInst *value) {
    if (step->kind == NEST_REDUCE && !is_complete(lowering, step))
        value = ir_apply(lowering->function, step->op, load_port(lowering, step), value, NULL);
    ir_store_element(lowering->function, lowering->ports[step->port], lowering->offsets[step->port],
                     value);
}

static void lower_steps(const Lowering *lowering, int depth) {
    for (int i = 0; i < lowering->nest->step_count; i++) {
        const NestStep *step = &lowering->nest->steps[i];
        if (lowering->depths[i] != depth || is_carried(lowering, step))
            continue;
        IrInst *operands[MOST_OPERANDS] = {0};
        for (int k = 0; k < step_arity(step); k++)
            operands[k] = lowering->values[step->operands[k]];
        if (step->kind == NEST_LOAD)
            lowering->values[i] = load_port(lowering, step);
        else if (step->kind == NEST_APPLY)
            lowering->values[i] = lower_op(lowering->function, step->op, step->dtype, operands);
        else
            write_port(lowering, step, operands[0]);
    }
}

static void lower_loops(const Lowering *lowering) {
    const Nest *nest = lowering->nest;
    IrFunction *function = lowering->function;
    VECTOR(const NestStep *) carried = {0};
    IrInst **totals = SCRATCH(IrInst *, nest->step_count);
    for (const NestStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (is_carried(lowering, step)) {
            totals[carried.count] = identity_of(function, step);
            PUSH(carried, step);
        }
    }
    IrInst *loop = NULL;
    IrRegion *outside = NULL;
    for (int level = 0; level < nest->rank; level++) {
        int axis = lowering->order[level];
        lower_steps(lowering, level);
        outside = function->cursor;
        loop = open_loop(lowering, axis, level == nest->rank - 1 ? carried.count : 0, totals);
        for (int port = 0; port < nest->port_count; port++)
            lowering->offsets[port] =
                advance(function, lowering->offsets[port], loop, port_strides(nest, port)[axis]);
    }
    lower_steps(lowering, nest->rank);
    for (int k = 0; k < carried.count; k++)
        totals[k] = ir_apply(function, carried.items[k]->op, loop->merges[k],
                             lowering->values[carried.items[k]->operands[0]], NULL);
    ir_repeat(function, loop, totals);
    function->cursor = outside;
    for (int k = 0; k < carried.count; k++)
        write_port(lowering, carried.items[k], loop->merges[k]);
}

IrFunction *lower_nest(const Nest *nest, const Target *target, bool is_hot) {
    IrFunction *function = ir_function(target);
    function->is_hot = is_hot;
    IrInst *ports = ir_parameter(function, IR_POINTER_TYPE);
    Lowering lowering = {.nest = nest,
                         .function = function,
                         .rows = ir_parameter(function, ir_number(CT_I64, 1)),
                         .ports = SCRATCH(IrInst *, nest->port_count),
                         .offsets = SCRATCH(IrInst *, nest->port_count),
                         .values = SCRATCH(IrInst *, nest->step_count),
                         .depths = SCRATCH(int, nest->step_count)};
    for (int port = 0; port < nest->port_count; port++) {
        lowering.ports[port] = ir_load(function, IR_POINTER_TYPE, ports, ir_index(function, port));
        lowering.offsets[port] = ir_index(function, 0);
    }
    order_loops(&lowering);
    find_depths(&lowering);
    for (const NestStep *step = nest->steps; step < nest->steps + nest->step_count; step++)
        if (step->kind == NEST_REDUCE && !reduces_across_rows(nest, step) &&
            !is_complete(&lowering, step))
            clear_result(&lowering, step);
    lower_loops(&lowering);
    ir_vectorize(function);
    ir_finish(function);
    return function;
}
