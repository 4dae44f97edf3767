/* Runs a nest on the precompiled kernels: every step on one small tile, then the next tile, so that
 * what passes between steps stays in the first cache. */
#ifndef COTAN_CPU_TILES_H
#define COTAN_CPU_TILES_H

#include "base/arena.h"
#include "cpu/nest.h"

typedef struct TileProgram TileProgram;

/* The nest must outlive the program. */
const TileProgram *tiles_prepare(Arena *arena, const Nest *nest);
size_t tiles_scratch_bytes(const TileProgram *program);
void tiles_run(const TileProgram *program, char *const *ports, int64_t rows, char *scratch);

#endif
