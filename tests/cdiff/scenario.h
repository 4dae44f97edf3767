/* Tests that run the tool on a small source, as a user would. */
#ifndef COTAN_TESTS_CDIFF_SCENARIO_H
#define COTAN_TESTS_CDIFF_SCENARIO_H

#include "harness.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define C_TEXT(...) #__VA_ARGS__

/* Writes in.c, which includes the usual headers. */
void write_source(const char *text);
/* Makes out.c and out.h from in.c. */
void differentiate(const char *flags);
/* Runs statements that may use out.h and NEAR(got, wanted), linked with out.c and these files.
 * `declarations` go before them. What they print is in log.txt. */
void expect_program(const char *files, const char *declarations, const char *statements);
/* The tool must refuse, at the line of in.c that holds `place`, with a message that holds `cause`.
 */
void expect_refusal(const char *source, const char *flags, const char *place, const char *cause);

#endif
