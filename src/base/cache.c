#include "base/cache.h"

#include "base/lock.h"

#include <string.h>

typedef struct CacheEntry CacheEntry;

/* Entries stand in order of use, so a loop's own are found within a few steps. */
static void move_to_front(Cache *cache, int index, CacheEntry entry) {
    memmove(cache->entries + 1, cache->entries, (size_t)index * sizeof(CacheEntry));
    cache->entries[0] = entry;
}

void *cache_find(Cache *cache, Digest key) {
    Object *found = NULL;
    lock(LOCK_CACHES);
    for (int i = 0; i < cache->count && !found; i++) {
        if (digest_equal(cache->entries[i].key, key)) {
            found = retain(cache->entries[i].object);
            if (i > 0)
                move_to_front(cache, i, cache->entries[i]);
        }
    }
    unlock(LOCK_CACHES);
    return found ? hold(found) : NULL;
}

void cache_add(Cache *cache, Digest key, void *object) {
    lock(LOCK_CACHES);
    Object *evicted = cache->count == CACHE_ENTRIES ? cache->entries[--cache->count].object : NULL;
    move_to_front(cache, cache->count++, (CacheEntry){key, retain(object)});
    unlock(LOCK_CACHES);
    release(evicted);
}

void cache_clear(Cache *cache) {
    lock(LOCK_CACHES);
    Cache forgotten = *cache;
    cache->count = 0;
    unlock(LOCK_CACHES);
    for (int i = 0; i < forgotten.count; i++)
        release(forgotten.entries[i].object);
}
