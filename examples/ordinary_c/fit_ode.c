/* Recovers the rates of an ODE from noisy counts, with liblbfgs and a gradient from `cotan diff`.
 */
#include "misfit_rev.h"
#include "predators.h"

#include <lbfgs.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static double evaluate(void *observed, const double *log_rates, double *gradient, int n,
                       double step) {
    (void)step;
    memset(gradient, 0, (size_t)n * sizeof *gradient);
    return misfit_rev(log_rates, gradient, observed, 1);
}

int main(void) {
    const char *names[] = {"prey births", "prey eaten", "predator births", "predator deaths"};
    const double truth[] = {0.55, 0.028, 0.024, 0.8}, guess[] = {0.7, 0.04, 0.02, 0.7};
    double observed[YEARS][2], log_rates[RATE_COUNT], error;
    simulate(truth, observed);
    for (int year = 0; year < YEARS; year++)
        for (int i = 0; i < 2; i++)
            observed[year][i] *= 1 + 0.05 * sin(1000.0 * (2 * year + i) * year);
    for (int i = 0; i < RATE_COUNT; i++)
        log_rates[i] = log(guess[i]);

    printf("Fitting a predator-prey ODE to counts with 5%% noise. Squared error: %.3f",
           misfit(log_rates, observed));
    int status = lbfgs(RATE_COUNT, log_rates, &error, evaluate, NULL, observed, NULL);
    printf(" before, %.3f after.\n%-16s %8s %8s %8s\n", error, "rate", "guess", "fit", "truth");
    for (int i = 0; i < RATE_COUNT; i++) {
        printf("%-16s %8.4f %8.4f %8.4f\n", names[i], guess[i], exp(log_rates[i]), truth[i]);
        status |= !(fabs(exp(log_rates[i]) / truth[i] - 1) < 0.03);
    }
    return status != 0;
}
