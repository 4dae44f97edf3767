#include "support.h"

static ct_val model(ct_dtype dtype) {
    ct_val m = scrambled(random_array(CT_SHAPE(3, 4), -1, 1, dtype));
    return CT_DICT(
        "w", m, "layers",
        CT_LIST(ct_at(m, ":, 1:3"), CT_NONE, ct_zeros(CT_SHAPE(0, 3), dtype), ct_list(0, NULL)),
        "b", random_array(CT_SCALAR, -1, 1, CT_F32), "steps", ct_int(3));
}

FUNCTION(leaf_sum, ct_sum(x, CT_ALL))

TEST(trees_flatten_in_key_order) {
    ct_val tree = model(CT_F32), paths = ct_paths(tree);
    const char *expected[] = {"b", "layers.0", "layers.2", "w"};
    assert_int_equal(ct_len(paths), LENGTH(expected));
    for (int i = 0; i < LENGTH(expected); i++) {
        assert_string_equal(ct_key(paths, i), expected[i]);
        assert_close(ct_nth(ct_flatten(tree), i), ct_get(paths, expected[i]), 0);
    }
    ct_val rebuilt = ct_unflatten(tree, CT_LIST(1, 2, 3, 4));
    assert_elements(ct_nth(ct_get(rebuilt, "layers"), -2), 3);
    assert_int_equal(ct_kind_of(second(ct_get(rebuilt, "layers"))), CT_KIND_NONE);
    assert_close(ct_get(ct_map(ct_function(leaf_sum), tree, CT_NONE), "w"),
                 ct_sum(ct_get(tree, "w"), CT_ALL), 0);
}

TEST(elementwise_ops_map_over_trees) {
    ct_val tree = CT_DICT("a", F32(1, 2), "b", CT_LIST(3.0, CT_NONE, ct_ptr(&state)));
    ct_val result = ct_sub(ct_mul(3, tree), tree);
    assert_close(result, CT_DICT("a", F32(2, 4), "b", CT_LIST(6)), 0);
    assert_type(ct_get(result, "a"), "f32[2]");
    assert_ptr_equal(ct_to_ptr(ct_nth(ct_get(result, "b"), 2)), &state);
    assert_close(ct_mul(tree, CT_DICT("a", 2, "b", 10)), CT_DICT("a", F32(2, 4), "b", CT_LIST(30)),
                 0);
    assert_fails(ct_add(tree, CT_DICT("a", 1, "c", 1)), "ct_add", "lacks the key \"b\"");
    assert_fails(ct_add(tree, CT_DICT("a", 1, "b", CT_LIST(1))), "a list of 1", "a list of 3",
                 "\"b\"");
    assert_fails(ct_add(tree, CT_DICT("a", F32(1, 2, 3), "b", 1)), "[2]", "[3]", "(at \"a\")");
    assert_fails(ct_add(tree, CT_DICT("a", CT_NONE, "b", 1)), "CT_NONE", "(at \"a\")");
}

FUNCTION(smooth_loss, ct_cast(inner_product(ct_tanh(x), ct_tanh(x)), CT_F32))

TEST(transforms_on_a_tree_equal_those_on_its_leaves) {
    const ct_dtype dtypes[] = {CT_F32, CT_F16, CT_BF16};
    ct_fn f = ct_function(smooth_loss);
    for (int i = 0; i < LENGTH(dtypes); i++) {
        ct_val tree = model(dtypes[i]), leaves = ct_flatten(tree),
               by_tree = gradient(smooth_loss, tree, CT_NONE);
        assert_close(by_tree, ct_unflatten(tree, gradient(smooth_loss, leaves, CT_NONE)), 0);
        assert_int_equal(ct_dtype_of(ct_get(by_tree, "w")), dtypes[i]);
        assert_int_equal(ct_to_int(ct_get(by_tree, "steps")), 3);
        assert_close(ct_flatten(second(ct_vjp(f, tree, CT_NONE, 1.5))),
                     second(ct_vjp(f, leaves, CT_NONE, 1.5)), 0);
        assert_close(ct_jvp(f, tree, CT_NONE, ct_ones_like(tree)),
                     ct_jvp(f, leaves, CT_NONE, ct_ones_like(leaves)), 0);
    }
    assert_int_equal(ct_len(gradient(smooth_loss, ct_list(0, NULL), CT_NONE)), 0);
}

FUNCTION(scaled_sum, ct_sum(ct_mul(ct_get(x, "w"), ct_at(ct_get(x, "table"), "0, :2")), CT_ALL))

TEST(frozen_leaves_get_zero_gradients_that_take_no_memory) {
    ct_val table = random_array(CT_SHAPE(1024, 1024), 3, 3, CT_F32);
    ct_val x =
        CT_DICT("w", F32(1, 2), "table", ct_freeze(table), "ids", ct_freeze(I32(1, 16777217)));
    size_t before = ct_stats().live_bytes;
    ct_val g = ct_eval(gradient(scaled_sum, x, CT_NONE));
    assert_in_range(ct_stats().live_bytes - before, 0, 1000);
    assert_elements(ct_get(g, "w"), 3, 3);
    assert_elements(ct_any(ct_get(g, "table"), CT_ALL), 0);
    assert_type(ct_get(g, "ids"), "frozen i32[2]");
    assert_int_equal(ct_is_frozen(ct_get(g, "w")), 0);
    assert_int_equal(ct_is_frozen(ct_get(ct_sub(x, g), "table")), 1);
    assert_string_equal(ct_format(ct_get(ct_sub(x, ct_mul(0.1, g)), "ids")),
                        "frozen i32[2] [1, 16777217]");
    assert_fails(gradient(scaled_sum, ct_thaw(x), CT_NONE), "ct_grad", "i32[2]", "\"ids\"",
                 "ct_freeze");
    assert_fails(gradient(leaf_sum, ct_greater(F32(1), 0), CT_NONE), "bool[1]");
}

FUNCTION(two_outputs, CT_LIST(ct_sin(first(x)), ct_square(first(x))))

TEST(a_mismatched_derivative_names_its_path) {
    ct_fn f = ct_function(two_outputs);
    ct_val v = F32(0.5, 1), x = CT_LIST(v, v), ones = ct_ones_like(v);
    assert_close(second(ct_vjp(f, x, CT_NONE, CT_LIST(ones, ones))),
                 CT_LIST(ct_add(ct_cos(v), ct_mul(2, v)), ct_zeros_like(v)), 1e-6);
    assert_close(first(second(ct_vjp(f, x, CT_NONE, CT_LIST(CT_NONE, ones)))), F32(1, 2), 0);
    assert_fails(ct_vjp(f, x, CT_NONE, CT_LIST(v, F32(1))), "ct_vjp", "cotangent", "f32[1]",
                 "f32[2]", "\"1\"");
    assert_fails(ct_vjp(f, x, CT_NONE, CT_LIST(F64(1, 1), v)), "f64[2]", "\"0\"");
    assert_fails(ct_vjp(f, x, CT_NONE, CT_LIST(v)), "a list of 1");
    assert_fails(ct_jvp(f, x, CT_NONE, CT_LIST(v, ct_cast(v, CT_F16))), "ct_jvp", "tangent",
                 "f16[2]", "\"1\"");
    assert_fails(ct_jvp(f, x, CT_NONE, v), "tangent", "structure");
}

MAIN(SCOPED(trees_flatten_in_key_order), SCOPED(elementwise_ops_map_over_trees),
     SCOPED(transforms_on_a_tree_equal_those_on_its_leaves),
     SCOPED(frozen_leaves_get_zero_gradients_that_take_no_memory),
     SCOPED(a_mismatched_derivative_names_its_path))
