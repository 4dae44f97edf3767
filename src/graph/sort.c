#include "base/parallel.h"
#include "graph/primitives.h"

#include <math.h>

enum { LONGEST_INSERTION_SORT = 48, CYCLES_AN_ELEMENT = 40 };

typedef struct {
    uint64_t key;
    int64_t index;
} Entry;

/* Unsigned keys in the elements' order. Both zeros have one key, and so have all NaNs. */
static uint64_t key_of(ct_dtype dtype, const char *address) {
    if (dtype == CT_F32) {
        Element element = {.f32 = *(const float *)address + 0.0F};
        return isnan(element.f32) ? UINT32_MAX
               : element.i32 < 0  ? ~element.u32
                                  : element.u32 | 1U << 31;
    }
    Element element = {*(const uint64_t *)address};
    if (dtype != CT_F64)
        return element.u64 ^ (dtype == CT_I64 ? UINT64_C(1) << 63 : 0);
    element.f64 += 0.0;
    return isnan(element.f64) ? UINT64_MAX
           : element.i64 < 0  ? ~element.u64
                              : element.u64 | UINT64_C(1) << 63;
}

static Entry *insertion_sort(Entry *entries, int64_t count) {
    for (int64_t i = 1; i < count; i++) {
        Entry moved = entries[i];
        int64_t place = i;
        for (; place > 0 && entries[place - 1].key > moved.key; place--)
            entries[place] = entries[place - 1];
        entries[place] = moved;
    }
    return entries;
}

/* A byte at a time, skipping those in which no keys differ. */
static Entry *radix_sort(Entry *entries, Entry *spare, int64_t count) {
    uint64_t differing = 0;
    for (int64_t i = 0; i < count; i++)
        differing |= entries[i].key ^ entries[0].key;
    for (int shift = 0; shift < 64; shift += 8) {
        if (!(differing >> shift & 0xff))
            continue;
        int64_t starts[257] = {0};
        for (int64_t i = 0; i < count; i++)
            starts[(entries[i].key >> shift & 0xff) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            starts[digit + 1] += starts[digit];
        for (int64_t i = 0; i < count; i++)
            spare[starts[entries[i].key >> shift & 0xff]++] = entries[i];
        Entry *sorted = spare;
        spare = entries, entries = sorted;
    }
    return entries;
}

typedef struct {
    const Call *call;
    Entry *room;
    int64_t count, rows;
    int parts;
} Sorting;

static void sort_rows(void *context, int part) {
    const Sorting *sorting = context;
    const Node *node = sorting->call->node;
    ct_dtype dtype = node->inputs[0]->dtype;
    int64_t count = sorting->count, share = DIVIDE_UP(sorting->rows, sorting->parts);
    uint64_t flip = node->parameters[0] ? UINT64_MAX : 0;
    Entry *entries = sorting->room + 2 * count * part;
    for (int64_t row = part * share; row < MIN((part + 1) * share, sorting->rows); row++) {
        const char *input = sorting->call->inputs[0] + row * count * dtype_bytes(dtype);
        for (int64_t i = 0; i < count; i++)
            entries[i] = (Entry){key_of(dtype, input + i * dtype_bytes(dtype)) ^ flip, i};
        const Entry *sorted = count <= LONGEST_INSERTION_SORT
                                  ? insertion_sort(entries, count)
                                  : radix_sort(entries, entries + count, count);
        for (int64_t i = 0; i < count; i++)
            ((int64_t *)sorting->call->results[0])[row * count + i] = sorted[i].index;
    }
}

static void run_sort(const Call *call) {
    int64_t count = node_dim(call->node, -1), rows = call->node->size / count;
    int parts = parts_for(call->node->size * CYCLES_AN_ELEMENT);
    Sorting sorting = {call, NULL, count, rows, (int)MIN(parts, rows)};
    sorting.room = SCRATCH(Entry, 2 * count * sorting.parts);
    run_parts(sorting.parts, sort_rows, &sorting);
}

static const Primitive sort_primitive = {
    .name = "sort", .form = FORM_CALL, .batch = batch_leading_axes, .run = run_sort};

Node *sort_order(Node *node, bool descending) {
    return node_new(
        &(NodeSpec){&sort_primitive, CT_I64, node->shape, INPUTS(node), PARAMETERS(descending)});
}
