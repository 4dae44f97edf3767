/* test_cases FILE [OPTION...]: checks the cases in one file. */
#include "agreement.h"
#include "harness.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    Coverage coverage = {true, true, true, DBL_EPSILON, ""};
    for (int i = 2; i < argc; i++) {
        coverage.lanes &= strcmp(argv[i], "no-lanes") != 0;
        coverage.precision = strcmp(argv[i], "single") == 0 ? FLT_EPSILON : coverage.precision;
        coverage.libraries = argv[i][0] == '-' ? argv[i] : coverage.libraries;
    }
    const char *text = file_text(argc > 1 ? argv[1] : "");
    enter_work_folder();
    write_file("cases.c", text);
    srand48(1);
    Tally tally = {0};
    check_cases(coverage, &tally);
    printf("%d cases, %d failures, %d rough points\n", tally.cases, tally.failures, tally.rough);
    return tally.failures || !tally.cases || 4 * tally.rough > tally.cases;
}
