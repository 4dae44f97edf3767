#include "cpu/compiler.h"

#include "cpu/kernels.h"
#include "loop/emit.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

typedef VECTOR(const char *) Words;

static void add_words(Words *words, const char *const *more) {
    for (; *more; more++)
        PUSH(*words, *more);
}

static void add_flags(Words *words) {
    add_words(words, emitted_c_flags);
    add_words(words, cpu_target()->flags);
#ifdef __x86_64__
    PUSH(*words, "-mtune=native");
#endif
    add_words(words,
              (const char *[]){"-fPIC", "-shared", "-nostartfiles", "-pipe", "-w", "-lm", NULL});
    if (cpu_target()->has_libmvec)
        PUSH(*words, "-lmvec");
}

static const char *cpu_identity(void) {
#ifdef __x86_64__
    unsigned vendor[4] = {0}, model[4] = {0};
    __get_cpuid(0, &vendor[0], &vendor[1], &vendor[2], &vendor[3]);
    __get_cpuid(1, &model[0], &model[1], &model[2], &model[3]);
    return format_text("x86-64 %x %x", vendor[1], model[0]);
#else
    return format_text("%s %lx", (const char *)getauxval(AT_PLATFORM), getauxval(AT_HWCAP));
#endif
}

static const Compiler *compiler_at(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || access(path, X_OK) != 0)
        return NULL;
    Text identity = {0};
    text_add(&identity, "%s %lld %lld %s", path, (long long)status.st_size,
             (long long)status.st_mtime, cpu_identity());
    Words flags = {0};
    add_flags(&flags);
    for (int i = 0; i < flags.count; i++)
        text_add(&identity, " %s", flags.items[i]);
    return SCRATCH_COPY(Compiler, (&(Compiler){path, identity.chars}), 1);
}

static const Compiler *compiler_named(const char *name) {
    if (strchr(name, '/'))
        return compiler_at(name);
    const Compiler *found = NULL;
    for (const char *folders = secure_getenv("PATH"); folders && *folders && !found;) {
        int length = (int)strcspn(folders, ":");
        if (*folders == '/')
            found = compiler_at(format_text("%.*s/%s", length, folders, name));
        folders += length + (folders[length] == ':');
    }
    return found;
}

const Compiler *compiler_find(void) {
    const char *chosen = secure_getenv("COTAN_CC");
    if (chosen && *chosen)
        return compiler_named(chosen);
    const char *usual[] = {"cc", "gcc", "clang"};
    const Compiler *found = NULL;
    for (int i = 0; i < COUNT_OF(usual) && !found; i++)
        found = compiler_named(usual[i]);
    return found;
}

/* A preloaded sanitizer or profiler is meant for the program, not for its compiler. */
static Words environment_in(const char *folder) {
    Words words = {0};
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, "TMPDIR=", 7) != 0 && strncmp(*entry, "LD_PRELOAD=", 11) != 0)
            PUSH(words, *entry);
    PUSH(words, format_text("TMPDIR=%s", folder));
    PUSH(words, NULL);
    return words;
}

bool compiler_run(const Compiler *compiler, const char *folder, const char *source,
                  const char *output) {
    Words command = {0}, environment = environment_in(folder);
    add_words(&command, (const char *[]){compiler->path, source, "-o", output, NULL});
    add_flags(&command);
    PUSH(command, NULL);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int error = 0;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        error |= posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    pid_t child;
    if (!error)
        error = posix_spawn(&child, compiler->path, &actions, NULL, (char **)command.items,
                            (char **)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return false;
    /* A program that ignores SIGCHLD hides the status; then loading the output is the test. */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}
