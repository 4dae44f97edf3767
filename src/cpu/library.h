/* Machine code for C text: from the user's cache folder, or else from the system's compiler. */
#ifndef COTAN_CPU_LIBRARY_H
#define COTAN_CPU_LIBRARY_H

#include "base/object.h"
#include "cpu/nest.h"

typedef struct Library Library;

/* Held by the current guard. NULL if there is no compiler, or no way to load what it makes. */
Library *library_for(const char *source);
NestCode library_function(const Library *library, const char *name);
/* Fills in the three counts about the compiler. */
void libraries_measure(ct_statistics *statistics);

#endif
