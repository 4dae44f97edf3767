#include "base/buffer.h"

#include "base/guard.h"
#include "base/lock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LARGEST_INLINE = 16 << 10,
    PAGE = 4 << 10,
    HUGE_PAGE = 2 << 20,
    CACHED_BLOCKS = 256,
    SMALLEST_CACHE_LIMIT = 64 << 20
};

typedef struct Block {
    char *start;
    size_t bytes;
} Block;

static atomic_size_t live_bytes, peak_bytes;

/* Oldest first. */
static struct {
    Block *blocks[CACHED_BLOCKS];
    int count;
    size_t bytes;
} cache;

static Block *uncache(int index) {
    Block *block = cache.blocks[index];
    cache.count--;
    cache.bytes -= block->bytes;
    memmove(cache.blocks + index, cache.blocks + index + 1,
            (size_t)(cache.count - index) * sizeof(Block *));
    return block;
}

static void shrink_cache(int count, size_t bytes) {
    while (cache.count > count || cache.bytes > bytes)
        free(uncache(0));
}

/* Live and cached memory together stay within a quarter more than the program has had live. */
static size_t cache_limit(void) {
    size_t peak = atomic_load(&peak_bytes), live = atomic_load(&live_bytes);
    return SMALLEST_CACHE_LIMIT + peak / 4 + (peak > live ? peak - live : 0);
}

static Block *take_cached(size_t bytes) {
    Block *block = NULL;
    lock(LOCK_BUFFERS);
    for (int i = cache.count - 1; i >= 0 && !block; i--)
        if (cache.blocks[i]->bytes >= bytes && cache.blocks[i]->bytes <= bytes + bytes / 8)
            block = uncache(i);
    if (!block)
        shrink_cache(CACHED_BLOCKS, cache_limit() - MIN(cache_limit(), bytes));
    unlock(LOCK_BUFFERS);
    return block;
}

static char *align_up(char *address, size_t alignment) {
    return address + (-(uintptr_t)address & (alignment - 1));
}

static Block *allocate_block(size_t bytes) {
    bool huge = bytes >= HUGE_PAGE;
    size_t alignment = huge ? HUGE_PAGE : BUFFER_ALIGNMENT;
    Block *block = malloc(sizeof(Block) + alignment + PAGE + bytes);
    if (!block)
        return NULL;
    *block = (Block){align_up((char *)(block + 1), alignment), bytes};
    if (huge)
        madvise(block->start, bytes, MADV_HUGEPAGE);
    /* Arrays that start at one offset in a page would compete for the same cache sets. */
    static atomic_uint colour;
    block->start += atomic_fetch_add(&colour, 9 * BUFFER_ALIGNMENT) % PAGE;
    return block;
}

static void empty_cache(void) {
    lock(LOCK_BUFFERS);
    shrink_cache(0, 0);
    unlock(LOCK_BUFFERS);
}

static void finish_buffer(Object *object) {
    Buffer *buffer = (Buffer *)object;
    atomic_fetch_sub_explicit(&live_bytes, buffer->bytes, memory_order_relaxed);
    if (!buffer->block)
        return;
    lock(LOCK_BUFFERS);
    cache.blocks[cache.count++] = buffer->block;
    cache.bytes += buffer->block->bytes;
    shrink_cache(CACHED_BLOCKS - 1, cache_limit());
    unlock(LOCK_BUFFERS);
}

static const Class buffer_class = {finish_buffer};

Buffer *buffer_new(size_t bytes) {
    bool is_inline = bytes <= LARGEST_INLINE;
    Buffer *buffer = malloc(sizeof(Buffer) + (is_inline ? bytes + BUFFER_ALIGNMENT : 0));
    if (!buffer)
        fail_memory(bytes);
    *buffer = (Buffer){.device = DEVICE_CPU};
    object_adopt(&buffer_class, buffer);
    if (is_inline) {
        buffer->data = align_up((char *)(buffer + 1), BUFFER_ALIGNMENT);
    } else {
        Block *block = take_cached(bytes);
        if (!block && !(block = allocate_block(bytes))) {
            empty_cache();
            if (!(block = allocate_block(bytes)))
                fail_memory(bytes);
        }
        buffer->block = block;
        buffer->data = block->start;
    }
    buffer->bytes = bytes;
    size_t live = atomic_fetch_add_explicit(&live_bytes, bytes, memory_order_relaxed) + bytes;
    size_t peak = atomic_load_explicit(&peak_bytes, memory_order_relaxed);
    while (live > peak && !atomic_compare_exchange_weak(&peak_bytes, &peak, live))
        continue;
    return buffer;
}

void buffers_trim(void) {
    empty_cache();
    atomic_store(&peak_bytes, atomic_load(&live_bytes));
}

void buffers_measure(ct_statistics *statistics) {
    statistics->live_bytes = atomic_load(&live_bytes);
    statistics->peak_bytes = atomic_load(&peak_bytes);
    lock(LOCK_BUFFERS);
    statistics->cached_bytes = cache.bytes;
    unlock(LOCK_BUFFERS);
}
