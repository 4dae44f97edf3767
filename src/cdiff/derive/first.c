/* The first sweep: the primal, its shadow pointers, and in forward mode its tangents. */
#include "cdiff/derive/sweep.h"

IrInst *primal_of(Sweep *s, const IrInst *inst) {
    if (inst->opcode == IR_CONSTANT) {
        IrInst *constant = build_zero(s->f, inst->c_type);
        constant->constant = inst->constant;
        constant->name = inst->name;
        return constant;
    }
    return s->is_reversing ? recall(s, inst, false) : s->entries[inst->id].primal;
}

IrInst *shadow_of(Sweep *s, const IrInst *inst) {
    if (!s->entries[inst->id].shadow)
        return build_zero(s->f, inst->c_type);
    return s->is_reversing ? recall(s, inst, true) : s->entries[inst->id].shadow;
}

IrInst *wide_local(Sweep *s, const char *name, const CType *type, IrInst *count) {
    IrInst *local = build_local(s->f, name, type, count);
    local->type.lanes = s->d->lanes;
    return local;
}

IrInst *as_wide(Sweep *s, IrInst *value) {
    if (s->d->lanes == 1)
        return value;
    IrInst *splat = build(s->f, IR_SPLAT, value->c_type, 1, &value);
    splat->type.lanes = s->d->lanes;
    return splat;
}

static bool doubles(const Sweep *s, const IrInst *inst) {
    return is_doubled(s->d, facts_of(s->context, inst), inst->c_type);
}

static IrInst **primal_operands(Sweep *s, const IrInst *inst) {
    IrInst **operands = SCRATCH(IrInst *, inst->operand_count);
    for (int i = 0; i < inst->operand_count; i++)
        operands[i] = primal_of(s, inst->operands[i]);
    return operands;
}

static void give_merges(Sweep *s, const IrInst *construct, IrInst *const *values, bool declares) {
    for (int i = 0; i < construct->merge_count; i++) {
        Variable *const *carried = s->entries[construct->merges[i]->id].carried;
        for (int k = 0; k < 2 && carried[k]; k++) {
            IrInst *value = !values ? build_zero(s->f, carried[k]->type)
                            : k     ? shadow_of(s, values[i])
                                    : primal_of(s, values[i]);
            (declares ? build_declare : build_set)(s->f, carried[k], value);
        }
    }
}

static void take_merge(Sweep *s, const IrInst *merge, const IrInst *taker, Scope *scope) {
    Variable *const *carried = s->entries[merge->id].carried;
    Entry *entry = &s->entries[taker->id];
    entry->primal = build_get(s->f, carried[0]);
    entry->shadow = carried[1] ? build_get(s->f, carried[1]) : NULL;
    entry->scope = scope;
}

static Scope *open_scope(Sweep *s, const IrInst *owner, int side) {
    Entry *entry = &s->entries[owner->id];
    Scope scope = {.copy = s->f->cursor, .depth = entry->scope->depth + 1, .owner = owner};
    return entry->inner[side] = SCRATCH_COPY(Scope, &scope, 1);
}

static void copy_loop(Sweep *s, const IrInst *inst) {
    IrFunction *f = s->f;
    Variable *trips = new_variable("trips", &c_long, 1);
    build_declare(f, trips, build_zero(f, &c_long));
    Nest loop = build_loop(f);
    Scope *scope = open_scope(s, inst, 0);
    build_set(f, trips, build_op_with(f, OP_ADD, build_get(f, trips), 1));
    for (int i = 0; i < inst->merge_count; i++)
        take_merge(s, inst->merges[i], inst->merges[i], scope);
    copy_region(s, &inst->regions[0], scope);

    build_repeat(f, loop, primal_of(s, repeat_condition(inst)));
    build_end(f, loop);
    s->entries[inst->id].primal = build_get(f, trips);
}

static void copy_construct(Sweep *s, const IrInst *inst, Scope *scope) {
    for (int i = 0; i < inst->merge_count; i++) {
        const IrInst *merge = inst->merges[i];
        Variable **carried = s->entries[merge->id].carried;
        carried[0] = new_variable(merge->name, merge->c_type, 1);
        if (doubles(s, merge))
            carried[1] = new_variable(shadow_name(merge->name), merge->c_type, s->d->lanes);
    }
    give_merges(s, inst, inst->opcode == IR_LOOP ? inst->operands : NULL, true);
    if (inst->opcode == IR_LOOP) {
        copy_loop(s, inst);
        return;
    }
    Nest branch = build_if(s->f, primal_of(s, inst->operands[0]));
    if (s->context->slots[inst->regions[0].last->id].is_reached)
        copy_region(s, &inst->regions[0], open_scope(s, inst, 0));
    build_else(s->f, branch);
    copy_region(s, &inst->regions[1], open_scope(s, inst, 1));
    build_end(s->f, branch);
    for (int i = 0; i < inst->merge_count; i++)
        take_merge(s, inst->merges[i], inst->merges[i], scope);
}

static void call_derived(Sweep *s, const IrInst *call, Context *callee) {
    IrFunction *f = s->f;
    Entry *entry = &s->entries[call->id];
    Insts arguments = {0};
    for (int i = 0; i < callee->body->parameters.count; i++) {
        const IrInst *parameter = callee->body->parameters.items[i];
        PUSH(arguments, build_cast(f, primal_of(s, call->operands[i]), parameter->c_type));
        if (is_doubled(s->d, facts_of(callee, parameter), parameter->c_type))
            PUSH(arguments,
                 as_wide(s, build_cast(f, shadow_of(s, call->operands[i]), parameter->c_type)));
    }
    const CType *type =
        returns_in_memory(callee->function->type) ? &c_void : callee->function->type->inner;
    IrInst *out =
        is_doubled(s->d, &callee->result, type) ? wide_local(s, "d_returned", type, NULL) : NULL;
    if (out)
        PUSH(arguments, as_wide(s, out));
    IrInst *result =
        build_call(f, derived_for(s->d, callee)->first, type, arguments.count, arguments.items);
    result->type.lanes = 1;
    entry->primal = build_cast(f, result, call->c_type);
    entry->shadow = out ? build_cast(f, build_load(f, out), call->c_type) : NULL;
}

static void copy_call(Sweep *s, const IrInst *call) {
    Context *callee = s->context->slots[call->id].callee;
    Entry *entry = &s->entries[call->id];
    if (callee && callee->is_active) {
        call_derived(s, call, callee);
    } else if (!call->symbol &&
               !unknown_function(s->d->a, facts_of(s->context, call->operands[0]))) {
        IrInst *text = message(s, call,
                               "a pointer leads to a function that the derivative does not "
                               "know; name it with --bind");
        build_call(s->f, library_function("cotan_stop", NULL, ROLE_HARMLESS), &c_void, 1, &text);
        entry->primal = build_zero(s->f, call->c_type);
    } else {
        entry->primal = build_like(s->f, call, primal_operands(s, call));
        sweep_heap_call(s, call);
    }
}

static IrInst *tangent_of(Sweep *s, const IrInst *inst) {
    IrInst **operands = primal_operands(s, inst), *sum = build_zero(s->f, inst->c_type);
    for (int i = 0; i < inst->operand_count; i++) {
        if (!has_partial(inst, i) || !is_active(s->context, inst->operands[i]))
            continue;
        IrInst *term = times_partial(s->f, inst, i, operands, primal_of(s, inst),
                                     shadow_of(s, inst->operands[i]));
        sum = add_tangents(s->f, sum, build_cast(s->f, term, inst->c_type));
    }
    return sum;
}

static IrInst *test_function(Sweep *s, const IrInst *test) {
    Match match = match_of(s->d->a, s->context, test);
    if (match != MATCHES_MAYBE)
        return build_integer(s->f, &c_bool, match == MATCHES_ALWAYS);
    IrInst *pointer = primal_of(s, test->operands[0]);
    return build_op(s->f, OP_EQUAL, pointer,
                    build_cast(s->f, build_address(s->f, test->symbol), pointer->c_type));
}

static void copy_value(Sweep *s, const IrInst *inst) {
    Entry *entry = &s->entries[inst->id];
    entry->primal = inst->opcode == IR_LINEAR    ? primal_of(s, inst->operands[0])
                    : inst->opcode == IR_MATCHES ? test_function(s, inst)
                                                 : build_like(s->f, inst, primal_operands(s, inst));
    if (!doubles(s, inst))
        return;
    entry->shadow = inst->opcode == IR_LOAD      ? load_shadow(s, inst)
                    : inst->opcode == IR_LOCAL   ? local_shadow(s, inst)
                    : inst->opcode == IR_ADDRESS ? global_shadow(s, inst)
                    : is_pointer(inst)           ? follow_pointer(s, inst)
                                                 : tangent_of(s, inst);
    if (!entry->shadow->name && entry->shadow->opcode != IR_CONSTANT)
        entry->shadow->name = shadow_name(inst->name);
}

void copy_region(Sweep *s, const IrRegion *region, Scope *scope) {
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        s->f->location = inst->location;
        s->entries[inst->id].scope = scope;
        switch (inst->opcode) {
        case IR_IF:
        case IR_LOOP:
            copy_construct(s, inst, scope);
            break;
        case IR_RESULT:
            take_merge(s, inst->operands[0], inst, scope);
            break;
        case IR_EXIT:
        case IR_REPEAT:
            if (inst->target)
                give_merges(s, inst->target, inst->operands, false);
            break;
        case IR_CALL:
            copy_call(s, inst);
            break;
        case IR_STORE:
            copy_value(s, inst);
            sweep_store(s, inst);
            break;
        case IR_COPY:
        case IR_FILL:
            copy_value(s, inst);
            sweep_bulk(s, inst, inst->operands[0],
                       inst->opcode == IR_COPY ? inst->operands[1] : NULL,
                       primal_of(s, inst->operands[2]));
            break;
        default:
            copy_value(s, inst);
        }
    }
}
