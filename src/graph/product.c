#include "graph/primitives.h"

enum { LARGEST_ELEMENTWISE_PRODUCT = 64 };

static const Primitive product_primitive;

static Shape batch_of(const Node *node) { return shape_part(node->shape, 0, node->shape.rank - 2); }
static Shape matrix_of(const Node *node) {
    return shape_part(node->shape, node->shape.rank - 2, node->shape.rank);
}

static Node *sum_of_products(Node *a, Node *b) {
    Node *products =
        binary(OP_MUL, insert_axis(a, a->shape.rank), insert_axis(b, b->shape.rank - 2));
    AxisSet inner = only_axis(products->shape.rank - 2);
    return remove_axes(reduce(OP_ADD, products, inner), inner);
}

Node *matmul(Node *a, Node *b) {
    ct_dtype dtype = a->dtype;
    if (dtype_is(dtype, KIND_HALF))
        return cast(matmul(cast(a, CT_F32), cast(b, CT_F32)), dtype);
    int64_t m = node_dim(a, -2), k = node_dim(a, -1), n = node_dim(b, -1);
    Shape batch = shape_broadcast(batch_of(a), batch_of(b)), shape = shape_join(batch, SHAPE(m, n));
    if (k == 0 || shape_size(shape) == 0)
        return zeros(dtype, shape);
    if (k == 1)
        return binary(OP_MUL, a, b);
    /* One matrix for the whole batch makes one large product, and so does its gradient. */
    if (batch.rank > 0 && b->size == k * n)
        return reshape(matmul(reshape(a, SHAPE(a->size / k, k)), reshape(b, matrix_of(b))), shape);
    if (batch.rank > 0 && a->size == m * k && (n == 1 || 2 * n <= MIN(m, k)))
        return reshape(transposed(matmul(transposed(b), transposed(a))), shape);
    /* Loops that fuse and vectorise across the batch beat a call for each tiny matrix. */
    if (!dtype_is(dtype, KIND_FLOAT) ||
        (batch.rank > 0 && (m * n == 1 || m * n <= LARGEST_ELEMENTWISE_PRODUCT / k)))
        return sum_of_products(a, b);
    return node_new(&(NodeSpec){&product_primitive, dtype, shape,
                                INPUTS(broadcast_to(a, shape_join(batch, matrix_of(a))),
                                       broadcast_to(b, shape_join(batch, matrix_of(b))))});
}

static Node *product_jvp(Jvp *jvp) {
    Node *const *inputs = jvp->node->inputs, *const *tangents = jvp->tangents;
    return sum_of(tangents[0] ? matmul(tangents[0], inputs[1]) : NULL,
                  tangents[1] ? matmul(inputs[0], tangents[1]) : NULL);
}

/* The gradient of a transposed matrix is made transposed, and so lies as the matrix does. */
static Node *product_like(const Node *operand, Node *a, Node *b) {
    return is_transposed(operand) ? transposed(matmul(transposed(b), transposed(a))) : matmul(a, b);
}

static void product_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    Node *a = node->inputs[0], *b = node->inputs[1];
    if (sums[0] && sums[1])
        fail_not_linear("a product with itself");
    if (sums[0])
        accumulate(sums[0], product_like(a, cotangent, transposed(b)));
    else
        accumulate(sums[1], product_like(b, transposed(a), cotangent));
}

static Node *product_batch(const Batch *batch) {
    return matmul(batch->inputs[0], batch->inputs[1]);
}

static const Primitive product_primitive = {.name = "product",
                                            .form = FORM_PRODUCT,
                                            .jvp = product_jvp,
                                            .transpose = product_transpose,
                                            .batch = product_batch};
