#include "ops/arguments.h"

#include <math.h>

static Node *make_key(uint64_t seed) {
    Node *key = node_allocate(CT_U32, SHAPE(2));
    ((uint32_t *)key->data)[0] = (uint32_t)seed;
    ((uint32_t *)key->data)[1] = (uint32_t)(seed >> 32);
    return key;
}

ct_val ct_random_key(uint64_t seed) { RETURN_VALUE(make_key(seed)); }

static Node *checked_key(ct_val handle) {
    const Value *value = value_of(handle);
    if (!is_array(value) || array_dtype(array_of(value)) != CT_U32 ||
        !shape_equal(real_of(value)->shape, SHAPE(2)))
        fail("the key is %s, not u32[2]; make one with ct_random_key or ct_random_split",
             value_text(value));
    return real_of(value);
}

static Node *words(RandomPurpose purpose, Node *key, int stream, int64_t count) {
    return random_words(purpose, key, constant(CT_U64, stream), count);
}

static Value *split_key(Node *key, int count) {
    if (count < 0 || count > MOST_LEAVES)
        fail("got a count of %d; ask for 0 to %d keys", count, MOST_LEAVES);
    Node *all = words(RANDOM_SPLIT, key, 0, 2 * (int64_t)count);
    Value **keys = SCRATCH(Value *, count);
    for (int i = 0; i < count; i++)
        keys[i] = node_value(slice(all, 0, 2 * (int64_t)i, 2, 1));
    return tree_new(NULL, count, keys);
}

ct_val ct_random_split(ct_val key, int count) { RETURN_VALUE(split_key(checked_key(key), count)); }

static Node *fold_key(Node *key, Node *integer) {
    if (!dtype_is(integer->dtype, KIND_INTEGER) || integer->shape.rank != 0)
        fail("got %s to fold in; pass one integer", node_text(integer));
    return random_words(RANDOM_FOLD, key, cast(integer, CT_U64), 2);
}

ct_val ct_random_fold(ct_val key, ct_val integer) {
    RETURN_VALUE(fold_key(checked_key(key), real_at(integer)));
}

/* Uniform over the integers of `count` bits. Each half of a wide one has a stream of its own. */
static Node *random_bits(Node *key, int stream, Shape shape, int count) {
    Node *low = reshape(words(RANDOM_BITS, key, 2 * stream, shape_size(shape)), shape);
    if (count <= 32)
        return with_number(OP_RIGHT_SHIFT, low, 32 - count);
    Node *high = cast(reshape(words(RANDOM_BITS, key, 2 * stream + 1, low->size), shape), CT_U64);
    Node *both = binary(OP_OR, with_number(OP_LEFT_SHIFT, high, 32), cast(low, CT_U64));
    return with_number(OP_RIGHT_SHIFT, both, 64 - count);
}

static ct_dtype checked_real_dtype(ct_dtype dtype) {
    if (!dtype_is(checked_dtype(dtype), KIND_REAL))
        fail("got the dtype %s; use a real floating one, or ct_random_integers", dtype_name(dtype));
    return dtype;
}

/* With as many bits as the dtype holds exactly, so that no value rounds up to 1. */
static Node *uniform(Node *key, int stream, Shape shape, ct_dtype dtype) {
    int digits = dtype == CT_F64 ? 53 : dtype == CT_F32 ? 24 : dtype == CT_F16 ? 11 : 8;
    Node *bits = cast(random_bits(key, stream, shape, digits), digits > 32 ? CT_I64 : CT_I32);
    return cast(with_number(OP_MUL, cast(bits, working_dtype(dtype)), ldexp(1, -digits)), dtype);
}

ct_val ct_random_uniform(ct_val key, ct_shape shape, ct_dtype dtype) {
    RETURN_VALUE(uniform(checked_key(key), 0, checked_shape(&shape), checked_real_dtype(dtype)));
}

/* Box and Muller. */
static Node *normal(Node *key, Shape shape, ct_dtype dtype) {
    static FormulaSlot slot;
    ct_dtype working = working_dtype(dtype);
    return cast(map_formula(&slot, "sqrt(-2 * log(1 - a)) * cos(6.283185307179586 * b)",
                            uniform(key, 0, shape, working), uniform(key, 1, shape, working), NULL,
                            NULL),
                dtype);
}

ct_val ct_random_normal(ct_val key, ct_shape shape, ct_dtype dtype) {
    RETURN_VALUE(normal(checked_key(key), checked_shape(&shape), checked_real_dtype(dtype)));
}

static Node *bernoulli(Node *key, const Value *probability, Shape shape) {
    double known;
    if (is_uniform(real_of(probability), &known) && !(known >= 0 && known <= 1))
        fail("got the probability %g; it must be from 0 to 1", known);
    ct_dtype dtype =
        !is_number(probability) && real_of(probability)->dtype == CT_F64 ? CT_F64 : CT_F32;
    return binary(OP_LESS, uniform(key, 0, shape, dtype),
                  operand_fitted(probability, dtype, shape).real);
}

ct_val ct_random_bernoulli(ct_val key, ct_val probability, ct_shape shape) {
    RETURN_VALUE(bernoulli(checked_key(key), value_of(probability), checked_shape(&shape)));
}

static Node *integers(Node *key, int64_t low, int64_t high, Shape shape) {
    uint64_t span = (uint64_t)high - (uint64_t)low;
    /* The remainder of 64 random bits is uniform to within span / 2^64. */
    if (low >= high || span > UINT64_C(1) << 48)
        fail("got the range [%" PRId64 ", %" PRId64 "); it must hold from 1 to 2^48 integers", low,
             high);
    Node *offsets = binary(OP_REMAINDER, random_bits(key, 0, shape, 64),
                           constant_element(CT_U64, (Element){span}));
    return binary(OP_ADD, cast(offsets, CT_I64), constant_int(CT_I64, low));
}

ct_val ct_random_integers(ct_val key, int64_t low, int64_t high, ct_shape shape) {
    RETURN_VALUE(integers(checked_key(key), low, high, checked_shape(&shape)));
}

ct_val ct_random_permutation(ct_val key, int64_t count) {
    RETURN_VALUE(words(RANDOM_ORDER, checked_key(key), 0, count));
}
