/* Gives cminpack's lmder its whole Jacobian from one batched call. */
#include "jacobian.h"
#include "peak.h"

#include <cminpack.h>
#include <math.h>
#include <stdio.h>

enum { M = 40, N = PARAMETER_COUNT };

static int evaluate(void *samples, int m, int n, const double *p, double *r, double *columns,
                    int lead, int wants) {
    static const double identity[N * N] = {[0] = 1, [N + 1] = 1, [2 * N + 2] = 1, [3 * N + 3] = 1};
    double unused[M];
    if (wants == 2)
        jacobian(m, samples, p, identity, unused, columns, (size_t)lead, n);
    else
        residuals(m, samples, p, r);
    return 0;
}

int main(void) {
    const double truth[N] = {3, 17.5, 4, 0.25}, zeros[M] = {0};
    double samples[M], p[N] = {2, 16, 5, 0}, r[M], columns[N * M], work[5 * N + M];
    int pivots[N], failures = 0;
    residuals(M, zeros, truth, samples);
    lmder1(evaluate, samples, M, N, p, r, columns, M, 1e-12, pivots, work, 5 * N + M);
    printf("height %.6f, centre %.6f, width %.6f, floor %.6f\n", p[0], p[1], p[2], p[3]);
    for (int i = 0; i < N; i++)
        failures += !(fabs(p[i] - truth[i]) < 1e-8);
    return failures;
}
