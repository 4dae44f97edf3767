/* Lotka and Volterra's model of prey and predators. */
#ifndef PREDATORS_H
#define PREDATORS_H

enum { RATE_COUNT = 4, YEARS = 20 };

/* Fills in both populations at the end of each year. */
void simulate(const double rates[RATE_COUNT], double populations[YEARS][2]);
/* The sum of the squared relative errors, for rates with these logarithms. */
double misfit(const double log_rates[RATE_COUNT], double observed[YEARS][2]);

#endif
