/* The instruction sets that code is generated for. */
#ifndef COTAN_LOOP_TARGET_H
#define COTAN_LOOP_TARGET_H

#include <stdbool.h>

enum { MOST_LANES = 16 };

typedef struct {
    const char *name;
    int vector_bytes;
    bool has_fma, has_avx, has_libmvec;
    const char *flags[8]; /* for the C compiler, ending in NULL */
} Target;

/* From the plainest, which any CPU of this architecture runs, to the widest. */
extern const Target targets[];
extern const int target_count;

static inline int target_lanes(const Target *target, int element_bytes) {
    int lanes = target->vector_bytes / element_bytes;
    return lanes < MOST_LANES ? lanes : MOST_LANES;
}

#endif
