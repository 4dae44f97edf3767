#include "base/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct TableEntry {
    Digest key;
    int index;
    bool used;
} TableEntry;

void key_add_words(Key *key, const int64_t *words, int count) {
    key_add(key, count);
    for (int i = 0; i < count; i++)
        key_add(key, words[i]);
}

void key_add_digest(Key *key, Digest digest) {
    key_add(key, (int64_t)digest.low);
    key_add(key, (int64_t)digest.high);
}

Digest digest_of(const void *bytes, size_t count) {
    XXH128_hash_t hash = XXH3_128bits(bytes, count);
    return (Digest){hash.low64, hash.high64};
}

Digest key_digest(const Key *key) {
    return digest_of(key->items, (size_t)key->count * sizeof(int64_t));
}

static TableEntry *probe(const Table *table, Digest key) {
    for (size_t i = XXH3_64bits(&key, sizeof key);; i++) {
        TableEntry *entry = &table->entries[i & (table->capacity - 1)];
        if (!entry->used || digest_equal(entry->key, key))
            return entry;
    }
}

int table_intern(Table *table, Digest key, int fresh) {
    if (table->count * 4 >= table->capacity * 3) {
        Table larger = {.count = table->count, .capacity = MAX(table->capacity * 2, 32)};
        larger.entries = SCRATCH(TableEntry, larger.capacity);
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].used)
                *probe(&larger, table->entries[i].key) = table->entries[i];
        *table = larger;
    }
    TableEntry *entry = probe(table, key);
    if (!entry->used) {
        *entry = (TableEntry){key, fresh, true};
        table->count++;
    }
    return entry->index;
}
