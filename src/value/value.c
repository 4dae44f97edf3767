#include "value/value.h"

#include "base/text.h"
#include "graph/primitives.h"

#include <inttypes.h>

/* An array that is more than a node. */
typedef struct {
    Object object;
    Array array;
} Box;

static void finish_box(Object *object) {
    EACH_PART (((Box *)object)->array, part)
        release(*part);
}

static const Class box_class = {finish_box};
const Class atom_class = {NULL};

ct_dtype array_dtype(Array array) {
    return !array.imaginary ? array.real->dtype : array.real->dtype == CT_F32 ? CT_C64 : CT_C128;
}

ct_dtype part_dtype(ct_dtype dtype) {
    return dtype == CT_C64 ? CT_F32 : dtype == CT_C128 ? CT_F64 : dtype;
}

const char *array_text(Array array) {
    return format_text("%s%s", dtype_name(array_dtype(array)), shape_text(array.real->shape));
}

bool is_array(const Value *value) {
    return value && (value->type == &node_class || value->type == &box_class);
}

const char *value_text(const Value *value) {
    const Tree *tree = as_tree(value);
    if (tree)
        return format_text("a %s of %d", tree->keys ? "dict" : "list", tree->count);
    if (is_array(value))
        return array_text(array_of(value));
    if (!as_atom(value))
        return value ? "a function" : "CT_NONE";
    return !is_plain(value) ? "a number" : is_number(value) ? "a plain integer" : "a plain pointer";
}

Value *atom_new(AtomKind kind, Element value) {
    Atom *atom = object_new(&atom_class, sizeof(Atom));
    atom->kind = kind;
    atom->value = value;
    return &atom->object;
}

Value *array_value(Array array) {
    if (!array.imaginary && !array.frozen)
        return node_value(array.real);
    Box *box = object_new(&box_class, sizeof(Box));
    box->array = array;
    EACH_PART (array, part)
        retain(*part);
    return &box->object;
}

ct_dtype number_dtype(const Atom *number) {
    if (number->kind == NUMBER_COMPLEX)
        return CT_C128;
    return number->kind == NUMBER_DOUBLE                          ? CT_F64
           : number->kind == NUMBER_BOOL                          ? CT_BOOL
           : number->kind == NUMBER_UINT && number->value.i64 < 0 ? CT_U64
                                                                  : CT_I64;
}

static Node *integer_as(const Atom *number, ct_dtype dtype) {
    int64_t value = number->value.i64;
    bool is_huge = number_dtype(number) == CT_U64;
    if (is_huge && (dtype == CT_U64 || dtype_is(dtype, KIND_REAL)))
        return cast(constant_element(CT_U64, number->value), dtype);
    if (dtype_is(dtype, KIND_REAL) ||
        (!is_huge && element_to_int(dtype, element_from_int(dtype, value)) == value &&
         (value >= 0 || dtype != CT_U64)))
        return constant_int(dtype, value);
    fail("the number %s does not fit in %s; cast the array to a wider dtype with ct_cast",
         is_huge ? format_text("%" PRIu64, number->value.u64) : format_text("%" PRId64, value),
         dtype_name(dtype));
}

Array number_as(const Atom *number, ct_dtype dtype) {
    ct_dtype part = part_dtype(dtype);
    Node *real = number_dtype(number) < CT_F64 ? integer_as(number, part)
                 : dtype_is(part, KIND_REAL)   ? constant(part, number->value.f64)
                                               : cast(constant(CT_F64, number->value.f64), part);
    return complex_array(real, part == dtype ? NULL : constant(part, number->imaginary));
}

Array array_of(const Value *value) {
    if (value && value->type == &node_class)
        return real_array((Node *)value);
    if (value && value->type == &box_class)
        return ((const Box *)value)->array;
    if (is_number(value))
        return number_as(as_atom(value), number_dtype(as_atom(value)));
    fail("got %s, not an array; %s", value_text(value),
         as_tree(value) ? "pick an array from it with ct_get or ct_nth"
                        : "pass an array or a number");
}

Node *real_of(const Value *value) {
    Array array = array_of(value);
    if (array.imaginary)
        fail("got %s, but needs a real array; take ct_real, ct_imag or ct_abs first",
             array_text(array));
    return array.real;
}

Value *without_number(Value *value) {
    return as_atom(value) && !is_plain(value) ? array_value(array_of(value)) : value;
}
