/* A vectorised loop runs in up to three pieces: several vectors an iteration, to hide latency; then
 * single vectors; then one with only some lanes in use. Every element meets the same instructions,
 * so its result does not depend on its position. */
#include "loop/passes.h"

enum { MOST_COPIES = 4 };

/* How a value differs from one iteration to the next. */
typedef struct {
    bool varies;
    int64_t stride; /* if it does not vary freely, it grows by this much */
} Motion;

typedef struct {
    IrFunction *function;
    const IrInst *loop;
    int lanes, cost;
    Motion *motions;              /* by id */
    IrInst **images[MOST_COPIES]; /* by id: what each copy of the body has made of it */
    IrInst *lane_count;           /* NULL while all lanes are in use */
} Vectorizer;

static Motion motion_of(const Vectorizer *vectorizer, const IrInst *inst) {
    return vectorizer->motions[inst->id];
}

static bool is_uniform(Motion motion) { return !motion.varies && motion.stride == 0; }

/* False if the counter is used other than to form offsets. */
static bool classify_apply(Vectorizer *vectorizer, const IrInst *inst) {
    Motion *result = &vectorizer->motions[inst->id];
    bool counts = false;
    for (int i = 0; i < inst->operand_count; i++) {
        result->varies |= motion_of(vectorizer, inst->operands[i]).varies;
        counts |= motion_of(vectorizer, inst->operands[i]).stride != 0;
    }
    if (!counts)
        return true;
    int64_t first = motion_of(vectorizer, inst->operands[0]).stride;
    if (inst->op == OP_ADD)
        result->stride = first + motion_of(vectorizer, inst->operands[1]).stride;
    else if (inst->op == OP_MUL && inst->operands[1]->opcode == IR_CONSTANT)
        result->stride = first * inst->operands[1]->constant.i64;
    else
        return false;
    return !result->varies;
}

static bool classify_access(Vectorizer *vectorizer, const IrInst *inst) {
    Motion offset = motion_of(vectorizer, inst->operands[1]);
    if (!is_uniform(motion_of(vectorizer, inst->operands[0])) || offset.varies)
        return false;
    if (inst->opcode == IR_STORE)
        return offset.stride != 0 && motion_of(vectorizer, inst->operands[2]).stride == 0;
    vectorizer->motions[inst->id].varies = offset.stride != 0;
    return inst->type.kind == IR_NUMBER;
}

/* Each carried value must be combined with one new value, and be used for nothing else. */
static bool carries_reductions(const Vectorizer *vectorizer, const IrInst *repeat) {
    const IrInst *loop = vectorizer->loop;
    int reads = 0;
    for (const IrInst *inst = loop->regions[0].first; inst; inst = inst->next)
        for (int i = 0; i < inst->operand_count; i++)
            for (int k = 0; k < loop->merge_count; k++)
                reads += inst->operands[i] == loop->merges[k];
    for (int k = 0; k < loop->merge_count; k++) {
        const IrInst *next = repeat->operands[k];
        if (next->opcode != IR_APPLY || !op_reduces(next->op) || next->uses != 1 ||
            next->operands[0] != loop->merges[k])
            return false;
    }
    return repeat->target == loop && reads == loop->merge_count;
}

static bool classify(Vectorizer *vectorizer) {
    const IrInst *loop = vectorizer->loop;
    vectorizer->motions[loop->counter->id].stride = 1;
    for (int k = 0; k < loop->merge_count; k++)
        vectorizer->motions[loop->merges[k]->id].varies = true;
    for (const IrInst *inst = loop->regions[0].first; inst; inst = inst->next) {
        bool fits = inst->type.lanes == 1;
        if (inst->opcode == IR_APPLY)
            fits &= classify_apply(vectorizer, inst);
        else if (inst->opcode == IR_LOAD || inst->opcode == IR_STORE)
            fits &= classify_access(vectorizer, inst);
        else
            fits &= inst->opcode == IR_REPEAT && carries_reductions(vectorizer, inst);
        if (!fits)
            return false;
        if (motion_of(vectorizer, inst).varies || inst->opcode == IR_STORE)
            vectorizer->cost += inst->opcode == IR_APPLY ? op_cost(inst->op) : 1;
    }
    return true;
}

static IrInst *image_of(const Vectorizer *vectorizer, int copy, IrInst *inst) {
    IrInst *image = vectorizer->images[copy][inst->id];
    return image ? image : inst;
}

static IrInst *widen(const Vectorizer *vectorizer, IrInst *value) {
    IrType type = ir_number(value->type.dtype, vectorizer->lanes);
    if (value->type.lanes > 1)
        return value;
    if (value->opcode == IR_CONSTANT)
        return ir_constant(vectorizer->function, type, value->constant);
    return ir_add(vectorizer->function, IR_SPLAT, type, 1, &value);
}

static IrInst *copy_inst(const Vectorizer *vectorizer, int copy, const IrInst *inst) {
    bool is_store = inst->opcode == IR_STORE;
    bool is_vector = is_store || motion_of(vectorizer, inst).varies;
    IrInst *operands[MOST_OPERANDS + 1] = {0};
    int count = inst->operand_count;
    for (int i = 0; i < count; i++) {
        operands[i] = image_of(vectorizer, copy, inst->operands[i]);
        if (is_vector && (inst->opcode == IR_APPLY || i == 2))
            operands[i] = widen(vectorizer, operands[i]);
    }
    if (is_vector && inst->opcode != IR_APPLY && vectorizer->lane_count)
        operands[count++] = vectorizer->lane_count;
    IrType type = inst->type;
    type.lanes = is_vector && !is_store ? vectorizer->lanes : 1;
    vectorizer->function->location = inst->location;
    IrInst *image = ir_add(vectorizer->function, inst->opcode, type, count, operands);
    if (inst->opcode == IR_APPLY)
        image->op = inst->op;
    else
        image->stride = motion_of(vectorizer, inst->operands[1]).stride;
    return image;
}

/* `totals` holds each copy's accumulators in turn, and is updated. */
static void copy_body(const Vectorizer *vectorizer, IrInst *counter, int copies, IrInst **totals) {
    IrFunction *function = vectorizer->function;
    const IrInst *loop = vectorizer->loop, *last = loop->regions[0].last;
    for (int copy = 0; copy < copies; copy++) {
        IrInst *ahead = ir_index(function, (int64_t)copy * vectorizer->lanes);
        vectorizer->images[copy][loop->counter->id] =
            ir_apply(function, OP_ADD, counter, ahead, NULL);
        for (int k = 0; k < loop->merge_count; k++)
            vectorizer->images[copy][loop->merges[k]->id] = totals[copy * loop->merge_count + k];
    }
    for (const IrInst *inst = loop->regions[0].first; inst; inst = inst->next)
        for (int copy = 0; copy < copies && inst->opcode != IR_REPEAT; copy++)
            vectorizer->images[copy][inst->id] = copy_inst(vectorizer, copy, inst);
    for (int i = 0; i < copies * loop->merge_count; i++) {
        IrInst *next =
            image_of(vectorizer, i / loop->merge_count, last->operands[i % loop->merge_count]);
        if (vectorizer->lane_count) {
            IrInst *in_use = ir_add(function, IR_LANES, ir_number(CT_BOOL, vectorizer->lanes), 1,
                                    &vectorizer->lane_count);
            next = ir_apply(function, OP_WHERE, in_use, next, totals[i]);
        }
        totals[i] = next;
    }
}

/* With `partial`, each iteration works out how many lanes are left. */
static void add_loop(Vectorizer *vectorizer, IrInst *begin, IrInst *end, int copies, bool partial,
                     IrInst **totals) {
    IrFunction *function = vectorizer->function;
    IrRegion *outside = function->cursor;
    int count = copies * vectorizer->loop->merge_count;
    IrInst *loop = ir_for(function, begin, end, (int64_t)copies * vectorizer->lanes, count, totals);
    IrInst **carried = SCRATCH_COPY(IrInst *, loop->merges, count);
    function->cursor = &loop->regions[0];
    vectorizer->lane_count = partial ? ir_apply(function, OP_SUB, end, loop->counter, NULL) : NULL;
    copy_body(vectorizer, loop->counter, copies, carried);
    ir_repeat(function, loop, carried);
    function->cursor = outside;
    for (int i = 0; i < count; i++)
        totals[i] = loop->merges[i];
}

static ScalarOp reduction_op(const Vectorizer *vectorizer, int k) {
    return vectorizer->loop->regions[0].last->operands[k]->op;
}

static IrInst *combine(const Vectorizer *vectorizer, int k, IrInst *a, IrInst *b) {
    return ir_apply(vectorizer->function, reduction_op(vectorizer, k), a, b, NULL);
}

static IrInst *shuffle(IrFunction *function, IrInst *vector, int distance, int lanes) {
    IrInst *inst = ir_add(function, IR_SHUFFLE, ir_number(vector->type.dtype, lanes), 1, &vector);
    inst->distance = distance;
    return inst;
}

static void finish_reduction(const Vectorizer *vectorizer, int k, IrInst *total) {
    IrFunction *function = vectorizer->function;
    for (int distance = vectorizer->lanes / 2; distance > 0; distance /= 2)
        total =
            combine(vectorizer, k, total, shuffle(function, total, distance, vectorizer->lanes));
    vectorizer->loop->merges[k]->replacement =
        combine(vectorizer, k, vectorizer->loop->operands[k], shuffle(function, total, 0, 1));
}

static int choose_copies(const Vectorizer *vectorizer, int64_t vectors) {
    int copies = vectorizer->cost <= 8 ? 4 : 1;
    if (vectorizer->function->is_hot)
        copies = vectorizer->cost <= 128 ? 4 : vectorizer->cost <= 256 ? 2 : 1;
    while (copies > 1 && vectors < copies)
        copies /= 2;
    return copies;
}

static void rewrite(Vectorizer *vectorizer) {
    IrFunction *function = vectorizer->function;
    const IrInst *loop = vectorizer->loop;
    IrInst *begin = ir_begin(loop), *end = ir_end(loop);
    bool known = begin->opcode == IR_CONSTANT && end->opcode == IR_CONSTANT;
    int64_t length = known ? MAX(end->constant.i64 - begin->constant.i64, 0) : INT64_MAX;
    int lanes = vectorizer->lanes, copies = choose_copies(vectorizer, length / lanes);
    int carried = loop->merge_count;
    int64_t step = (int64_t)copies * lanes;

    IrInst **totals = SCRATCH(IrInst *, copies * carried);
    for (int i = 0; i < copies * carried; i++) {
        ct_dtype dtype = loop->merges[i % carried]->type.dtype;
        totals[i] = ir_constant(function, ir_number(dtype, lanes),
                                op_identity(reduction_op(vectorizer, i % carried), dtype));
    }
    IrInst *rest;
    if (known) {
        rest = ir_index(function, begin->constant.i64 + length / step * step);
    } else {
        IrInst *span = ir_apply(function, OP_SUB, end, begin, NULL);
        IrInst *extra = ir_apply(function, OP_C_REMAINDER, span, ir_index(function, step), NULL);
        rest = ir_apply(function, OP_SUB, end, extra, NULL);
    }
    if (length >= step)
        add_loop(vectorizer, begin, rest, copies, false, totals);
    for (int apart = copies / 2 * carried; apart >= MAX(carried, 1); apart /= 2)
        for (int i = 0; i < apart; i++)
            totals[i] = combine(vectorizer, i % carried, totals[i], totals[i + apart]);

    if (!known) {
        add_loop(vectorizer, rest, end, 1, true, totals);
    } else {
        IrInst *last = ir_index(function, end->constant.i64 - length % lanes);
        if (length % step >= lanes)
            add_loop(vectorizer, rest, last, 1, false, totals);
        vectorizer->lane_count = ir_index(function, length % lanes);
        if (length % lanes)
            copy_body(vectorizer, last, 1, totals);
    }
    for (int k = 0; k < carried; k++)
        finish_reduction(vectorizer, k, totals[k]);
}

static bool keep_scalar(IrFunction *function, IrInst *loop, void *unused) {
    (void)unused;
    if (loop->opcode != IR_FOR || !loop->independent || loop->step != 1)
        return true;
    Vectorizer vectorizer = {.function = function, .loop = loop};
    vectorizer.lanes = target_lanes(function->target, function->mask_bytes);
    vectorizer.motions = SCRATCH(Motion, function->inst_count);
    if (!classify(&vectorizer))
        return true;
    for (int copy = 0; copy < MOST_COPIES; copy++)
        vectorizer.images[copy] = SCRATCH(IrInst *, function->inst_count);
    rewrite(&vectorizer);
    return false;
}

/* Offsets do not count: they stay scalar. */
static void note_width(void *widest, IrInst *inst) {
    const IrInst *data = inst->opcode == IR_STORE ? inst->operands[2] : inst;
    if (data->type.kind == IR_NUMBER &&
        (inst->opcode != IR_APPLY || inst->op == OP_CAST || inst->type.dtype != CT_I64))
        *(int *)widest = MAX(*(int *)widest, (int)dtype_bytes(data->type.dtype));
}

void ir_vectorize(IrFunction *function) {
    /* First, so that the copies of a long formula alternate, and each hides the other's latency. */
    ir_expand(function, true);
    ir_share(function);
    function->mask_bytes = 1;
    ir_walk(&function->body, note_width, &function->mask_bytes);
    ir_rewrite(function, keep_scalar, NULL);
    ir_sweep(function);
}
