/* What the peers in C share. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { SAMPLES = 9 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* The first run warms up. */
#define MEASURE(metric, repeats, prepare, work)                                                    \
    for (int sample = 0; sample <= SAMPLES; sample++) {                                            \
        prepare;                                                                                   \
        clFinish(queue);                                                                           \
        double start = now();                                                                      \
        work;                                                                                      \
        clFinish(queue);                                                                           \
        if (sample > 0)                                                                            \
            printf("%s %g\n", metric, (now() - start) / (repeats));                                \
    }

static void open_device(const char *wanted) {
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint i = 0; i < platform_count && !device; i++) {
        cl_device_id devices[16];
        cl_uint count = 0;
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 16, devices, &count);
        for (cl_uint j = 0; j < count && !device; j++) {
            char name[256] = "";
            clGetDeviceInfo(devices[j], CL_DEVICE_NAME, sizeof name, name, NULL);
            device = strstr(name, wanted) ? devices[j] : NULL;
        }
    }
    require(device != NULL, "finding the device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
}

static cl_mem filled(size_t count, float value) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof value, NULL, NULL);
    clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, count * sizeof value, 0, NULL,
                        NULL);
    return buffer;
}

static float element(cl_mem buffer, size_t index) {
    float value = 0;
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, 0, NULL,
                        NULL);
    return value;
}

static void print_peak(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak %ld\n", usage.ru_maxrss);
}
