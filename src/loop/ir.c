#include "loop/ir.h"

static const IrType nothing = {IR_NOTHING, CT_BOOL, 1};

IrFunction *ir_function(const Target *target) {
    IrFunction *function = SCRATCH(IrFunction, 1);
    function->target = target;
    function->result = nothing;
    function->mask_bytes = 4;
    function->cursor = &function->body;
    return function;
}

IrInst *ir_create(IrFunction *function, IrOpcode opcode, IrType type) {
    IrInst *inst = SCRATCH(IrInst, 1);
    inst->opcode = opcode;
    inst->type = type;
    inst->id = function->inst_count++;
    inst->location = function->location;
    return inst;
}

void ir_append(IrRegion *region, IrInst *inst) {
    inst->next = NULL;
    *(region->last ? &region->last->next : &region->first) = inst;
    region->last = inst;
}

IrInst *ir_add(IrFunction *function, IrOpcode opcode, IrType type, int operand_count,
               IrInst *const *operands) {
    IrInst *inst = ir_create(function, opcode, type);
    inst->operand_count = operand_count;
    inst->operands = SCRATCH_COPY(IrInst *, operands, operand_count);
    ir_append(function->cursor, inst);
    return inst;
}

IrInst *ir_parameter(IrFunction *function, IrType type) {
    IrInst *parameter = ir_create(function, IR_PARAMETER, type);
    PUSH(function->parameters, parameter);
    return parameter;
}

IrInst *ir_constant(IrFunction *function, IrType type, Element value) {
    IrInst *constant = ir_create(function, IR_CONSTANT, type);
    constant->constant = value;
    return constant;
}

IrInst *ir_index(IrFunction *function, int64_t value) {
    return ir_constant(function, ir_number(CT_I64, 1), (Element){.i64 = value});
}

IrInst *ir_literal(IrFunction *function, IrType type, double value) {
    return ir_constant(function, type, element_from_double(type.dtype, value));
}

static bool is_index(const IrInst *inst, int64_t value) {
    return inst->opcode == IR_CONSTANT && inst->type.dtype == CT_I64 && inst->constant.i64 == value;
}

IrInst *ir_apply(IrFunction *function, ScalarOp op, IrInst *a, IrInst *b, IrInst *c) {
    if ((op == OP_ADD && is_index(b, 0)) || (op == OP_MUL && is_index(b, 1)))
        return a;
    if (op == OP_ADD && is_index(a, 0))
        return b;
    IrInst *operands[] = {a, b, c};
    IrType type = operands[typed_operand(op)]->type;
    type.dtype = op_result(op, type.dtype);
    IrInst *inst = ir_add(function, IR_APPLY, type, scalar_rules[op].arity, operands);
    inst->op = op;
    return inst;
}

typedef struct {
    IrFunction *function;
    int lanes;
} FormulaContext;

static void *formula_apply(void *context, ScalarOp op, void *const *operands) {
    return ir_apply(((FormulaContext *)context)->function, op, operands[0], operands[1],
                    operands[2]);
}

static void *formula_literal(void *context, ct_dtype dtype, double value) {
    const FormulaContext *where = context;
    return ir_literal(where->function, ir_number(dtype, where->lanes), value);
}

static ct_dtype formula_dtype(const void *inst) { return ((const IrInst *)inst)->type.dtype; }

IrInst *ir_formula(IrFunction *function, const ParsedFormula *formula, IrType type,
                   IrInst *const *inputs) {
    Algebra algebra = {formula_apply, formula_literal, formula_dtype,
                       &(FormulaContext){function, type.lanes}};
    return formula_expand(formula, &algebra, type.dtype,
                          (void *[]){inputs[0], inputs[1], inputs[2], inputs[3]});
}

IrInst *ir_convert(IrFunction *function, IrInst *value, ct_dtype dtype) {
    if (value->type.dtype == dtype)
        return value;
    IrInst *inst = ir_apply(function, OP_CAST, value, NULL, NULL);
    inst->type.dtype = dtype;
    return inst;
}

IrInst *ir_load(IrFunction *function, IrType type, IrInst *object, IrInst *offset) {
    IrInst *load = ir_add(function, IR_LOAD, type, 2, (IrInst *[]){object, offset});
    load->stride = 1;
    return load;
}

IrInst *ir_store(IrFunction *function, IrInst *object, IrInst *offset, IrInst *value) {
    IrInst *store = ir_add(function, IR_STORE, nothing, 3, (IrInst *[]){object, offset, value});
    store->stride = 1;
    return store;
}

IrInst *ir_call(IrFunction *function, const char *callee, IrEffect effect, IrType type, int count,
                IrInst *const *arguments) {
    IrInst *call = ir_add(function, IR_CALL, type, count, arguments);
    call->callee = callee;
    call->effect = effect;
    return call;
}

/* Without `types`, the merge values take those of the first operands. */
static IrInst *add_construct(IrFunction *function, IrOpcode opcode, int operand_count,
                             IrInst *const *operands, int merge_count, const IrType *types) {
    IrInst *construct = ir_add(function, opcode, nothing, operand_count, operands);
    construct->merge_count = merge_count;
    construct->merges = SCRATCH(IrInst *, merge_count);
    for (int i = 0; i < merge_count; i++)
        construct->merges[i] =
            ir_create(function, IR_MERGE, types ? types[i] : construct->operands[i]->type);
    return construct;
}

IrInst *ir_block(IrFunction *function, int merge_count, const IrType *types) {
    return add_construct(function, IR_BLOCK, 0, NULL, merge_count, types);
}

IrInst *ir_if(IrFunction *function, IrInst *condition, int merge_count, const IrType *types) {
    return add_construct(function, IR_IF, 1, &condition, merge_count, types);
}

IrInst *ir_loop(IrFunction *function, int merge_count, IrInst *const *initial) {
    return add_construct(function, IR_LOOP, merge_count, initial, merge_count, NULL);
}

IrInst *ir_for(IrFunction *function, IrInst *begin, IrInst *end, int64_t step, int merge_count,
               IrInst *const *initial) {
    IrInst **operands = SCRATCH(IrInst *, merge_count + 2);
    for (int i = 0; i < merge_count; i++)
        operands[i] = initial[i];
    operands[merge_count] = begin;
    operands[merge_count + 1] = end;
    IrInst *loop = add_construct(function, IR_FOR, merge_count + 2, operands, merge_count, NULL);
    loop->counter = ir_create(function, IR_MERGE, begin->type);
    loop->step = step;
    return loop;
}

void ir_exit(IrFunction *function, IrInst *target, IrInst *const *values) {
    int count = target ? target->merge_count : function->result.kind != IR_NOTHING;
    ir_add(function, IR_EXIT, nothing, count, values)->target = target;
}

void ir_repeat(IrFunction *function, IrInst *loop, IrInst *const *values) {
    ir_add(function, IR_REPEAT, nothing, loop->merge_count, values)->target = loop;
}

void ir_walk(IrRegion *region, void (*visit)(void *context, IrInst *inst), void *context) {
    for (IrInst *inst = region->first; inst; inst = inst->next) {
        visit(context, inst);
        for (int i = 0; i < 2 && ir_is_construct(inst); i++)
            ir_walk(&inst->regions[i], visit, context);
    }
}

static void rewrite_in(IrFunction *function, IrRegion *region,
                       bool (*keep)(IrFunction *function, IrInst *inst, void *context),
                       void *context) {
    IrInst *next = region->first;
    *region = (IrRegion){0};
    while (next) {
        IrInst *inst = next;
        next = inst->next;
        function->cursor = region;
        function->location = inst->location;
        if (!keep(function, inst, context))
            continue;
        ir_append(region, inst);
        for (int i = 0; i < 2 && ir_is_construct(inst); i++)
            rewrite_in(function, &inst->regions[i], keep, context);
    }
}

void ir_rewrite(IrFunction *function,
                bool (*keep)(IrFunction *function, IrInst *inst, void *context), void *context) {
    rewrite_in(function, &function->body, keep, context);
}
