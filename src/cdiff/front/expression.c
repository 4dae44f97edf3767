/* Expressions. The types of pointers come from their operands, not from libclang, which has lost
 * variable lengths and shows array parameters as arrays. */
#include "cdiff/front/lower.h"

IrInst *evaluated(Lowering *l, const Node *node) {
    const CType *type = c_plain(type_of(l, node));
    bool fits = (type->kind == C_INTEGER || type->kind == C_REAL) && type->bytes <= 8;
    CXEvalResult result = fits ? clang_Cursor_Evaluate(node->cursor) : NULL;
    if (!result)
        return NULL;
    CXEvalResultKind kind = clang_EvalResult_getKind(result);
    IrInst *constant =
        kind == CXEval_Int     ? build_integer(l->f, type, clang_EvalResult_getAsLongLong(result))
        : kind == CXEval_Float ? build_real(l->f, type, clang_EvalResult_getAsDouble(result))
                               : NULL;
    clang_EvalResult_dispose(result);
    return constant;
}

static _Noreturn void unsupported(Lowering *l, const Node *node) {
    locate(l, node);
    give_up(l,
            "this expression (%s) is not supported; write it in standard C, without atomics, "
            "vectors or addresses of labels",
            take_string(clang_getCursorKindSpelling(node->kind)));
}

/* libclang gives at most a double, so a long double keeps its spelling. */
static Value floating_literal(Lowering *l, const Node *node) {
    IrInst *constant = evaluated(l, node);
    if (constant)
        return scalar(constant);
    CXSourceLocation at = clang_getCursorLocation(node->cursor);
    Words tokens = tokens_of(l->unit, clang_getRange(at, at));
    if (!tokens.count || type_of(l, node) != &c_long_double)
        unsupported(l, node);
    const char *digits = tokens.items[0];
    int length = (int)strlen(digits);
    while (strchr("lLiIjJ", digits[length - 1]))
        length--;
    constant = build_zero(l->f, &c_long_double);
    constant->name = format_text("%.*sL", length, digits);
    return scalar(constant);
}

static Lvalue symbol_lvalue(Lowering *l, Symbol *symbol) {
    return (Lvalue){NULL, build_address(l->f, symbol), symbol->type};
}

static Lvalue string_literal(Lowering *l, const Node *node) {
    Text text = {0};
    for (const char *at = name_of(node->cursor); *at; at++)
        text_add(&text, "%s%c", *at == '?' && at[-1] == '?' ? "\\" : "", *at);
    Symbol symbol = {.kind = SYMBOL_STRING, .name = text.chars, .type = type_of(l, node)};
    return symbol_lvalue(l, SCRATCH_COPY(Symbol, &symbol, 1));
}

static Lvalue named(Lowering *l, const Node *node) {
    CXCursor declaration = clang_getCursorReferenced(node->cursor);
    const Lvalue *local = *map_slot(&l->locals, declaration_key(declaration));
    if (local)
        return *local;
    if (declaration.kind != CXCursor_FunctionDecl &&
        !clang_Cursor_hasVarDeclGlobalStorage(declaration))
        unsupported(l, node);
    Symbol *symbol = symbol_for(l->unit, declaration);
    symbol_take_address(l->program, symbol);
    return symbol_lvalue(l, symbol);
}

static Lvalue member_access(Lowering *l, const Node *node) {
    Value base = lower_value(l, node->children[0]);
    Lvalue place =
        base.type->kind == C_POINTER ? pointee(base) : (Lvalue){NULL, base.re, base.type};
    const char *name = name_of(node->cursor);
    if (!is_identifier(name))
        return place;
    /* This file may know more about the type than the one that declared the pointer. */
    const CType *written = c_decayed(type_of(l, node->children[0]));
    const CField *path[DEEPEST_MEMBER];
    if (!c_member_path(place.type, name, path)) {
        place.type = written->kind == C_POINTER ? written->inner : written;
        place.address = build_cast(l->f, place.address, c_pointer(place.type));
    }
    int depth = c_member_path(place.type, name, path);
    if (!depth)
        unsupported(l, node);
    for (int i = 0; i < depth; i++)
        place = member(l, place, path[i]);
    return place;
}

Lvalue lower_lvalue(Lowering *l, Node *node) {
    node = unwrapped(l, node);
    switch (node->kind) {
    case CXCursor_DeclRefExpr:
        return named(l, node);
    case CXCursor_StringLiteral:
        return string_literal(l, node);
    case CXCursor_MemberRefExpr:
        return member_access(l, node);
    case CXCursor_ArraySubscriptExpr: {
        Value base = lower_value(l, node->children[0]);
        return pointee(arithmetic(l, OP_ADD, base, lower_value(l, node->children[1])));
    }
    case CXCursor_CompoundLiteralExpr: {
        Lvalue storage = new_storage(l, "literal", type_of(l, node));
        lower_initializer(l, storage, last_child(node));
        return storage;
    }
    case CXCursor_UnaryOperator: {
        enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(node->cursor);
        if (op == CXUnaryOperator_Deref)
            return pointee(lower_value(l, node->children[0]));
        Lvalue whole = lower_lvalue(l, node->children[0]);
        if (!c_complex_part(whole.type))
            unsupported(l, node);
        return member(l, whole, &whole.type->record->fields.items[op == CXUnaryOperator_Imag]);
    }
    default:
        unsupported(l, node);
    }
}

static Value step(Lowering *l, Node *operand, ScalarOp op, bool gives_old) {
    Lvalue target = lower_lvalue(l, operand);
    Value old = load(l, target);
    Value new = store(l, target, arithmetic(l, op, old, scalar(build_integer(l->f, &c_int, 1))));
    return gives_old ? old : new;
}

static Value unary(Lowering *l, Node *node) {
    IrFunction *f = l->f;
    enum CXUnaryOperatorKind op = clang_getCursorUnaryOperatorKind(node->cursor);
    if (op >= CXUnaryOperator_PostInc && op <= CXUnaryOperator_PreDec)
        return step(l, node->children[0],
                    op == CXUnaryOperator_PostInc || op == CXUnaryOperator_PreInc ? OP_ADD : OP_SUB,
                    op <= CXUnaryOperator_PostDec);
    if (op == CXUnaryOperator_Deref)
        return load(l, lower_lvalue(l, node));
    if (op == CXUnaryOperator_AddrOf) {
        Lvalue place = lower_lvalue(l, node->children[0]);
        if (!place.address)
            unsupported(l, node);
        return (Value){place.address, NULL, c_pointer(place.type)};
    }
    Value a = lower_value(l, node->children[0]);
    switch (op) {
    case CXUnaryOperator_Minus:
        return (Value){build_op(f, OP_NEG, a.re, NULL),
                       a.im ? build_op(f, OP_NEG, a.im, NULL) : NULL, a.type};
    case CXUnaryOperator_Not:
        return a.im ? (Value){a.re, build_op(f, OP_NEG, a.im, NULL), a.type}
                    : scalar(build_op(f, OP_NOT, a.re, NULL));
    case CXUnaryOperator_LNot:
        return scalar(build_cast(f, build_op(f, OP_NOT, truth(l, a), NULL), &c_int));
    case CXUnaryOperator_Real:
        return scalar(a.re);
    case CXUnaryOperator_Imag:
        return scalar(a.im ? a.im : build_zero(f, a.type));
    default:
        return a;
    }
}

static ScalarOp operator_op(const char *spelling) {
    ScalarOp op = 0;
    while (op < OP_COUNT && !(scalar_rules[op].arity == 2 && scalar_rules[op].infix &&
                              same_text(scalar_rules[op].infix, spelling)))
        op++;
    return op;
}

static Value short_circuit(Lowering *l, const Node *node, bool is_and) {
    Choice holds = choice_open(l, &c_bool);
    IrInst *first = truth(l, lower_value(l, node->children[0]));
    choice_give(l, holds, scalar(build_integer(l->f, &c_bool, !is_and)));
    Nest branch = build_if(l->f, is_and ? first : build_op(l->f, OP_NOT, first, NULL));
    choice_give(l, holds, lower_value(l, node->children[1]));
    build_end(l->f, branch);
    return convert(l, choice_take(l, holds), &c_int);
}

static Value binary(Lowering *l, Node *node) {
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(node->cursor);
    const char *spelling = take_string(clang_getBinaryOperatorKindSpelling(kind));
    if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr)
        return short_circuit(l, node, kind == CXBinaryOperator_LAnd);
    if (kind >= CXBinaryOperator_Assign && kind <= CXBinaryOperator_OrAssign) {
        Value value = lower_value(l, node->children[1]);
        Lvalue target = lower_lvalue(l, node->children[0]);
        locate(l, node);
        if (kind != CXBinaryOperator_Assign)
            value =
                arithmetic(l, operator_op(format_text("%.*s", (int)strlen(spelling) - 1, spelling)),
                           load(l, target), value);
        return store(l, target, value);
    }
    Value a = lower_value(l, node->children[0]), b = lower_value(l, node->children[1]);
    if (kind == CXBinaryOperator_Comma)
        return b;
    Value result = arithmetic(l, operator_op(spelling), a, b);
    return result.type == &c_bool ? convert(l, result, &c_int) : result;
}

/* Without `chosen`, the condition is also the first branch. */
static Value conditional(Lowering *l, const Node *node, Node *chosen) {
    Value test = lower_value(l, node->children[0]);
    IrInst *holds = truth(l, test);
    Choice choice = choice_open(l, c_decayed(type_of(l, node)));
    Nest branch = build_if(l->f, holds);
    Value sides[2] = {{.type = &c_void}, {.type = &c_void}};
    if (!is_zero(holds))
        choice_give(l, choice, sides[0] = chosen ? lower_value(l, chosen) : test);
    build_else(l->f, branch);
    if (!is_constant(holds) || is_zero(holds))
        choice_give(l, choice, sides[1] = lower_value(l, last_child(node)));
    build_end(l->f, branch);
    for (int i = 0; i < 2; i++)
        if (sides[i].type->kind == C_POINTER && c_is_variable_array(sides[i].type->inner) &&
            sides[i].type->inner->extent)
            choice.type = sides[i].type;
    return choice_take(l, choice);
}

static bool same_extent(const Node *a, const Node *b) {
    return clang_equalRanges(clang_getCursorExtent(a->cursor), clang_getCursorExtent(b->cursor));
}

/* libclang does not give the operand's type, so the element comes from the tokens. */
static IrInst *size_of_written_array(Lowering *l, const Node *node) {
    Words tokens = tokens_of(l->unit, clang_getCursorExtent(node->cursor));
    Text element = {0};
    int dimensions = 0, depth = 0;
    for (int i = 2; i < tokens.count; i++) {
        const char *token = tokens.items[i];
        dimensions += *token == '[' && depth == 0;
        depth += (*token == '[') - (*token == ']');
        if (!dimensions && !same_text(token, "const"))
            text_add(&element, "%s%s", element.length ? " " : "", token);
    }
    const CType *type = strchr(text_of(&element), '*')
                            ? c_pointer(&c_void)
                            : program_type(l->program, text_of(&element));
    IrInst *size = type ? lower_size(l, type) : NULL;
    for (int i = 0; size && i < node->count && dimensions; i++) {
        if (!clang_isExpression(node->children[i]->kind))
            continue;
        bool is_new = true;
        for (int k = 0; k < i; k++)
            is_new &= !same_extent(node->children[i], node->children[k]);
        if (is_new)
            size = arithmetic(l, OP_MUL, scalar(size),
                              convert(l, lower_value(l, node->children[i]), &c_long))
                       .re;
        dimensions -= is_new;
    }
    return dimensions ? NULL : size;
}

/* Of a variable-length type, as any other is a constant. */
static Value size_of(Lowering *l, const Node *node) {
    Node *first = node->children[0];
    const Lvalue *alias = NULL;
    if (first->kind == CXCursor_TypeRef && node->count == 1)
        alias = *map_slot(&l->locals, declaration_key(clang_getCursorReferenced(first->cursor)));
    IrInst *size = alias ? lower_size(l, alias->type)
                   : node->count == 1 && type_of(l, first)->kind == C_ARRAY
                       ? lower_size(l, lower_lvalue(l, first).type)
                       : size_of_written_array(l, node);
    if (!size)
        give_up(l,
                "cannot read the type in this sizeof; multiply the lengths by the element's size");
    return convert(l, scalar(size), &c_size);
}

static bool is_argument_list(const CType *type) {
    const CRecord *record = type->kind == C_POINTER ? type->inner->record : NULL;
    return record && record->system_header && same_text(record->system_header, "stdarg.h");
}

/* Implicit conversions, and whatever else libclang has no kind for. */
static Value unexposed(Lowering *l, Node *node) {
    if (node->count == 4 && same_extent(node->children[0], node->children[2]))
        return conditional(l, node, NULL);
    for (int i = 0; i < node->count; i++)
        if (clang_isExpression(node->children[i]->kind) != (i == node->count - 1) ||
            node->children[i]->kind == CXCursor_MemberRef)
            unsupported(l, node);
    if (!node->count)
        unsupported(l, node);
    Value value = lower_value(l, last_child(node));
    const CType *type = c_decayed(type_of(l, node));
    if (is_argument_list(value.type) && !same_extent(node, last_child(node))) {
        if (type->kind == C_RECORD)
            unsupported(l, node);
        l->program->reads_variadic_data |=
            type->kind != C_INTEGER && !(type->kind == C_POINTER && c_is_byte(type->inner));
        return scalar(build_call(l->f, library_function("va_arg", "stdarg.h", ROLE_VA_ARG), type, 1,
                                 &value.re));
    }
    bool keeps_lengths = value.type->kind == C_POINTER && c_plain(type) == c_plain(value.type) &&
                         c_is_variable_array(type->inner) == c_is_variable_array(value.type->inner);
    return keeps_lengths ? value : convert(l, value, type);
}

static Value lower_unwrapped(Lowering *l, Node *node) {
    IrInst *known = node->is_constant ? evaluated(l, node) : NULL;
    if (known)
        return scalar(known);
    switch (node->kind) {
    case CXCursor_FloatingLiteral:
        return floating_literal(l, node);
    case CXCursor_ImaginaryLiteral: {
        IrInst *part = lower_value(l, node->children[0]).re;
        return convert(l, (Value){build_zero(l->f, part->c_type), part, part->c_type},
                       type_of(l, node));
    }
    case CXCursor_UnaryOperator:
        return unary(l, node);
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
        return binary(l, node);
    case CXCursor_ConditionalOperator:
        return conditional(l, node, node->children[1]);
    case CXCursor_CStyleCastExpr: {
        const CType *type = lower_type(l, node, clang_getCursorType(node->cursor), node->count - 1);
        return convert(l, lower_value(l, last_child(node)), type);
    }
    case CXCursor_UnexposedExpr:
        return unexposed(l, node);
    case CXCursor_UnaryExpr:
        return size_of(l, node);
    case CXCursor_CallExpr:
        return lower_call(l, node);
    case CXCursor_StmtExpr:
        return lower_statement_expression(l, node);
    default:
        return load(l, lower_lvalue(l, node));
    }
}

Value lower_value(Lowering *l, Node *node) {
    IrLocation outer = l->f->location;
    locate(l, node);
    Value value = lower_unwrapped(l, unwrapped(l, node));
    l->f->location = outer;
    return value;
}
