#include "base/dtype.h"

#include "base/guard.h"

#include <math.h>
#include <string.h>

const DtypeFacts dtype_facts[DTYPE_COUNT] = {
    [CT_BOOL] = {"bool", 1, KIND_BOOL},    [CT_I8] = {"i8", 1, KIND_SIGNED},
    [CT_I16] = {"i16", 2, KIND_SIGNED},    [CT_I32] = {"i32", 4, KIND_SIGNED},
    [CT_I64] = {"i64", 8, KIND_SIGNED},    [CT_U8] = {"u8", 1, KIND_UNSIGNED},
    [CT_U16] = {"u16", 2, KIND_UNSIGNED},  [CT_U32] = {"u32", 4, KIND_UNSIGNED},
    [CT_U64] = {"u64", 8, KIND_UNSIGNED},  [CT_F16] = {"f16", 2, KIND_HALF},
    [CT_BF16] = {"bf16", 2, KIND_HALF},    [CT_F32] = {"f32", 4, KIND_FLOAT},
    [CT_F64] = {"f64", 8, KIND_FLOAT},     [CT_C64] = {"c64", 8, KIND_COMPLEX},
    [CT_C128] = {"c128", 16, KIND_COMPLEX}};

ct_dtype dtype_with(DtypeKind kind, int64_t bytes) {
    ct_dtype dtype = CT_BOOL;
    while (dtype < CT_C128 && (!dtype_is(dtype, kind) || dtype_bytes(dtype) != bytes))
        dtype++;
    return dtype;
}

ct_dtype dtype_promote(ct_dtype a, ct_dtype b) {
    ct_dtype low = MIN(a, b), high = MAX(a, b);
    if (dtype_is(low, KIND_SIGNED) && dtype_is(high, KIND_UNSIGNED))
        return high == CT_U64
                   ? CT_F64
                   : dtype_with(KIND_SIGNED, MAX(dtype_bytes(low), 2 * dtype_bytes(high)));
    if (low == CT_F16 && high == CT_BF16)
        return CT_F32;
    return low == CT_F64 && high == CT_C64 ? CT_C128 : high;
}

Element element_from_int(ct_dtype dtype, int64_t value) {
    Element element = {0};
    if (dtype == CT_F32)
        element.f32 = (float)value;
    else if (dtype == CT_F64)
        element.f64 = (double)value;
    else if (dtype_bytes(dtype) == 1)
        element.u8 = dtype == CT_BOOL ? value != 0 : (uint8_t)value;
    else if (dtype_bytes(dtype) == 2)
        element.u16 = (uint16_t)value;
    else if (dtype_bytes(dtype) == 4)
        element.u32 = (uint32_t)value;
    else
        element.i64 = value;
    return element;
}

Element element_from_double(ct_dtype dtype, double value) {
    Element element = {0};
    if (dtype == CT_F32) {
        element.f32 = (float)value;
    } else if (dtype == CT_F64) {
        element.f64 = value;
    } else if (!isinf(value)) {
        element = element_from_int(dtype, (int64_t)value);
    } else if (dtype_is(dtype, KIND_SIGNED)) {
        int64_t largest = INT64_MAX >> (64 - 8 * dtype_bytes(dtype));
        element = element_from_int(dtype, value > 0 ? largest : -largest - 1);
    } else {
        element = element_from_int(dtype, value > 0 ? -1 : 0);
    }
    return element;
}

int64_t element_to_int(ct_dtype dtype, Element element) {
    bool is_signed = dtype_is(dtype, KIND_SIGNED);
    switch (dtype_bytes(dtype)) {
    case 1:
        return dtype == CT_BOOL ? element.u8 != 0 : is_signed ? (int64_t)element.i8 : element.u8;
    case 2:
        return is_signed ? (int64_t)element.i16 : element.u16;
    case 4:
        return is_signed ? (int64_t)element.i32 : element.u32;
    default:
        return element.i64;
    }
}

double element_to_double(ct_dtype dtype, Element element) {
    return dtype == CT_F32   ? element.f32
           : dtype == CT_F64 ? element.f64
           : dtype == CT_U64 ? (double)element.u64
                             : (double)element_to_int(dtype, element);
}

Element element_load(ct_dtype dtype, const void *address) {
    Element element = {0};
    memcpy(&element, address, (size_t)dtype_bytes(dtype));
    return element;
}
