/* Times one array workload, as peers.py does.
 *
 *     bench_arrays (compiled | lazy) WORKLOAD [RESULTS]
 *
 * Prints the median seconds a call, the seconds of the first, and the most bytes of resident memory
 * that the calls added. RESULTS gets the loss and then
 * every derivative, as native f64. */
#include "workloads.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static size_t resident_bytes(const char *field) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[200];
    size_t kilobytes = 0;
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, field, strlen(field)) == 0)
            kilobytes = strtoul(line + strlen(field), NULL, 10);
    if (status)
        fclose(status);
    return 1024 * kilobytes;
}

static size_t start_counting_memory(void) {
    ct_trim();
    malloc_trim(0);
    FILE *reset = fopen("/proc/self/clear_refs", "w");
    if (reset) {
        fputs("5", reset);
        fclose(reset);
    }
    return resident_bytes("VmRSS:");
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
    size_t before = start_counting_memory();
    if (strcmp(arguments[1], "compiled") == 0)
        problem.function = ct_compile(problem.function);
    Timing timing = measure(&problem, 1);
    printf("%.4e %.4e %zu\n", timing.median, timing.first, resident_bytes("VmHWM:") - before);
    bool done = timing.median >= 0 && (count < 4 || write_results(&problem, arguments[3]));
    return ct_leave(all) || !done;
}
