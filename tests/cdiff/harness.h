/* What the tests of the cotan tool share: a folder to work in, and running programs there. */
#ifndef COTAN_TESTS_CDIFF_HARNESS_H
#define COTAN_TESTS_CDIFF_HARNESS_H

#include <stdbool.h>
#include <stdio.h>

/* Makes a fresh temporary folder the current one. It goes at exit, unless COTAN_KEEP is set. */
void enter_work_folder(void);
/* These exit on failure. */
FILE *create_file(const char *path);
void write_file(const char *path, const char *text);
/* Valid until the next call; empty if there is no such file. */
const char *file_text(const char *path);

/* Runs a program, without a shell, on `first` unless that is NULL and then on the words of the
 * text. Its output goes to log.txt. Returns its exit status, or 128 plus a signal's number. */
int run(const char *program, const char *first, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The same for the C compiler, with warnings as errors. It prints the log on failure. */
bool compile(const char *compiler, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
