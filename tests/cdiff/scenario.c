#include "scenario.h"

#include <string.h>
#include <unistd.h>

static const char includes[] =
    "#include <errno.h>\n#include <math.h>\n#include <stdint.h>\n#include <stdio.h>\n"
    "#include <stdlib.h>\n#include <string.h>\n";

void write_source(const char *text) {
    FILE *file = create_file("in.c");
    fprintf(file, "%s%s\n", includes, text);
    fclose(file);
}

void differentiate(const char *flags) {
    if (run(COTAN_TOOL, "diff", "in.c -o out.c %s", flags))
        fail_msg("%s", file_text("log.txt"));
}

void expect_program(const char *files, const char *declarations, const char *statements) {
    FILE *file = create_file("main.c");
    fprintf(
        file,
        "%s#include \"out.h\"\n"
        "#define NEAR(got, wanted) do { double g_ = (got), w_ = (wanted); \\\n"
        "    if (!(fabs(g_ - w_) <= 1e-13 * fabs(w_))) \\\n"
        "        return printf(\"%%s is %%.17g, not %%.17g\\n\", #got, g_, w_), 1; } while (0)\n"
        "%s\nint main(void) {\n%s\nreturn 0;\n}\n",
        includes, declarations, statements);
    fclose(file);
    assert_true(compile(C_COMPILER, "-O1 -o main main.c out.c %s -lm", files));
    if (run("./main", NULL, " "))
        fail_msg("%s", file_text("log.txt"));
}

void expect_refusal(const char *source, const char *flags, const char *place, const char *cause) {
    write_source(source);
    remove("out.c");
    remove("out.h");
    assert_int_equal(run(COTAN_TOOL, "diff", "in.c -o out.c %s", flags), 1);
    assert_true(access("out.c", F_OK) != 0 && access("out.h", F_OK) != 0);
    const char *log = file_text("log.txt"), *quoted = strstr(log, " | ");
    bool is_placed =
        !place || (strncmp(log, "in.c:", strlen("in.c:")) == 0 && quoted && strstr(quoted, place));
    if (!is_placed || !strstr(log, cause) || !strstr(log, "; "))
        fail_msg("wanted \"%s\" at \"%s\", and got:\n%s", cause, place ? place : "", log);
}
