/* ir_promote: from variables to SSA values, folding constants on the way. */
#include "cdiff/core/build.h"

typedef VECTOR(Variable *) Variables;

typedef struct {
    IrFunction *f;
    Variables *assigned; /* by a construct's id: the outer variables that it may set */
    Map computed;        /* from an expression to the Sighting of its value */
    VECTOR(const IrRegion *) open;
} Promotion;

/* A value is in sight while its region is open. */
typedef struct {
    IrInst *value;
    const IrRegion *region;
    int depth;
} Sighting;

static void gather(Promotion *promotion, const IrRegion *region, Variables *set, Variables *own);

static void find_assigned(Promotion *promotion, const IrInst *construct) {
    Variables set = {0}, own = {0};
    for (int i = 0; i < 2; i++)
        gather(promotion, &construct->regions[i], &set, &own);
    for (int i = 0; i < own.count; i++)
        own.items[i]->mark = construct;
    for (int i = 0; i < set.count; i++) {
        if (set.items[i]->mark != construct)
            PUSH(promotion->assigned[construct->id], set.items[i]);
        set.items[i]->mark = construct;
    }
}

static void gather(Promotion *promotion, const IrRegion *region, Variables *set, Variables *own) {
    for (const IrInst *inst = region->first; inst; inst = inst->next) {
        if (inst->opcode == IR_SET)
            PUSH(*(inst->flags & IR_DECLARES ? own : set), inst->variable);
        if (!ir_is_construct(inst))
            continue;
        find_assigned(promotion, inst);
        const Variables *inner = &promotion->assigned[inst->id];
        for (int i = 0; i < inner->count; i++)
            PUSH(*set, inner->items[i]);
    }
}

static IrInst *value_of(IrFunction *f, Variable *variable) {
    if (!variable->value)
        variable->value = build_zero(f, variable->type);
    return variable->value;
}

static IrInst *fold_integers(IrFunction *f, const IrInst *inst) {
    const IrInst *last = inst->operands[inst->operand_count - 1];
    int64_t a = inst->operands[0]->constant.i64, b = last->constant.i64;
    bool less = last->c_type->is_signed ? a < b : (uint64_t)a < (uint64_t)b;
    switch (inst->op) {
    case OP_ADD:
        return build_integer(f, inst->c_type, (int64_t)((uint64_t)a + (uint64_t)b));
    case OP_SUB:
        return build_integer(f, inst->c_type, (int64_t)((uint64_t)a - (uint64_t)b));
    case OP_MUL:
        return build_integer(f, inst->c_type, (int64_t)((uint64_t)a * (uint64_t)b));
    case OP_DIV:
        return a >= 0 && b > 0 ? build_integer(f, inst->c_type, a / b) : NULL;
    case OP_C_REMAINDER:
        return a >= 0 && b > 0 ? build_integer(f, inst->c_type, a % b) : NULL;
    case OP_EQUAL:
    case OP_NOT_EQUAL:
        return build_integer(f, &c_bool, (a == b) == (inst->op == OP_EQUAL));
    case OP_LESS:
    case OP_GREATER_EQUAL:
        return build_integer(f, &c_bool, less == (inst->op == OP_LESS));
    case OP_LESS_EQUAL:
    case OP_GREATER:
        return build_integer(f, &c_bool, (less || a == b) == (inst->op == OP_LESS_EQUAL));
    case OP_NOT:
        return build_integer(f, inst->c_type, inst->c_type == &c_bool ? !a : ~a);
    default:
        return NULL;
    }
}

static IrInst *fold_tangent(IrFunction *f, const IrInst *inst) {
    IrInst *a = inst->operands[0], *b = inst->operands[inst->operand_count - 1];
    if (inst->op == OP_ADD)
        return is_zero(a) ? b : is_zero(b) ? a : NULL;
    if (inst->op == OP_WHERE)
        return is_zero(inst->operands[1]) && is_zero(b) ? b : NULL;
    return is_zero(a) || is_zero(b) ? build_zero(f, inst->c_type) : NULL;
}

static bool is_address(const IrInst *inst) {
    while (inst->opcode == IR_FIELD || inst->opcode == IR_OFFSET ||
           (is_cast(inst) && is_pointer(inst->operands[0])))
        inst = inst->operands[0];
    return inst->opcode == IR_LOCAL || inst->opcode == IR_ADDRESS;
}

static IrInst *fold_apply(IrFunction *f, const IrInst *inst) {
    IrInst *a = inst->operands[0], *b = inst->operands[inst->operand_count - 1];
    if (inst->op == OP_WHERE && is_constant(a))
        return inst->operands[is_zero(a) ? 2 : 1];
    if (inst->op == OP_CAST)
        return is_constant(a) ? build_cast(f, a, inst->c_type) : NULL;
    if (inst->flags & IR_TANGENT)
        return fold_tangent(f, inst);
    if ((inst->op == OP_EQUAL || inst->op == OP_NOT_EQUAL) && is_address(a) && is_zero(b))
        return build_integer(f, &c_bool, inst->op == OP_NOT_EQUAL);
    if (inst->c_type == &c_bool && (inst->op == OP_AND || inst->op == OP_OR) &&
        (is_constant(a) || is_constant(b))) {
        IrInst *known = is_constant(a) ? a : b, *other = known == a ? b : a;
        return is_zero(known) == (inst->op == OP_AND) ? known : other;
    }
    bool known = is_constant(a) && is_constant(b) && inst->op != OP_WHERE;
    return known && !is_real(a) && a->c_type->bytes <= 8 ? fold_integers(f, inst) : NULL;
}

/* The pointer whose address this integer was computed from, if there is just one. */
static IrInst *provenance(const IrInst *number) {
    if (number->opcode != IR_APPLY || number->c_type->bytes != sizeof(void *))
        return NULL;
    if (number->op == OP_CAST)
        return is_pointer(number->operands[0]) ? number->operands[0]
                                               : provenance(number->operands[0]);
    if (number->op != OP_ADD && number->op != OP_SUB && number->op != OP_AND && number->op != OP_OR)
        return NULL;
    IrInst *a = provenance(number->operands[0]), *b = provenance(number->operands[1]);
    return a && b ? NULL : a ? a : number->op == OP_SUB ? NULL : b;
}

/* An address that was aligned as an integer becomes an offset, which a shadow can follow. */
static IrInst *recover_pointer(IrFunction *f, const IrInst *cast) {
    IrInst *number = cast->operands[0];
    IrInst *origin = is_pointer(cast) && !is_pointer(number) ? provenance(number) : NULL;
    if (!origin)
        return NULL;
    IrInst *distance = build_op(f, OP_SUB, number, build_cast(f, origin, number->c_type));
    IrInst *bytes = build_cast(f, origin, c_pointer(&c_char));
    return build_cast(f, build_offset(f, bytes, build_cast(f, distance, &c_long)), cast->c_type);
}

static IrInst *fold(IrFunction *f, IrInst *inst) {
    if (inst->opcode == IR_GET)
        return value_of(f, inst->variable);
    if ((inst->flags & IR_NULLABLE) && is_zero(inst->operands[0]))
        return build_zero(f, inst->c_type);
    if ((inst->flags & IR_NULLABLE) && is_address(inst->operands[0]) &&
        (inst->opcode != IR_COPY || is_address(inst->operands[1])))
        inst->flags &= ~(unsigned)IR_NULLABLE;
    if (inst->opcode == IR_OFFSET && is_zero(inst->operands[1]))
        return inst->operands[0];
    if (inst->opcode != IR_APPLY)
        return NULL;
    IrInst *pointer = is_cast(inst) ? recover_pointer(f, inst) : NULL;
    return pointer ? pointer : fold_apply(f, inst);
}

/* An equal value that is in sight. The partials of one op repeat much of each other. */
static IrInst *shared(Promotion *promotion, IrInst *inst) {
    if (!is_real(inst) || (inst->opcode != IR_COMPLEX && inst->opcode != IR_APPLY) ||
        inst->op == OP_LGAMMA)
        return NULL;
    int64_t words[2 + 2 * 4] = {inst->opcode | inst->op << 8 | inst->position << 24,
                                (intptr_t)inst->c_type};
    for (int i = 0; i < inst->operand_count; i++) {
        const IrInst *operand = inst->operands[i];
        words[2 + 2 * i] = is_constant(operand) ? (intptr_t)operand->c_type : (intptr_t)operand;
        words[3 + 2 * i] = is_constant(operand) ? operand->constant.i64 : 0;
    }
    void **slot = map_slot(&promotion->computed, digest_of(words, sizeof words));
    Sighting *last = *slot = *slot ? *slot : SCRATCH(Sighting, 1);
    int depth = promotion->open.count - 1;
    if (last->value && last->depth <= depth && promotion->open.items[last->depth] == last->region)
        return last->value;
    *last = (Sighting){inst, promotion->open.items[depth], depth};
    return NULL;
}

static IrInst *promote_list(Promotion *promotion, IrInst *first);

static IrInst *promote_region(Promotion *promotion, IrRegion *region) {
    IrInst *first = region->first;
    *region = (IrRegion){0};
    promotion->f->cursor = region;
    PUSH(promotion->open, region);
    IrInst *condition = promote_list(promotion, first);
    promotion->open.count--;
    return condition;
}

static IrInst *add_merge(IrFunction *f, IrInst *construct, const Variable *variable) {
    IrInst *merge = build_outside(f, IR_MERGE, variable->type, variable->lanes);
    merge->name = variable->name;
    merge->target = construct;
    merge->position = construct->merge_count;
    return construct->merges[construct->merge_count++] = merge;
}

static IrInst **values_of(IrFunction *f, const Variables *variables) {
    IrInst **values = SCRATCH(IrInst *, variables->count + 1);
    for (int i = 0; i < variables->count; i++)
        values[i] = value_of(f, variables->items[i]);
    return values;
}

static void promote_branch(Promotion *promotion, IrInst *branch) {
    IrFunction *f = promotion->f;
    const Variables *assigned = &promotion->assigned[branch->id];
    IrInst **before = values_of(f, assigned), **after[2];
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < assigned->count; i++)
            assigned->items[i]->value = before[i];
        promote_region(promotion, &branch->regions[side]);
        after[side] = values_of(f, assigned);
    }
    branch->merges = SCRATCH(IrInst *, assigned->count);
    for (int i = 0; i < assigned->count; i++) {
        IrInst *a = after[0][i], *b = after[1][i];
        if (a == b || (is_constant(a) && is_constant(b) && a->constant.i64 == b->constant.i64))
            continue;
        after[0][branch->merge_count] = a;
        after[1][branch->merge_count] = b;
        assigned->items[i]->value = add_merge(f, branch, assigned->items[i]);
    }
    for (int side = 0; side < 2; side++) {
        f->cursor = &branch->regions[side];
        build(f, IR_EXIT, &c_void, branch->merge_count, after[side])->target = branch;
    }
}

static void promote_loop(Promotion *promotion, IrInst *loop) {
    IrFunction *f = promotion->f;
    IrRegion *outside = f->cursor;
    const Variables *assigned = &promotion->assigned[loop->id];
    loop->operands = values_of(f, assigned);
    loop->operand_count = assigned->count;
    loop->merges = SCRATCH(IrInst *, assigned->count);
    for (int i = 0; i < assigned->count; i++)
        assigned->items[i]->value = add_merge(f, loop, assigned->items[i]);
    IrInst *condition = promote_region(promotion, &loop->regions[0]);
    IrInst **next = values_of(f, assigned);
    next[assigned->count] = condition;
    build(f, IR_REPEAT, &c_void, assigned->count + 1, next)->target = loop;
    f->cursor = outside;
    for (int i = 0; i < assigned->count; i++) {
        assigned->items[i]->value =
            build(f, IR_RESULT, loop->merges[i]->c_type, 1, &loop->merges[i]);
        assigned->items[i]->value->name = assigned->items[i]->name;
    }
}

static void assign(Variable *variable, IrInst *value) {
    if (!value->name && value->opcode != IR_CONSTANT)
        value->name = variable->name;
    variable->value = value;
}

/* Moves the instructions to the cursor. Returns the condition of their IR_REPEAT, if any. */
static IrInst *promote_list(Promotion *promotion, IrInst *first) {
    IrFunction *f = promotion->f;
    IrRegion *region = f->cursor;
    IrInst *condition = NULL;
    for (IrInst *inst = first, *next; inst; inst = next) {
        next = inst->next;
        f->location = inst->location;
        for (int i = 0; i < inst->operand_count; i++)
            if (inst->operands[i]->replacement)
                inst->operands[i] = inst->operands[i]->replacement;
        if (inst->opcode == IR_SET) {
            assign(inst->variable, inst->operands[0]);
        } else if (inst->opcode == IR_REPEAT) {
            condition = inst->operands[0];
        } else if (inst->opcode == IR_IF && is_constant(inst->operands[0])) {
            promote_list(promotion, inst->regions[is_zero(inst->operands[0])].first);
        } else if (ir_is_construct(inst)) {
            ir_append(region, inst);
            (inst->opcode == IR_IF ? promote_branch : promote_loop)(promotion, inst);
            f->cursor = region;
        } else {
            IrInst *folded = fold(f, inst);
            inst->replacement = folded ? folded : shared(promotion, inst);
            if (!inst->replacement)
                ir_append(region, inst);
        }
    }
    return condition;
}

void ir_promote(IrFunction *f) {
    Promotion promotion = {.f = f, .assigned = SCRATCH(Variables, f->inst_count)};
    gather(&promotion, &f->body, &(Variables){0}, &(Variables){0});
    promote_region(&promotion, &f->body);
}
