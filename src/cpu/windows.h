/* Gathering and scattering: copies between an array and a packed list of windows into it. */
#ifndef COTAN_CPU_WINDOWS_H
#define COTAN_CPU_WINDOWS_H

#include "base/layout.h"

/* The packed elements go by the window's first `outer_rank` axes, then the positions, then the
 * window's other axes. Windows at different outer indices never meet. */
typedef struct {
    ct_dtype dtype;
    char *array, *packed;
    int64_t array_size;
    const int64_t *positions;
    int64_t position_count;
    Layout window;
    int outer_rank;
} Windows;

void gather_windows(const Windows *windows);
/* Where windows meet, they are set or added in order. */
void scatter_windows(const Windows *windows, bool adds);

#endif
