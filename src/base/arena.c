#include "base/arena.h"

#include "base/guard.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 16, FIRST_CHUNK = 2048, LARGEST_SHARED_CHUNK = 1 << 20 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t bytes;
};

static void add_chunk(Arena *arena, size_t needed) {
    size_t bytes = arena->chunk ? arena->chunk->bytes * 2 : FIRST_CHUNK;
    bytes = MAX(MIN(bytes, (size_t)LARGEST_SHARED_CHUNK), needed);
    ArenaChunk *chunk = malloc(sizeof(ArenaChunk) + bytes);
    if (!chunk)
        fail_memory(bytes);
    *chunk = (ArenaChunk){arena->chunk, bytes};
    *arena = (Arena){chunk, (char *)(chunk + 1), (char *)(chunk + 1) + bytes};
}

static void *take(Arena *arena, size_t count, size_t item_bytes) {
    size_t bytes;
    if (__builtin_mul_overflow(count, item_bytes, &bytes) || bytes > SIZE_MAX / 4)
        fail_memory(SIZE_MAX);
    bytes = ROUND_UP(bytes, ALIGNMENT);
    if (!arena->chunk || (size_t)(arena->end - arena->next) < bytes)
        add_chunk(arena, bytes);
    arena->next += bytes;
    return arena->next - bytes;
}

void *arena_new(Arena *arena, size_t count, size_t item_bytes) {
    return memset(take(arena, count, item_bytes), 0, count * item_bytes);
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_bytes) {
    void *copy = take(arena, count, item_bytes);
    return count ? memcpy(copy, items, count * item_bytes) : copy;
}

void arena_rewind(Arena *arena, Arena mark) {
    while (arena->chunk != mark.chunk) {
        ArenaChunk *previous = arena->chunk->previous;
        free(arena->chunk);
        arena->chunk = previous;
    }
    *arena = mark;
}

void arena_free(Arena *arena) { arena_rewind(arena, (Arena){0}); }
