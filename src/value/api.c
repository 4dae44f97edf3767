#include "value/api.h"

static bool is_immediate(ct_val handle) {
    return handle.tag >> KIND_BITS == IMMEDIATE >> KIND_BITS;
}

static ct_val atom_handle(AtomKind kind, Element value) {
    return immediate(HANDLE_ATOM + (int)kind, value.u64);
}

Object *object_of(ct_val handle) {
    HandleKind kind = handle_kind(handle);
    if (handle.tag == 0)
        return NULL;
    Object *object = kind == HANDLE_SCOPED ? scoped_object(handle)
                     : kind == HANDLE_KEPT ? kept_object(handle)
                                           : NULL;
    if (object)
        return object;
    if (!is_immediate(handle))
        fail("got a stale handle: its scope was left or swept, it was dropped, or it belongs to "
             "another thread; carry a value on with ct_sweep or ct_keep");
    if (kind >= HANDLE_ATOM)
        return atom_new((AtomKind)(kind - HANDLE_ATOM), (Element){handle.bits});
    fail("got an error: %s", (ct_error)(handle));
}

bool is_error_handle(ct_val handle) {
    const Object *object = handle_kind(handle) == HANDLE_SCOPED ? scoped_object(handle) : NULL;
    return object
               ? object->type == &failure_class
               : handle_kind(handle) == HANDLE_NO_SCOPE || handle_kind(handle) == HANDLE_NO_MEMORY;
}

Value *value_of(ct_val handle) {
    Object *object = object_of(handle);
    if (object && object->type == &failure_class)
        fail_again((Failure *)object);
    return object;
}

ct_val handle_for(Object *object) {
    const Atom *atom = as_atom(object);
    return atom && atom->kind != NUMBER_COMPLEX ? atom_handle(atom->kind, atom->value)
           : object                             ? scoped_handle(object)
                                                : ct_none();
}

ct_val finish_with(Guard *guard, ct_val handle) {
    guard_close(guard);
    return handle;
}

ct_val finish_failed(Guard *guard) {
    Failure *failure = guard_failure();
    guard_close(guard);
    return failure_handle(failure);
}

void finish_query(Guard *guard, bool failed) {
    Failure *failure = guard_failure();
    guard_close(guard);
    if (failed)
        fail_status(failure);
    else
        set_last_failure(NULL);
}

ct_val ct_none(void) { return (ct_val){0, 0}; }

ct_val ct_from_double(double number) {
    return atom_handle(NUMBER_DOUBLE, (Element){.f64 = number});
}
ct_val ct_from_int(int64_t number) { return atom_handle(NUMBER_INT, (Element){.i64 = number}); }
ct_val ct_from_uint(uint64_t number) { return atom_handle(NUMBER_UINT, (Element){number}); }
ct_val ct_from_bool(bool truth) { return atom_handle(NUMBER_BOOL, (Element){truth}); }
ct_val ct_int(int64_t n) { return atom_handle(PLAIN_INT, (Element){.i64 = n}); }
ct_val ct_ptr(const void *pointer) { return atom_handle(PLAIN_PTR, (Element){(uintptr_t)pointer}); }

static Atom *complex_number(double real, double imaginary) {
    Atom *number = (Atom *)atom_new(NUMBER_COMPLEX, (Element){.f64 = real});
    number->imaginary = imaginary;
    return number;
}

ct_val ct_from_complex(double real, double imaginary) {
    RETURN_VALUE(complex_number(real, imaginary));
}
