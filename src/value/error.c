/* Error values, and the record of those that nobody has read. */
#include "base/text.h"
#include "value/api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char no_memory[] = "out of memory; use smaller arrays, or free values with ct_sweep";

typedef struct {
    Failure *failure;
    uint64_t scope; /* the serial of the one in which it arose */
} Record;

static THREAD_LOCAL struct {
    Record *unread;
    size_t count, capacity;
    uint64_t starved_scope; /* where an error arose that there was no memory to record; or 0 */
    Failure *last;
    bool last_starved;
    Failure *described; /* keeps alive the text that ct_error gave for a handle with no object */
} thread;

static _Atomic(void (*)(const char *)) report = ct_print_error;

void ct_print_error(const char *message) { fprintf(stderr, "cotan: %s\n", message); }
void ct_on_unread_error(void (*callback)(const char *message)) { atomic_store(&report, callback); }

void free_error_state(void) {
    while (thread.count)
        release(thread.unread[--thread.count].failure);
    free(thread.unread);
    release(thread.last);
    release(thread.described);
    memset(&thread, 0, sizeof thread);
}

/* Of the errors in a scope that can no longer be read, the first is enough. So a loop that fails on
 * every step still runs in constant memory. */
static void prune(void) {
    size_t kept = 0;
    uint64_t lost_in = 0;
    for (size_t i = 0; i < thread.count; i++) {
        Record record = thread.unread[i];
        bool lost = reference_count(record.failure) == 1;
        record.scope = open_scope_around(record.scope);
        if (record.failure->read || (lost && record.scope == lost_in)) {
            release(record.failure);
            continue;
        }
        lost_in = lost ? record.scope : lost_in;
        thread.unread[kept++] = record;
    }
    thread.count = kept;
}

static void note(Failure *failure) {
    if (!in_a_scope() || (failure && failure->noted))
        return;
    if (failure && thread.count == thread.capacity) {
        prune();
        Record *grown = 2 * thread.count >= thread.capacity
                            ? heap_grow(thread.unread, &thread.capacity, sizeof(Record))
                            : NULL;
        thread.unread = grown ? grown : thread.unread;
    }
    if (!failure || thread.count == thread.capacity) {
        thread.starved_scope = MAX(thread.starved_scope, scope_serial());
        return;
    }
    failure->noted = true;
    thread.unread[thread.count++] = (Record){retain(failure), scope_serial()};
}

ct_val failure_handle(Failure *failure) {
    note(failure);
    ct_val handle = failure ? scoped_handle(&failure->object) : immediate(HANDLE_NO_MEMORY, 0);
    release(failure);
    return handle;
}

void set_last_failure(Failure *failure) {
    if (failure)
        own_thread_state();
    retain(failure);
    release(thread.last);
    thread.last = failure;
    thread.last_starved = false;
}

void fail_status(Failure *failure) {
    note(failure);
    set_last_failure(failure);
    thread.last_starved = !failure;
    release(failure);
}

static const char *read_failure(Failure *failure) {
    if (!failure) {
        thread.starved_scope = 0;
        return no_memory;
    }
    failure->read = true;
    return failure->message;
}

const char *ct_last_error(void) {
    return thread.last || thread.last_starved ? read_failure(thread.last) : NULL;
}

bool report_unread_since(uint64_t serial) {
    size_t first = thread.count;
    while (first > 0 && thread.unread[first - 1].scope >= serial)
        first--;
    for (size_t i = first; i < thread.count; i++) {
        if (!thread.last && !thread.unread[i].failure->read)
            set_last_failure(thread.unread[i].failure);
        release(thread.unread[i].failure);
    }
    thread.count = first;
    thread.last_starved = !thread.last && thread.starved_scope >= serial;
    thread.starved_scope = thread.starved_scope >= serial ? 0 : thread.starved_scope;
    const char *message = ct_last_error();
    void (*callback)(const char *) = atomic_load(&report);
    if (message && callback)
        callback(message);
    return message != NULL;
}

static const char *describe(Failure *failure) {
    own_thread_state();
    release(thread.described);
    thread.described = failure;
    return read_failure(failure);
}

const char *(ct_error)(ct_val v) {
    if (v.tag == immediate(HANDLE_NO_MEMORY, 0).tag)
        return read_failure(NULL);
    Guard guard;
    guard_open(&guard, __func__);
    if (setjmp(guard.jump)) {
        guard_close(&guard);
        return describe(guard_failure());
    }
    if (v.tag == immediate(HANDLE_NO_SCOPE, 0).tag) {
        memcpy((void *)&guard.name, &v.bits, sizeof guard.name);
        fail("called outside any scope; call ct_enter() first, on this thread");
    }
    Object *object = object_of(v);
    bool is_error = object && object->type == &failure_class;
    guard_close(&guard);
    return is_error ? read_failure((Failure *)object) : NULL;
}

const char *ct_error_fn(ct_fn f) { return (ct_error)(fn_as_val(f)); }

static Value *fail_with(const char *message) {
    Failure *failure = failure_new(message ? message : "ct_fail: no message was given");
    fail_again(failure ? hold(failure) : NULL);
}

ct_val ct_fail_text(const char *message) { RETURN_VALUE(fail_with(message)); }

static ct_val fail_formatted(const char *format, va_list arguments) PRINTF_LIKE(1, 0);
static ct_val fail_formatted(const char *format, va_list arguments) {
    RETURN_VALUE_AS("ct_fail", fail_with(format ? format_text_list(format, arguments) : NULL));
}

ct_val ct_fail(const char *format, ...) { RETURN_FORMATTED(fail_formatted, format); }
