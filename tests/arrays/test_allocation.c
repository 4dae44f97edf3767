/* Fails each allocation of a program in turn. The linker sends the library's calls here. */
#include "support.h"

#include <pthread.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap fixes these names. */
void *__real_malloc(size_t bytes), *__real_calloc(size_t count, size_t bytes),
    *__real_realloc(void *old, size_t bytes);
void *__wrap_malloc(size_t bytes), *__wrap_calloc(size_t count, size_t bytes),
    *__wrap_realloc(void *old, size_t bytes);

static long countdown = -1;
static bool keeps_failing;

static bool must_fail(void) {
    bool fails = countdown == 0;
    countdown -= countdown > 0 || (fails && !keeps_failing);
    return fails;
}

void *__wrap_malloc(size_t bytes) { return must_fail() ? NULL : __real_malloc(bytes); }
void *__wrap_calloc(size_t count, size_t bytes) {
    return must_fail() ? NULL : __real_calloc(count, bytes);
}
void *__wrap_realloc(void *old, size_t bytes) {
    return must_fail() ? NULL : __real_realloc(old, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier) */

FUNCTION(step, CT_LIST(ct_tanh(ct_matmul(first(x), data)), CT_NONE))
FUNCTION(loss, ct_sum(first(ct_scan(ct_function(step), ct_take(data, I32(1, 0), 0), ct_int(3),
                                    ct_get(x, "w"), 0)),
                      CT_ALL))

typedef struct {
    double value;
    int status;
    bool explained;
} Outcome;

/* On a thread of its own, so that the thread's first allocations fail too. */
static void *run_program(void *result) {
    Outcome *outcome = result;
    ct_scope scope = ct_enter();
    ct_val x = CT_DICT("w", ct_mul(0.01, ct_eye(80, CT_F32))),
           data = ct_ones(CT_SHAPE(2, 80), CT_F32);
    ct_fn f = ct_keep(ct_compile(ct_grad(ct_function(loss))));
    ct_val kept = ct_keep(ct_sweep(scope, ct_sub(x, ct_call(f, x, data))));
    outcome->value = ct_item(ct_sum(ct_get(kept, "w"), CT_ALL));
    ct_drop(kept), ct_drop(f);
    outcome->status = ct_leave(scope);
    outcome->explained = ct_last_error() && strstr(ct_last_error(), "memory");
    return NULL;
}

static Outcome run_failing_at(long allocation) {
    Outcome outcome = {0};
    pthread_t thread;
    countdown = allocation;
    assert_int_equal(pthread_create(&thread, NULL, run_program, &outcome), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    ct_trim();
    return outcome;
}

TEST(running_out_of_memory_is_an_error_and_leaks_nothing) {
    ct_on_unread_error(NULL);
    assert_int_equal(ct_set_threads(1), 0);
    const long plenty = 1000000;
    run_failing_at(plenty);
    Outcome whole = run_failing_at(plenty);
    long allocations = plenty - countdown, failures = 0;
    assert_int_equal(whole.status, 0);
    for (long i = 0; i < 2 * allocations; i++) {
        keeps_failing = i % 2;
        Outcome outcome = run_failing_at(i / 2);
        countdown = -1;
        if (outcome.status ? !outcome.explained : outcome.value != whole.value)
            fail_msg("failing allocation %ld gives %g and status %d", i / 2, outcome.value,
                     outcome.status);
        assert_true(isnan(outcome.value) || outcome.value == whole.value);
        assert_int_equal(ct_stats().live_bytes, 0);
        failures += outcome.status != 0;
    }
    assert_true(failures > allocations);
}

MAIN(cmocka_unit_test(running_out_of_memory_is_an_error_and_leaks_nothing))
