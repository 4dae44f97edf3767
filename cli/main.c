/* The cotan command. */
#include "cdiff/command/diff.h"

#include <pthread.h>
#include <stdio.h>

/* The passes recurse over nested statements and chains of calls. It is touched only as needed. */
#define STACK_BYTES ((size_t)256 << 20)

static const char usage[] =
    "usage: cotan diff FILE.c... --fn NAME (--forward | --reverse) [OPTION...]\n"
    "       cotan diff --help\n"
    "       cotan --version\n";

typedef struct {
    Words words; /* after the command's name */
    Program program;
    int status;
} Invocation;

static void diff(Invocation *invocation) {
    Job job = job_from_command(invocation->words);
    if (job.wants_help)
        fputs(diff_usage, stdout);
    else
        run_diff(&job, &invocation->program);
}

static void *run(void *data) {
    Invocation *invocation = data;
    Guard guard;
    guard_open(&guard, "cotan");
    if (setjmp(guard.jump) == 0) {
        diff(invocation);
    } else {
        Failure *failure = guard_failure();
        fprintf(stderr, "%s\n", failure ? failure->message : "cotan: out of memory");
        release(failure);
        invocation->status = 1;
    }
    program_close(&invocation->program);
    guard_close(&guard);
    return NULL;
}

int main(int argc, char **argv) {
    const char *command = argc > 1 ? argv[1] : "";
    if (same_text(command, "--version"))
        return puts("cotan " COTAN_TOOL_VERSION) < 0;
    if (!same_text(command, "diff")) {
        bool is_asked = same_text(command, "--help") || same_text(command, "-h");
        fputs(usage, is_asked ? stdout : stderr);
        return !is_asked;
    }
    Invocation invocation = {.words = {(const char **)argv + 2, argc - 2, argc - 2}};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int error = pthread_create(&thread, &attributes, run, &invocation);
    pthread_attr_destroy(&attributes);
    if (error) {
        fprintf(stderr, "cotan: cannot start a thread: %s\n", strerror(error));
        return 1;
    }
    pthread_join(thread, NULL);
    return invocation.status;
}
