/* Calls: direct, by a user's rule, and through pointers. */
#include "cdiff/front/lower.h"

static IrInst *passed(Lowering *l, Value value) {
    if (!value.im)
        return value.re;
    Lvalue copy = new_storage(l, "argument", value.type);
    store(l, copy, value);
    return copy.address;
}

/* The type of a function that takes exactly these arguments. */
static const CType *signature_of(const Call *call, const CType *declared) {
    const CType **parameters = SCRATCH(const CType *, call->count);
    for (int i = 0; i < call->count; i++)
        parameters[i] =
            i < declared->parameter_count ? declared->parameters[i] : call->arguments[i].type;
    return c_function((CType){.inner = declared->lacks_prototype ? call->result : declared->inner,
                              .parameter_count = call->count,
                              .parameters = parameters});
}

/* `pointer` is the function, or the first argument of its dispatcher; or NULL. */
static Value emit_call(Lowering *l, const Call *call, const CType *declared, IrInst *pointer) {
    const CType *signature = signature_of(call, declared);
    Insts operands = {0};
    if (pointer)
        PUSH(operands, pointer);
    Lvalue result = {0};
    if (returns_in_memory(signature)) {
        result = new_storage(l, "returned", signature->inner);
        PUSH(operands, result.address);
    }
    for (int i = 0; i < call->count; i++)
        PUSH(operands, passed(l, convert(l, call->arguments[i], signature->parameters[i])));
    IrInst *inst = build_call(l->f, call->callee, result.address ? &c_void : signature->inner,
                              operands.count, operands.items);
    inst->signature = signature;
    return result.address ? load(l, result) : (Value){inst, NULL, signature->inner};
}

Value plain_call(Lowering *l, const Call *call) {
    const CType *type = call->callee->type;
    bool is_exact = !type->is_variadic && !type->lacks_prototype;
    if (call->count < type->parameter_count || (is_exact && call->count > type->parameter_count))
        give_up(l, "%s takes %d arguments, and gets %d; make the call match its definition",
                call->callee->name, type->parameter_count, call->count);
    symbol_reach(l->program, call->callee);
    return emit_call(l, call, type, NULL);
}

static Value call_by_rule(Lowering *l, const Call *call) {
    Call partials = {call->callee->rule, NULL, SCRATCH(Value, 2 * call->count), call->count,
                     &c_void};
    Insts linear = {0};
    PUSH(linear, plain_call(l, call).re);
    memcpy(partials.arguments, call->arguments, (size_t)call->count * sizeof(Value));
    for (int i = 0; i < call->count; i++) {
        const CType *type = partials.callee->type->parameters[i];
        if (type->kind == C_REAL)
            partials.arguments[partials.count++] = scalar(new_storage(l, "partial", type).address);
    }
    plain_call(l, &partials);
    for (int i = 0, next = call->count; i < call->count; i++) {
        if (partials.callee->type->parameters[i]->kind != C_REAL)
            continue;
        PUSH(linear, convert(l, call->arguments[i], linear.items[0]->c_type).re);
        PUSH(linear,
             convert(l, load(l, pointee(partials.arguments[next++])), linear.items[0]->c_type).re);
    }
    return scalar(build(l->f, IR_LINEAR, linear.items[0]->c_type, linear.count, linear.items));
}

static Value call_symbol(Lowering *l, Call call) {
    Symbol *callee = call.callee;
    if (callee->rule)
        return call_by_rule(l, &call);
    call.name = callee->name + (starts_with(callee->name, "__builtin_") ? strlen("__builtin_") : 0);
    bool is_library = !callee->definition || starts_with(callee->name, "cotan_") ||
                      starts_with(callee->name, "__tg_");
    Value result;
    if (is_library && !callee->is_constant && !callee->model &&
        lower_library_call(l, &call, &result))
        return result;
    return plain_call(l, &call);
}

static Symbol *dispatcher_for(Program *program, const CType *pointer, const CType *signature) {
    void **slot = map_slot(&program->dispatchers, pair_key(pointer, (intptr_t)signature));
    if (!*slot) {
        Symbol symbol = {.name = "callback", .type = signature, .role = ROLE_DISPATCH};
        symbol.declared_parameters = SCRATCH_COPY(const CType *, &pointer, 1);
        *slot = SCRATCH_COPY(Symbol, &symbol, 1);
    }
    return *slot;
}

static Symbol *named_callee(Lowering *l, Node *node) {
    for (;;) {
        node = unwrapped(l, node);
        bool is_cast = node->kind == CXCursor_UnexposedExpr && node->count == 1;
        if (!is_cast && node->kind != CXCursor_UnaryOperator)
            break;
        node = node->children[0];
    }
    CXCursor declaration = clang_getCursorReferenced(node->cursor);
    bool is_function =
        node->kind == CXCursor_DeclRefExpr && declaration.kind == CXCursor_FunctionDecl;
    return is_function ? symbol_for(l->unit, declaration) : NULL;
}

Value lower_call(Lowering *l, Node *node) {
    Call call = {named_callee(l, node->children[0]), NULL, SCRATCH(Value, node->count),
                 node->count - 1, type_of(l, node)};
    if (call.callee && same_text(call.callee->name, "__builtin_constant_p"))
        return scalar(build_zero(l->f, &c_int));
    Value pointer = call.callee ? (Value){0} : lower_value(l, node->children[0]);
    for (int i = 0; i < call.count; i++)
        call.arguments[i] = lower_value(l, node->children[i + 1]);
    if (call.callee)
        return convert(l, call_symbol(l, call), call.result);
    const CType *declared = pointer.type->inner;
    call.callee = dispatcher_for(l->program, pointer.re->c_type, signature_of(&call, declared));
    return emit_call(l, &call, declared, pointer.re);
}

static bool passes_as(const CType *a, const CType *b) {
    return a->kind == b->kind && (a->kind == C_POINTER || c_bytes(a) == c_bytes(b));
}

static bool may_be_called_as(const CType *function, const CType *signature) {
    bool fits = passes_as(function->inner, signature->inner);
    if (function->lacks_prototype)
        return fits;
    fits &= function->parameter_count == signature->parameter_count;
    for (int i = 0; fits && i < function->parameter_count; i++)
        fits = passes_as(function->parameters[i], signature->parameters[i]);
    return fits;
}

static void lower_dispatch(Lowering *l) {
    IrFunction *f = l->f;
    const CType *signature = l->symbol->type, *result = signature->inner;
    IrInst *pointer = build_parameter(f, "function", l->symbol->declared_parameters[0], 1);
    Lvalue output = {.type = result};
    if (returns_in_memory(signature))
        output.address = build_parameter(f, "result", c_pointer(result), 1);
    else if (result->kind != C_VOID)
        output.variable = new_variable("result", result, 1);
    Call call = {.count = signature->parameter_count, .result = result};
    call.arguments = SCRATCH(Value, call.count);
    for (int i = 0; i < call.count; i++) {
        const CType *type = signature->parameters[i];
        IrInst *given =
            build_parameter(f, "argument", type->kind == C_RECORD ? c_pointer(type) : type, 1);
        call.arguments[i] =
            type->kind == C_RECORD ? load(l, (Lvalue){NULL, given, type}) : scalar(given);
    }
    const Symbols *known = &l->program->targets;
    for (int i = 0; i <= known->count; i++) {
        call.callee = i < known->count ? known->items[i] : NULL;
        if (call.callee && !may_be_called_as(call.callee->type, signature))
            continue;
        IrInst *matches = build(f, IR_MATCHES, &c_bool, 1, &pointer);
        matches->symbol = call.callee;
        Nest branch = build_if(f, call.callee ? matches : build_integer(f, &c_bool, true));
        Value value = call.callee ? call_symbol(l, call) : emit_call(l, &call, signature, pointer);
        if (result->kind != C_VOID)
            store(l, output, value);
        build_else(f, branch);
    }
    f->cursor = &f->body;
    IrInst *value = output.variable ? build_get(f, output.variable) : NULL;
    build(f, IR_EXIT, &c_void, value != NULL, &value);
}

void lower_dispatcher(Program *program, Symbol *dispatcher) {
    Lowering *l = SCRATCH(Lowering, 1);
    *l = (Lowering){.program = program, .symbol = dispatcher, .f = ir_function(NULL)};
    if (setjmp(l->trap))
        refuse_with(dispatcher->refusal);
    lower_dispatch(l);
    prepend_region(&l->f->body, l->storage);
    ir_promote(l->f);
    ir_prune(l->f, false);
    dispatcher->body = l->f;
}
