/* Statements, with every jump turned into a value of the jump variable. */
#include "cdiff/front/lower.h"

enum { NO_JUMP = 0, BREAK = -1, CONTINUE = -2, RETURN = -3 };

static void set_jump(Lowering *l, int code) {
    build_set(l->f, l->jump, build_integer(l->f, &c_int, code));
}

static IrInst *jump_is(Lowering *l, ScalarOp op, int code) {
    return build_op_with(l->f, op, build_get(l->f, l->jump), code);
}

static IrInst *jump_is_within(Lowering *l, const Node *first, const Node *last) {
    if (first->first_label == last->last_label)
        return jump_is(l, OP_EQUAL, first->first_label);
    return build_op(l->f, OP_AND, jump_is(l, OP_GREATER_EQUAL, first->first_label),
                    jump_is(l, OP_LESS_EQUAL, last->last_label));
}

static void land(Lowering *l, int code) {
    IrFunction *f = l->f;
    build_set(
        f, l->jump,
        build_select(f, jump_is(l, OP_EQUAL, code), build_zero(f, &c_int), build_get(f, l->jump)));
}

static Node *past_labels(Lowering *l, Node *node) {
    while (node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt ||
           node->kind == CXCursor_DefaultStmt) {
        if (node->is_entered)
            land(l, node->first_label);
        node = last_child(node);
    }
    return node;
}

static bool declares_variable_array(Lowering *l, const Node *node) {
    for (int i = 0; node->kind == CXCursor_DeclStmt && i < node->count; i++)
        if (node->children[i]->kind == CXCursor_VarDecl &&
            c_is_variable_array(type_of(l, node->children[i])))
            return true;
    return false;
}

static void lower_sequence(Lowering *l, Node **nodes, int count, bool may_be_jumping);

/* The statements that backward jumps span. Returns how many those are. */
static int lower_repeated(Lowering *l, Node **nodes, int count) {
    int length = 1;
    for (int i = 0; i < length; i++) {
        length = MAX(length, nodes[i]->loop_end - nodes[0]->index);
        length = declares_variable_array(l, nodes[i]) ? count : MIN(length, count);
        nodes[i]->loop_end = 0;
    }
    Nest loop = build_loop(l->f);
    lower_sequence(l, nodes, length, true);
    build_repeat(l->f, loop, jump_is_within(l, nodes[0], nodes[length - 1]));
    build_end(l->f, loop);
    return length;
}

static void lower_sequence(Lowering *l, Node **nodes, int count, bool may_be_jumping) {
    IrRegion *outside = l->f->cursor;
    for (int i = 0; i < count; i++) {
        if (nodes[i]->is_entered) {
            l->f->cursor = outside;
            may_be_jumping = true;
        }
        if (nodes[i]->loop_end) {
            i += lower_repeated(l, nodes + i, count - i) - 1;
            continue;
        }
        Node *node = past_labels(l, nodes[i]);
        if (may_be_jumping) {
            IrInst *runs = jump_is(l, OP_EQUAL, NO_JUMP);
            build_if(l->f, node->is_entered
                               ? build_op(l->f, OP_OR, runs, jump_is_within(l, node, node))
                               : runs);
        }
        lower_statement(l, node);
        /* The array lasts as long as its region, and nothing may jump into its scope. */
        if (declares_variable_array(l, node)) {
            lower_sequence(l, nodes + i + 1, count - i - 1, false);
            break;
        }
        may_be_jumping = node->is_left;
        if (node->is_left)
            l->f->cursor = outside;
    }
    l->f->cursor = outside;
}

static IrInst *lower_condition(Lowering *l, Node *condition) {
    return condition ? truth(l, lower_value(l, condition)) : build_integer(l->f, &c_bool, true);
}

/* During a jump the condition is not evaluated, and holds only if the jump is into `inside`. */
static IrInst *condition_unless_jumping(Lowering *l, Node *condition, const Node *inside) {
    IrFunction *f = l->f;
    Variable *holds = new_variable(NULL, &c_bool, 1);
    build_declare(f, holds,
                  inside->is_entered ? jump_is_within(l, inside, inside) : build_zero(f, &c_bool));
    Nest running = build_if(f, jump_is(l, OP_EQUAL, NO_JUMP));
    build_set(f, holds, lower_condition(l, condition));
    build_end(f, running);
    return build_get(f, holds);
}

static void lower_if(Lowering *l, Node *node) {
    IrInst *condition = node->is_entered
                            ? condition_unless_jumping(l, node->children[0], node->children[1])
                            : lower_condition(l, node->children[0]);
    Nest branch = build_if(l->f, condition);
    if (!is_zero(condition))
        lower_statement(l, node->children[1]);
    build_else(l->f, branch);
    if (node->count == 3 && (!is_constant(condition) || is_zero(condition)))
        lower_statement(l, node->children[2]);
    build_end(l->f, branch);
}

static void lower_body(Lowering *l, const Node *loop, Node *body) {
    lower_statement(l, body);
    if (loop->has_continue)
        land(l, CONTINUE);
}

static void lower_do(Lowering *l, Node *node) {
    Node *body = node->children[0], *condition = node->children[1];
    IrInst *known = condition->is_constant ? evaluated(l, condition) : NULL;
    if (known && is_zero(known)) {
        lower_body(l, node, body);
        return;
    }
    Nest loop = build_loop(l->f);
    lower_body(l, node, body);
    build_repeat(l->f, loop,
                 node->is_left || node->has_break ? condition_unless_jumping(l, condition, body)
                                                  : lower_condition(l, condition));
    build_end(l->f, loop);
}

static void lower_while(Lowering *l, Node *node) {
    Node *parts[3] = {NULL, node->children[0], NULL}, *body = last_child(node);
    if (node->kind == CXCursor_ForStmt)
        for_parts(l, node, parts);
    if (parts[0])
        lower_sequence(l, parts, 1, node->is_entered);
    bool may_stop = node->is_left || node->has_break;
    Nest loop = build_loop(l->f);
    IrInst *runs = may_stop || node->is_entered ? condition_unless_jumping(l, parts[1], body)
                                                : lower_condition(l, parts[1]);
    build_repeat(l->f, loop, runs);
    build_if(l->f, runs);
    lower_body(l, node, body);
    if (parts[2])
        lower_sequence(l, parts + 2, 1, may_stop);
    build_end(l->f, loop);
}

static IrInst *case_matches(Lowering *l, const Node *label, IrInst *chosen) {
    IrInst *low = convert(l, lower_value(l, label->children[0]), chosen->c_type).re;
    if (label->count == 2)
        return build_op(l->f, OP_EQUAL, chosen, low);
    IrInst *high = convert(l, lower_value(l, label->children[1]), chosen->c_type).re;
    return build_op(l->f, OP_AND, build_op(l->f, OP_GREATER_EQUAL, chosen, low),
                    build_op(l->f, OP_LESS_EQUAL, chosen, high));
}

static void lower_switch(Lowering *l, Node *node) {
    IrFunction *f = l->f;
    Nest running = build_if(f, node->is_entered ? jump_is(l, OP_EQUAL, NO_JUMP)
                                                : build_integer(f, &c_bool, 1));
    IrInst *chosen = lower_value(l, node->children[0]).re, *code = build_integer(f, &c_int, BREAK);
    for (int i = 0; i < node->cases.count; i++)
        if (node->cases.items[i]->kind == CXCursor_DefaultStmt)
            code = build_integer(f, &c_int, node->cases.items[i]->first_label);
    for (int i = 0; i < node->cases.count; i++)
        if (node->cases.items[i]->kind == CXCursor_CaseStmt)
            code = build_select(f, case_matches(l, node->cases.items[i], chosen),
                                build_integer(f, &c_int, node->cases.items[i]->first_label), code);
    build_set(f, l->jump, code);
    build_end(f, running);
    Node *body = node->children[1];
    if (body->kind == CXCursor_CompoundStmt)
        lower_sequence(l, body->children, body->count, true);
    else
        lower_sequence(l, &body, 1, true);
    node->has_break = true;
}

static void lower_return(Lowering *l, Node *node) {
    if (node->count) {
        Value value = lower_value(l, node->children[0]);
        if (l->result || l->result_address)
            store(l, (Lvalue){l->result, l->result_address, l->symbol->type->inner}, value);
    }
    set_jump(l, RETURN);
}

void lower_statement(Lowering *l, Node *node) {
    node = past_labels(l, node);
    locate(l, node);
    switch (node->kind) {
    case CXCursor_CompoundStmt:
        lower_sequence(l, node->children, node->count, node->is_entered);
        break;
    case CXCursor_DeclStmt:
        for (int i = 0; i < node->count; i++)
            lower_declaration(l, node->children[i]);
        break;
    case CXCursor_IfStmt:
        lower_if(l, node);
        break;
    case CXCursor_DoStmt:
        lower_do(l, node);
        break;
    case CXCursor_WhileStmt:
    case CXCursor_ForStmt:
        lower_while(l, node);
        break;
    case CXCursor_SwitchStmt:
        lower_switch(l, node);
        break;
    case CXCursor_ReturnStmt:
        lower_return(l, node);
        break;
    case CXCursor_BreakStmt:
    case CXCursor_ContinueStmt:
        set_jump(l, node->kind == CXCursor_BreakStmt ? BREAK : CONTINUE);
        break;
    case CXCursor_GotoStmt:
        set_jump(l, node->target);
        break;
    case CXCursor_UnexposedStmt: /* a statement with attributes */
        if (node->count)
            lower_statement(l, last_child(node));
        break;
    case CXCursor_NullStmt:
        break;
    case CXCursor_GCCAsmStmt:
        give_up(l, "inline assembly cannot be differentiated; move it to a function in a file that "
                   "is not given, and use --rule or --constant on that");
    default:
        if (!clang_isExpression(node->kind))
            give_up(l, "a statement of the kind %s is not supported; write it in standard C",
                    take_string(clang_getCursorKindSpelling(node->kind)));
        lower_value(l, node);
    }
    if (node->has_break)
        land(l, BREAK);
}

Value lower_statement_expression(Lowering *l, Node *node) {
    Node *block = node->children[0];
    if (node->is_left)
        give_up(l, "a jump leaves this statement expression; write it as statements");
    if (type_of(l, node)->kind == C_VOID) {
        lower_statement(l, block);
        return (Value){.type = &c_void};
    }
    if (!clang_isExpression(last_child(block)->kind))
        give_up(l, "this statement expression ends in a label; end it in a plain expression");
    lower_sequence(l, block->children, block->count - 1, false);
    return lower_value(l, last_child(block));
}
