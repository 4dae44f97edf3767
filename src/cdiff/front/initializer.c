/* Initializers. libclang shows them as written: designators unresolved and braces left out. */
#include "cdiff/front/lower.h"

/* An aggregate, and its next member. */
typedef struct {
    Lvalue whole;
    int64_t index;
} Level;

typedef struct {
    Lowering *l;
    VECTOR(Level) levels;
    int64_t bytes_set; /* or -1, if a part may have been set twice */
} Filling;

static bool is_static(const Lowering *l) { return l->symbol->kind == SYMBOL_OBJECT; }

static bool is_full(Level *level) {
    const CType *type = level->whole.type;
    if (type->kind == C_ARRAY)
        return type->length >= 0 && level->index >= type->length;
    while (level->index < type->record->fields.count &&
           !*type->record->fields.items[level->index].name)
        level->index++;
    return level->index >= type->record->fields.count;
}

static void advance(Level *level) {
    const CType *type = level->whole.type;
    bool is_union = type->kind == C_RECORD && type->record->is_union;
    level->index = is_union ? type->record->fields.count : level->index + 1;
}

static Level *innermost(Filling *filling) {
    return &filling->levels.items[filling->levels.count - 1];
}

static Lvalue next_member(Filling *filling) {
    const Level *level = innermost(filling);
    const CType *type = level->whole.type;
    IrFunction *f = filling->l->f;
    if (type->kind == C_RECORD)
        return member(filling->l, level->whole, &type->record->fields.items[level->index]);
    IrInst *first = build_cast(f, level->whole.address, c_pointer(type->inner));
    return (Lvalue){NULL, build_offset(f, first, build_integer(f, &c_long, level->index)),
                    type->inner};
}

static void descend(Filling *filling) {
    Lvalue inner = next_member(filling);
    PUSH(filling->levels, (Level){inner, 0});
}

static bool is_range(Lowering *l, const Node *designated) {
    Words tokens = tokens_of(l->unit, clang_getCursorExtent(designated->cursor));
    for (int i = 0; i < tokens.count && !same_text(tokens.items[i], "="); i++)
        if (same_text(tokens.items[i], "..."))
            return true;
    return false;
}

static void follow_designators(Filling *filling, const Node *designated) {
    Lowering *l = filling->l;
    filling->levels.count = 1;
    filling->bytes_set = -1;
    if (designated->count > 2 && is_range(l, designated))
        give_up(l, "a range in an initializer is not supported; list its elements");
    bool is_first = true;
    for (int i = 0; i < designated->count - 1; i++) {
        Node *designator = designated->children[i];
        const char *name =
            designator->kind == CXCursor_MemberRef ? name_of(designator->cursor) : NULL;
        if (name && !is_identifier(name))
            continue;
        if (!is_first)
            descend(filling);
        is_first = false;
        const CField *path[DEEPEST_MEMBER];
        int depth = name ? c_member_path(innermost(filling)->whole.type, name, path) : 0;
        if (name ? !depth : innermost(filling)->whole.type->kind != C_ARRAY)
            give_up(l, "cannot follow this designator; write the initializer without it");
        if (!name)
            innermost(filling)->index = lower_value(l, designator).re->constant.i64;
        for (int k = 0; k < depth; k++) {
            if (k)
                descend(filling);
            Level *level = innermost(filling);
            level->index = path[k] - level->whole.type->record->fields.items;
        }
    }
}

static Node *string_for(Lowering *l, const CType *type, Node *node) {
    if (type->kind != C_ARRAY || type->inner->kind != C_INTEGER)
        return NULL;
    node = unwrapped(l, node);
    if (node->kind == CXCursor_InitListExpr && node->count == 1)
        node = node->children[0];
    return node->kind == CXCursor_StringLiteral ? node : NULL;
}

static bool fills(Lowering *l, const CType *type, Node *node) {
    if (type->kind < C_ARRAY || c_complex_part(type) || node->kind == CXCursor_InitListExpr)
        return true;
    return type->kind == C_ARRAY ? string_for(l, type, node) != NULL
                                 : type_of(l, node)->record == type->record;
}

/* In characters. The literal's own type has been stretched to that of its array. */
static int64_t spelled_length(const char *literal) {
    int64_t length = 0;
    for (const char *at = strchr(literal, '"'); *at; at++) {
        length += *at != '"';
        if (*at != '\\')
            continue;
        at++;
        at += *at == 'x'   ? strspn(at + 1, "0123456789ABCDEF")
              : *at == 'u' ? 4
              : *at == 'U' ? 8
                           : 2 * (size_t)(*at >= '0' && *at <= '7');
    }
    return length;
}

static int64_t initialize(Lowering *l, Lvalue target, Node *node);

static int64_t initialize_members(Lowering *l, Lvalue target, const Node *list) {
    Filling filling = {.l = l};
    PUSH(filling.levels, (Level){target, 0});
    for (int i = 0; i < list->count; i++) {
        Node *item = list->children[i];
        if (item->kind == CXCursor_UnexposedExpr && item->count > 1 &&
            type_of(l, item)->kind == C_VOID) {
            follow_designators(&filling, item);
            item = last_child(item);
        }
        Lvalue part;
        for (;;) {
            if (!is_full(innermost(&filling))) {
                part = next_member(&filling);
                if (fills(l, part.type, item))
                    break;
                PUSH(filling.levels, (Level){part, 0});
            } else if (--filling.levels.count) {
                advance(innermost(&filling));
            } else {
                return -1;
            }
        }
        int64_t bytes = initialize(l, part, item);
        filling.bytes_set = bytes < 0 || filling.bytes_set < 0 ? -1 : filling.bytes_set + bytes;
        advance(innermost(&filling));
    }
    return filling.bytes_set;
}

/* Returns how many of its bytes were set, or -1 if that is not known. */
static int64_t initialize(Lowering *l, Lvalue target, Node *node) {
    const CType *type = target.type;
    Node *string = string_for(l, type, node);
    if (string) {
        Lvalue text = lower_lvalue(l, string);
        int64_t bytes = c_bytes(type->inner) * spelled_length(text.address->symbol->name);
        build_copy(l->f, target.address, text.address,
                   build_integer(l->f, &c_size, MIN(c_bytes(type), bytes)));
        return -1;
    }
    if (is_static(l) && unwrapped(l, node)->kind == CXCursor_CompoundLiteralExpr &&
        type->kind == C_RECORD)
        return initialize(l, target, last_child(unwrapped(l, node)));
    if (node->kind != CXCursor_InitListExpr) {
        IrInst *known = is_static(l) && type->kind <= C_REAL ? evaluated(l, node) : NULL;
        store(l, target, known ? scalar(known) : lower_value(l, node));
        bool is_bits = target.address && target.address->opcode == IR_FIELD &&
                       target.address->field->bit_width >= 0;
        return is_bits ? -1 : c_bytes(type);
    }
    if (type->kind >= C_ARRAY && !(c_complex_part(type) && node->count == 1))
        return initialize_members(l, target, node);
    if (node->count)
        return initialize(l, target, node->children[0]);
    store(l, target, scalar(build_zero(l->f, &c_int)));
    return c_bytes(type);
}

void lower_initializer(Lowering *l, Lvalue target, Node *node) {
    IrFunction *f = l->f;
    IrRegion *outside = f->cursor, stores = {0};
    f->cursor = &stores;
    bool is_whole = initialize(l, target, node) == c_bytes(target.type);
    f->cursor = outside;
    if (!is_whole && !is_static(l))
        build_clear(f, target.address, build_cast(f, lower_size(l, target.type), &c_size));
    prepend_region(&stores, *outside);
    *outside = stores;
}
