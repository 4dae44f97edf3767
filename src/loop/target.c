#include "loop/target.h"

#include <stddef.h>

/* CMakeLists.txt builds the precompiled kernels with the same names and flags. */
const Target targets[] = {
#ifdef __x86_64__
    {"baseline", 16, false, false, COTAN_HAS_LIBMVEC, {NULL}},
    {"avx2", 32, true, true, COTAN_HAS_LIBMVEC, {"-mavx2", "-mfma", NULL}},
    {"avx512",
     64,
     true,
     true,
     COTAN_HAS_LIBMVEC,
     {"-mfma", "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", NULL}},
#elif defined __aarch64__
    {"baseline", 16, true, false, false, {NULL}},
#else
    {"baseline", 16, false, false, false, {NULL}},
#endif
};

const int target_count = sizeof targets / sizeof targets[0];
