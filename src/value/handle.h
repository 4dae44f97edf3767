/* Handles, and the scopes that own them. A handle names a slot and the serial of what was put
 * there. Serials are never reused, so a stale handle is always known for one. */
#ifndef COTAN_VALUE_HANDLE_H
#define COTAN_VALUE_HANDLE_H

#include "value/value.h"

/* The low bits of a tag. Above them is a serial, or else IMMEDIATE. */
typedef enum {
    HANDLE_SCOPED = 1,
    HANDLE_KEPT,
    HANDLE_NO_SCOPE,  /* an error; the bits point to the name of the call */
    HANDLE_NO_MEMORY, /* an error that there was no memory to describe */
    HANDLE_ATOM       /* plus its AtomKind */
} HandleKind;

enum { KIND_BITS = 4 };
#define IMMEDIATE UINT64_C(0xc07a17c07a17c070)

static inline HandleKind handle_kind(ct_val handle) {
    return (HandleKind)(handle.tag & ((1 << KIND_BITS) - 1));
}
static inline ct_val immediate(int kind, uint64_t bits) {
    return (ct_val){IMMEDIATE | (uint64_t)kind, bits};
}
static inline ct_val fn_as_val(ct_fn f) { return (ct_val){f.tag, f.bits}; }
static inline ct_fn val_as_fn(ct_val v) { return (ct_fn){v.tag, v.bits}; }

/* ---- scope.c ---- */

bool in_a_scope(void);
uint64_t next_serial(void);
/* The serial of the innermost scope; and of the innermost still open of those around a given one.
 */
uint64_t scope_serial(void);
uint64_t open_scope_around(uint64_t serial);
/* Has this thread's scopes and errors freed when it exits. */
void own_thread_state(void);
/* A handle in the innermost scope. Never fails: without memory it gives that error. */
ct_val scoped_handle(Object *object);
/* NULL if the handle is stale. */
Object *scoped_object(ct_val handle);

/* A user's callback runs in a scope that it cannot leave or sweep, nor any outside it. */
ct_scope open_body_scope(void);
void close_body_scope(ct_scope scope);

/* ---- kept.c ---- */

/* Held by the current guard; NULL if the handle was dropped. Fails if it has escaped a trace. */
Object *kept_object(ct_val handle);
void evaluate_tree(const Value *tree);
/* Evaluates its arrays and drops their history, but leaves be what a running transform traces. */
void settle(const Value *tree);
/* `contents` is the tree of the arrays that the object holds. */
ct_val keep(Object *object, const Value *contents);

/* ---- error.c ---- */

/* Takes over the reference, which may be NULL for want of memory. */
ct_val failure_handle(Failure *failure);
/* What ct_last_error gives; NULL for success. Retains the failure. */
void set_last_failure(Failure *failure);
/* Notes the failure of a call that gives no value. Takes over the reference. */
void fail_status(Failure *failure);
/* Forgets the errors that arose since the serial. Reports one that nobody read, and says so. */
bool report_unread_since(uint64_t serial);
void free_error_state(void);

/* ---- api.c ---- */

/* Any handle for the object. Never fails: without memory it gives that error. */
ct_val handle_for(Object *object);
/* What a handle stands for, errors included. It lasts at least until a callback runs. */
Object *object_of(ct_val handle);
/* For a handle that a call has just returned. It does not count as reading the error. */
bool is_error_handle(ct_val handle);
/* Fails with the error, if it is one. */
Value *value_of(ct_val handle);
/* As an operand, and so not frozen. */
static inline Array array_at(ct_val handle) {
    Array array = array_of(value_of(handle));
    array.frozen = false;
    return array;
}
static inline Node *real_at(ct_val handle) { return real_of(value_of(handle)); }

#endif
