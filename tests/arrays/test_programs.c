/* Random programs, with loops and branches, under random stacks of transforms. Each must have the
 * derivatives that finite differences find, and give the same when compiled.
 *
 *     test_programs [FIRST_SEED COUNT] */
#include "support.h"

#include <stdlib.h>

enum { MOST_OPS = 6, MOST_BLOCKS = 64, DEEPEST = 2, MOST_TRANSFORMS = 3, SIDE = 3 };

static int first_seed, seed_count = 150;

/* A smooth function from two SIDE by SIDE matrices to a third. */
typedef struct Block {
    int count;
    struct {
        int op, a, b;
        struct Block *inner[2];
    } steps[MOST_OPS];
} Block;

static Block blocks[MOST_BLOCKS];
static int block_count;

enum {
    PLAIN_OPS = 16,
    SCAN = PLAIN_OPS,
    REVERSE_SCAN,
    COND,
    WHILE,
    CHECKPOINT,
    ROWS,
    CUSTOM,
    OP_COUNT
};

static Block *random_block(int depth) {
    Block *block = &blocks[block_count++];
    block->count = 2 + random_below(depth ? 2 : MOST_OPS - 1);
    for (int i = 0; i < block->count; i++) {
        bool nests = depth < DEEPEST && block_count < 12 && random_below(3 + 2 * depth) == 0;
        block->steps[i].op =
            nests ? PLAIN_OPS + random_below(OP_COUNT - PLAIN_OPS) : random_below(PLAIN_OPS);
        block->steps[i].a = i ? i + 1 : 0;
        block->steps[i].b = random_below(i + 2);
        for (int k = 0; k < 2 && nests; k++)
            block->steps[i].inner[k] = random_block(depth + 1);
    }
    return block;
}

static ct_val plain_op(int op, ct_val a, ct_val b) {
    ct_val dominant = ct_add(ct_mul(0.5, ct_sin(a)), ct_mul(3, ct_eye(SIDE, CT_F64)));
    ct_val results[PLAIN_OPS] = {ct_mul(0.7, ct_add(a, b)),
                                 ct_mul(ct_sin(a), b),
                                 ct_tanh(ct_matmul(a, b)),
                                 ct_sub(ct_transpose(a, CT_ALL), ct_mean(b, CT_KEEP(0))),
                                 ct_softmax(ct_add(a, b), -1),
                                 ct_set(a, ct_cos(ct_at(b, "0, ::-1")), ":, 1"),
                                 ct_concatenate(CT_LIST(ct_at(a, "1:"), ct_at(b, ":1")), 0),
                                 ct_take(a, I32(2, 2, 0), 1),
                                 ct_scatter(a, ct_at(b, ":2"), CT_LIST(I32(1, 1))),
                                 ct_cumprod(ct_cos(a), 1, CT_REVERSE),
                                 ct_solve(dominant, b),
                                 ct_add(ct_mul(0.3, ct_logdet(dominant)), b),
                                 ct_real(ct_exp(ct_complex(ct_sin(a), b))),
                                 ct_layer_norm(a, ct_at(b, "0"), CT_NONE, 0.5),
                                 ct_attention(a, b, a, &(ct_attention_options){.causal = true}),
                                 ct_div(a, ct_add(2, ct_prod(ct_sin(b), CT_KEEP(1))))};
    return results[op];
}

static ct_val run_block(const Block *block, ct_val x, ct_val data);

static void block_body(void *block, ct_val x, ct_val data, ct_val *result) {
    *result = run_block(block, x, data);
}

static void scan_step(void *block, ct_val x, ct_val data, ct_val *result) {
    ct_val carry = run_block(block, first(x), ct_add(data, second(x)));
    *result = CT_LIST(carry, ct_sum(carry, 0));
}

BODY(has_steps_left) { return ct_greater(second(x), 0); }

static void while_step(void *block, ct_val x, ct_val data, ct_val *result) {
    *result = CT_LIST(run_block(block, first(x), data), ct_sub(second(x), 1));
}

static void row_body(void *block, ct_val x, ct_val data, ct_val *result) {
    *result = ct_mean(run_block(block, ct_broadcast_to(x, CT_SHAPE(SIDE, SIDE)), data), 0);
}

static void own_vjp(void *block, ct_val x, ct_val data, ct_val *result) {
    *result = second(ct_vjp(ct_closure(block_body, block), first(x), data, ct_nth(x, 2)));
}

static void own_jvp(void *block, ct_val x, ct_val data, ct_val *result) {
    *result = second(ct_jvp(ct_closure(block_body, block), first(x), data, ct_nth(x, 2)));
}

static ct_val nested_op(int op, Block *const *inner, ct_val a, ct_val b) {
    ct_fn f = ct_closure(block_body, inner[0]);
    ct_val sign = ct_greater(ct_at(b, "0, 1"), 0.123);
    if (op == SCAN || op == REVERSE_SCAN) {
        ct_val items = op == SCAN ? b : ct_concatenate(CT_LIST(b, ct_at(a, "1:")), 0);
        ct_val both = ct_scan(ct_closure(scan_step, inner[0]), a, items, b,
                              op == SCAN ? 0 : CT_REVERSE | CT_LOW_MEMORY);
        return ct_add(first(both), ct_mul(0.2, ct_at(second(both), "-3:")));
    }
    if (op == COND)
        return ct_cond(sign, f, ct_closure(block_body, inner[1]), a, b);
    if (op == WHILE)
        return first(ct_while(ct_function(has_steps_left), ct_closure(while_step, inner[0]),
                              CT_LIST(a, ct_where(sign, 2, 1)), b));
    if (op == CUSTOM)
        f = inner[1]->count % 2 ? ct_custom_vjp(f, ct_closure(own_vjp, inner[0]))
                                : ct_custom_jvp(f, ct_closure(own_jvp, inner[0]));
    return ct_call(op == CHECKPOINT ? ct_checkpoint(f)
                   : op == ROWS     ? ct_vmap(ct_closure(row_body, inner[0]), 1, CT_UNMAPPED)
                                    : f,
                   a, b);
}

static ct_val run_block(const Block *block, ct_val x, ct_val data) {
    ct_val values[MOST_OPS + 2] = {x, data};
    for (int i = 0; i < block->count; i++) {
        int op = block->steps[i].op;
        ct_val a = values[block->steps[i].a], b = values[block->steps[i].b];
        values[i + 2] =
            op < PLAIN_OPS ? plain_op(op, a, b) : nested_op(op, block->steps[i].inner, a, b);
    }
    return values[block->count + 1];
}

enum { FORWARD, REVERSE, MAPPED, CHECKPOINTED, COMPILED, JACOBIAN, PULLBACK, TRANSFORM_COUNT };

/* Each gives another function from two matrices to a third. */
typedef struct {
    int transform;
    ct_fn inner;
} Layer;

static void transformed(void *environment, ct_val x, ct_val data, ct_val *result) {
    const Layer *layer = environment;
    ct_fn f = layer->inner;
    ct_val both;
    switch (layer->transform) {
    case FORWARD:
        both = ct_jvp(f, x, data, ct_cos(data));
        break;
    case REVERSE:
        both = ct_vjp(f, x, data, ct_cos(x));
        break;
    case MAPPED:
        both = ct_split(ct_call(ct_vmap(f, 0, 2), ct_stack(CT_LIST(x, ct_neg(x)), 0),
                                ct_stack(CT_LIST(data, x), 2)),
                        2, 0);
        break;
    case JACOBIAN:
        both = CT_LIST(x, ct_mean(ct_call(ct_jacobian_reverse(f), x, data), CT_AXES(0, 3)));
        break;
    case PULLBACK: {
        ct_fn back = ct_pullback(f, x, data, NULL);
        both = CT_LIST(ct_call(back, x, CT_NONE), ct_call(back, data, CT_NONE));
        break;
    }
    default:
        both = CT_LIST(
            x, ct_call(layer->transform == COMPILED ? ct_compile(f) : ct_checkpoint(f), x, data));
    }
    *result = ct_reshape(ct_add(first(both), second(both)), CT_SHAPE(SIDE, SIDE));
}

static void of_both(void *f, ct_val x, ct_val data UNUSED, ct_val *result) {
    *result = ct_call(*(ct_fn *)f, first(x), second(x));
}

static void check_program(int seed) {
    name_case("seed %d", seed);
    seed_random((uint64_t)seed);
    block_count = 0;
    ct_fn f = ct_closure(block_body, random_block(0));
    Layer layers[MOST_TRANSFORMS];
    bool compiles = seed % 6 == 0;
    for (int i = 0, count = random_below(block_count > 5 ? MOST_TRANSFORMS : MOST_TRANSFORMS + 1);
         i < count; i++) {
        do
            layers[i] = (Layer){random_below(TRANSFORM_COUNT), f};
        while (layers[i].transform == COMPILED && !compiles);
        f = ct_closure(transformed, &layers[i]);
    }
    ct_val x = CT_LIST(scrambled(random_array(CT_SHAPE(SIDE, SIDE), -1, 1, CT_F64)),
                       random_array(CT_SHAPE(SIDE, SIDE), -1, 1, CT_F64));
    ct_fn whole = ct_closure(of_both, &f);
    assert_derivatives(whole, x, CT_NONE);
    if (compiles)
        assert_close(ct_call(ct_compile(whole), x, CT_NONE), ct_call(whole, x, CT_NONE), 1e-11);
}

TEST(random_programs_have_the_right_derivatives) {
    for (int seed = first_seed; seed < first_seed + seed_count; seed++) {
        ct_scope scope = ct_enter();
        check_program(seed);
        assert_int_equal(ct_leave(scope), 0);
    }
    assert_int_equal(ct_stats().compiler_failures, 0);
}

int main(int count, char **arguments) {
    if (count == 3) {
        first_seed = (int)strtol(arguments[1], NULL, 10);
        seed_count = (int)strtol(arguments[2], NULL, 10);
    }
    const struct CMUnitTest tests[] = {SCOPED(random_programs_have_the_right_derivatives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
