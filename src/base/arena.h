/* Bump allocation, for memory that is freed all at once. */
#ifndef COTAN_BASE_ARENA_H
#define COTAN_BASE_ARENA_H

#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

/* Zeroed, it is empty. A copy serves as a mark to rewind to. */
typedef struct {
    ArenaChunk *chunk;
    char *next, *end;
} Arena;

/* Zeroed memory for `count` items. */
void *arena_new(Arena *arena, size_t count, size_t item_bytes);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t item_bytes);
void arena_rewind(Arena *arena, Arena mark);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_new(arena, (size_t)(count), sizeof(type)))
#define ARENA_COPY(arena, type, items, count) \
    ((type *)arena_copy(arena, items, (size_t)(count), sizeof(type)))

#endif
