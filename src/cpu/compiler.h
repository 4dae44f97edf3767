/* The system's C compiler. */
#ifndef COTAN_CPU_COMPILER_H
#define COTAN_CPU_COMPILER_H

#include <stdbool.h>

typedef struct {
    const char *path;
    /* Changes with the compiler, its flags and the CPU: with all but the source. */
    const char *identity;
} Compiler;

/* COTAN_CC, or else the first of cc, gcc and clang on the PATH. NULL if there is none. */
const Compiler *compiler_find(void);
/* Builds a shared library, with its temporary files in `folder`. No shell is involved. */
bool compiler_run(const Compiler *compiler, const char *folder, const char *source,
                  const char *output);

#endif
