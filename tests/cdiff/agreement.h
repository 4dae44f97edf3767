/* Checks every mode of every case in a file against the others and against finite differences.
 *
 * A case is a line that begins `double case_NAME(double *x, double *y)`. Each pointer has
 * CASE_LENGTH elements, between 0.5 and 1.5. They may overlap, and the case may change them. */
#ifndef COTAN_TESTS_CDIFF_AGREEMENT_H
#define COTAN_TESTS_CDIFF_AGREEMENT_H

#include <stdbool.h>

enum { CASE_LENGTH = 8 };

typedef struct {
    bool batches, lanes, second_order;
    double precision; /* of the cases' arithmetic */
    const char *libraries;
} Coverage;

typedef struct {
    int cases, failures;
    int rough; /* points at which finite differences gave no answer */
} Tally;

/* The file is cases.c in the current folder. */
void check_cases(Coverage coverage, Tally *tally);

#endif
