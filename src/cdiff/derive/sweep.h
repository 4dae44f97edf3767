/* The two sweeps over a function.
 *
 * The first copies the primal and keeps shadow pointers beside it. In forward mode it also computes
 * tangents; in reverse mode it records, and the second sweep then runs backward. That one never
 * writes primal memory. */
#ifndef COTAN_CDIFF_DERIVE_SWEEP_H
#define COTAN_CDIFF_DERIVE_SWEEP_H

#include "cdiff/core/maths.h"
#include "cdiff/derive/derive.h"

typedef struct {
    Analysis *a;
    Output *output;
    int lanes;
    Map global_shadows;
    Symbols cleared; /* the shadows of globals that start at zero */
} Deriver;

/* A parameter's value or shadow, which the caller passes again to the reverse half. */
typedef struct {
    int position;
    bool is_shadow;
} Wanted;

typedef struct Derived {
    Symbol *first, *reverse; /* `reverse` is NULL if there is nothing to do */
    VECTOR(Wanted) wanted;
} Derived;

/* One of the primal's regions. */
typedef struct {
    IrRegion *copy;
    int depth;
    const IrInst *owner;
    /* Of its reverse: what fetches values before the rest runs, and the pushes that this needs. */
    IrRegion prologue;
    Insts pushes;
    IrInst *iteration, *is_last;
} Scope;

/* What the sweeps know of each of the primal's values. */
typedef struct {
    IrInst *primal, *shadow; /* of a loop, `primal` is its number of iterations */
    IrInst *recalled[2];     /* the same two, in the reverse sweep */
    Variable *carried[2];    /* the same two, of a merge value */
    Variable *adjoint, *carried_adjoint;
    Scope *scope, *inner[2];
    IrInst *kept; /* of a realloc: the bytes that it copies */
} Entry;

typedef struct {
    Deriver *d;
    Context *context;
    IrFunction *f, *first; /* the one being built, and the one with the first sweep */
    Entry *entries;        /* by id */
    Scope *top;
    bool is_reversing;
    Insts large_shadows; /* of locals in forward mode, to free on return */
} Sweep;

static inline bool is_forward(const Sweep *s) { return !s->d->a->is_reverse; }
static inline bool is_root(const Sweep *s) { return s->context == s->d->a->root; }
static inline Summary targets_of(const Sweep *s, const IrInst *pointer, CKind kind) {
    return summary_of(s->d->a, facts_of(s->context, pointer), kind);
}
/* Whether the first sweep keeps a shadow or a tangent for it. */
static inline bool is_doubled(const Deriver *d, const Facts *facts, const CType *type) {
    return type->kind == C_POINTER ? any_has_shadow(d->a, facts)
                                   : type->kind == C_REAL && facts->is_active && !d->a->is_reverse;
}
static inline const char *shadow_name(const char *name) {
    return name ? format_text("d_%s", name) : NULL;
}

/* derive.c */
const Derived *derived_for(Deriver *d, Context *context);

/* first.c */
void copy_region(Sweep *s, const IrRegion *region, Scope *scope);
/* In either sweep. A value without a shadow has zero. */
IrInst *primal_of(Sweep *s, const IrInst *inst);
IrInst *shadow_of(Sweep *s, const IrInst *inst);
IrInst *wide_local(Sweep *s, const char *name, const CType *type, IrInst *count);
IrInst *as_wide(Sweep *s, IrInst *value);

/* shadow.c */
IrInst *call_runtime(Sweep *s, const char *name, const CType *result, int count,
                     IrInst *const *arguments);
IrInst *message(Sweep *s, const IrInst *at, const char *text);
/* The shadow of a pointer that is computed from others: a field, an offset, a cast or a choice. */
IrInst *follow_pointer(Sweep *s, const IrInst *inst);
IrInst *offset_shadow(Sweep *s, const IrInst *pointer, IrInst *shadow, IrInst *count);
Symbol *shadow_symbol(Deriver *d, Symbol *global, IrLocation location);
IrInst *global_shadow(Sweep *s, const IrInst *address);
IrInst *local_shadow(Sweep *s, const IrInst *local);
IrInst *load_shadow(Sweep *s, const IrInst *load);
IrInst *shadow_load(Sweep *s, IrInst *address, bool is_nullable);
void shadow_store(Sweep *s, IrInst *address, IrInst *value, bool is_nullable);
void stop_if_stale(Sweep *s, const IrInst *store);
/* These do their part in either sweep. */
void sweep_store(Sweep *s, const IrInst *store);
void sweep_heap_call(Sweep *s, const IrInst *call);

/* bulk.c: what a copy, a fill or a realloc does to shadows. `from` is NULL for a fill. */
void sweep_bulk(Sweep *s, const IrInst *inst, const IrInst *to, const IrInst *from, IrInst *bytes);

/* tape.c: values of the first sweep, for the second. */
IrInst *recall(Sweep *s, const IrInst *inst, bool is_shadow);
IrInst *pop_for(Sweep *s, Scope *scope, IrInst *value, bool is_shadow);

/* reverse.c */
void reverse_region(Sweep *s, const IrRegion *region, Scope *scope);
void accumulate(Sweep *s, const IrInst *inst, IrInst *change);
IrInst *adjoint_of(Sweep *s, const IrInst *inst);

#endif
