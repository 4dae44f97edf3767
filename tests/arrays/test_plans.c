/* Random programs, of sizes that bring in fusion, blocks, threads and updates in place, against a
 * naive reference.
 *
 *     test_plans [FIRST_SEED COUNT] */
#include "naive.h"
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_VALUES = 40, MOST_ELEMENTS = 150000, INPUT_COUNT = 3 };

static int first_seed, seed_count = 240;

typedef struct {
    ct_val value;
    Naive expected;
} Pair;

typedef struct {
    int seed, count;
    ct_dtype dtype;
    Pair pairs[MOST_VALUES];
    Naive outputs[MOST_VALUES];
} Program;

static double add(double a, double b) { return a + b; }
static double subtract(double a, double b) { return a - b; }
static double multiply(double a, double b) { return a * b; }
static double tanh_of_sum(double a, double b) { return tanh(a + b); }
static double leaky(double a, double b) { return a > 0 ? a : a * b; }

static int64_t random_length(void) {
    return (int64_t[]){
        1, 2, 3, 5, 8, 16, 17, 32, 48, 64, 100, 129, 256, 1000, 4099, 70001}[random_below(16)];
}

static ct_shape random_shape(void) {
    ct_shape shape = {.rank = random_below(4) + 1};
    int64_t size = 1;
    for (int axis = 0; axis < shape.rank; size *= shape.dims[axis++])
        do
            shape.dims[axis] = random_length();
        while (size * shape.dims[axis] > MOST_ELEMENTS);
    return shape;
}

static Pair fresh(const Program *program, ct_shape shape) {
    Naive array = naive_new(shape);
    for (int64_t i = 0; i < array.size; i++)
        array.elements[i] = (float)random_between(-1, 1);
    return (Pair){scrambled(ct_cast(ct_array(array.elements, shape, CT_F64), program->dtype)),
                  array};
}

/* Mostly a recent one, so that chains grow long. */
static Pair any_value(const Program *program) {
    int reach = random_below(3) && program->count > 3 ? 3 : program->count;
    return program->pairs[program->count - 1 - random_below(reach)];
}

static bool fits_in(ct_shape small, ct_shape large) {
    for (int back = 1; back <= small.rank; back++)
        if (back > large.rank || (small.dims[small.rank - back] != 1 &&
                                  small.dims[small.rank - back] != large.dims[large.rank - back]))
            return false;
    return true;
}

static Pair partner_for(const Program *program, ct_shape shape) {
    for (int attempt = 0; attempt < 6; attempt++) {
        Pair candidate = any_value(program);
        if (fits_in(candidate.expected.shape, shape))
            return candidate;
    }
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = random_below(3) ? shape.dims[axis] : 1;
    return fresh(program, shape);
}

static Pair elementwise(Pair a, Pair b) {
    switch (random_below(6)) {
    case 0:
        return (Pair){ct_add(a.value, b.value), naive_zip(add, a.expected, b.expected)};
    case 1:
        return (Pair){ct_sub(b.value, a.value), naive_zip(subtract, b.expected, a.expected)};
    case 2:
        return (Pair){ct_mul(a.value, b.value), naive_zip(multiply, a.expected, b.expected)};
    case 3:
        return (Pair){ct_maximum(a.value, b.value), naive_zip(fmax, a.expected, b.expected)};
    case 4:
        return (Pair){ct_where(ct_greater(a.value, 0), a.value, ct_mul(a.value, b.value)),
                      naive_zip(leaky, a.expected, b.expected)};
    default:
        return (Pair){ct_tanh(ct_add(a.value, b.value)),
                      naive_zip(tanh_of_sum, a.expected, b.expected)};
    }
}

static Pair divided(Pair a, double count) {
    for (int64_t i = 0; i < a.expected.size; i++)
        a.expected.elements[i] /= count;
    return (Pair){ct_div(a.value, count), a.expected};
}

static Pair reduction(Pair a) {
    unsigned set = (unsigned)random_below(1 << a.expected.shape.rank);
    ct_axes axes = {.keep = true};
    for (int axis = 0; axis < a.expected.shape.rank; axis++)
        if (set >> axis & 1)
            axes.axes[axes.count++] = axis;
    if (random_below(3) == 0)
        return (Pair){ct_max(a.value, axes), naive_reduce(fmax, -INFINITY, a.expected, set)};
    Naive sum = naive_reduce(add, 0, a.expected, set);
    return divided((Pair){ct_sum(a.value, axes), sum}, (double)a.expected.size / (double)sum.size);
}

static Pair transposition(Pair a) {
    ct_axes order = {.count = a.expected.shape.rank};
    for (int axis = 0; axis < order.count; axis++) {
        int other = random_below(axis + 1);
        order.axes[axis] = order.axes[other], order.axes[other] = axis;
    }
    return (Pair){ct_transpose(a.value, order), naive_transpose(a.expected, order.axes)};
}

static Pair reshaping(Pair a) {
    ct_shape shape = {.rank = random_below(3) + 1};
    int64_t rest = a.expected.size;
    for (int axis = shape.rank - 1; axis >= 0; rest /= shape.dims[axis--])
        do
            shape.dims[axis] = axis ? random_length() : rest;
        while (rest % shape.dims[axis]);
    a.expected.shape = shape;
    return (Pair){ct_reshape(a.value, shape), a.expected};
}

static NaiveWindow random_window(ct_shape shape, char index[200]) {
    NaiveWindow window = {.shape = shape};
    for (int axis = 0, used = 0; axis < shape.rank; axis++) {
        int64_t length = shape.dims[axis],
                step = (int64_t[]){1, 1, 1, 1, -1, 2, -3}[random_below(7)];
        int64_t skipped = random_below(2) ? 0 : random_below((int)(length < 4 ? length : 4));
        window.steps[axis] = step;
        window.starts[axis] = step > 0 ? skipped : length - 1 - skipped;
        window.shape.dims[axis] = (length - 1 - skipped) / labs(step) + 1;
        used +=
            snprintf(index + used, (size_t)(200 - used), "%ld::%ld,", window.starts[axis], step);
    }
    return window;
}

static Pair slicing(const Program *program, Pair a, bool sets) {
    char index[200] = "";
    NaiveWindow window = random_window(a.expected.shape, index);
    Pair part = {ct_at_text(a.value, index), naive_slice(a.expected, &window)};
    if (!sets)
        return part;
    Pair value = partner_for(program, window.shape);
    value = random_below(2) ? value : elementwise(part, value);
    return (Pair){ct_set_text(a.value, value.value, index),
                  naive_set(a.expected, &window, value.expected)};
}

static Pair product(const Program *program, Pair a) {
    ct_shape shape = a.expected.shape;
    int64_t n = random_length(), depth = shape.dims[shape.rank - 1];
    if (shape.rank < 2 || a.expected.size * n > 100L * MOST_ELEMENTS ||
        a.expected.size / depth * n > MOST_ELEMENTS)
        return a;
    Pair b;
    if (random_below(3) == 0 &&
        a.expected.size / depth * shape.dims[shape.rank - 2] <= MOST_ELEMENTS) {
        int order[] = {0, 1, 2, 3};
        order[shape.rank - 1] = shape.rank - 2, order[shape.rank - 2] = shape.rank - 1;
        b = (Pair){ct_swapaxes(a.value, -1, -2), naive_transpose(a.expected, order)};
    } else {
        shape.dims[shape.rank - 2] = depth, shape.dims[shape.rank - 1] = n;
        bool shared = random_below(2) || a.expected.size * n > 4L * MOST_ELEMENTS;
        if (depth * n > MOST_ELEMENTS)
            return a;
        b = fresh(program, shared ? CT_SHAPE(depth, n) : shape);
    }
    return divided((Pair){ct_matmul(a.value, b.value), naive_matmul(a.expected, b.expected)},
                   (double)depth);
}

static Pair next_value(const Program *program) {
    Pair a = any_value(program);
    int choice = random_below(14);
    return choice < 5    ? elementwise(a, partner_for(program, a.expected.shape))
           : choice < 7  ? reduction(a)
           : choice == 7 ? transposition(a)
           : choice == 8 ? reshaping(a)
           : choice < 12 ? slicing(program, a, choice > 9)
                         : product(program, a);
}

/* The first inputs are `x`; those made on the way are constants of the function. */
static void run_program(void *environment, ct_val x, ct_val data UNUSED, ct_val *result) {
    Program *program = environment;
    seed_random((uint64_t)program->seed + 1000000);
    for (program->count = 0; program->count < INPUT_COUNT; program->count++)
        program->pairs[program->count].value = ct_nth(x, program->count);
    for (int end = 6 + random_below(MOST_VALUES - 6); program->count < end; program->count++)
        program->pairs[program->count] = next_value(program);
    ct_val outputs[MOST_VALUES];
    size_t count = 0;
    for (int i = program->count - 1; i >= 0; i -= 1 + random_below(12)) {
        program->outputs[count] = program->pairs[i].expected;
        outputs[count++] = program->pairs[i].value;
    }
    *result = ct_list(count, outputs);
}

static void check_program(int seed) {
    Program program = {.seed = seed, .dtype = seed % 2 ? CT_F32 : CT_F64};
    bool compiled = seed % 5 == 0;
    name_case("seed %d", seed);
    seed_random((uint64_t)seed);
    ct_val inputs[INPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT; i++) {
        program.pairs[i] =
            fresh(&program, i == 1 ? program.pairs[0].expected.shape : random_shape());
        inputs[i] = program.pairs[i].value;
    }
    ct_val x = ct_list(INPUT_COUNT, inputs);
    ct_fn f = ct_closure(run_program, &program);
    f = compiled ? ct_compile(f) : f;
    ct_val results = ct_eval(ct_call(f, x, CT_NONE));
    assert_null(ct_error(results));
    for (int i = 0; i < ct_len(results); i++)
        assert_close(ct_nth(results, i),
                     ct_array(program.outputs[i].elements, program.outputs[i].shape, CT_F64),
                     program.dtype == CT_F32 ? 2e-5 : 1e-12);
    if (seed % 6 != 0)
        return;
    /* The two modes make very different plans, which must be adjoint. */
    ct_val tangent = random_like(x), weights = random_like(results);
    ct_val pushed = second(ct_jvp(f, x, CT_NONE, tangent)),
           pulled = second(ct_vjp(f, x, CT_NONE, weights));
    assert_close(inner_product(weights, pushed), inner_product(pulled, tangent), 1e-9);
}

TEST(random_programs_match_the_reference) {
    for (int seed = first_seed; seed < first_seed + seed_count; seed++) {
        ct_scope scope = ct_enter();
        check_program(seed);
        naive_free_all();
        assert_int_equal(ct_leave(scope), 0);
    }
    assert_int_equal(ct_stats().compiler_failures, 0);
}

TEST(products_of_every_size_and_layout_match_the_reference) {
    const int64_t sizes[][3] = {{1, 1, 300},    {1, 77, 300},   {300, 1, 77},
                                {1, 700, 19},   {700, 1, 19},   {7, 33, 5},
                                {13, 300, 513}, {64, 10, 3000}, {1100, 600, 530}};
    for (int i = 0; i < 8 * LENGTH(sizes); i++) {
        const int64_t *size = sizes[i / 8];
        if (size[0] > 1000 && i % 8 % 3 != 0)
            continue;
        name_case("%ld by %ld by %ld, layout %d", size[0], size[1], size[2], i % 8);
        Program program = {.dtype = i & 1 ? CT_F32 : CT_F64};
        Pair a = fresh(&program, CT_SHAPE(size[0], size[2])),
             b = fresh(&program, CT_SHAPE(size[2], size[1]));
        Pair *both[] = {&a, &b};
        for (int k = 0; k < 2; k++) {
            bool by_columns = i >> (k + 1) & 1;
            Naive stored =
                by_columns ? naive_transpose(both[k]->expected, (int[]){1, 0}) : both[k]->expected;
            ct_val packed =
                ct_eval(ct_cast(ct_array(stored.elements, stored.shape, CT_F64), program.dtype));
            both[k]->value = by_columns ? ct_transpose(packed, CT_ALL) : packed;
        }
        Naive expected = naive_matmul(a.expected, b.expected);
        assert_close(ct_matmul(a.value, b.value),
                     ct_array(expected.elements, expected.shape, CT_F64), i & 1 ? 1e-5 : 1e-13);
        naive_free_all();
    }
}

BODY(long_sums) {
    return CT_LIST(ct_sum(x, CT_ALL), ct_sum(x, 1), ct_sum(ct_reshape(x, CT_SHAPE(2, -1)), 1));
}

TEST(long_f32_sums_keep_their_digits) {
    ct_val x = random_array(CT_SHAPE(2, 1 << 20, 4), 0.1, 0.1, CT_F32);
    ct_val expected = long_sums(ct_cast(x, CT_F64), CT_NONE);
    assert_close(long_sums(x, CT_NONE), expected, 3e-5);
    assert_close(ct_call(ct_compile(ct_function(long_sums)), x, CT_NONE), expected, 3e-5);
}

int main(int count, char **arguments) {
    if (count == 3) {
        first_seed = (int)strtol(arguments[1], NULL, 10);
        seed_count = (int)strtol(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {
        SCOPED(random_programs_match_the_reference),
        SCOPED(products_of_every_size_and_layout_match_the_reference),
        SCOPED(long_f32_sums_keep_their_digits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
