/* The file's symbols: their names, their declarations, and the copies of the user's own. */
#include "cdiff/output/output.h"

#include "cdiff/core/embedded.h"
#include "cdiff/core/maths.h"

typedef enum { AS_SYMBOL, AS_COPY } Use;

/* These two are about the headers that the output includes. */
static bool is_macro(const char *name) {
    return is_listed(" errno stdin stdout stderr linux unix isnan isinf isfinite signbit NULL NAN "
                     "INFINITY EOF"
                     " BUFSIZ RAND_MAX HUGE_VAL MAXFLOAT LITTLE_ENDIAN BIG_ENDIAN assert alloca "
                     "va_arg va_start ",
                     name) ||
           (name[0] == 'E' && strlen(name) > 2 &&
            !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]) ||
           starts_with(name, "M_") || starts_with(name, "FP_");
}

static bool is_library_function(const char *name) {
    size_t length = strlen(name);
    const char *stem =
        strchr("fl", name[length - 1]) ? format_text("%.*s", (int)length - 1, name) : name;
    return is_listed(" memcpy memmove memset malloc calloc realloc free aligned_alloc ldexp frexp "
                     "modf abort"
                     " gamma index random div remove ",
                     name) ||
           (length > 1 && (op_of_function(name) != OP_COUNT || op_of_function(stem) != OP_COUNT ||
                           (*name == 'c' && op_is_holomorphic(op_of_function(name + 1)))));
}

bool is_reserved(Output *out, const char *name) {
    return is_macro(name) || is_library_function(name) || starts_with(name, "cotan_") ||
           is_listed(" tape lane directions bool true false size_t FILE I complex va_list ",
                     name) ||
           *map_slot(&out->program->symbols, text_key(name)) ||
           *map_slot(&out->taken, text_key(name)) ||
           *map_slot(&out->program->records, text_key(name));
}

static const char *fresh_name(Output *out, const char *wanted) {
    /* Counting on from the last, as a thousand contexts may want one name. */
    void **slot = map_slot(&out->names, text_key(wanted));
    int *next = *slot = *slot ? *slot : SCRATCH(int, 1);
    for (;;) {
        const char *name = (*next)++ ? format_text("%s%d", wanted, *next) : wanted;
        if (!*map_slot(&out->program->user_names, text_key(name)) &&
            map_add(&out->taken, text_key(name)))
            return name;
    }
}

static const char **name_slot(Output *out, const Symbol *symbol, Use use) {
    return (const char **)map_slot(&out->names, pair_key(symbol, use));
}

static void add_function(Output *out, Printed printed, const char *name) {
    const char *mark = strstr(printed.head, NAME_MARK);
    const char *head =
        format_text("static %.*s%s%s", (int)(mark - printed.head), printed.head, name, mark + 1);
    text_add(&out->declarations, "%s;\n", head);
    text_add(&out->functions, "\n%s {\n%s}\n", head, printed.body);
}

const char *derived_name(Output *out, const Symbol *function) {
    const char **name = name_slot(out, function, AS_COPY);
    return *name = *name ? *name : fresh_name(out, function->name);
}

Symbol *output_derived(Output *out, Symbol *function, bool may_share) {
    Printed printed = print_function(out, function);
    void **equal = map_slot(
        &out->texts, text_key(format_text("%s%s%s", function->name, printed.head, printed.body)));
    if (may_share && *equal)
        return *equal;
    add_function(out, printed, derived_name(out, function));
    return *equal = function;
}

const char *copy_name(Output *out, Symbol *function) {
    const char **name = name_slot(out, function, AS_COPY);
    if (!*name) {
        *name = fresh_name(out, format_text("%s_copy", function->name));
        PUSH(out->pending, function);
    }
    return *name;
}

const char *complex_helper(Output *out, const char *verb, const CType *part) {
    const char *suffix = c_suffix(part), *real = part->name;
    const char *pair = declaration(&out->types, c_plain(c_complex(part)), "");
    if (map_add(&out->taken, text_key(pair)))
        text_add(&out->declarations,
                 "static inline %s _Complex cotan_join%s(%s parts) {\n"
                 "    %s _Complex z;\n    memcpy(&z, &parts, sizeof z);\n    return z;\n}\n"
                 "static inline %s cotan_split%s(%s _Complex z) {\n"
                 "    %s parts;\n    memcpy(&parts, &z, sizeof z);\n    return parts;\n}\n",
                 real, suffix, pair, real, pair, suffix, real, pair);
    return format_text("cotan_%s%s", verb, suffix);
}

/* The rule's source, with libm's own names. */
static void define_from_source(Output *out, const ScalarRule *rule, const char *name) {
    text_add(&out->declarations, "static double %s(double a, double b) {\n    ", name);
    for (const char *at = rule->source; *at;) {
        size_t skipped = starts_with(at, "__builtin_") ? strlen("__builtin_")
                         : starts_with(at, "self")     ? strlen("self")
                                                       : 0;
        if (skipped)
            text_add(&out->declarations, "%s", *at == 's' ? name : "");
        else
            text_add(&out->declarations, *at == ';' ? "%c\n    " : "%c", *at);
        at += MAX(skipped, 1);
    }
    text_add(&out->declarations, "\n}\n");
}

const char *math_name(Output *out, ScalarOp op, const CType *real, bool is_complex) {
    const char *name = format_text("%s%s%s", is_complex ? "c" : "", op_function(op),
                                   op == OP_POLYGAMMA ? "" : c_suffix(real));
    out->wants_gnu_source |= op == OP_EXP10;
    if (op == OP_POLYGAMMA && map_add(&out->taken, text_key(name)))
        define_from_source(out, &scalar_rules[op], name);
    if (is_complex && map_add(&out->taken, text_key(name)))
        text_add(&out->declarations, "%s _Complex %s(%s _Complex%s);\n", real->name, name,
                 real->name, op == OP_POW ? format_text(", %s _Complex", real->name) : "");
    return name;
}

const char *inward(Output *out, const CType *type, const char *name) {
    const char *plain =
        declaration(&out->types, c_plain(type->kind == C_RECORD ? c_pointer(type) : type), "");
    if (type->is_native)
        return format_text("(%s[1]){%s(%s)}", declaration(&out->types, c_plain(type), ""),
                           complex_helper(out, "split", c_complex_part(type)), name);
    if (type->kind == C_RECORD)
        return format_text("(%s)&%s", plain, name);
    return type->kind == C_POINTER && type != c_plain(type) ? format_text("(%s)%s", plain, name)
                                                            : name;
}

const char *outward(Output *out, const CType *type, const char *name) {
    if (type->is_native)
        return format_text("%s(%s)", complex_helper(out, "join", c_complex_part(type)), name);
    return type->kind == C_POINTER && type != c_plain(type)
               ? format_text("(%s)%s", declaration(&out->types, type, ""), name)
               : name;
}

/* A prototype cannot keep lengths that name parameters. */
static const CType *portable(const CType *type) {
    return type->kind == C_POINTER && c_is_variable_array(type->inner) ? c_plain(type) : type;
}

static const char *prototype(Output *out, const Symbol *function, const char *name) {
    const CType *type = function->type;
    Text list = {0};
    for (int i = 0; i < type->parameter_count; i++)
        text_add(&list, "%s%s", i ? ", " : "",
                 declaration(&out->types, portable(type->parameters[i]), format_text("a%d", i)));
    text_add(&list, "%s",
             type->is_variadic                      ? ", ..."
             : list.length || type->lacks_prototype ? ""
                                                    : "void");
    return declaration(&out->types, type->inner, format_text("%s(%s)", name, text_of(&list)));
}

/* A function with C's calling convention, around the copy. */
static void define_door(Output *out, Symbol *function, const char *name, const char *storage) {
    const CType *type = function->type, *result = type->inner;
    if (function->refusal)
        refuse_with(function->refusal);
    if (type->is_variadic)
        refuse(function->location,
               "%s takes a variable number of arguments, so it cannot be forwarded; "
               "move it to a file that is not given",
               function->name);
    bool in_memory = returns_in_memory(type);
    Text arguments = {0};
    text_add(&arguments, "%s", in_memory ? "&result" : "");
    for (int i = 0; i < type->parameter_count; i++)
        text_add(&arguments, "%s%s", arguments.length ? ", " : "",
                 inward(out, portable(type->parameters[i]), format_text("a%d", i)));
    const char *call = format_text("%s(%s)", copy_name(out, function), text_of(&arguments));
    const char *head = prototype(out, function, name);
    const char *body = in_memory ? format_text("%s;\n    %s;\n    return %s",
                                               declaration(&out->types, c_plain(result), "result"),
                                               call, outward(out, result, "result"))
                       : result->kind == C_VOID
                           ? call
                           : format_text("return %s", outward(out, result, call));
    text_add(&out->declarations, "%s%s;\n", storage, head);
    text_add(&out->functions, "\n%s%s {\n    %s;\n}\n", storage, head, body);
}

const CType *stored_type(const Symbol *object) {
    return c_qualified(c_plain(object->type), c_element(object->type)->is_const, false);
}

static void define_object(Output *out, Symbol *object, const char *name, const char *storage) {
    if (object->refusal)
        refuse_with(object->refusal);
    const CType *type = stored_type(object);
    if (object->primal && object->lanes > 1)
        type = c_array(type, object->lanes);
    const char *head =
        format_text("%s%s%s", storage, object->is_thread_local ? "_Thread_local " : "",
                    declaration(&out->types, type, name));
    if (!object->is_thread_local && !object->primal)
        text_add(&out->declarations, "%s;\n", head);
    const char *initializer = object->body ? print_initializer(out, object) : "";
    if (*initializer || object->is_thread_local || object->primal)
        text_add(&out->objects, "%s%s;\n", head, initializer);
    if (*storage && !object->primal && !c_element(object->type)->is_const)
        PUSH(out->copied_statics, object);
}

static const char *library_name(Output *out, const Symbol *symbol) {
    const char *name = symbol->name;
    if (symbol->system_header)
        include_system(&out->types, symbol->system_header);
    if (same_text(name, "__builtin_isinf_sign"))
        return "isinf";
    const char *plain = starts_with(name, "__builtin_") ? name + strlen("__builtin_") : name;
    return is_listed(" isnan isinf isfinite isnormal signbit abort ", plain) ? plain : name;
}

/* A name that the output's own headers use in another sense is reached by its label. */
static void declare_external(Output *out, const Symbol *symbol, const char **name) {
    bool is_function = symbol->kind == SYMBOL_FUNCTION;
    bool clashes = is_macro(symbol->name) || (!is_function && is_library_function(symbol->name));
    *name = clashes ? fresh_name(out, format_text("%s_original", symbol->name)) : symbol->name;
    const char *head =
        is_function ? prototype(out, symbol, *name) : declaration(&out->types, symbol->type, *name);
    text_add(&out->declarations, "extern %s%s%s;\n",
             symbol->is_thread_local ? "_Thread_local " : "", head,
             clashes ? format_text(" __asm__(\"%s\")", symbol->name) : "");
}

const char *symbol_name(Output *out, Symbol *symbol) {
    const char **slot = name_slot(out, symbol, AS_SYMBOL);
    if (*slot || symbol->kind == SYMBOL_STRING)
        return *slot ? *slot : symbol->name;
    bool is_function = symbol->kind == SYMBOL_FUNCTION;
    bool is_replaced = out->is_whole_file && symbol->definition && symbol->is_external;
    if (symbol->primal && symbol->is_exported) {
        *slot = symbol->name;
        /* Weak, so that several outputs may name the same global. */
        if (map_add(&out->taken, text_key(symbol->name)))
            define_object(out, symbol, *slot, "COTAN_WEAK ");
    } else if (symbol->primal || symbol->is_private || is_replaced) {
        *slot = is_replaced ? symbol->name
                            : fresh_name(out, format_text("%s_%s", symbol->name,
                                                          is_function ? "door" : "copy"));
        (is_function ? define_door : define_object)(out, symbol, *slot,
                                                    is_replaced ? "" : "static ");
    } else if (symbol->system_header || symbol->is_builtin ||
               (symbol->role == ROLE_HARMLESS && !starts_with(symbol->name, "omp_"))) {
        *slot = library_name(out, symbol);
    } else {
        declare_external(out, symbol, slot);
    }
    return *slot;
}

/* Generated code trips these without being wrong. */
static const char quiet[] = "#ifdef __GNUC__\n"
                            "#define COTAN_WEAK __attribute__((weak))\n"
                            "#pragma GCC diagnostic ignored \"-Wpragmas\"\n"
                            "#pragma GCC diagnostic ignored \"-Wunknown-warning-option\"\n";
static const char *const quieted[] = {"unused-function",      "unused-parameter",
                                      "unused-variable",      "unused-but-set-variable",
                                      "maybe-uninitialized",  "type-limits",
                                      "tautological-compare", "array-bounds",
                                      "use-after-free",       "address",
                                      "stringop-overflow",    "deprecated-non-prototype",
                                      "cast-function-type",   "infinite-recursion",
                                      "unused-result",        "strict-aliasing"};

const char *output_text(Output *out) {
    for (int i = 0; i < out->pending.count; i++) {
        Symbol *function = out->pending.items[i];
        add_function(out, print_function(out, function), copy_name(out, function));
    }
    finish_types(&out->types);
    const char *features =
        out->wants_gnu_source || out->program->wants_gnu_source ? "_GNU_SOURCE" : "_DEFAULT_SOURCE";
    Text text = {0};
    text_add(&text, "#ifndef %s\n#define %s\n#endif\n%s", features, features, quiet);
    for (int i = 0; i < COUNT_OF(quieted); i++)
        text_add(&text, "#pragma GCC diagnostic ignored \"-W%s\"\n", quieted[i]);
    text_add(&text, "#else\n#define COTAN_WEAK\n#endif\n\n%s\n%s\n%s\n%s%s%s%s", embedded_runtime,
             text_of(&out->types.includes), text_of(&out->types.tags),
             text_of(&out->types.definitions), text_of(&out->declarations), text_of(&out->objects),
             text_of(&out->functions));
    return text.chars;
}
