#include "cpu/tiles.h"

#include "base/guard.h"
#include "cpu/kernels.h"

#include <string.h>

enum { TILE_BYTES = 4096, SPARE_REGISTERS = 3, NO_PORT = -1 };

typedef struct {
    MapKernel kernel;
    NestCode fold;
    int arity, home; /* the register for the result */
    int stored_to;   /* a port that can take the result directly */
    int64_t bytes;
} TileStep;

struct TileProgram {
    const Nest *nest;
    const Kernels *kernels;
    TileStep *steps;
    int64_t capacity, register_bytes;
    int register_count;
};

/* A step's result on the current tile: packed by rows, or MOST_LANES copies of one element. */
typedef struct {
    char *data;
    bool uniform;
} Operand;

/* A tile spans the last two axes. */
typedef struct {
    const TileProgram *program;
    char *registers;
    Operand *operands;
    char **corners; /* by port */
    int64_t height, width;
} Tile;

static void assign_registers(TileProgram *program) {
    const Nest *nest = program->nest;
    int *last_use = SCRATCH(int, nest->step_count), *unused = SCRATCH(int, nest->step_count);
    int unused_count = 0;
    for (int i = 0; i < nest->step_count; i++)
        for (int k = 0; k < program->steps[i].arity; k++)
            last_use[nest->steps[i].operands[k]] = i;
    program->register_count = SPARE_REGISTERS;
    for (int i = 0; i < nest->step_count; i++) {
        if (nest->steps[i].kind <= NEST_APPLY)
            program->steps[i].home =
                unused_count ? unused[--unused_count] : program->register_count++;
        for (int k = 0; k < program->steps[i].arity; k++) {
            int operand = nest->steps[i].operands[k];
            if (last_use[operand] == i) {
                unused[unused_count++] = program->steps[operand].home;
                last_use[operand] = 0;
            }
        }
    }
}

const TileProgram *tiles_prepare(Arena *arena, const Nest *nest) {
    TileProgram *program = ARENA_NEW(arena, TileProgram, 1);
    *program = (TileProgram){.nest = nest, .kernels = cpu_kernels()};
    program->steps = ARENA_NEW(arena, TileStep, nest->step_count);
    bool *is_read = SCRATCH(bool, nest->port_count);
    int64_t widest = 4;
    for (int i = 0; i < nest->step_count; i++) {
        const NestStep *step = &nest->steps[i];
        TileStep *prepared = &program->steps[i];
        *prepared = (TileStep){
            .arity = step_arity(step), .stored_to = NO_PORT, .bytes = dtype_bytes(step->dtype)};
        widest = MAX(widest, prepared->bytes);
        if (step->kind == NEST_LOAD) {
            is_read[step->port] = true;
        } else if (step->kind == NEST_STORE) {
            if (!is_read[step->port] || step->operands[0] == i - 1)
                program->steps[step->operands[0]].stored_to = step->port;
        } else {
            ct_dtype operands = nest->steps[step->operands[typed_operand(step->op)]].dtype;
            prepared->kernel = map_kernel(step->op, operands, step->dtype);
            prepared->fold = program->kernels->elements->fold[step->op][step->dtype];
        }
    }
    int64_t size = shape_size((Shape){nest->rank, nest->dims});
    program->capacity = MIN(TILE_BYTES / widest, ROUND_UP(size, MOST_LANES));
    /* Apart by an odd number of cache lines, so that a store does not seem to alias a load. */
    program->register_bytes = program->capacity * widest | 64;
    assign_registers(program);
    return program;
}

size_t tiles_scratch_bytes(const TileProgram *program) {
    return (size_t)(program->register_count * program->register_bytes) +
           (size_t)program->nest->step_count * sizeof(Operand) +
           (size_t)program->nest->port_count * sizeof(char *);
}

static char *register_at(const Tile *tile, int index) {
    return tile->registers + index * tile->program->register_bytes;
}

static Matrix port_on(const Tile *tile, int port) {
    const Nest *nest = tile->program->nest;
    const int64_t *strides = port_strides(nest, port) + nest->rank;
    return (Matrix){tile->corners[port], tile->height > 1 ? strides[-2] : 0, strides[-1]};
}

static bool is_packed(const Tile *tile, Matrix matrix) {
    return matrix.column_stride == 1 && (tile->height == 1 || matrix.row_stride == tile->width) &&
           tile->height * tile->width % MOST_LANES == 0;
}

static Matrix as_matrix(const Tile *tile, Operand operand) {
    return (Matrix){operand.data, operand.uniform ? 0 : tile->width, !operand.uniform};
}

/* Lanes past the end repeat the first element, so that they cause no slow special case. */
static char *gather(const Tile *tile, int home, Matrix from, int64_t rows, int64_t columns,
                    int64_t bytes) {
    char *to = register_at(tile, home);
    int64_t count = rows * columns;
    if (count % MOST_LANES)
        tile->program->kernels->copy((Matrix){to + (count - count % MOST_LANES) * bytes, 0, 1},
                                     (Matrix){from.data, 0, 0}, 1, MOST_LANES, bytes);
    tile->program->kernels->copy((Matrix){to, columns, 1}, from, rows, columns, bytes);
    return to;
}

static Operand load(const Tile *tile, int port, const TileStep *step) {
    Matrix from = port_on(tile, port);
    if (from.row_stride == 0 && from.column_stride == 0)
        return (Operand){gather(tile, step->home, from, 1, MOST_LANES, step->bytes), true};
    if (is_packed(tile, from))
        return (Operand){from.data, false};
    return (Operand){gather(tile, step->home, from, tile->height, tile->width, step->bytes), false};
}

static Operand apply(const Tile *tile, const int *operands, const TileStep *step) {
    char *data[MOST_OPERANDS] = {0};
    int64_t uniform = 0;
    for (int k = 0; k < step->arity; k++) {
        data[k] = tile->operands[operands[k]].data;
        uniform |= (int64_t)tile->operands[operands[k]].uniform << k;
    }
    Operand result = {register_at(tile, step->home), uniform == (1 << step->arity) - 1};
    if (!result.uniform && step->stored_to != NO_PORT &&
        is_packed(tile, port_on(tile, step->stored_to)))
        result.data = tile->corners[step->stored_to];
    int64_t count = result.uniform ? MOST_LANES : ROUND_UP(tile->height * tile->width, MOST_LANES);
    step->kernel(result.data, data[0], data[1], data[2], count, uniform);
    return result;
}

static void fold(const Tile *tile, const TileStep *step, char *total, char *from, int64_t stride,
                 int64_t count) {
    if (stride != 1)
        from = gather(tile, 1, (Matrix){from, 0, stride}, 1, count, step->bytes);
    step->fold((char *[]){from, total}, count);
}

static void combine(const Tile *tile, const TileStep *step, char *totals, int64_t total_stride,
                    char *from, int64_t stride, int64_t count) {
    int64_t direct = total_stride == 1 && stride == 1 ? count - count % MOST_LANES : 0;
    step->kernel(totals, totals, from, NULL, direct, 0);
    if (direct == count)
        return;
    Matrix rest = {totals + direct * step->bytes, 0, total_stride};
    count -= direct;
    char *a = gather(tile, 1, rest, 1, count, step->bytes);
    char *b =
        gather(tile, 2, (Matrix){from + direct * step->bytes, 0, stride}, 1, count, step->bytes);
    step->kernel(a, a, b, NULL, ROUND_UP(count, MOST_LANES), 0);
    tile->program->kernels->copy(rest, (Matrix){a, 0, 1}, 1, count, step->bytes);
}

/* Goes along rows, or along columns if the rows are too short for vectors. */
static void reduce(const Tile *tile, Matrix totals, Operand operand, const TileStep *step) {
    int64_t height = tile->height, width = tile->width;
    char *from = operand.uniform
                     ? gather(tile, 0, as_matrix(tile, operand), 1, height * width, step->bytes)
                     : operand.data;
    if (totals.row_stride == totals.column_stride * width)
        width *= height, height = 1;
    bool by_rows = width >= MOST_LANES || width >= height;
    int64_t lines = by_rows ? height : width, length = by_rows ? width : height;
    int64_t between = by_rows ? totals.row_stride : totals.column_stride;
    int64_t along = by_rows ? totals.column_stride : totals.row_stride;
    for (int64_t i = 0; i < lines; i++) {
        char *total = (char *)totals.data + i * between * step->bytes;
        char *line = from + i * (by_rows ? width : 1) * step->bytes;
        if (along == 0)
            fold(tile, step, total, line, by_rows ? 1 : width, length);
        else
            combine(tile, step, total, along, line, by_rows ? 1 : width, length);
    }
}

static void run_tile(const Tile *tile) {
    const Nest *nest = tile->program->nest;
    for (int i = 0; i < nest->step_count; i++) {
        const NestStep *step = &nest->steps[i];
        const TileStep *prepared = &tile->program->steps[i];
        if (step->kind == NEST_LOAD) {
            tile->operands[i] = load(tile, step->port, prepared);
        } else if (step->kind == NEST_APPLY) {
            tile->operands[i] = apply(tile, step->operands, prepared);
        } else if (step->kind == NEST_REDUCE) {
            reduce(tile, port_on(tile, step->port), tile->operands[step->operands[0]], prepared);
        } else if (tile->operands[step->operands[0]].data != tile->corners[step->port]) {
            tile->program->kernels->copy(port_on(tile, step->port),
                                         as_matrix(tile, tile->operands[step->operands[0]]),
                                         tile->height, tile->width, prepared->bytes);
        }
    }
}

static void clear_results(const Nest *nest, const int64_t *dims, char *const *ports) {
    for (const NestStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (step->kind != NEST_REDUCE || reduces_across_rows(nest, step))
            continue;
        Layout result = {0};
        for (int axis = 0; axis < nest->rank; axis++)
            if (port_strides(nest, step->port)[axis])
                layout_append(&result, dims[axis], port_strides(nest, step->port)[axis]);
        Layout everywhere = layout_of(layout_shape(&result), 0, NULL);
        Element identity = op_identity(step->op, step->dtype);
        copy_elements(ports[step->port], &result, &identity, &everywhere, dtype_bytes(step->dtype));
    }
}

static void place_corners(const Tile *tile, char *const *ports, const int64_t *index) {
    const Nest *nest = tile->program->nest;
    for (const NestStep *step = nest->steps; step < nest->steps + nest->step_count; step++) {
        if (step->kind == NEST_APPLY)
            continue;
        int64_t offset = 0;
        for (int axis = 0; axis < nest->rank; axis++)
            offset += index[axis] * port_strides(nest, step->port)[axis];
        tile->corners[step->port] = ports[step->port] + offset * dtype_bytes(step->dtype);
    }
}

void tiles_run(const TileProgram *program, char *const *ports, int64_t rows, char *scratch) {
    const Nest *nest = program->nest;
    int last = nest->rank - 1;
    int64_t dims[MAX_AXES], index[MAX_AXES] = {0};
    memcpy(dims, nest->dims, (size_t)nest->rank * sizeof(int64_t));
    dims[nest->row_axis] = rows;
    clear_results(nest, dims, ports);

    Tile tile = {.program = program, .registers = scratch};
    tile.operands = (Operand *)register_at(&tile, program->register_count);
    tile.corners = (char **)(tile.operands + nest->step_count);
    int64_t tallest = MAX(1, program->capacity / dims[last]);
    for (int axis = last; axis >= 0;) {
        tile.width = MIN(dims[last] - index[last], program->capacity);
        tile.height = last > 0 ? MIN(dims[last - 1] - index[last - 1], tallest) : 1;
        /* Whole vectors let the kernels work straight on the ports. */
        if (tile.height == 1 && tile.width > 16 * MOST_LANES)
            tile.width -= tile.width % MOST_LANES;
        else if (tile.height > MOST_LANES && tile.height == tallest)
            tile.height -= tile.height % MOST_LANES;
        place_corners(&tile, ports, index);
        run_tile(&tile);
        for (axis = last; axis >= 0; index[axis--] = 0) {
            index[axis] += axis == last ? tile.width : axis == last - 1 ? tile.height : 1;
            if (index[axis] < dims[axis])
                break;
        }
    }
}
