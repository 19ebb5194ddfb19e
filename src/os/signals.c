#include "os/signals.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

bool ctrl_c_is_handled(void) {
    struct sigaction action;
    return sigaction(SIGINT, NULL, &action) == 0 && action.sa_handler != SIG_DFL;
}

void ctrl_c_end_process(void) {
    fflush(NULL);
    raise(SIGINT);
    _Exit(128 + SIGINT);
}
