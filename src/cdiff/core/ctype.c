#include "cdiff/core/ctype.h"

#include "cdiff/core/map.h"

#include <limits.h>
#include <string.h>

#define INTEGER(type, sign) \
    { .kind = C_INTEGER, .name = #type, .bytes = sizeof(type), .is_signed = (sign) }
#define REAL(type) \
    { .kind = C_REAL, .name = #type, .bytes = sizeof(type) }

const CType c_void = {.kind = C_VOID, .name = "void", .bytes = 1};
const CType c_bool = INTEGER(_Bool, false), c_char = INTEGER(char, CHAR_MIN < 0);
const CType c_int = INTEGER(int, true), c_long = INTEGER(long, true);
const CType c_size = INTEGER(unsigned long, false);
const CType c_float = REAL(float), c_double = REAL(double), c_long_double = REAL(long double);

static const CType other_integers[] = {INTEGER(signed char, true),
                                       INTEGER(unsigned char, false),
                                       INTEGER(short, true),
                                       INTEGER(unsigned short, false),
                                       INTEGER(unsigned int, false),
                                       INTEGER(long long, true),
                                       INTEGER(unsigned long long, false),
                                       INTEGER(__int128, true),
                                       INTEGER(unsigned __int128, false)};

const CType *c_named(const char *name) {
    static const CType *const usual[] = {&c_void, &c_bool,  &c_char,   &c_int,        &c_long,
                                         &c_size, &c_float, &c_double, &c_long_double};
    for (int i = 0; i < COUNT_OF(usual); i++)
        if (strcmp(usual[i]->name, name) == 0)
            return usual[i];
    for (int i = 0; i < COUNT_OF(other_integers); i++)
        if (strcmp(other_integers[i].name, name) == 0)
            return &other_integers[i];
    return NULL;
}

static const CType *intern(CType type) {
    static Map known;
    bool is_basic = type.kind <= C_REAL;
    if (is_basic && !type.is_const && !type.is_volatile)
        return c_named(type.name);
    int64_t words[] = {type.kind | type.is_const << 8 | type.is_volatile << 9 |
                           type.is_native << 10 | type.is_variadic << 11 |
                           type.lacks_prototype << 12,
                       (intptr_t)type.name,
                       (intptr_t)type.inner,
                       (intptr_t)type.record,
                       type.length,
                       (intptr_t)type.extent_text,
                       (intptr_t)type.extent,
                       0};
    size_t parameter_bytes = (size_t)type.parameter_count * sizeof(CType *);
    if (parameter_bytes)
        words[COUNT_OF(words) - 1] = (int64_t)digest_of(type.parameters, parameter_bytes).low;
    void **slot = map_slot(&known, digest_of(words, sizeof words));
    if (!*slot)
        *slot = SCRATCH_COPY(CType, &type, 1);
    return *slot;
}

const CType *c_qualified(const CType *type, bool is_const, bool is_volatile) {
    if (type->kind == C_FUNCTION ||
        (type->is_const == is_const && type->is_volatile == is_volatile && type->kind != C_ARRAY))
        return type;
    CType copy = *type;
    if (type->kind == C_ARRAY) {
        copy.inner = c_qualified(type->inner, is_const, is_volatile);
    } else {
        copy.is_const = is_const;
        copy.is_volatile = is_volatile;
    }
    return intern(copy);
}

const CType *c_pointer(const CType *pointee) {
    return intern((CType){.kind = C_POINTER, .bytes = sizeof(void *), .inner = pointee});
}

const CType *c_array(const CType *element, int64_t length) {
    return intern((CType){.kind = C_ARRAY, .inner = element, .length = length});
}

const CType *c_record(CRecord *record) {
    return intern((CType){.kind = C_RECORD, .record = record});
}

const CType *c_complex(const CType *part) {
    static Map records;
    part = c_plain(part);
    void **slot = map_slot(&records, pair_key(part, 0));
    if (!*slot) {
        CRecord *record = *slot = SCRATCH(CRecord, 1);
        *record = (CRecord){.spelling = format_text("struct cotan_pair%s", c_suffix(part)),
                            .bytes = 2 * part->bytes,
                            .alignment = part->bytes,
                            .is_tagged = true,
                            .is_complete = true,
                            .complex_part = part};
        PUSH(record->fields, (CField){"re", part, 0, -1, false});
        PUSH(record->fields, (CField){"im", part, 8 * part->bytes, -1, false});
    }
    return intern((CType){.kind = C_RECORD, .record = *slot, .is_native = true});
}

const CType *c_function(CType shape) {
    shape.kind = C_FUNCTION;
    shape.bytes = 1;
    return intern(shape);
}

bool c_is_variable_array(const CType *type) {
    return type->kind == C_ARRAY && (type->extent_text || c_is_variable_array(type->inner));
}

const CType *c_plain(const CType *type) {
    switch (type->kind) {
    case C_POINTER: {
        const CType *inner = c_plain(type->inner);
        bool is_plain = inner == type->inner && !type->is_const && !type->is_volatile;
        return is_plain ? type : c_pointer(inner);
    }
    case C_ARRAY:
        return c_is_variable_array(type) ? c_plain(type->inner)
                                         : c_array(c_plain(type->inner), type->length);
    case C_RECORD:
        return type->is_native ? c_record(type->record) : c_qualified(type, false, false);
    default:
        return c_qualified(type, false, false);
    }
}

const CType *c_decayed(const CType *type) {
    return type->kind == C_ARRAY      ? c_pointer(type->inner)
           : type->kind == C_FUNCTION ? c_pointer(type)
                                      : type;
}

const CType *c_element(const CType *type) {
    while (type->kind == C_ARRAY)
        type = type->inner;
    return type;
}

int64_t c_bytes(const CType *type) {
    if (type->kind == C_ARRAY)
        return MAX(type->length, 0) * c_bytes(type->inner);
    return type->kind == C_RECORD ? type->record->bytes : type->bytes;
}

int64_t c_alignment(const CType *type) {
    type = c_element(type);
    return MAX(type->kind == C_RECORD ? type->record->alignment : type->bytes, 1);
}

bool c_holds(const CType *type, CKind kind) {
    type = c_element(type);
    for (int i = 0; type->kind == C_RECORD && i < type->record->fields.count; i++)
        if (c_holds(type->record->fields.items[i].type, kind))
            return true;
    return type->kind == kind;
}

const CType *c_sole_real(const CType *type) {
    type = c_element(type);
    if (type->kind != C_RECORD)
        return type->kind == C_REAL ? c_plain(type) : NULL;
    const CType *real = NULL;
    for (int i = 0; i < type->record->fields.count; i++) {
        const CType *member = c_sole_real(type->record->fields.items[i].type);
        if (!member || (real && member != real))
            return NULL;
        real = member;
    }
    return real;
}

const CType *c_common(const CType *a, const CType *b) {
    a = c_plain(a), b = c_plain(b);
    if (a->kind != b->kind)
        return a->kind == C_REAL ? a : b;
    if (a->kind == C_INTEGER && a->bytes < c_int.bytes && b->bytes < c_int.bytes)
        return &c_int;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? a : b;
    return a->is_signed ? b : a;
}

static int find_member(const CType *type, const char *name, const CField **path, int room) {
    for (int i = 0; room && type->kind == C_RECORD && i < type->record->fields.count; i++) {
        const CField *field = path[0] = &type->record->fields.items[i];
        if (!field->is_anonymous && strcmp(field->name, name) == 0)
            return 1;
        int depth = field->is_anonymous ? find_member(field->type, name, path + 1, room - 1) : 0;
        if (depth)
            return depth + 1;
    }
    return 0;
}

int c_member_path(const CType *type, const char *name, const CField *path[DEEPEST_MEMBER]) {
    return find_member(type, name, path, DEEPEST_MEMBER);
}
