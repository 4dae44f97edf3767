#include "support.h"

#include "check/difference.h"

#include <float.h>

static double steep(void *unused UNUSED, double offset) { return sin(1 + 50 * offset); }
static double kinked(void *unused UNUSED, double offset) {
    return exp(offset) + 1e-4 * fabs(offset);
}
static double near_an_edge(void *unused UNUSED, double offset) { return log(1e-3 + offset); }
static double undefined(void *unused UNUSED, double offset) { return sqrt(offset); }

TEST(a_slope_is_found_to_within_its_stated_error) {
    Slope slope = measure_slope(steep, NULL, 0.01, DBL_EPSILON);
    assert_true(!slope.kinked && slope.error < 1e-9 &&
                fabs(slope.slope - 50 * cos(1)) <= slope.error);
    slope = measure_slope(near_an_edge, NULL, 0.01, 8 * DBL_EPSILON);
    assert_true(!slope.kinked && fabs(slope.slope - 1000) < 1e-6);
}

TEST(a_kink_or_an_edge_is_reported) {
    assert_true(measure_slope(kinked, NULL, 0.01, DBL_EPSILON).kinked);
    assert_true(isinf(measure_slope(undefined, NULL, 0.01, DBL_EPSILON).error));
}

MAIN(cmocka_unit_test(a_slope_is_found_to_within_its_stated_error),
     cmocka_unit_test(a_kink_or_an_edge_is_reported))
