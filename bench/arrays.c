/* Times one array workload, as peers.py does.
 *
 *     bench_arrays (compiled | lazy) WORKLOAD [RESULTS]
 *
 * Prints the median seconds a call and the seconds of the first. RESULTS gets the loss and then
 * every derivative, as native f64. */
#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WARM_UP = 3, FEWEST_CALLS = 8, MOST_CALLS = 2000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Includes freeing the results. Negative on failure. */
static double timed_call(const Problem *problem) {
    double start = now();
    ct_scope call = ct_enter();
    ct_eval(ct_call(problem->function, problem->parameters, problem->data));
    return ct_leave(call) ? -1 : now() - start;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool write_arrays(FILE *file, ct_val tree) {
    if (ct_kind_of(tree) == CT_KIND_LIST) {
        bool written = true;
        for (int64_t i = 0; i < ct_len(tree) && written; i++)
            written = write_arrays(file, ct_nth(tree, i));
        return written;
    }
    size_t count = (size_t)ct_size(tree);
    double *elements = calloc(count, sizeof(double));
    bool written = elements && ct_read(tree, elements, count, CT_F64) == 0 &&
                   fwrite(elements, sizeof(double), count, file) == count;
    free(elements);
    return written;
}

static bool write_results(const Problem *problem, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    bool written =
        write_arrays(file, ct_eval(ct_call(problem->function, problem->parameters, problem->data)));
    return fclose(file) == 0 && written;
}

static bool measure(const Problem *problem) {
    static double times[MOST_CALLS];
    double first = timed_call(problem), total = 0;
    int count = 0;
    for (; first >= 0 && (count < FEWEST_CALLS || (total < 1 && count < MOST_CALLS)); count++) {
        if ((times[count] = timed_call(problem)) < 0)
            return false;
        total += times[count];
    }
    if (first < 0)
        return false;
    qsort(times + WARM_UP, (size_t)(count - WARM_UP), sizeof(double), ascending);
    printf("%.4e %.4e\n", times[(count + WARM_UP) / 2], first);
    return true;
}

int main(int count, char **arguments) {
    const Workload *workload = NULL;
    for (int i = 0; i < workload_count && count >= 3; i++)
        if (strcmp(workloads[i].name, arguments[2]) == 0)
            workload = &workloads[i];
    if (!workload) {
        fprintf(stderr, "usage: bench_arrays (compiled | lazy) WORKLOAD [RESULTS]\n");
        return 2;
    }
    ct_scope all = ct_enter();
    Problem problem = workload->make();
    ct_eval(CT_LIST(problem.parameters, problem.data));
    if (strcmp(arguments[1], "compiled") == 0)
        problem.function = ct_compile(problem.function);
    bool done = measure(&problem) && (count < 4 || write_results(&problem, arguments[3]));
    return ct_leave(all) || !done;
}
