/* Every op of cotan.h, in every floating dtype, with every subset of its inputs active, under every
 * transform. In f64 and c128 the derivatives must match finite differences; narrower dtypes must
 * match those; and compiled code must match it all.
 *
 *     test_ops [SHARD COUNT | NAME] */
#include "op_cases.h"
#include "support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const OpCase *current;
static int shard, shard_count = 1;
static const char *only;

BODY(apply_op) {
    if (current->body)
        return current->body(x, data);
    char symbol[64];
    snprintf(symbol, sizeof symbol, "ct_%.*s", (int)strcspn(current->name, " "), current->name);
    union {
        void *address;
        ct_val (*unary)(ct_val);
        ct_val (*binary)(ct_val, ct_val);
    } op = {dlsym(RTLD_DEFAULT, symbol)};
    return ct_len(x) == 1 ? op.unary(first(x)) : op.binary(first(x), second(x));
}

/* Distinct values that bf16 holds exactly, and none a multiple of 1/2, where many ops have kinks.
 */
static ct_val distinct_values(int64_t count, double low, double high) {
    ct_val places =
        ct_cast(ct_random_permutation(ct_random_key((uint64_t)random_below(1000)), count), CT_F64);
    ct_val values = ct_add(low, ct_mul(ct_add(places, 0.37), (high - low) / (double)count));
    values = ct_cast(ct_cast(values, CT_BF16), CT_F64);
    return ct_where(ct_equal(ct_fmod(values, 0.5), 0), ct_add(values, 1.0 / 64), values);
}

static ct_val make_inputs(bool complex) {
    ct_shape shapes[MOST_INPUTS];
    int count = 0;
    int64_t total = 0;
    for (char *next = (char *)current->shapes; *next; next += *next == ' ') {
        ct_shape *shape = &shapes[count++];
        for (*shape = CT_SCALAR, next += *next == '.'; *next && *next != ' '; next += *next == 'x')
            shape->dims[shape->rank++] = strtol(next, &next, 10);
        total += ct_size(ct_zeros(*shape, CT_F64));
    }
    bool ranged = current->low != current->high;
    ct_val values = distinct_values(total, ranged ? current->low : -2, ranged ? current->high : 2),
           inputs[MOST_INPUTS];
    if (complex)
        values = ct_complex(values, distinct_values(total, -0.8, 0.8));
    for (int i = 0; i < count; i++) {
        long size = ct_size(ct_zeros(shapes[i], CT_F64));
        inputs[i] = ct_reshape(ct_at(values, ":%ld", size), shapes[i]);
        values = ct_at(values, "%ld:", size);
    }
    return ct_eval(ct_list((size_t)count, inputs));
}

/* Each input is a strided view, whose layout the op's kernels must follow. */
static ct_val arranged(ct_val inputs, ct_dtype dtype, int active) {
    ct_val items[MOST_INPUTS];
    for (int i = 0; i < ct_len(inputs); i++) {
        ct_val input = scrambled(ct_cast(ct_nth(inputs, i), dtype));
        items[i] = active >> i & 1 ? input : ct_freeze(input);
    }
    return ct_list((size_t)ct_len(inputs), items);
}

static ct_val like(ct_val pattern, ct_val values) {
    ct_val patterns = ct_flatten(pattern), items[16];
    for (int i = 0; i < ct_len(patterns); i++) {
        ct_dtype dtype = ct_dtype_of(ct_nth(patterns, i));
        items[i] = ct_cast(ct_nth(ct_flatten(values), i), dtype < CT_F16 ? CT_F64 : dtype);
    }
    return ct_unflatten(pattern, ct_list((size_t)ct_len(patterns), items));
}

/* `data` is the cotangent. */
BODY(pulled_back) {
    ct_fn op = ct_function(apply_op);
    return second(ct_vjp(op, x, CT_NONE, like(ct_call(op, x, CT_NONE), data)));
}

BODY(value_and_pulled_back) { return CT_LIST(apply_op(x, CT_NONE), pulled_back(x, data)); }
BODY(with_reversed) { return ct_stack(CT_LIST(x, ct_flip(x, CT_ALL)), -1); }
BODY(reversed) { return ct_flip(x, CT_ALL); }
BODY(stacked) { return ct_stack(CT_LIST(x, x), 0); }

/* Maps only the active inputs, so that the batch rules see each mixture too. */
static ct_val on_active(ct_val (*body)(ct_val, ct_val), ct_val x, ct_val *axes) {
    ct_val items[MOST_INPUTS], axis_items[MOST_INPUTS];
    for (int i = 0; i < ct_len(x); i++) {
        bool frozen = ct_is_frozen(ct_nth(x, i));
        items[i] = frozen ? ct_nth(x, i) : body(ct_nth(x, i), CT_NONE);
        axis_items[i] = frozen ? CT_NONE : ct_int(-1);
    }
    *axes = ct_list((size_t)ct_len(x), axis_items);
    return ct_list((size_t)ct_len(x), items);
}

/* `data` is (tangent, cotangent). */
BODY(under_transforms) {
    ct_val tangent = like(x, first(data)), cotangent = second(data), axes;
    ct_val batch = on_active(with_reversed, x, &axes);
    ct_fn back = ct_function(pulled_back);
    return CT_DICT("jvp", ct_jvp(ct_function(apply_op), x, CT_NONE, tangent),
                   "forward over reverse", ct_jvp(back, x, cotangent, tangent),
                   "reverse over reverse", ct_vjp(back, x, cotangent, tangent), "vmap",
                   ct_call(ct_vmap_axes(ct_function(value_and_pulled_back), axes, CT_NONE, 0),
                           batch, cotangent));
}

static double tolerance_of(ct_dtype dtype) {
    return dtype == CT_BF16                     ? 0.1
           : dtype == CT_F16                    ? 0.015
           : dtype == CT_F32 || dtype == CT_C64 ? 2e-5
                                                : 1e-12;
}

static void check_widest(ct_val x, ct_val seeds, ct_val results) {
    assert_derivatives(ct_function(apply_op), x, CT_NONE);
    assert_derivatives(ct_function(pulled_back), x, second(seeds));
    assert_close(ct_get(results, "reverse over reverse"), ct_get(results, "forward over reverse"),
                 1e-12);
    ct_val axes, members[] = {x, on_active(reversed, x, &axes)};
    for (int i = 0; i < 2; i++) {
        ct_val alone =
            ct_map(ct_function(stacked), value_and_pulled_back(members[i], second(seeds)), CT_NONE);
        ct_val batches = ct_flatten(ct_get(results, "vmap"));
        for (int k = 0; k < ct_len(batches); k++)
            assert_close(ct_at(ct_nth(batches, k), "%d", i),
                         ct_at(ct_nth(ct_flatten(alone), k), "%d", i), 1e-12);
    }
}

/* `x` and `data` are lists of arguments for under_transforms. */
BODY(all_under_transforms) {
    ct_val results[64];
    for (int i = 0; i < ct_len(x); i++)
        results[i] = under_transforms(ct_nth(x, i), data);
    return ct_list((size_t)ct_len(x), results);
}

static void check_family(const ct_dtype *dtypes, int dtype_count) {
    ct_val inputs = make_inputs(dtypes[0] == CT_C128), arguments[64], lazy[64];
    ct_val seeds = CT_LIST(random_like(inputs), random_like(apply_op(inputs, CT_NONE)));
    int count = 0;
    for (int active = 1; active < 1 << ct_len(inputs); active++) {
        for (int d = 0; d < dtype_count; d++, count++) {
            name_case("%s, dtype %d, active inputs %#x", current->name, dtypes[d], active);
            arguments[count] = arranged(inputs, dtypes[d], active);
            lazy[count] = ct_eval(under_transforms(arguments[count], seeds));
            if (d == 0)
                check_widest(arguments[count], seeds, lazy[count]);
            else
                assert_close(lazy[count], lazy[count - d], tolerance_of(dtypes[d]));
        }
    }
    ct_val compiled = ct_call(ct_compile(ct_function(all_under_transforms)),
                              ct_list((size_t)count, arguments), seeds);
    for (int i = 0; i < count; i++) {
        name_case("%s, compiled, dtype %d", current->name, dtypes[i % dtype_count]);
        assert_close(ct_nth(compiled, i), lazy[i], tolerance_of(dtypes[i % dtype_count]));
    }
}

TEST(each_op_holds_under_each_transform) {
    for (int i = shard; i < op_case_count; i += shard_count) {
        current = &op_cases[i];
        if (only && strcmp(only, current->name) != 0)
            continue;
        ct_scope scope = ct_enter();
        seed_random((uint64_t)i);
        check_family((ct_dtype[]){CT_F64, CT_F32, CT_F16, CT_BF16}, 4);
        if (current->complex)
            check_family((ct_dtype[]){CT_C128, CT_C64}, 2);
        assert_int_equal(ct_leave(scope), 0);
    }
    assert_int_equal(ct_stats().compiler_failures, 0);
}

static bool has_case(const char *name) {
    for (int i = 0; i < op_case_count; i++)
        if (strcspn(op_cases[i].name, " ") == strlen(name) &&
            strncmp(op_cases[i].name, name, strlen(name)) == 0)
            return true;
    return false;
}

TEST(each_op_in_the_header_has_a_case) {
    FILE *header = fopen(HEADER, "r");
    assert_non_null(header);
    char line[200], name[64], missing[64] = "";
    int count = 0;
    for (bool among_ops = false; fgets(line, sizeof line, header);) {
        if (strncmp(line, "/* ---- ", 8) == 0)
            among_ops = strncmp(line + 8, "Ops ", 4) == 0;
        if (!among_ops || sscanf(line, "CT_API ct_val ct_%63[a-z_0-9]", name) != 1)
            continue;
        count++;
        if (!has_case(name))
            memcpy(missing, name, sizeof name);
    }
    fclose(header);
    assert_string_equal(missing, "");
    assert_true(count > 100);
}

int main(int count, char **arguments) {
    if (count == 3) {
        shard = (int)strtol(arguments[1], NULL, 10);
        shard_count = (int)strtol(arguments[2], NULL, 10);
    }
    only = count == 2 ? arguments[1] : NULL;
    const struct CMUnitTest tests[] = {SCOPED(each_op_in_the_header_has_a_case),
                                       SCOPED(each_op_holds_under_each_transform)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
