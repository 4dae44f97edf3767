/* Carries facts through instructions and calls until nothing changes. */
#include "cdiff/analysis/memory.h"
#include "cdiff/core/maths.h"

/* In instructions. Past its budget, a function has one context for all further calls. */
enum { BASE_BUDGET = 20000, SMALL_FUNCTION = 60 };

Context *new_context(Analysis *a, Symbol *function, IrLocation site, bool is_frozen) {
    Context *context = SCRATCH(Context, 1);
    *context = (Context){.function = function, .site = site, .is_frozen = is_frozen};
    context->body = program_body(a->program, function);
    context->slots = SCRATCH(Slot, context->body->inst_count);
    a->cloned += context->body->inst_count;
    a->changed = true;
    PUSH(a->contexts, context);
    return context;
}

static Context **running(Analysis *a, const Symbol *function, bool is_frozen) {
    return (Context **)map_slot(&a->running, pair_key(function, is_frozen));
}

static Context *context_for(Analysis *a, Symbol *function, IrLocation site, bool is_frozen) {
    Context *context = *running(a, function, is_frozen);
    if (context && context != a->root) {
        context->is_shared = true;
        return context;
    }
    int64_t budget = BASE_BUDGET + a->program->inst_count;
    bool is_small = program_body(a->program, function)->inst_count < SMALL_FUNCTION;
    /* The stacks of our own tapes would otherwise become a region for each push. */
    bool is_stack =
        starts_with(function->name, "cotan_push_") || starts_with(function->name, "cotan_pop_");
    if (!is_stack && a->cloned < (is_small ? 2 * budget : budget))
        return new_context(a, function, site, is_frozen);
    void **shared = map_slot(&a->shared, pair_key(function, is_frozen));
    context = *shared = *shared ? *shared : new_context(a, function, site, is_frozen);
    context->is_shared = true;
    return context;
}

Match match_of(const Analysis *a, const Context *context, const IrInst *test) {
    const Facts *pointer = facts_of(context, test->operands[0]);
    Match match = MATCHES_NEVER;
    for (int i = 0; i < place_count(pointer); i++) {
        const Region *region = place_at(a, pointer, i).region;
        if (region->kind == OF_FUNCTION && region->symbol == test->symbol &&
            match != MATCHES_ALWAYS)
            match = region->is_bound && test->symbol->is_private ? MATCHES_ALWAYS : MATCHES_MAYBE;
    }
    return match;
}

const Region *unknown_function(const Analysis *a, const Facts *pointer) {
    for (int i = 0; i < place_count(pointer); i++) {
        const Region *region = place_at(a, pointer, i).region;
        if (region->kind == OF_CALLER && !region->is_checked &&
            (!region->type || region->type->kind == C_FUNCTION))
            return region;
    }
    return NULL;
}

bool is_unknown_call(const Analysis *a, const Context *context, const IrInst *call) {
    if (!call->symbol)
        return unknown_function(a, facts_of(context, call->operands[0])) != NULL;
    return (call->symbol->role == ROLE_ORDINARY || call->symbol->role == ROLE_MODELLED) &&
           !context->slots[call->id].callee;
}

static Facts site_pointer(Analysis *a, Slot *slot, int kind, const char *name, const CType *type) {
    if (slot->region)
        return (Facts){0};
    slot->region = kind == OF_CALLER ? opaque_region(a, name) : new_region(a, kind, name, type);
    return pointer_to(a, slot->region);
}

static void write_through(Analysis *a, const Facts *pointer, Facts facts, CKind kind) {
    for (int i = 0; i < place_count(pointer); i++)
        deposit(a, place_at(a, pointer, i), facts, kind);
}

static void visit(Analysis *a, Context *context);

/* It may write all that its arguments lead to, and call what they point to. */
static void analyse_unknown_call(Analysis *a, Context *context, const IrInst *call) {
    Slot *slot = &context->slots[call->id];
    a->foreign_writes = ~0U;
    for (int i = !call->symbol; i < call->operand_count; i++) {
        const Facts *argument = facts_of(context, call->operands[i]);
        for (int k = 0; is_pointer(call->operands[i]) && k < place_count(argument); k++) {
            Place place = place_at(a, argument, k);
            Symbol *callback = place.region->kind == OF_FUNCTION ? place.region->symbol : NULL;
            if (callback && callback->body) {
                void **known = map_slot(&a->shared, pair_key(callback, 2));
                *known =
                    *known ? *known : new_context(a, callback, location_in(context, call), false);
                visit(a, *known);
            }
            bool takes_pointers = !place.view || c_holds(place.view, C_POINTER);
            if (!callback)
                deposit(a, place, takes_pointers ? pointer_to(a, slot->region) : (Facts){0},
                        C_VOID);
        }
    }
}

static void analyse_harmless_call(Analysis *a, const Context *context, const IrInst *call) {
    const CType *declared = call->symbol->type;
    /* Digits are bits too, should they be read back as a number. */
    Facts text = {0};
    for (int i = 0; i < call->operand_count && is_listed(" sprintf snprintf ", call->symbol->name);
         i++)
        text.is_text |= is_active(context, call->operands[i]);
    int count = declared->lacks_prototype ? call->operand_count : declared->parameter_count;
    for (int i = 0; i < MIN(count, call->operand_count); i++) {
        const CType *type =
            declared->lacks_prototype ? call->operands[i]->c_type : declared->parameters[i];
        if (type->kind == C_POINTER && !type->inner->is_const)
            write_through(a, facts_of(context, call->operands[i]), text, C_INTEGER);
    }
}

static Context *callee_of(Analysis *a, Context *context, const IrInst *call) {
    Symbol *function = call->symbol;
    if (!function || context->slots[call->id].callee)
        return context->slots[call->id].callee;
    bool is_frozen =
        context->is_frozen || function->is_constant || function->rule || function->is_rule;
    /* A model may call what it stands for, which then gives values alone. */
    if (function->model && function->role == ROLE_MODELLED && *running(a, function->model, false))
        is_frozen = true;
    else if (function->model)
        function = function->model;
    if (function->refusal && function->is_private)
        refuse_with(function->refusal);
    if (!program_body(a->program, function))
        return NULL;
    return context->slots[call->id].callee =
               context_for(a, function, location_in(context, call), is_frozen);
}

static Facts analyse_call(Analysis *a, Context *context, const IrInst *call) {
    Context *callee = callee_of(a, context, call);
    if (callee) {
        for (int i = 0; i < callee->body->parameters.count; i++) {
            Facts given = *facts_of(context, call->operands[i]);
            learn(a, &callee->slots[callee->body->parameters.items[i]->id].facts,
                  callee->is_frozen ? (Facts){.places = given.places} : given);
        }
        visit(a, callee);
        return callee->result;
    }
    Slot *slot = &context->slots[call->id];
    Role role = call->symbol ? call->symbol->role : ROLE_ORDINARY;
    if (role == ROLE_FREE || role == ROLE_REALLOC)
        write_through(a, facts_of(context, call->operands[0]), (Facts){0}, C_VOID);
    if (role == ROLE_REALLOC)
        analyse_copy(a, context, call);
    if (role >= ROLE_ALLOCATE && role <= ROLE_REALLOC)
        return site_pointer(a, slot, role == ROLE_ALLOCA ? ON_STACK : ON_HEAP, "an allocation",
                            NULL);
    if (role == ROLE_FREE || (!call->symbol && !is_unknown_call(a, context, call)))
        return (Facts){0};
    Facts result =
        site_pointer(a, slot, OF_CALLER,
                     format_text("%s()", call->symbol ? call->symbol->name : "a callback"), NULL);
    if (is_unknown_call(a, context, call))
        analyse_unknown_call(a, context, call);
    else
        analyse_harmless_call(a, context, call);
    return is_pointer(call) ? result : (Facts){0};
}

static Facts analyse_integer(const Context *context, const IrInst *inst) {
    Facts result = {0};
    for (int i = inst->op == OP_WHERE; i < inst->operand_count && inst->c_type != &c_bool; i++)
        result = joined(result, *facts_of(context, inst->operands[i]));
    bool is_bitwise = (inst->op >= OP_AND && inst->op <= OP_NOT) || inst->op == OP_C_LEFT_SHIFT ||
                      inst->op == OP_C_RIGHT_SHIFT;
    bool keeps_address = inst->c_type->bytes == sizeof(void *) && inst->op != OP_MUL &&
                         !(inst->op == OP_SUB && is_pointer(inst->operands[0]));
    return (Facts){.places = keeps_address ? result.places : NULL,
                   .bits = result.bits,
                   .doubt = result.doubt && is_bitwise ? MASKED : result.doubt};
}

static Facts analyse_pointer(Analysis *a, Context *context, const IrInst *inst) {
    Slot *slot = &context->slots[inst->id];
    if (inst->opcode == IR_APPLY && inst->op == OP_WHERE)
        return joined(*facts_of(context, inst->operands[1]), *facts_of(context, inst->operands[2]));
    const Facts *from = facts_of(context, inst->operands[0]);
    Facts result = {0};
    if (from->places != slot->seen)
        result = moved_pointer(a, inst, from);
    slot->seen = from->places;
    return is_pointer(inst->operands[0])
               ? result
               : joined(result,
                        site_pointer(a, slot, OF_CALLER, "an address made from an integer", NULL));
}

static Facts analyse_real(const Context *context, const IrInst *inst) {
    Facts result = {0};
    for (int i = 0; i < inst->operand_count; i++)
        if (has_partial(inst, i))
            result = joined(result, *facts_of(context, inst->operands[i]));
    return result;
}

static void analyse_store(Analysis *a, const Context *context, const IrInst *store,
                          bool is_certain) {
    const IrInst *address = store->operands[0], *value = store->operands[1];
    const Facts *pointer = facts_of(context, address);
    if (context->function->kind == SYMBOL_OBJECT) {
        for (int i = 0; i < place_count(pointer); i++) {
            Place place = place_at(a, pointer, i);
            learn(a, &cell_of(place.region, place.key)->facts, *facts_of(context, value));
            learn(a, &place.region->all, *facts_of(context, value));
        }
        return;
    }
    write_through(a, pointer, *facts_of(context, value),
                  c_is_byte(value->c_type) ? C_VOID : value->c_type->kind);
    while (address->opcode == IR_FIELD)
        address = address->operands[0];
    Region *global = address->opcode == IR_ADDRESS ? global_region(a, address->symbol) : NULL;
    if (is_certain && global && is_pointer(value))
        global->is_overwritten = true;
}

static Facts analyse_inst(Analysis *a, Context *context, const IrInst *inst, bool is_certain) {
    Slot *slot = &context->slots[inst->id];
    switch (inst->opcode) {
    case IR_LOCAL:
        return site_pointer(a, slot, ON_STACK, inst->name, inst->c_type->inner);
    case IR_ADDRESS:
        if (slot->region)
            break;
        slot->region = inst->symbol->kind == SYMBOL_FUNCTION
                           ? function_region(a, inst->symbol, false)
                           : global_region(a, inst->symbol);
        return pointer_to(a, slot->region);
    case IR_RESULT:
        return *facts_of(context, inst->operands[0]);
    case IR_LOAD:
        return analyse_load(a, context, inst);
    case IR_STORE:
        analyse_store(a, context, inst, is_certain);
        break;
    case IR_COPY:
        if (context->function->kind == SYMBOL_FUNCTION)
            analyse_copy(a, context, inst);
        break;
    case IR_FILL:
        write_through(a, facts_of(context, inst->operands[0]), (Facts){0}, C_VOID);
        break;
    case IR_CALL:
        return analyse_call(a, context, inst);
    case IR_EXIT:
    case IR_REPEAT:
        for (int i = 0; i < (inst->target ? inst->target->merge_count : inst->operand_count); i++)
            learn(a,
                  inst->target ? &context->slots[inst->target->merges[i]->id].facts
                               : &context->result,
                  *facts_of(context, inst->operands[i]));
        break;
    case IR_LOOP:
        for (int i = 0; i < inst->merge_count; i++)
            learn(a, &context->slots[inst->merges[i]->id].facts,
                  *facts_of(context, inst->operands[i]));
        break;
    case IR_IF:
    case IR_MATCHES:
        break;
    default:
        return is_real(inst)      ? analyse_real(context, inst)
               : is_pointer(inst) ? analyse_pointer(a, context, inst)
                                  : analyse_integer(context, inst);
    }
    return (Facts){0};
}

static void visit_region(Analysis *a, Context *context, const IrRegion *region) {
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        Slot *slot = &context->slots[inst->id];
        if (!slot->is_reached)
            PUSH(context->insts, inst);
        slot->is_reached = true;
        learn(a, &slot->facts, analyse_inst(a, context, inst, region == &context->body->body));
        bool is_skipped = inst->opcode == IR_IF && inst->operands[0]->opcode == IR_MATCHES &&
                          match_of(a, context, inst->operands[0]) == MATCHES_NEVER;
        for (int i = is_skipped; i < 2 && ir_is_construct(inst); i++)
            visit_region(a, context, &inst->regions[i]);
    }
}

static void visit(Analysis *a, Context *context) {
    if (context->visit == a->pass)
        return;
    context->visit = a->pass;
    Context **current = running(a, context->function, context->is_frozen), *outer = *current;
    *current = context;
    visit_region(a, context, &context->body->body);
    *current = outer;
    PUSH(a->finished, context);
}

static void settle_region(Analysis *a, Region *region) {
    if (region->kind == IN_GLOBAL && region->is_written && !region->rest && !region->is_const &&
        c_holds(region->type, C_POINTER))
        fill_global(a, region);
    bool needs_shadow = region->kind < OF_CALLER && !region->has_shadow &&
                        (region->all.is_active || any_has_shadow(a, &region->all));
    region->has_shadow |= needs_shadow;
    a->changed |= needs_shadow;
    for (int i = 0; (region->is_named || region->escapes) && i < place_count(&region->all); i++) {
        Region *inner = place_at(a, &region->all, i).region;
        a->changed |= !inner->escapes;
        inner->escapes = true;
    }
}

/* A shared context is visited at its first call, so what later calls give it would move on only one
 * level a pass. This carries it all the way, by going from callers to callees. */
static void visit_callers_first(Analysis *a) {
    for (int i = a->finished.count - 1; i >= 0; i--) {
        Context *context = a->finished.items[i];
        if (context->is_shared)
            visit_region(a, context, &context->body->body);
    }
}

void solve(Analysis *a, Context *const *roots, int count) {
    do {
        a->changed = false;
        a->pass++;
        a->finished.count = 0;
        for (int i = 0; i < count; i++)
            visit(a, roots[i]);
        if (a->changed && a->shared.slots.count)
            visit_callers_first(a);
        for (int i = 0; i < a->contexts.count; i++)
            if (a->contexts.items[i]->function->kind == SYMBOL_OBJECT)
                visit(a, a->contexts.items[i]);
        for (int i = a->regions.count - 1; i >= 0; i--)
            settle_region(a, a->regions.items[i]);
    } while (a->changed);
}

static Context *entry_context(Analysis *a, Symbol *function) {
    Context *context = new_context(a, function, function->location, false);
    const CType *type = function->type;
    for (int i = 0, hidden = returns_in_memory(type); i < context->body->parameters.count; i++) {
        const IrInst *parameter = context->body->parameters.items[i];
        Facts *facts = &context->slots[parameter->id].facts;
        if (i >= hidden) {
            *facts = parameter_facts(a, parameter->name, type->parameters[i - hidden]);
            continue;
        }
        Region *result = new_region(a, ON_STACK, "the result", type->inner);
        result->has_shadow = result->is_named = c_holds(type->inner, C_REAL);
        result->kind = result->has_shadow ? ON_STACK : OF_CALLER;
        *facts = pointer_to(a, result);
    }
    return context;
}

static bool has_own_work(const Analysis *a, const Context *context) {
    for (int i = 0; i < context->body->inst_count; i++) {
        const Slot *slot = &context->slots[i];
        if (slot->facts.is_active || (slot->callee && slot->callee->is_active) ||
            any_has_shadow(a, &slot->facts))
            return true;
    }
    return false;
}

void analyse(Analysis *a, Symbol *function) {
    a->root = entry_context(a, function);
    for (int i = 0; i < a->named_globals.count; i++)
        global_region(a, a->named_globals.items[i]);
    solve(a, &a->root, 1);
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = a->contexts.count - 1; i >= 0; i--) {
            Context *context = a->contexts.items[i];
            if (!context->is_active && has_own_work(a, context))
                changed = context->is_active = true;
        }
    }
    check_program(a);
}

bool may_write(Program *program, Symbols functions, Symbol *global) {
    Analysis a = {.program = program};
    Context **roots = SCRATCH(Context *, functions.count);
    for (int i = 0; i < functions.count; i++) {
        program_reach(program, functions.items[i]);
        if (!functions.items[i]->body || functions.items[i]->kind != SYMBOL_FUNCTION)
            return true;
        roots[i] = entry_context(&a, functions.items[i]);
    }
    solve(&a, roots, functions.count);
    Region *region = global_region(&a, global);
    Facts outside = {0};
    for (int i = 0; i < functions.count; i++)
        outside = joined(outside, roots[i]->result);
    for (int i = 0; i < a.regions.count; i++)
        if (a.regions.items[i]->kind == OF_CALLER || a.regions.items[i]->kind == IN_GLOBAL)
            outside = joined(outside, a.regions.items[i]->all);
    for (int i = 0; i < place_count(&outside); i++)
        if (place_at(&a, &outside, i).region == region)
            return true;
    return region->is_written;
}
