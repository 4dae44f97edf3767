/* Sizes at which recursion would overflow the stack, a leak would show, or quadratic work would not
 * finish before the test's timeout. */
#include "support.h"

#include <malloc.h>

#ifdef __SANITIZE_ADDRESS__
enum { MILLION = 100000 }; /* every allocation is many times dearer */
#else
enum { MILLION = 1000000 };
#endif

BODY(long_chain) {
    for (int i = 0; i < MILLION / 2; i++)
        x = ct_mul(ct_arcsinh(x), data);
    return ct_sum(x, CT_ALL);
}

TEST(a_million_ops_are_differentiated_evaluated_and_freed) {
    double value = 0.5, slope = 1, factor = 1 + 1e-6;
    for (int i = 0; i < MILLION / 2; i++) {
        slope *= factor / hypot(value, 1);
        value = asinh(value) * factor;
    }
    ct_val both = ct_call(ct_value_and_grad(ct_function(long_chain)), F64(0.5), factor);
    assert_close(ct_div(both, CT_LIST(value, slope)), CT_LIST(1, F64(1)), 1e-8);
}

FUNCTION(distance, ct_sum(ct_square(ct_sub(ct_get(x, "w"), data)), CT_ALL))

static size_t heap_bytes(void) {
    return mallinfo2().uordblks + mallinfo2().hblkhd + ct_stats().live_bytes;
}

static void train(ct_fn step, int steps) {
    ct_val target = F32(1, 2, 3), x = CT_DICT("w", ct_zeros_like(target));
    ct_scope loop = ct_enter();
    size_t early = 0;
    for (int i = 0; i < steps; i++) {
        x = ct_sweep(loop, ct_sub(x, ct_mul(0.1 + 1e-9 * i, ct_call(step, x, target))));
        early = i == 1000 ? heap_bytes() : early;
    }
    assert_true(heap_bytes() <= early + 16384);
    assert_elements(ct_get(x, "w"), 1, 2, 3);
    assert_int_equal(ct_leave(loop), 0);
}

TEST(a_million_training_steps_run_in_constant_memory) {
    train(ct_compile(ct_grad(ct_function(distance))), MILLION);
    train(ct_grad(ct_function(distance)), MILLION / 10);
}

TEST(a_loop_that_only_reads_does_not_redo_its_steps) {
    ct_val x = F64(0);
    for (int i = 1; i <= MILLION / 10; i++) {
        x = ct_add(x, 1);
        assert_true(ct_item(ct_mul(x, 2)) == 2 * i);
    }
}

enum { ROWS = MILLION / 1000, COLUMNS = 100, CELLS = ROWS * COLUMNS, BALLAST = 50 };

/* The ballast makes each needless copy dear. */
BODY(filled_cell_by_cell) {
    ct_val grid = ct_zeros(CT_SHAPE(ROWS, COLUMNS, BALLAST), CT_F64), last = x;
    for (int i = 0; i < CELLS; i++) {
        grid = ct_set(grid, ct_add(ct_abs(last), x), "%d, %d, 0", i / COLUMNS, i % COLUMNS);
        last = ct_at(grid, "%d, %d, 0", i / COLUMNS, i % COLUMNS);
    }
    return ct_sum(grid, CT_ALL);
}

FUNCTION(fill_step,
         CT_LIST(ct_set_slice_at(first(x), ct_add(ct_abs(ct_take(first(x), second(x), 0)), data),
                                 CT_LIST(ct_add(second(x), 1))),
                 CT_NONE))
FUNCTION(filled_in_a_scan,
         ct_sum(first(ct_scan(ct_function(fill_step), ct_zeros(CT_SHAPE(MILLION + 1), CT_F64),
                              ct_int(MILLION), x, 0)),
                0))

TEST(filling_an_array_element_by_element_is_linear) {
    ct_trim();
    double total = CELLS * (CELLS + 3.0) / 2;
    assert_close(ct_call(ct_value_and_grad(ct_function(filled_cell_by_cell)), 2.0, CT_NONE),
                 CT_LIST(2 * total, total), 0);
    assert_true(ct_stats().peak_bytes < 4 * sizeof(double) * CELLS * BALLAST);
    total = MILLION * (MILLION + 1.0) / 2;
    assert_close(ct_call(ct_value_and_grad(ct_function(filled_in_a_scan)), 2.0, CT_NONE),
                 CT_LIST(2 * total, total), 0);
}

/* Sweeps and reads on each step, and takes each old element only after writing the next. */
BODY(filled_with_care) {
    ct_scope loop = ct_enter();
    ct_val v = ct_broadcast_to(x, CT_SHAPE(CELLS));
    for (int i = 0; i < 2000; i++) {
        ct_val next = ct_set(v, 1, "%d", i);
        next = ct_set(next, ct_mul(ct_at(v, "%d", i), 3), "%d", i + 2000);
        assert_true(ct_item(ct_at(next, "%d", i)) == 1);
        v = ct_sweep(loop, next);
    }
    return ct_sum(v, 0);
}

TEST(sweeping_and_reading_do_not_make_a_fill_quadratic) {
    ct_trim();
    assert_close(ct_call(ct_value_and_grad(ct_function(filled_with_care)), 2.0, CT_NONE),
                 CT_LIST(2 * CELLS + 6000, CELLS + 2000), 0);
    assert_true(ct_stats().peak_bytes < 6 * sizeof(double) * CELLS);
}

TEST(a_swept_array_is_updated_in_place) {
    ct_scope loop = ct_enter();
    ct_val v = ct_sweep(loop, ct_arange(MILLION, CT_F64));
    ct_trim();
    for (int i = 1; i < 1000; i++)
        v = ct_sweep(loop, ct_set(v, ct_add(ct_at(v, "%d", i - 1), 2), "%d", i));
    assert_true(ct_stats().peak_bytes < 1.1 * sizeof(double) * MILLION);
    ct_val kept = ct_keep(v);
    v = ct_sweep(loop, ct_set(v, -1, "999"));
    assert_close(CT_LIST(ct_at(kept, "999"), ct_at(v, "998:1001")),
                 CT_LIST(1998, F64(1996, -1, 1000)), 0);
    assert_int_equal(ct_drop(kept) | ct_leave(loop), 0);
}

enum { STATE = 1000, STEPS = MILLION / 10 };

FUNCTION(decay_step, CT_LIST(ct_sub(first(x), ct_mul(1e-5, ct_sin(first(x)))), CT_NONE))
FUNCTION(decayed, ct_sum(first(ct_scan(ct_function(decay_step), x, ct_int(STEPS), CT_NONE,
                                       (int)ct_to_int(data))),
                         0))

TEST(a_long_scan_runs_backward_in_root_n_memory) {
    ct_val x = random_array(CT_SHAPE(STATE), 0, 1, CT_F64), flags = ct_int(CT_LOW_MEMORY);
    ct_val expected = ct_eval(second(ct_jvp(ct_function(decayed), x, flags, ct_ones_like(x))));
    ct_trim();
    ct_val g = ct_call(ct_compile(ct_grad(ct_function(decayed))), x, flags);
    assert_close(ct_sum(g, 0), expected, 1e-10);
    assert_true((double)ct_stats().peak_bytes < 6 * sqrt(STEPS) * STATE * sizeof(double));
}

BODY(deep_block) {
    for (int i = 0; i < 10; i++)
        x = ct_tanh(ct_matmul(data, x));
    return x;
}

BODY(deep_network) {
    ct_fn block =
        ct_to_int(second(data)) ? ct_checkpoint(ct_function(deep_block)) : ct_function(deep_block);
    for (int i = 0; i < 10; i++)
        x = ct_call(block, x, first(data));
    return ct_sum(ct_mul(x, ct_sum(x, CT_ALL)), CT_ALL);
}

TEST(checkpoint_saves_memory_when_compiled) {
    ct_val x = random_array(CT_SHAPE(64, 2000), -1, 1, CT_F32),
           w = random_array(CT_SHAPE(64, 64), -0.25, 0.25, CT_F32), results[2];
    size_t peaks[2];
    for (int checkpointed = 0; checkpointed < 2; checkpointed++) {
        ct_trim();
        results[checkpointed] = ct_call(ct_compile(ct_grad(ct_function(deep_network))), x,
                                        CT_LIST(w, ct_int(checkpointed)));
        peaks[checkpointed] = ct_stats().peak_bytes;
    }
    assert_close(results[1], results[0], 1e-3);
    assert_true(3 * peaks[1] < peaks[0]);
}

TEST(the_cache_of_buffers_is_bounded) {
    ct_trim();
    for (int64_t size = 1 << 18; size < 1 << 23; size += size / 6) {
        ct_scope scope = ct_enter();
        ct_eval(ct_arange(size, CT_I64));
        assert_int_equal(ct_leave(scope), 0);
    }
    assert_in_range(ct_stats().cached_bytes, 1, ct_stats().peak_bytes * 5 / 4 + (64 << 20));
    ct_trim();
    assert_int_equal(ct_stats().cached_bytes, 0);
}

MAIN(SCOPED(a_million_ops_are_differentiated_evaluated_and_freed),
     SCOPED(a_million_training_steps_run_in_constant_memory),
     SCOPED(a_loop_that_only_reads_does_not_redo_its_steps),
     SCOPED(filling_an_array_element_by_element_is_linear),
     SCOPED(sweeping_and_reading_do_not_make_a_fill_quadratic),
     SCOPED(a_swept_array_is_updated_in_place), SCOPED(a_long_scan_runs_backward_in_root_n_memory),
     SCOPED(checkpoint_saves_memory_when_compiled), SCOPED(the_cache_of_buffers_is_bounded))
