/* Compiled code on disk. An entry is a shared library named after its key, followed by the key and
 * a digest of all before it. It is built in a private workshop and renamed into place, so that no
 * process sees one half written; one that does not match its digest is built again. */
#ifndef COTAN_CPU_CODE_CACHE_H
#define COTAN_CPU_CODE_CACHE_H

#include "base/key.h"

/* Creates it if need be. NULL if there is none that only this user can write to. */
const char *cache_folder(void);
const char *temporary_folder(void);
/* The path of a sound entry, or NULL. */
const char *cache_entry(const char *folder, Digest key);

/* A new folder for one build, removed when the current guard closes. */
typedef struct {
    Object object;
    Digest key;
    const char *parent, *folder, *source, *code;
} Workshop;

const Workshop *workshop_open(const char *parent, Digest key);
/* Appends the key and the digest to the code. */
void workshop_seal(const Workshop *workshop);
/* Moves the code into the parent folder, and keeps that folder within its size. */
void workshop_publish(const Workshop *workshop);

/* Appends, creating the file if need be. */
bool write_file(const char *path, const void *bytes, size_t count);

#endif
