/* Passes over the loop IR. */
#ifndef COTAN_LOOP_PASSES_H
#define COTAN_LOOP_PASSES_H

#include "loop/ir.h"

/* Applies replacements, removes what has no use and no effect, and counts uses. */
void ir_sweep(IrFunction *function);
/* Replaces ops by their formulas, down to what the target does in one instruction or call.
 * `before_vectors` spares what the vectoriser must recognise, or what vectors do better. */
void ir_expand(IrFunction *function, bool before_vectors);
/* Computes each pure value once in the regions where it is visible. */
void ir_share(IrFunction *function);
/* Turns a sum into an FMA where its product has no other use. The C compiler is told not to, so
 * that the same IR always rounds the same way. */
void ir_contract(IrFunction *function);
/* Runs the iterations of each innermost independent loop in the lanes of vectors. A loop that
 * does something with no vector form stays as it is. */
void ir_vectorize(IrFunction *function);
/* Expands, shares and contracts: what every function needs before it is written as C. */
void ir_finish(IrFunction *function);

#endif
