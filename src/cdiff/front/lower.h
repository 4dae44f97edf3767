/* From a definition's syntax to the IR.
 *
 * Every jump becomes an assignment to one variable. While that is not zero, statements are skipped,
 * and those that hold its target are entered. So any control flow is only branches and loops. */
#ifndef COTAN_CDIFF_FRONT_LOWER_H
#define COTAN_CDIFF_FRONT_LOWER_H

#include "cdiff/core/maths.h"
#include "cdiff/front/clang.h"

#include <setjmp.h>

typedef struct Node Node;

/* A cursor, with its children in reach and with what is known of its jumps. */
struct Node {
    CXCursor cursor;
    enum CXCursorKind kind;
    Node *parent, **children;
    int count, index, depth;
    int ordinal;                 /* among the `for`s, or the _Generics, of its function */
    int first_label, last_label; /* labels and cases are numbered in order; a label is the first */
    int target;                  /* of a goto */
    int loop_end;                /* one past the last sibling that jumps back to it, or 0 */
    bool is_entered, is_left;    /* by a jump from, or to, outside it */
    bool has_break, has_continue;
    bool is_constant;
    VECTOR(Node *) cases;
};

/* `re` is a scalar, or the address of a struct. The type keeps qualifiers and variable lengths. */
typedef struct {
    IrInst *re, *im;
    const CType *type;
} Value;

/* An lvalue: a variable, or memory. */
typedef struct {
    Variable *variable;
    IrInst *address;
    const CType *type;
} Lvalue;

typedef struct {
    Program *program;
    Unit *unit;
    Symbol *symbol;
    IrFunction *f;
    IrRegion storage; /* the locals of fixed size, which go before the body */
    Map locals, addressed, labels;
    VECTOR(Node *) jumps;
    int label_count, for_count, generic_count;
    Words for_headers, generics; /* as libclang prints them, once needed */
    Variable *jump, *result;
    IrInst *result_address;
    jmp_buf trap;
} Lowering;

/* These set the symbol's body, or its refusal. */
void lower_definition(Program *program, Symbol *symbol);
void lower_dispatcher(Program *program, Symbol *dispatcher);
/* Abandons the definition, at the current location. */
_Noreturn void give_up(Lowering *l, const char *format, ...) PRINTF_LIKE(2, 3);

/* tree.c */
Node *tree_of(Lowering *l, CXCursor cursor);
Node *last_child(const Node *node);
/* Through parentheses, _Generic and the like. */
Node *unwrapped(Lowering *l, Node *node);
/* The start, the condition and the step of a `for`, each of which may be NULL. */
void for_parts(Lowering *l, const Node *loop, Node *parts[3]);
const CType *type_of(Lowering *l, const Node *node);
void locate(Lowering *l, const Node *node);

/* statement.c */
void lower_statement(Lowering *l, Node *node);
Value lower_statement_expression(Lowering *l, Node *node);

/* declaration.c */
void lower_declaration(Lowering *l, Node *node);
/* The written type of a declaration or cast, its lengths taken from the children before `end`. */
const CType *lower_type(Lowering *l, const Node *node, CXType written, int end);
Lvalue new_storage(Lowering *l, const char *name, const CType *type);
IrInst *lower_size(Lowering *l, const CType *type);

/* initializer.c */
void lower_initializer(Lowering *l, Lvalue target, Node *node);

/* value.c */
Value scalar(IrInst *inst);
Value load(Lowering *l, Lvalue source);
/* Returns what was stored. */
Value store(Lowering *l, Lvalue target, Value value);
Value convert(Lowering *l, Value value, const CType *type);
IrInst *truth(Lowering *l, Value value);
Lvalue pointee(Value pointer);
Lvalue member(Lowering *l, Lvalue record, const CField *field);
Value arithmetic(Lowering *l, ScalarOp op, Value a, Value b);

/* A value that the branches of a construct each give. */
typedef struct {
    Variable *re, *im;
    const CType *type;
} Choice;

Choice choice_open(Lowering *l, const CType *type);
void choice_give(Lowering *l, Choice choice, Value value);
Value choice_take(Lowering *l, Choice choice);

/* expression.c */
Value lower_value(Lowering *l, Node *node);
Lvalue lower_lvalue(Lowering *l, Node *node);
/* What libclang computes for an expression of a real or integer type, or NULL. */
IrInst *evaluated(Lowering *l, const Node *node);

/* call.c and library.c */
typedef struct {
    Symbol *callee;
    const char *name; /* without __builtin_ */
    Value *arguments;
    int count;
    const CType *result;
} Call;

Value lower_call(Lowering *l, Node *node);
/* An IR_CALL of the callee as it is declared. */
Value plain_call(Lowering *l, const Call *call);
/* False unless the callee is one of the C library's functions that we know. */
bool lower_library_call(Lowering *l, const Call *call, Value *result);

#endif
