#include "cpu/windows.h"

#include "base/dtype.h"
#include "base/guard.h"
#include "base/parallel.h"

#include <string.h>

enum { SHORTEST_SHARED_RUN = 16 };

typedef enum { GATHER, SET, ADD } Direction;

/* The inner part of a window is a list of runs of adjacent elements. */
typedef struct {
    const Windows *windows;
    Direction direction;
    Layout outer;
    int64_t *starts;
    int64_t run_count, run_length;
    int64_t lowest, beyond; /* the elements of the array that may be touched */
} Transfer;

#define ADD_RUN(type) \
    for (int64_t k = 0; k < count; k++) \
    ((type *)to)[k] += ((const type *)from)[k]

ALWAYS_INLINE void move_run(Direction direction, ct_dtype dtype, int64_t bytes, char *restrict to,
                            char *restrict from, int64_t count) {
    if (direction == GATHER)
        memcpy(from, to, (size_t)(count * bytes));
    else if (direction == SET)
        memcpy(to, from, (size_t)(count * bytes));
    else if (dtype == CT_F32)
        ADD_RUN(float);
    else if (dtype == CT_F64)
        ADD_RUN(double);
    else if (bytes == 8)
        ADD_RUN(uint64_t);
    else if (bytes == 4)
        ADD_RUN(uint32_t);
    else if (bytes == 2)
        ADD_RUN(uint16_t);
    else
        ADD_RUN(uint8_t);
}

/* Each is a constant wherever this is inlined, but the addresses and the count. */
ALWAYS_INLINE void move_elements(Direction direction, ct_dtype dtype, int64_t bytes, char *array,
                                 char *packed, const int64_t *positions, int64_t count) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        move_run(direction, dtype, bytes, array + positions[i] * bytes, packed + i * bytes, 1);
}

ALWAYS_INLINE void move_elements_by_size(Direction direction, ct_dtype dtype, char *array,
                                         char *packed, const int64_t *positions, int64_t count) {
    int64_t bytes = dtype_bytes(dtype);
    if (direction == ADD && dtype == CT_F32)
        move_elements(direction, CT_F32, 4, array, packed, positions, count);
    else if (direction == ADD && dtype == CT_F64)
        move_elements(direction, CT_F64, 8, array, packed, positions, count);
    else if (bytes == 8)
        move_elements(direction, CT_U64, 8, array, packed, positions, count);
    else if (bytes == 4)
        move_elements(direction, CT_U32, 4, array, packed, positions, count);
    else if (bytes == 2)
        move_elements(direction, CT_U16, 2, array, packed, positions, count);
    else
        move_elements(direction, CT_U8, 1, array, packed, positions, count);
}

static void move_windows(const Transfer *transfer, int64_t base, char *packed,
                         const int64_t *positions, int64_t count) {
    ct_dtype dtype = transfer->windows->dtype;
    int64_t bytes = dtype_bytes(dtype), length = transfer->run_length;
    char *array = transfer->windows->array;
    if (transfer->run_count * length == 1) {
        if (transfer->direction == GATHER)
            move_elements_by_size(GATHER, dtype, array + base * bytes, packed, positions, count);
        else if (transfer->direction == SET)
            move_elements_by_size(SET, dtype, array + base * bytes, packed, positions, count);
        else
            move_elements_by_size(ADD, dtype, array + base * bytes, packed, positions, count);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        for (int64_t run = 0; run < transfer->run_count; run++, packed += length * bytes) {
            int64_t start = base + positions[i] + transfer->starts[run];
            int64_t first = MAX(start, transfer->lowest),
                    end = MIN(start + length, transfer->beyond);
            if (first < end)
                move_run(transfer->direction, dtype, bytes, array + first * bytes,
                         packed + (first - start) * bytes, end - first);
        }
    }
}

/* The windows are numbered in their packed order. */
static void by_windows(void *context, int64_t begin, int64_t end) {
    const Transfer *transfer = context;
    const Windows *windows = transfer->windows;
    int64_t window_bytes = transfer->run_count * transfer->run_length * dtype_bytes(windows->dtype);
    for (int64_t count; begin < end; begin += count) {
        int64_t first = begin % windows->position_count;
        count = MIN(windows->position_count - first, end - begin);
        move_windows(transfer, layout_locate(&transfer->outer, begin / windows->position_count),
                     windows->packed + begin * window_bytes, windows->positions + first, count);
    }
}

static void by_outer_indices(void *context, int64_t begin, int64_t end) {
    int64_t count = ((Transfer *)context)->windows->position_count;
    by_windows(context, begin * count, end * count);
}

/* Each thread goes through all the windows, and writes only its own part of the array. */
static void by_destination(void *context, int64_t begin, int64_t end) {
    Transfer transfer = *(Transfer *)context;
    transfer.lowest = begin, transfer.beyond = end;
    by_outer_indices(&transfer, 0, 1);
}

static void transfer_windows(const Windows *windows, Direction direction) {
    const Layout *window = &windows->window;
    Shape shape = layout_shape(window);
    Transfer transfer = {windows, direction, .run_length = 1, .beyond = windows->array_size};
    transfer.outer =
        layout_of(shape_part(shape, 0, windows->outer_rank), window->offset, window->strides);
    Layout inner = layout_of(shape_part(shape, windows->outer_rank, shape.rank), 0,
                             window->strides + windows->outer_rank);
    inner = layout_coalesced(&inner);
    if (inner.rank > 0 && inner.strides[inner.rank - 1] == 1)
        transfer.run_length = inner.dims[--inner.rank];
    transfer.run_count = shape_size(layout_shape(&inner));
    transfer.starts = SCRATCH(int64_t, transfer.run_count);
    for (int64_t run = 0; run < transfer.run_count; run++)
        transfer.starts[run] = layout_locate(&inner, run);

    int64_t outer_count = shape_size(layout_shape(&transfer.outer));
    int64_t cycles = transfer.run_count * (2 + transfer.run_length / 4),
            all_cycles = cycles * windows->position_count;
    if (direction == GATHER)
        run_ranges(outer_count * windows->position_count, cycles, by_windows, &transfer);
    else if (outer_count > 1)
        run_ranges(outer_count, all_cycles, by_outer_indices, &transfer);
    else if (transfer.run_length >= SHORTEST_SHARED_RUN)
        run_ranges(windows->array_size, all_cycles / windows->array_size, by_destination,
                   &transfer);
    else
        by_outer_indices(&transfer, 0, 1);
}

void gather_windows(const Windows *windows) { transfer_windows(windows, GATHER); }
void scatter_windows(const Windows *windows, bool adds) {
    transfer_windows(windows, adds ? ADD : SET);
}
