#ifndef PEAK_H
#define PEAK_H

enum { PARAMETER_COUNT = 4 };

/* How far m samples lie from a bell curve with a height, a centre, a width and a floor. */
void residuals(int m, const double *samples, const double p[PARAMETER_COUNT], double r[m]);

#endif
