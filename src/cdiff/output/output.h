/* The text of OUT.c: portable C11 with the user's names, which needs none of the user's headers. */
#ifndef COTAN_CDIFF_OUTPUT_OUTPUT_H
#define COTAN_CDIFF_OUTPUT_OUTPUT_H

#include "cdiff/front/program.h"

typedef enum { FOR_SOURCE, FOR_HEADER, FOR_CPP_HEADER } Dialect;

/* The includes and definitions that the types spelled so far need. Zeroed, it is empty. */
typedef struct {
    Dialect dialect;
    const char *folder; /* of the header, as an absolute path */
    Text includes, tags, definitions;
    Map included, spellings, taken, defined;
    VECTOR(const CRecord *) deferred;
} Types;

/* With an empty name, the type alone. */
const char *declaration(Types *types, const CType *type, const char *name);
void include_system(Types *types, const char *header);
/* Defines the structs that have only been pointed to. */
void finish_types(Types *types);
const char *c_string(const char *text);

typedef struct {
    Program *program;
    bool is_whole_file, wants_gnu_source;
    bool uses_tape; /* since this was last cleared */
    Types types;
    Text declarations, objects, functions;
    Map names, taken, texts;
    Symbols pending;        /* whose copies are still to be written */
    Symbols copied_statics; /* the mutable ones */
} Output;

/* Writes a function of role ROLE_DERIVED, or, if `may_share`, returns an equal one. */
Symbol *output_derived(Output *out, Symbol *function, bool may_share);
/* These declare the symbol on first use. */
const char *derived_name(Output *out, const Symbol *function);
/* Of the copy of a function's body, which has the IR's calling convention. */
const char *copy_name(Output *out, Symbol *function);
/* Of an object, or of a function with C's calling convention. */
const char *symbol_name(Output *out, Symbol *symbol);
/* Of an object that the output defines. */
const CType *stored_type(const Symbol *object);
/* Helpers between C's complex numbers and our pairs, and for ops that libm lacks. */
const char *complex_helper(Output *out, const char *verb, const CType *part);
const char *math_name(Output *out, ScalarOp op, const CType *real, bool is_complex);
/* For a local or a parameter. */
bool is_reserved(Output *out, const char *name);
/* The argument for a copy, from a C parameter; and the statement that returns `result` to C. */
const char *inward(Output *out, const CType *type, const char *name);
const char *outward(Output *out, const CType *type, const char *name);
/* All that follows the file's opening comment. */
const char *output_text(Output *out);

/* function.c. Where the function's name belongs, these have a NAME_MARK. */
#define NAME_MARK "\001"
typedef struct {
    const char *head, *body;
} Printed;
Printed print_function(Output *out, const Symbol *function);
/* " = ...", or nothing. */
const char *print_initializer(Output *out, const Symbol *object);

#endif
