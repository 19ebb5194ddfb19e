// C = A B for square matrices whose side n is a multiple of TILE. A group of TILE x TILE / ROWS
// work items makes one tile of C, from tiles of A and B that it keeps in local memory.
kernel void matrix_product(global float *C, global const float *A, global const float *B, int n) {
    local float a[TILE][TILE], b[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1) * ROWS;
    int column = get_global_id(0), row = get_global_id(1) * ROWS;
    float sums[ROWS] = {0};

    for (int start = 0; start < n; start += TILE) {
        for (int r = 0; r < ROWS; r++) {
            a[y + r][x] = A[(row + r) * n + start + x];
            b[y + r][x] = B[(start + y + r) * n + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            for (int r = 0; r < ROWS; r++)
                sums[r] += a[y + r][k] * b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < ROWS; r++)
        C[(row + r) * n + column] = sums[r];
}
