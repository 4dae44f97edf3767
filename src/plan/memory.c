/* Lays out memory by liveness. An array that lives within one group, row by row, exists only one
 * block at a time, in its part's own area. */
#include "plan/schedule.h"

enum { MOST_HOLES = 32, LINE = 64, PAGE = 4096, TERMS_A_FLUSH = 256 };

typedef struct {
    int64_t start, end;
} Range;

/* Best fit. It forgets holes past a fixed number, so that each step takes constant time. */
typedef struct {
    Range holes[MOST_HOLES];
    int hole_count;
    int64_t top, peak;
} Space;

/* Arrays a whole number of pages apart would compete for the same cache sets. */
static int64_t padded(int64_t bytes) {
    return bytes <= 16 ? 16 : ROUND_UP(bytes, LINE) + (bytes % PAGE == 0 ? 3 * LINE : 0);
}

static Range space_take(Space *space, int64_t bytes) {
    bytes = padded(bytes);
    int64_t alignment = MIN(bytes, LINE);
    Range *best = NULL;
    for (Range *hole = space->holes; hole < space->holes + space->hole_count; hole++)
        if (hole->end - ROUND_UP(hole->start, alignment) >= bytes &&
            (!best || hole->end - hole->start < best->end - best->start))
            best = hole;
    int64_t *next = best ? &best->start : &space->top;
    Range taken = {*next, ROUND_UP(*next, alignment) + bytes};
    *next = taken.end;
    if (best && best->start == best->end)
        *best = space->holes[--space->hole_count];
    space->peak = MAX(space->peak, space->top);
    if (space->peak > INT64_MAX / 4)
        fail_memory((size_t)space->peak);
    return taken;
}

static int64_t start_of(Range range) {
    return range.end - range.start < LINE ? range.start : ROUND_UP(range.start, LINE);
}

static void space_give(Space *space, Range range) {
    Range *smallest = NULL;
    for (int i = space->hole_count - 1; i >= 0; i--) {
        Range hole = space->holes[i];
        if (hole.end == range.start || hole.start == range.end) {
            range = (Range){MIN(hole.start, range.start), MAX(hole.end, range.end)};
            space->holes[i] = space->holes[--space->hole_count];
        }
    }
    for (Range *hole = space->holes; hole < space->holes + space->hole_count; hole++)
        if (!smallest || hole->end - hole->start < smallest->end - smallest->start)
            smallest = hole;
    if (range.end == space->top)
        space->top = range.start;
    else if (space->hole_count < MOST_HOLES)
        space->holes[space->hole_count++] = range;
    else if (smallest->end - smallest->start < range.end - range.start)
        *smallest = range;
}

typedef struct {
    int base;        /* WORKSPACE_BASE unless it is an argument or an output */
    int first_group; /* plus one; 0 if it has no port */
    int last_group, last_stage;
    bool spread; /* it must exist whole */
    bool placed;
    int64_t span;
    Range range;
} Storage;

typedef struct {
    const Planner *planner;
    Storage *storages; /* by task */
    Space workspace;
} Allocator;

static void find_lifetimes(const Allocator *allocator) {
    const Planner *planner = allocator->planner;
    for (int g = 0; g < planner->plan->group_count; g++) {
        for (int s = 0; s < planner->plan->groups[g].stage_count; s++) {
            const Draft *draft = draft_in_group(planner, g, s);
            for (const Port *port = draft->ports; port < draft->ports + draft->stage.port_count;
                 port++) {
                if (port->storage < 0)
                    continue;
                Storage *storage = &allocator->storages[port->storage];
                int64_t span = port->row_stride * draft->rows;
                if (!storage->first_group)
                    storage->first_group = g + 1, storage->span = span;
                storage->spread |= !port->by_row || storage->first_group != g + 1 ||
                                   storage->span != span || storage->base != WORKSPACE_BASE;
                storage->last_group = g, storage->last_stage = s;
            }
        }
    }
}

static void place_arguments_and_outputs(const Allocator *allocator) {
    const Tasks *tasks = &allocator->planner->tasks;
    Plan *plan = allocator->planner->plan;
    for (int i = 0; i < tasks->all.count; i++)
        if (tasks->all.items[i].kind == TASK_ARGUMENT)
            allocator->storages[i].base = FIRST_ARGUMENT_BASE + plan->argument_count++;
    plan->arguments = ARENA_COPY(&plan->arena, int, tasks->arguments.items, plan->argument_count);
    plan->overwrites = ARENA_NEW(&plan->arena, bool, plan->argument_count);
    for (const Task *task = tasks->all.items; task < tasks->all.items + tasks->all.count; task++)
        if (task->live && task->in_place && allocator->storages[task->storage].base)
            plan->overwrites[allocator->storages[task->storage].base - FIRST_ARGUMENT_BASE] = true;
    plan->buffer_bytes = ARENA_NEW(&plan->arena, size_t, tasks->output_count);
    for (int i = 0; i < tasks->output_count; i++) {
        const Task *task = &tasks->all.items[tasks->outputs[i].task];
        Storage *storage = &allocator->storages[task->storage];
        if (storage->base == WORKSPACE_BASE) {
            storage->base = base_count(plan);
            plan->buffer_bytes[plan->buffer_count++] =
                (size_t)(task->size * dtype_bytes(task->dtype));
        }
        plan->outputs[i].base = storage->base;
        plan->outputs[i].offset = tasks->outputs[i].offset * dtype_bytes(task->dtype);
    }
}

/* One group's memory. Offsets in a part's area are relative until the area has its place. */
typedef struct {
    Group *group;
    Space area;
    VECTOR(Address *) in_area;
} GroupMemory;

static void put_in_area(GroupMemory *memory, Address *address, int64_t offset) {
    *address = (Address){WORKSPACE_BASE, offset, 0, 0};
    PUSH(memory->in_area, address);
}

static void take_from_area(GroupMemory *memory, Address *address, int64_t bytes) {
    put_in_area(memory, address, start_of(space_take(&memory->area, MAX(bytes, LINE))));
}

static void place_port(Allocator *allocator, GroupMemory *memory, const Stage *stage,
                       const Port *port, Address *address) {
    if (port->storage < 0) {
        address->base = NO_BASE;
        return;
    }
    Storage *storage = &allocator->storages[port->storage];
    int64_t bytes = port_bytes(allocator->planner, port);
    int64_t unit_bytes = port->row_stride * stage->rows_per_unit * bytes;
    if (storage->base == WORKSPACE_BASE && !storage->placed) {
        int64_t size = planned_task(allocator->planner, port->storage)->size;
        storage->range = storage->spread
                             ? space_take(&allocator->workspace, size * bytes)
                             : space_take(&memory->area, memory->group->block * unit_bytes);
        storage->placed = true;
    }
    int64_t offset = start_of(storage->range) + port->offset * bytes;
    if (storage->spread)
        *address = (Address){storage->base, offset, unit_bytes, 0};
    else
        put_in_area(memory, address, offset);
}

/* Turns the port's address, which is the result's, into that of the part's partial result. */
static void add_accumulator(const Allocator *allocator, GroupMemory *memory, const Stage *stage,
                            const Port *port, Accumulator *accumulator) {
    const Task *task = planned_task(allocator->planner, port->storage);
    const Group *group = memory->group;
    *accumulator = (Accumulator){.op = port->op, .dtype = task->dtype, .count = task->size};
    take_from_area(memory, &accumulator->partial,
                   ROUND_UP(task->size, MOST_LANES) * dtype_bytes(task->dtype));
    int64_t interval = DIVIDE_UP(TERMS_A_FLUSH, group->block * stage->rows_per_unit);
    if (stage->kind == STAGE_NEST && port->op == OP_ADD && task->dtype == CT_F32 &&
        group->share > 2 * interval * group->block) {
        accumulator->flush_interval = interval;
        take_from_area(memory, &accumulator->total,
                       ROUND_UP(task->size, MOST_LANES) * dtype_bytes(CT_F64));
    }
}

/* These last through all the blocks, so they are placed before what comes and goes. */
static void place_accumulators(const Allocator *allocator, GroupMemory *memory, int g) {
    Group *group = memory->group;
    size_t scratch_bytes = 0;
    for (int s = 0; s < group->stage_count; s++) {
        const Draft *draft = draft_in_group(allocator->planner, g, s);
        const Stage *stage = &group->stages[s];
        bool by_tiles = stage->kind == STAGE_NEST && !stage->code;
        scratch_bytes =
            MAX(scratch_bytes, by_tiles ? tiles_scratch_bytes(stage->tiles) : draft->scratch_bytes);
        for (int p = 0; p < stage->port_count; p++)
            group->accumulator_count += draft->ports[p].accumulates;
    }
    take_from_area(memory, &group->scratch, (int64_t)scratch_bytes);
    Accumulator *next = group->accumulators =
        ARENA_NEW(&allocator->planner->plan->arena, Accumulator, group->accumulator_count);
    for (int s = 0; s < group->stage_count; s++) {
        const Draft *draft = draft_in_group(allocator->planner, g, s);
        for (int p = 0; p < draft->stage.port_count; p++)
            if (draft->ports[p].accumulates)
                add_accumulator(allocator, memory, &group->stages[s], &draft->ports[p], next++);
    }
}

static void free_storages(const Allocator *allocator, Space *space, int g, int s, bool spread) {
    const Draft *draft = draft_in_group(allocator->planner, g, s);
    for (const Port *port = draft->ports; port < draft->ports + draft->stage.port_count; port++) {
        Storage *storage = port->storage < 0 ? NULL : &allocator->storages[port->storage];
        if (storage && storage->placed && storage->spread == spread && storage->last_group == g &&
            storage->last_stage == s) {
            space_give(space, storage->range);
            storage->placed = false;
        }
    }
}

static void place_group(Allocator *allocator, GroupMemory *memory, int g) {
    Plan *plan = allocator->planner->plan;
    Group *group = memory->group = &plan->groups[g];
    memory->area = (Space){0};
    memory->in_area.count = 0;
    place_accumulators(allocator, memory, g);
    Accumulator *accumulator = group->accumulators;
    for (int s = 0; s < group->stage_count; s++) {
        Stage *stage = &group->stages[s];
        const Port *ports = draft_in_group(allocator->planner, g, s)->ports;
        stage->ports = ARENA_NEW(&plan->arena, Address, stage->port_count);
        for (int p = 0; p < stage->port_count; p++) {
            place_port(allocator, memory, stage, &ports[p], &stage->ports[p]);
            if (ports[p].accumulates) {
                accumulator->result = stage->ports[p];
                put_in_area(memory, &stage->ports[p], accumulator++->partial.offset);
            }
        }
        free_storages(allocator, &memory->area, g, s, false);
    }
    /* A gap keeps one thread's prefetches out of the next one's area. */
    int64_t part_stride = ROUND_UP(memory->area.peak, LINE) + (group->parts > 1 ? PAGE : 0);
    Range areas = space_take(&allocator->workspace, part_stride * group->parts);
    for (int i = 0; i < memory->in_area.count; i++) {
        memory->in_area.items[i]->offset += start_of(areas);
        memory->in_area.items[i]->part_stride = part_stride;
    }
    space_give(&allocator->workspace, areas);
    for (int s = 0; s < group->stage_count; s++)
        free_storages(allocator, &allocator->workspace, g, s, true);
}

void plan_memory(const Planner *planner) {
    Allocator allocator = {planner, SCRATCH(Storage, planner->tasks.all.count), {.top = 0}};
    place_arguments_and_outputs(&allocator);
    find_lifetimes(&allocator);
    GroupMemory memory = {0};
    for (int g = 0; g < planner->plan->group_count; g++)
        place_group(&allocator, &memory, g);
    planner->plan->workspace_bytes = (size_t)allocator.workspace.peak;
}
