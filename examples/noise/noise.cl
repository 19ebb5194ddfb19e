#include "noise.h"
#include "hashing.h"

// The height at `offset` of a plane through the corner, which slopes in a random direction.
static float slope(int2 corner, float2 offset, uint seed) {
    float turn = (hash_point(corner, seed) >> 8) * 0x1p-23f;
    return cospi(turn) * offset.x + sinpi(turn) * offset.y;
}

float gradient_noise(float2 point, uint seed) {
    int2 cell = convert_int2_rtn(point);
    float2 at = point - floor(point), blend = at * at * (3 - 2 * at);
    float2 right = (float2)(1, 0), up = (float2)(0, 1);
    float below = mix(slope(cell, at, seed), slope(cell + (int2)(1, 0), at - right, seed), blend.x);
    float above = mix(slope(cell + (int2)(0, 1), at - up, seed), slope(cell + 1, at - 1, seed), blend.x);
    return M_SQRT2_F * mix(below, above, blend.y);
}

float fractal_noise(float2 point, int octaves, uint seed) {
    float total = 0, strength = 0.5f;
    for (int octave = 0; octave < octaves; octave++, point *= 2, strength /= 2)
        total += strength * gradient_noise(point, seed + octave);
    return total;
}
