#include "cpu/code_cache.h"

#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { LARGEST_ENTRY = 64 << 20, CACHE_BYTES = 128 << 20, ABANDONED_AFTER_SECONDS = 3600 };

static const char *absolute_setting(const char *name) {
    const char *path = secure_getenv(name);
    return path && *path == '/' ? path : NULL;
}

static char *chosen_folder(void) {
    const char *path = secure_getenv("COTAN_CACHE");
    if (path && *path)
        return format_text("%s%s", *path == '/' ? "" : "./", path);
    if ((path = absolute_setting("XDG_CACHE_HOME")))
        return format_text("%s/cotan", path);
    return (path = absolute_setting("HOME")) ? format_text("%s/.cache/cotan", path) : NULL;
}

const char *cache_folder(void) {
    char *folder = chosen_folder();
    if (!folder)
        return NULL;
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(folder, S_IRWXU);
    }
    mkdir(folder, S_IRWXU);
    struct stat status;
    bool is_private = stat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
                      status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    return is_private ? folder : NULL;
}

const char *temporary_folder(void) {
    const char *folder = absolute_setting("TMPDIR");
    return folder ? folder : P_tmpdir;
}

static const char *entry_path(const char *folder, Digest key) {
    return format_text("%s/cotan-%016" PRIx64 "%016" PRIx64 ".so", folder, key.high, key.low);
}

/* Leaves room for a key after the contents. */
static char *read_file(const char *path, size_t *count) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_ENTRY)
        return NULL;
    char *bytes = SCRATCH(char, (size_t)status.st_size + sizeof(Digest));
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    *count = fread(bytes, 1, (size_t)status.st_size, file);
    fclose(file);
    return bytes;
}

bool write_file(const char *path, const void *bytes, size_t count) {
    FILE *file = fopen(path, "abe");
    if (!file)
        return false;
    bool written = fwrite(bytes, 1, count, file) == count;
    return fclose(file) == 0 && written;
}

static void make_trailer(char *code, size_t count, Digest key, Digest trailer[2]) {
    memcpy(code + count, &key, sizeof key);
    trailer[0] = key;
    trailer[1] = digest_of(code, count + sizeof key);
}

const char *cache_entry(const char *folder, Digest key) {
    const char *path = entry_path(folder, key);
    Digest found[2], expected[2];
    size_t count;
    char *bytes = read_file(path, &count);
    if (!bytes || count < sizeof found)
        return NULL;
    count -= sizeof found;
    memcpy(found, bytes + count, sizeof found);
    make_trailer(bytes, count, key, expected);
    if (memcmp(found, expected, sizeof found) != 0)
        return NULL;
    utimensat(AT_FDCWD, path, NULL, 0);
    return path;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *path) { nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS); }

static void finish_workshop(Object *object) {
    if (((Workshop *)object)->folder)
        remove_tree(((Workshop *)object)->folder);
}

static const Class workshop_class = {finish_workshop};

const Workshop *workshop_open(const char *parent, Digest key) {
    Workshop *workshop = object_new(&workshop_class, sizeof(Workshop));
    workshop->folder = mkdtemp(format_text("%s/cotan-build-XXXXXX", parent));
    if (!workshop->folder)
        return NULL;
    workshop->key = key;
    workshop->parent = parent;
    workshop->source = format_text("%s/kernels.c", workshop->folder);
    /* The loader knows libraries by path, so a path must never stand for two sources. */
    workshop->code = entry_path(workshop->folder, key);
    return workshop;
}

void workshop_seal(const Workshop *workshop) {
    size_t count;
    char *code = read_file(workshop->code, &count);
    if (code) {
        Digest trailer[2];
        make_trailer(code, count, workshop->key, trailer);
        write_file(workshop->code, trailer, sizeof trailer);
    }
}

typedef struct {
    char name[48];
    time_t used;
    off_t bytes;
} Entry;

static int newest_first(const void *a, const void *b) {
    time_t first = ((const Entry *)a)->used, second = ((const Entry *)b)->used;
    return (first < second) - (first > second);
}

typedef struct {
    Object object;
    DIR *stream;
} Listing;

static void finish_listing(Object *object) {
    if (((Listing *)object)->stream)
        closedir(((Listing *)object)->stream);
}

static const Class listing_class = {finish_listing};

/* Drops the entries used longest ago, and the workshops of builds that were killed. */
static void tidy(const char *folder) {
    Listing *listing = object_new(&listing_class, sizeof(Listing));
    if (!(listing->stream = opendir(folder)))
        return;
    VECTOR(Entry) entries = {0};
    for (const struct dirent *file; (file = readdir(listing->stream));) {
        struct stat status;
        if (fstatat(dirfd(listing->stream), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        Entry entry = {.used = status.st_mtime, .bytes = status.st_size};
        if (fnmatch("cotan-build-??????", file->d_name, 0) == 0 &&
            time(NULL) - entry.used > ABANDONED_AFTER_SECONDS)
            remove_tree(format_text("%s/%s", folder, file->d_name));
        if (fnmatch("cotan-????????????????????????????????.so", file->d_name, 0) == 0) {
            snprintf(entry.name, sizeof entry.name, "%.47s", file->d_name);
            PUSH(entries, entry);
        }
    }
    if (entries.count)
        qsort(entries.items, (size_t)entries.count, sizeof(Entry), newest_first);
    off_t total = 0;
    for (int i = 0; i < entries.count; i++)
        if ((total += entries.items[i].bytes) > CACHE_BYTES)
            unlinkat(dirfd(listing->stream), entries.items[i].name, 0);
}

void workshop_publish(const Workshop *workshop) {
    const char *entry = entry_path(workshop->parent, workshop->key);
    if (rename(workshop->code, entry) != 0) {
        remove_tree(entry);
        rename(workshop->code, entry);
    }
    tidy(workshop->parent);
}
