/* The locks on state that threads share. None is taken while another is held, and fork() takes
 * them all, so that a child never inherits one in use. */
#ifndef COTAN_BASE_LOCK_H
#define COTAN_BASE_LOCK_H

typedef enum { LOCK_BUFFERS, LOCK_CACHES, LOCK_KEPT, LOCK_BLAS, LOCK_COUNT } Lock;

void lock(Lock which);
void unlock(Lock which);

#endif
