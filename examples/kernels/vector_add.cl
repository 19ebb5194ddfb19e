kernel void vectorAdd(global float *C, global const float *A, global const float *B,
                      unsigned long length) {
    size_t i = get_global_id(0);
    if (i < length)
        C[i] = A[i] + B[i];
}
