#include "harness.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORDS = 128, LONGEST_COMMAND = 4096, LONGEST_FILE = 1 << 20 };

static char folder[] = "/tmp/cotan-test-XXXXXX";

static _Noreturn void die(const char *what) {
    perror(what);
    exit(2);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void leave_work_folder(void) {
    if (getenv("COTAN_KEEP"))
        fprintf(stderr, "Kept %s\n", folder);
    else
        nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void enter_work_folder(void) {
    if (!mkdtemp(folder) || chdir(folder) != 0)
        die(folder);
    atexit(leave_work_folder);
}

FILE *create_file(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file)
        die(path);
    return file;
}

void write_file(const char *path, const char *text) {
    FILE *file = create_file(path);
    if (fputs(text, file) < 0 || fclose(file) != 0)
        die(path);
}

const char *file_text(const char *path) {
    static char text[LONGEST_FILE];
    FILE *file = fopen(path, "rb");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = 0;
    if (file)
        fclose(file);
    return text;
}

int run(const char *program, const char *first, const char *format, ...) {
    char command[LONGEST_COMMAND], *words[MOST_WORDS] = {(char *)program, (char *)first};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    int count = first ? 2 : 1, status;
    for (char *word = strtok(command, " "); word && count < MOST_WORDS - 1;
         word = strtok(NULL, " "))
        words[count++] = word;
    /* A tilde stands for a space inside a word. */
    for (int i = first ? 2 : 1; i < count; i++)
        for (char *at = strchr(words[i], '~'); at; at = strchr(at, '~'))
            *at = ' ';
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log.txt",
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    if (posix_spawnp(&child, program, &actions, NULL, words, environ) != 0 ||
        waitpid(child, &status, 0) < 0)
        die(program);
    posix_spawn_file_actions_destroy(&actions);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool compile(const char *compiler, const char *format, ...) {
    char command[LONGEST_COMMAND];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    const char *extra = getenv("COTAN_TEST_FLAGS");
    if (run(compiler, NULL, "-Wall -Wextra -Werror %s %s %s", SANITIZE_FLAGS, extra ? extra : "",
            command) == 0)
        return true;
    fprintf(stderr, "%s %s\n%.4000s\n", compiler, command, file_text("log.txt"));
    return false;
}
