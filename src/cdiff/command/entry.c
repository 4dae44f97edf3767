/* Writes the function that the user calls, around the derivative's body, and declares it. */
#include "cdiff/command/entry.h"

typedef struct {
    Output *out;
    Types *types;
    const Entrance *entrance;
    Map names;
    const char **parameter_names, *directions;
    Text list;              /* of the parameters */
    Text setup, lanes;      /* statements before the call, and in a loop over the lanes */
    Text primal, arguments; /* for a stride's function, and for the body */
    Text notes;
    const char *result_shadow;
} Writer;

static const char *fresh(Writer *w, const char *name) {
    static const char cpp_keywords[] =
        " and bitand bitor catch class compl delete explicit export friend mutable namespace new "
        "not"
        " operator or private protected public template this throw try typename using virtual xor ";
    while (is_listed(cpp_keywords, name) || is_listed(" tape lane errno linux unix I ", name) ||
           !map_add(&w->names, text_key(name)))
        name = format_text("%s_", name);
    return name;
}

static bool is_reverse(const Writer *w) { return w->entrance->request->mode == REVERSE; }
static int width_of(const Writer *w) { return w->entrance->request->width; }
static const char *spelled(const Writer *w, const CType *type) {
    return declaration(w->types, type, "");
}

/* Whether a length names only parameters, which a prototype can see too. */
static bool is_visible(const Writer *w, const char *text) {
    for (const char *at = text; *at; at += MAX(strspn(at, NAME_CHARACTERS), 1)) {
        const char *word = format_text("%.*s", (int)strspn(at, NAME_CHARACTERS), at);
        bool is_known = !is_identifier(word);
        for (int i = 0; i < w->entrance->count; i++)
            is_known |= same_text(word, w->parameter_names[i]) &&
                        w->entrance->parameters[i].type->kind == C_INTEGER;
        if (!is_known || starts_with(at, "++") || starts_with(at, "--"))
            return false;
    }
    return true;
}

static const CType *restated(const Writer *w, const CType *type, bool keeps_const) {
    if (type->kind != C_POINTER && type->kind != C_ARRAY)
        return keeps_const ? type : c_qualified(type, false, false);
    CType copy = *type;
    copy.inner = restated(w, type->inner, keeps_const);
    if (type->kind == C_POINTER)
        return c_qualified(c_pointer(copy.inner), keeps_const && type->is_const, false);
    if (!type->extent_text)
        return c_array(copy.inner, type->length);
    if (!is_visible(w, type->extent_text))
        copy.extent_text = w->types->dialect == FOR_SOURCE ? "1" : "*";
    return SCRATCH_COPY(CType, &copy, 1);
}

static void add_parameter(Writer *w, const CType *type, const char *name) {
    text_add(&w->list, "%s%s", w->list.length ? ", " : "", declaration(w->types, type, name));
}

/* One for each direction, if there is a width. */
static const CType *per_direction(const Writer *w, const CType *type, bool is_output) {
    if (!width_of(w))
        return is_output ? c_pointer(type) : type;
    type = c_qualified(type, !is_output, false);
    return width_of(w) == ANY_WIDTH ? c_pointer(type) : c_array(type, width_of(w));
}

/* The body's argument for a shadow whose value in each lane is this. */
static void pass_lanes(Writer *w, const CType *type, const char *name, const char *value) {
    type = c_plain(type);
    if (type->kind == C_POINTER)
        value = format_text("(%s)(%s)", spelled(w, type), value);
    const char *array = fresh(w, format_text("%s_lanes", name));
    const char *length =
        width_of(w) == ANY_WIDTH ? format_text("%s + 1", w->directions) : w->directions;
    text_add(&w->setup, "    %s;\n",
             declaration(w->types, type, format_text("%s[%s]", array, length)));
    text_add(&w->lanes, "        %s[lane] = %s;\n", array, value);
    text_add(&w->arguments, ", %s%s", array, lanes_of(w->entrance->request) == 1 ? "[0]" : "");
}

static void pass(Writer *w, const CType *type, const char *name, const char *value) {
    if (w->types->dialect != FOR_SOURCE)
        return;
    if (width_of(w))
        pass_lanes(w, type, name, value);
    else
        text_add(&w->arguments, type->kind == C_POINTER ? ", (%s)(%s)" : ", %.0s%s",
                 spelled(w, c_plain(type)), value);
}

/* A shadow that is given or returned by value. The body takes a struct by its address. */
static void add_value_shadow(Writer *w, const CType *type, const char *name, bool is_output,
                             bool is_changed) {
    add_parameter(w, per_direction(w, type, is_output), name);
    const char *value = width_of(w) ? format_text("%s[lane]", name) : name;
    if (!is_output && type->kind != C_RECORD) {
        pass(w, type, name, value);
    } else if (!is_changed || w->types->dialect != FOR_SOURCE) {
        pass(w, c_pointer(type), name,
             is_output && !width_of(w) ? name : format_text("&%s", value));
    } else {
        const char *copy = fresh(w, format_text("%s_copy", name));
        text_add(
            &w->setup, "    %s;\n",
            declaration(w->types, c_plain(type), format_text("%s[%s + 1]", copy, w->directions)));
        text_add(&w->lanes, "        memcpy(&%s[lane], &%s, sizeof %s[0]);\n", copy, value, copy);
        pass(w, c_pointer(type), name, width_of(w) ? format_text("&%s[lane]", copy) : copy);
    }
}

static void add_separate_shadows(Writer *w, const Parameter *parameter, const CType *type,
                                 const char *name) {
    Text all = {0};
    for (int v = 0; v < MAX(width_of(w), 1); v++) {
        const char *one = width_of(w) ? fresh(w, format_text("%s_%d", name, v)) : name;
        add_parameter(w, type, one);
        text_add(&all, "%s(void *)%s", v ? ", " : "", one);
    }
    pass(w, type, name, width_of(w) ? format_text("(void *[]){%s}[lane]", all.chars) : name);
    text_add(&w->notes, " *   %s%s: the same size and layout as %s%s\n", name,
             width_of(w) ? "_v" : "", parameter->name, width_of(w) ? ", for each direction v" : "");
}

static void add_buffer_shadow(Writer *w, const Parameter *parameter, const CType *type,
                              const char *name) {
    const CType *element = c_element(type->inner);
    add_parameter(w, c_pointer(element), name);
    const char *stride = parameter->stride, *shown = stride;
    if (parameter->layout == INTERLEAVED) {
        stride = "1";
    } else if (same_text(stride, "any")) {
        shown = stride = fresh(w, format_text("%s_stride", parameter->name));
        text_add(&w->list, ", size_t %s", stride);
        include_system(w->types, "stddef.h");
    } else if (parameter->stride_name && w->types->dialect == FOR_SOURCE) {
        stride = fresh(w, format_text("%s_stride", parameter->name));
        text_add(&w->setup, "    long %s = %s(%s);\n", stride,
                 copy_name(w->out, program_find(w->out->program, parameter->stride_name)),
                 text_of(&w->primal));
    }
    for (int i = 0; i < w->entrance->count; i++)
        stride =
            same_text(stride, w->entrance->parameters[i].name) ? w->parameter_names[i] : stride;
    const char *base =
        parameter->pointee && w->types->dialect == FOR_SOURCE
            ? format_text("(%s)%s", spelled(w, c_pointer(c_plain(parameter->pointee))), name)
            : name;
    pass(w, type, name,
         width_of(w) ? format_text("%s ? %s + (size_t)lane * %s : NULL", name, base, stride)
                     : name);
    text_add(&w->notes, " *   %s: element i of direction v is %s[%s]; it holds %s %s\n", name, name,
             parameter->layout == INTERLEAVED ? format_text("i * %s + v", w->directions)
                                              : format_text("v * (%s) + i", shown),
             w->directions,
             parameter->layout == INTERLEAVED
                 ? format_text("times as many elements as %s", parameter->name)
                 : "such strides");
}

static void add_shadow(Writer *w, const Parameter *parameter) {
    const char *name = fresh(w, format_text("d_%s", parameter->name));
    const CType *type = restated(w, parameter->type, !is_reverse(w));
    if (type->kind == C_POINTER) {
        (parameter->layout == SEPARATE ? add_separate_shadows : add_buffer_shadow)(w, parameter,
                                                                                   type, name);
        return;
    }
    add_value_shadow(w, type, name, is_reverse(w), type->is_native && !is_reverse(w));
    text_add(&w->notes, " *   %s: %s %s%s\n", name,
             is_reverse(w) ? "has added to it the gradient of" : "the tangent of", parameter->name,
             width_of(w) ? ", one for each direction" : "");
}

static const char *entry_head(Writer *w) {
    const Entrance *entrance = w->entrance;
    const CType *result = c_qualified(entrance->function->type->inner, false, false);
    bool in_source = w->types->dialect == FOR_SOURCE;
    w->parameter_names = SCRATCH(const char *, entrance->count);
    const char **passed = SCRATCH(const char *, entrance->count);
    for (int i = 0; i < entrance->count; i++) {
        w->parameter_names[i] = fresh(w, entrance->parameters[i].name);
        passed[i] =
            in_source ? inward(w->out, entrance->parameters[i].type, w->parameter_names[i]) : "";
        text_add(&w->primal, "%s%s", i ? ", " : "", passed[i]);
    }
    w->directions =
        width_of(w) == ANY_WIDTH ? fresh(w, "width") : format_text("%d", MAX(width_of(w), 1));
    w->result_shadow = c_holds(result, C_REAL) ? fresh(w, "d_result") : NULL;
    for (int i = 0; i < entrance->count; i++) {
        add_parameter(w, restated(w, entrance->parameters[i].type, true), w->parameter_names[i]);
        text_add(&w->arguments, ", %s", passed[i]);
        if (entrance->parameters[i].has_shadow)
            add_shadow(w, &entrance->parameters[i]);
    }
    Text others = w->arguments;
    w->arguments = (Text){0};
    if (w->result_shadow) {
        add_value_shadow(w, result, w->result_shadow, !is_reverse(w), is_reverse(w));
        text_add(&w->notes, " *   %s: %s the result%s\n", w->result_shadow,
                 is_reverse(w) ? "the seed, which is the gradient of" : "gets the tangent of",
                 width_of(w) ? ", one for each direction" : "");
    }
    const char *last = text_of(&w->arguments);
    w->arguments = (Text){0};
    if (result->kind == C_RECORD)
        text_add(&w->arguments, ", &cotan_result%s%s", last, text_of(&others));
    else
        text_add(&w->arguments, "%s%s", text_of(&others), last);
    if (width_of(w) == ANY_WIDTH)
        add_parameter(w, &c_int, w->directions);
    return declaration(
        w->types, result,
        format_text("%s(%s)", entrance->request->name, w->list.length ? w->list.chars : "void"));
}

void write_entry(Output *out, const Entrance *entrance, const Symbol *body) {
    Writer w = {.out = out, .types = &out->types, .entrance = entrance};
    const char *head = entry_head(&w), *name = entrance->request->name;
    const CType *result = entrance->function->type->inner;
    Text text = {0};
    if (width_of(&w) == ANY_WIDTH)
        text_add(&text, "    %s = %s < 0 ? 0 : %s;\n", w.directions, w.directions, w.directions);
    text_add(&text, "%s", text_of(&w.setup));
    if (w.lanes.length)
        text_add(&text, "    for (int lane = 0; lane < %s; lane++) {\n%s    }\n", w.directions,
                 w.lanes.chars);
    text_add(&text, "    cotan_tape cotan_empty = {0}, *tape = %s;\n",
             out->uses_tape && is_reverse(&w) ? "cotan_borrow(&cotan_empty)" : "&cotan_empty");
    text_add(&text, "    tape->width = %s;\n    ", w.directions);
    if (result->kind != C_VOID)
        text_add(&text, "%s%s", declaration(w.types, c_plain(result), "cotan_result"),
                 result->kind == C_RECORD ? ";\n    " : " = ");
    text_add(&text, "%s(tape%s);\n", derived_name(out, body), text_of(&w.arguments));
    const char *failed = result->kind == C_REAL ? "cotan_result = NAN"
                         : result->is_native    ? "cotan_result.re = cotan_result.im = NAN"
                                                : NULL;
    if (out->uses_tape)
        text_add(&text,
                 failed ? "    if (cotan_finish(tape, &cotan_empty))\n        %s;\n"
                        : "    cotan_finish(tape, &cotan_empty);\n%s",
                 failed ? failed : "");
    if (result->kind != C_VOID)
        text_add(&text, "    return %s;\n", outward(out, result, "cotan_result"));
    text_add(&out->declarations, "%s;\nvoid %s_release(void);\n", head, name);
    text_add(&out->functions, "\n%s {\n%s}\n\nvoid %s_release(void) { cotan_release(); }\n", head,
             text.chars, name);
}

const char *entry_declarations(Output *out, Types *types, const Entrance *entrance) {
    Writer writers[2];
    const char *heads[2];
    for (int i = 0; i < 2; i++) {
        types->dialect = i ? FOR_CPP_HEADER : FOR_HEADER;
        writers[i] = (Writer){.out = out, .types = types, .entrance = entrance};
        heads[i] = entry_head(&writers[i]);
    }
    const Request *request = entrance->request;
    Text text = {0};
    text_add(&text,
             "\n/* %s, and its derivative in %s mode.\n * On entry a shadow holds the %s value, "
             "and on return that of its %s one.\n%s",
             request->function, is_reverse(writers) ? "reverse" : "forward",
             is_reverse(writers) ? "gradient of each element's final"
                                 : "tangent of each element's initial",
             is_reverse(writers) ? "initial" : "final", text_of(&writers[0].notes));
    text_add(&text, " * If memory runs out, the primal completes, errno is ENOMEM, and a floating "
                    "result is NaN. */\n");
    text_add(&text,
             same_text(heads[0], heads[1]) ? "%s;\n%.0s"
                                           : "#ifndef __cplusplus\n%s;\n#else\n%s;\n#endif\n",
             heads[0], heads[1]);
    text_add(&text, "/* Frees the tape that is kept between calls. */\nvoid %s_release(void);\n",
             request->name);
    for (int i = 0; i < entrance->globals.count; i++) {
        const Symbol *global = entrance->globals.items[i];
        const CType *type = restated(writers, global->type, false);
        text_add(&text, "/* The shadow of %s%s. */\nextern %s%s;\n", global->name,
                 request->width > 1 ? ", for each direction" : "",
                 global->is_thread_local ? "__thread " : "",
                 declaration(types, request->width > 1 ? c_array(type, request->width) : type,
                             global_shadow_name(global, lanes_of(request))));
    }
    return text.chars;
}
