/* Refuses what would lose a derivative, once the facts are known. */
#include "cdiff/analysis/memory.h"

static bool leads_to_active(Analysis *a, const Facts *pointer) {
    for (int i = 0; i < place_count(pointer); i++) {
        Place place = place_at(a, pointer, i);
        if (!place.region->has_shadow || place.region->visit == a->visit)
            continue;
        if (place.key == ANY_KEY && !place.is_member)
            place.region->visit = a->visit;
        Facts held = contents(a, place);
        if (held.is_active && (!place.view || c_holds(place.view, C_REAL)))
            return true;
        place.region->visit =
            place.view && !c_holds(place.view, C_POINTER) ? place.region->visit : a->visit;
        if ((!place.view || c_holds(place.view, C_POINTER)) && leads_to_active(a, &held))
            return true;
    }
    return false;
}

static bool passes_active(Analysis *a, const Context *context, const IrInst *call, int first,
                          bool by_value) {
    a->visit++;
    for (int i = first; i < call->operand_count; i++) {
        const IrInst *argument = call->operands[i];
        const Facts *facts = facts_of(context, argument);
        if (is_pointer(argument) ? leads_to_active(a, facts)
                                 : by_value && is_real(argument) && facts->is_active)
            return true;
    }
    return false;
}

static bool passes_text(const Analysis *a, const Context *context, const IrInst *call) {
    const Facts *first = call->operand_count ? facts_of(context, call->operands[0]) : &(Facts){0};
    for (int i = 0; i < place_count(first); i++)
        if (contents(a, place_at(a, first, i)).is_text)
            return true;
    return false;
}

static _Noreturn void refuse_loss(const Loss *loss) {
    const Region *region = loss->region;
    if (region->global)
        refuse(loss->location,
               "an active value is kept in memory that the global %s pointed to before "
               "the call, which has no shadow; pass that memory as a parameter, or add --dup %s",
               region->name, region->name);
    if (strpbrk(region->name, "( "))
        refuse(loss->location,
               "an active value is kept in memory from %s, which has no shadow; give "
               "the file that defines it, or use malloc",
               region->name);
    refuse(loss->location,
           "an active value is kept in %s, which no flag names, so its derivative would "
           "be lost; add --dup %s, and pass a zeroed shadow for it",
           region->name, region->name);
}

static void check_callbacks(Analysis *a, const Context *context, const IrInst *call,
                            const char *name) {
    for (int i = !call->symbol; i < call->operand_count; i++) {
        const Facts *argument = facts_of(context, call->operands[i]);
        for (int k = 0; k < place_count(argument); k++) {
            const Region *region = place_at(a, argument, k).region;
            const Context *callback = region->kind == OF_FUNCTION
                                          ? *map_slot(&a->shared, pair_key(region->symbol, 2))
                                          : NULL;
            if (callback && callback->is_active)
                refuse(location_in(context, call),
                       "%s has no source, and may call %s, which uses an active "
                       "global; give its file, or use --constant %s",
                       name, region->name, name);
        }
    }
}

static void check_unknown_call(Analysis *a, const Context *context, const IrInst *call) {
    IrLocation at = location_in(context, call);
    const Symbol *callee = call->symbol;
    if (context->is_frozen || (callee && (callee->is_constant || callee->rule || callee->is_rule ||
                                          callee->role == ROLE_MODELLED)))
        return;
    const Region *pointer =
        callee ? NULL : unknown_function(a, facts_of(context, call->operands[0]));
    const char *name = callee ? callee->name : pointer->name, *what = NULL;
    if (passes_active(a, context, call, !callee, true))
        what = "gets an active value";
    else if (passes_text(a, context, call) && (is_real(call) || strstr(name, "scanf")))
        what = "reads an active value back from text";
    for (int i = 0; !what && !(callee && (callee->system_header || callee->is_builtin)) &&
                    i < a->regions.count;
         i++) {
        const Region *region = a->regions.items[i];
        if (region->kind == IN_GLOBAL && region->has_shadow && !region->symbol->is_private)
            what = format_text("may use the active global %s", region->name);
    }
    if (what && callee && callee->refusal)
        refuse_with(callee->refusal);
    if (what && callee)
        refuse(at,
               "%s has no source here, and %s; give the file that defines it, a derivative with "
               "--rule or --model, or --constant %s if no derivative passes through it",
               name, what, name);
    if (what)
        refuse(at, "the callback in %s is unknown, and %s; name it with --bind %s=FUNCTION%s", name,
               what, name, pointer->global ? ", or use --whole-file" : "");
    check_callbacks(a, context, call, name);
}

static void check_call(Analysis *a, const Context *context, const IrInst *call) {
    IrLocation at = location_in(context, call);
    const Symbol *function = call->symbol;
    const Context *callee = context->slots[call->id].callee;
    if (function && function->rule && passes_active(a, context, call, 0, false))
        refuse(
            at,
            "%s gets a pointer to active memory, for which its rule has no partials; use --model "
            "instead of --rule",
            function->name);
    if (is_unknown_call(a, context, call))
        check_unknown_call(a, context, call);
    if (!callee || !callee->function->type->is_variadic)
        return;
    if (callee->is_active ||
        (a->program->reads_variadic_data && !callee->is_frozen &&
         passes_active(a, context, call, callee->body->parameters.count, true)))
        refuse(at,
               "%s takes a variable number of arguments, and an active value; pass an array to a "
               "function with a fixed list instead",
               callee->function->name);
}

static _Noreturn void refuse_bits(const IrLocation *at) {
    refuse(
        *at,
        "the bits of an active floating value are read as an integer here, and become a floating "
        "value again without their derivative; use <math.h> and memcpy between floats, or give "
        "this "
        "function a derivative with --rule");
}

static void check_store(const Analysis *a, const Context *context, const IrInst *store) {
    const Facts *pointer = facts_of(context, store->operands[0]),
                *value = facts_of(context, store->operands[1]);
    bool all_const = place_count(pointer) > 0;
    for (int i = 0; i < place_count(pointer); i++) {
        Place place = place_at(a, pointer, i);
        if (value->bits && (place.in_union || (place.view && c_holds(place.view, C_REAL))))
            refuse_bits(value->bits);
        if (value->doubt == MASKED && place.in_union)
            refuse_bits(&store->location);
        all_const &= place.region->is_const && !place.region->has_shadow;
    }
    if (all_const && is_active(context, store->operands[1]))
        refuse_loss(&(Loss){place_at(a, pointer, 0).region, location_in(context, store)});
    if (context->function->kind == SYMBOL_OBJECT && has_shadow(a, context, store->operands[1]))
        refuse(store->location,
               "the initializer of %s points to active memory, and its shadow starts at "
               "zero; assign the pointer in the function instead",
               context->function->name);
}

/* A pointer that lies in memory without a shadow has lost the way to its own. */
static void check_pointers_read(const Analysis *a, const Context *context, const IrInst *inst,
                                const IrInst *address) {
    const Facts *pointer = facts_of(context, address);
    for (int i = 0; i < place_count(pointer); i++) {
        Place place = place_at(a, pointer, i);
        if (place.region->kind != OF_CALLER || place.region->has_shadow ||
            (place.region->global && place.region->global->is_overwritten) ||
            (place.view && !c_holds(place.view, C_POINTER)))
            continue;
        Facts held = contents(a, place);
        if (any_has_shadow(a, &held))
            refuse_loss(&(Loss){place.region, location_in(context, inst)});
    }
}

static void check_match(const Analysis *a, const Context *context, const IrInst *test) {
    const Facts *pointer = facts_of(context, test->operands[0]);
    for (int i = 0; match_of(a, context, test) == MATCHES_ALWAYS && i < place_count(pointer); i++) {
        const Region *other = place_at(a, pointer, i).region;
        if (other->kind == OF_FUNCTION ? other->symbol != test->symbol
                                       : unknown_function(a, pointer) != NULL)
            refuse(context->site,
                   "this may call %s or %s, which cannot be told apart by address because "
                   "the first is static; remove its `static`",
                   test->symbol->name, other->name);
    }
}

static void check_inst(Analysis *a, const Context *context, const IrInst *inst) {
    const Facts *facts = facts_of(context, inst);
    if (inst->opcode == IR_CALL)
        check_call(a, context, inst);
    else if (inst->opcode == IR_STORE)
        check_store(a, context, inst);
    else if (inst->opcode == IR_MATCHES)
        check_match(a, context, inst);
    else if (inst->opcode == IR_COPY || (inst->opcode == IR_LOAD && is_pointer(inst)))
        check_pointers_read(a, context, inst, inst->operands[inst->opcode == IR_COPY]);
    else if (inst->opcode == IR_LOAD && is_real(inst) && facts->bits)
        refuse_bits(facts->bits);
    else if (is_cast(inst) && is_real(inst) && facts_of(context, inst->operands[0])->bits)
        refuse_bits(facts_of(context, inst->operands[0])->bits);
    else if (is_cast(inst) && !is_pointer(inst->operands[0]) && has_shadow(a, context, inst))
        refuse(location_in(context, inst),
               "a pointer to active memory is made from an integer, so its "
               "shadow is unknown; keep it as a pointer");
}

/* A pointer steps over all its targets in one way, so our own regions take on the caller's layout.
 */
static bool share_layout(const Analysis *a, const Context *context, const IrInst *inst) {
    const Facts *pointer = facts_of(context, inst);
    const CType *element = is_pointer(inst) ? summary_of(a, pointer, C_VOID).interlaced : NULL;
    bool changed = false;
    for (int i = 0; element && i < place_count(pointer); i++) {
        Place place = place_at(a, pointer, i);
        Region *region = place.region;
        if (!region->has_shadow)
            continue;
        bool is_ours = region->kind <= ON_HEAP && !region->is_named && !region->escapes &&
                       (!region->type || c_element(region->type) == element);
        if (place.is_member || (place.view && place.view != element) ||
            (region->interlaced != element && (region->interlaced || !is_ours)))
            refuse(location_in(context, inst),
                   "this pointer may point into an argument with --lanes, or "
                   "into %s, which has another layout or type; use --dupv or --dup instead",
                   region->name);
        changed |= !region->interlaced;
        region->interlaced = element;
    }
    return changed;
}

static void share_layouts(const Analysis *a) {
    bool changed = false;
    for (int i = 0; i < a->marks.count; i++)
        changed |= a->marks.items[i].is_interleaved;
    while (changed) {
        changed = false;
        for (int c = 0; c < a->contexts.count; c++) {
            const Context *context = a->contexts.items[c];
            for (int i = 0; i < context->body->parameters.count; i++)
                changed |= share_layout(a, context, context->body->parameters.items[i]);
            for (int i = 0; i < context->insts.count; i++) {
                const IrInst *inst = context->insts.items[i];
                changed |= share_layout(a, context, inst);
                for (int k = 0; ir_is_construct(inst) && k < inst->merge_count; k++)
                    changed |= share_layout(a, context, inst->merges[k]);
            }
        }
    }
}

void check_program(Analysis *a) {
    for (int i = 0; i < a->marks.count; i++)
        if (!a->marks.items[i].is_used)
            refuse(a->root->site,
                   "%s is no %s that %s can reach; check the path, and give a void "
                   "pointer its type, as in p:Context",
                   a->marks.items[i].path,
                   a->marks.items[i].function ? "function pointer"
                                              : "floating value, struct or pointer",
                   a->root->function->name);
    for (int c = 0; c < a->contexts.count; c++)
        for (int i = 0; i < a->contexts.items[c]->insts.count; i++)
            check_inst(a, a->contexts.items[c], a->contexts.items[c]->insts.items[i]);
    if (a->root->result.loss)
        refuse_loss(a->root->result.loss);
    for (int i = 0; i < a->regions.count; i++) {
        const Region *region = a->regions.items[i];
        if (region->is_named && region->all.loss)
            refuse_loss(region->all.loss);
        if (region->is_named && region->all.bits && region->type && c_sole_real(region->type))
            refuse_bits(region->all.bits);
    }
    share_layouts(a);
}
