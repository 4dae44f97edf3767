#include "cpu/library.h"

#include "base/text.h"
#include "cpu/code_cache.h"
#include "cpu/compiler.h"

#include <dlfcn.h>
#include <string.h>

struct Library {
    Object object;
    void *handle;
};

static atomic_uint_least64_t compiler_runs, compiler_failures, cache_hits;

static void finish_library(Object *object) {
    if (((Library *)object)->handle)
        dlclose(((Library *)object)->handle);
}

static const Class library_class = {finish_library};

static void *load(const char *path) { return dlopen(path, RTLD_NOW | RTLD_LOCAL); }

/* Loads the code before publishing it, so that nothing that another process does can matter. */
static void *build(const Compiler *compiler, const char *source, const char *folder, Digest key,
                   bool publish) {
    const Workshop *workshop = workshop_open(folder, key);
    if (!workshop || !write_file(workshop->source, source, strlen(source)))
        return NULL;
    compiler_runs++;
    if (!compiler_run(compiler, workshop->folder, workshop->source, workshop->code))
        return NULL;
    if (publish)
        workshop_seal(workshop);
    void *handle = load(workshop->code);
    if (handle && publish)
        workshop_publish(workshop);
    return handle;
}

static void *find_or_build(const Compiler *compiler, const char *source) {
    const char *everything = format_text("%s\n%s", compiler->identity, source);
    Digest key = digest_of(everything, strlen(everything));
    const char *folder = cache_folder();
    const char *entry = folder ? cache_entry(folder, key) : NULL;
    void *handle = entry ? load(entry) : NULL;
    cache_hits += handle != NULL;
    if (!handle && folder)
        handle = build(compiler, source, folder, key, true);
    return handle ? handle : build(compiler, source, temporary_folder(), key, false);
}

Library *library_for(const char *source) {
    Library *library = object_new(&library_class, sizeof(Library));
    const Compiler *compiler = compiler_find();
    library->handle = compiler ? find_or_build(compiler, source) : NULL;
    compiler_failures += !library->handle;
    return library->handle ? library : NULL;
}

NestCode library_function(const Library *library, const char *name) {
    NestCode code;
    void *symbol = dlsym(library->handle, name);
    memcpy(&code, &symbol, sizeof code);
    return code;
}

void libraries_measure(ct_statistics *statistics) {
    statistics->compiler_runs = compiler_runs;
    statistics->compiler_failures = compiler_failures;
    statistics->cache_hits = cache_hits;
}
