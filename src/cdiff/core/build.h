/* Builds the loop IR with C's types.
 *
 * Code is first built with variables, and with constructs that own no merge values. ir_promote then
 * turns it into SSA. Nothing jumps: each region runs to its end, where a loop decides whether to
 * repeat. A wide value has a lane for each direction; one that is not stands for all lanes. */
#ifndef COTAN_CDIFF_CORE_BUILD_H
#define COTAN_CDIFF_CORE_BUILD_H

#include "cdiff/core/symbol.h"

enum { ANY_WIDTH = -1 };

typedef struct Variable {
    const char *name;
    const CType *type;
    int lanes;
    IrInst *value; /* these two are ir_promote's */
    const void *mark;
} Variable;

typedef VECTOR(IrInst *) Insts;

static inline bool is_wide(const IrInst *inst) { return inst->type.lanes != 1; }
static inline bool is_real(const IrInst *inst) { return inst->c_type->kind == C_REAL; }
static inline bool is_pointer(const IrInst *inst) { return inst->c_type->kind == C_POINTER; }
static inline bool is_constant(const IrInst *inst) {
    return inst->opcode == IR_CONSTANT && !inst->name;
}
static inline bool is_zero(const IrInst *inst) {
    return is_constant(inst) && inst->constant.i64 == 0;
}
static inline bool is_cast(const IrInst *inst) {
    return inst->opcode == IR_APPLY && inst->op == OP_CAST;
}
/* What the end of a construct's region gives to its merge value. */
static inline IrInst *merged_from(const IrInst *merge, int region) {
    return merge->target->regions[region].last->operands[merge->position];
}
static inline IrInst *repeat_condition(const IrInst *loop) {
    return loop->regions[0].last->operands[loop->merge_count];
}

/* An instruction that is as wide as its widest operand. */
IrInst *build(IrFunction *f, IrOpcode opcode, const CType *type, int count,
              IrInst *const *operands);
/* A constant, a parameter or a merge value. */
IrInst *build_outside(IrFunction *f, IrOpcode opcode, const CType *type, int lanes);
/* The same instruction on other operands. */
IrInst *build_like(IrFunction *f, const IrInst *inst, IrInst *const *operands);
IrInst *build_parameter(IrFunction *f, const char *name, const CType *type, int lanes);

/* Every floating constant is held as a double. */
IrInst *build_real(IrFunction *f, const CType *type, double value);
IrInst *build_integer(IrFunction *f, const CType *type, int64_t value);
IrInst *build_zero(IrFunction *f, const CType *type);
/* The operands must have one type, apart from a shift's. `b` is NULL for a unary op. */
IrInst *build_op(IrFunction *f, ScalarOp op, IrInst *a, IrInst *b);
IrInst *build_op_with(IrFunction *f, ScalarOp op, IrInst *a, int64_t number);
IrInst *build_select(IrFunction *f, IrInst *condition, IrInst *a, IrInst *b);
IrInst *build_cast(IrFunction *f, IrInst *value, const CType *type);

IrInst *build_local(IrFunction *f, const char *name, const CType *type, IrInst *count);
IrInst *build_address(IrFunction *f, Symbol *symbol);
IrInst *build_field(IrFunction *f, IrInst *pointer, const CField *field);
IrInst *build_offset(IrFunction *f, IrInst *pointer, IrInst *count);
IrInst *build_load(IrFunction *f, IrInst *pointer);
IrInst *build_store(IrFunction *f, IrInst *pointer, IrInst *value);
IrInst *build_copy(IrFunction *f, IrInst *to, IrInst *from, IrInst *bytes);
IrInst *build_clear(IrFunction *f, IrInst *to, IrInst *bytes);
IrInst *build_call(IrFunction *f, Symbol *callee, const CType *result, int count,
                   IrInst *const *arguments);
/* A function of the C library or the output's runtime, which the header declares, if any. */
Symbol *library_function(const char *name, const char *header, Role role);

Variable *new_variable(const char *name, const CType *type, int lanes);
IrInst *build_get(IrFunction *f, Variable *variable);
void build_set(IrFunction *f, Variable *variable, IrInst *value);
/* Sets a variable that is not used after the current region. */
void build_declare(IrFunction *f, Variable *variable, IrInst *value);

/* An open construct. The cursor is inside it until build_end. */
typedef struct {
    IrInst *inst;
    IrRegion *outside;
} Nest;

Nest build_if(IrFunction *f, IrInst *condition);
void build_else(IrFunction *f, Nest branch);
Nest build_loop(IrFunction *f);
/* Anywhere in the loop's own region: once that has run to its end, it repeats if this is true. */
void build_repeat(IrFunction *f, Nest loop, IrInst *condition);
void build_end(IrFunction *f, Nest nest);
/* Moves `front` to the start of `region`. */
void prepend_region(IrRegion *region, IrRegion front);

/* Replaces variables by SSA values, and folds what is constant. */
void ir_promote(IrFunction *f);
/* Removes what no effect depends on, merge values and pushes too, and counts uses. If the pushes
 * for its pops are in another function, that one must be pruned afterwards. */
void ir_prune(IrFunction *f, bool holds_pushes);

#endif
