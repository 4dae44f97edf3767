/* The functions, objects and strings of a program, and the way to refuse a part of it.
 *
 * In the IR, a function takes each struct or complex number by its address, and copies it. If it
 * returns one, a first parameter says where to put it. */
#ifndef COTAN_CDIFF_CORE_SYMBOL_H
#define COTAN_CDIFF_CORE_SYMBOL_H

#include "cdiff/core/ctype.h"
#include "cdiff/core/map.h"
#include "loop/ir.h"

/* What is known of a function apart from its source. */
typedef enum {
    ROLE_ORDINARY,
    ROLE_HARMLESS, /* no derivative passes through it, and it keeps no pointer */
    ROLE_ALLOCATE, /* its last argument is the size */
    ROLE_CALLOC,
    ROLE_ALLOCA,
    ROLE_REALLOC,
    ROLE_FREE,
    ROLE_VA_START,
    ROLE_VA_ARG,
    ROLE_DISPATCH, /* stands for a call through its first parameter, and tries each function */
    ROLE_MODELLED, /* its body stands for it only where a derivative passes */
    ROLE_RUNTIME,  /* a helper of the output, which takes the tape first */
    ROLE_DERIVED   /* a function of the output, which takes the tape first */
} Role;

typedef struct Symbol Symbol;
typedef VECTOR(Symbol *) Symbols;

struct Symbol {
    enum { SYMBOL_FUNCTION, SYMBOL_OBJECT, SYMBOL_STRING } kind;
    const char *name; /* of a string, its spelling */
    const CType *type;
    IrLocation location;
    Role role;
    const char *system_header; /* which declares it */
    bool is_builtin;           /* it needs no declaration */
    bool is_private;           /* no other file can name it */
    bool is_external;          /* by its linkage, even if we treat it as private */
    bool is_thread_local, is_address_taken, is_reached;
    bool is_constant; /* the user says that no derivative passes through it */
    bool is_rule;     /* it gives partials for another function */
    Symbol *rule, *model;

    struct Definition *definition;
    IrFunction *body;                  /* of an object, the stores of its initializer */
    const char *refusal;               /* why a definition has no body */
    const CType **declared_parameters; /* before arrays become pointers */

    Symbol *primal;   /* of a global's shadow */
    int lanes;        /* likewise */
    bool is_exported; /* likewise: a flag names its global */
};

/* "file:line:column: error: ", the message, then the source line with a caret. Say what was found,
 * then a semicolon and the fix. */
const char *diagnostic(IrLocation location, const char *message);
_Noreturn void refuse(IrLocation location, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void refuse_with(const char *diagnostic_text);
/* The contents of a file, or NULL with errno set. */
char *read_file(const char *path);

static inline const char *global_shadow_name(const Symbol *global, int lanes) {
    return lanes == 1 ? format_text("d_%s", global->name)
                      : format_text("d%d_%s", lanes, global->name);
}

static inline bool returns_in_memory(const CType *signature) {
    return signature->inner->kind == C_RECORD;
}

#endif
