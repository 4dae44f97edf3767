/* Copies and fills of shadow memory. In forward mode the shadow gets the same treatment as the
 * primal. In reverse mode its pointers do, and its floats get the adjoint of it in the second
 * sweep, so there the type of the bytes must be known. */
#include "cdiff/derive/sweep.h"

#include <float.h>

typedef struct {
    Sweep *s;
    const IrInst *inst;
    Summary to, from;
    bool moves_reals, moves_pointers; /* in this sweep, between the shadows */
    bool clears_reals, clears_pointers;
} Bulk;

/* Two shadows of the same type. There is no `from` in a fill. */
typedef struct {
    IrInst *to, *from;
} Ends;

static bool touches(const Bulk *bulk, const CType *type) {
    return ((bulk->moves_reals || bulk->clears_reals) && c_holds(type, C_REAL)) ||
           ((bulk->moves_pointers || bulk->clears_pointers) && c_holds(type, C_POINTER));
}

static void sweep_leaf(const Bulk *bulk, Ends ends) {
    Sweep *s = bulk->s;
    const CType *type = ends.to->c_type->inner;
    bool moves = ends.from && (type->kind == C_REAL ? bulk->moves_reals : bulk->moves_pointers);
    bool to_null = bulk->to.may_be_null_shadow, from_null = bulk->from.may_be_null_shadow;
    IrInst *zero = build_zero(s->f, type);
    if (!moves || !s->is_reversing) {
        shadow_store(s, ends.to, moves ? shadow_load(s, ends.from, from_null) : zero, to_null);
        return;
    }
    IrInst *adjoint = shadow_load(s, ends.to, to_null);
    shadow_store(s, ends.to, zero, to_null);
    shadow_store(s, ends.from, add_tangents(s->f, shadow_load(s, ends.from, from_null), adjoint),
                 from_null);
}

static IrInst *guarded(IrInst *address, const Summary *pointees) {
    address->flags |= pointees->may_be_null_shadow ? IR_NULLABLE : 0;
    return address;
}

static Ends recast(IrFunction *f, Ends ends, const CType *type) {
    return (Ends){build_cast(f, ends.to, c_pointer(type)),
                  ends.from ? build_cast(f, ends.from, c_pointer(type)) : NULL};
}

static Ends advanced(const Bulk *bulk, Ends ends, IrInst *count) {
    IrFunction *f = bulk->s->f;
    return (Ends){guarded(build_offset(f, ends.to, count), &bulk->to),
                  ends.from ? guarded(build_offset(f, ends.from, count), &bulk->from) : NULL};
}

typedef struct {
    int64_t offset;
    const CType *type;
    const CType *rival; /* a float or a pointer that shares a double's place */
} Leaf;
typedef VECTOR(Leaf) Leaves;

/* Whether a double's shadow can be told from that of another member by its bits. A small pointer,
 * or a float beside zero bytes, reads as a subnormal double, which no adjoint that matters is. */
static bool can_tell_apart(const Bulk *bulk, const CType *other) {
#ifdef __x86_64__
    bool is_small_pointer = other->kind == C_POINTER;
#else
    bool is_small_pointer = false;
#endif
    return !is_forward(bulk->s) && !bulk->to.is_named &&
           (is_small_pointer || (other == &c_float && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__));
}

static void add_leaf(const Bulk *bulk, Leaves *leaves, Leaf leaf) {
    for (int i = 0; i < leaves->count; i++) {
        Leaf *other = &leaves->items[i];
        if (other->offset >= leaf.offset + leaf.type->bytes ||
            leaf.offset >= other->offset + other->type->bytes)
            continue;
        if (other->offset == leaf.offset && (other->type == leaf.type || other->rival == leaf.type))
            return;
        const CType *rival = other->type == &c_double ? leaf.type : other->type;
        bool is_last = i == leaves->count - 1 || other->type->bytes >= leaf.type->bytes;
        if (other->offset != leaf.offset || other->rival || !is_last ||
            !can_tell_apart(bulk, rival) || (other->type != &c_double && leaf.type != &c_double))
            refuse(location_in(bulk->s->context, bulk->inst),
                   "this copies or fills a union in which a float overlaps a pointer or another "
                   "floating "
                   "type, so its gradient has no one form; assign the member that is in use");
        *other = (Leaf){leaf.offset, &c_double, rival};
        return;
    }
    PUSH(*leaves, leaf);
}

static void find_leaves(const Bulk *bulk, const CType *type, int64_t offset, Leaves *leaves) {
    if (type->kind == C_REAL && bulk->to.holds_active)
        add_leaf(bulk, leaves, (Leaf){offset, c_plain(type), NULL});
    if (type->kind == C_POINTER && bulk->to.holds_shadowed)
        add_leaf(bulk, leaves, (Leaf){offset, c_pointer(&c_void), NULL});
    for (int64_t i = 0;
         type->kind == C_ARRAY && c_element(type)->kind != C_INTEGER && i < type->length; i++)
        find_leaves(bulk, type->inner, offset + i * c_bytes(type->inner), leaves);
    for (int i = 0; type->kind == C_RECORD && i < type->record->fields.count; i++) {
        const CField *field = &type->record->fields.items[i];
        find_leaves(bulk, field->type, offset + field->bit_offset / 8, leaves);
    }
}

static void sweep_value(const Bulk *bulk, Ends ends);

/* These accesses are volatile, as they see the same bytes as two types. */
static IrInst *peek(const Bulk *bulk, IrInst *address) {
    IrInst *load = shadow_load(bulk->s, address, true);
    load->flags |= IR_VOLATILE;
    return load;
}

static void poke(const Bulk *bulk, IrInst *address, IrInst *value) {
    shadow_store(bulk->s, address, value, true);
    bulk->s->f->cursor->last->flags |= IR_VOLATILE;
}

static void sweep_rivals(const Bulk *bulk, Ends doubles, const CType *rival) {
    IrFunction *f = bulk->s->f;
    bool is_reversing = bulk->s->is_reversing;
    Ends others = recast(f, doubles, rival);
    IrInst *zero = build_zero(f, &c_double);
    if (!doubles.from || (is_reversing ? !bulk->moves_reals : rival == &c_float)) {
        poke(bulk, doubles.to, zero);
        return;
    }
    IrInst *held = peek(bulk, is_reversing ? doubles.to : doubles.from);
    IrInst *other = peek(bulk, is_reversing ? others.to : others.from);
    IrInst *is_rival = build_op(
        f, OP_AND, build_op(f, OP_NOT_EQUAL, held, zero),
        build_op(f, OP_LESS, build_op(f, OP_ABS, held, NULL), build_real(f, &c_double, DBL_MIN)));
    if (!is_reversing) {
        poke(bulk, others.to, build_select(f, is_rival, other, build_zero(f, rival)));
        return;
    }
    poke(bulk, doubles.to, zero);
    IrInst *old = peek(bulk, doubles.from);
    poke(bulk, doubles.from,
         build_select(f, build_op(f, OP_NOT, is_rival, NULL), add_tangents(f, old, held), old));
    if (rival != &c_float)
        return;
    old = peek(bulk, others.from);
    poke(bulk, others.from, build_select(f, is_rival, add_tangents(f, old, other), old));
}

/* Its members share their bytes, which must be visited once. */
static void sweep_union(const Bulk *bulk, Ends ends) {
    IrFunction *f = bulk->s->f;
    Leaves leaves = {0};
    find_leaves(bulk, ends.to->c_type->inner, 0, &leaves);
    for (int i = 0; i < leaves.count; i++) {
        IrInst *offset = build_integer(f, &c_long, leaves.items[i].offset);
        Ends leaf =
            recast(f, advanced(bulk, recast(f, ends, &c_char), offset), leaves.items[i].type);
        if (leaves.items[i].rival)
            sweep_rivals(bulk, leaf, leaves.items[i].rival);
        else
            sweep_value(bulk, leaf);
    }
}

/* A loop of `count` iterations, which gives each its number. */
typedef struct {
    Nest guard, loop;
    IrInst *index;
} Counted;

static Counted open_counted(IrFunction *f, IrInst *count) {
    Variable *index = new_variable("element", &c_long, 1);
    Counted counted = {.guard = build_if(f, build_op_with(f, OP_GREATER, count, 0))};
    build_declare(f, index, build_zero(f, &c_long));
    counted.loop = build_loop(f);
    counted.index = build_get(f, index);
    IrInst *next = build_op_with(f, OP_ADD, counted.index, 1);
    build_set(f, index, next);
    build_repeat(f, counted.loop, build_op(f, OP_LESS, next, count));
    return counted;
}

static void sweep_value(const Bulk *bulk, Ends ends) {
    IrFunction *f = bulk->s->f;
    const CType *type = ends.to->c_type->inner;
    if (!touches(bulk, type))
        return;
    if (type->kind == C_ARRAY) {
        Counted loop =
            open_counted(f, build_integer(f, &c_long, c_bytes(type) / c_bytes(c_element(type))));
        sweep_value(bulk, advanced(bulk, recast(f, ends, c_element(type)), loop.index));
        build_end(f, loop.guard);
    } else if (type->kind != C_RECORD) {
        sweep_leaf(bulk, ends);
    } else if (type->record->is_union) {
        sweep_union(bulk, ends);
    } else {
        for (int i = 0; i < type->record->fields.count; i++) {
            const CField *field = &type->record->fields.items[i];
            if (touches(bulk, field->type))
                sweep_value(
                    bulk, (Ends){guarded(build_field(f, ends.to, field), &bulk->to),
                                 ends.from ? guarded(build_field(f, ends.from, field), &bulk->from)
                                           : NULL});
        }
    }
}

static const CType *checked_type(const Bulk *bulk, IrInst *bytes) {
    Sweep *s = bulk->s;
    const CType *type = moved_type(s->d->a, s->context, bulk->inst);
    const CType *interlaced = bulk->to.interlaced ? bulk->to.interlaced : bulk->from.interlaced;
    if (type && c_sole_real(type) && !interlaced &&
        !(is_constant(bytes) && bytes->constant.i64 == c_bytes(type)))
        type = c_sole_real(type);
    type = interlaced ? interlaced : type;
    const CRecord *record = type ? type->record : NULL;
    bool is_open = record && record->fields.count &&
                   c_bytes(record->fields.items[record->fields.count - 1].type) == 0;
    if (!type || c_bytes(type) == 0 || (is_open && !is_constant(bytes)) ||
        (is_constant(bytes) && touches(bulk, type) && bytes->constant.i64 % c_bytes(type)))
        refuse(location_in(s->context, bulk->inst),
               "cannot tell which of these bytes are floats and which are "
               "pointers; work on whole elements through a pointer of their type, or assign the "
               "members");
    return type;
}

static void sweep_elements(const Bulk *bulk, const IrInst *to, const IrInst *from, IrInst *bytes) {
    Sweep *s = bulk->s;
    IrFunction *f = s->f;
    const CType *type = checked_type(bulk, bytes);
    if (!touches(bulk, type))
        return;
    Ends ends = recast(f, (Ends){shadow_of(s, to), from ? shadow_of(s, from) : NULL}, type);
    if (is_constant(bytes) && bytes->constant.i64 == c_bytes(type)) {
        sweep_value(bulk, ends);
        return;
    }
    bytes = build_cast(f, bytes, &c_long);
    if (type->kind == C_RECORD && bulk->inst->opcode != IR_CALL) {
        Nest partial = build_if(
            f, build_cast(f, build_op_with(f, OP_C_REMAINDER, bytes, c_bytes(type)), &c_bool));
        IrInst *text = message(s, bulk->inst,
                               "active memory is copied or filled up to the middle of a struct");
        build_call(f, library_function("cotan_stop", NULL, ROLE_HARMLESS), &c_void, 1, &text);
        build_end(f, partial);
    }
    IrInst *count = build_op_with(f, OP_DIV, bytes, c_bytes(type)),
           *descends = build_zero(f, &c_bool);
    if (from && (bulk->inst->flags & IR_OVERLAPS))
        descends = build_op(f, s->is_reversing ? OP_LESS : OP_GREATER,
                            build_cast(f, primal_of(s, to), &c_size),
                            build_cast(f, primal_of(s, from), &c_size));
    Counted loop = open_counted(f, count);
    IrInst *index = build_select(
        f, descends, build_op(f, OP_SUB, build_op_with(f, OP_SUB, count, 1), loop.index),
        loop.index);
    sweep_value(bulk, (Ends){offset_shadow(s, to, ends.to, index),
                             from ? offset_shadow(s, from, ends.from, index) : NULL});
    build_end(f, loop.guard);
}

static void sweep_bytes(const Bulk *bulk, const IrInst *to, const IrInst *from, IrInst *bytes) {
    Sweep *s = bulk->s;
    IrInst *target = shadow_of(s, to);
    IrInst *inst = from ? build_copy(s->f, target, shadow_of(s, from), bytes)
                        : build_clear(s->f, target, bytes);
    inst->flags |= bulk->inst->flags & IR_OVERLAPS;
    inst->flags |=
        bulk->to.may_be_null_shadow || (from && bulk->from.may_be_null_shadow) ? IR_NULLABLE : 0;
}

void sweep_bulk(Sweep *s, const IrInst *inst, const IrInst *to, const IrInst *from, IrInst *bytes) {
    Bulk bulk = {.s = s, .inst = inst, .to = targets_of(s, to, C_RECORD)};
    if (from)
        bulk.from = targets_of(s, from, C_RECORD);
    if (!s->is_reversing && bulk.to.may_be_stale && bulk.from.holds_active)
        stop_if_stale(s, inst);
    if (!bulk.to.has_shadow)
        return;
    from = bulk.from.has_shadow ? from : NULL;
    bool is_frozen = s->context->is_frozen,
         is_interlaced = bulk.to.interlaced || bulk.from.interlaced;
    bool has_pointers = bulk.to.holds_shadowed, is_reused = bulk.to.is_untyped && !bulk.to.is_named;
    if (is_forward(s) || s->is_reversing) {
        bulk.moves_reals = bulk.to.holds_active && !is_frozen;
        bulk.clears_reals = bulk.to.holds_active;
    }
    if (!s->is_reversing)
        bulk.moves_pointers = bulk.clears_pointers = has_pointers;
    /* Memory of no fixed type must start each of its lives with a zero shadow. */
    if (!is_forward(s) && is_reused && has_pointers && bulk.to.holds_active)
        bulk.clears_reals = bulk.clears_pointers = true;
    if (!bulk.clears_reals && !bulk.clears_pointers)
        return;
    bool is_bytewise =
        is_forward(s) ? !(from && is_frozen) : !from && (!bulk.to.is_named || !has_pointers);
    const CType *type = moved_type(s->d->a, s->context, inst);
    if (type && !touches(&bulk, type) && (!is_bytewise || bulk.to.is_named))
        return;
    (is_bytewise && !is_interlaced ? sweep_bytes : sweep_elements)(&bulk, to, from, bytes);
}
