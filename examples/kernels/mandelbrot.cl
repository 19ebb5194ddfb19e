// Fixed point, with 24 bits of fraction, so that every device gives the same picture.
#define ONE (1L << 24)

// `out` starts at the first row of this launch.
kernel void mandelbrot(global uchar *out, int size, int first_row) {
    int column = get_global_id(0), row = get_global_id(1);
    long cx = 3 * ONE * column / size - 2 * ONE;
    long cy = 3 * ONE * (first_row + row) / size - 3 * ONE / 2;
    int steps = 0;
    for (long x = 0, y = 0; steps < 255 && x * x + y * y <= 4 * ONE * ONE; steps++) {
        long next_x = ((x * x - y * y) >> 24) + cx;
        y = (2 * x * y >> 24) + cy;
        x = next_x;
    }
    out[row * size + column] = steps;
}
