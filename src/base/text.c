#include "base/text.h"

#include <stdio.h>

void text_add_list(Text *text, const char *format, va_list arguments) {
    for (;;) {
        int room = text->capacity - text->length;
        va_list copy;
        va_copy(copy, arguments);
        int length =
            vsnprintf(room ? text->chars + text->length : NULL, (size_t)room, format, copy);
        va_end(copy);
        if (length < 0)
            fail("cannot format \"%.80s\"; check its conversions", format);
        if (length < room) {
            text->length += length;
            return;
        }
        while (text->capacity - text->length <= length)
            text->chars = vector_grow(text->chars, &text->capacity, 1);
    }
}

void text_add(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_add_list(text, format, arguments);
    va_end(arguments);
}

const char *text_of(const Text *text) { return text->chars ? text->chars : ""; }

char *format_text_list(const char *format, va_list arguments) {
    Text text = {SCRATCH(char, 64), 0, 64};
    text_add_list(&text, format, arguments);
    return text.chars;
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_list(format, arguments);
    va_end(arguments);
    return text;
}

/* The C library returns one static object for this locale. */
locale_t c_locale(void) { return newlocale(LC_ALL_MASK, "C", (locale_t)0); }
