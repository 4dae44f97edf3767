/* Links the files' symbols, and finds what a function reaches. */
#include "cdiff/core/embedded.h"
#include "cdiff/front/lower.h"

static Symbol *symbol_slot(Unit *unit, CXCursor declaration) {
    bool is_private = clang_getCursorLinkage(declaration) != CXLinkage_External;
    const char *name = name_of(declaration);
    void **slot = map_slot(&unit->program->symbols,
                           is_private ? declaration_key(declaration) : text_key(name));
    if (!*slot) {
        Symbol symbol = {.name = name, .is_private = is_private, .is_external = !is_private};
        symbol.kind = declaration.kind == CXCursor_FunctionDecl ? SYMBOL_FUNCTION : SYMBOL_OBJECT;
        *slot = SCRATCH_COPY(Symbol, &symbol, 1);
        map_add(&unit->program->user_names, text_key(name));
    }
    return *slot;
}

static bool has_initializer(CXCursor cursor) {
    return !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
}

static bool defines(CXCursor cursor) {
    if (cursor.kind == CXCursor_FunctionDecl)
        return clang_isCursorDefinition(cursor);
    return cursor.kind == CXCursor_VarDecl &&
           (has_initializer(cursor) || clang_Cursor_getStorageClass(cursor) != CX_SC_Extern);
}

static void define(Unit *unit, Symbol *symbol, CXCursor cursor) {
    Definition *first = symbol->definition;
    if (!first || has_initializer(cursor))
        symbol->definition = SCRATCH_COPY(Definition, (&(Definition){unit, cursor, {0}}), 1);
    else if (symbol->kind == SYMBOL_FUNCTION && !clang_Cursor_isFunctionInlined(cursor) &&
             !clang_Cursor_isFunctionInlined(first->cursor))
        first->rival = location_of(unit, cursor);
}

/* From the parameters themselves, which an old-style definition leaves out of its type. */
static void describe_function(Symbol *symbol) {
    Unit *unit = symbol->definition->unit;
    CXCursor cursor = symbol->definition->cursor;
    CType shape = *symbol->type;
    shape.parameter_count = clang_Cursor_getNumArguments(cursor);
    shape.lacks_prototype = false;
    const CType **parameters = SCRATCH(const CType *, shape.parameter_count);
    symbol->declared_parameters = SCRATCH(const CType *, shape.parameter_count);
    for (int i = 0; i < shape.parameter_count; i++) {
        CXType type = clang_getCursorType(clang_Cursor_getArgument(cursor, (unsigned)i));
        symbol->declared_parameters[i] = type_from(unit, type);
        parameters[i] = c_qualified(c_decayed(symbol->declared_parameters[i]), false, false);
    }
    shape.parameters = parameters;
    symbol->type = c_function(shape);
    /* An inline definition may be the only one. */
    symbol->is_private |= clang_Cursor_isFunctionInlined(cursor);
}

static void describe(Unit *unit, Symbol *symbol, CXCursor declaration) {
    if (symbol->definition) {
        unit = symbol->definition->unit;
        declaration = symbol->definition->cursor;
    } else {
        symbol->system_header = system_header_of(unit, declaration);
        symbol->is_builtin = starts_with(symbol->name, "__builtin_");
    }
    symbol->type = type_from(unit, clang_getCursorType(declaration));
    symbol->location = location_of(unit, declaration);
    symbol->is_thread_local =
        symbol->kind == SYMBOL_OBJECT && clang_getCursorTLSKind(declaration) != CXTLS_None;
    if (symbol->definition && symbol->kind == SYMBOL_FUNCTION)
        describe_function(symbol);
    /* A copy of a constant table points to our copies of the functions in it. */
    else if (symbol->definition && c_element(symbol->type)->is_const)
        symbol->is_private |= c_holds(symbol->type, C_POINTER);
}

Symbol *symbol_for(Unit *unit, CXCursor declaration) {
    Symbol *symbol = symbol_slot(unit, declaration);
    if (symbol->type)
        return symbol;
    CXCursor definition =
        defines(declaration) ? declaration : clang_getCursorDefinition(declaration);
    if (!symbol->definition && !clang_Cursor_isNull(definition))
        define(unit, symbol, definition);
    describe(unit, symbol, declaration);
    return symbol;
}

void program_open(Program *program, const Sources *sources) {
    program->index = clang_createIndex(0, 0);
    for (int i = 0; i < sources->files.count; i++) {
        const char *path = sources->files.items[i], *text = NULL;
        if (sources->extensions && sources->extensions[i].length)
            text = format_text("%s\n\n%s", read_file(path), sources->extensions[i].chars);
        Words flags = database_flags(sources->database, path);
        for (int k = 0; k < sources->flags.count; k++)
            PUSH(flags, sources->flags.items[k]);
        Unit *unit = unit_parse(program, path, text, flags);
        find_annotations(unit);
        for (int k = 0; k < unit->top_level.count; k++) {
            CXCursor cursor = unit->top_level.items[k];
            if (!defines(cursor) || system_header_of(unit, cursor))
                continue;
            Symbol *symbol = symbol_slot(unit, cursor);
            if (!symbol->definition)
                PUSH(program->defined, symbol);
            define(unit, symbol, cursor);
        }
    }
    for (int i = 0; i < program->defined.count; i++) {
        Symbol *symbol = program->defined.items[i];
        symbol_for(symbol->definition->unit, symbol->definition->cursor);
    }
}

void program_close(Program *program) {
    for (int i = 0; i < program->units.count; i++)
        clang_disposeTranslationUnit(program->units.items[i]->parsed);
    clang_disposeIndex(program->index);
    *program = (Program){0};
}

static Symbol *find_in(Unit *unit, const char *name) {
    for (int i = unit->top_level.count - 1; i >= 0; i--) {
        CXCursor cursor = unit->top_level.items[i];
        if ((cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_VarDecl) &&
            same_text(name_of(cursor), name))
            return symbol_for(unit, cursor);
    }
    return NULL;
}

Symbol *program_find(Program *program, const char *name) {
    Symbol *found = NULL;
    for (int i = 0; i < program->defined.count; i++) {
        Symbol *symbol = program->defined.items[i];
        if (!same_text(symbol->name, name))
            continue;
        if (found && (found->location.line != symbol->location.line ||
                      !same_text(found->location.file, symbol->location.file)))
            refuse(symbol->location, "%s is also defined at %s:%d; give only one of the files",
                   name, found->location.file, found->location.line);
        found = found ? found : symbol;
    }
    for (int i = 0; i < program->units.count && !found; i++)
        found = find_in(program->units.items[i], name);
    return found;
}

Symbol *library_model(Program *program, const char *name) {
    bool is_blas = starts_with(name, "cblas_s") || starts_with(name, "cblas_d");
    bool is_single = is_blas && name[6] == 's';
    if (!is_blas && !is_listed(" qsort posix_memalign ", name))
        return NULL;
    Unit **unit = &program->models[is_single];
    if (!*unit) {
        const char *flag = is_single ? "-DREAL=float" : "-DREAL=double";
        int included = program->included.count;
        *unit = unit_parse(program, "cotan_models.c", embedded_models, (Words){&flag, 1, 1});
        program->included.count = included;
    }
    return find_in(*unit, format_text("model_%s", is_blas ? name + 7 : name));
}

void symbol_reach(Program *program, Symbol *symbol) {
    if (!symbol || symbol->is_reached)
        return;
    symbol->is_reached = true;
    PUSH(program->reached, symbol);
    symbol_reach(program, symbol->rule);
    symbol_reach(program, symbol->model);
}

void symbol_take_address(Program *program, Symbol *symbol) {
    if (!symbol->is_address_taken && symbol->kind == SYMBOL_FUNCTION)
        PUSH(program->targets, symbol);
    symbol->is_address_taken = true;
    symbol_reach(program, symbol);
}

void program_reach(Program *program, Symbol *symbol) {
    symbol_reach(program, symbol);
    while (program->lowered_count < program->reached.count) {
        Symbol *next = program->reached.items[program->lowered_count++];
        if (!next->definition)
            continue;
        if (next->definition->rival.file)
            refuse(next->definition->rival,
                   "%s is also defined at %s:%d; give only one of the files", next->name,
                   next->location.file, next->location.line);
        lower_definition(program, next);
        program->inst_count += next->body ? next->body->inst_count : 0;
    }
}

void program_reach_target(Program *program, Symbol *function) {
    symbol_take_address(program, function);
    program_reach(program, function);
}

IrFunction *program_body(Program *program, Symbol *function) {
    if (function->role == ROLE_DISPATCH && !function->body) {
        lower_dispatcher(program, function);
        program_reach(program, NULL);
    }
    return function->body;
}

typedef struct {
    Unit *unit;
    Symbol *user;
} Search;

static enum CXChildVisitResult note_use(CXCursor cursor, CXCursor parent, CXClientData data) {
    (void)parent;
    const Search *search = data;
    CXCursor used =
        cursor.kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(cursor) : cursor;
    if (cursor.kind != CXCursor_DeclRefExpr || used.kind != CXCursor_VarDecl ||
        clang_getCursorLinkage(used) != CXLinkage_Internal)
        return CXChildVisit_Recurse;
    void **slot = map_slot(&search->unit->users, declaration_key(used));
    Symbols *users = *slot = *slot ? *slot : SCRATCH(Symbols, 1);
    if (!users->count || users->items[users->count - 1] != search->user)
        PUSH(*users, search->user);
    return CXChildVisit_Continue;
}

Symbols program_other_users(Program *program, const Symbol *object) {
    Unit *unit = object->definition->unit;
    for (int i = 0; i < program->defined.count && !unit->knows_users; i++) {
        Symbol *user = program->defined.items[i];
        if (user->definition->unit == unit && !user->is_reached)
            clang_visitChildren(user->definition->cursor, note_use, &(Search){unit, user});
    }
    unit->knows_users = true;
    const Symbols *users = *map_slot(&unit->users, declaration_key(object->definition->cursor));
    return users ? *users : (Symbols){0};
}

int program_file_of(const Symbol *function) {
    const Unit *unit = function->definition->unit;
    int number = 0;
    while (unit->program->units.items[number] != unit)
        number++;
    return number;
}

const char *program_parameter_name(const Symbol *function, int position) {
    const char *name =
        name_of(clang_Cursor_getArgument(function->definition->cursor, (unsigned)position));
    return *name ? name : "unnamed";
}

const char *program_parameter_text(const Symbol *function) {
    Text text = {0};
    for (int i = 0; i < function->type->parameter_count; i++)
        text_add(
            &text, "%s%s", i ? ", " : "",
            printed(clang_Cursor_getArgument(function->definition->cursor, (unsigned)i), false));
    return text_of(&text);
}
