/* Parses one file, and reads text and places out of libclang. */
#include "cdiff/core/embedded.h"
#include "cdiff/front/clang.h"

#include <clang-c/CXCompilationDatabase.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

const char *take_string(CXString string) {
    const char *chars = clang_getCString(string);
    const char *copy = chars ? SCRATCH_COPY(char, chars, strlen(chars) + 1) : "";
    clang_disposeString(string);
    return copy;
}

static enum CXChildVisitResult add_child(CXCursor cursor, CXCursor parent, CXClientData list) {
    (void)parent;
    PUSH(*(Cursors *)list, cursor);
    return CXChildVisit_Continue;
}

Cursors children_of(CXCursor cursor) {
    Cursors children = {0};
    clang_visitChildren(cursor, add_child, &children);
    return children;
}

const char *printed(CXCursor declaration, bool with_body) {
    CXPrintingPolicy policy = clang_getCursorPrintingPolicy(declaration);
    clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, !with_body);
    const char *text = take_string(clang_getCursorPrettyPrinted(declaration, policy));
    clang_PrintingPolicy_dispose(policy);
    return text;
}

Words tokens_of(const Unit *unit, CXSourceRange range) {
    CXToken *tokens;
    unsigned count;
    clang_tokenize(unit->parsed, range, &tokens, &count);
    Words words = {0};
    for (unsigned i = 0; i < count; i++)
        PUSH(words, take_string(clang_getTokenSpelling(unit->parsed, tokens[i])));
    clang_disposeTokens(unit->parsed, tokens, count);
    return words;
}

static IrLocation place_of(Unit *unit, CXSourceLocation location) {
    CXFile file;
    unsigned line, column;
    clang_getFileLocation(location, &file, &line, &column, NULL);
    if (!file)
        return (IrLocation){0};
    void **name = map_slot(&unit->program->file_names, pair_key(file, 0));
    if (!*name)
        *name = (void *)take_string(clang_getFileName(file));
    return (IrLocation){*name, (int)line, (int)column};
}

IrLocation location_of(Unit *unit, CXCursor cursor) {
    bool is_model = unit == unit->program->models[0] || unit == unit->program->models[1];
    return is_model ? (IrLocation){0} : place_of(unit, clang_getCursorLocation(cursor));
}

const char *system_header_of(Unit *unit, CXCursor declaration) {
    CXFile file;
    clang_getFileLocation(clang_getCursorLocation(declaration), &file, NULL, NULL, NULL);
    return *map_slot(&unit->headers, pair_key(file, 0));
}

/* The name in the #include at this place; or, if a macro gives it, the file's path. */
static const char *included_name(const Unit *unit, CXSourceLocation directive, CXFile included) {
    CXFile file;
    unsigned offset;
    clang_getFileLocation(directive, &file, NULL, NULL, &offset);
    const char *text = file ? clang_getFileContents(unit->parsed, file, NULL) : NULL;
    if (!text || (text[offset] != '<' && text[offset] != '"'))
        return take_string(clang_getFileName(included));
    return format_text("%.*s", (int)strcspn(text + offset + 1, ">\"\n"), text + offset + 1);
}

static void note_inclusion(CXFile file, CXSourceLocation *stack, unsigned depth,
                           CXClientData data) {
    Unit *unit = data;
    if (!clang_Location_isInSystemHeader(clang_getLocationForOffset(unit->parsed, file, 0))) {
        PUSH(unit->program->included, take_string(clang_getFileName(file)));
        return;
    }
    CXFile outermost = file;
    unsigned level = 0;
    for (; level < depth && clang_Location_isInSystemHeader(stack[level]); level++)
        clang_getFileLocation(stack[level], &outermost, NULL, NULL, NULL);
    if (level == depth)
        return;
    const char *name = included_name(unit, stack[level], outermost);
    /* Its macros would capture the output's calls. */
    *map_slot(&unit->headers, pair_key(file, 0)) =
        (void *)(same_text(name, "tgmath.h") ? "math.h" : name);
}

static void check_diagnostics(Unit *unit) {
    for (unsigned i = 0, count = clang_getNumDiagnostics(unit->parsed); i < count; i++) {
        CXDiagnostic found = clang_getDiagnostic(unit->parsed, i);
        bool is_error = clang_getDiagnosticSeverity(found) >= CXDiagnostic_Error;
        const char *message = take_string(clang_getDiagnosticSpelling(found));
        IrLocation location = place_of(unit, clang_getDiagnosticLocation(found));
        clang_disposeDiagnostic(found);
        if (is_error)
            refuse(location, "%s; the file must compile: give its -I and -D flags after --",
                   message);
    }
}

/* Without these, OpenMP's pragmas are comments, and the headers keep their plain functions. */
static bool is_dropped(const char *flag) {
    return starts_with(flag, "-fopenmp") || starts_with(flag, "-O") ||
           starts_with(flag, "-Werror") || starts_with(flag, "-pedantic") ||
           same_text(flag, "-ffast-math");
}

Unit *unit_parse(Program *program, const char *path, const char *text, Words flags) {
    if (!text && !read_file(path))
        refuse((IrLocation){0}, "cannot read %s: %s; check its path", path, strerror(errno));
    static const char *const always[] = {
        "-xc", "-w", "-resource-dir", COTAN_CLANG_RESOURCES, "-D__COTAN__=1", "-I/cotan",
        /* glibc defines these only for gcc. */
        "-DCMPLX(a,b)=__builtin_complex((double)(a),(double)(b))",
        "-DCMPLXF(a,b)=__builtin_complex((float)(a),(float)(b))",
        "-DCMPLXL(a,b)=__builtin_complex((long double)(a),(long double)(b))",
        "-fbracket-depth=2048", "-Wno-implicit-function-declaration", "-Wno-implicit-int",
        "-Wno-int-conversion", "-Wno-incompatible-function-pointer-types", "-Wno-return-type"};
    Words all = {0};
    for (int i = 0; i < COUNT_OF(always); i++)
        PUSH(all, always[i]);
    for (int i = 0; i < flags.count; i++) {
        program->wants_gnu_source |= strstr(flags.items[i], "_GNU_SOURCE") != NULL;
        if (!is_dropped(flags.items[i]))
            PUSH(all, flags.items[i]);
    }
    Unit *unit = SCRATCH(Unit, 1);
    *unit = (Unit){.program = program, .path = path};
    struct CXUnsavedFile contents[] = {{"/cotan/omp.h", embedded_omp, strlen(embedded_omp)},
                                       {path, text, text ? strlen(text) : 0}};
    if (clang_parseTranslationUnit2(program->index, path, all.items, all.count, contents,
                                    text ? 2 : 1, CXTranslationUnit_None, &unit->parsed))
        refuse((IrLocation){0}, "libclang cannot parse %s; check the flags after --", path);
    PUSH(program->units, unit);
    check_diagnostics(unit);
    clang_getInclusions(unit->parsed, note_inclusion, unit);
    unit->top_level = children_of(clang_getTranslationUnitCursor(unit->parsed));
    return unit;
}

static const char *nearest_database(const char *file) {
    char *folder = format_text("%s", file);
    do {
        folder = dirname(folder);
        for (int i = 0; i < 2; i++) {
            const char *candidate = format_text("%s%s", folder, i ? "/build" : "");
            if (access(format_text("%s/compile_commands.json", candidate), R_OK) == 0)
                return candidate;
        }
    } while (folder[1]);
    return NULL;
}

/* Only the flags that shape the source, as the rest may be another compiler's. */
static Words preprocessor_flags(CXCompileCommand command) {
    const char *folder = take_string(clang_CompileCommand_getDirectory(command));
    static const char *const with_value[] = {"-D",      "-U",       "-I",        "-isystem",
                                             "-iquote", "-include", "-idirafter"};
    Words flags = {0};
    for (unsigned i = 1, count = clang_CompileCommand_getNumArgs(command); i < count; i++) {
        const char *flag = take_string(clang_CompileCommand_getArg(command, i));
        if (starts_with(flag, "-std=") || strstr(flag, "signed-char"))
            PUSH(flags, flag);
        for (int k = 0; k < COUNT_OF(with_value); k++) {
            if (!starts_with(flag, with_value[k]))
                continue;
            const char *value = flag + strlen(with_value[k]);
            if (!*value && i + 1 < count)
                value = take_string(clang_CompileCommand_getArg(command, ++i));
            PUSH(flags, with_value[k]);
            const char *inside = format_text("%s/%s", folder, value);
            PUSH(flags, k >= 2 && *value != '/' && access(inside, F_OK) == 0 ? inside : value);
        }
    }
    return flags;
}

Words database_flags(const char *folder, const char *path) {
    char absolute[PATH_MAX];
    Words flags = {0};
    if (!realpath(path, absolute))
        return flags;
    folder = folder ? folder : nearest_database(absolute);
    if (!folder)
        return flags;
    CXCompilationDatabase_Error error;
    CXCompilationDatabase database = clang_CompilationDatabase_fromDirectory(folder, &error);
    if (error)
        refuse((IrLocation){0},
               "cannot read %s/compile_commands.json; repair it, or name another "
               "folder with -p",
               folder);
    CXCompileCommands commands = clang_CompilationDatabase_getCompileCommands(database, absolute);
    if (clang_CompileCommands_getSize(commands)) {
        CXCompileCommand command = clang_CompileCommands_getCommand(commands, 0);
        /* For a file that is not listed, libclang guesses from another, and says so by "--". */
        unsigned count = clang_CompileCommand_getNumArgs(command);
        if (count < 2 ||
            !same_text(take_string(clang_CompileCommand_getArg(command, count - 2)), "--"))
            flags = preprocessor_flags(command);
    }
    clang_CompileCommands_dispose(commands);
    clang_CompilationDatabase_dispose(database);
    return flags;
}

static const char *function_after(Unit *unit, IrLocation comment) {
    for (int i = 0; i < unit->top_level.count; i++) {
        CXCursor cursor = unit->top_level.items[i];
        if (cursor.kind != CXCursor_FunctionDecl)
            continue;
        IrLocation at = location_of(unit, cursor);
        if (at.file == comment.file &&
            (at.line > comment.line || (at.line == comment.line && at.column > comment.column)))
            return name_of(cursor);
    }
    return NULL;
}

void find_annotations(Unit *unit) {
    CXFile file = clang_getFile(unit->parsed, unit->path);
    size_t length;
    const char *source = clang_getFileContents(unit->parsed, file, &length);
    unit->program->wants_gnu_source |= memmem(source, length, "define _GNU_SOURCE", 18) != NULL;
    if (!memmem(source, length, "cotan:", 6))
        return;
    CXToken *tokens;
    unsigned count;
    clang_tokenize(unit->parsed,
                   clang_getRange(clang_getLocationForOffset(unit->parsed, file, 0),
                                  clang_getLocationForOffset(unit->parsed, file, (unsigned)length)),
                   &tokens, &count);
    for (unsigned i = 0; i < count; i++) {
        if (clang_getTokenKind(tokens[i]) != CXToken_Comment)
            continue;
        const char *comment = take_string(clang_getTokenSpelling(unit->parsed, tokens[i]));
        const char *text = comment + strspn(comment, "/* \t\r\n");
        if (!starts_with(text, "cotan:"))
            continue;
        text += strlen("cotan:");
        IrLocation at = place_of(unit, clang_getTokenLocation(unit->parsed, tokens[i]));
        text = format_text("%.*s", (int)strlen(text) - (comment[1] == '*' ? 2 : 0), text);
        PUSH(unit->program->annotations, (Annotation){text, function_after(unit, at), at});
    }
    clang_disposeTokens(unit->parsed, tokens, count);
}
