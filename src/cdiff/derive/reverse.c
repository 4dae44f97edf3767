/* The second sweep of reverse mode. Each active value has a variable for its adjoint. */
#include "cdiff/derive/sweep.h"

static Variable *adjoint_variable(Sweep *s, const IrInst *inst) {
    Entry *entry = &s->entries[inst->id];
    if (!entry->adjoint) {
        IrRegion *cursor = s->f->cursor;
        entry->adjoint = new_variable(shadow_name(inst->name), inst->c_type, s->d->lanes);
        s->f->cursor = &entry->scope->prologue;
        build_declare(s->f, entry->adjoint, build_zero(s->f, inst->c_type));
        s->f->cursor = cursor;
    }
    return entry->adjoint;
}

IrInst *adjoint_of(Sweep *s, const IrInst *inst) {
    Variable *adjoint = s->entries[inst->id].adjoint;
    return adjoint ? build_get(s->f, adjoint) : build_zero(s->f, inst->c_type);
}

void accumulate(Sweep *s, const IrInst *inst, IrInst *change) {
    if (!is_active(s->context, inst) || is_zero(change))
        return;
    Variable *adjoint = adjoint_variable(s, inst);
    build_set(s->f, adjoint,
              add_tangents(s->f, build_get(s->f, adjoint), build_cast(s->f, change, inst->c_type)));
}

static void reverse_arithmetic(Sweep *s, const IrInst *inst) {
    IrInst **operands = SCRATCH(IrInst *, inst->operand_count);
    /* Pruning would drop what the partials do not use; this only saves building it. */
    bool is_linear = inst->opcode == IR_APPLY && (inst->op == OP_ADD || inst->op == OP_SUB);
    IrInst *unused = build_zero(s->f, inst->c_type);
    for (int i = 0; i < inst->operand_count; i++)
        operands[i] = is_linear ? unused : primal_of(s, inst->operands[i]);
    IrInst *result = is_linear ? unused : primal_of(s, inst), *adjoint = adjoint_of(s, inst);
    for (int i = 0; i < inst->operand_count; i++)
        if (has_partial(inst, i) && is_active(s->context, inst->operands[i]))
            accumulate(s, inst->operands[i],
                       times_partial(s->f, inst, i, operands, result, adjoint));
}

static void reverse_load(Sweep *s, const IrInst *load) {
    bool is_nullable = targets_of(s, load->operands[0], C_VOID).may_be_null_shadow;
    IrInst *address = shadow_of(s, load->operands[0]);
    shadow_store(s, address,
                 add_tangents(s->f, shadow_load(s, address, is_nullable), adjoint_of(s, load)),
                 is_nullable);
}

/* The reverse half takes the result's adjoint, places for those of the parameters, and what it
 * wants. */
static void reverse_call(Sweep *s, const IrInst *call, Context *callee) {
    IrFunction *f = s->f;
    const Derived *derived = callee->derived;
    if (!derived->reverse)
        return;
    Insts arguments = {0};
    if (callee->result.is_active)
        PUSH(arguments,
             as_wide(s, build_cast(f, adjoint_of(s, call), callee->function->type->inner)));
    int count = callee->body->parameters.count;
    IrInst **adjoints = SCRATCH(IrInst *, count);
    for (int i = 0; i < count; i++) {
        const IrInst *parameter = callee->body->parameters.items[i];
        if (!is_active(callee, parameter))
            continue;
        adjoints[i] = wide_local(s, shadow_name(parameter->name), parameter->c_type, NULL);
        PUSH(arguments, as_wide(s, adjoints[i]));
    }
    for (int i = 0; i < derived->wanted.count; i++) {
        Wanted wanted = derived->wanted.items[i];
        const IrInst *given = call->operands[wanted.position];
        IrInst *value = build_cast(f, wanted.is_shadow ? shadow_of(s, given) : primal_of(s, given),
                                   callee->body->parameters.items[wanted.position]->c_type);
        PUSH(arguments, wanted.is_shadow ? as_wide(s, value) : value);
    }
    build_call(f, derived->reverse, &c_void, arguments.count, arguments.items)->type.lanes = 1;
    for (int i = 0; i < count; i++)
        if (adjoints[i])
            accumulate(s, call->operands[i], build_load(f, adjoints[i]));
}

static void reverse_branch(Sweep *s, const IrInst *inst) {
    Nest branch = build_if(s->f, primal_of(s, inst->operands[0]));
    for (int side = 0; side < 2; side++) {
        Scope *scope = s->entries[inst->id].inner[side];
        for (int i = 0; scope && i < inst->merge_count; i++)
            accumulate(s, merged_from(inst->merges[i], side), adjoint_of(s, inst->merges[i]));
        if (scope)
            reverse_region(s, &inst->regions[side], scope);
        build_else(s->f, branch);
    }
    build_end(s->f, branch);
}

/* The adjoint that an iteration hands to the one before it. */
static Variable *carried_adjoint(Sweep *s, const IrInst *merge) {
    Entry *entry = &s->entries[merge->id];
    if (!entry->carried_adjoint) {
        entry->carried_adjoint = new_variable(shadow_name(merge->name), merge->c_type, s->d->lanes);
        build_declare(s->f, entry->carried_adjoint, build_zero(s->f, merge->c_type));
    }
    return entry->carried_adjoint;
}

static void reverse_loop(Sweep *s, const IrInst *inst) {
    IrFunction *f = s->f;
    Scope *scope = s->entries[inst->id].inner[0];
    IrInst *trips = primal_of(s, inst);
    Variable *left = new_variable("left", &c_long, 1);
    build_declare(f, left, trips);
    for (int i = 0; i < inst->merge_count; i++)
        if (is_active(s->context, inst->merges[i]))
            carried_adjoint(s, inst->merges[i]);
    Nest loop = build_loop(f);
    f->cursor = &scope->prologue;
    scope->is_last = build_op(f, OP_EQUAL, build_get(f, left), trips);
    scope->iteration = build_op_with(f, OP_SUB, build_get(f, left), 1);
    build_set(f, left, scope->iteration);
    build_repeat(f, loop, build_op_with(f, OP_GREATER, scope->iteration, 0));
    f->cursor = &loop.inst->regions[0];
    for (int i = 0; i < inst->merge_count; i++)
        if (is_active(s->context, inst->merges[i]))
            accumulate(s, merged_from(inst->merges[i], 0),
                       build_get(f, carried_adjoint(s, inst->merges[i])));
    reverse_region(s, &inst->regions[0], scope);
    for (int i = 0; i < inst->merge_count; i++)
        if (is_active(s->context, inst->merges[i]))
            build_set(f, carried_adjoint(s, inst->merges[i]), adjoint_of(s, inst->merges[i]));
    build_end(f, loop);
    for (int i = 0; i < inst->merge_count; i++)
        if (is_active(s->context, inst->merges[i]))
            accumulate(s, inst->operands[i], build_get(f, carried_adjoint(s, inst->merges[i])));
}

static void reverse_inst(Sweep *s, const IrInst *inst) {
    Context *callee = s->context->slots[inst->id].callee;
    switch (inst->opcode) {
    case IR_IF:
        reverse_branch(s, inst);
        return;
    case IR_LOOP:
        reverse_loop(s, inst);
        return;
    case IR_STORE:
        sweep_store(s, inst);
        return;
    case IR_COPY:
    case IR_FILL:
        sweep_bulk(s, inst, inst->operands[0], inst->opcode == IR_COPY ? inst->operands[1] : NULL,
                   primal_of(s, inst->operands[2]));
        return;
    case IR_CALL:
        if (callee && callee->is_active)
            reverse_call(s, inst, callee);
        else
            sweep_heap_call(s, inst);
        return;
    default:
        break;
    }
    if (!s->entries[inst->id].adjoint)
        return;
    if (inst->opcode == IR_RESULT)
        build_set(s->f, carried_adjoint(s, inst->operands[0]), adjoint_of(s, inst));
    else if (inst->opcode == IR_LOAD)
        reverse_load(s, inst);
    else
        reverse_arithmetic(s, inst);
}

/* The cursor's region becomes the reverse of this one, and may already hold its seeds. */
void reverse_region(Sweep *s, const IrRegion *region, Scope *scope) {
    Insts insts = {0};
    for (IrInst *inst = region->first; inst; inst = inst->next)
        PUSH(insts, inst);
    for (int i = insts.count - 1; i >= 0; i--) {
        s->f->location = insts.items[i]->location;
        reverse_inst(s, insts.items[i]);
    }
    prepend_region(s->f->cursor, scope->prologue);
    for (int i = scope->pushes.count - 1; i >= 0; i--)
        ir_append(scope->copy, scope->pushes.items[i]);
}
