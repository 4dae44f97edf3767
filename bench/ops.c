/* Times single ops, for ops.py, which has the same families.
 *
 *     bench_ops (compiled | lazy) < CELLS
 *
 * A cell is a line: family, dtype, rows, columns, variant, and "value" or "gradient". For each it
 * prints the median seconds a call, and the sum of the result's magnitudes. */
#include "measure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    ct_val x, y, indices, weights;
    int axis;
} Operands;

#define FAMILY(name, ...) \
    static ct_val name##_family(Operands o) { return __VA_ARGS__; }

FAMILY(add, ct_add(o.x, o.y))
FAMILY(div, ct_div(o.x, o.y))
FAMILY(exp, ct_exp(o.x))
FAMILY(tanh, ct_tanh(o.x))
FAMILY(sin, ct_sin(o.x))
FAMILY(where, ct_where(ct_greater(ct_real(o.x), 0), o.x, o.y))
FAMILY(sum, ct_sum(o.x, o.axis))
FAMILY(max, ct_max(o.x, o.axis))
FAMILY(softmax, ct_softmax(o.x, o.axis))
FAMILY(layer_norm, ct_layer_norm(o.x, CT_NONE, CT_NONE, 1e-5))
FAMILY(cumsum, ct_cumsum(o.x, o.axis, 0))
FAMILY(sort, ct_sort(o.x, o.axis))
FAMILY(take, ct_take(o.x, o.indices, o.axis))
FAMILY(concatenate, ct_concatenate(CT_LIST(o.x, o.y), o.axis))
FAMILY(matmul, ct_matmul(o.x, o.weights))

#define ENTRY(name) \
    { #name, name##_family }
static const struct {
    const char *name;
    ct_val (*op)(Operands);
} families[] = {ENTRY(add),    ENTRY(div),  ENTRY(exp),  ENTRY(tanh),        ENTRY(sin),
                ENTRY(where),  ENTRY(sum),  ENTRY(max),  ENTRY(softmax),     ENTRY(layer_norm),
                ENTRY(cumsum), ENTRY(sort), ENTRY(take), ENTRY(concatenate), ENTRY(matmul)};

static ct_val (*op)(Operands);
static bool is_transposed;
static int axis;

/* `data` is (y, indices, weights, cotangent). */
static ct_val value(ct_val x, ct_val data) {
    ct_val y = ct_nth(data, 0);
    if (is_transposed)
        x = ct_transpose(x, CT_ALL), y = ct_transpose(y, CT_ALL);
    return op((Operands){x, y, ct_nth(data, 1), ct_nth(data, 2), axis});
}

static ct_val gradient(ct_val x, ct_val data) {
    return ct_nth(ct_vjp(ct_function(value), x, data, ct_nth(data, 3)), 1);
}

/* Repeats a short pattern: a long one takes longer to make than the ops take to run. */
static ct_val input(ct_shape shape, int seed, ct_dtype dtype) {
    enum { PERIOD = 100003 };
    ct_val places = ct_reshape(
        ct_remainder(ct_arange(ct_size(ct_zeros(shape, CT_F32)), CT_I64), PERIOD), shape);
    ct_val real = ct_take(fill_as(CT_SHAPE(PERIOD), seed, 1, CT_F32), places, 0);
    return ct_eval(ct_cast(dtype == CT_C64 ? ct_complex(real, ct_square(real)) : real, dtype));
}

static void time_cell(char *const *fields, bool compiled) {
    for (size_t i = 0; i < LENGTH(families); i++)
        op = strcmp(families[i].name, fields[0]) == 0 ? families[i].op : op;
    const char *name = fields[1], *variant = fields[4];
    ct_dtype dtype = strcmp(name, "f32") == 0    ? CT_F32
                     : strcmp(name, "f64") == 0  ? CT_F64
                     : strcmp(name, "bf16") == 0 ? CT_BF16
                                                 : CT_C64;
    int64_t rows = strtol(fields[2], NULL, 10), columns = strtol(fields[3], NULL, 10);
    is_transposed = strcmp(variant, "transposed") == 0;
    axis = strcmp(variant, "axis0") != 0;
    ct_shape stored = is_transposed ? CT_SHAPE(columns, rows) : CT_SHAPE(rows, columns);
    int64_t length = axis ? columns : rows;
    ct_val x = input(stored, 1, dtype),
           y = ct_add(
               input(strcmp(variant, "broadcast") == 0 ? CT_SHAPE(columns) : stored, 2, dtype), 2);
    ct_val indices = ct_remainder(ct_mul(ct_square(ct_arange(length, CT_I64)), 7), length);
    ct_val weights = input(CT_SHAPE(columns, columns < 100 ? columns : 100), 3, dtype);
    ct_val seed = input(ct_shape_of(value(x, CT_LIST(y, indices, weights))), 4, CT_F32);
    ct_fn f = ct_function(strcmp(fields[5], "gradient") == 0 ? gradient : value);
    Problem problem = {compiled ? ct_compile(f) : f, x,
                       ct_eval(CT_LIST(y, indices, weights, ct_cast(seed, dtype)))};
    double seconds = measure(&problem, 0.02).median;
    ct_val result = ct_eval(ct_call(problem.function, x, problem.data));
    printf("%.4e %.9g\n", seconds, ct_item(ct_sum(ct_cast(ct_abs(result), CT_F64), CT_ALL)));
}

int main(int count, char **arguments) {
    char line[200], *fields[6];
    while (count == 2 && fgets(line, sizeof line, stdin)) {
        for (size_t i = 0; i < LENGTH(fields); i++)
            fields[i] = strtok(i ? NULL : line, " \n");
        ct_scope cell = ct_enter();
        if (fields[5])
            time_cell(fields, strcmp(arguments[1], "compiled") == 0);
        if (ct_leave(cell) || !fields[5])
            return 1;
    }
    return count != 2;
}
