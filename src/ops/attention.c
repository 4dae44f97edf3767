/* Attention, from ordinary ops on one block of queries at a time. The blocks are steps of a scan
 * that recomputes, so no derivative of any order keeps more than one block's scores. */
#include "control/control.h"
#include "ops/reductions.h"

#include <math.h>

enum {
    BLOCK_QUERIES = 128,
    /* Up to here the scores are few enough to keep, which spares computing them twice. */
    MOST_UNSCANNED_QUERIES = 512,
    /* Runs of blocks, each with just the keys that it can see. Each is compiled on its own. */
    MOST_SEGMENTS = 4
};

typedef struct {
    Node *q, *k, *v; /* [..., heads or groups, length, depth], with the same leading axes */
    Node *mask;      /* of the same rank; or NULL */
    Node *sinks;     /* [heads, 1, 1]; or NULL */
    Node *flaws;     /* if any key is hidden: [..., heads, 1, keys], NaN or 0 */
    double scale;
    bool causal;
    int64_t window;
} Attention;

static int rows_axis(const Node *node) { return node->shape.rank - 2; }
static Shape leading(const Node *node, int omitted) {
    return shape_part(node->shape, 0, node->shape.rank - omitted);
}

/* The heads of a group become further rows of one product. */
static Node *by_groups(Node *per_head, Node *per_group) {
    int64_t groups = node_dim(per_group, -3),
            rows = node_dim(per_head, -3) / groups * node_dim(per_head, -2);
    Node *product =
        matmul(reshape(per_head, shape_join(leading(per_head, 3),
                                            SHAPE(groups, rows, node_dim(per_head, -1)))),
               per_group);
    return reshape(product, shape_join(leading(per_head, 1), SHAPE(node_dim(per_group, -1))));
}

static Node *attended(Node *mask) {
    return mask->dtype == CT_BOOL ? mask : with_number(OP_NOT_EQUAL, mask, -INFINITY);
}

static Node *both(Node *a, Node *b) { return a ? binary(OP_AND, a, b) : b; }

/* `places` has each query's position among the keys, as a column. */
static Node *attend(const Attention *block, Node *places) {
    Node *scores = by_groups(with_number(OP_MUL, block->q, block->scale), transposed(block->k));
    Node *keys = cast(iota(node_dim(block->k, -2)), places->dtype), *seen = NULL;
    if (block->causal)
        seen = binary(OP_LESS_EQUAL, keys, places);
    if (block->window)
        seen = both(seen, with_number(OP_LESS, unary(OP_ABS, binary(OP_SUB, places, keys)),
                                      (double)block->window));
    if (block->mask)
        seen = both(seen, attended(block->mask));
    if (block->mask && block->mask->dtype != CT_BOOL)
        scores = binary(OP_ADD, scores, block->mask);
    if (seen)
        scores =
            where(seen, binary(OP_ADD, scores, block->flaws), constant(scores->dtype, -INFINITY));

    Exponentials made = exponentials(scores, only_axis(scores->shape.rank - 1), block->sinks);
    return binary(OP_MUL, by_groups(made.weights, block->v),
                  unary(OP_RECIPROCAL, total_or_one(made.total)));
}

/* From [..., blocks * rows, n] to [blocks, ..., rows, n]. */
static Node *in_blocks(Node *node, int64_t blocks) {
    Shape split = shape_join(leading(node, 2),
                             SHAPE(blocks, node_dim(node, -2) / blocks, node_dim(node, -1)));
    return move_axis(reshape(node, split), rows_axis(node), 0);
}

static Node *attend_segment(const Attention *whole, int64_t first, int64_t count, int64_t blocks) {
    int64_t keys = node_dim(whole->k, -2), place = first + keys - node_dim(whole->q, -2);
    int64_t begin = whole->window ? place - whole->window + 1 : 0;
    int64_t end = whole->causal   ? place + count
                  : whole->window ? place + count + whole->window - 1
                                  : keys;
    begin = MAX(0, MIN(begin, keys)), end = MAX(begin, MIN(end, keys));
    int axis = rows_axis(whole->q);
    Attention part = *whole;
    part.q = slice(whole->q, axis, first, count, 1);
    part.k = slice(whole->k, axis, begin, end - begin, 1);
    part.v = slice(whole->v, axis, begin, end - begin, 1);
    part.flaws = whole->flaws ? slice(whole->flaws, axis + 1, begin, end - begin, 1) : NULL;
    bool mask_has_rows = part.mask && node_dim(part.mask, -2) > 1;
    if (part.mask && node_dim(part.mask, -1) > 1)
        part.mask = slice(part.mask, axis + 1, begin, end - begin, 1);
    if (mask_has_rows)
        part.mask = slice(part.mask, axis, first, count, 1);
    ct_dtype index = MAX(keys, node_dim(whole->q, -2)) < 1 << 29 ? CT_I32 : CT_I64;
    Node *places = insert_axis(
        binary(OP_ADD, cast(iota(count), index), constant_int(index, place - begin)), 1);
    if (blocks == 0)
        return attend(&part, places);

    Node *stacks[] = {in_blocks(part.q, blocks), in_blocks(places, blocks),
                      mask_has_rows ? in_blocks(part.mask, blocks) : NULL};
    Body body = body_begin();
    part.q = body_item(&body, stacks[0]);
    places = body_item(&body, stacks[1]);
    part.mask = mask_has_rows ? body_item(&body, stacks[2]) : part.mask;
    PUSH(body.outputs, attend(&part, places));
    Node *stacked = scan_end(&body, blocks, SCAN_SAVE_SMALL)[0];
    return reshape(move_axis(stacked, 0, axis),
                   shape_join(leading(whole->q, 2), SHAPE(count, node_dim(whole->v, -1))));
}

static Node *attend_in_segments(Attention *whole) {
    int64_t queries = node_dim(whole->q, -2), blocks = queries / BLOCK_QUERIES;
    if (queries <= BLOCK_QUERIES)
        return attend_segment(whole, 0, queries, 0);
    /* With each head's rows together, all the work on a head can happen in one visit to the cache.
     */
    whole->q = row_major(whole->q), whole->k = row_major(whole->k), whole->v = row_major(whole->v);
    bool scans = queries > MOST_UNSCANNED_QUERIES;
    int64_t each = DIVIDE_UP(blocks, whole->causal || whole->window ? MOST_SEGMENTS : 1);
    if (whole->window)
        each = MIN(each, DIVIDE_UP(whole->window, BLOCK_QUERIES));
    NodeList parts = {0};
    for (int64_t block = 0; block < blocks; block += each) {
        int64_t count = MIN(each, blocks - block);
        PUSH(parts, attend_segment(whole, block * BLOCK_QUERIES, count * BLOCK_QUERIES,
                                   scans ? count : 0));
    }
    if (queries % BLOCK_QUERIES)
        PUSH(parts, attend_segment(whole, blocks * BLOCK_QUERIES, queries % BLOCK_QUERIES, 0));
    return concatenate(parts.items, parts.count, rows_axis(whole->q));
}

/* A hidden key or value may hold anything, and 0 times NaN would spread it. So what is not finite
 * becomes 0, and spoils only the scores of the queries that do see it. */
static void set_flaws_aside(Attention *attention) {
    Node *flaws = NULL, **both_of[] = {&attention->k, &attention->v};
    AxisSet depth = only_axis(attention->k->shape.rank - 1);
    for (int i = 0; i < 2; i++) {
        Node *x = *both_of[i];
        accumulate(&flaws, reduce(OP_ADD, with_number(OP_MUL, stop_gradient(x), 0), depth));
        *both_of[i] = masked(unary(OP_ISFINITE, x), x);
    }
    Shape batch = leading(flaws, 3);
    int64_t groups = node_dim(flaws, -3), heads = node_dim(attention->q, -3),
            keys = node_dim(flaws, -2);
    flaws = broadcast_to(transposed(flaws), shape_join(batch, SHAPE(groups, heads / groups, keys)));
    attention->flaws = reshape(flaws, shape_join(batch, SHAPE(heads, 1, keys)));
}

static void set_mask(Attention *attention, const Value *given) {
    Node *mask = real_of(given);
    Shape scores = shape_join(leading(attention->q, 1), SHAPE(node_dim(attention->k, -2)));
    if (!dtype_is(mask->dtype, KIND_BOOL | KIND_REAL) || !shape_broadcasts_to(mask->shape, scores))
        fail("the mask is %s; it must be bool or floating, and broadcast to %s", value_text(given),
             shape_text(scores));
    mask = unbroadcast(mask);
    while (mask->shape.rank < scores.rank)
        mask = insert_axis(mask, 0);
    attention->mask = mask->dtype == CT_BOOL ? mask : cast(mask, attention->q->dtype);
}

static void set_operands(Attention *attention, Value *const *operands, ct_dtype dtype) {
    Node *nodes[3];
    Shape batch = SCALAR_SHAPE;
    for (int i = 0; i < 3; i++) {
        nodes[i] = cast(real_of(operands[i]), dtype);
        require_rank(nodes[i], 2, i == 0 ? "q" : i == 1 ? "k" : "v");
        nodes[i] = nodes[i]->shape.rank == 2 ? insert_axis(nodes[i], 0) : nodes[i];
        batch = shape_broadcast(batch, leading(nodes[i], 3));
    }
    int64_t groups = node_dim(nodes[1], -3);
    if (node_dim(nodes[0], -1) != node_dim(nodes[1], -1) ||
        node_dim(nodes[1], -2) != node_dim(nodes[2], -2) || groups != node_dim(nodes[2], -3) ||
        groups == 0 || node_dim(nodes[0], -3) % groups)
        fail("got q of %s, k of %s and v of %s; q and k need one depth, and k and v one length and "
             "a number of heads that divides that of q",
             value_text(operands[0]), value_text(operands[1]), value_text(operands[2]));
    for (int i = 0; i < 3; i++) {
        Shape own = nodes[i]->shape;
        nodes[i] =
            broadcast_to(nodes[i], shape_join(batch, shape_part(own, own.rank - 3, own.rank)));
    }
    attention->q = nodes[0], attention->k = nodes[1], attention->v = nodes[2];
}

static Node *attention(Value *const *operands, const ct_attention_options *options) {
    ct_dtype dtype = inexact_dtype(common_dtype(3, operands));
    Attention whole = {.causal = options->causal};
    set_operands(&whole, operands, part_dtype(working_dtype(dtype)));
    if (options->window < 0)
        fail("the window is %" PRId64 "; it must be positive, or 0 for none", options->window);
    whole.window =
        options->window >= MAX(node_dim(whole.q, -2), node_dim(whole.k, -2)) ? 0 : options->window;
    whole.scale =
        options->scale != 0 ? options->scale : 1 / sqrt((double)MAX(node_dim(whole.q, -1), 1));
    const Value *mask = value_of(options->mask), *sinks = value_of(options->sinks);
    if (mask)
        set_mask(&whole, mask);
    if (mask || whole.causal || whole.window)
        set_flaws_aside(&whole);
    if (sinks) {
        int64_t heads = node_dim(whole.q, -3);
        real_of(sinks);
        whole.sinks =
            reshape(operand_fitted(sinks, whole.q->dtype, SHAPE(heads)).real, SHAPE(heads, 1, 1));
    }
    Node *result = cast(attend_in_segments(&whole), dtype);
    bool has_heads = false;
    for (int i = 0; i < 3; i++)
        has_heads |= real_of(operands[i])->shape.rank > 2;
    return has_heads ? result : remove_axes(result, only_axis(0));
}

ct_val ct_attention(ct_val q, ct_val k, ct_val v, const ct_attention_options *options) {
    static const ct_attention_options defaults;
    RETURN_VALUE(attention((Value *[]){value_of(q), value_of(k), value_of(v)},
                           options ? options : &defaults));
}
