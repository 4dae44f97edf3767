/* Prints one function.
 *
 * A run is a stretch of instructions with no construct in it. Its scalar statements come first, and
 * then one loop over the lanes with all its wide ones; these touch only shadows, so the order is
 * free. A wide value is an array only if it is used outside its run. */
#ifndef COTAN_CDIFF_OUTPUT_PRINTER_H
#define COTAN_CDIFF_OUTPUT_PRINTER_H

#include "cdiff/output/output.h"

typedef struct {
    const char *name;
    const IrInst *alias;     /* it is printed as this */
    const IrInst *statement; /* where it is evaluated; at first, its last user */
    int uses, run, epoch, depth;
    bool is_folded, is_array;
} Printing;

typedef struct {
    Output *out;
    const Symbol *function;
    Printing *values; /* by id */
    Map names;
    Text body, lanes; /* `lanes` is the body of the pending loop */
    int depth, line, width, runs, epoch, temporaries;
    bool folds_all;
} Printer;

static inline Printing *printing(const Printer *p, const IrInst *inst) {
    return &p->values[inst->id];
}
static inline const char *type_text(const Printer *p, const CType *type) {
    return declaration(&p->out->types, type, "");
}

/* Of a value that has a variable. */
const char *variable_name(Printer *p, const IrInst *inst);
/* An operand: its variable, or its expression. */
const char *value_text(Printer *p, const IrInst *inst);
/* What the instruction computes or does, without a semicolon. */
const char *expression_text(Printer *p, const IrInst *inst);

#endif
