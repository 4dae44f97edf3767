/* Shadow memory: its addresses, its lifetime, and single loads and stores. */
#include "cdiff/derive/sweep.h"

IrInst *call_runtime(Sweep *s, const char *name, const CType *result, int count,
                     IrInst *const *arguments) {
    return build_call(s->f, library_function(name, NULL, ROLE_RUNTIME), result, count, arguments);
}

IrInst *message(Sweep *s, const IrInst *at, const char *text) {
    IrLocation place = location_in(s->context, at);
    const char *file = place.file ? place.file : "";
    file = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    Symbol symbol = {.kind = SYMBOL_STRING, .type = c_array(&c_char, -1)};
    symbol.name = c_string(format_text("%s:%d: %s", file, place.line, text));
    return build_cast(s->f, build_address(s->f, SCRATCH_COPY(Symbol, &symbol, 1)),
                      c_pointer(&c_char));
}

static IrInst *nullable_if(IrInst *inst, bool is_nullable) {
    inst->flags |= is_nullable ? IR_NULLABLE : 0;
    return inst;
}

IrInst *shadow_load(Sweep *s, IrInst *address, bool is_nullable) {
    return nullable_if(build_load(s->f, address), is_nullable);
}

void shadow_store(Sweep *s, IrInst *address, IrInst *value, bool is_nullable) {
    nullable_if(build_store(s->f, address, value), is_nullable);
}

static IrInst *width_of(Sweep *s) {
    if (s->d->lanes != ANY_WIDTH)
        return build_integer(s->f, &c_long, s->d->lanes);
    IrInst *width = build(s->f, IR_LANE, &c_long, 0, NULL);
    width->position = 1;
    return width;
}

IrInst *offset_shadow(Sweep *s, const IrInst *pointer, IrInst *shadow, IrInst *count) {
    Summary pointees = targets_of(s, pointer, C_VOID);
    if (pointees.interlaced)
        count = build_op(s->f, OP_MUL, build_cast(s->f, count, &c_long), width_of(s));
    return nullable_if(build_offset(s->f, shadow, count), pointees.may_be_null_shadow);
}

IrInst *follow_pointer(Sweep *s, const IrInst *inst) {
    const IrInst *base = inst->operands[0];
    if (inst->opcode == IR_OFFSET)
        return offset_shadow(s, base, shadow_of(s, base), primal_of(s, inst->operands[1]));
    if (inst->opcode == IR_FIELD)
        return nullable_if(build_field(s->f, shadow_of(s, base), inst->field),
                           targets_of(s, base, C_VOID).may_be_null_shadow);
    if (inst->op == OP_WHERE)
        return build_select(s->f, primal_of(s, base), shadow_of(s, inst->operands[1]),
                            shadow_of(s, inst->operands[2]));
    return build_cast(s->f, shadow_of(s, base), inst->c_type);
}

Symbol *shadow_symbol(Deriver *d, Symbol *global, IrLocation location) {
    void **slot = map_slot(&d->global_shadows, pair_key(global, 0));
    if (*slot)
        return *slot;
    if (d->lanes == ANY_WIDTH)
        refuse(location,
               "the global %s is active, and its shadows need a width that is known; give --width "
               "a number",
               global->name);
    if (c_bytes(global->type) <= 0)
        refuse(location,
               "the size of the active global %s is unknown; give the file that defines it",
               global->name);
    Symbol shadow = {.kind = SYMBOL_OBJECT,
                     .name = global_shadow_name(global, d->lanes),
                     .type = c_plain(global->type),
                     .primal = global,
                     .is_thread_local = global->is_thread_local,
                     .lanes = d->lanes,
                     .is_exported = global_region(d->a, global)->is_named};
    *slot = SCRATCH_COPY(Symbol, &shadow, 1);
    if (!shadow.is_exported)
        PUSH(d->cleared, *slot);
    return *slot;
}

IrInst *global_shadow(Sweep *s, const IrInst *address) {
    IrInst *inst =
        build_address(s->f, shadow_symbol(s->d, address->symbol, location_in(s->context, address)));
    inst->type.lanes = s->d->lanes;
    return inst;
}

/* Each lane's first element, in a block that holds them all. */
static IrInst *interleaved(Sweep *s, IrInst *block, const CType *element, const CType *type) {
    IrInst *lane = build(s->f, IR_LANE, &c_long, 0, NULL);
    lane->type.lanes = s->d->lanes;
    IrInst *first = build_offset(s->f, build_cast(s->f, block, c_pointer(element)), lane);
    return build_cast(s->f, nullable_if(first, block->opcode != IR_LOCAL), type);
}

static IrInst *times(Sweep *s, IrInst *a, IrInst *b) {
    return build_op(s->f, OP_MUL, build_cast(s->f, a, &c_size), build_cast(s->f, b, &c_size));
}

static IrInst *allocate(Sweep *s, const char *how, const Region *region, IrInst *bytes,
                        const CType *type) {
    IrInst *arguments[] = {region->interlaced ? times(s, bytes, width_of(s)) : bytes,
                           build_integer(s->f, &c_int, region->escapes)};
    IrInst *block = call_runtime(s, how, c_pointer(&c_void),
                                 same_text(how, "cotan_allocate") ? 2 : 1, arguments);
    if (region->interlaced)
        return interleaved(s, block, region->interlaced, type);
    block->type.lanes = s->d->lanes;
    return build_cast(s->f, block, type);
}

IrInst *local_shadow(Sweep *s, const IrInst *local) {
    IrFunction *f = s->f;
    const Region *region = s->context->slots[local->id].region;
    const CType *type = local->c_type->inner;
    IrInst *count = local->operand_count ? primal_of(s, local->operands[0]) : NULL;
    IrInst *bytes = build_integer(f, &c_size, c_bytes(type));
    bytes = count ? times(s, count, bytes) : bytes;
    bool is_small = !count && !is_large_local(region) && s->d->lanes != ANY_WIDTH;
    if (!is_forward(s) && !(is_root(s) && is_small))
        return allocate(s, "cotan_reserve", region, bytes, local->c_type);
    if (!count && is_large_local(region)) {
        IrInst *shadow = allocate(s, "cotan_allocate", region, bytes, local->c_type);
        PUSH(s->large_shadows, shadow);
        return shadow;
    }
    if (region->interlaced) {
        IrInst *all = times(s, count ? count : build_integer(f, &c_size, 1), width_of(s));
        IrInst *block = build_local(f, shadow_name(local->name), type, all);
        build_clear(f, block, times(s, bytes, width_of(s)));
        return interleaved(s, block, region->interlaced, local->c_type);
    }
    IrInst *shadow = wide_local(s, shadow_name(local->name), type, count);
    build_clear(f, shadow, bytes);
    return shadow;
}

IrInst *load_shadow(Sweep *s, const IrInst *load) {
    const IrInst *address = load->operands[0];
    return shadow_load(s, shadow_of(s, address), targets_of(s, address, C_VOID).may_be_null_shadow);
}

void stop_if_stale(Sweep *s, const IrInst *store) {
    IrInst *shadow = shadow_of(s, store->operands[0]);
    IrInst *arguments[] = {shadow, message(s, store,
                                           "an active value is stored through a global pointer "
                                           "from before the call, which has no shadow")};
    call_runtime(s, "cotan_require", &c_void, 2, arguments);
}

static void store_real(Sweep *s, const IrInst *store, Summary pointees) {
    const IrInst *value = store->operands[1];
    bool is_nullable = pointees.may_be_null_shadow;
    if (!s->is_reversing && pointees.may_be_stale && is_active(s->context, value))
        stop_if_stale(s, store);
    /* Our own memory may have held a pointer, whose shadow must not start the adjoint. */
    bool was_pointer =
        pointees.holds_shadowed && !pointees.is_named && (pointees.in_union || pointees.is_untyped);
    if (!pointees.holds_active || !(is_forward(s) || s->is_reversing || was_pointer))
        return;
    IrInst *address = shadow_of(s, store->operands[0]);
    if (s->is_reversing)
        accumulate(s, value, shadow_load(s, address, is_nullable));
    shadow_store(s, address, is_forward(s) ? shadow_of(s, value) : build_zero(s->f, value->c_type),
                 is_nullable);
}

static void store_pointer(Sweep *s, const IrInst *store, Summary pointees) {
    const IrInst *value = store->operands[1];
    bool shares_with_floats = pointees.holds_active && pointees.holds_shadowed;
    if (!is_forward(s) && shares_with_floats && pointees.in_union && pointees.is_named)
        refuse(location_in(s->context, store),
               "a pointer is stored in a union of the caller's that may also "
               "hold a gradient; use --forward, or make the union a struct");
    bool clears =
        shares_with_floats && !pointees.is_named && (pointees.in_union || pointees.is_untyped);
    if (value->c_type->inner->kind == C_FUNCTION || (s->is_reversing && !clears) ||
        (!pointees.holds_shadowed && !pointees.is_named))
        return;
    shadow_store(s, shadow_of(s, store->operands[0]),
                 s->is_reversing ? build_zero(s->f, value->c_type) : shadow_of(s, value),
                 pointees.may_be_null_shadow);
}

void sweep_store(Sweep *s, const IrInst *store) {
    const IrInst *address = store->operands[0], *value = store->operands[1];
    Summary pointees = targets_of(s, address, value->c_type->kind);
    if (is_real(value) && (pointees.has_shadow || pointees.may_be_stale))
        store_real(s, store, pointees);
    else if (is_pointer(value) && pointees.has_shadow)
        store_pointer(s, store, pointees);
    /* An integer that replaces a float ends its derivative. */
    else if (pointees.aliases_floats && (is_forward(s) || s->is_reversing) &&
             !(address->opcode == IR_FIELD && address->field->bit_width >= 0))
        shadow_store(s, shadow_of(s, address), build_zero(s->f, value->c_type),
                     pointees.may_be_null_shadow);
}

static void release_shadow(Sweep *s, const IrInst *pointer) {
    IrInst *shadow = shadow_of(s, pointer);
    if (targets_of(s, pointer, C_VOID).on_heap)
        call_runtime(s, is_forward(s) ? "cotan_free" : "cotan_free_at_end", &c_void, 1, &shadow);
}

static void reallocate(Sweep *s, const IrInst *call) {
    IrFunction *f = s->f;
    const IrInst *old = call->operands[0];
    Entry *entry = &s->entries[call->id];
    Summary pointees = targets_of(s, old, C_VOID);
    if (!pointees.has_shadow)
        return;
    if (s->is_reversing) {
        IrRegion *cursor = f->cursor;
        f->cursor = &entry->scope->prologue;
        IrInst *kept = pop_for(s, entry->scope, entry->kept, false);
        f->cursor = cursor;
        sweep_bulk(s, call, call, old, kept);
        return;
    }
    if (pointees.interlaced || !pointees.on_heap)
        refuse(location_in(s->context, call),
               "realloc gets active memory whose shadow is the caller's or "
               "is interleaved; use malloc, memcpy and free, which give its old size");
    IrInst *zero = build_zero(f, &c_size);
    IrInst *moved = build_cast(f, entry->primal, &c_bool), *bytes = primal_of(s, call->operands[1]);
    IrInst *arguments[] = {
        build_cast(f, shadow_of(s, old), c_pointer(&c_void)), build_select(f, moved, bytes, zero),
        message(s, call, "realloc gets active memory from before the call, whose size is unknown")};
    entry->kept = call_runtime(s, "cotan_kept", &c_size, 3, arguments);
    if (is_wide(entry->kept)) {
        entry->kept = build(f, IR_SHUFFLE, &c_size, 1, &entry->kept);
        entry->kept->type.lanes = 1;
    }
    if (entry->shadow)
        sweep_bulk(s, call, call, old, entry->kept);
    Nest branch = build_if(f, build_op(f, OP_OR, moved, build_op(f, OP_EQUAL, bytes, zero)));
    release_shadow(s, old);
    build_end(f, branch);
}

void sweep_heap_call(Sweep *s, const IrInst *call) {
    Role role = call->symbol ? call->symbol->role : ROLE_ORDINARY;
    if (role == ROLE_FREE && !s->is_reversing)
        release_shadow(s, call->operands[0]);
    if (role < ROLE_ALLOCATE || role > ROLE_REALLOC)
        return;
    const Region *region = s->context->slots[call->id].region;
    if (region->has_shadow && !s->is_reversing) {
        IrInst *bytes = primal_of(s, call->operands[call->operand_count - 1]);
        if (role == ROLE_CALLOC)
            bytes = times(s, primal_of(s, call->operands[0]), bytes);
        IrInst *succeeded = build_cast(s->f, primal_of(s, call), &c_bool);
        bytes = build_select(s->f, succeeded, bytes, build_zero(s->f, &c_size));
        s->entries[call->id].shadow =
            allocate(s, role == ROLE_ALLOCA ? "cotan_reserve" : "cotan_allocate", region, bytes,
                     call->c_type);
    }
    if (role == ROLE_REALLOC && (!s->is_reversing || region->has_shadow))
        reallocate(s, call);
}
