/* Spells types, and defines the structs that they need. */
#include "cdiff/output/output.h"

#include <limits.h>
#include <stdlib.h>

const char *c_string(const char *text) {
    Text quoted = {0};
    for (; *text; text++)
        text_add(&quoted, *text < ' ' || *text > '~' || strchr("\"\\?*", *text) ? "\\%03o" : "%c",
                 (unsigned char)*text);
    return format_text("\"%s\"", text_of(&quoted));
}

void include_system(Types *types, const char *header) {
    if (map_add(&types->included, text_key(header)))
        text_add(&types->includes, "%s#include <%s>\n",
                 same_text(header, "assert.h") ? "#undef NDEBUG\n" : "", header);
}

static void include_user(Types *types, const char *header) {
    char path[PATH_MAX];
    if (!realpath(header, path) || strpbrk(path, "\"\n"))
        refuse((IrLocation){0}, "cannot write an #include for %s; rename it", header);
    if (!map_add(&types->included, text_key(path)))
        return;
    const char *folder = format_text("%s/", types->folder[1] ? types->folder : "");
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == path[i]; i++)
        shared = folder[i] == '/' ? i + 1 : shared;
    text_add(&types->includes, "#include \"");
    for (const char *at = folder + shared; *at; at++)
        text_add(&types->includes, "%s", *at == '/' ? "../" : "");
    text_add(&types->includes, "%s\"\n", path + shared);
}

static bool has_tag(const CRecord *record) { return record->is_tagged || !record->spelling; }

static const char *spelling_of(Types *types, const CRecord *record) {
    void **slot = map_slot(&types->spellings, pair_key(record, 0));
    if (*slot)
        return *slot;
    const char *plain = record->spelling   ? record->spelling
                        : record->is_union ? "union unnamed_union"
                                           : "struct unnamed_struct";
    const char *spelling = plain;
    bool is_ours = strstr(plain, "cotan_") && !record->complex_part;
    for (int n = 2; (is_ours && n == 2) || !map_add(&types->taken, text_key(spelling)); n++)
        spelling = format_text("%s_%d", plain, n);
    if (has_tag(record)) {
        text_add(&types->tags, "%s;\n", spelling);
        PUSH(types->deferred, record);
    }
    return *slot = (void *)spelling;
}

/* Whether the members lie where they would with no attribute. That of bit-fields is not checked. */
static bool is_natural(const CRecord *record) {
    int64_t end = 0, alignment = 1;
    for (int i = 0; i < record->fields.count; i++) {
        const CField *field = &record->fields.items[i];
        if (field->bit_width >= 0)
            return record->alignment >= c_alignment(field->type) || !*field->name;
        int64_t offset = record->is_union ? 0 : ROUND_UP(end, c_alignment(field->type));
        if (field->bit_offset != 8 * offset || c_element(field->type)->kind == C_ALIEN)
            return false;
        end = MAX(end, offset + c_bytes(field->type));
        alignment = MAX(alignment, c_alignment(field->type));
    }
    return alignment == record->alignment && ROUND_UP(end, alignment) == record->bytes;
}

static void define(Types *types, const CRecord *record) {
    const char *spelling = spelling_of(types, record);
    if (!record->is_complete || !map_add(&types->defined, pair_key(record, 0)))
        return;
    bool is_packed = !is_natural(record), in_source = types->dialect == FOR_SOURCE;
    Text members = {0};
    for (int64_t i = 0, end = 0; i < record->fields.count; i++) {
        const CField *field = &record->fields.items[i];
        const CType *type = in_source ? c_plain(field->type) : field->type;
        if (c_element(type)->kind == C_ALIEN)
            type = c_array(&c_char, c_bytes(type));
        if (is_packed && field->bit_width < 0 && field->bit_offset / 8 > end)
            text_add(&members, "    char padding%d[%d];\n", (int)i,
                     (int)(field->bit_offset / 8 - end));
        end = DIVIDE_UP(
            field->bit_offset + (field->bit_width < 0 ? 8 * c_bytes(type) : field->bit_width), 8);
        text_add(&members, "    %s%s;\n", declaration(types, type, field->name),
                 field->bit_width < 0 ? "" : format_text(" : %d", field->bit_width));
    }
    const char *layout =
        is_packed ? format_text(" __attribute__((packed, aligned(%d)))", (int)record->alignment)
                  : "";
    const char *name = strrchr(spelling, ' ') ? strrchr(spelling, ' ') + 1 : spelling;
    Text *out = &types->definitions;
    if (!in_source)
        text_add(out, "#ifndef COTAN_DEFINED_%s\n#define COTAN_DEFINED_%s\n", name, name);
    if (has_tag(record))
        text_add(out, "%s {\n%s}%s;\n", spelling, text_of(&members), layout);
    else
        text_add(out, "typedef %s {\n%s}%s %s;\n", record->is_union ? "union" : "struct",
                 text_of(&members), layout, spelling);
    if (in_source)
        text_add(out,
                 "_Static_assert(sizeof(%s) == %lld, \"the layout differs from where this was "
                 "generated\");\n\n",
                 spelling, (long long)record->bytes);
    else
        text_add(out, "#endif\n");
}

void finish_types(Types *types) {
    for (int i = 0; i < types->deferred.count; i++)
        define(types, types->deferred.items[i]);
}

static const char *record_name(Types *types, const CType *type, bool needs_members) {
    const CRecord *record = type->record;
    if (type->is_native)
        return format_text("%s _Complex", record->complex_part->name);
    if (record->system_header && record->spelling) {
        include_system(types, record->system_header);
        return record->spelling;
    }
    if (types->dialect != FOR_SOURCE &&
        (needs_members || !record->is_tagged || !record->spelling)) {
        if (record->user_header && record->spelling) {
            include_user(types, record->user_header);
            return record->spelling;
        }
        if (!needs_members && !*map_slot(&types->defined, pair_key(record, 0)))
            return "void";
    }
    if (needs_members || !has_tag(record))
        define(types, record);
    return spelling_of(types, record);
}

static const char *parameter_list(Types *types, const CType *function) {
    Text list = {0};
    for (int i = 0; i < function->parameter_count; i++)
        text_add(&list, "%s%s", i ? ", " : "", declaration(types, function->parameters[i], ""));
    text_add(&list, "%s",
             function->is_variadic                      ? ", ..."
             : list.length || function->lacks_prototype ? ""
                                                        : "void");
    return text_of(&list);
}

static const char *declare(Types *types, const CType *type, const char *name, bool needs_members) {
    const char *qualifiers =
        format_text("%s%s", type->is_const ? "const " : "", type->is_volatile ? "volatile " : "");
    const CType *inner = type->inner;
    switch (type->kind) {
    case C_POINTER:
        if (types->dialect == FOR_CPP_HEADER && c_is_variable_array(inner))
            inner = c_qualified(&c_void, c_element(inner)->is_const, false);
        return declare(
            types, inner,
            format_text(inner->kind == C_ARRAY || inner->kind == C_FUNCTION ? "(*%s%s)" : "*%s%s",
                        qualifiers, name),
            false);
    case C_ARRAY:
        return declare(types, inner,
                       type->extent_text  ? format_text("%s[%s]", name, type->extent_text)
                       : type->length < 0 ? format_text("%s[]", name)
                                          : format_text("%s[%lld]", name, (long long)type->length),
                       true);
    case C_FUNCTION:
        return declare(types, inner, format_text("%s(%s)", name, parameter_list(types, type)),
                       true);
    default: {
        const char *base = type->kind == C_RECORD  ? record_name(types, type, needs_members)
                           : type->kind == C_ALIEN ? "void"
                           : type->name == c_bool.name && types->dialect == FOR_CPP_HEADER
                               ? "bool"
                               : type->name;
        return format_text("%s%s%s%s", qualifiers, base, *name ? " " : "", name);
    }
    }
}

const char *declaration(Types *types, const CType *type, const char *name) {
    return declare(types, type, name, true);
}
