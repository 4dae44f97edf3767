/* Keys made of integers, and a scratch table from hashed keys to indices. */
#ifndef COTAN_BASE_KEY_H
#define COTAN_BASE_KEY_H

#include "base/guard.h"

typedef VECTOR(int64_t) Key;

/* 128 bits: wide enough to stand for what was hashed. */
typedef struct {
    uint64_t low, high;
} Digest;

static inline void key_add(Key *key, int64_t word) { PUSH(*key, word); }
/* Adds the count, then the words. */
void key_add_words(Key *key, const int64_t *words, int count);
void key_add_digest(Key *key, Digest digest);
Digest key_digest(const Key *key);
Digest digest_of(const void *bytes, size_t count);

static inline bool digest_equal(Digest a, Digest b) { return a.low == b.low && a.high == b.high; }

/* Zeroed, it is empty. */
typedef struct {
    struct TableEntry *entries;
    size_t count, capacity;
} Table;

/* The index stored for `key`; if there is none yet, stores and returns `fresh`. Any two words
 * serve as a key. */
int table_intern(Table *table, Digest key, int fresh);

#endif
