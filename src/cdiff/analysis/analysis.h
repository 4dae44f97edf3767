/* Which values carry a derivative, and where each pointer may point.
 *
 * The analysis is by inclusion, and tells apart the members of structs and the calls of a function.
 * It ignores the order of accesses to memory. */
#ifndef COTAN_CDIFF_ANALYSIS_ANALYSIS_H
#define COTAN_CDIFF_ANALYSIS_ANALYSIS_H

#include "cdiff/front/program.h"

typedef struct Region Region;

/* Sorted numbers of places. It never changes, and NULL is the empty set. */
typedef struct {
    int count;
    int items[];
} Set;

/* A derivative was stored where there is no shadow, and is read back here. */
typedef struct {
    const Region *region;
    IrLocation location;
} Loss;

typedef struct {
    const Set *places;
    const Loss *loss;
    const IrLocation *bits; /* where it was read out of an active float as an integer */
    bool is_active;
    bool is_text; /* characters that an active value was printed into */
    /* An integer from a union that may hold an active float: as read, or after a bitwise op. */
    enum { UNDOUBTED, FROM_UNION, MASKED } doubt;
} Facts;

enum { ANY_KEY = -1 };

/* The contents of the members at one offset in their own struct. */
typedef struct {
    int64_t key;
    Facts facts;
    bool starts_with_pointer;
} Cell;

/* Objects that the analysis does not tell apart. */
struct Region {
    enum { ON_STACK, ON_HEAP, IN_GLOBAL, OF_CALLER, OF_FUNCTION } kind;
    const char *name;
    const CType *type; /* as declared; NULL if unknown */
    Symbol *symbol;
    VECTOR(Cell) cells;
    Cell unkeyed;
    Facts all;
    Region *rest;            /* where its pointers lead, if its type does not say */
    const CType *copied;     /* what was copied into it */
    const CType *interlaced; /* the element, if its shadows are interleaved */
    int visit;
    bool has_shadow;
    bool is_named; /* the caller gives the shadow */
    bool is_whole; /* and everything that it leads to is active */
    bool is_deep;  /* its shadow may be NULL */
    bool is_const, is_written, escapes;
    bool is_bound;        /* a function whose address the caller gives */
    bool is_checked;      /* an unknown function is an error only at run time */
    bool is_overwritten;  /* a global pointer that is assigned unconditionally */
    const Region *global; /* which pointed to it on entry */
};

/* A part of a region, as a pointer sees it. */
typedef struct {
    Region *region;
    int64_t key;
    const CType *view; /* the element that it last pointed to; NULL if only void or bytes */
    bool is_member, is_scalar, in_union;
    bool is_blurred; /* seen as a struct that it was not declared as, so its keys mean nothing */
} Place;

typedef struct Context Context;

typedef struct {
    Facts facts;
    const Set *seen; /* the operand's places when `facts` were derived */
    Context *callee;
    Region *region;
    bool is_reached;
} Slot;

/* A function, as one chain of calls uses it. */
struct Context {
    Symbol *function;
    IrFunction *body;
    Slot *slots; /* by id */
    Insts insts; /* those reached */
    Facts result;
    IrLocation site;
    int visit;
    bool is_frozen; /* nothing that it computes carries a derivative */
    bool is_shared; /* among calls, which may be recursive */
    bool is_active; /* it has derivatives or shadows to keep */
    struct Derived *derived;
};

/* What a flag says about a parameter or a global, or a path from one. */
typedef struct {
    const char *root, *path; /* the path begins with the root */
    const CType *pointee;    /* of a root that points to void */
    Symbol *function;        /* for --bind, which does not make it active */
    bool is_interleaved, is_used;
} Mark;

typedef VECTOR(Mark) Marks;

typedef struct {
    Program *program;
    Marks marks;
    Symbols named_globals; /* those that marks give a shadow */
    bool is_reverse, is_whole_file;
    bool shares_statics; /* other functions of the output may change them */
    Context *root;

    VECTOR(Place) places;
    VECTOR(Region *) regions;
    VECTOR(Context *) contexts, finished; /* the second as the last pass left them */
    Table place_numbers;
    Map globals, shared, running;
    Region shared_stores; /* pointers put in named regions, which may overlap */
    int64_t cloned;
    int pass, visit;
    bool changed;
    unsigned foreign_writes; /* by 1 << CKind: what may be written outside this call's own memory */
} Analysis;

/* Analyses a call of the function with the marks, and refuses what cannot be differentiated. */
void analyse(Analysis *a, Symbol *function);
/* Whether any of these functions may write the global, or hand out its address. */
bool may_write(Program *program, Symbols functions, Symbol *global);

static inline const Facts *facts_of(const Context *context, const IrInst *inst) {
    return &context->slots[inst->id].facts;
}
static inline bool is_active(const Context *context, const IrInst *inst) {
    return is_real(inst) && facts_of(context, inst)->is_active;
}
static inline int place_count(const Facts *facts) {
    return facts->places ? facts->places->count : 0;
}
static inline Place place_at(const Analysis *a, const Facts *facts, int i) {
    return a->places.items[facts->places->items[i]];
}

/* The shadow of such a local comes from the heap, as the stack may have room only for the primal.
 */
static inline bool is_large_local(const Region *region) {
    return region->kind == ON_STACK && region->type && c_bytes(region->type) > 1 << 14;
}

/* What holds of at least one place that a pointer may point to. */
typedef struct {
    bool has_shadow, lacks_shadow, may_be_null_shadow;
    bool is_named, on_heap, in_union, is_untyped;
    bool may_change;                   /* for loads of the kind asked about */
    bool holds_active, holds_shadowed; /* floats and pointers */
    bool may_be_stale;       /* it may come from a global's old value, though that is assigned */
    bool aliases_floats;     /* for integers: a float may lie there too */
    const CType *interlaced; /* if the pointer steps over interleaved shadows */
} Summary;

Summary summary_of(const Analysis *a, const Facts *pointer, CKind kind);
bool any_has_shadow(const Analysis *a, const Facts *pointer);
static inline bool has_shadow(const Analysis *a, const Context *context, const IrInst *inst) {
    return is_pointer(inst) && any_has_shadow(a, facts_of(context, inst));
}

typedef enum { MATCHES_NEVER, MATCHES_MAYBE, MATCHES_ALWAYS } Match;
Match match_of(const Analysis *a, const Context *context, const IrInst *test);
/* Whether a call through this pointer may reach a function that nothing names. */
const Region *unknown_function(const Analysis *a, const Facts *pointer);
/* The element that an IR_COPY or IR_FILL works on, or NULL if that cannot be told. */
const CType *moved_type(const Analysis *a, const Context *context, const IrInst *inst);
Region *global_region(Analysis *a, Symbol *symbol);

static inline IrLocation location_in(const Context *context, const IrInst *inst) {
    return inst->location.file ? inst->location : context->site;
}

#endif
