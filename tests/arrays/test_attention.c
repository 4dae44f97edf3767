#include "support.h"

static ct_attention_options options;

/* `x` is (q, k, v, sinks). */
BODY(attention) {
    options.sinks = ct_nth(x, 3);
    return ct_attention(first(x), second(x), ct_nth(x, 2), &options);
}

/* The whole matrix of scores, with each group's keys repeated and the sink as one more key. */
BODY(by_definition) {
    ct_val q = first(x), sinks = ct_nth(x, 3);
    int64_t heads = ct_dim(q, 1), queries = ct_dim(q, 2), keys = ct_dim(second(x), 2);
    ct_val group = ct_floor_divide(ct_arange(heads, CT_I64), heads / ct_dim(second(x), 1));
    ct_val scores = ct_div(ct_einsum("bhqd,bhkd->bhqk", CT_LIST(q, ct_take(second(x), group, 1))),
                           sqrt((double)ct_dim(q, 3)));
    ct_val behind = ct_sub(ct_at(ct_add(ct_arange(queries, CT_I64), keys - queries), ":, None"),
                           ct_arange(keys, CT_I64));
    ct_val seen =
        ct_logical_and(ct_logical_or(!options.causal, ct_greater_equal(behind, 0)),
                       ct_logical_or(!options.window, ct_less(ct_abs(behind), options.window)));
    if (ct_kind_of(options.mask) != CT_KIND_NONE)
        seen = ct_logical_and(seen, options.mask);
    ct_val extra =
        ct_kind_of(sinks) == CT_KIND_NONE ? CT_VAL(-INFINITY) : ct_at(sinks, ":, None, None");
    scores =
        ct_concatenate(CT_LIST(ct_where(seen, scores, -INFINITY),
                               ct_broadcast_to(extra, CT_SHAPE(ct_dim(q, 0), heads, queries, 1))),
                       -1);
    return ct_matmul(ct_at(ct_softmax(scores, -1), "..., :-1"), ct_take(ct_nth(x, 2), group, 1));
}

static ct_val operands(int64_t queries, int64_t keys, bool sinks, ct_dtype dtype) {
    return CT_LIST(random_array(CT_SHAPE(2, 4, queries, 4), -1, 1, dtype),
                   random_array(CT_SHAPE(2, 2, keys, 4), -1, 1, dtype),
                   random_array(CT_SHAPE(2, 2, keys, 3), -1, 1, dtype),
                   sinks ? random_array(CT_SHAPE(4), -1, 1, dtype) : CT_NONE);
}

TEST(attention_matches_its_definition) {
    const int64_t lengths[][2] = {{4, 7}, {7, 4}, {300, 333}, {650, 280}};
    for (int i = 0; i < 16 * LENGTH(lengths); i++) {
        int64_t queries = lengths[i / 16][0], keys = lengths[i / 16][1];
        if (queries > 100 && i % 3 != 1)
            continue;
        name_case("%ld queries, %ld keys, options %#x", queries, keys, i % 16);
        ct_scope scope = ct_enter();
        options = (ct_attention_options){.causal = i & 1, .window = i & 2 ? keys / 2 : 0};
        if (i & 4)
            options.mask = ct_greater(
                random_array(i & 8 ? CT_SHAPE(4, queries, keys) : CT_SHAPE(2, 1, 1, keys), 0, 1,
                             CT_F32),
                0.4);
        ct_val x = operands(queries, keys, i & 8, CT_F64),
               seed = random_like(attention(x, CT_NONE));
        assert_close(ct_vjp(ct_function(attention), x, CT_NONE, seed),
                     ct_vjp(ct_function(by_definition), x, CT_NONE, seed), 1e-12);
        assert_int_equal(ct_leave(scope), 0);
    }
}

FUNCTION(loss, ct_sum(ct_square(attention(x, CT_NONE)), CT_ALL))

TEST(blocked_attention_has_second_derivatives) {
    options = (ct_attention_options){.causal = true};
    ct_val x = operands(530, 530, true, CT_F64);
    ct_fn g = ct_grad(ct_function(loss));
    assert_derivatives(ct_function(attention), x, CT_NONE);
    assert_derivatives(g, x, CT_NONE);
    assert_close(ct_call(ct_compile(g), x, CT_NONE), ct_call(g, x, CT_NONE), 1e-12);
}

TEST(what_is_masked_has_no_effect) {
    ct_val x = operands(3, 5, false, CT_F32), visible = ct_less(ct_arange(5, CT_I32), 4);
    ct_val spoilt = CT_LIST(first(x), ct_set(second(x), NAN, ":, :, 4"),
                            ct_set(ct_nth(x, 2), NAN, ":, :, 4"), CT_NONE);
    ct_val masks[] = {visible, ct_where(visible, 0, -INFINITY)};
    ct_fn f = ct_value_and_grad(ct_function(loss));
    for (int i = 0; i < LENGTH(masks); i++) {
        options = (ct_attention_options){.mask = masks[i]};
        assert_close(ct_call(f, spoilt, CT_NONE), ct_call(f, x, CT_NONE), 0);
    }
    options = (ct_attention_options){.causal = true};
    assert_elements(ct_all(ct_isnan(ct_at(attention(spoilt, CT_NONE), ":, :, 2")), CT_ALL), 1);
    assert_close(ct_at(attention(spoilt, CT_NONE), ":, :, :2"),
                 ct_at(attention(x, CT_NONE), ":, :, :2"), 0);
    options = (ct_attention_options){.mask = ct_from_bool(false)};
    assert_close(ct_call(f, x, CT_NONE), CT_LIST(0, ct_zeros_like(x)), 0);
}

static double peak_bytes(int64_t length) {
    ct_scope scope = ct_enter();
    ct_val v = random_array(CT_SHAPE(length, 8), -1, 1, CT_F32);
    ct_trim();
    size_t before = ct_stats().live_bytes;
    ct_eval(gradient(loss, CT_LIST(v, v, v, CT_NONE), CT_NONE));
    assert_int_equal(ct_leave(scope), 0);
    return (double)(ct_stats().peak_bytes - before);
}

TEST(memory_is_linear_in_the_length) {
    options = (ct_attention_options){.causal = true};
    double longer = peak_bytes(8192);
    assert_true(longer < 5 * peak_bytes(2048));
    assert_true(longer < 8192.0 * 8192 * sizeof(float) / 8);
}

MAIN(SCOPED(attention_matches_its_definition), SCOPED(blocked_attention_has_second_derivatives),
     SCOPED(what_is_masked_has_no_effect), SCOPED(memory_is_linear_in_the_length))
