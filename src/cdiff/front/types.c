/* From libclang's types to ours. A record is one type in all the files that agree about it. */
#include "cdiff/front/clang.h"

static enum CXVisitorResult add_field(CXCursor field, CXClientData list) {
    PUSH(*(Cursors *)list, field);
    return CXVisit_Continue;
}

/* The header that defines a type, if it can be included twice. */
static const char *guarded_header(Unit *unit, CXCursor declaration) {
    CXFile file;
    clang_getFileLocation(clang_getCursorLocation(declaration), &file, NULL, NULL, NULL);
    bool is_guarded = file && clang_isFileMultipleIncludeGuarded(unit->parsed, file);
    return is_guarded ? location_of(unit, declaration).file : NULL;
}

static void complete(Unit *unit, CRecord *record, CXType type, Cursors fields) {
    record->is_complete = true;
    record->bytes = clang_Type_getSizeOf(type);
    record->alignment = clang_Type_getAlignOf(type);
    if (!record->system_header)
        record->user_header = guarded_header(unit, clang_getTypeDeclaration(type));
    for (int i = 0; i < fields.count; i++) {
        CXCursor cursor = fields.items[i];
        CField field = {name_of(cursor), type_from(unit, clang_getCursorType(cursor)),
                        clang_Cursor_getOffsetOfField(cursor), clang_getFieldDeclBitWidth(cursor),
                        false};
        field.is_anonymous = !*field.name || strchr(field.name, '(');
        if (field.is_anonymous)
            field.name = field.bit_width < 0 ? format_text("anonymous%d", i) : "";
        PUSH(record->fields, field);
    }
}

static Digest shape_of(const char *spelling, CXType type, Cursors fields) {
    Text text = {0};
    text_add(&text, "%s %lld", spelling, clang_Type_getSizeOf(type));
    for (int i = 0; i < fields.count; i++) {
        CXType member = clang_getCanonicalType(clang_getCursorType(fields.items[i]));
        const char *name = take_string(clang_getTypeSpelling(member));
        const char *field = name_of(fields.items[i]);
        /* What has no name is spelled with a path, which may differ between files. */
        text_add(&text, ";%.*s %.*s", (int)strcspn(name, "("), name, (int)strcspn(field, "("),
                 field);
    }
    return text_key(text.chars);
}

static CRecord *new_record(Unit *unit, CXCursor declaration, const char *spelling) {
    CRecord *record = SCRATCH(CRecord, 1);
    record->is_union = declaration.kind == CXCursor_UnionDecl;
    record->system_header = system_header_of(unit, declaration);
    record->is_tagged = strchr(spelling, ' ') != NULL;
    record->spelling = strchr(spelling, '(') ? NULL : spelling;
    if (same_text(spelling, "struct __va_list_tag")) {
        record->spelling = "__typeof__(**(va_list *)0)";
        record->system_header = "stdarg.h";
    }
    if (!record->is_tagged)
        map_add(&unit->program->user_names, text_key(spelling));
    return record;
}

static const CType *record_from(Unit *unit, CXType type) {
    Program *program = unit->program;
    CXCursor declaration = clang_getTypeDeclaration(type);
    void **own = map_slot(&program->records, declaration_key(declaration));
    if (*own)
        return c_record(*own);
    const char *spelling = take_string(clang_getTypeSpelling(type));
    void **by_name = map_slot(&program->records, text_key(spelling));
    if (!*by_name)
        *by_name = new_record(unit, declaration, spelling);
    CRecord *record = *own = *by_name;
    if (clang_Type_getSizeOf(type) < 0)
        return c_record(record);
    Cursors fields = {0};
    clang_Type_visitFields(type, add_field, &fields);
    void **by_shape = map_slot(&program->records, shape_of(spelling, type, fields));
    if (*by_shape)
        return c_record(*own = *by_shape);
    if (record->is_complete)
        record = new_record(unit, declaration, spelling);
    *own = *by_shape = record;
    complete(unit, record, type, fields);
    return c_record(record);
}

static const CType *function_from(Unit *unit, CXType type) {
    bool has_prototype = type.kind == CXType_FunctionProto;
    int count = has_prototype ? clang_getNumArgTypes(type) : 0;
    const CType **parameters = SCRATCH(const CType *, count);
    for (int i = 0; i < count; i++)
        parameters[i] = c_decayed(type_from(unit, clang_getArgType(type, (unsigned)i)));
    return c_function((CType){.inner = type_from(unit, clang_getResultType(type)),
                              .parameter_count = count,
                              .parameters = parameters,
                              .is_variadic = has_prototype && clang_isFunctionTypeVariadic(type),
                              .lacks_prototype = !has_prototype});
}

/* The text in the first brackets of an array's spelling, without its qualifiers. */
static const char *extent_text(CXType type) {
    const char *start = strchr(take_string(clang_getTypeSpelling(type)), '[') + 1, *end = start;
    for (int depth = 1; *end && (depth += (*end == '[') - (*end == ']')); end++)
        continue;
    static const char *const qualifiers[] = {"const ", "volatile ", "restrict ", "__restrict ",
                                             "static "};
    for (int i = 0; i < COUNT_OF(qualifiers); i++)
        if (starts_with(start, qualifiers[i]))
            start += strlen(qualifiers[i]);
    return format_text("%.*s", (int)(end - start), start);
}

static const CType *unqualified_from(Unit *unit, CXType type) {
    switch (type.kind) {
    case CXType_Pointer:
        return c_pointer(type_from(unit, clang_getPointeeType(type)));
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
        return c_array(type_from(unit, clang_getElementType(type)), clang_getArraySize(type));
    case CXType_VariableArray: {
        CType array = {.kind = C_ARRAY, .length = -1, .extent_text = extent_text(type)};
        array.inner = type_from(unit, clang_getElementType(type));
        return SCRATCH_COPY(CType, &array, 1);
    }
    case CXType_Record:
        return record_from(unit, type);
    case CXType_Enum:
        return type_from(unit, clang_getEnumDeclIntegerType(clang_getTypeDeclaration(type)));
    case CXType_FunctionProto:
    case CXType_FunctionNoProto:
        return function_from(unit, type);
    case CXType_Bool:
        return &c_bool;
    default:
        break;
    }
    const CType *part =
        type.kind == CXType_Complex ? type_from(unit, clang_getElementType(type)) : NULL;
    if (part && part->kind == C_REAL)
        return c_complex(part);
    const char *spelling = take_string(clang_getTypeSpelling(type));
    CType alien = {.kind = C_ALIEN, .name = spelling, .bytes = MAX(clang_Type_getSizeOf(type), 1)};
    return c_named(spelling) ? c_named(spelling) : SCRATCH_COPY(CType, &alien, 1);
}

const CType *type_from(Unit *unit, CXType type) {
    type = clang_getCanonicalType(type);
    if (type.kind == CXType_Invalid)
        return &c_int;
    void **known = map_slot(&unit->program->types, pair_key(type.data[0], 0));
    if (*known)
        return *known;
    const CType *result = unqualified_from(unit, clang_getUnqualifiedType(type));
    bool is_const = clang_isConstQualifiedType(type);
    bool is_volatile = clang_isVolatileQualifiedType(type);
    if (is_const || is_volatile)
        result = c_qualified(result, is_const, is_volatile);
    *known = (void *)result;
    return result;
}

const CType *program_type(Program *program, const char *name) {
    const char *word = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    if (c_named(name))
        return c_named(name);
    for (int u = 0; u < program->units.count; u++) {
        Unit *unit = program->units.items[u];
        for (int i = 0; i < unit->top_level.count; i++) {
            CXCursor cursor = unit->top_level.items[i];
            if ((cursor.kind == CXCursor_TypedefDecl || cursor.kind == CXCursor_StructDecl ||
                 cursor.kind == CXCursor_UnionDecl) &&
                same_text(name_of(cursor), word))
                return type_from(unit, clang_getCursorType(cursor));
        }
    }
    return NULL;
}
