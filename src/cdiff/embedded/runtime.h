/* Support for derivatives. When cotan reads its own output, it defines __COTAN__. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__GNUC__) && !defined(__COTAN__)
#define COTAN_REUSES_TAPES
#define COTAN_RARE __attribute__((noinline, cold))
#else
#define COTAN_RARE
#endif

/* The chain rule's product: 0 if either factor is 0, whatever the other. */
#define COTAN_CHAIN(name, Real) \
    static inline Real name(Real a, Real b) { \
        Real product = a * b; \
        return isnan(product) && (a == 0 || b == 0) ? 0 : product; \
    }
COTAN_CHAIN(cotan_chainf, float)
COTAN_CHAIN(cotan_chain, double)
COTAN_CHAIN(cotan_chainl, long double)

/* Each of the tape's stacks holds one type, so that the tape too can be differentiated. */
#define COTAN_STACKS(EACH) \
    EACH(real, double) \
    EACH(wide, long double) \
    EACH(integer, long long) \
    EACH(pointer, cotan_address) \
    EACH(shadow, cotan_address)
typedef void *cotan_address;

/* The shadow of memory from the heap. */
typedef struct {
    void *start;
    size_t bytes;
    int outlives_call;
} cotan_block;

typedef struct cotan_chunk {
    struct cotan_chunk *previous;
    size_t used, room;
    long double data[];
} cotan_chunk;

#define COTAN_FIELDS(name, Item) typedef Item cotan_##name;
COTAN_STACKS(COTAN_FIELDS)
#undef COTAN_FIELDS
#define COTAN_FIELDS(name, Item) \
    cotan_##name *name##s; \
    size_t name##_count, name##_room;

/* What one call keeps beside the primal's memory. */
typedef struct {
    COTAN_STACKS(COTAN_FIELDS)
    cotan_chunk *chunk;  /* the shadows of locals, until the reverse sweep has passed */
    cotan_block *blocks; /* a hash table */
    size_t block_count, block_room;
    int width, has_failed;
} cotan_tape;

static COTAN_RARE void cotan_stop(const char *message) {
    fprintf(stderr, "%s\n", message);
    abort();
}

static inline void cotan_require(const cotan_tape *tape, const void *shadow,
                                 const char *complaint) {
    if (!shadow && !tape->has_failed)
        cotan_stop(complaint);
}

static inline int cotan_has_failed(const cotan_tape *tape) { return tape->has_failed; }

#define COTAN_STACK(name, Item) \
    static COTAN_RARE int cotan_grow_##name(cotan_tape *tape) { \
        size_t room = tape->name##_room ? 2 * tape->name##_room : 256; \
        void *items = tape->has_failed ? NULL : realloc(tape->name##s, room * sizeof(Item)); \
        if (!items) { \
            tape->has_failed = 1; \
            return 0; \
        } \
        tape->name##s = items; \
        tape->name##_room = room; \
        return 1; \
    } \
    static inline void cotan_push_##name(cotan_tape *tape, Item item) { \
        if (tape->name##_count < tape->name##_room || cotan_grow_##name(tape)) \
            tape->name##s[tape->name##_count++] = item; \
    } \
    static inline Item cotan_pop_##name(cotan_tape *tape) { \
        return tape->name##s[--tape->name##_count]; \
    }
COTAN_STACKS(COTAN_STACK)

static inline cotan_block *cotan_find(cotan_block *blocks, size_t room, const void *start) {
    size_t i = (size_t)((unsigned long long)(size_t)start * 0x9E3779B97F4A7C15ULL >> 32);
    while (blocks[i & (room - 1)].start && blocks[i & (room - 1)].start != start)
        i++;
    return &blocks[i & (room - 1)];
}

/* An entry of no bytes has been freed. */
static COTAN_RARE int cotan_rehash(cotan_tape *tape) {
    size_t count = 0, room = 16;
    for (size_t i = 0; i < tape->block_room; i++)
        count += tape->blocks[i].bytes != 0;
    while (room < 4 * count)
        room *= 2;
    cotan_block *blocks = calloc(room, sizeof(cotan_block));
    if (!blocks)
        return 0;
    for (size_t i = 0; i < tape->block_room; i++)
        if (tape->blocks[i].bytes)
            *cotan_find(blocks, room, tape->blocks[i].start) = tape->blocks[i];
    free(tape->blocks);
    tape->blocks = blocks;
    tape->block_count = count;
    tape->block_room = room;
    return 1;
}

static inline void *cotan_allocate(cotan_tape *tape, size_t bytes, int outlives_call) {
    int has_room = 2 * tape->block_count < tape->block_room || cotan_rehash(tape);
    void *start = has_room ? calloc(bytes + !bytes, 1) : NULL;
    if (!start) {
        tape->has_failed = 1;
        return NULL;
    }
    cotan_block *block = cotan_find(tape->blocks, tape->block_room, start);
    block->start = start;
    block->bytes = bytes + !bytes;
    block->outlives_call = outlives_call;
    tape->block_count++;
    return start;
}

/* NULL if the shadow is the caller's. */
static inline cotan_block *cotan_own(const cotan_tape *tape, const void *shadow) {
    cotan_block *block = tape->blocks ? cotan_find(tape->blocks, tape->block_room, shadow) : NULL;
    return block && block->bytes ? block : NULL;
}

/* How much of a shadow survives a realloc to `bytes`. */
static inline size_t cotan_kept(const cotan_tape *tape, const void *shadow, size_t bytes,
                                const char *complaint) {
    const cotan_block *block = cotan_own(tape, shadow);
    if (shadow && !block)
        cotan_stop(complaint);
    return !block ? 0 : block->bytes < bytes ? block->bytes : bytes;
}

static inline void cotan_free(cotan_tape *tape, void *shadow) {
    cotan_block *block = cotan_own(tape, shadow);
    if (block) {
        free(block->start);
        block->bytes = 0;
    }
}

static inline void cotan_free_at_end(cotan_tape *tape, void *shadow) {
    cotan_block *block = cotan_own(tape, shadow);
    if (block)
        block->outlives_call = 0;
}

/* Zeroed memory until the call ends. */
static inline void *cotan_reserve(cotan_tape *tape, size_t bytes) {
#ifdef __COTAN__
    return cotan_allocate(tape, bytes, 0);
#else
    size_t units = bytes / sizeof(long double) + 1;
    cotan_chunk *chunk = tape->chunk;
    if (!chunk || chunk->room - chunk->used < units) {
        size_t room = units + (chunk ? 2 * chunk->room : 256);
        chunk = tape->has_failed ? NULL : malloc(sizeof(cotan_chunk) + room * sizeof(long double));
        if (!chunk) {
            tape->has_failed = 1;
            return NULL;
        }
        chunk->previous = tape->chunk;
        chunk->used = 0;
        chunk->room = room;
        tape->chunk = chunk;
    }
    chunk->used += units;
    return memset(chunk->data + chunk->used - units, 0, bytes);
#endif
}

static inline void cotan_free_chunks(cotan_chunk *chunk) {
    for (cotan_chunk *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
}

static inline void cotan_discard(cotan_tape *tape) {
#define COTAN_DISCARD(name, Item) free(tape->name##s);
    COTAN_STACKS(COTAN_DISCARD)
    cotan_free_chunks(tape->chunk);
}

#ifdef COTAN_REUSES_TAPES
static cotan_tape *cotan_spare;

/* Keeps `tape` for the next call, and frees the one that was kept. */
static inline void cotan_keep(cotan_tape *tape) {
    tape = __atomic_exchange_n(&cotan_spare, tape, __ATOMIC_ACQ_REL);
    if (tape)
        cotan_discard(tape);
    free(tape);
}

static __attribute__((destructor)) void cotan_release(void) { cotan_keep(NULL); }
#else
static inline void cotan_release(void) {}
#endif

/* The spare tape, unless another call has it; or else `empty`. */
static inline cotan_tape *cotan_borrow(cotan_tape *empty) {
#ifdef COTAN_REUSES_TAPES
    cotan_tape *spare = __atomic_exchange_n(&cotan_spare, NULL, __ATOMIC_ACQ_REL);
    if (spare)
        return spare;
#endif
    return empty;
}

/* Returns whether memory ran out. */
static inline int cotan_finish(cotan_tape *tape, const cotan_tape *empty) {
    int has_failed = tape->has_failed;
    for (size_t i = 0; i < tape->block_room; i++)
        if (tape->blocks[i].bytes && !tape->blocks[i].outlives_call)
            free(tape->blocks[i].start);
    free(tape->blocks);
#ifdef COTAN_REUSES_TAPES
#define COTAN_ROOM(name, Item) tape->name##_room ||
    cotan_tape *kept = has_failed || !(COTAN_STACKS(COTAN_ROOM) tape->chunk) ? NULL
                       : tape == empty ? malloc(sizeof(cotan_tape))
                                       : tape;
    if (kept) {
        *kept = *tape;
        kept->blocks = NULL;
        kept->block_count = kept->block_room = 0;
        if (kept->chunk) {
            cotan_free_chunks(kept->chunk->previous);
            kept->chunk->previous = NULL;
            kept->chunk->used = 0;
        }
        cotan_keep(kept);
        return 0;
    }
#endif
    cotan_discard(tape);
    if (tape != empty)
        free(tape);
    if (has_failed)
        errno = ENOMEM;
    return has_failed;
}
