/* The inside of a plan, and the state that its passes share. */
#ifndef COTAN_PLAN_SCHEDULE_H
#define COTAN_PLAN_SCHEDULE_H

#include "cpu/tiles.h"
#include "loop/target.h"
#include "plan/cluster.h"
#include "plan/tasks.h"

enum { MOST_TASKS_A_NEST = 192, MOST_NEST_PORTS = MOST_TASKS_A_NEST * (MOST_OPERANDS + 1) };
enum { NO_BASE = -1 };

/* For a block that starts at some unit, in some part, in bytes:
 * bases[base] + offset + unit * unit_stride + part * part_stride. */
typedef struct {
    int base;
    int64_t offset, unit_stride, part_stride;
} Address;

typedef struct {
    enum { STAGE_NEST, STAGE_PRODUCT, STAGE_CALL } kind;
    ct_dtype dtype; /* of a product */
    int port_count; /* a call's inputs, then its results */
    Address *ports;
    int64_t rows_per_unit;
    Nest nest; /* for a product, only the domain and strides */
    const TileProgram *tiles;
    NestCode code;
    const Node *call;
    const Object *prepared;
} Stage;

/* A reduction across rows. Each part has a partial result, and they are combined in order. */
typedef struct {
    ScalarOp op;
    ct_dtype dtype;
    int64_t count;
    Address partial, result;
    /* If not 0, the f32 partial moves into an f64 total after this many blocks. */
    int64_t flush_interval;
    Address total;
} Accumulator;

/* Its rows are cut into units, which are dealt to parts in shares. A part runs all the stages on
 * one block of its units before the next, so that what passes between them stays in the cache. */
typedef struct Group {
    int stage_count, accumulator_count, parts;
    Stage *stages;
    Accumulator *accumulators;
    int64_t units, share, block;
    Address scratch;
} Group;

/* What a stage touches. Lengths are in elements. */
typedef struct {
    int storage; /* a task; -1 for a result that nobody wants */
    int64_t offset, row_stride;
    bool by_row;      /* row r touches only [r * row_stride, (r + 1) * row_stride) */
    bool accumulates; /* with `op`, across rows */
    ScalarOp op;
} Port;

/* A stage, while it is planned. */
typedef struct {
    Stage stage;
    Port *ports;
    int64_t rows; /* 0 if it cannot be cut */
    int64_t cycles;
    int64_t fewest_rows, most_rows; /* that it would like in a block; 0 for any */
    size_t scratch_bytes;
} Draft;

typedef struct {
    Plan *plan;
    bool native;
    Tasks tasks;
    EdgeList task_edges;
    VECTOR(int) edge_storages; /* what each of those edges is about */
    VECTOR(Draft) drafts;
    int *draft_of; /* by task, or -1 */
    Clusters groups;
} Planner;

/* The plan releases it at its own end. */
void plan_keep(Plan *plan, void *object);

void plan_stages(Planner *planner);
/* Given its ports' strides, merges axes and chooses the rows. */
void shape_nest(const Planner *planner, Draft *draft);
void shape_product(const Planner *planner, Draft *draft);
void plan_groups(Planner *planner);
void plan_memory(const Planner *planner);
void plan_native_code(const Planner *planner);

static inline const Task *planned_task(const Planner *planner, int index) {
    return &planner->tasks.all.items[index];
}
static inline Draft *draft_in_group(const Planner *planner, int group, int position) {
    return &planner->drafts.items[planner->groups.items[planner->groups.first[group] + position]];
}
static inline int64_t port_bytes(const Planner *planner, const Port *port) {
    return dtype_bytes(planned_task(planner, port->storage)->dtype);
}

#endif
