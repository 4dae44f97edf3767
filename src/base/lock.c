#include "base/lock.h"

#include <pthread.h>

static struct { _Alignas(64) pthread_mutex_t mutex; } locks[LOCK_COUNT];

void lock(Lock which) { pthread_mutex_lock(&locks[which].mutex); }
void unlock(Lock which) { pthread_mutex_unlock(&locks[which].mutex); }

static void lock_all(void) {
    for (Lock which = 0; which < LOCK_COUNT; which++)
        lock(which);
}

static void unlock_all(void) {
    for (Lock which = 0; which < LOCK_COUNT; which++)
        unlock(which);
}

__attribute__((constructor(101))) static void create_locks(void) {
    for (Lock which = 0; which < LOCK_COUNT; which++)
        pthread_mutex_init(&locks[which].mutex, NULL);
    pthread_atfork(lock_all, unlock_all, unlock_all);
}
