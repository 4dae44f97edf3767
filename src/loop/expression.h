/* C text for the IR's types, values and instructions. What the text needs is declared in the file
 * on first use. Vectors are GNU C's. */
#ifndef COTAN_LOOP_EXPRESSION_H
#define COTAN_LOOP_EXPRESSION_H

#include "loop/emit.h"

typedef struct {
    CFile *file;
    const IrFunction *function;
} Emitter;

/* True the first time for each name. */
bool c_needs_declaring(const Emitter *emitter, const char *name);
const char *c_type(const Emitter *emitter, IrType type);
/* A variable's name, or a constant. */
const char *c_value(const Emitter *emitter, const IrInst *inst);
/* For any instruction but a construct or a jump. */
const char *c_expression(const Emitter *emitter, const IrInst *inst);
/* A function that converts vectors better than the compiler would, or NULL. */
const char *c_widening(const Emitter *emitter, IrType from, IrType to);
/* For an IR_APPLY that is no C operator. */
const char *c_math_call(const Emitter *emitter, const IrInst *inst);

#endif
