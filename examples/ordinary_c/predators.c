/* Plain C that knows nothing of derivatives: a Runge-Kutta solver with a callback. */
#include "predators.h"

#include <math.h>
#include <string.h>

enum { STEPS_PER_YEAR = 20 };

typedef void Slope(const double *state, double *slope, const void *context);

static void runge_kutta(int n, double state[n], double step, Slope *slope, const void *context) {
    static const double reach[] = {0, 0.5, 0.5, 1}, weight[] = {1. / 6, 1. / 3, 1. / 3, 1. / 6};
    double start[n], trial[n], k[n];
    memcpy(start, state, sizeof start);
    memset(k, 0, sizeof k);
    for (int stage = 0; stage < 4; stage++) {
        for (int i = 0; i < n; i++)
            trial[i] = start[i] + reach[stage] * step * k[i];
        slope(trial, k, context);
        for (int i = 0; i < n; i++)
            state[i] += weight[stage] * step * k[i];
    }
}

static void hunt(const double *animals, double *change, const void *context) {
    const double *rates = context;
    change[0] = animals[0] * (rates[0] - rates[1] * animals[1]);
    change[1] = animals[1] * (rates[2] * animals[0] - rates[3]);
}

void simulate(const double rates[RATE_COUNT], double populations[YEARS][2]) {
    double animals[] = {30, 4};
    for (int year = 0; year < YEARS; year++) {
        for (int i = 0; i < STEPS_PER_YEAR; i++)
            runge_kutta(2, animals, 1.0 / STEPS_PER_YEAR, hunt, rates);
        memcpy(populations[year], animals, sizeof animals);
    }
}

/* cotan: --reverse --dup log_rates */
double misfit(const double log_rates[RATE_COUNT], double observed[YEARS][2]) {
    double rates[RATE_COUNT], populations[YEARS][2], sum = 0;
    for (int i = 0; i < RATE_COUNT; i++)
        rates[i] = exp(log_rates[i]);
    simulate(rates, populations);
    for (int year = 0; year < YEARS; year++)
        for (int i = 0; i < 2; i++)
            sum += pow(log(populations[year][i] / observed[year][i]), 2);
    return sum;
}
