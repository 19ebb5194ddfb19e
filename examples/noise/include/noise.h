#pragma once

// Smooth, within [-1, 1], and 0 at whole coordinates.
float gradient_noise(float2 point, uint seed);

// Octaves of gradient noise, each twice as fine and half as strong as the last.
float fractal_noise(float2 point, int octaves, uint seed);
