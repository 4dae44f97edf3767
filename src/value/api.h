/* The boundary of a public call: each macro is the whole body of one. */
#ifndef COTAN_VALUE_API_H
#define COTAN_VALUE_API_H

#include "value/handle.h"

/* After the jump, these bodies read no local variable but the guard, which is in memory. */
#if defined __GNUC__ && !defined __clang__
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

ct_val finish_with(Guard *guard, ct_val handle);
ct_val finish_failed(Guard *guard);
void finish_query(Guard *guard, bool failed);

#define RETURN_HANDLE_AS(name, convert, expression) \
    if (!in_a_scope()) \
        return convert(immediate(HANDLE_NO_SCOPE, (uintptr_t)(name))); \
    Guard guard; \
    guard_open(&guard, name); \
    if (setjmp(guard.jump)) \
        return convert(finish_failed(&guard)); \
    return convert(finish_with(&guard, expression))

/* The expression gives a Value or a Node. */
#define RETURN_VALUE_AS(name, expression) \
    RETURN_HANDLE_AS(name, ct_same_val_, handle_for((void *)(expression)))
#define RETURN_VALUE(expression) RETURN_VALUE_AS(__func__, expression)
#define RETURN_ARRAY(expression) RETURN_VALUE(array_value(expression))
#define RETURN_FUNCTION(expression) \
    RETURN_HANDLE_AS(__func__, val_as_fn, handle_for((void *)(expression)))

/* For a call that makes no value, and so needs no scope. It reports through ct_last_error. */
#define RETURN_QUERY_AS(name, type, on_failure, expression) \
    Guard guard; \
    guard_open(&guard, name); \
    if (setjmp(guard.jump)) { \
        finish_query(&guard, true); \
        return on_failure; \
    } \
    type result = (expression); \
    finish_query(&guard, false); \
    return result
#define RETURN_QUERY(...) RETURN_QUERY_AS(__func__, __VA_ARGS__)

/* The body of a variadic call, whose `format` is its last named parameter. */
#define RETURN_FORMATTED(function, ...) \
    va_list arguments; \
    va_start(arguments, format); \
    ct_val result = function(__VA_ARGS__, arguments); \
    va_end(arguments); \
    return result

#endif
