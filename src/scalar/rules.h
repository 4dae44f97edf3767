/* The table of scalar ops. Derivatives, precompiled kernels and generated code all come from it. */
#ifndef COTAN_SCALAR_RULES_H
#define COTAN_SCALAR_RULES_H

#include "base/dtype.h"

typedef enum {
#define RULE(id, ...) OP_##id,
#include "scalar/rules.def"
    OP_COUNT
} ScalarOp;

enum { MOST_OPERANDS = 3 };

typedef enum { RESULT_SAME, RESULT_BOOL, RESULT_INTEGER, RESULT_FLOAT } ResultKind;

typedef struct {
    const char *name;
    int arity;
    unsigned kinds; /* the DtypeKinds of arrays that it has kernels for */
    ResultKind result;
    int cost; /* in vector instructions; 0 means 1 */

    /* The value, from the first of these that is given and applies. */
    const char *on_bool, *on_signed, *on_unsigned;
    const char *formula;
    const char *source; /* the body of a C function of doubles, which may call itself as `self` */
    const char *libm;   /* the name of the double function */
    const char *infix;  /* a C operator, a prefix if the arity is 1 */

    const char *partials[MOST_OPERANDS];
} ScalarRule;

extern const ScalarRule scalar_rules[OP_COUNT];

/* The operands share one dtype, apart from OP_WHERE's condition. This is one that has it. */
static inline int typed_operand(ScalarOp op) { return op == OP_WHERE ? 1 : 0; }
static inline int op_cost(ScalarOp op) { return scalar_rules[op].cost ? scalar_rules[op].cost : 1; }
ct_dtype op_result(ScalarOp op, ct_dtype operands);

/* Whether `op` may reduce in any order, and the value that such a reduction starts from. */
bool op_reduces(ScalarOp op);
Element op_identity(ScalarOp op, ct_dtype dtype);

#endif
