/* A case for every op of cotan.h. */
#ifndef COTAN_TESTS_OP_CASES_H
#define COTAN_TESTS_OP_CASES_H

#include <cotan.h>

enum { MOST_INPUTS = 4 };

typedef struct {
    const char *name; /* of the op, less its ct_; a suffix after a space tells cases apart */
    /* Of the list of inputs. If NULL, it is the op itself, which is then elementwise. */
    ct_val (*body)(ct_val x, ct_val data);
    const char *shapes; /* "2x3 3": one for each input, and "1" with rank 1, but "." with rank 0 */
    double low, high;   /* the inputs' range; by default -2 to 2 */
    bool complex;       /* it takes complex inputs too */
} OpCase;

extern const OpCase op_cases[];
extern const int op_case_count;

#endif
