#include "support.h"

#include "check/difference.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static ct_scope test_scope;
static char current_case[200];
static unsigned short random_state[3];

int enter_test_scope(void **state UNUSED) {
    current_case[0] = '\0';
    seed_random(1);
    test_scope = ct_enter();
    return 0;
}

int leave_test_scope(void **state UNUSED) { return ct_leave(test_scope); }

void name_case(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(current_case, sizeof current_case, format, arguments);
    va_end(arguments);
}

static void fail_at(const char *file, int line, const char *format, ...) CT_PRINTF(3, 4);
static void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_error("%s%s", current_case, current_case[0] ? ": " : "");
    vprint_error(format, arguments);
    print_error("\n");
    va_end(arguments);
    _fail(file, line);
}

const char *type_text(ct_val v) {
    static char text[200];
    const char *whole = ct_error(v) ? ct_error(v) : ct_format(ct_zeros_like(v));
    snprintf(text, sizeof text, "%.*s", (int)strcspn(whole, "]") + 1, whole);
    return text;
}

static bool same_shape(ct_val a, ct_val b) {
    ct_shape first_shape = ct_shape_of(a), second_shape = ct_shape_of(b);
    return first_shape.rank == second_shape.rank &&
           memcmp(first_shape.dims, second_shape.dims, sizeof first_shape.dims) == 0;
}

static void check_arrays(ct_val actual, ct_val expected, double tolerance, int leaf,
                         const char *file, int line) {
    if (!same_shape(actual, expected))
        fail_at(file, line, "array %d is %s, not like %s", leaf, ct_format(actual),
                ct_format(expected));
    size_t count = (size_t)ct_size(expected), worst = 0;
    double *got = calloc(4 * count + 1, sizeof(double)), *wanted = got + 2 * count, scale = 1;
    bool read = !ct_read(actual, got, count, CT_C128) && !ct_read(expected, wanted, count, CT_C128);
    for (size_t i = 0; i < 2 * count; i++)
        scale = isfinite(wanted[i]) ? fmax(scale, fabs(wanted[i])) : scale;
    while (worst < 2 * count &&
           (got[worst] == wanted[worst] || fabs(got[worst] - wanted[worst]) <= tolerance * scale ||
            (isnan(got[worst]) && isnan(wanted[worst]))))
        worst++;
    double values[] = {got[worst], wanted[worst]};
    free(got);
    if (!read)
        fail_at(file, line, "%s", ct_last_error());
    if (worst < 2 * count)
        fail_at(file, line, "element %zu of array %d is %.17g, not %.17g", worst / 2, leaf,
                values[0], values[1]);
}

void check_close(ct_val actual, ct_val expected, double tolerance, const char *file, int line) {
    ct_val both = ct_eval(CT_LIST(actual, expected));
    if (ct_error(both))
        fail_at(file, line, "%s", ct_error(both));
    actual = ct_paths(first(both)), expected = ct_paths(second(both));
    if (ct_len(actual) != ct_len(expected))
        fail_at(file, line, "%s is not like %s", ct_format(actual), ct_format(expected));
    for (int i = 0; i < ct_len(expected); i++) {
        if (strcmp(ct_key(actual, i), ct_key(expected, i)) != 0)
            fail_at(file, line, "the path \"%s\" is not \"%s\"", ct_key(actual, i),
                    ct_key(expected, i));
        check_arrays(ct_nth(actual, i), ct_nth(expected, i), tolerance, i, file, line);
    }
}

void check_elements(ct_val actual, ct_val expected, const char *file, int line) {
    ct_dtype dtype = ct_dtype_of(actual);
    check_close(ct_reshape(actual, CT_SHAPE(-1)), expected, dtype == CT_F32 ? 1e-6 : 1e-14, file,
                line);
}

void check_message(const char *message, const char *const *fragments, const char *file, int line) {
    for (; *fragments; fragments++)
        if (!message || !strstr(message, *fragments))
            fail_at(file, line, "\"%s\" is not in the message: %s", *fragments,
                    message ? message : "(none)");
}

void seed_random(uint64_t seed) {
    seed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 16;
    memcpy(random_state, &seed, sizeof random_state);
}

double random_between(double low, double high) {
    return low + (high - low) * erand48(random_state);
}
int random_below(int count) { return (int)random_between(0, count); }

ct_val random_array(ct_shape shape, double low, double high, ct_dtype dtype) {
    ct_val unit =
        ct_random_uniform(ct_random_key((uint64_t)random_below(INT32_MAX)), shape, CT_F64);
    return ct_eval(ct_cast(ct_add(low, ct_mul(high - low, unit)), dtype));
}

static ct_val sixteenths(ct_val like) {
    return ct_div(ct_add(ct_floor(random_array(ct_shape_of(like), -16, 16, CT_F64)), 0.5), 16);
}

BODY(random_leaf) {
    ct_dtype dtype = ct_dtype_of(x);
    ct_val real = sixteenths(x);
    return ct_cast(dtype >= CT_C64 ? ct_complex(real, sixteenths(x)) : real,
                   dtype < CT_F16 ? CT_F64 : dtype);
}

ct_val random_like(ct_val like) { return ct_eval(ct_map(ct_function(random_leaf), like, CT_NONE)); }

ct_val scrambled(ct_val array) {
    int rank = ct_rank(array), order[CT_MAX_RANK] = {0}, back[CT_MAX_RANK] = {0};
    int spaced = random_below(rank + 1);
    char index[8 * CT_MAX_RANK] = "";
    int64_t dims[CT_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        int other = random_below(axis + 1);
        order[axis] = order[other], order[other] = axis;
    }
    for (int axis = 0; axis < rank; axis++) {
        /* Only one axis has gaps: a view of less than half of its memory would be packed. */
        int step = (axis == spaced ? 2 : 1) * (random_below(3) ? 1 : -1);
        back[order[axis]] = axis;
        dims[axis] = ct_dim(array, order[axis]) * abs(step);
        snprintf(index + strlen(index), 8, "::%d,", step);
    }
    ct_val room = ct_ones(ct_make_shape(rank, dims), ct_dtype_of(array));
    room = ct_set_text(room, ct_transpose(array, ct_make_axes(rank, order, false)), index);
    return ct_eval(ct_transpose(ct_at_text(room, index), ct_make_axes(rank, back, false)));
}

ct_val inner_product(ct_val a, ct_val b) {
    ct_val total = ct_scalar(0, CT_F64);
    a = ct_flatten(a), b = ct_flatten(b);
    for (int i = 0; i < ct_len(a); i++) {
        ct_val terms =
            ct_mul(ct_conjugate(ct_nth(a, i)), ct_mul(ct_nth(b, i), ct_scalar(1, CT_F64)));
        total = ct_add(total, ct_sum(ct_real(terms), CT_ALL));
    }
    return total;
}

typedef struct {
    ct_fn f;
    ct_val x, data, tangent, weights;
} Line;

static double along_line(void *context, double offset) {
    const Line *line = context;
    ct_scope scope = ct_enter();
    ct_val moved = ct_add(line->x, ct_mul(offset, line->tangent));
    double value = ct_item(inner_product(line->weights, ct_call(line->f, moved, line->data)));
    return ct_leave(scope) ? NAN : value;
}

BODY(zero_if_frozen) { return ct_is_frozen(x) ? ct_zeros_like(x) : random_like(x); }

void check_derivatives(ct_fn f, ct_val x, ct_val data, const char *file, int line) {
    ct_val tangent = ct_map(ct_function(zero_if_frozen), x, CT_NONE);
    ct_val forward = ct_eval(ct_jvp(f, x, data, tangent)), weights = random_like(first(forward));
    ct_val backward = ct_eval(ct_vjp(f, x, data, weights));
    check_close(first(backward), first(forward), 1e-11, file, line);
    double pushed = ct_item(inner_product(weights, second(forward)));
    double pulled = ct_item(inner_product(second(backward), tangent));
    double scale =
        1 + ct_item(inner_product(ct_abs(weights), ct_abs(ct_cast(second(forward), CT_C128))));
    if (!(fabs(pushed - pulled) <= 1e-12 * scale))
        fail_at(file, line, "<c, jvp(t)> is %.17g, but <vjp(c), t> is %.17g", pushed, pulled);
    double size = ct_item(inner_product(ct_abs(weights), ct_abs(ct_cast(first(forward), CT_C128))));
    Slope slope = measure_slope(along_line, &(Line){f, x, data, tangent, weights}, 1e-3,
                                8 * DBL_EPSILON * (1 + size));
    if (slope.kinked || !(fabs(pushed - slope.slope) <= 1e-7 * scale))
        fail_at(file, line, "<c, jvp(t)> is %.12g, but finite differences give %.12g +- %.2g%s",
                pushed, slope.slope, slope.error, slope.kinked ? ", at a kink" : "");
}
