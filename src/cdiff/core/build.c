#include "cdiff/core/build.h"

static IrType ir_type(const CType *type, int lanes) {
    if (type->kind == C_POINTER)
        return (IrType){IR_POINTER, CT_U64, lanes};
    if (type->kind == C_REAL)
        return ir_number(type == &c_float ? CT_F32 : CT_F64, lanes);
    if (type->kind != C_INTEGER)
        return (IrType){IR_NOTHING, CT_BOOL, lanes};
    DtypeKind kind = type == &c_bool ? KIND_BOOL : type->is_signed ? KIND_SIGNED : KIND_UNSIGNED;
    return ir_number(dtype_with(kind, MIN(type->bytes, 8)), lanes);
}

IrInst *build_outside(IrFunction *f, IrOpcode opcode, const CType *type, int lanes) {
    type = c_plain(type);
    IrInst *inst = ir_create(f, opcode, ir_type(type, lanes));
    inst->c_type = type;
    return inst;
}

IrInst *build(IrFunction *f, IrOpcode opcode, const CType *type, int count,
              IrInst *const *operands) {
    IrInst *inst = build_outside(f, opcode, type, 1);
    inst->operand_count = count;
    inst->operands = SCRATCH_COPY(IrInst *, operands, count);
    for (int i = 0; i < count; i++)
        if (is_wide(operands[i]))
            inst->type.lanes = operands[i]->type.lanes;
    ir_append(f->cursor, inst);
    return inst;
}

IrInst *build_like(IrFunction *f, const IrInst *inst, IrInst *const *operands) {
    IrInst *copy = build(f, inst->opcode, inst->c_type, inst->operand_count, operands);
    /* These two span the union, for all but a construct. */
    copy->symbol = inst->symbol;
    copy->signature = inst->signature;
    copy->name = inst->name;
    copy->flags = inst->flags;
    copy->position = inst->position;
    return copy;
}

IrInst *build_parameter(IrFunction *f, const char *name, const CType *type, int lanes) {
    IrInst *parameter = build_outside(f, IR_PARAMETER, type, lanes);
    parameter->name = name;
    parameter->position = f->parameters.count;
    PUSH(f->parameters, parameter);
    return parameter;
}

IrInst *build_zero(IrFunction *f, const CType *type) {
    return build_outside(f, IR_CONSTANT, type, 1);
}

IrInst *build_real(IrFunction *f, const CType *type, double value) {
    IrInst *constant = build_zero(f, type);
    constant->constant.f64 = constant->c_type == &c_float ? (float)value : value;
    return constant;
}

IrInst *build_integer(IrFunction *f, const CType *type, int64_t value) {
    if (type->kind == C_REAL)
        return build_real(f, type, (double)value);
    IrInst *constant = build_zero(f, type);
    ct_dtype dtype = constant->type.dtype;
    constant->constant.i64 = element_to_int(dtype, element_from_int(dtype, value));
    return constant;
}

IrInst *build_op(IrFunction *f, ScalarOp op, IrInst *a, IrInst *b) {
    const CType *type = scalar_rules[op].result == RESULT_BOOL ? &c_bool : a->c_type;
    IrInst *inst = build(f, IR_APPLY, type, b ? 2 : 1, (IrInst *[]){a, b});
    inst->op = op;
    return inst;
}

IrInst *build_op_with(IrFunction *f, ScalarOp op, IrInst *a, int64_t number) {
    return build_op(f, op, a, build_integer(f, a->c_type, number));
}

IrInst *build_select(IrFunction *f, IrInst *condition, IrInst *a, IrInst *b) {
    IrInst *inst = build(f, IR_APPLY, a->c_type, 3, (IrInst *[]){condition, a, b});
    inst->op = OP_WHERE;
    return inst;
}

/* Integers that every floating type holds exactly. */
static bool is_small(const IrInst *constant) {
    int64_t value = constant->constant.i64;
    return value < 1 << 24 && value > (constant->c_type->is_signed ? -(1 << 24) : -1);
}

IrInst *build_cast(IrFunction *f, IrInst *value, const CType *type) {
    type = c_plain(type);
    if (value->c_type == type)
        return value;
    if (is_zero(value))
        return build_zero(f, type);
    if (is_constant(value) && is_real(value) && type->kind == C_REAL)
        return build_real(f, type, value->constant.f64);
    if (is_constant(value) && value->c_type->kind == C_INTEGER && type->kind != C_POINTER &&
        (is_small(value) || (type->kind == C_INTEGER && type->bytes <= 8)))
        return build_integer(f, type, value->constant.i64);
    if (type == &c_bool)
        return is_cast(value) && value->operands[0]->c_type == &c_bool
                   ? value->operands[0]
                   : build_op(f, OP_NOT_EQUAL, value, build_zero(f, value->c_type));
    IrInst *inst = build(f, IR_APPLY, type, 1, &value);
    inst->op = OP_CAST;
    return inst;
}

IrInst *build_local(IrFunction *f, const char *name, const CType *type, IrInst *count) {
    IrInst *local = build(f, IR_LOCAL, c_pointer(type), count != NULL, &count);
    local->name = name;
    return local;
}

IrInst *build_address(IrFunction *f, Symbol *symbol) {
    IrInst *address = build(f, IR_ADDRESS, c_pointer(symbol->type), 0, NULL);
    address->symbol = symbol;
    return address;
}

IrInst *build_field(IrFunction *f, IrInst *pointer, const CField *field) {
    IrInst *address = build(f, IR_FIELD, c_pointer(field->type), 1, &pointer);
    address->field = field;
    return address;
}

IrInst *build_offset(IrFunction *f, IrInst *pointer, IrInst *count) {
    return build(f, IR_OFFSET, pointer->c_type, 2, (IrInst *[]){pointer, count});
}

IrInst *build_load(IrFunction *f, IrInst *pointer) {
    return build(f, IR_LOAD, pointer->c_type->inner, 1, &pointer);
}

IrInst *build_store(IrFunction *f, IrInst *pointer, IrInst *value) {
    value = build_cast(f, value, pointer->c_type->inner);
    return build(f, IR_STORE, &c_void, 2, (IrInst *[]){pointer, value});
}

IrInst *build_copy(IrFunction *f, IrInst *to, IrInst *from, IrInst *bytes) {
    return build(f, IR_COPY, &c_void, 3, (IrInst *[]){to, from, bytes});
}

IrInst *build_clear(IrFunction *f, IrInst *to, IrInst *bytes) {
    return build(f, IR_FILL, &c_void, 3, (IrInst *[]){to, build_zero(f, &c_int), bytes});
}

IrInst *build_call(IrFunction *f, Symbol *callee, const CType *result, int count,
                   IrInst *const *arguments) {
    IrInst *call = build(f, IR_CALL, result, count, arguments);
    call->symbol = callee;
    return call;
}

Symbol *library_function(const char *name, const char *header, Role role) {
    static Map known;
    void **slot = map_slot(&known, text_key(name));
    if (!*slot) {
        Symbol symbol = {.name = name, .role = role, .system_header = header, .is_builtin = true};
        symbol.type = c_function((CType){.inner = &c_void, .lacks_prototype = true});
        *slot = SCRATCH_COPY(Symbol, &symbol, 1);
    }
    return *slot;
}

Variable *new_variable(const char *name, const CType *type, int lanes) {
    return SCRATCH_COPY(Variable, (&(Variable){name, c_plain(type), lanes, NULL, NULL}), 1);
}

IrInst *build_get(IrFunction *f, Variable *variable) {
    IrInst *get = build(f, IR_GET, variable->type, 0, NULL);
    get->variable = variable;
    get->type.lanes = variable->lanes;
    return get;
}

void build_set(IrFunction *f, Variable *variable, IrInst *value) {
    value = build_cast(f, value, variable->type);
    build(f, IR_SET, &c_void, 1, &value)->variable = variable;
}

void build_declare(IrFunction *f, Variable *variable, IrInst *value) {
    build_set(f, variable, value);
    f->cursor->last->flags |= IR_DECLARES;
}

static Nest enter(IrFunction *f, IrInst *construct) {
    Nest nest = {construct, f->cursor};
    f->cursor = &construct->regions[0];
    return nest;
}

Nest build_if(IrFunction *f, IrInst *condition) {
    return enter(f, build(f, IR_IF, &c_void, 1, &condition));
}

void build_else(IrFunction *f, Nest branch) { f->cursor = &branch.inst->regions[1]; }
Nest build_loop(IrFunction *f) { return enter(f, build(f, IR_LOOP, &c_void, 0, NULL)); }
void build_end(IrFunction *f, Nest nest) { f->cursor = nest.outside; }

void build_repeat(IrFunction *f, Nest loop, IrInst *condition) {
    build(f, IR_REPEAT, &c_void, 1, &condition)->target = loop.inst;
}

void prepend_region(IrRegion *region, IrRegion front) {
    if (!front.last)
        return;
    front.last->next = region->first;
    *region = (IrRegion){front.first, region->last ? region->last : front.last};
}
