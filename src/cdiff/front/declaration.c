/* Definitions, their parameters and their local declarations. */
#include "cdiff/front/lower.h"

void give_up(Lowering *l, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    l->symbol->refusal = diagnostic(l->f->location, format_text_list(format, arguments));
    va_end(arguments);
    longjmp(l->trap, 1);
}

static bool has_variable_length(const CType *type) {
    return (type->kind == C_POINTER || type->kind == C_ARRAY) &&
           (type->extent_text || has_variable_length(type->inner));
}

/* The lengths come innermost first, so the outermost is the last expression before `end`. */
const CType *lower_type(Lowering *l, const Node *node, CXType written, int end) {
    const CType *type = type_from(l->unit, written);
    if (!has_variable_length(type))
        return type;
    if (written.kind == CXType_Elaborated)
        return lower_type(l, node, clang_Type_getNamedType(written), end);
    if (written.kind == CXType_Pointer)
        return c_pointer(lower_type(l, node, clang_getPointeeType(written), end));
    if (written.kind == CXType_Typedef)
        return ((Lvalue *)*map_slot(&l->locals, declaration_key(clang_getTypeDeclaration(written))))
            ->type;
    bool is_sized = written.kind == CXType_VariableArray || written.kind == CXType_ConstantArray;
    if (written.kind != CXType_IncompleteArray &&
        (!is_sized || end < 1 || !clang_isExpression(node->children[end - 1]->kind)))
        give_up(l, "cannot find the lengths of this variable-length type; write the type out");
    CType array = *type;
    array.inner = lower_type(l, node, clang_getElementType(written), end - is_sized);
    if (is_sized && array.extent_text) {
        array.extent = new_variable(NULL, &c_long, 1);
        build_set(l->f, array.extent, lower_value(l, node->children[end - 1]).re);
    }
    return SCRATCH_COPY(CType, &array, 1);
}

IrInst *lower_size(Lowering *l, const CType *type) {
    IrFunction *f = l->f;
    if (!c_is_variable_array(type))
        return build_integer(f, &c_long, c_bytes(type));
    if (type->extent_text && !type->extent)
        give_up(l, "cannot find the lengths of this variable-length type; assign the pointer to a "
                   "variable first");
    IrInst *length =
        type->extent ? build_get(f, type->extent) : build_integer(f, &c_long, type->length);
    return build_op(f, OP_MUL, length, lower_size(l, type->inner));
}

Lvalue new_storage(Lowering *l, const char *name, const CType *type) {
    IrRegion *cursor = l->f->cursor;
    l->f->cursor = &l->storage;
    IrInst *address = build_local(l->f, name, type, NULL);
    l->f->cursor = cursor;
    return (Lvalue){NULL, address, type};
}

static Lvalue *declare(Lowering *l, const Node *node, const CType *type) {
    const char *name = name_of(node->cursor);
    Digest key = declaration_key(node->cursor);
    Lvalue *local = *map_slot(&l->locals, key) = SCRATCH(Lvalue, 1);
    local->type = type;
    if (node->kind == CXCursor_TypedefDecl)
        return local;
    map_add(&l->program->user_names, text_key(name));
    if (c_element(type)->kind == C_ALIEN)
        give_up(l,
                "the type %s is not supported; use float, double, long double or their complex "
                "types",
                c_element(type)->name);
    if (c_is_variable_array(type)) {
        IrInst *count = build_op_with(l->f, OP_DIV, lower_size(l, type), c_bytes(c_plain(type)));
        local->address = build_local(l->f, name, type, count);
    } else if (type->kind > C_POINTER || type->is_volatile || *map_slot(&l->addressed, key)) {
        *local = new_storage(l, name, type);
    } else {
        local->variable = new_variable(name, type, 1);
    }
    return local;
}

static bool is_initialized(const Node *node) {
    return !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(node->cursor));
}

void lower_declaration(Lowering *l, Node *node) {
    locate(l, node);
    if (node->kind == CXCursor_TypedefDecl)
        declare(l, node,
                lower_type(l, node, clang_getTypedefDeclUnderlyingType(node->cursor), node->count));
    if (node->kind != CXCursor_VarDecl || clang_Cursor_hasVarDeclGlobalStorage(node->cursor))
        return;
    if (clang_Cursor_hasAttrs(node->cursor) && strstr(printed(node->cursor, false), "cleanup("))
        give_up(l, "the cleanup attribute is not supported; call the function yourself");
    const CType *type =
        lower_type(l, node, clang_getCursorType(node->cursor), node->count - is_initialized(node));
    const Lvalue *local = declare(l, node, type);
    if (is_initialized(node))
        lower_initializer(l, *local, last_child(node));
}

static void lower_parameter(Lowering *l, CXCursor cursor, const Node *function) {
    const Node *node = &(Node){.cursor = cursor, .kind = cursor.kind};
    for (int i = 0; i < function->count; i++)
        if (function->children[i]->kind == CXCursor_ParmDecl &&
            digest_equal(declaration_key(function->children[i]->cursor), declaration_key(cursor)))
            node = function->children[i];
    locate(l, node);
    const CType *type = c_decayed(lower_type(l, node, clang_getCursorType(cursor), node->count));
    const char *name = name_of(cursor);
    bool in_memory = type->kind == C_RECORD;
    IrInst *parameter =
        build_parameter(l->f, *name ? name : "unnamed", in_memory ? c_pointer(type) : type, 1);
    store(l, *declare(l, node, type),
          in_memory ? load(l, (Lvalue){NULL, parameter, type}) : (Value){parameter, NULL, type});
}

static void lower_function(Lowering *l, Node *root) {
    const CType *type = l->symbol->type;
    l->jump = new_variable("jump", &c_int, 1);
    if (returns_in_memory(type))
        l->result_address = build_parameter(l->f, "result", c_pointer(type->inner), 1);
    else if (type->inner->kind != C_VOID)
        l->result = new_variable("result", type->inner, 1);
    for (int i = 0; i < type->parameter_count; i++)
        lower_parameter(l, clang_Cursor_getArgument(root->cursor, (unsigned)i), root);
    lower_statement(l, last_child(root));
    IrInst *result = l->result ? build_get(l->f, l->result) : NULL;
    build(l->f, IR_EXIT, &c_void, result != NULL, &result);
}

void lower_definition(Program *program, Symbol *symbol) {
    Lowering *l = SCRATCH(Lowering, 1);
    *l = (Lowering){.program = program, .unit = symbol->definition->unit, .symbol = symbol};
    l->f = ir_function(NULL);
    if (setjmp(l->trap))
        return;
    Node *root = tree_of(l, symbol->definition->cursor);
    locate(l, root);
    if (symbol->kind == SYMBOL_FUNCTION)
        lower_function(l, root);
    else if (is_initialized(root))
        lower_initializer(l, (Lvalue){NULL, build_address(l->f, symbol), symbol->type},
                          last_child(root));
    if (symbol->kind == SYMBOL_OBJECT && l->storage.first)
        give_up(l, "a compound literal in a static initializer is not supported; give it a name");
    prepend_region(&l->f->body, l->storage);
    ir_promote(l->f);
    ir_prune(l->f, false);
    symbol->body = l->f;
}
