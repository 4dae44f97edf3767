/* ir_prune: keeps only what an effect depends on. */
#include "cdiff/core/build.h"

typedef struct {
    IrInst **parents; /* by id */
    bool *live;
    Insts pending;
    bool holds_pushes;
} Pruning;

static void mark(Pruning *pruning, IrInst *inst) {
    if (!inst || pruning->live[inst->id])
        return;
    pruning->live[inst->id] = true;
    inst->uses = 0;
    PUSH(pruning->pending, inst);
}

static bool has_effect(const IrInst *inst) {
    switch (inst->opcode) {
    case IR_STORE:
    case IR_COPY:
    case IR_FILL:
        return true;
    case IR_CALL:
        return !(inst->flags & IR_REMOVABLE);
    case IR_EXIT:
        return !inst->target;
    case IR_APPLY:
        return inst->op == OP_LGAMMA; /* it sets signgam */
    default:
        return (inst->flags & (IR_VOLATILE | IR_WANTED)) != 0;
    }
}

static void mark_effects(Pruning *pruning, const IrRegion *region, IrInst *parent) {
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        pruning->parents[inst->id] = parent;
        if (has_effect(inst))
            mark(pruning, inst);
        for (int i = 0; i < 2 && ir_is_construct(inst); i++)
            mark_effects(pruning, &inst->regions[i], inst);
    }
}

static void mark_sources(Pruning *pruning, IrInst *inst) {
    mark(pruning, pruning->parents[inst->id]);
    if (inst->opcode == IR_MERGE) {
        IrInst *owner = inst->target;
        mark(pruning, owner);
        mark(pruning, merged_from(inst, 0));
        mark(pruning,
             owner->opcode == IR_IF ? merged_from(inst, 1) : owner->operands[inst->position]);
    } else if (inst->opcode == IR_LOOP) {
        mark(pruning, repeat_condition(inst));
    } else if (inst->opcode == IR_POP) {
        inst->target->flags |= IR_WANTED;
        mark(pruning, pruning->holds_pushes ? inst->target : NULL);
    } else {
        for (int i = 0; i < inst->operand_count; i++)
            mark(pruning, inst->operands[i]);
    }
}

/* The first operands correspond to the construct's merge values. */
static void drop_operands(const Pruning *pruning, IrInst *inst, const IrInst *construct) {
    int kept = 0;
    for (int i = 0; i < inst->operand_count; i++)
        if (i >= construct->merge_count || pruning->live[construct->merges[i]->id])
            inst->operands[kept++] = inst->operands[i];
    inst->operand_count = kept;
}

static void drop_merges(const Pruning *pruning, IrInst *construct) {
    drop_operands(pruning, construct->regions[0].last, construct);
    drop_operands(pruning, construct->opcode == IR_IF ? construct->regions[1].last : construct,
                  construct);
    int kept = 0;
    for (int i = 0; i < construct->merge_count; i++) {
        if (!pruning->live[construct->merges[i]->id])
            continue;
        construct->merges[kept] = construct->merges[i];
        construct->merges[kept]->position = kept;
        kept++;
    }
    construct->merge_count = kept;
}

static bool keep_live(IrFunction *f, IrInst *inst, void *context) {
    (void)f;
    const Pruning *pruning = context;
    if (!pruning->live[inst->id] && inst->opcode != IR_EXIT && inst->opcode != IR_REPEAT)
        return false;
    if (ir_is_construct(inst))
        drop_merges(pruning, inst);
    for (int i = 0; i < inst->operand_count; i++)
        inst->operands[i]->uses++;
    return true;
}

static void forget_id(void *all, IrInst *inst) {
    PUSH(*(Insts *)all, inst);
    for (int i = 0; i < inst->operand_count; i++)
        if (inst->operands[i]->opcode == IR_CONSTANT)
            PUSH(*(Insts *)all, inst->operands[i]);
    for (int i = 0; ir_is_construct(inst) && i < inst->merge_count; i++)
        PUSH(*(Insts *)all, inst->merges[i]);
}

/* Most ids went to variables and to dead code, and later passes keep a table by id. */
static void renumber(IrFunction *f) {
    Insts all = {0};
    for (int i = 0; i < f->parameters.count; i++)
        PUSH(all, f->parameters.items[i]);
    ir_walk(&f->body, forget_id, &all);
    for (int i = 0; i < all.count; i++)
        all.items[i]->id = i;
    f->inst_count = all.count;
}

void ir_prune(IrFunction *f, bool holds_pushes) {
    Pruning pruning = {.parents = SCRATCH(IrInst *, f->inst_count),
                       .live = SCRATCH(bool, f->inst_count),
                       .holds_pushes = holds_pushes};
    for (int i = 0; i < f->parameters.count; i++)
        f->parameters.items[i]->uses = 0;
    mark_effects(&pruning, &f->body, NULL);
    while (pruning.pending.count)
        mark_sources(&pruning, pruning.pending.items[--pruning.pending.count]);
    ir_rewrite(f, keep_live, &pruning);
    renumber(f);
}
