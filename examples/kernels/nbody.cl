#include "types.h"

kernel void advance(global Body *after, global const Body *before, int count, Physics physics) {
    Body body = before[get_global_id(0)];
    float3 pull = 0;
    for (int other = 0; other < count; other++) {
        float3 towards = before[other].position - body.position;
        float nearness = rsqrt(dot(towards, towards) + physics.softening);
        pull += towards * (before[other].mass * nearness * nearness * nearness);
    }
    body.velocity += pull * physics.dt;
    body.position += body.velocity * physics.dt;
    after[get_global_id(0)] = body;
}
