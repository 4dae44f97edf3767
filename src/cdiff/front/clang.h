/* What the front end's files share about libclang. */
#ifndef COTAN_CDIFF_FRONT_CLANG_H
#define COTAN_CDIFF_FRONT_CLANG_H

#include "cdiff/front/program.h"

#include <clang-c/Index.h>

typedef VECTOR(CXCursor) Cursors;

typedef struct Unit {
    Program *program;
    const char *path;
    CXTranslationUnit parsed;
    Cursors top_level;
    Map headers; /* from a system file to the header through which the user's code got it */
    Map users;   /* from a private object to what refers to it */
    bool knows_users;
} Unit;

typedef struct Definition {
    Unit *unit;
    CXCursor cursor;
    IrLocation rival; /* a second definition */
} Definition;

/* `text` replaces the file's contents, unless it is NULL. */
Unit *unit_parse(Program *program, const char *path, const char *text, Words flags);
/* The flags that compile_commands.json gives for a file, if any. */
Words database_flags(const char *folder, const char *path);
void find_annotations(Unit *unit);

/* These copy libclang's strings to scratch memory. */
const char *take_string(CXString string);
static inline const char *name_of(CXCursor cursor) {
    return take_string(clang_getCursorSpelling(cursor));
}
Cursors children_of(CXCursor cursor);
/* The declaration after macros are expanded. */
const char *printed(CXCursor declaration, bool with_body);
/* The tokens of a range, where they are spelled. */
Words tokens_of(const Unit *unit, CXSourceRange range);
IrLocation location_of(Unit *unit, CXCursor cursor);
/* The header to include for a declaration of the system's, or NULL for the user's own. */
const char *system_header_of(Unit *unit, CXCursor declaration);

/* libclang has no name for a declaration that is both cheap and unique, so this is its address. */
static inline Digest declaration_key(CXCursor cursor) {
    return pair_key(clang_getCanonicalCursor(cursor).data[0], 0);
}

const CType *type_from(Unit *unit, CXType type);
Symbol *symbol_for(Unit *unit, CXCursor declaration);
void symbol_reach(Program *program, Symbol *symbol);
void symbol_take_address(Program *program, Symbol *symbol);
/* The source that stands for a library function, or NULL. */
Symbol *library_model(Program *program, const char *name);

#endif
