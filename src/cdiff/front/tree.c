/* Builds the tree of a definition, and recovers what libclang's cursors leave out. */
#include "cdiff/front/lower.h"

void locate(Lowering *l, const Node *node) { l->f->location = location_of(l->unit, node->cursor); }

const CType *type_of(Lowering *l, const Node *node) {
    return type_from(l->unit, clang_getCursorType(node->cursor));
}

Node *last_child(const Node *node) { return node->children[node->count - 1]; }

static bool is_loop(const Node *node) {
    return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt ||
           node->kind == CXCursor_DoStmt;
}

/* libclang evaluates more, but drops side effects. */
static bool is_constant_node(const Node *node) {
    switch (node->kind) {
    case CXCursor_IntegerLiteral:
    case CXCursor_CharacterLiteral:
    case CXCursor_CXXBoolLiteralExpr:
    case CXCursor_FloatingLiteral:
    case CXCursor_UnaryExpr:
        return true;
    case CXCursor_DeclRefExpr:
        return clang_getCursorReferenced(node->cursor).kind == CXCursor_EnumConstantDecl;
    case CXCursor_UnexposedExpr:
    case CXCursor_ParenExpr:
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
    case CXCursor_ConditionalOperator:
    case CXCursor_CStyleCastExpr:
        for (int i = 0; i < node->count; i++)
            if (clang_isExpression(node->children[i]->kind) && !node->children[i]->is_constant)
                return false;
        return true;
    default:
        return false;
    }
}

static void note_address(Lowering *l, const Node *node) {
    if (node->kind != CXCursor_UnaryOperator ||
        clang_getCursorUnaryOperatorKind(node->cursor) != CXUnaryOperator_AddrOf)
        return;
    do
        node = node->children[0];
    while (node->kind == CXCursor_ParenExpr);
    if (node->kind == CXCursor_DeclRefExpr)
        map_add(&l->addressed, declaration_key(clang_getCursorReferenced(node->cursor)));
}

static void note_label(Lowering *l, Node *node) {
    l->label_count++;
    if (node->kind == CXCursor_LabelStmt) {
        void **slot = map_slot(&l->labels, text_key(name_of(node->cursor)));
        if (*slot) {
            locate(l, node);
            give_up(l, "two local labels have this name; rename one");
        }
        *slot = node;
        return;
    }
    Node *owner = node;
    for (; owner->parent && owner->kind != CXCursor_SwitchStmt; owner = owner->parent)
        owner->is_entered = true;
    PUSH(owner->cases, node);
}

static Node *node_of(Lowering *l, CXCursor cursor, Node *parent, int index) {
    Node *node = SCRATCH(Node, 1);
    *node = (Node){.cursor = cursor, .kind = cursor.kind, .parent = parent, .index = index};
    node->depth = parent ? parent->depth + 1 : 0;
    node->first_label = l->label_count + 1;
    if (node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt ||
        node->kind == CXCursor_DefaultStmt)
        note_label(l, node);
    else if (node->kind == CXCursor_ForStmt)
        node->ordinal = l->for_count++;
    else if (node->kind == CXCursor_GenericSelectionExpr)
        node->ordinal = l->generic_count++;
    else if (node->kind == CXCursor_GotoStmt || node->kind == CXCursor_BreakStmt ||
             node->kind == CXCursor_ContinueStmt || node->kind == CXCursor_ReturnStmt)
        PUSH(l->jumps, node);
    Cursors children = children_of(cursor);
    node->count = children.count;
    node->children = SCRATCH(Node *, children.count);
    for (int i = 0; i < children.count; i++)
        node->children[i] = node_of(l, children.items[i], node, i);
    node->last_label = l->label_count;
    node->is_constant = is_constant_node(node);
    note_address(l, node);
    return node;
}

/* The innermost block that holds both ends repeats its statements between them, if need be. */
static void trace_goto(Lowering *l, Node *from) {
    Node *to = *map_slot(&l->labels, text_key(name_of(from->children[0]->cursor)));
    from->target = to->first_label;
    for (;;) {
        from->is_left = to->is_entered = true;
        if (from->parent == to->parent && to->parent->kind == CXCursor_CompoundStmt)
            break;
        int deeper = from->depth - to->depth;
        from = deeper >= 0 ? from->parent : from;
        to = deeper <= 0 ? to->parent : to;
    }
    if (to->index <= from->index)
        to->loop_end = MAX(to->loop_end, from->index + 1);
}

static void trace_jump(Lowering *l, Node *jump) {
    if (jump->kind == CXCursor_GotoStmt) {
        trace_goto(l, jump);
        return;
    }
    for (Node *node = jump; node; node = node->parent) {
        if (jump->kind == CXCursor_ContinueStmt && is_loop(node)) {
            node->has_continue = true;
            return;
        }
        if (jump->kind == CXCursor_BreakStmt &&
            (is_loop(node) || node->kind == CXCursor_SwitchStmt)) {
            node->has_break = true;
            return;
        }
        node->is_left = true;
    }
}

Node *tree_of(Lowering *l, CXCursor cursor) {
    Node *root = node_of(l, cursor, NULL, 0);
    for (int i = 0; i < l->jumps.count; i++)
        trace_jump(l, l->jumps.items[i]);
    return root;
}

static const char *past_token(const char *at) {
    if (*at != '"' && *at != '\'')
        return at + MAX(strspn(at, NAME_CHARACTERS), 1);
    const char *end = at + 1;
    while (*end && *end != *at)
        end += *end == '\\' ? 2 : 1;
    return *end ? end + 1 : end;
}

/* The pieces of a list in brackets, which `at` is just inside. */
static Words split_list(const char *at, char separator) {
    Words pieces = {0};
    const char *start = at;
    for (int depth = 1; *at && depth; at = past_token(at)) {
        depth += (strchr("([{", *at) != NULL) - (strchr(")]}", *at) != NULL);
        if (depth == 0 || (depth == 1 && *at == separator)) {
            start += strspn(start, " \n");
            PUSH(pieces, format_text("%.*s", (int)(at - start), start));
            start = at + 1;
        }
    }
    return pieces;
}

/* The text after the `ordinal`th opening, in the definition with its macros expanded. */
static const char *printed_part(Lowering *l, Words *found, const char *opening, int total,
                                int ordinal) {
    if (!found->count)
        for (const char *at = printed(l->symbol->definition->cursor, true); *at;
             at = past_token(at))
            if (starts_with(at, opening))
                PUSH(*found, at + strlen(opening));
    if (found->count != total)
        give_up(l, "libclang does not show the parts of this construct; move it out of the "
                   "expression or type that holds it");
    return found->items[ordinal];
}

void for_parts(Lowering *l, const Node *loop, Node *parts[3]) {
    Words header = {0};
    if (loop->count == 2 || loop->count == 3)
        header =
            split_list(printed_part(l, &l->for_headers, "for (", l->for_count, loop->ordinal), ';');
    int next = 0;
    for (int i = 0; i < 3; i++) {
        bool is_present = header.count == 3 ? *header.items[i] : loop->count == 4;
        parts[i] = is_present && next < loop->count ? loop->children[next++] : NULL;
    }
    if (next != loop->count - 1)
        give_up(l, "libclang does not show the parts of this loop; write it with while");
}

static bool names_type(Lowering *l, const char *name, CXType type) {
    type = clang_getUnqualifiedType(clang_getCanonicalType(type));
    if (same_text(name, take_string(clang_getTypeSpelling(type))))
        return true;
    size_t length = strlen(name);
    int stars = 0;
    for (; length && strchr("* ", name[length - 1]); length--)
        stars += name[length - 1] == '*';
    bool is_const = starts_with(name, "const ");
    name = format_text("%.*s", (int)length, name) + (is_const ? strlen("const ") : 0);
    if (starts_with(name, "_Complex "))
        return false;
    const CType *named = program_type(l->program, name);
    if (!named)
        give_up(l,
                "cannot tell which branch _Generic takes; give the type %s a typedef at file "
                "scope",
                name);
    named = is_const ? c_qualified(named, true, false) : named;
    for (; stars; stars--)
        named = c_pointer(named);
    return named == type_from(l->unit, type);
}

static Node *generic_choice(Lowering *l, const Node *node) {
    CXType result = clang_getCursorType(node->cursor);
    int matches = 0, chosen = 0;
    for (int i = 1; i < node->count; i++)
        if (clang_equalTypes(result, clang_getCursorType(node->children[i]->cursor)))
            matches++, chosen = i;
    if (matches == 1)
        return node->children[chosen];
    Words parts = split_list(
        printed_part(l, &l->generics, "_Generic(", l->generic_count, node->ordinal), ',');
    if (parts.count != node->count)
        give_up(l, "cannot tell which branch _Generic takes; write that branch instead");
    for (int i = 1; i < parts.count; i++) {
        const char *name = format_text("%.*s", (int)strcspn(parts.items[i], ":"), parts.items[i]);
        if (same_text(name, "default"))
            chosen = i;
        else if (names_type(l, name, clang_getCursorType(node->children[0]->cursor)))
            return node->children[i];
    }
    return node->children[chosen];
}

Node *unwrapped(Lowering *l, Node *node) {
    for (;;) {
        bool is_choice = node->kind == CXCursor_UnexposedExpr && node->count == 3 &&
                         node->children[0]->is_constant &&
                         clang_isExpression(node->children[1]->kind) &&
                         type_of(l, node->children[0])->kind == C_INTEGER;
        if (node->kind == CXCursor_ParenExpr ||
            (node->kind == CXCursor_UnaryOperator &&
             clang_getCursorUnaryOperatorKind(node->cursor) == CXUnaryOperator_Extension))
            node = node->children[0];
        else if (node->kind == CXCursor_GenericSelectionExpr)
            node = generic_choice(l, node);
        else if (is_choice)
            node = node->children[is_zero(lower_value(l, node->children[0]).re) ? 2 : 1];
        else
            return node;
    }
}
