#include "base/guard.h"

#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RESIDENT_SCRATCH = 1 << 17, RESIDENT_HOLDS = 1 << 14, LONGEST_MESSAGE = 1024 };

const Class failure_class = {NULL};

static THREAD_LOCAL struct {
    Guard *guard;
    Failure *failure;
    Object **held;
    size_t held_count, held_capacity;
    Arena scratch;
    Object *dead;
    bool burying;
    void (*cleanup)(void);
} thread;

static pthread_key_t exit_key;

static void end_thread(void *unused) {
    (void)unused;
    if (thread.cleanup)
        thread.cleanup();
    free(thread.held);
    arena_free(&thread.scratch);
    memset(&thread, 0, sizeof thread);
}

static void create_exit_key(void) { pthread_key_create(&exit_key, end_thread); }

static void watch_for_exit(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_exit_key);
    pthread_setspecific(exit_key, &exit_key);
}

void at_thread_exit(void (*cleanup)(void)) {
    thread.cleanup = cleanup;
    watch_for_exit();
}

/* Dead objects queue up instead of recursing, as a graph may be millions of nodes deep. */
void release(void *reference) {
    Object *object = reference;
    if (!object || (reference_count(object) > 1 &&
                    atomic_fetch_sub_explicit(&object->references, 1, memory_order_acq_rel) > 1))
        return;
    object->next_dead = thread.dead;
    thread.dead = object;
    if (thread.burying)
        return;
    thread.burying = true;
    while (thread.dead) {
        object = thread.dead;
        thread.dead = object->next_dead;
        if (object->type->finish)
            object->type->finish(object);
        free(object);
    }
    thread.burying = false;
}

void *heap_grow(void *items, size_t *capacity, size_t item_bytes) {
    size_t larger = MAX(*capacity * 2, 16);
    void *grown = realloc(items, larger * item_bytes);
    if (grown)
        *capacity = larger;
    return grown;
}

void *hold(void *object) {
    if (thread.held_count == thread.held_capacity) {
        watch_for_exit();
        Object **grown = heap_grow(thread.held, &thread.held_capacity, sizeof(Object *));
        if (!grown) {
            release(object);
            fail_memory(thread.held_capacity * 2 * sizeof(Object *));
        }
        thread.held = grown;
    }
    return thread.held[thread.held_count++] = object;
}

void *object_adopt(const Class *type, void *memory) {
    Object *object = memory;
    object->type = type;
    atomic_init(&object->references, 1);
    return hold(object);
}

void *object_new(const Class *type, size_t bytes) {
    /* Not calloc, which bypasses glibc's per-thread cache; and the compiler turns a memset of the
     * whole block into calloc. */
    Object *object = malloc(bytes);
    if (!object)
        fail_memory(bytes);
    memset(object + 1, 0, bytes - sizeof(Object));
    return object_adopt(type, object);
}

void guard_open(Guard *guard, const char *name) {
    guard->outer = thread.guard;
    guard->name = name;
    guard->path = NULL;
    guard->held_count = thread.held_count;
    guard->scratch_mark = thread.scratch;
    thread.guard = guard;
}

void guard_close(Guard *guard) {
    while (thread.held_count > guard->held_count)
        release(thread.held[--thread.held_count]);
    if (guard->scratch_mark.chunk)
        arena_rewind(&thread.scratch, guard->scratch_mark);
    thread.guard = guard->outer;
    if (!guard->outer && thread.held_capacity > RESIDENT_HOLDS) {
        free(thread.held);
        thread.held = NULL;
        thread.held_capacity = 0;
    }
}

/* The first chunk stays for the thread's life, so that most calls never reach malloc. */
Arena *scratch(void) {
    if (!thread.scratch.chunk) {
        watch_for_exit();
        thread.scratch.next = arena_new(&thread.scratch, RESIDENT_SCRATCH, 1);
        for (Guard *guard = thread.guard; guard; guard = guard->outer)
            guard->scratch_mark = thread.scratch;
    }
    return &thread.scratch;
}

void *vector_grow(const void *items, int *capacity, size_t item_bytes) {
    if (*capacity > INT_MAX / 2)
        fail_memory((size_t)*capacity * 2 * item_bytes);
    int larger = MAX(*capacity * 2, 8);
    void *grown = arena_new(scratch(), (size_t)larger, item_bytes);
    if (items)
        memcpy(grown, items, (size_t)*capacity * item_bytes);
    *capacity = larger;
    return grown;
}

const Path *guard_at(const Path *path) {
    const Path *previous = thread.guard->path;
    thread.guard->path = path;
    return previous;
}

const Path *guard_path(void) { return thread.guard->path; }
const char *guard_name(void) { return thread.guard->name; }

const char *guard_rename(const char *name) {
    const char *previous = thread.guard->name;
    thread.guard->name = name;
    return previous;
}

Failure *guard_failure(void) {
    Failure *failure = thread.failure;
    thread.failure = NULL;
    return failure;
}

Failure *failure_new(const char *message) {
    size_t bytes = strlen(message) + 1;
    Failure *failure = calloc(1, sizeof(Failure) + bytes);
    if (failure) {
        failure->object.type = &failure_class;
        atomic_init(&failure->object.references, 1);
        memcpy(failure->message, message, bytes);
    }
    return failure;
}

static _Noreturn void jump(Failure *failure) {
    thread.failure = failure;
    longjmp(thread.guard->jump, 1);
}

void fail_again(Failure *failure) { jump(retain(failure)); }

size_t path_write(char *text, size_t room, const Path *path) {
    if (!path)
        return 0;
    size_t length = path_write(text, room, path->parent), used = MIN(length, room - 1);
    const char *dot = path->parent ? "." : "";
    return length + (size_t)(path->key ? snprintf(text + used, room - used, "%s%s", dot, path->key)
                                       : snprintf(text + used, room - used, "%s%lld", dot,
                                                  (long long)path->index));
}

void fail(const char *format, ...) {
    char cause[LONGEST_MESSAGE], place[LONGEST_MESSAGE] = "", message[3 * LONGEST_MESSAGE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const Path *path = guard_path();
    path_write(place, sizeof place, path);
    snprintf(message, sizeof message, "%s: %s%s%s%s", thread.guard->name, cause,
             path ? " (at \"" : "", place, path ? "\")" : "");
    jump(failure_new(message));
}

void fail_memory(size_t bytes) {
    fail("out of memory, asking for %zu bytes; use smaller arrays, or free values with ct_sweep",
         bytes);
}
