#include "check/difference.h"

#include <math.h>

enum { MOST_STEPS = 12, HIGHEST_ORDER = 4 };

/* Richardson's table for a quantity whose error is a series in the step's square, and its best
 * entry. */
typedef struct {
    double row[HIGHEST_ORDER + 1];
    int count;
    double best, error;
} Table;

/* Each step is half the one before. `power` is that of the error's leading term. */
static void add_row(Table *table, double value, int power, double noise) {
    table->count = isfinite(value) ? table->count + 1 : 0;
    for (int order = 0; order < table->count && order <= HIGHEST_ORDER; order++) {
        double coarser = table->row[order];
        table->row[order] = value;
        if (order + 1 == table->count)
            break;
        double finer = value + (value - coarser) / (ldexp(1, power + 2 * order) - 1);
        double error = fmax(fabs(finer - value), fabs(finer - coarser)) + noise;
        if (error < table->error)
            table->best = finer, table->error = error;
        value = finer;
    }
}

Slope measure_slope(double (*function)(void *context, double offset), void *context, double step,
                    double rounding) {
    double centre = function(context, 0);
    Table slope = {.best = NAN, .error = INFINITY}, jump = slope;
    for (int i = 0; i < MOST_STEPS; i++, step /= 2) {
        double right = function(context, step), left = function(context, -step);
        double noise = 2 * rounding / step;
        add_row(&slope, (right - left) / (2 * step), 2, noise);
        add_row(&jump, (right - 2 * centre + left) / step, 1, 4 * noise);
        /* Smaller steps would only add rounding error. */
        if (slope.error < 4 * noise)
            break;
    }
    return (Slope){slope.best, slope.error, fabs(jump.best) > 8 * (jump.error + slope.error)};
}
