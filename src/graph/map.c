#include "cpu/kernels.h"
#include "graph/primitives.h"

#include <math.h>

static const Primitive map_primitive;

static ScalarOp op_of(const Node *node) { return (ScalarOp)node->parameters[0]; }
static bool is_map(const Node *node, ScalarOp op) {
    return node->primitive == &map_primitive && op_of(node) == op;
}

Node *constant_element(ct_dtype dtype, Element value) {
    return node_new(&(NodeSpec){&constant_primitive, dtype, SCALAR_SHAPE, PARAMETERS(value.i64)});
}

Node *constant(ct_dtype dtype, double value) {
    if (dtype_is(dtype, KIND_HALF))
        return cast(constant(CT_F64, value), dtype);
    return constant_element(dtype, element_from_double(dtype, value));
}

Node *constant_int(ct_dtype dtype, int64_t value) {
    if (dtype_is(dtype, KIND_HALF))
        return constant(dtype, (double)value);
    return constant_element(dtype, element_from_int(dtype, value));
}

Node *zeros(ct_dtype dtype, Shape shape) {
    return broadcast_to(constant_element(dtype, (Element){0}), shape);
}

bool is_uniform(const Node *node, double *value) {
    const Node *source = unbroadcast((Node *)node);
    if (source->primitive != &constant_primitive || dtype_is(node->dtype, KIND_HALF))
        return false;
    *value = element_to_double(node->dtype, (Element){.i64 = source->parameters[0]});
    return true;
}

static Node *fold(ScalarOp op, ct_dtype dtype, Node *const *operands) {
    Element elements[MOST_OPERANDS] = {{0}};
    for (int i = 0; i < scalar_rules[op].arity; i++) {
        if (operands[i]->primitive != &constant_primitive)
            return NULL;
        elements[i].i64 = operands[i]->parameters[0];
    }
    return constant_element(dtype,
                            map_element(op, operands[typed_operand(op)]->dtype, dtype, elements));
}

static Node *simplify_product(ScalarOp op, Node *node, Node *factor) {
    double value;
    if (!is_uniform(factor, &value))
        return NULL;
    if (value == 1)
        return node;
    if (value == -1)
        return unary(OP_NEG, node);
    if (op == OP_CHAIN && isfinite(value))
        return value == 0 ? constant(node->dtype, 0) : binary(OP_MUL, node, factor);
    return NULL;
}

static Node *simplify_power(Node *base, double exponent) {
    return exponent == 0    ? constant(base->dtype, 1)
           : exponent == 1  ? base
           : exponent == 2  ? unary(OP_SQUARE, base)
           : exponent == 3  ? binary(OP_MUL, unary(OP_SQUARE, base), base)
           : exponent == 4  ? unary(OP_SQUARE, unary(OP_SQUARE, base))
           : exponent == -1 ? unary(OP_RECIPROCAL, base)
                            : NULL;
}

/* Only rewrites that hold for infinities and NaN too. NULL if there is none. */
static Node *simplify(ScalarOp op, Node *a, Node *b, Node *c) {
    double value;
    switch (op) {
    case OP_MUL:
    case OP_CHAIN: {
        Node *simpler = simplify_product(op, a, b);
        if (!simpler && op == OP_MUL && a == b && a->dtype != CT_BOOL)
            return unary(OP_SQUARE, a);
        return simpler ? simpler : simplify_product(op, b, a);
    }
    case OP_DIV:
        return is_uniform(b, &value) && value == 1 ? a : NULL;
    case OP_ADD:
        return is_map(b, OP_NEG)   ? binary(OP_SUB, a, b->inputs[0])
               : is_map(a, OP_NEG) ? binary(OP_SUB, b, a->inputs[0])
                                   : NULL;
    case OP_NEG:
    case OP_NOT:
        return is_map(a, op) ? a->inputs[0] : NULL;
    case OP_POW:
        return is_uniform(b, &value) ? simplify_power(a, value) : NULL;
    case OP_WHERE:
        if (is_map(a, OP_NOT))
            return where(a->inputs[0], c, b);
        return is_uniform(a, &value) ? (value != 0 ? b : c) : NULL;
    default:
        return NULL;
    }
}

/* Broadcasts move from the operands to the result, so that the op runs on as few elements as it
 * can. */
static Node *map_to(ScalarOp op, ct_dtype dtype, Node *const *operands) {
    Node *sources[MOST_OPERANDS] = {0};
    Shape shape = SCALAR_SHAPE, computed = SCALAR_SHAPE;
    for (int i = 0; i < scalar_rules[op].arity; i++) {
        sources[i] = unbroadcast(operands[i]);
        shape = shape_broadcast(shape, operands[i]->shape);
        computed = shape_broadcast(computed, sources[i]->shape);
    }
    Node *result = fold(op, dtype, sources);
    if (!result)
        result = simplify(op, sources[0], sources[1], sources[2]);
    if (!result)
        result = node_new(&(NodeSpec){&map_primitive, dtype, computed, scalar_rules[op].arity,
                                      sources, PARAMETERS(op)});
    return broadcast_to(result, shape);
}

Node *cast(Node *node, ct_dtype dtype) {
    return node->dtype == dtype ? node : map_to(OP_CAST, dtype, (Node *[]){node, NULL, NULL});
}

Node *map(ScalarOp op, Node *a, Node *b, Node *c) {
    Node *operands[] = {a, b, c};
    ct_dtype dtype = operands[typed_operand(op)]->dtype;
    if (!dtype_is(dtype, KIND_HALF))
        return map_to(op, op_result(op, dtype), operands);
    for (int i = typed_operand(op); i < scalar_rules[op].arity; i++)
        operands[i] = cast(operands[i], CT_F32);
    return cast(map_to(op, op_result(op, CT_F32), operands), op_result(op, dtype));
}

Node *sum_of(Node *a, Node *b) {
    return a && b ? binary(OP_ADD, unhalved(a), unhalved(b)) : a ? a : b;
}

static void *algebra_apply(void *context, ScalarOp op, void *const *operands) {
    (void)context;
    return map(op, operands[0], operands[1], operands[2]);
}

static void *algebra_literal(void *context, ct_dtype dtype, double value) {
    (void)context;
    return constant(dtype, value);
}

static ct_dtype algebra_dtype(const void *node) { return ((const Node *)node)->dtype; }

static const Algebra algebra = {algebra_apply, algebra_literal, algebra_dtype, NULL};

Node *map_formula(FormulaSlot *slot, const char *text, Node *a, Node *b, Node *c, Node *y) {
    return formula_expand(formula_parsed(slot, text), &algebra, a->dtype, (void *[]){a, b, c, y});
}

/* A diagonal Jacobian is its own transpose, so both directions multiply by the same partial. */
static Node *times_partial(const Node *node, int operand, Node *factor) {
    ScalarOp op = op_of(node);
    const ParsedFormula *formula = partial_formula(op, operand);
    if (!formula)
        return NULL;
    void *inputs[FORMULA_INPUTS] = {[MOST_OPERANDS] = cast((Node *)node, factor->dtype)};
    for (int i = 0; i < node->input_count; i++)
        inputs[i] = i < typed_operand(op) ? node->inputs[i] : cast(node->inputs[i], factor->dtype);
    Node *partial = formula_expand(formula, &algebra, factor->dtype, inputs);
    return partial->dtype == CT_BOOL ? masked(partial, factor) : binary(OP_CHAIN, factor, partial);
}

static Node *map_jvp(Jvp *jvp) {
    const Node *node = jvp->node;
    if (node->dtype == CT_BOOL)
        return NULL;
    if (op_of(node) == OP_CAST)
        return cast(jvp->tangents[0], tangent_dtype(node->dtype));
    if (op_of(node) == OP_WHERE && jvp->tangents[1] && jvp->tangents[2])
        return broadcast_to(where(node->inputs[0], jvp->tangents[1], jvp->tangents[2]),
                            node->shape);
    Node *sum = NULL;
    for (int i = 0; i < node->input_count; i++)
        if (jvp->tangents[i])
            accumulate(&sum, times_partial(node, i, jvp->tangents[i]));
    return sum ? broadcast_to(sum, node->shape) : NULL;
}

static bool is_linear(ScalarOp op, Node **const *sums) {
    if (op == OP_MUL || op == OP_CHAIN)
        return !sums[0] || !sums[1];
    return op == OP_ADD || op == OP_SUB || op == OP_NEG || op == OP_CAST ||
           (op == OP_DIV && !sums[1]) || (op == OP_WHERE && !sums[0]);
}

static void map_transpose(const Node *node, Node *cotangent, Node **const *sums) {
    ScalarOp op = op_of(node);
    if (!is_linear(op, sums) || !dtype_is(node->dtype, KIND_REAL))
        fail_not_linear(scalar_rules[op].name);
    for (int i = 0; i < node->input_count; i++) {
        if (!sums[i])
            continue;
        const Node *input = node->inputs[i];
        Node *term =
            op == OP_CAST ? cast(cotangent, input->dtype) : times_partial(node, i, cotangent);
        accumulate(sums[i], sum_to(term, input->shape));
    }
}

static Node *map_batch(const Batch *batch) {
    const Node *node = batch->node;
    Node *operands[MOST_OPERANDS] = {0};
    for (int i = 0; i < node->input_count; i++) {
        Shape shape = batch->inputs[i]->shape;
        while (batch->batched[i] && shape.rank <= node->shape.rank)
            shape = shape_insert(shape, 1, 1);
        operands[i] = reshape(batch->inputs[i], shape);
    }
    return broadcast_to(map_to(op_of(node), node->dtype, operands),
                        shape_insert(node->shape, 0, batch->size));
}

static const Primitive map_primitive = {.name = "map",
                                        .form = FORM_MAP,
                                        .jvp = map_jvp,
                                        .transpose = map_transpose,
                                        .batch = map_batch};
