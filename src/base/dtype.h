/* Facts about element types, and single elements. */
#ifndef COTAN_BASE_DTYPE_H
#define COTAN_BASE_DTYPE_H

#include "cotan.h"

enum { DTYPE_COUNT = CT_C128 + 1 };

/* Bits, so that they make sets. */
typedef enum {
    KIND_BOOL = 1,
    KIND_SIGNED = 2,
    KIND_UNSIGNED = 4,
    KIND_FLOAT = 8, /* f32 and f64 */
    KIND_HALF = 16, /* f16 and bf16: stored, but computed as f32 */
    KIND_COMPLEX = 32,
    KIND_INTEGER = KIND_SIGNED | KIND_UNSIGNED,
    KIND_REAL = KIND_FLOAT | KIND_HALF,
    KIND_INEXACT = KIND_REAL | KIND_COMPLEX
} DtypeKind;

typedef struct {
    const char *name;
    int bytes;
    DtypeKind kind;
} DtypeFacts;

extern const DtypeFacts dtype_facts[DTYPE_COUNT];

static inline const char *dtype_name(ct_dtype dtype) { return dtype_facts[dtype].name; }
static inline int64_t dtype_bytes(ct_dtype dtype) { return dtype_facts[dtype].bytes; }
static inline bool dtype_is(ct_dtype dtype, unsigned kinds) {
    return (dtype_facts[dtype].kind & kinds) != 0;
}

/* The dtype of that kind and size, which must exist. */
ct_dtype dtype_with(DtypeKind kind, int64_t bytes);
/* The dtype in which two arrays meet. */
ct_dtype dtype_promote(ct_dtype a, ct_dtype b);

/* One element as it lies in memory. Bytes past its size are zero. */
typedef union {
    uint64_t u64;
    int64_t i64;
    uint32_t u32;
    int32_t i32;
    uint16_t u16;
    int16_t i16;
    uint8_t u8;
    int8_t i8;
    double f64;
    float f32;
    void *pointer;
} Element;

/* These take bools, integers, f32 and f64. Integers wrap; infinities become their extremes. */
Element element_from_int(ct_dtype dtype, int64_t value);
Element element_from_double(ct_dtype dtype, double value);
int64_t element_to_int(ct_dtype dtype, Element element);
double element_to_double(ct_dtype dtype, Element element);
Element element_load(ct_dtype dtype, const void *address);

#endif
