/* Threads for one evaluation. Work is cut into numbered parts, so a result depends on the number of
 * parts and never on which thread ran one. */
#ifndef COTAN_BASE_PARALLEL_H
#define COTAN_BASE_PARALLEL_H

#include <stdint.h>

enum { MOST_THREADS = 1024 };

/* Fails if COTAN_THREADS is malformed. */
int thread_count(void);
void set_thread_count(int count);
/* How many parts work of about that many cycles is worth. */
int parts_for(int64_t cycles);
/* `run` must not fail. */
void run_parts(int parts, void (*run)(void *context, int part), void *context);
/* Calls `run` on ranges that cover [0, count). */
void run_ranges(int64_t count, int64_t cycles_each,
                void (*run)(void *context, int64_t begin, int64_t end), void *context);

#endif
