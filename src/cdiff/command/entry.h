/* The function that the user calls: its parameters, its text and its part of the header. */
#ifndef COTAN_CDIFF_COMMAND_ENTRY_H
#define COTAN_CDIFF_COMMAND_ENTRY_H

#include "cdiff/analysis/analysis.h"
#include "cdiff/command/request.h"
#include "cdiff/output/output.h"

typedef struct {
    const char *name;
    const CType *type, *pointee; /* `pointee` is what a flag says of a void pointer */
    bool has_shadow;
    int layout;
    const char *stride; /* C text, or "any" */
    const char
        *stride_name; /* of a function that computes it, unless it is a number or a parameter */
} Parameter;

typedef struct {
    const Request *request;
    Symbol *function;
    int count;
    Parameter *parameters;
    Marks marks;
    Symbols globals; /* that flags name */
} Entrance;

static inline int lanes_of(const Request *request) { return request->width ? request->width : 1; }

/* Checks the request against the function. */
Entrance entrance_for(Program *program, const Request *request);
/* C functions that compute the strides, for the end of the function's file; or nothing. */
const char *stride_functions(const Entrance *entrance);
/* Refuses a constant stride that is too small. The function must have its body. */
void check_strides(Program *program, const Entrance *entrance);

void write_entry(Output *out, const Entrance *entrance, const Symbol *body);
/* The comment and the prototypes. */
const char *entry_declarations(Output *out, Types *types, const Entrance *entrance);

#endif
