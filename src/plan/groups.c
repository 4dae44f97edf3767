/* Groups stages that can run block by block, and sizes the blocks. */
#include "base/parallel.h"
#include "plan/schedule.h"

enum { MOST_STAGES = 96, BLOCK_BYTES = 96 << 10, VECTOR_UNITS = 16 };

static int64_t common_divisor(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b, b = rest;
    }
    return a;
}

/* How much of the storage the stage's rows cover, or 0 unless each row keeps to its own slice. */
static int64_t span_on(const Draft *draft, int storage) {
    int64_t span = 0;
    for (const Port *port = draft->ports; port < draft->ports + draft->stage.port_count; port++) {
        if (port->storage != storage)
            continue;
        if (!port->by_row || (span && span != port->row_stride * draft->rows))
            return 0;
        span = port->row_stride * draft->rows;
    }
    return span;
}

static Edge edge_between(const Planner *planner, int from, int to, int storage) {
    const Draft *drafts = planner->drafts.items;
    int64_t span =
        drafts[from].rows > 1 && drafts[to].rows > 1 ? span_on(&drafts[from], storage) : 0;
    return (Edge){from, to, span && span == span_on(&drafts[to], storage)};
}

static void find_edges(const Planner *planner, ClusterProblem *problem) {
    for (int e = 0; e < planner->task_edges.count; e++) {
        int from = planner->draft_of[planner->task_edges.items[e].from];
        int to = planner->draft_of[planner->task_edges.items[e].to];
        if (from != to)
            PUSH(problem->dependencies,
                 edge_between(planner, from, to, planner->edge_storages.items[e]));
    }
    int *last_user = SCRATCH(int, planner->tasks.all.count); /* plus one */
    for (int i = 0; i < planner->drafts.count; i++) {
        const Draft *draft = &planner->drafts.items[i];
        for (const Port *port = draft->ports; port < draft->ports + draft->stage.port_count;
             port++) {
            if (!port->by_row || last_user[port->storage] == i + 1)
                continue;
            if (last_user[port->storage]) {
                Edge edge = edge_between(planner, last_user[port->storage] - 1, i, port->storage);
                if (edge.joinable)
                    PUSH(problem->affinities, edge);
            }
            last_user[port->storage] = i + 1;
        }
    }
}

typedef struct {
    int64_t units;
    int stages;
} Tally;

typedef struct {
    Tally *tallies;
    int threads;
} Grouping;

/* Joining coarsens the units, and must leave enough of them to share out. */
static bool join_stages(void *context, int into, int other, bool commit) {
    const Grouping *grouping = context;
    Tally a = grouping->tallies[into], b = grouping->tallies[other];
    Tally joined = {common_divisor(a.units, b.units), a.stages + b.stages};
    if (commit)
        grouping->tallies[into] = joined;
    return joined.stages <= MOST_STAGES &&
           (a.units == b.units || joined.units >= 4 * (int64_t)grouping->threads);
}

static int64_t fewest_units(const Planner *planner, int index, const Group *group) {
    int64_t unit_bytes = 0, fewest = 1, most = INT64_MAX;
    Table seen = {0};
    for (int s = 0; s < group->stage_count; s++) {
        const Draft *draft = draft_in_group(planner, index, s);
        int64_t rows_per_unit = draft->stage.rows_per_unit;
        fewest = MAX(fewest, DIVIDE_UP(draft->fewest_rows, rows_per_unit));
        most = draft->most_rows ? MIN(most, draft->most_rows / rows_per_unit) : most;
        for (const Port *port = draft->ports; port < draft->ports + draft->stage.port_count;
             port++) {
            int fresh = (int)seen.count;
            if (port->row_stride &&
                table_intern(&seen, (Digest){(uint64_t)port->storage, 0}, fresh) == fresh)
                unit_bytes += port_bytes(planner, port) *
                              MIN(planned_task(planner, port->storage)->size / group->units + 1,
                                  port->by_row ? port->row_stride * rows_per_unit : INT64_MAX);
        }
    }
    return MAX(fewest, MIN(most, BLOCK_BYTES / MAX(unit_bytes, 1)));
}

/* Equal blocks let generated code know its rows, and whole vectors spare it partial ones. */
static int64_t choose_block(int64_t share, int64_t fewest) {
    if (share < 2 * fewest)
        return share;
    int64_t step = fewest >= 4 * VECTOR_UNITS ? VECTOR_UNITS : fewest > 6 ? VECTOR_UNITS / 2 : 1;
    int64_t first = ROUND_UP(fewest, step);
    for (int64_t block = first; block < 2 * first && block < first + 256 * step; block += step)
        if (share % block == 0)
            return block;
    int64_t even = DIVIDE_UP(share, share / fewest);
    return ROUND_UP(even, step);
}

static void size_blocks(const Planner *planner, int index, Group *group) {
    int64_t cycles = 0;
    for (int s = 0; s < group->stage_count; s++) {
        Draft *draft = draft_in_group(planner, index, s);
        draft->stage.rows_per_unit = MAX(draft->rows / group->units, 1);
        cycles += draft->cycles;
    }
    int64_t parts = parts_for(cycles);
    group->share = DIVIDE_UP(group->units, MIN(parts, group->units));
    if (parts > 1 && group->share > 16 * VECTOR_UNITS)
        group->share = ROUND_UP(group->share, VECTOR_UNITS);
    group->parts = (int)DIVIDE_UP(group->units, group->share);
    group->block =
        group->share == 1
            ? 1
            : MIN(group->share, choose_block(group->share, fewest_units(planner, index, group)));
    for (int s = 0; s < group->stage_count; s++) {
        Draft *draft = draft_in_group(planner, index, s);
        Nest *nest = &draft->stage.nest;
        if (draft->stage.kind == STAGE_CALL)
            continue;
        nest->dims[nest->row_axis] = group->block * draft->stage.rows_per_unit;
        nest->rows_vary = group->share % group->block || group->units % group->block;
    }
}

void plan_groups(Planner *planner) {
    Plan *plan = planner->plan;
    Grouping grouping = {SCRATCH(Tally, planner->drafts.count), plan->threads};
    for (int i = 0; i < planner->drafts.count; i++)
        grouping.tallies[i] = (Tally){MAX(planner->drafts.items[i].rows, 1), 1};
    ClusterProblem problem = {
        .item_count = planner->drafts.count, .join = join_stages, .context = &grouping};
    find_edges(planner, &problem);
    planner->groups = cluster(&problem);

    plan->group_count = planner->groups.count;
    plan->groups = ARENA_NEW(&plan->arena, Group, plan->group_count);
    for (int g = 0; g < plan->group_count; g++) {
        Group *group = &plan->groups[g];
        Tally tally = grouping.tallies[planner->groups.names[g]];
        *group = (Group){.stage_count = tally.stages, .units = tally.units};
        size_blocks(planner, g, group);
        group->stages = ARENA_NEW(&plan->arena, Stage, group->stage_count);
        for (int s = 0; s < group->stage_count; s++) {
            Stage *stage = &group->stages[s];
            *stage = draft_in_group(planner, g, s)->stage;
            if (stage->kind == STAGE_NEST)
                stage->tiles = tiles_prepare(&plan->arena, &stage->nest);
        }
    }
}
