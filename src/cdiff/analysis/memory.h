/* The analysis's picture of memory. */
#ifndef COTAN_CDIFF_ANALYSIS_MEMORY_H
#define COTAN_CDIFF_ANALYSIS_MEMORY_H

#include "cdiff/analysis/analysis.h"

/* Adds to facts that the analysis keeps, and notes whether they grew. */
void learn(Analysis *a, Facts *facts, Facts more);
Facts joined(Facts facts, Facts more);

Region *new_region(Analysis *a, int kind, const char *name, const CType *type);
Facts pointer_to(Analysis *a, Region *region);
/* The places that an IR_FIELD, an IR_OFFSET or a cast leads to. */
Facts moved_pointer(Analysis *a, const IrInst *inst, const Facts *pointer);

Cell *cell_of(Region *region, int64_t key);
Facts contents(const Analysis *a, Place place);
void deposit(Analysis *a, Place place, Facts facts, CKind kind);

Facts analyse_load(Analysis *a, const Context *context, const IrInst *load);
void analyse_copy(Analysis *a, const Context *context, const IrInst *copy);

/* caller.c: memory from outside the call. */
Region *opaque_region(Analysis *a, const char *name);
Region *function_region(Analysis *a, Symbol *function, bool is_bound);
Facts parameter_facts(Analysis *a, const char *name, const CType *type);
/* What a global holds on entry, where more than its initializer may have put it there. */
void fill_global(Analysis *a, Region *region);
bool is_marked(const Analysis *a, const char *root);

/* flow.c */
Context *new_context(Analysis *a, Symbol *function, IrLocation site, bool is_frozen);
void solve(Analysis *a, Context *const *roots, int count);
/* Whether a call has no body to follow, and no known behaviour. */
bool is_unknown_call(const Analysis *a, const Context *context, const IrInst *call);

/* check.c */
void check_program(Analysis *a);

#endif
