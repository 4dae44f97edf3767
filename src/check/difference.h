/* The slope of a function of one variable at 0, from its values alone. A checker makes that
 * function from a random direction of the inputs and random weights on the outputs. */
#ifndef COTAN_CHECK_DIFFERENCE_H
#define COTAN_CHECK_DIFFERENCE_H

#include <stdbool.h>

typedef struct {
    double slope;
    double error; /* an estimate of its absolute error; infinite if there is no slope */
    bool kinked;  /* the slopes to the left and to the right differ */
} Slope;

/* Central differences at shrinking steps, the first of `step`, extrapolated to a step of 0
 * (Ridders' method). `rounding` is the absolute error of each value. */
Slope measure_slope(double (*function)(void *context, double offset), void *context, double step,
                    double rounding);

#endif
