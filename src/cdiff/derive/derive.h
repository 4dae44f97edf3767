/* Builds the derivative of an analysed function, and writes it out. */
#ifndef COTAN_CDIFF_DERIVE_DERIVE_H
#define COTAN_CDIFF_DERIVE_DERIVE_H

#include "cdiff/analysis/analysis.h"
#include "cdiff/output/output.h"

/* The result takes the tape, then each parameter followed by its shadow if it has one, then the
 * shadow of a floating result. Shadows are wide. Those of floating parameters in reverse mode, and
 * of the result in forward mode, are pointers. `lanes` is the width or ANY_WIDTH. */
Symbol *derive(Analysis *analysis, Output *output, int lanes, const char *name);

#endif
