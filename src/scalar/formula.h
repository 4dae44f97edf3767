/* The small language of the rule table, and its expansion into any form of value.
 *
 * A formula is a C expression over a, b, c and y, after any number of `name = expression;`. It
 * calls rules by name, and `!` is bitwise. A literal, `inf` or `width` (in bits) takes the dtype of
 * the operand beside it, or else that of the rule's operands. */
#ifndef COTAN_SCALAR_FORMULA_H
#define COTAN_SCALAR_FORMULA_H

#include "scalar/rules.h"

#include <stdatomic.h>

enum { FORMULA_INPUTS = MOST_OPERANDS + 1, LONGEST_FORMULA = 96 };

typedef struct {
    enum { STEP_APPLY, STEP_LITERAL, STEP_WIDTH } kind;
    ScalarOp op;
    uint8_t operands[MOST_OPERANDS]; /* the inputs are numbered first, then the steps */
    double literal;
} FormulaStep;

typedef struct {
    int step_count, result;
    FormulaStep steps[];
} ParsedFormula;

/* Where a text's parsed form stays for the life of the process. */
typedef _Atomic(const ParsedFormula *) FormulaSlot;

/* Says what values are: graph nodes, instructions, numbers. */
typedef struct {
    void *(*apply)(void *context, ScalarOp op, void *const *operands);
    void *(*literal)(void *context, ct_dtype dtype, double value);
    ct_dtype (*dtype_of)(const void *value);
    void *context;
} Algebra;

const ParsedFormula *formula_parsed(FormulaSlot *slot, const char *text);
/* NULL where the value is a C operator or function, and where the partial is 0. */
const ParsedFormula *value_formula(ScalarOp op, ct_dtype dtype);
const ParsedFormula *partial_formula(ScalarOp op, int operand);

/* `inputs` holds a, b, c and y; those that the formula does not name may be NULL. */
void *formula_expand(const ParsedFormula *formula, const Algebra *algebra, ct_dtype dtype,
                     void *const *inputs);

#endif
