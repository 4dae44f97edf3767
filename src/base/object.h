/* Reference-counted objects, and the temporary hold that frees them when a call ends. */
#ifndef COTAN_BASE_OBJECT_H
#define COTAN_BASE_OBJECT_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Object Object;

/* Its address identifies a type. */
typedef struct {
    /* Releases what the object refers to; the object's own memory is freed afterwards. */
    void (*finish)(Object *object);
} Class;

struct Object {
    const Class *type;
    union {
        atomic_intptr_t references;
        Object *next_dead;
    };
};

/* A zeroed object, held by the current guard. */
void *object_new(const Class *type, size_t bytes);
/* Makes fresh memory from malloc into such an object. */
void *object_adopt(const Class *type, void *memory);
/* Hands one reference to the current guard, which releases it on closing. Returns the object. */
void *hold(void *object);
/* These two accept NULL. */
void release(void *reference);

static inline void *retain(void *object) {
    if (object)
        atomic_fetch_add_explicit(&((Object *)object)->references, 1, memory_order_relaxed);
    return object;
}

static inline intptr_t reference_count(const void *object) {
    return atomic_load_explicit(&((Object *)object)->references, memory_order_acquire);
}

#endif
