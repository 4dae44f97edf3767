/* The text of the files in ../embedded, which the build turns into strings. */
#ifndef COTAN_CDIFF_CORE_EMBEDDED_H
#define COTAN_CDIFF_CORE_EMBEDDED_H

extern const char embedded_models[], embedded_omp[], embedded_runtime[];

#endif
