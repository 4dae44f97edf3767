/* When a body is traced, and the cache of code on disk. */
#include "support.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int traces;

BODY(repeated_sine) {
    traces++;
    for (int i = 0; i < ct_to_int(first(data)); i++)
        x = ct_sin(x);
    return ct_sum(ct_mul(x, second(data)), CT_ALL);
}

static void check_call(ct_fn f, ct_val x, int repeats, double factor, int expected_traces) {
    ct_val data = CT_LIST(ct_int(repeats), factor), expected = repeated_sine(x, data);
    traces = 0;
    assert_close(ct_call(f, x, data), expected, 1e-6);
    assert_int_equal(traces, expected_traces);
}

TEST(a_body_is_traced_once_for_each_signature) {
    ct_fn f = ct_compile(ct_function(repeated_sine));
    check_call(f, F64(1, 2), 1, 2, 1);
    check_call(f, ct_flip(F64(3, 4), 0), 1, 5, 0);
    check_call(f, F64(1, 2), 2, 2, 1);
    check_call(f, F32(1, 2), 2, 2, 1);
    check_call(f, F64(1, 2, 3), 2, 2, 1);
    check_call(f, F64(5, 6), 1, 2, 0);
    traces = 0;
    assert_elements(ct_call(ct_grad(f), F64(0, 0), CT_LIST(ct_int(2), 3.0)), 3, 3);
    assert_int_equal(traces, 0);
    for (int i = 1; i <= 300; i++)
        ct_call(f, 1.0, CT_LIST(ct_int(-i), 1.0));
    check_call(f, F64(1, 2), 1, 2, 1);
}

FUNCTION(times_target, ct_mul(ct_exp(x), *(double *)ct_to_ptr(data)))

static void times_environment(void *factor, ct_val x, ct_val data UNUSED, ct_val *result) {
    *result = ct_mul(ct_exp(x), *(ct_val *)factor);
}

TEST(what_a_pointer_points_to_may_change) {
    double number = 2;
    ct_val array = F64(2);
    ct_fn by_pointer = ct_compile(ct_function(times_target)),
          by_closure = ct_compile(ct_closure(times_environment, &array));
    uint64_t builds = 0;
    for (int round = 0; round < 3; round++, number++, array = ct_add(array, 1)) {
        assert_elements(ct_call(by_pointer, F64(0), ct_ptr(&number)), number);
        assert_elements(ct_call(by_closure, F64(0), CT_NONE), number);
        builds = round ? builds : ct_stats().compiler_runs + ct_stats().cache_hits;
    }
    assert_int_equal(ct_stats().compiler_runs + ct_stats().cache_hits, builds);
}

static ct_val outer;
FUNCTION(times_global, ct_mul(x, outer))

static void through_global(void *compiled, ct_val x, ct_val data UNUSED, ct_val *result) {
    outer = x;
    *result = ct_call(*(ct_fn *)compiled, 5.0, CT_NONE);
}

TEST(a_traced_array_from_outside_is_never_cached) {
    ct_fn compiled = ct_compile(ct_function(times_global)),
          f = ct_value_and_grad(ct_closure(through_global, &compiled));
    assert_close(ct_call(f, 2.0, CT_NONE), CT_LIST(10, 5), 0);
    assert_close(ct_call(f, 3.0, CT_NONE), CT_LIST(15, 5), 0);
}

/* The folder's name would break a shell command. */
static char root[100], folder[200];

static int enter_empty_cache(void **state) {
    snprintf(root, sizeof root, "/tmp/cotan-test-XXXXXX");
    if (!mkdtemp(root))
        return 1;
    snprintf(folder, sizeof folder, "%s/caché; $(a) 'b/c", root);
    unsetenv("COTAN_CC");
    return setenv("COTAN_CACHE", folder, 1) || enter_test_scope(state);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *place UNUSED) {
    return remove(path);
}

static int leave_cache(void **state) {
    return leave_test_scope(state) || nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

/* How many entries match; `path` gets the first. */
static int find_in_cache(const char *pattern, char path[300]) {
    glob_t found = {0};
    snprintf(path, 300, "%s/%s", folder, pattern);
    glob(path, 0, NULL, &found);
    int count = (int)found.gl_pathc;
    snprintf(path, 300, "%s", count ? found.gl_pathv[0] : "");
    globfree(&found);
    return count;
}

/* As a new process would: with nothing in memory. Gives what the call added to the counts. */
static ct_statistics compile_afresh(void) {
    ct_trim();
    ct_statistics before = ct_stats();
    ct_scope scope = ct_enter();
    check_call(ct_compile(ct_function(repeated_sine)), random_array(CT_SHAPE(50), 0, 1, CT_F32), 3,
               2, 1);
    assert_int_equal(ct_leave(scope), 0);
    ct_trim();
    return (ct_statistics){.compiler_runs = ct_stats().compiler_runs - before.compiler_runs,
                           .compiler_failures =
                               ct_stats().compiler_failures - before.compiler_failures,
                           .cache_hits = ct_stats().cache_hits - before.cache_hits};
}

static void use_compiler_script(const char *text) {
    char path[200];
    snprintf(path, sizeof path, "%s/a compiler", root);
    FILE *script = fopen(path, "w");
    assert_non_null(script);
    fprintf(script, "#!/bin/sh\n%s\n", text);
    assert_int_equal(fclose(script) | chmod(path, S_IRWXU) | setenv("COTAN_CC", path, 1), 0);
}

TEST(code_is_cached_by_source_and_compiler) {
    char path[300];
    assert_int_equal(compile_afresh().compiler_runs, 1);
    assert_int_equal(compile_afresh().cache_hits, 1);
    use_compiler_script("exec cc \"$@\"");
    assert_int_equal(compile_afresh().compiler_runs, 1);
    assert_int_equal(find_in_cache("*", path), 2);
    assert_int_equal(ct_stats().compiler_failures, 0);
}

FUNCTION(sine_step, CT_LIST(ct_sin(first(x)), CT_NONE))
FUNCTION(many_steps, ct_sum(first(ct_scan(ct_function(sine_step), x, data, CT_NONE, 0)), 0))

TEST(a_longer_scan_needs_no_new_code) {
    ct_fn f = ct_compile(ct_grad(ct_function(many_steps)));
    ct_call(f, F64(1, 2), ct_int(10));
    uint64_t runs = ct_stats().compiler_runs;
    assert_null(ct_error(ct_call(f, F64(1, 2), ct_int(100000))));
    assert_int_equal(ct_stats().compiler_runs, runs);
}

TEST(a_corrupt_entry_is_built_again) {
    char path[300];
    compile_afresh();
    for (int damage = 0; damage < 4; damage++) {
        assert_int_equal(find_in_cache("*", path), 1);
        int file = open(path, O_WRONLY);
        assert_true(damage == 0  ? pwrite(file, "\xcc\xcc\xcc\xcc", 4, 4200) == 4
                    : damage < 3 ? ftruncate(file, damage == 1 ? 5000 : 0) == 0
                                 : unlink(path) == 0 && mkdir(path, S_IRWXU) == 0);
        close(file);
        ct_statistics counts = compile_afresh();
        assert_true(counts.compiler_runs == 1 && counts.compiler_failures == 0);
        assert_int_equal(compile_afresh().cache_hits, 1);
    }
}

static pid_t compile_in_a_child(void) {
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        _exit((int)compile_afresh().compiler_failures);
    }
    return child;
}

TEST(processes_may_race_to_build_one_entry) {
    pid_t children[4];
    for (int i = 0; i < LENGTH(children); i++)
        children[i] = compile_in_a_child();
    for (int i = 0, status = -1; i < LENGTH(children); i++)
        assert_true(waitpid(children[i], &status, 0) > 0 && status == 0);
    char path[300];
    assert_int_equal(find_in_cache("*", path), 1);
    assert_int_equal(compile_afresh().cache_hits, 1);
}

TEST(a_kill_in_mid_write_leaves_no_entry) {
    use_compiler_script("[ -z \"$KILL\" ] && exec cc \"$@\"\necho half >\"$3\"; kill -9 $PPID");
    setenv("KILL", "1", 1);
    int status = 0;
    assert_true(waitpid(compile_in_a_child(), &status, 0) > 0 && WTERMSIG(status) == SIGKILL);
    unsetenv("KILL");
    char path[300];
    assert_int_equal(find_in_cache("*.so", path), 0);
    assert_int_equal(find_in_cache("cotan-build-*", path), 1);
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
    assert_int_equal(compile_afresh().compiler_failures, 0);
    assert_int_equal(find_in_cache("*", path), 1);
}

TEST(a_folder_that_others_can_write_is_not_used) {
    compile_afresh();
    assert_int_equal(chmod(folder, 0777), 0);
    ct_statistics counts = compile_afresh();
    assert_true(counts.cache_hits == 0 && counts.compiler_runs == 1 &&
                counts.compiler_failures == 0);
    setenv("COTAN_CACHE", "/dev/null/cache", 1);
    assert_int_equal(compile_afresh().compiler_failures, 0);
}

TEST(without_a_compiler_the_result_is_the_same) {
    setenv("COTAN_CC", "no-such-compiler", 1);
    assert_int_equal(compile_afresh().compiler_failures, 1);
    use_compiler_script("echo junk >\"$3\"");
    assert_int_equal(compile_afresh().compiler_failures, 1);
    char path[300];
    assert_int_equal(find_in_cache("*", path), 0);
}

#define IN_EMPTY_CACHE(name) cmocka_unit_test_setup_teardown(name, enter_empty_cache, leave_cache)

MAIN(SCOPED(a_body_is_traced_once_for_each_signature), SCOPED(what_a_pointer_points_to_may_change),
     SCOPED(a_traced_array_from_outside_is_never_cached),
     IN_EMPTY_CACHE(code_is_cached_by_source_and_compiler),
     IN_EMPTY_CACHE(a_longer_scan_needs_no_new_code),
     IN_EMPTY_CACHE(a_corrupt_entry_is_built_again),
     IN_EMPTY_CACHE(processes_may_race_to_build_one_entry),
     IN_EMPTY_CACHE(a_kill_in_mid_write_leaves_no_entry),
     IN_EMPTY_CACHE(a_folder_that_others_can_write_is_not_used),
     IN_EMPTY_CACHE(without_a_compiler_the_result_is_the_same))
