/* A bounded map from digests to objects, which threads share. It forgets the least recently used
 * entry first. */
#ifndef COTAN_BASE_CACHE_H
#define COTAN_BASE_CACHE_H

#include "base/key.h"

enum { CACHE_ENTRIES = 128 };

/* Zeroed, it is empty. */
typedef struct {
    int count;
    struct CacheEntry {
        Digest key;
        Object *object;
    } entries[CACHE_ENTRIES];
} Cache;

/* The object, held by the current guard, or NULL. */
void *cache_find(Cache *cache, Digest key);
void cache_add(Cache *cache, Digest key, void *object);
void cache_clear(Cache *cache);

#endif
