/* Memory for elements, with a bounded cache of freed blocks: fresh pages cost far more than the
 * arithmetic done on them. */
#ifndef COTAN_BASE_BUFFER_H
#define COTAN_BASE_BUFFER_H

#include "base/object.h"
#include "cotan.h"

enum { BUFFER_ALIGNMENT = 64 };

typedef enum { DEVICE_CPU } Device;

typedef struct {
    Object object;
    Device device;
    char *data;
    size_t bytes;
    struct Block *block; /* NULL if the data follows the object */
} Buffer;

/* Uninitialised, and held by the current guard. */
Buffer *buffer_new(size_t bytes);
void buffers_trim(void);
/* Fills in the three byte counts. */
void buffers_measure(ct_statistics *statistics);

#endif
