#include "base/parallel.h"
#include "cpu/product.h"
#include "plan/schedule.h"

#include <string.h>

enum { LARGEST_STACK_WORKSPACE = 16 << 10 };

typedef struct {
    const Group *group;
    char *const *bases;
} GroupRun;

static char *locate(const GroupRun *run, const Address *address, int64_t unit, int part) {
    return run->bases[address->base] + address->offset + unit * address->unit_stride +
           part * address->part_stride;
}

static void run_products(const Stage *stage, char *const *ports, int64_t rows, char *scratch) {
    const Nest *nest = &stage->nest;
    int batch_rank = nest->rank - 3;
    int64_t dims[MAX_AXES], bytes = dtype_bytes(stage->dtype);
    memcpy(dims, nest->dims, (size_t)nest->rank * sizeof(int64_t));
    dims[nest->row_axis] = rows;
    const int64_t *a = port_strides(nest, 0) + batch_rank, *b = port_strides(nest, 1) + batch_rank;
    int64_t count = shape_size((Shape){batch_rank, dims});
    for (int64_t item = 0; item < count; item++) {
        char *data[] = {ports[0], ports[1], ports[2]};
        int64_t rest = item;
        for (int axis = batch_rank - 1; axis >= 0; rest /= dims[axis--])
            for (int port = 0; port < 3; port++)
                data[port] += rest % dims[axis] * port_strides(nest, port)[axis] * bytes;
        Product product = {dims[batch_rank],
                           dims[batch_rank + 1],
                           dims[batch_rank + 2],
                           {data[0], a[0], a[2]},
                           {data[1], b[2], b[1]},
                           {data[2], port_strides(nest, 2)[batch_rank], 1},
                           nest->row_axis == nest->rank - 1};
        run_product(stage->dtype, &product, scratch);
    }
}

static void clear_partial(const GroupRun *run, const Accumulator *accumulator, int part) {
    fill_elements(
        locate(run, &accumulator->partial, 0, part), ROUND_UP(accumulator->count, MOST_LANES),
        op_identity(accumulator->op, accumulator->dtype), dtype_bytes(accumulator->dtype));
}

static void flush_partial(const GroupRun *run, const Accumulator *accumulator, int part) {
    float *partial = (float *)locate(run, &accumulator->partial, 0, part);
    double *total = (double *)locate(run, &accumulator->total, 0, part);
    for (int64_t i = 0; i < accumulator->count; i++) {
        total[i] += partial[i];
        partial[i] = 0;
    }
}

static void run_part(void *context, int part) {
    const GroupRun *run = context;
    const Group *group = run->group;
    const Accumulator *accumulators = group->accumulators;
    char *scratch = locate(run, &group->scratch, 0, part), *ports[MOST_NEST_PORTS];
    ports[0] = ports[1] = ports[2] =
        NULL; /* for the analyser, which cannot see a product's three */
    for (const Accumulator *each = accumulators; each < accumulators + group->accumulator_count;
         each++) {
        clear_partial(run, each, part);
        if (each->flush_interval)
            memset(locate(run, &each->total, 0, part), 0,
                   (size_t)ROUND_UP(each->count, MOST_LANES) * sizeof(double));
    }
    int64_t end = MIN((part + 1) * group->share, group->units), blocks_done = 0;
    for (int64_t unit = part * group->share; unit < end; unit += group->block) {
        int64_t units = MIN(group->block, end - unit);
        for (const Stage *stage = group->stages; stage < group->stages + group->stage_count;
             stage++) {
            for (int p = 0; p < stage->port_count; p++)
                ports[p] = locate(run, &stage->ports[p], unit, part);
            if (stage->code)
                stage->code(ports, units * stage->rows_per_unit);
            else if (stage->kind == STAGE_NEST)
                tiles_run(stage->tiles, ports, units * stage->rows_per_unit, scratch);
            else
                run_products(stage, ports, units * stage->rows_per_unit, scratch);
        }
        blocks_done++;
        for (const Accumulator *each = accumulators; each < accumulators + group->accumulator_count;
             each++)
            if (each->flush_interval &&
                (blocks_done % each->flush_interval == 0 || unit + units == end))
                flush_partial(run, each, part);
    }
}

typedef struct {
    const GroupRun *run;
    const Accumulator *accumulator;
} Combination;

/* The range is in units of MOST_LANES elements. */
static void combine_parts(void *context, int64_t begin, int64_t end) {
    const GroupRun *run = ((Combination *)context)->run;
    const Accumulator *accumulator = ((Combination *)context)->accumulator;
    bool flushed = accumulator->flush_interval > 0;
    const Address *address = flushed ? &accumulator->total : &accumulator->partial;
    ct_dtype dtype = flushed ? CT_F64 : accumulator->dtype;
    int64_t first = begin * MOST_LANES, count = MIN(end * MOST_LANES, accumulator->count) - first;
    int64_t skipped = first * dtype_bytes(dtype);
    char *sum = locate(run, address, 0, 0) + skipped;
    char *result =
        locate(run, &accumulator->result, 0, 0) + first * dtype_bytes(accumulator->dtype);
    for (int part = 1; part < run->group->parts; part++)
        map_kernel(accumulator->op, dtype, dtype)(sum, sum, locate(run, address, 0, part) + skipped,
                                                  NULL, (end - begin) * MOST_LANES, 0);
    for (int64_t i = 0; i < count && flushed; i++)
        ((float *)result)[i] = (float)((double *)sum)[i];
    if (!flushed && count > 0)
        memcpy(result, sum, (size_t)(count * dtype_bytes(dtype)));
}

/* A loop may run a call any number of times, so its scratch memory goes back at once. */
static void run_call(const GroupRun *run) {
    const Stage *stage = run->group->stages;
    Arena mark = *scratch();
    char **ports = SCRATCH(char *, stage->port_count);
    for (int p = 0; p < stage->port_count; p++)
        if (stage->ports[p].base != NO_BASE)
            ports[p] = locate(run, &stage->ports[p], 0, 0);
    stage->call->primitive->run(&(Call){stage->call, ports, ports + stage->call->input_count,
                                        stage->prepared, locate(run, &run->group->scratch, 0, 0)});
    arena_rewind(scratch(), mark);
}

void plan_execute(const Plan *plan, char *const *bases) {
    for (const Group *group = plan->groups; group < plan->groups + plan->group_count; group++) {
        GroupRun run = {group, bases};
        if (group->stages->kind == STAGE_CALL)
            run_call(&run);
        else if (group->parts == 1)
            run_part(&run, 0);
        else
            run_parts(group->parts, run_part, &run);
        for (int i = 0; i < group->accumulator_count; i++)
            run_ranges(DIVIDE_UP(group->accumulators[i].count, MOST_LANES),
                       8 * (int64_t)group->parts, combine_parts,
                       &(Combination){&run, &group->accumulators[i]});
    }
}

void plan_run(const Plan *plan, Node *const *arguments, Node *const *results) {
    _Alignas(BUFFER_ALIGNMENT) char small_workspace[LARGEST_STACK_WORKSPACE];
    char **bases = SCRATCH(char *, base_count(plan));
    Buffer **buffers = SCRATCH(Buffer *, base_count(plan));
    for (int i = 0; i < plan->argument_count; i++) {
        bases[FIRST_ARGUMENT_BASE + i] = arguments[i]->data;
        buffers[FIRST_ARGUMENT_BASE + i] = arguments[i]->buffer;
    }
    for (int base = first_buffer_base(plan); base < base_count(plan); base++) {
        buffers[base] = buffer_new(plan->buffer_bytes[base - first_buffer_base(plan)]);
        bases[base] = buffers[base]->data;
    }
    bases[WORKSPACE_BASE] = plan->workspace_bytes <= sizeof small_workspace
                                ? small_workspace
                                : buffer_new(plan->workspace_bytes)->data;
    /* If the run fails half way, an overwritten argument must not pass for its old self. */
    for (int i = 0; i < plan->argument_count; i++)
        if (plan->overwrites[i])
            arguments[i]->data = NULL;
    plan_execute(plan, bases);
    /* Settling one result may free an argument whose buffer the next one shares. */
    for (int i = 0; i < plan->output_count; i++)
        if (plan->outputs[i].base < first_buffer_base(plan))
            hold(retain(buffers[plan->outputs[i].base]));
    for (int i = 0; i < plan->output_count; i++) {
        const PlanOutput *output = &plan->outputs[i];
        node_settle(results[i], buffers[output->base], bases[output->base] + output->offset,
                    output->strides);
    }
}
