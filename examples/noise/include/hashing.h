#pragma once

uint hash(uint x);

// A well-mixed number for each point of a grid.
uint hash_point(int2 point, uint seed);
