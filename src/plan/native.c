/* Generated code for a plan's nests. Equal nests share one function. */
#include "cpu/kernels.h"
#include "cpu/library.h"
#include "cpu/lower.h"
#include "loop/emit.h"
#include "plan/schedule.h"

#include <stdlib.h>

/* Bounds the compiler's time. Past it, the cheapest nests stay on the precompiled kernels. */
enum {
    MOST_COMPILED_STEPS = 12000,
    FEWEST_HOT_CYCLES = 2000,
    CYCLES_A_BLOCK = 100,
    LONG_COPY = 256
};

/* Shares of the plan's time: below the first a nest is not compiled, and above the second it is
 * hot. */
static const double negligible_share = 1e-4, hot_share = 0.01;

typedef struct {
    const Nest *nest;
    int index;
    double cycles;
} Kernel;

static Digest digest_nest(const Nest *nest, Key *key) {
    key->count = 0;
    key_add(key, 2 * nest->row_axis + nest->rows_vary);
    key_add_words(key, nest->dims, nest->rank);
    key_add_words(key, nest->strides, nest->rank * nest->port_count);
    key_add_digest(key, digest_of(nest->steps, (size_t)nest->step_count * sizeof(NestStep)));
    return key_digest(key);
}

static int dearest_first(const void *first, const void *second) {
    const Kernel *a = first, *b = second;
    return a->cycles != b->cycles ? (a->cycles < b->cycles ? 1 : -1) : a->index - b->index;
}

static const char *kernel_name(int index) { return format_text("nest%d", index); }

/* The precompiled copy is as fast as generated code, and transposes better. */
static bool is_plain_copy(const Nest *nest) {
    return nest->step_count == 2 && nest->steps[1].kind == NEST_STORE &&
           nest->dims[nest->rank - 1] >= 32 &&
           shape_size((Shape){nest->rank, nest->dims}) >= LONG_COPY;
}

void plan_native_code(const Planner *planner) {
    Plan *plan = planner->plan;
    VECTOR(Kernel) kernels = {0};
    VECTOR(Stage *) stages = {0};
    VECTOR(int) kernel_of = {0};
    Table known = {0};
    Key key = {0};
    double total = 0;
    for (int g = 0; g < plan->group_count; g++) {
        for (int s = 0; s < plan->groups[g].stage_count; s++) {
            Stage *stage = &plan->groups[g].stages[s];
            int64_t blocks = DIVIDE_UP(plan->groups[g].units, plan->groups[g].block);
            double cycles =
                (double)(draft_in_group(planner, g, s)->cycles + blocks * CYCLES_A_BLOCK);
            total += cycles;
            if (stage->kind != STAGE_NEST || is_plain_copy(&stage->nest))
                continue;
            int index = table_intern(&known, digest_nest(&stage->nest, &key), kernels.count);
            if (index == kernels.count)
                PUSH(kernels, (Kernel){&stage->nest, index, 0});
            kernels.items[index].cycles += cycles;
            PUSH(stages, stage);
            PUSH(kernel_of, index);
        }
    }
    if (kernels.count == 0)
        return;
    qsort(kernels.items, (size_t)kernels.count, sizeof(Kernel), dearest_first);
    CFile file = {0};
    int compiled = 0;
    for (int steps = 0; compiled < kernels.count && steps < MOST_COMPILED_STEPS; compiled++) {
        const Kernel *kernel = &kernels.items[compiled];
        if (compiled > 0 && kernel->cycles < negligible_share * total)
            break;
        bool is_hot = kernel->cycles >= MAX(FEWEST_HOT_CYCLES, hot_share * total);
        emit_function(&file, lower_nest(kernel->nest, cpu_target(), is_hot),
                      kernel_name(kernel->index), true);
        steps += kernel->nest->step_count;
    }
    Library *library = library_for(c_file_text(&file));
    if (!library)
        return;
    plan_keep(plan, library);
    NestCode *codes = SCRATCH(NestCode, kernels.count);
    for (const Kernel *kernel = kernels.items; kernel < kernels.items + compiled; kernel++)
        codes[kernel->index] = library_function(library, kernel_name(kernel->index));
    for (int i = 0; i < stages.count; i++)
        stages.items[i]->code = codes[kernel_of.items[i]];
}
