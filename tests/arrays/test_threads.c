#include "support.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 6, ROUNDS = 30 };

FUNCTION(loss, ct_mean(ct_softplus(ct_matmul(data, x)), CT_ALL))

typedef struct {
    ct_fn compiled;
    ct_val x, data, expected, foreign;
    bool agreed, refused;
} Work;

static bool is_identical(ct_val a, ct_val b) {
    return ct_item(ct_all(ct_equal(a, b), CT_ALL)) == 1;
}

static void *use_the_library(void *argument) {
    Work *work = argument;
    ct_scope scope = ct_enter();
    work->agreed = true;
    for (int round = 0; round < ROUNDS; round++) {
        ct_val own = ct_keep(ct_call(work->compiled, work->x, work->data));
        work->agreed &= is_identical(own, first(work->expected)) &&
                        is_identical(gradient(loss, work->x, work->data), second(work->expected));
        work->agreed &= ct_drop(own) == 0;
        ct_sweep(scope, CT_NONE);
    }
    work->refused = ct_error(ct_neg(work->foreign)) != NULL;
    /* The scope stays open: the thread's exit must free it. */
    ct_eval(ct_exp(work->data));
    return NULL;
}

TEST(threads_share_kept_values_and_get_the_same_bits) {
    ct_val x = random_array(CT_SHAPE(40, 30), -1, 1, CT_F32),
           data = random_array(CT_SHAPE(3000, 40), -1, 1, CT_F32);
    ct_val expected =
        CT_LIST(ct_call(ct_compile(ct_grad(ct_function(loss))), x, data), gradient(loss, x, data));
    Work shared = {ct_keep(ct_compile(ct_grad(ct_function(loss)))),
                   ct_keep(x),
                   ct_keep(data),
                   ct_keep(expected),
                   x,
                   false,
                   false};
    size_t before = ct_stats().live_bytes;
    ct_trim();
    pthread_t threads[THREADS];
    Work works[THREADS];
    for (int i = 0; i < THREADS; i++) {
        works[i] = shared;
        assert_int_equal(pthread_create(&threads[i], NULL, use_the_library, &works[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_true(works[i].agreed && works[i].refused);
    }
    assert_int_equal(ct_stats().live_bytes, before);
    assert_int_equal(ct_drop(shared.compiled) | ct_drop(shared.x) | ct_drop(shared.data) |
                         ct_drop(shared.expected),
                     0);
}

TEST(the_thread_count_changes_only_rounding) {
    ct_val x = random_array(CT_SHAPE(40, 30), -1, 1, CT_F64),
           data = random_array(CT_SHAPE(3001, 40), -1, 1, CT_F64);
    ct_fn compiled = ct_compile(ct_grad(ct_function(loss)));
    ct_val expected = ct_call(compiled, x, data);
    int original = ct_threads();
    for (int count = 1; count <= 9; count += 4) {
        assert_int_equal(ct_set_threads(count), 0);
        assert_close(ct_call(compiled, x, data), expected, 1e-14);
        assert_close(gradient(loss, x, data), expected, 1e-14);
    }
    assert_int_equal(ct_set_threads(original), 0);
}

TEST(a_child_of_fork_goes_on_working) {
    ct_val x = random_array(CT_SHAPE(40, 30), -1, 1, CT_F32),
           data = random_array(CT_SHAPE(3000, 40), -1, 1, CT_F32);
    ct_val expected = ct_eval(gradient(loss, x, data));
    pid_t child = fork();
    if (child == 0)
        _exit(!is_identical(gradient(loss, x, data), expected));
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

MAIN(SCOPED(threads_share_kept_values_and_get_the_same_bits),
     SCOPED(the_thread_count_changes_only_rounding), SCOPED(a_child_of_fork_goes_on_working))
