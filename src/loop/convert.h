/* Arrays' casts, loads and stores, as IR that vectorises. */
#ifndef COTAN_LOOP_CONVERT_H
#define COTAN_LOOP_CONVERT_H

#include "loop/ir.h"

/* An array's cast: defined for every value. A float saturates, and NaN becomes 0. */
IrInst *ir_cast(IrFunction *function, IrInst *value, ct_dtype dtype);

/* As ir_load and ir_store, for any dtype: a bool lies in memory as a byte. */
IrInst *ir_load_element(IrFunction *function, IrType type, IrInst *object, IrInst *offset);
void ir_store_element(IrFunction *function, IrInst *object, IrInst *offset, IrInst *value);

#endif
