/* NumPy's basic indexing, from text. */
#include "ops/arguments.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    enum { INDEX_ONE, INDEX_RANGE, INDEX_NEW_AXIS, INDEX_ELLIPSIS } kind;
    bool given[3];
    int64_t numbers[3]; /* start, stop and step */
} IndexItem;

typedef struct {
    const char *text, *next;
    const Node *node;
} Scanner;

static _Noreturn void reject(const Scanner *scanner, const char *problem) {
    fail("the index \"%.200s\" of %s %s", scanner->text, node_text(scanner->node), problem);
}

static bool accept(Scanner *scanner, const char *token) {
    scanner->next += strspn(scanner->next, " \t\r\n");
    if (strncmp(scanner->next, token, strlen(token)) != 0)
        return false;
    scanner->next += strlen(token);
    return true;
}

static IndexItem scan_item(Scanner *scanner) {
    if (accept(scanner, "..."))
        return (IndexItem){.kind = INDEX_ELLIPSIS};
    if (accept(scanner, "None") || accept(scanner, "newaxis"))
        return (IndexItem){.kind = INDEX_NEW_AXIS};
    IndexItem item = {.kind = INDEX_ONE};
    for (int field = 0; field < 3; field++) {
        char *end;
        /* strtoll saturates, and so a huge bound clips like any other. */
        long long number = strtoll(scanner->next, &end, 10);
        item.numbers[field] = MAX(number, -INT64_MAX);
        item.given[field] = end != scanner->next;
        scanner->next = end;
        if (field == 2 || !accept(scanner, ":"))
            break;
        item.kind = INDEX_RANGE;
    }
    return item;
}

static int64_t clipped(int64_t bound, int64_t length, int64_t lowest) {
    return bound < 0 ? MAX(bound + length, lowest) : MIN(bound, length + lowest);
}

static void take_range(const Scanner *scanner, const IndexItem *item, Layout *layout) {
    int axis = layout->rank - 1;
    int64_t length = layout->dims[axis], step = item->given[2] ? item->numbers[2] : 1;
    if (step == 0)
        reject(scanner, "has a step of 0; use any other step");
    int64_t lowest = step > 0 ? 0 : -1, highest = length + lowest;
    int64_t start = item->given[0] ? clipped(item->numbers[0], length, lowest)
                    : step > 0     ? lowest
                                   : highest;
    int64_t stop = item->given[1] ? clipped(item->numbers[1], length, lowest)
                   : step > 0     ? highest
                                  : lowest;
    int64_t span = step > 0 ? stop - start : start - stop;
    layout_slice(layout, axis, start, span > 0 ? (span - 1) / llabs(step) + 1 : 0, step);
}

static void take_one(const Scanner *scanner, int64_t index, int axis, Layout *layout) {
    int64_t length = layout->dims[layout->rank - 1];
    if (index < -length || index >= length)
        reject(scanner, format_text("is out of range: axis %d has length %" PRId64
                                    "; use an index from %" PRId64 " to %" PRId64,
                                    axis, length, -length, length - 1));
    layout_slice(layout, layout->rank - 1, index < 0 ? index + length : index, 1, 1);
    layout->rank--;
}

static Layout parse_index(const Node *node, const char *text) {
    if (!text)
        fail("the index is NULL; pass text such as \"1:, 0\"");
    Scanner scanner = {text, text, node};
    VECTOR(IndexItem) items = {0};
    int counts[INDEX_ELLIPSIS + 1] = {0};
    for (bool more = true; accept(&scanner, ""), *scanner.next; more = accept(&scanner, ",")) {
        IndexItem item = more ? scan_item(&scanner) : (IndexItem){.kind = INDEX_ONE};
        if (item.kind == INDEX_ONE && !item.given[0])
            reject(&scanner, format_text("is malformed at \"%.20s\"; write integers, "
                                         "start:stop:step, None or ..., between commas",
                                         scanner.next));
        counts[item.kind]++;
        PUSH(items, item);
    }
    int unnamed = node->shape.rank - counts[INDEX_ONE] - counts[INDEX_RANGE];
    if (unnamed < 0)
        reject(&scanner, format_text("has too many entries; give at most %d", node->shape.rank));
    if (counts[INDEX_ELLIPSIS] > 1)
        reject(&scanner, "has more than one ...; use one");
    if (counts[INDEX_ELLIPSIS] == 0)
        PUSH(items, (IndexItem){.kind = INDEX_ELLIPSIS});

    Layout whole = layout_row_major(node->shape), layout = {0};
    int axis = 0;
    for (const IndexItem *item = items.items; item < items.items + items.count; item++) {
        int taken = item->kind == INDEX_ELLIPSIS ? unnamed : item->kind != INDEX_NEW_AXIS;
        for (int end = axis + taken; axis < end; axis++)
            layout_append(&layout, whole.dims[axis], whole.strides[axis]);
        if (item->kind == INDEX_NEW_AXIS)
            layout_append(&layout, 1, 0);
        else if (item->kind == INDEX_RANGE)
            take_range(&scanner, item, &layout);
        else if (item->kind == INDEX_ONE)
            take_one(&scanner, item->numbers[0], axis - 1, &layout);
    }
    return layout;
}

static Value *at(Array array, const char *index) {
    Layout layout = parse_index(array.real, index);
    EACH_PART (array, part)
        *part = view(*part, &layout);
    return array_value(array);
}

static Value *set(Array array, const Value *value, const char *index) {
    Layout window = parse_index(array.real, index);
    Array values = operand_fitted(value, array_dtype(array), layout_shape(&window));
    for (int p = 0; p < 2 && array.parts[p]; p++)
        array.parts[p] = update(UPDATE_SET, array.parts[p], &window, values.parts[p]);
    return array_value(array);
}

ct_val ct_at_text(ct_val v, const char *index) { RETURN_VALUE(at(array_at(v), index)); }
ct_val ct_set_text(ct_val v, ct_val value, const char *index) {
    RETURN_VALUE(set(array_at(v), value_of(value), index));
}

static ct_val at_formatted(ct_val v, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
static ct_val at_formatted(ct_val v, const char *format, va_list arguments) {
    RETURN_VALUE_AS("ct_at", at(array_at(v), format ? format_text_list(format, arguments) : NULL));
}

static ct_val set_formatted(ct_val v, ct_val value, const char *format, va_list arguments)
    PRINTF_LIKE(3, 0);
static ct_val set_formatted(ct_val v, ct_val value, const char *format, va_list arguments) {
    RETURN_VALUE_AS("ct_set", set(array_at(v), value_of(value),
                                  format ? format_text_list(format, arguments) : NULL));
}

ct_val ct_at(ct_val v, const char *format, ...) { RETURN_FORMATTED(at_formatted, v, format); }
ct_val ct_set(ct_val v, ct_val value, const char *format, ...) {
    RETURN_FORMATTED(set_formatted, v, value, format);
}
