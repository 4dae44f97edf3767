/* Einstein sums, as a series of matrix products, the cheapest first. */
#include "ops/arguments.h"
#include "ops/complex.h"

#include <string.h>

/* Labels 0 to CT_MAX_RANK - 1 are the axes of an ellipsis, aligned at its end; a letter is itself.
 */
enum { LABELS = 128, MOST_TERMS = 64 };

typedef struct {
    int count;
    char labels[2 * CT_MAX_RANK];
} Labels;

/* Each label at most once, and none of length 1. */
typedef struct {
    Labels labels;
    Array array;
} Term;

typedef struct {
    const char *text;
    int64_t lengths[LABELS];
    int uses[LABELS]; /* by the terms that are left, and by the output */
    Term terms[MOST_TERMS];
    int term_count;
} Einsum;

static _Noreturn void reject(const Einsum *einsum, const char *problem) {
    fail("the subscripts \"%.200s\" %s", einsum->text, problem);
}

static int position_of(const Labels *labels, int label) {
    const char *found = memchr(labels->labels, label, (size_t)labels->count);
    return found ? (int)(found - labels->labels) : -1;
}

static void add_label(const Einsum *einsum, Labels *labels, int label) {
    if (labels->count == COUNT_OF(labels->labels))
        reject(einsum,
               format_text("need more than %d axes; contract in several steps", CT_MAX_RANK));
    labels->labels[labels->count++] = (char)label;
}

/* An ellipsis takes `spare` axes, less the letters if `of_rank`. */
static Labels parse_labels(const Einsum *einsum, const char *text, size_t length, int spare,
                           bool of_rank) {
    Labels labels = {0};
    for (size_t i = 0; i < length && of_rank; i++)
        spare -= text[i] != '.' && text[i] != ' ';
    bool has_ellipsis = false;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (!has_ellipsis && strncmp(text + i, "...", 3) == 0) {
            for (int axis = CT_MAX_RANK - spare; axis < CT_MAX_RANK; axis++)
                add_label(einsum, &labels, axis);
            has_ellipsis = true;
            i += 2;
        } else if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z')) {
            add_label(einsum, &labels, c);
        } else if (c != ' ') {
            reject(einsum, format_text("are malformed at \"%.10s\"; write letters and at most one "
                                       "... for each operand, as in \"ij,jk->ik\"",
                                       text + i));
        }
    }
    return labels;
}

static Shape shape_of(const Einsum *einsum, const Labels *labels) {
    int64_t *dims = SCRATCH(int64_t, labels->count);
    for (int i = 0; i < labels->count; i++)
        dims[i] = einsum->lengths[(int)labels->labels[i]];
    return (Shape){labels->count, dims};
}

/* A label that is repeated takes the diagonal. */
static void add_term(Einsum *einsum, const Labels *given, Array array) {
    Layout whole = layout_row_major(array.real->shape), layout = {0};
    Term *term = &einsum->terms[einsum->term_count++];
    for (int axis = 0; axis < given->count; axis++) {
        int label = (int)given->labels[axis], known = position_of(&term->labels, label);
        int64_t length = whole.dims[axis], *agreed = &einsum->lengths[label];
        if ((length != 1 && *agreed != 1 && *agreed != length) ||
            whole.dims[position_of(given, label)] != length)
            reject(einsum, format_text("give axis %d of %s a label that has another length "
                                       "elsewhere; make the lengths equal",
                                       axis, array_text(array)));
        if (length == 1)
            continue;
        *agreed = length;
        if (known >= 0) {
            layout.strides[known] += whole.strides[axis];
            continue;
        }
        add_label(einsum, &term->labels, label);
        layout_append(&layout, length, whole.strides[axis]);
        einsum->uses[label]++;
    }
    EACH_PART (array, part)
        *part = view(*part, &layout);
    term->array = array;
}

static Array arranged(const Term *term, const Labels *order, Shape shape) {
    int axes[MAX_AXES], count = 0;
    for (int i = 0; i < order->count; i++)
        if (position_of(&term->labels, order->labels[i]) >= 0)
            axes[count++] = position_of(&term->labels, order->labels[i]);
    Array array = term->array;
    EACH_PART (array, part)
        *part = reshape(permute(*part, axes), shape);
    return array;
}

static void sum_lone_labels(const Einsum *einsum, Term *term) {
    Labels kept = {0};
    AxisSet lone = 0;
    for (int axis = 0; axis < term->labels.count; axis++) {
        if (einsum->uses[(int)term->labels.labels[axis]] == 1)
            lone |= only_axis(axis);
        else
            add_label(einsum, &kept, term->labels.labels[axis]);
    }
    EACH_PART (term->array, part)
        *part = remove_axes(reduce(OP_ADD, *part, lone), lone);
    term->labels = kept;
}

/* The labels of a product, by their parts in it. */
enum { BATCH, ROWS, COLUMNS, INNER, ROLES };

static void assign_roles(const Einsum *einsum, const Term *a, const Term *b, Labels roles[ROLES]) {
    memset(roles, 0, ROLES * sizeof(Labels));
    for (const char *label = a->labels.labels; label < a->labels.labels + a->labels.count; label++)
        add_label(einsum,
                  &roles[position_of(&b->labels, *label) < 0 ? ROWS
                         : einsum->uses[(int)*label] > 2     ? BATCH
                                                             : INNER],
                  *label);
    for (const char *label = b->labels.labels; label < b->labels.labels + b->labels.count; label++)
        if (position_of(&a->labels, *label) < 0)
            add_label(einsum, &roles[COLUMNS], *label);
}

static Labels joined(const Einsum *einsum, const Labels *roles, int second, int third) {
    Labels all = roles[BATCH];
    for (int i = 0; i < roles[second].count; i++)
        add_label(einsum, &all, roles[second].labels[i]);
    for (int i = 0; i < roles[third].count; i++)
        add_label(einsum, &all, roles[third].labels[i]);
    return all;
}

static Array as_matrices(const Einsum *einsum, const Term *term, const Labels *roles, int rows,
                         int columns) {
    Labels order = joined(einsum, roles, rows, columns);
    Shape matrix = SHAPE(shape_size(shape_of(einsum, &roles[rows])),
                         shape_size(shape_of(einsum, &roles[columns])));
    return arranged(term, &order, shape_join(shape_of(einsum, &roles[BATCH]), matrix));
}

static void contract(Einsum *einsum, Term *a, Term *b) {
    Labels roles[ROLES];
    assign_roles(einsum, a, b, roles);
    Term product = {joined(einsum, roles, ROWS, COLUMNS),
                    complex_product(matmul, as_matrices(einsum, a, roles, ROWS, INNER),
                                    as_matrices(einsum, b, roles, INNER, COLUMNS))};
    shape_checked_size(shape_of(einsum, &product.labels));
    EACH_PART (product.array, part)
        *part = reshape(*part, shape_of(einsum, &product.labels));
    for (int i = 0; i < roles[BATCH].count; i++)
        einsum->uses[(int)roles[BATCH].labels[i]]--;
    *a = product;
    *b = einsum->terms[--einsum->term_count];
}

/* The pair whose product is the smallest. */
static void contract_best_pair(Einsum *einsum) {
    Term *best[2] = {&einsum->terms[0], &einsum->terms[1]},
         *end = einsum->terms + einsum->term_count;
    double least = 0;
    for (Term *a = einsum->terms; a < end; a++) {
        for (Term *b = a + 1; b < end; b++) {
            Labels roles[ROLES];
            assign_roles(einsum, a, b, roles);
            double size = 1;
            for (int role = BATCH; role < INNER; role++)
                size *= (double)shape_size(shape_of(einsum, &roles[role]));
            if (b == einsum->terms + 1 || size < least)
                least = size, best[0] = a, best[1] = b;
        }
    }
    contract(einsum, best[0], best[1]);
}

/* Without an arrow, the output has the ellipsis, then the letters that appear once, in order. */
static Labels output_labels(const Einsum *einsum, const char *arrow, const int *appearances) {
    Labels output = {0};
    int spare = 0;
    for (int label = 0; label < LABELS; label++) {
        spare += label < CT_MAX_RANK && appearances[label];
        if (appearances[label] && (label < CT_MAX_RANK || appearances[label] == 1))
            add_label(einsum, &output, label);
    }
    if (arrow)
        output = parse_labels(einsum, arrow + 2, strlen(arrow + 2), spare, false);
    for (int i = 0; i < output.count; i++)
        if (!appearances[(int)output.labels[i]] || position_of(&output, output.labels[i]) != i)
            reject(einsum,
                   format_text(
                       "misuse '%c' in the output; name only labels of the operands, once each",
                       output.labels[i]));
    return output;
}

static Array einsum_of(const char *text, const Tree *operands) {
    if (!text || operands->count > MOST_TERMS)
        fail("got %s subscripts and %d operands; pass text, and up to %d operands",
             text ? "the" : "NULL", operands->count, MOST_TERMS);
    Einsum *einsum = SCRATCH(Einsum, 1);
    einsum->text = text;
    for (int label = 0; label < LABELS; label++)
        einsum->lengths[label] = 1;
    ct_dtype dtype = common_dtype(operands->count, operands->items);
    const char *arrow = strstr(text, "->"), *end = arrow ? arrow : text + strlen(text);
    int appearances[LABELS] = {0};
    for (int i = 0; i < operands->count; i++) {
        size_t length = MIN(strcspn(text, ","), (size_t)(end - text));
        if ((text + length == end) != (i == operands->count - 1))
            reject(einsum, format_text("do not fit %d operands; give one group of letters for each",
                                       operands->count));
        Array array =
            operand_within(operands->items[i], dtype_is(dtype, KIND_HALF) ? CT_F32 : dtype);
        Labels labels = parse_labels(einsum, text, length, array.real->shape.rank, true);
        if (labels.count != array.real->shape.rank)
            reject(einsum, format_text("name %d axes for operand %d, which is %s; give a letter "
                                       "for each axis, or use ...",
                                       labels.count, i, value_text(operands->items[i])));
        for (int k = 0; k < labels.count; k++)
            appearances[(int)labels.labels[k]]++;
        add_term(einsum, &labels, array);
        text += length + 1;
    }
    Labels output = output_labels(einsum, arrow, appearances);
    for (int i = 0; i < output.count; i++)
        einsum->uses[(int)output.labels[i]]++;
    for (int i = 0; i < einsum->term_count; i++)
        sum_lone_labels(einsum, &einsum->terms[i]);
    while (einsum->term_count > 1)
        contract_best_pair(einsum);
    shape_checked_size(shape_of(einsum, &output));
    return array_cast(arranged(&einsum->terms[0], &output, shape_of(einsum, &output)), dtype);
}

ct_val ct_einsum(const char *subscripts, ct_val operands) {
    RETURN_ARRAY(einsum_of(subscripts, checked_list(value_of(operands))));
}
