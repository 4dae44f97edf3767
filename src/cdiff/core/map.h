/* A scratch table from keys to pointers, and helpers for names. */
#ifndef COTAN_CDIFF_CORE_MAP_H
#define COTAN_CDIFF_CORE_MAP_H

#include "base/key.h"

#include <string.h>

/* Zeroed, it is empty. */
typedef struct {
    Table indices;
    VECTOR(void **) slots;
} Map;

/* The place of the key's value, which is NULL at first. It never moves. */
static inline void **map_slot(Map *map, Digest key) {
    int index = table_intern(&map->indices, key, map->slots.count);
    if (index == map->slots.count)
        PUSH(map->slots, SCRATCH(void *, 1));
    return map->slots.items[index];
}

/* True the first time for each key. */
static inline bool map_add(Map *map, Digest key) {
    void **slot = map_slot(map, key);
    bool is_new = !*slot;
    *slot = map;
    return is_new;
}

static inline Digest text_key(const char *text) { return digest_of(text, strlen(text)); }
static inline Digest pair_key(const void *pointer, int64_t number) {
    return (Digest){(uintptr_t)pointer, (uint64_t)number};
}

typedef VECTOR(const char *) Words;

static inline bool same_text(const char *a, const char *b) { return strcmp(a, b) == 0; }
static inline bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* `list` has a space before and after each word. */
static inline bool is_listed(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = length ? strstr(list, word) : NULL; at; at = strstr(at + 1, word))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

static inline bool is_identifier(const char *text) {
    return *text && !strchr("0123456789", *text) && !text[strspn(text, NAME_CHARACTERS)];
}

#endif
