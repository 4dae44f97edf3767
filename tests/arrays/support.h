/* What the array tests share. */
#ifndef COTAN_TESTS_SUPPORT_H
#define COTAN_TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#undef CT_PLAIN_CALLS /* which the internal build defines */
#include <cmocka.h>
#include <cotan.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define UNUSED __attribute__((unused))
#define TEST(name) static void name(void **state UNUSED)
#define BODY(name) static ct_val name(ct_val x UNUSED, ct_val data UNUSED)
#define FUNCTION(name, ...) \
    BODY(name) { return __VA_ARGS__; }

/* A test that runs in a scope, and fails if an error in it went unread. */
#define SCOPED(name) cmocka_unit_test_setup_teardown(name, enter_test_scope, leave_test_scope)
#define MAIN(...) \
    int main(void) { \
        const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }
int enter_test_scope(void **state);
int leave_test_scope(void **state);

#define DOUBLES(...) ((const double[]){__VA_ARGS__})
#define VECTOR_OF(dtype, ...) \
    ct_cast(ct_array(DOUBLES(__VA_ARGS__), CT_SHAPE(LENGTH(DOUBLES(__VA_ARGS__))), CT_F64), dtype)
#define F64(...) VECTOR_OF(CT_F64, __VA_ARGS__)
#define F32(...) VECTOR_OF(CT_F32, __VA_ARGS__)
#define I32(...) VECTOR_OF(CT_I32, __VA_ARGS__)
#define MATRIX(rows, ...) ct_reshape(F64(__VA_ARGS__), CT_SHAPE(rows, -1))

/* Trees of one structure and shapes, whose elements differ by at most `tolerance` times the larger
 * of 1 and the expected array's largest finite magnitude. Infinities and NaN must match. */
#define assert_close(actual, expected, tolerance) \
    check_close(CT_VAL(actual), CT_VAL(expected), tolerance, __FILE__, __LINE__)
void check_close(ct_val actual, ct_val expected, double tolerance, const char *file, int line);
/* The elements of a real array, in row-major order, to within rounding. */
#define assert_elements(actual, ...) check_elements(actual, F64(__VA_ARGS__), __FILE__, __LINE__)
void check_elements(ct_val actual, ct_val expected, const char *file, int line);
/* Such as "f32[2, 3]". */
#define assert_type(v, text) assert_string_equal(type_text(v), text)
const char *type_text(ct_val v);
/* The message has each of the fragments. */
#define assert_message(message, ...) \
    check_message(message, (const char *[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)
#define assert_fails(v, ...) assert_message(ct_error(v), __VA_ARGS__)
void check_message(const char *message, const char *const *fragments, const char *file, int line);
/* Failures say this too, to tell the cases of a loop apart. */
void name_case(const char *format, ...) CT_PRINTF(1, 2);

void seed_random(uint64_t seed);
/* In [0, count). */
int random_below(int count);
double random_between(double low, double high);
ct_val random_array(ct_shape shape, double low, double high, ct_dtype dtype);
/* A tree like `like`, of elements in [-1, 1] that every floating dtype holds exactly. */
ct_val random_like(ct_val like);
/* The same array, evaluated, with its axes in a random order, direction and spacing in memory. */
ct_val scrambled(ct_val array);

/* The real inner product of two trees, in f64. */
ct_val inner_product(ct_val a, ct_val b);
/* Checks ct_jvp against finite differences, and that ct_vjp is its adjoint, in f64 or c128. */
#define assert_derivatives(f, x, data) check_derivatives(f, x, data, __FILE__, __LINE__)
void check_derivatives(ct_fn f, ct_val x, ct_val data, const char *file, int line);

static inline ct_val gradient(ct_val (*body)(ct_val, ct_val), ct_val x, ct_val data) {
    return ct_call(ct_grad(ct_function(body)), x, data);
}
static inline ct_val first(ct_val list) { return ct_nth(list, 0); }
static inline ct_val second(ct_val list) { return ct_nth(list, 1); }

#endif
