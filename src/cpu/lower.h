#ifndef COTAN_CPU_LOWER_H
#define COTAN_CPU_LOWER_H

#include "cpu/nest.h"
#include "loop/ir.h"

/* The nest as a NestCode, vectorised and ready to emit. */
IrFunction *lower_nest(const Nest *nest, const Target *target, bool is_hot);
/* An elementwise op, OP_CAST included, that gives `dtype`. */
IrInst *lower_op(IrFunction *function, ScalarOp op, ct_dtype dtype, IrInst *const *operands);

#endif
