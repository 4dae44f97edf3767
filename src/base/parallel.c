#include "base/parallel.h"

#include "base/guard.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>

enum { CYCLES_WORTH_A_THREAD = 8000 };

static atomic_int chosen_count;
/* OpenMP's threads do not survive fork(), and a child that waited for them would hang. */
static bool in_forked_child;

static void note_fork(void) { in_forked_child = true; }

__attribute__((constructor)) static void watch_for_fork(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

int thread_count(void) {
    int count = atomic_load_explicit(&chosen_count, memory_order_relaxed);
    if (count)
        return count;
    const char *setting = getenv("COTAN_THREADS");
    long wanted = MIN(omp_get_max_threads(), MOST_THREADS);
    if (setting && *setting) {
        char *end;
        wanted = strtol(setting, &end, 10);
        if (*end || wanted < 1 || wanted > MOST_THREADS)
            fail("COTAN_THREADS is \"%s\"; set it to a number from 1 to %d", setting, MOST_THREADS);
    }
    set_thread_count((int)wanted);
    return (int)wanted;
}

void set_thread_count(int count) { atomic_store(&chosen_count, count); }

int parts_for(int64_t cycles) {
    int64_t threads = thread_count();
    return (int)MAX(1, MIN(threads, cycles / CYCLES_WORTH_A_THREAD));
}

/* On a busy machine a region can wait a whole time slice for a thread that has no core. After such
 * a stall the calling thread runs all the parts itself for a while, which changes no result. */
void run_parts(int parts, void (*run)(void *context, int part), void *context) {
    static const double shortest_stall = 2e-3, pause_per_stall = 16, longest_pause = 0.1;
    static THREAD_LOCAL double alone_until;
    double start = parts == 1 || in_forked_child ? 0 : omp_get_wtime(), own = 0;
    if (start <= alone_until) {
        for (int part = 0; part < parts; part++)
            run(context, part);
        return;
    }
    /* The whole team, even for fewer parts: libgomp ends the threads that a region leaves out. */
#pragma omp parallel num_threads(MAX(parts, thread_count()))
    {
        double began = omp_get_wtime();
        for (int part = omp_get_thread_num(); part < parts; part += omp_get_num_threads())
            run(context, part);
        if (omp_get_thread_num() == 0)
            own = omp_get_wtime() - began;
    }
    double end = omp_get_wtime(), lost = end - start - own * parts;
    if (lost > shortest_stall)
        alone_until = end + MIN(lost * pause_per_stall, longest_pause);
}

typedef struct {
    int64_t count, each;
    void (*run)(void *context, int64_t begin, int64_t end);
    void *context;
} Ranges;

static void run_range(void *context, int part) {
    const Ranges *ranges = context;
    int64_t begin = MIN(part * ranges->each, ranges->count);
    ranges->run(ranges->context, begin, MIN(begin + ranges->each, ranges->count));
}

void run_ranges(int64_t count, int64_t cycles_each,
                void (*run)(void *context, int64_t begin, int64_t end), void *context) {
    int parts = parts_for(count * cycles_each);
    if (parts == 1)
        run(context, 0, count);
    else
        run_parts(parts, run_range, &(Ranges){count, DIVIDE_UP(count, parts), run, context});
}
