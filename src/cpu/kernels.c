#include "cpu/kernels.h"

#include "base/guard.h"

#include <stdlib.h>
#include <string.h>

extern const Kernels kernels_baseline, kernels_avx2, kernels_avx512;

/* In the order of `targets`. */
static const Kernels *const kernel_sets[] = {
    &kernels_baseline,
#ifdef __x86_64__
    &kernels_avx2,
    &kernels_avx512,
#endif
};

static int widest_supported(void) {
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return 0;
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl")
               ? 2
               : 1;
#else
    return 0;
#endif
}

static int choose(void) {
    const char *device = getenv("COTAN_DEVICE");
    if (device && *device && strcmp(device, "cpu") != 0)
        fail("COTAN_DEVICE is \"%s\", but this version runs only on the CPU; set it to cpu",
             device);
    const char *setting = getenv("COTAN_ISA");
    if (!setting || !*setting)
        return widest_supported();
    for (int i = 0; i < target_count; i++)
        if (strcmp(setting, targets[i].name) == 0)
            return MIN(i, widest_supported());
    fail("COTAN_ISA is \"%s\"; set it to baseline, or on x86-64 to avx2 or avx512", setting);
}

/* Planning calls this before anything runs, so it never fails in a parallel region. */
static int chosen(void) {
    static atomic_int known = -1;
    int index = atomic_load_explicit(&known, memory_order_relaxed);
    if (index < 0)
        atomic_store(&known, index = choose());
    return index;
}

const Target *cpu_target(void) { return &targets[chosen()]; }
const Kernels *cpu_kernels(void) { return kernel_sets[chosen()]; }

MapKernel map_kernel(ScalarOp op, ct_dtype operands, ct_dtype result) {
    const ElementKernels *kernels = cpu_kernels()->elements;
    return op == OP_CAST ? kernels->cast[operands][result] : kernels->map[op][operands];
}

void fill_elements(void *to, int64_t count, Element value, int64_t element_bytes) {
    cpu_kernels()->copy((Matrix){to, 0, 1}, (Matrix){&value, 0, 0}, 1, count, element_bytes);
}

Element map_element(ScalarOp op, ct_dtype operands, ct_dtype result, const Element *elements) {
    Element lanes[1 + MOST_OPERANDS][MOST_LANES];
    for (int k = 0; k < scalar_rules[op].arity; k++)
        fill_elements(lanes[1 + k], MOST_LANES, elements[k],
                      dtype_bytes(k < typed_operand(op) ? CT_BOOL : operands));
    map_kernel(op, operands, result)(lanes[0], lanes[1], lanes[2], lanes[3], MOST_LANES, 0);
    return element_load(result, lanes[0]);
}

static Matrix last_two_axes(const void *data, const Layout *layout, int64_t position,
                            int64_t element_bytes) {
    int rank = layout->rank;
    return (Matrix){(char *)data + layout_locate(layout, position) * element_bytes,
                    rank > 1 ? layout->strides[rank - 2] : 0, rank ? layout->strides[rank - 1] : 0};
}

void copy_elements(void *to, const Layout *to_layout, const void *from, const Layout *from_layout,
                   int64_t element_bytes) {
    int rank = to_layout->rank;
    int64_t rows = rank > 1 ? to_layout->dims[rank - 2] : 1;
    int64_t columns = rank ? to_layout->dims[rank - 1] : 1;
    int64_t size = shape_size(layout_shape(to_layout));
    for (int64_t position = 0; position < size; position += rows * columns)
        cpu_kernels()->copy(last_two_axes(to, to_layout, position, element_bytes),
                            last_two_axes(from, from_layout, position, element_bytes), rows,
                            columns, element_bytes);
}
