// The mean of a square of pixels. The sampler says what lies beyond the edges.
kernel void blur(write_only image2d_t out, read_only image2d_t in, sampler_t edges, int radius) {
    int2 centre = (int2)(get_global_id(0), get_global_id(1));
    float4 total = 0;
    for (int y = -radius; y <= radius; y++)
        for (int x = -radius; x <= radius; x++)
            total += read_imagef(in, edges, centre + (int2)(x, y));
    write_imagef(out, centre, total / ((2 * radius + 1) * (2 * radius + 1)));
}
