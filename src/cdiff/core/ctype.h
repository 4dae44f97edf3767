/* C's types, without typedefs. Equal types are one object, unless a length is variable. */
#ifndef COTAN_CDIFF_CORE_CTYPE_H
#define COTAN_CDIFF_CORE_CTYPE_H

#include "base/text.h"

typedef enum { C_VOID, C_INTEGER, C_REAL, C_POINTER, C_ARRAY, C_RECORD, C_FUNCTION, C_ALIEN } CKind;
typedef struct CType CType;

typedef struct CField {
    const char *name;
    const CType *type;
    int64_t bit_offset;
    int bit_width; /* -1 unless it is a bit-field */
    bool is_anonymous;
} CField;

/* A struct or a union. A complex number is a struct of its two parts. */
typedef struct {
    const char *spelling; /* "struct Tag", or a typedef's name; NULL if the system gives it none */
    const char *system_header, *user_header;
    VECTOR(CField) fields;
    int64_t bytes, alignment;
    bool is_union, is_tagged, is_complete;
    const CType *complex_part;
} CRecord;

struct CType {
    const char *name; /* of a type that is built from no other */
    int64_t bytes;
    const CType *inner; /* the pointee, the element or the result */
    CRecord *record;

    int64_t length;          /* -1 if unknown or variable */
    const char *extent_text; /* set if it is variable */
    struct Variable *extent; /* holds it, in the function that declares it */

    const CType *const *parameters;
    int parameter_count;

    CKind kind;
    bool is_signed, is_const, is_volatile;
    bool is_native; /* a complex number, as C passes it */
    bool is_variadic, lacks_prototype;
};

extern const CType c_void, c_bool, c_char, c_int, c_long, c_size, c_float, c_double, c_long_double;

/* An arithmetic type by its usual spelling, or NULL. */
const CType *c_named(const char *name);
const CType *c_qualified(const CType *type, bool is_const, bool is_volatile);
const CType *c_pointer(const CType *pointee);
const CType *c_array(const CType *element, int64_t length);
const CType *c_record(CRecord *record);
const CType *c_complex(const CType *part);
/* `shape` gives the result, the parameters and the two flags. */
const CType *c_function(CType shape);

/* The type that the IR gives it: without qualifiers at any level, and without the dimensions
 * down to the last variable one. */
const CType *c_plain(const CType *type);
/* As a parameter or a value has it: arrays and functions become pointers. */
const CType *c_decayed(const CType *type);
/* What is left under all the dimensions. */
const CType *c_element(const CType *type);
int64_t c_bytes(const CType *type);
int64_t c_alignment(const CType *type);
bool c_is_variable_array(const CType *type);
/* Whether a member or element at any depth, or the type itself, is of this kind. */
bool c_holds(const CType *type, CKind kind);
/* The floating type that makes up all of it, or NULL. */
const CType *c_sole_real(const CType *type);
/* The type in which an operator combines two real or integer operands. */
const CType *c_common(const CType *a, const CType *b);
/* The members that lead to the one of this name, through anonymous ones. Returns how many. */
enum { DEEPEST_MEMBER = 16 };
int c_member_path(const CType *type, const char *name, const CField *path[DEEPEST_MEMBER]);

static inline const CType *c_complex_part(const CType *type) {
    return type->kind == C_RECORD ? type->record->complex_part : NULL;
}
static inline bool c_is_byte(const CType *type) {
    return type->kind == C_INTEGER && type->bytes == 1 && type->name != c_bool.name;
}
/* What libm adds to a name for this floating type. */
static inline const char *c_suffix(const CType *real) {
    return real->name == c_float.name ? "f" : real->name == c_double.name ? "" : "l";
}

#endif
