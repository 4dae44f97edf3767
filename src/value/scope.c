#include "value/api.h"

#include <stdlib.h>
#include <string.h>

enum { SERIALS_AT_ONCE = 1 << 16, RESIDENT_SLOTS = 1 << 14 };

typedef struct {
    Object *object;
    uint64_t serial;
} Slot;

typedef struct {
    size_t first_slot;
    uint64_t serial;
    bool is_body;
} Frame;

static THREAD_LOCAL struct {
    Slot *slots;
    size_t slot_count, slot_capacity;
    Frame *frames;
    size_t frame_count, frame_capacity;
    uint64_t serial;
} thread;

uint64_t next_serial(void) {
    static atomic_uint_least64_t unclaimed = SERIALS_AT_ONCE;
    if (thread.serial % SERIALS_AT_ONCE == 0)
        thread.serial = atomic_fetch_add(&unclaimed, SERIALS_AT_ONCE);
    return thread.serial++;
}

bool in_a_scope(void) { return thread.frame_count > 0; }

uint64_t scope_serial(void) {
    return in_a_scope() ? thread.frames[thread.frame_count - 1].serial : 0;
}

uint64_t open_scope_around(uint64_t serial) {
    size_t depth = thread.frame_count;
    while (depth > 1 && thread.frames[depth - 1].serial > serial)
        depth--;
    return thread.frames[depth - 1].serial;
}

static void free_slots_from(size_t first) {
    while (thread.slot_count > first)
        release(thread.slots[--thread.slot_count].object);
}

static void end_thread(void) {
    free_slots_from(0);
    free(thread.slots);
    free(thread.frames);
    memset(&thread, 0, sizeof thread);
    free_error_state();
}

void own_thread_state(void) { at_thread_exit(end_thread); }

ct_val scoped_handle(Object *object) {
    if (thread.slot_count == thread.slot_capacity) {
        Slot *grown = heap_grow(thread.slots, &thread.slot_capacity, sizeof(Slot));
        if (!grown)
            return failure_handle(NULL);
        thread.slots = grown;
    }
    Slot slot = {retain(object), next_serial()};
    thread.slots[thread.slot_count] = slot;
    return (ct_val){slot.serial << KIND_BITS | HANDLE_SCOPED, thread.slot_count++};
}

Object *scoped_object(ct_val handle) {
    bool current = handle.bits < thread.slot_count &&
                   thread.slots[handle.bits].serial == handle.tag >> KIND_BITS;
    return current ? thread.slots[handle.bits].object : NULL;
}

/* Without memory, it gives a scope that was never open. */
static ct_scope open_scope(bool is_body) {
    if (thread.frame_count == thread.frame_capacity) {
        own_thread_state();
        Frame *grown = heap_grow(thread.frames, &thread.frame_capacity, sizeof(Frame));
        if (!grown)
            return (ct_scope){0, 0};
        thread.frames = grown;
    }
    thread.frames[thread.frame_count] = (Frame){thread.slot_count, next_serial(), is_body};
    thread.frame_count++;
    return (ct_scope){thread.frame_count - 1, scope_serial()};
}

ct_scope ct_enter(void) { return open_scope(false); }

ct_scope open_body_scope(void) {
    ct_scope scope = open_scope(true);
    if (!scope.serial)
        fail_memory(thread.frame_capacity * 2 * sizeof(Frame));
    return scope;
}

static void empty_scope(ct_scope scope) {
    free_slots_from(thread.frames[scope.depth].first_slot);
    thread.frame_count = scope.depth + 1;
}

void close_body_scope(ct_scope scope) {
    empty_scope(scope);
    thread.frame_count--;
}

static void require_open(ct_scope scope) {
    if (scope.depth >= thread.frame_count || thread.frames[scope.depth].serial != scope.serial)
        fail("the scope is not open: it was left, belongs to another thread, or ct_enter ran out "
             "of memory; leave each scope once, on its own thread");
    for (size_t depth = scope.depth; depth < thread.frame_count; depth++)
        if (thread.frames[depth].is_body)
            fail("the scope was opened outside the function that is running; open one inside it "
                 "with ct_enter");
}

static int close_scope(ct_scope scope) {
    require_open(scope);
    close_body_scope(scope);
    if (!in_a_scope() && thread.slot_capacity > RESIDENT_SLOTS) {
        free(thread.slots);
        thread.slots = NULL;
        thread.slot_capacity = 0;
    }
    return 0;
}

static int try_to_close(ct_scope scope) { RETURN_QUERY_AS("ct_leave", int, 1, close_scope(scope)); }

int ct_leave(ct_scope scope) { return try_to_close(scope) || report_unread_since(scope.serial); }

/* Freeing comes first, so that an array which only the new state needs can be overwritten. */
static Value *sweep(ct_scope scope, ct_val state) {
    require_open(scope);
    Object *object = object_of(state);
    if (object)
        hold(retain(object));
    empty_scope(scope);
    if (object && object->type == &failure_class)
        fail_again((Failure *)object);
    settle(object);
    return object;
}

ct_val ct_sweep(ct_scope scope, ct_val v) { RETURN_VALUE(sweep(scope, v)); }
