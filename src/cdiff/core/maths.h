/* Between the rule table and ordinary C: the names of its ops in libm, and their partials. */
#ifndef COTAN_CDIFF_CORE_MATHS_H
#define COTAN_CDIFF_CORE_MATHS_H

#include "cdiff/core/build.h"

/* The name of the op's function of doubles, in libm or the output's runtime; or NULL. */
const char *op_function(ScalarOp op);
/* The op that a function of that name computes, or OP_COUNT. */
ScalarOp op_of_function(const char *name);
/* Whether <complex.h> has the op, under its name with a c in front. */
bool op_is_holomorphic(ScalarOp op);

typedef struct {
    IrInst *re, *im; /* a real number has no `im` */
} Complex;

/* Arithmetic, and any op that is holomorphic. A unary op ignores `w`. */
Complex build_complex_op(IrFunction *f, ScalarOp op, Complex z, Complex w);
/* The op, or its formula if C has no function or operator for it. */
IrInst *build_math(IrFunction *f, ScalarOp op, IrInst *const *operands);

/* Whether a derivative passes between an instruction and that operand, by arithmetic. */
bool has_partial(const IrInst *inst, int operand);
/* `change` times that partial of `inst`, at these values of its operands and its result. */
IrInst *times_partial(IrFunction *f, const IrInst *inst, int operand, IrInst *const *operands,
                      IrInst *result, IrInst *change);
IrInst *add_tangents(IrFunction *f, IrInst *a, IrInst *b);

#endif
