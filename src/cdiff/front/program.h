/* A program: its files parsed by libclang, and the functions that are reached turned into IR. */
#ifndef COTAN_CDIFF_FRONT_PROGRAM_H
#define COTAN_CDIFF_FRONT_PROGRAM_H

#include "cdiff/core/build.h"

typedef struct {
    Words files, flags;
    const char *database;   /* the folder of compile_commands.json, or NULL to look for one */
    const Text *extensions; /* NULL, or for each file some text to parse as if it ended it */
} Sources;

/* A comment that begins with "cotan:". */
typedef struct {
    const char *text;
    const char *next_function; /* NULL if none follows */
    IrLocation location;
} Annotation;

typedef struct Program {
    VECTOR(struct Unit *) units;
    VECTOR(Annotation) annotations;
    Words included;    /* every file read, apart from the system's */
    Symbols defined;   /* at file scope, apart from the system's */
    Symbols reached;   /* in the order found */
    Symbols targets;   /* the reached functions whose address is taken */
    Map user_names;    /* of whatever generated names must not hide */
    int lowered_count; /* of `reached` */
    int64_t inst_count;
    bool reads_variadic_data; /* it takes something other than integers by va_arg */
    bool wants_gnu_source;

    void *index;
    Map symbols, types, records, file_names, dispatchers;
    struct Unit *models[2];
} Program;

/* The program is zeroed. Close it even if this fails. */
void program_open(Program *program, const Sources *sources);
void program_close(Program *program);

/* The function or object of this name that the files define or declare, or NULL. */
Symbol *program_find(Program *program, const char *name);
/* Gives a body to the symbol and to all that it refers to. */
void program_reach(Program *program, Symbol *symbol);
/* The same, for a function that may be called through a pointer. */
void program_reach_target(Program *program, Symbol *function);
/* A dispatcher gets its body on first use, when every target is known. */
IrFunction *program_body(Program *program, Symbol *function);
/* What refers to a private object and has not been reached. */
Symbols program_other_users(Program *program, const Symbol *object);

/* The number of the input file that holds the function. */
int program_file_of(const Symbol *function);
const char *program_parameter_name(const Symbol *function, int position);
/* Its parameters as C text. */
const char *program_parameter_text(const Symbol *function);
/* A type by its typedef name, its tag or its keywords, or NULL. */
const CType *program_type(Program *program, const char *name);

#endif
