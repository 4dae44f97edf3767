#include "cdiff/core/symbol.h"

#include <errno.h>
#include <stdio.h>

char *read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    Text text = {0};
    do {
        text.chars = vector_grow(text.chars, &text.capacity, 1);
        text.length +=
            (int)fread(text.chars + text.length, 1, (size_t)(text.capacity - text.length), file);
    } while (text.length == text.capacity);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    errno = error;
    return error ? NULL : text.chars;
}

const char *diagnostic(IrLocation location, const char *message) {
    if (!location.file)
        return format_text("cotan: error: %s", message);
    Text text = {0};
    text_add(&text, "%s:%d:%d: error: %s", location.file, location.line, location.column, message);
    const char *line = read_file(location.file);
    for (int i = 1; line && i < location.line; i++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (!line)
        return text.chars;
    int length = (int)strcspn(line, "\r\n");
    text_add(&text, "\n%5d | %.*s\n      | ", location.line, length, line);
    for (int i = 0; i < MIN(location.column - 1, length); i++)
        if ((line[i] & 0xC0) != 0x80)
            text_add(&text, "%c", line[i] == '\t' ? '\t' : ' ');
    text_add(&text, "^");
    return text.chars;
}

void refuse_with(const char *diagnostic_text) {
    Failure *failure = failure_new(diagnostic_text);
    if (!failure)
        fail_memory(strlen(diagnostic_text));
    fail_again(hold(failure));
}

void refuse(IrLocation location, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = format_text_list(format, arguments);
    va_end(arguments);
    refuse_with(diagnostic(location, message));
}
