#include "factor.h"

kernel void scale(global int *x) {
    x[get_global_id(0)] *= FACTOR;
}
