/* What the process does with Ctrl-C. clbuild installs no handler. */
#ifndef CLBUILD_SIGNALS_H
#define CLBUILD_SIGNALS_H

#include <stdbool.h>

/* The stock interpreter's handler removes itself when it runs, so that a second Ctrl-C kills. */
bool ctrl_c_is_handled(void);

/* Flushes the C streams, and ends the process as Ctrl-C does, whatever handler is there by now. */
_Noreturn void ctrl_c_end_process(void);

#endif
