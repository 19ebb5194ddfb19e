#include "hashing.h"

// Multiplying carries the low bits upwards; shifting brings the high ones back down.
uint hash(uint x) {
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 15) * 0x9E3779B1u;
    return x ^ x >> 16;
}

uint hash_point(int2 point, uint seed) {
    return hash(hash(hash(seed) + point.x) + point.y);
}
