/* Holding back what the process writes to standard error, in order to drop some lines of it. */
#ifndef CLBUILD_STDERR_H
#define CLBUILD_STDERR_H

/* Until stderr_release, or until the process exits or aborts. Lines that match one of the shell
 * patterns, which end with NULL and must outlive the hold, are then dropped. For one thread at a
 * time. */
void stderr_hold(const char *const *patterns);
void stderr_release(void);

#endif
