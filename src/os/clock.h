/* Time. */
#ifndef CLBUILD_CLOCK_H
#define CLBUILD_CLOCK_H

/* Seconds on a clock that never steps. */
double monotonic_seconds(void);

/* Returns 0, or the errno of a sleep that a signal cut short. */
int sleep_seconds(double seconds);

#endif
