/* Writes the loop IR as C. The text includes no header, which would cost more than compiling it. */
#ifndef COTAN_LOOP_EMIT_H
#define COTAN_LOOP_EMIT_H

#include "base/key.h"
#include "base/text.h"
#include "loop/ir.h"

/* Zeroed, it is empty. */
typedef struct {
    Text declarations, functions;
    Table declared;
} CFile;

/* What the text must be compiled with, beside its target's flags; ends in NULL. */
extern const char *const emitted_c_flags[];

/* The function must have been through ir_finish. */
void emit_function(CFile *file, const IrFunction *function, const char *name, bool exported);
const char *c_file_text(const CFile *file);

#endif
