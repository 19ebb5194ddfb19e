/* CLBlast and VkFFT, called from C. */
#include "plain.h"

#define VKFFT_BACKEND 3
#include <clblast_c.h>
#include <vkFFT.h>

static void multiply(size_t size) {
    cl_mem ones = filled(size * size, 1), product = filled(size * size, 0);
    MEASURE("matmul", 1, ,
            CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, size, size,
                         size, 1, ones, 0, size, ones, 0, size, 0, product, 0, size, &queue, NULL))
    require(element(product, size * size - 1) == (float)size, "the product");
}

static void transform(size_t size) {
    cl_mem signal = filled(2 * size * size, 1), spectrum = filled(2 * size * size, 0);
    uint64_t bytes = size * size * sizeof(cl_float2);
    VkFFTApplication plan = {0};
    VkFFTConfiguration settings = {.FFTdim = 2,
                                   .size = {size, size},
                                   .isInputFormatted = 1,
                                   .makeForwardPlanOnly = 1,
                                   .context = &context,
                                   .device = &device,
                                   .bufferSize = &bytes,
                                   .inputBufferSize = &bytes};
    require(initializeVkFFT(&plan, settings) == VKFFT_SUCCESS, "the plan");
    VkFFTLaunchParams launch = {
        .commandQueue = &queue, .buffer = &spectrum, .inputBuffer = &signal};
    MEASURE("fft", 1, , VkFFTAppend(&plan, -1, &launch))
    require(element(spectrum, 1) == (float)(size * size), "the transform");
}

int main(int count, char **arguments) {
    require(count == 5, "reading the arguments");
    size_t size = strtoul(arguments[3], NULL, 10) == 1 << 24 ? 1024 : 4096;
    open_device(arguments[2]);
    multiply(size);
    transform(size);
    print_peak();
    return 0;
}
