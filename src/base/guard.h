/* Failure, and the temporary memory that makes it safe.
 *
 * Each public call opens a guard. fail() jumps straight back to it, so the code in between checks
 * no results. That code owns nothing: its objects are held by the guard, and its other memory is
 * scratch, which closing the guard frees. It must not fail under a lock or in a parallel region. */
#ifndef COTAN_BASE_GUARD_H
#define COTAN_BASE_GUARD_H

#include "base/arena.h"
#include "base/object.h"

#include <setjmp.h>
#include <stdbool.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define DIVIDE_UP(n, step) (((n) + (step)-1) / (step))
#define ROUND_UP(n, step) (DIVIDE_UP(n, step) * (step))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* A place in a tree, as a list from the leaf up. */
typedef struct Path {
    const struct Path *parent;
    const char *key; /* NULL in a list */
    int64_t index;
} Path;

typedef struct {
    Object object;
    atomic_bool read;
    bool noted; /* by the scope in which it arose */
    char message[];
} Failure;

extern const Class failure_class;

typedef struct Guard {
    jmp_buf jump;
    struct Guard *outer;
    const char *name; /* starts each message */
    const Path *path; /* ends each message */
    size_t held_count;
    Arena scratch_mark;
} Guard;

/* The caller then calls setjmp(guard->jump). */
void guard_open(Guard *guard, const char *name);
void guard_close(Guard *guard);
/* After a jump: the reason, which the caller must release. NULL if there was no memory for it. */
Failure *guard_failure(void);
/* Changes the name that starts each message. Returns the one that it replaces. */
const char *guard_rename(const char *name);
const char *guard_name(void);
/* Names the leaf being worked on, or none. Returns the path that it replaces. */
const Path *guard_at(const Path *path);
const Path *guard_path(void);
/* Writes as much of it as fits, such as "layers.0.w", and gives its whole length. */
size_t path_write(char *text, size_t room, const Path *path);

/* Say what was given, then a semicolon and the fix. */
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);
_Noreturn void fail_memory(size_t bytes);
_Noreturn void fail_again(Failure *failure);
/* A failure with exactly this message, which the caller must release; NULL without memory. */
Failure *failure_new(const char *message);

Arena *scratch(void);
#define SCRATCH(type, count) ARENA_NEW(scratch(), type, count)
#define SCRATCH_COPY(type, items, count) ARENA_COPY(scratch(), type, items, count)

/* A growing array in scratch memory. Zeroed, it is empty. */
#define VECTOR(type) \
    struct { \
        type *items; \
        int count, capacity; \
    }
#define PUSH(vector, ...) \
    do { \
        if ((vector).count == (vector).capacity) \
            (vector).items = \
                vector_grow((vector).items, &(vector).capacity, sizeof(*(vector).items)); \
        (vector).items[(vector).count] = (__VA_ARGS__); \
        (vector).count++; \
    } while (0)
void *vector_grow(const void *items, int *capacity, size_t item_bytes);

/* Doubles a malloc'd array. On failure it returns NULL and changes nothing. */
void *heap_grow(void *items, size_t *capacity, size_t item_bytes);

/* Has `cleanup` called when this thread exits, before the guards' own memory goes. */
void at_thread_exit(void (*cleanup)(void));

#endif
