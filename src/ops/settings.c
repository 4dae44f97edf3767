#include "base/parallel.h"
#include "cpu/library.h"
#include "plan/plan.h"
#include "value/api.h"

static int use_threads(int count) {
    if (count < 1 || count > MOST_THREADS)
        fail("got %d threads; ask for 1 to %d", count, MOST_THREADS);
    set_thread_count(count);
    return 0;
}

int ct_set_threads(int count) { RETURN_QUERY(int, 1, use_threads(count)); }
int ct_threads(void) { RETURN_QUERY(int, -1, thread_count()); }

ct_statistics ct_stats(void) {
    ct_statistics statistics = {0};
    buffers_measure(&statistics);
    libraries_measure(&statistics);
    return statistics;
}

void ct_trim(void) {
    plans_trim();
    buffers_trim();
}
