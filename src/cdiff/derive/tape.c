/* Brings values of the first sweep to the second.
 *
 * A value comes back at the start of the reverse of the region that defined it: computed again if
 * that is cheap and exact, read again if nothing can have changed it, or else from the tape. */
#include "cdiff/derive/sweep.h"

IrInst *pop_for(Sweep *s, Scope *scope, IrInst *value, bool is_shadow) {
    if (scope == s->top && is_root(s))
        return value;
    IrInst *push = build_outside(s->first, IR_PUSH, &c_void, value->type.lanes);
    push->operand_count = 1;
    push->operands = SCRATCH_COPY(IrInst *, &value, 1);
    push->location = (IrLocation){0};
    PUSH(scope->pushes, push);
    IrInst *pop = build(s->f, IR_POP, value->c_type, 0, NULL);
    pop->type.lanes = value->type.lanes;
    pop->target = push;
    pop->flags = push->flags = is_shadow ? IR_SHADOW : 0;
    return pop;
}

static IrInst *fetch(Sweep *s, const IrInst *inst, bool is_shadow) {
    return is_shadow ? shadow_of(s, inst) : primal_of(s, inst);
}

/* For a merge value that grows by the same step in each iteration but perhaps the last. */
static IrInst *recount(Sweep *s, const IrInst *merge, bool is_shadow) {
    IrFunction *f = s->f;
    const IrInst *loop = merge->target, *next = merged_from(merge, 0);
    const Scope *scope = s->entries[merge->id].scope;
    if (next->opcode == IR_MERGE && next->target->opcode == IR_IF &&
        next->target->operands[0] == repeat_condition(loop))
        next = merged_from(next, 0);
    bool is_sum = next->opcode == IR_APPLY && (next->op == OP_ADD || next->op == OP_SUB) &&
                  merge->c_type->kind == C_INTEGER && merge->c_type->bytes <= 8;
    if ((!is_sum && next->opcode != IR_OFFSET) || next->operands[0] != merge)
        return NULL;
    const IrInst *step = next->operands[1];
    if (step->opcode != IR_CONSTANT && s->entries[step->id].scope->depth >= scope->depth)
        return NULL;
    IrInst *start = fetch(s, loop->operands[merge->position], is_shadow);
    IrInst *distance = build_op(f, OP_MUL, build_cast(f, scope->iteration, &c_size),
                                build_cast(f, primal_of(s, step), &c_size));
    if (is_sum)
        return build_cast(f, build_op(f, next->op, build_cast(f, start, &c_size), distance),
                          merge->c_type);
    distance = build_cast(f, distance, &c_long);
    return is_shadow ? offset_shadow(s, merge, start, distance) : build_offset(f, start, distance);
}

static bool is_repeatable(const Sweep *s, const IrInst *inst) {
    if (inst->opcode == IR_LOAD)
        return !(inst->flags & IR_VOLATILE) && !c_is_byte(inst->c_type) &&
               !targets_of(s, inst->operands[0], inst->c_type->kind).may_change;
    if (inst->opcode != IR_APPLY)
        return inst->opcode == IR_FIELD || inst->opcode == IR_OFFSET || inst->opcode == IR_ADDRESS;
    if (inst->op == OP_CAST || inst->op == OP_NEG)
        return true;
    return !is_real(inst) && !is_real(inst->operands[0]);
}

static IrInst *recompute(Sweep *s, const IrInst *inst, bool is_shadow) {
    const Scope *scope = s->entries[inst->id].scope;
    if (scope->iteration && inst == repeat_condition(scope->owner))
        return build_op(s->f, OP_NOT, scope->is_last, NULL);
    if (inst->opcode == IR_MERGE && inst->target->opcode == IR_LOOP)
        return recount(s, inst, is_shadow);
    if (inst->opcode == IR_PARAMETER && !s->context->is_shared) {
        PUSH(s->context->derived->wanted, (Wanted){inst->position, is_shadow});
        return build_parameter(s->f, NULL, inst->c_type, is_shadow ? s->d->lanes : 1);
    }
    if (!is_repeatable(s, inst))
        return NULL;
    if (is_shadow)
        return inst->opcode == IR_LOAD      ? load_shadow(s, inst)
               : inst->opcode == IR_ADDRESS ? global_shadow(s, inst)
                                            : follow_pointer(s, inst);
    IrInst *operands[MOST_OPERANDS];
    for (int i = 0; i < inst->operand_count; i++)
        operands[i] = primal_of(s, inst->operands[i]);
    return build_like(s->f, inst, operands);
}

IrInst *recall(Sweep *s, const IrInst *inst, bool is_shadow) {
    Entry *entry = &s->entries[inst->id];
    IrInst *original = is_shadow ? entry->shadow : entry->primal;
    if (entry->recalled[is_shadow])
        return entry->recalled[is_shadow];
    if (entry->scope == s->top && is_root(s))
        return original;
    if (original->opcode == IR_CONSTANT)
        return primal_of(s, original);
    IrFunction *f = s->f;
    IrRegion *cursor = f->cursor;
    IrLocation location = f->location;
    f->cursor = &entry->scope->prologue;
    f->location = (IrLocation){0};
    IrInst *value = recompute(s, inst, is_shadow);
    value = value ? value : pop_for(s, entry->scope, original, is_shadow);
    if (!value->name && value->opcode != IR_CONSTANT)
        value->name = is_shadow ? shadow_name(inst->name) : inst->name;
    f->cursor = cursor;
    f->location = location;
    return entry->recalled[is_shadow] = value;
}
