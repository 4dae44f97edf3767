/* Text built up in scratch memory. */
#ifndef COTAN_BASE_TEXT_H
#define COTAN_BASE_TEXT_H

#include "base/guard.h"

#include <locale.h>
#include <stdarg.h>

/* Zeroed, it is empty. */
typedef struct {
    char *chars;
    int length, capacity;
} Text;

void text_add(Text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_add_list(Text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
const char *text_of(const Text *text);
char *format_text(const char *format, ...) PRINTF_LIKE(1, 2);
char *format_text_list(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* For numbers that must not follow the user's locale. */
locale_t c_locale(void);

#endif
