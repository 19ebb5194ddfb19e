/* Child processes. Each function returns 0 or an errno. */
#ifndef CLBUILD_CHILD_H
#define CLBUILD_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

/* Starts the program at arguments[0], with no input, and with both its outputs going to a new file.
 * It gets its own process group, so Ctrl-C reaches only the parent, which decides what to do. */
int child_start(char *const *arguments, char *const *environment, const char *output, pid_t *child);

/* Does not wait. If the child has ended, it is reaped, and `status` is as from waitpid. */
int child_poll(pid_t child, bool *has_ended, int *status);

/* Kills the child's whole group, and reaps it. */
void child_stop(pid_t child);

/* For the child: makes it die when its parent does, which may have happened already. */
int child_bind_to_parent(pid_t parent);

#endif
