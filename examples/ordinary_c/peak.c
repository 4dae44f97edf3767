#include "peak.h"

#include <math.h>

void residuals(int m, const double *samples, const double p[PARAMETER_COUNT], double r[m]) {
    for (int i = 0; i < m; i++) {
        double distance = (i - p[1]) / p[2];
        r[i] = p[0] * exp(-distance * distance / 2) + p[3] - samples[i];
    }
}
