#include "ops/arguments.h"
#include "ops/read.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_UNABRIDGED = 1000, EDGE_ITEMS = 3, MOST_PRINTED = 20000 };

typedef struct {
    Text *text;
    Array array;
    int indent, printed;
} Printer;

/* With a point, whatever the user's locale. */
static void print_real(Text *text, double value, int digits, bool with_sign) {
    char number[40];
    locale_t previous = uselocale(c_locale());
    snprintf(number, sizeof number, with_sign ? "%+.*g" : "%.*g", digits,
             isnan(value) ? NAN : value);
    uselocale(previous);
    text_add(text, "%s", number);
}

static void print_element(Printer *printer, const int64_t *offsets) {
    for (int p = 0; p < 2 && printer->array.parts[p]; p++) {
        const Node *node = printer->array.parts[p];
        const char *address = node->data + offsets[p] * dtype_bytes(node->dtype);
        Element element = element_load(node->dtype, address);
        if (node->dtype == CT_BOOL)
            text_add(printer->text, "%s", element.u8 ? "true" : "false");
        else if (node->dtype == CT_U64)
            text_add(printer->text, "%" PRIu64, element.u64);
        else if (dtype_is(node->dtype, KIND_INTEGER))
            text_add(printer->text, "%" PRId64, element_to_int(node->dtype, element));
        else
            print_real(printer->text, element_value(node, address), node->dtype == CT_F64 ? 12 : 6,
                       p);
    }
    text_add(printer->text, "%s", printer->array.imaginary ? "i" : "");
    printer->printed++;
}

static void print_axis(Printer *printer, int axis, const int64_t *offsets) {
    const Node *real = printer->array.real;
    if (axis == real->shape.rank) {
        print_element(printer, offsets);
        return;
    }
    int64_t length = real->shape.dims[axis];
    text_add(printer->text, "[");
    for (int64_t i = 0; i < length; i++) {
        if (i > 0 && axis + 1 == real->shape.rank)
            text_add(printer->text, ", ");
        else if (i > 0)
            text_add(printer->text, ",\n%*s", printer->indent + axis + 1, "");
        bool has_room = printer->printed < MOST_PRINTED;
        if (!has_room || (real->size > LARGEST_UNABRIDGED && i == EDGE_ITEMS && length > 2 * i)) {
            text_add(printer->text, "...");
            i = has_room ? length - EDGE_ITEMS - 1 : length;
            continue;
        }
        int64_t next[2] = {0};
        for (int p = 0; p < 2 && printer->array.parts[p]; p++)
            next[p] = offsets[p] + i * printer->array.parts[p]->strides[axis];
        print_axis(printer, axis + 1, next);
    }
    text_add(printer->text, "]");
}

/* Looking at a traced array is no misreading: it shows its type alone. */
static void print_array(Text *text, Array array, int indent) {
    text_add(text, "%s%s", array.frozen ? "frozen " : "", array_text(array));
    if (array.real->symbolic || (array.imaginary && array.imaginary->symbolic)) {
        text_add(text, " (traced)");
    } else if (array.real->size == 0) {
        text_add(text, " []");
    } else {
        require_array(array);
        if (array.real->shape.rank > 1)
            text_add(text, "\n%*s", indent, "");
        else
            text_add(text, " ");
        print_axis(&(Printer){text, array, indent, 0}, 0, (int64_t[]){0, 0});
    }
}

static void print_value(Text *text, const Value *value, int indent) {
    const Tree *tree = as_tree(value);
    if (tree) {
        text_add(text, "%c", tree->keys ? '{' : '(');
        for (int i = 0; i < tree->count; i++) {
            text_add(text, "%s\n%*s", i ? "," : "", indent + 2, "");
            if (tree->keys)
                text_add(text, "%s: ", tree->keys->names[i]);
            print_value(text, tree->items[i], indent + 2);
        }
        text_add(text, "%s%*s%c", tree->count ? "\n" : "", tree->count ? indent : 0, "",
                 tree->keys ? '}' : ')');
    } else if (!value) {
        text_add(text, "none");
    } else if (is_plain(value)) {
        text_add(text, is_number(value) ? "int %" PRId64 : "ptr 0x%" PRIx64,
                 as_atom(value)->value.i64);
    } else {
        print_array(text, array_of(value), indent);
    }
}

static const char *value_as_text(const Value *value) {
    Text text = {0};
    evaluate_tree(value);
    print_value(&text, value, 0);
    return text_of(&text);
}

static const char *owned_by_scope(const char *text) {
    if (!in_a_scope())
        fail("called outside any scope; call ct_enter() first, on this thread");
    size_t bytes = strlen(text) + 1;
    Buffer *buffer = buffer_new(bytes);
    if (handle_kind(scoped_handle(&buffer->object)) != HANDLE_SCOPED)
        fail_memory(bytes);
    return memcpy(buffer->data, text, bytes);
}

const char *ct_format(ct_val v) {
    RETURN_QUERY(const char *, NULL, owned_by_scope(value_as_text(value_of(v))));
}

static int write_line(const char *text) {
    if (puts(text) < 0)
        fail("cannot write to stdout; use ct_format for the text");
    return 0;
}

int ct_print(ct_val v) { RETURN_QUERY(int, 1, write_line(value_as_text(value_of(v)))); }
