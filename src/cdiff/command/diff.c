#include "cdiff/command/diff.h"

#include "cdiff/command/entry.h"
#include "cdiff/derive/derive.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define GENERATED "/* Written by cotan diff. Change its source, not this. */\n"

static Symbol *function_named(Program *program, const char *name, IrLocation location) {
    Symbol *function = program_find(program, name);
    if (!function || function->kind != SYMBOL_FUNCTION)
        refuse(location, "the files declare no function %s; check its name", name);
    return function;
}

/* Whether the second function takes the first one's parameters, and for a rule then a pointer for
 * each floating one. */
static bool fits(const CType *function, const CType *other, bool is_rule) {
    int next = function->parameter_count;
    if (other->parameter_count < next ||
        (is_rule ? function->inner->kind != C_REAL
                 : c_plain(function->inner) != c_plain(other->inner)))
        return false;
    for (int i = 0; i < function->parameter_count; i++) {
        const CType *type = c_plain(function->parameters[i]);
        if (type != c_plain(other->parameters[i]))
            return false;
        if (is_rule && type->kind == C_REAL &&
            (next == other->parameter_count ||
             c_plain(other->parameters[next++]) != c_pointer(type)))
            return false;
    }
    return next == other->parameter_count;
}

static void apply_rules(const Job *job, Program *program) {
    for (int i = 0; i < job->constants.count; i++)
        function_named(program, job->constants.items[i].name, job->constants.items[i].location)
            ->is_constant = true;
    for (int i = 0; i < job->rules.count + job->models.count; i++) {
        bool is_rule = i < job->rules.count;
        Pairing pairing = is_rule ? job->rules.items[i] : job->models.items[i - job->rules.count];
        Symbol *function = function_named(program, pairing.name, pairing.location);
        Symbol *other = function_named(program, pairing.function, pairing.location);
        if (!fits(function->type, other->type, is_rule) || (!is_rule && !other->definition))
            refuse(other->location,
                   is_rule ? "%s is no rule for %s; that must return a floating value, and a rule "
                             "takes its "
                             "parameters, then a pointer for the partial of each floating one"
                           : "%s is no model of %s; give a model the same type, and its source",
                   other->name, function->name);
        *(is_rule ? &function->rule : &function->model) = other;
        function->role = is_rule ? function->role : ROLE_MODELLED;
        other->is_rule |= is_rule;
    }
}

/* Strides are C expressions, so the file is parsed again with a function for each. */
static Entrance *open_entrances(Job *job, Program *program) {
    Entrance *entrances = SCRATCH(Entrance, job->requests.count);
    Text *extensions = SCRATCH(Text, job->sources.files.count);
    for (int pass = 0; pass < 2; pass++) {
        bool is_extended = false;
        for (int i = 0; i < job->requests.count; i++) {
            entrances[i] = entrance_for(program, &job->requests.items[i]);
            const char *text = stride_functions(&entrances[i]);
            is_extended |= *text != 0;
            text_add(&extensions[program_file_of(entrances[i].function)], "%s", text);
        }
        if (pass || !is_extended)
            break;
        job->sources.extensions = extensions;
        program_close(program);
        program_open(program, &job->sources);
    }
    return entrances;
}

/* A copy of a static that other code writes, or that we write and it reads, would drift apart. */
static void check_statics(Program *program, const Entrance *entrances, int count) {
    Symbols shared = {0};
    VECTOR(Symbols) users = {0};
    for (int i = 0; i < program->reached.count; i++) {
        Symbol *object = program->reached.items[i];
        if (object->kind != SYMBOL_OBJECT || !object->is_private ||
            c_element(object->type)->is_const)
            continue;
        Symbols others = program_other_users(program, object);
        if (others.count) {
            PUSH(shared, object);
            PUSH(users, others);
        }
    }
    for (int i = 0; i < shared.count; i++) {
        Symbols all = {0};
        for (int k = 0; k < users.items[i].count + count; k++)
            PUSH(all, k < count ? entrances[k].function : users.items[i].items[k - count]);
        if (may_write(program, all, shared.items[i]))
            refuse(shared.items[i]->location,
                   "the static %s changes, and %s uses it too, so the derivative cannot work on "
                   "a copy; use --whole-file, or remove its `static`",
                   shared.items[i]->name, users.items[i].items[0]->name);
    }
}

static void reach_all(const Job *job, Program *program, const Entrance *entrances) {
    for (int i = 0; i < job->requests.count; i++) {
        const Entrance *entrance = &entrances[i];
        for (int k = 0; k < entrance->marks.count; k++)
            if (entrance->marks.items[k].function)
                program_reach_target(program, entrance->marks.items[k].function);
        for (int k = 0; k < entrance->globals.count; k++)
            program_reach(program, entrance->globals.items[k]);
        program_reach(program, entrance->function);
        if (entrance->function->refusal)
            refuse_with(entrance->function->refusal);
        check_strides(program, entrance);
    }
    for (int i = 0; job->is_whole_file && i < program->defined.count; i++)
        if (program->defined.items[i]->is_external)
            program_reach(program, program->defined.items[i]);
}

static void differentiate(Output *out, const Entrance *entrance, bool is_alone) {
    const Request *request = entrance->request;
    Analysis *analysis = SCRATCH(Analysis, 1);
    *analysis = (Analysis){.program = out->program,
                           .marks = entrance->marks,
                           .named_globals = entrance->globals,
                           .is_reverse = request->mode == REVERSE,
                           .is_whole_file = out->is_whole_file,
                           .shares_statics = out->is_whole_file || !is_alone};
    analyse(analysis, entrance->function);
    out->uses_tape = false;
    write_entry(out, entrance, derive(analysis, out, lanes_of(request), request->name));
}

static const char *header_text(Output *out, const Job *job, const Entrance *entrances,
                               const char *folder) {
    Types types = {.folder = folder};
    Text declarations = {0}, notes = {0};
    for (int i = 0; i < job->requests.count; i++)
        text_add(&declarations, "%s", entry_declarations(out, &types, &entrances[i]));
    for (int i = 0; i < out->copied_statics.count && !job->is_whole_file; i++)
        text_add(&notes, "/* These functions work on their own copy of the static %s. */\n",
                 out->copied_statics.items[i]->name);
    if (types.definitions.length)
        text_add(&notes,
                 "/* If you define one of these types yourself, define its macro too. */\n");
    const char *guard = format_text("COTAN_%s_H", job->requests.items[0].name);
    return format_text(
        "#ifndef %s\n#define %s\n\n%s%s%s%s\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n%s\n"
        "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
        guard, guard, text_of(&types.includes), text_of(&types.tags), text_of(&notes),
        text_of(&types.definitions), declarations.chars);
}

static const char *depfile_text(const char *target, const Program *program) {
    Text text = {0};
    for (int i = -1; i < program->included.count; i++) {
        char absolute[PATH_MAX];
        const char *path = i < 0 ? target : realpath(program->included.items[i], absolute);
        for (; path && *path; path++)
            text_add(&text, "%s%c", *path == '$' ? "$" : strchr(" #", *path) ? "\\" : "", *path);
        text_add(&text, "%s", i < 0 ? ": " : " ");
    }
    return format_text("%s\n", text.chars);
}

static void check_target(const Program *program, const char *path) {
    struct stat target, source;
    for (int i = 0; stat(path, &target) == 0 && i < program->included.count; i++)
        if (stat(program->included.items[i], &source) == 0 && source.st_ino == target.st_ino &&
            source.st_dev == target.st_dev &&
            (strcmp(path + strlen(path) - 2, ".h") != 0 ||
             !starts_with(read_file(path), GENERATED)))
            refuse((IrLocation){0}, "the output %s is one of the inputs; give -o another name",
                   path);
}

static void write_files(const char *const *paths, const char *const *texts, int count) {
    for (int i = 0; i < count; i++) {
        FILE *file = fopen(paths[i], "wb");
        bool is_written = file && fputs(texts[i], file) >= 0;
        if (file && fclose(file) == 0 && is_written)
            continue;
        int error = errno;
        for (int k = 0; k < i + (file != NULL); k++)
            remove(paths[k]);
        refuse((IrLocation){0}, "cannot write %s: %s; give -o another path", paths[i],
               strerror(error));
    }
}

void run_diff(Job *job, Program *program) {
    program_open(program, &job->sources);
    job_add_annotations(job, program);
    const char *path = job->output ? job->output : format_text("%s.c", job->requests.items[0].name);
    size_t length = strlen(path);
    char folder[PATH_MAX];
    if (length < 3 || !same_text(path + length - 2, ".c") ||
        !realpath(dirname(format_text("%s", path)), folder))
        refuse((IrLocation){0},
               "cannot write %s; give -o a name that ends in .c, in a folder that exists", path);
    const char *paths[] = {path, format_text("%.*s.h", (int)length - 2, path), job->depfile};
    check_target(program, paths[0]);
    check_target(program, paths[1]);

    const Entrance *entrances = open_entrances(job, program);
    apply_rules(job, program);
    reach_all(job, program, entrances);
    Output out = {.program = program, .is_whole_file = job->is_whole_file};
    for (int i = 0; i < job->requests.count; i++)
        map_add(&out.taken, text_key(job->requests.items[i].name));
    for (int i = 0; i < job->requests.count; i++)
        differentiate(&out, &entrances[i], job->requests.count == 1);
    if (!job->is_whole_file)
        check_statics(program, entrances, job->requests.count);
    for (int i = 0; job->is_whole_file && i < program->defined.count; i++)
        if (program->defined.items[i]->is_external)
            symbol_name(&out, program->defined.items[i]);
    const char *source = format_text(GENERATED "%s", output_text(&out));
    const char *texts[] = {source,
                           format_text(GENERATED "%s", header_text(&out, job, entrances, folder)),
                           depfile_text(path, program)};
    write_files(paths, texts, job->depfile ? 3 : 2);
}
