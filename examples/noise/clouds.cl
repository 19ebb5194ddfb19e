#include "noise.h"

kernel void clouds(global uchar4 *pixels, int width, float scale, uint seed) {
    int x = get_global_id(0), y = get_global_id(1);
    float cover = smoothstep(-0.15f, 0.45f, fractal_noise((float2)(x, y) * scale, 6, seed));
    float4 sky = (float4)(50, 110, 200, 255);
    pixels[y * width + x] = convert_uchar4_sat_rte(mix(sky, (float4)(255), cover));
}
