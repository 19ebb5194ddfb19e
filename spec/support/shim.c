/* Faults that no driver gives on demand. Preloaded, this stands in front of OpenCL and the cache's
 * files; required as the Lua module `shim`, it is told what to do there. */
#include <lauxlib.h>

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* From CL/cl.h, whose prototypes would clash with the wrappers. */
enum {
    BUILD_ERROR = -2,
    OUT_OF_RESOURCES = -5,
    BUILD_PROGRAM_FAILURE = -11,
    ARG_INFO_NOT_AVAILABLE = -19,
    DEVICE_VENDOR_ID = 0x1001,
    DEVICE_AVAILABLE = 0x1027,
    DEVICE_VERSION = 0x102F,
    DEVICE_EXTENSIONS = 0x1030,
    PROGRAM_BUILD_LOG = 0x1183,
    EVENT_COMMAND_TYPE = 0x11D1,
    EVENT_STATUS = 0x11D3,
    COMMAND_NDRANGE_KERNEL = 0x11F0,
};

static struct {
    long countdown, repeats; /* calls until the first that fails; how many fail */
    int code;
    char only[64];
    long handles, events, faults, chances, contexts;
    char mode[32];
    void *device, *polled;
    const char *log, *failed_call;
    bool shares_contexts;
    void *shared_context, *shared_device;
    lua_Alloc allocate;
    long allocations_left, refusals_left;
} shim;

static bool is_in(const char *mode) {
    return strcmp(shim.mode, mode) == 0;
}

/* Every parameter in OpenCL is a pointer or an integer, so one signature can forward them all. */
typedef void *Word;
#define WORDS                                                                                      \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k,        \
        Word l, Word m, Word n
typedef Word Function(WORDS);

/* Oclgrind calls its own functions, and those calls come here too. */
static _Thread_local int depth;

static Word forward(const char *name, Word *w) {
    Function *function;
    *(void **)&function = dlsym(RTLD_NEXT, name);
    depth++;
    Word result = function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11],
                           w[12], w[13]);
    depth--;
    return result;
}

static int as_int(Word word) {
    return (int)(intptr_t)word;
}

static bool is_due(const char *name) {
    shim.chances += shim.repeats > 0;
    if (shim.repeats == 0 || (shim.only[0] && strcmp(shim.only, name) != 0) || --shim.countdown > 0)
        return false;
    shim.repeats--;
    shim.faults++;
    shim.failed_call = name;
    return true;
}

/* Answers a clGet*Info call whose last three arguments start at `out`. */
static int answer(Word *out, const void *value, size_t size) {
    if (out[1])
        memcpy(out[1], value, size);
    if (out[2])
        *(size_t *)out[2] = size;
    return 0;
}

static bool is_kernel_event(Word event) {
    int type = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    forward("clGetEventInfo", (Word[14]){event, (Word)EVENT_COMMAND_TYPE, (Word)4, &type});
    return type == COMMAND_NDRANGE_KERNEL;
}

static void do_nothing(int signal_number) {
    (void)signal_number;
}

/* What the driver would have said in the present mode. */
static int distort(const char *name, Word *w, int code) {
    if (is_in("returning handler") && strcmp(name, "clReleaseEvent") == 0)
        signal(SIGINT, do_nothing);
    if (is_in("failing device") && strcmp(name, "clBuildProgram") == 0)
        return BUILD_PROGRAM_FAILURE;
    if (is_in("failing device") && strcmp(name, "clGetProgramBuildInfo") == 0 &&
        w[1] == shim.device)
        return as_int(w[2]) == PROGRAM_BUILD_LOG ? answer(w + 3, shim.log, strlen(shim.log) + 1)
                                                 : answer(w + 3, &(int){BUILD_ERROR}, sizeof(int));
    if (is_in("no argument info") && strcmp(name, "clGetKernelArgInfo") == 0)
        return ARG_INFO_NOT_AVAILABLE;
    if (is_in("failing kernels") && strcmp(name, "clGetEventInfo") == 0 &&
        as_int(w[1]) == EVENT_STATUS && *(int *)w[3] == 0 && is_kernel_event(w[0]))
        *(int *)w[3] = OUT_OF_RESOURCES;
    if (is_in("unavailable") && strcmp(name, "clGetDeviceInfo") == 0 &&
        as_int(w[1]) == DEVICE_AVAILABLE && w[0] == shim.device)
        return answer(w + 2, &(int){0}, sizeof(int));
    if (is_in("OpenCL 1.2") && strcmp(name, "clGetDeviceInfo") == 0 &&
        as_int(w[1]) == DEVICE_VERSION)
        return answer(w + 2, "OpenCL 1.2 ", sizeof "OpenCL 1.2 ");
    if (is_in("NVIDIA's") && strcmp(name, "clGetDeviceInfo") == 0 &&
        as_int(w[1]) == DEVICE_VENDOR_ID)
        return answer(w + 2, &(int){0x10DE}, sizeof(int));
    if (is_in("no doubles") && strcmp(name, "clGetDeviceInfo") == 0 &&
        as_int(w[1]) == DEVICE_EXTENSIONS && w[3])
        for (char *found; (found = strstr(w[3], "cl_khr_fp64"));)
            *found = 'x';
    return code;
}

/* How often a wait asks again depends on the device's load, so only its first time counts. */
static bool is_poll(const char *name, Word *w) {
    Word earlier = shim.polled;
    bool asks_status = strcmp(name, "clGetEventInfo") == 0 && as_int(w[1]) == EVENT_STATUS;
    shim.polled = asks_status ? w[0] : NULL;
    return asks_status && w[0] == earlier;
}

static int call(const char *name, Word *w, int event_at, int retained) {
    if (depth > 0)
        return as_int(forward(name, w));
    /* A wait that fails has still waited, as it has on a driver that gives up its work. */
    bool must_run =
        strstr(name, "Finish") || strstr(name, "WaitForEvents") || strstr(name, "Unmap");
    bool fails = retained >= 0 && !is_poll(name, w) && is_due(name);
    int code = fails && !must_run ? shim.code : as_int(forward(name, w));
    bool made_event = code == 0 && event_at && w[event_at];
    shim.events += made_event;
    shim.handles += made_event + (code == 0 ? retained : 0);
    return fails ? shim.code : distort(name, w, code);
}

/* Gives the first context on one device again, for each later one on that device. */
static Word share_context(Word *w) {
    Word device = as_int(w[1]) == 1 ? *(Word *)w[2] : NULL;
    if (device && !shim.shared_context) {
        shim.shared_context = forward("clCreateContext", w);
        shim.shared_device = device;
    }
    if (!shim.shared_context || device != shim.shared_device)
        return forward("clCreateContext", w);
    *(int *)w[5] = as_int(forward("clRetainContext", (Word[14]){shim.shared_context}));
    return shim.shared_context;
}

static Word create(const char *name, Word *w, int code_at, int retained) {
    if (depth > 0)
        return forward(name, w);
    bool is_mute = is_in("mute link") && strcmp(name, "clLinkProgram") == 0;
    if (is_due(name)) {
        if (code_at)
            *(int *)w[code_at] = shim.code;
        return NULL;
    }
    if (is_mute)
        w[6] = w[7] = NULL; /* the callback */
    shim.contexts += strcmp(name, "clCreateContext") == 0;
    bool is_shared = shim.shares_contexts && strcmp(name, "clCreateContext") == 0;
    Word handle = is_shared ? share_context(w) : forward(name, w);
    if (is_mute && handle && *(int *)w[code_at] != 0) {
        forward("clReleaseProgram", (Word[14]){handle});
        return NULL;
    }
    shim.handles += handle ? retained : 0;
    return handle;
}

#define ARGUMENTS                                                                                  \
    (Word[]) {                                                                                     \
        a, b, c, d, e, f, g, h, i, j, k, l, m, n                                                   \
    }
#define CALL(name, event_at, retained)                                                             \
    int name(WORDS) {                                                                              \
        return call(#name, ARGUMENTS, event_at, retained);                                         \
    }
#define CREATE(name, code_at, retained)                                                            \
    Word name(WORDS) {                                                                             \
        return create(#name, ARGUMENTS, code_at, retained);                                        \
    }

// clang-format off
CREATE(clCreateBuffer, 4, 1) CREATE(clCreateCommandQueue, 3, 1) CREATE(clCreateContext, 5, 1)
CREATE(clCreateImage, 5, 1) CREATE(clCreateKernel, 2, 1) CREATE(clCreateProgramWithBinary, 6, 1)
CREATE(clCreateProgramWithIL, 3, 1) CREATE(clCreateProgramWithSource, 4, 1)
CREATE(clCreateSampler, 4, 1) CREATE(clCreateSubBuffer, 4, 1) CREATE(clCreateUserEvent, 1, 1)
CREATE(clLinkProgram, 8, 1) CREATE(clEnqueueMapBuffer, 9, 0)

CALL(clEnqueueBarrierWithWaitList, 3, 0) CALL(clEnqueueCopyBuffer, 8, 0)
CALL(clEnqueueCopyBufferToImage, 8, 0) CALL(clEnqueueCopyImageToBuffer, 8, 0)
CALL(clEnqueueCopyBufferRect, 12, 0) CALL(clEnqueueCopyImage, 8, 0) CALL(clEnqueueFillBuffer, 8, 0)
CALL(clEnqueueMarkerWithWaitList, 3, 0) CALL(clEnqueueNDRangeKernel, 8, 0)
CALL(clEnqueueReadBuffer, 8, 0) CALL(clEnqueueReadBufferRect, 13, 0) CALL(clEnqueueReadImage, 10, 0)
CALL(clEnqueueUnmapMemObject, 5, 0) CALL(clEnqueueWriteBuffer, 8, 0)
CALL(clEnqueueWriteBufferRect, 13, 0) CALL(clEnqueueWriteImage, 10, 0)

CALL(clEnqueueNativeKernel, 9, 0)

CALL(clRetainEvent, 0, 1) CALL(clRetainMemObject, 0, 1) CALL(clRetainProgram, 0, 1)

CALL(clBuildProgram, 0, 0) CALL(clCompileProgram, 0, 0) CALL(clFinish, 0, 0) CALL(clFlush, 0, 0)
CALL(clGetDeviceIDs, 0, 0) CALL(clGetDeviceInfo, 0, 0) CALL(clGetEventInfo, 0, 0)
CALL(clGetEventProfilingInfo, 0, 0) CALL(clGetKernelArgInfo, 0, 0) CALL(clGetKernelInfo, 0, 0)
CALL(clGetKernelWorkGroupInfo, 0, 0) CALL(clGetPlatformIDs, 0, 0) CALL(clGetPlatformInfo, 0, 0)
CALL(clGetProgramBuildInfo, 0, 0) CALL(clGetProgramInfo, 0, 0) CALL(clSetKernelArg, 0, 0)
CALL(clGetSupportedImageFormats, 0, 0) CALL(clWaitForEvents, 0, 0)

CALL(clReleaseCommandQueue, 0, -1) CALL(clReleaseContext, 0, -1) CALL(clReleaseEvent, 0, -1)
CALL(clReleaseKernel, 0, -1) CALL(clReleaseMemObject, 0, -1) CALL(clReleaseProgram, 0, -1)
CALL(clReleaseSampler, 0, -1)

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int open(const char *path, int flags, ...) {
    // clang-format on
    va_list rest;
    va_start(rest, flags);
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    bool is_ours = strstr(path, ".partial") || (flags & O_TMPFILE) == O_TMPFILE;
    if (is_ours && is_in("read-only disk")) {
        errno = EROFS;
        return -1;
    }
    int file = openat(AT_FDCWD, path, flags, mode);
    if (is_ours && is_in("full disk")) {
        int full = openat(AT_FDCWD, "/dev/full", O_WRONLY);
        dup2(full, file);
        close(full);
    }
    if (is_ours && is_in("killed writer") && write(file, "\211clbuildCACH", 12) > 0)
        raise(SIGKILL);
    return file;
}

/* mode(name [, device, log]); no name ends it. */
static int set_mode(lua_State *L) {
    snprintf(shim.mode, sizeof shim.mode, "%s", luaL_optstring(L, 1, ""));
    if (lua_isuserdata(L, 2)) {
        /* A device's object is its class, its flag and then its handle. */
        shim.device = ((void **)lua_touserdata(L, 2))[2];
        shim.log = luaL_checkstring(L, 3);
        lua_rawsetp(L, LUA_REGISTRYINDEX, &shim);
    }
    return 0;
}

/* fail_calls(first, how many, code [, name]) */
static int fail_calls(lua_State *L) {
    shim.countdown = (long)luaL_checkinteger(L, 1);
    shim.repeats = (long)luaL_checkinteger(L, 2);
    shim.code = (int)luaL_checkinteger(L, 3);
    snprintf(shim.only, sizeof shim.only, "%s", luaL_optstring(L, 4, ""));
    return 0;
}

static void *allocate(void *data, void *block, size_t old_size, size_t size) {
    bool grows = size > (block ? old_size : 0);
    shim.chances += grows;
    if (!grows || shim.refusals_left == 0 || --shim.allocations_left > 0)
        return shim.allocate(data, block, old_size, size);
    shim.refusals_left--;
    shim.faults++;
    return NULL;
}

/* starve(n, f): pcall(f), refusing its nth allocation, and Lua's second try at it. */
static int starve(lua_State *L) {
    void *data;
    shim.allocations_left = (long)luaL_checkinteger(L, 1);
    shim.refusals_left = 2;
    shim.allocate = lua_getallocf(L, &data);
    lua_setallocf(L, allocate, data);
    int status = lua_pcall(L, 0, 1, 0);
    lua_setallocf(L, shim.allocate, data);
    lua_pushboolean(L, status == LUA_OK);
    lua_insert(L, -2);
    return 2;
}

/* counts(): live handles, events made, faults made, chances to make one, contexts made. */
static int counts(lua_State *L) {
    lua_pushinteger(L, shim.handles);
    lua_pushinteger(L, shim.events);
    lua_pushinteger(L, shim.faults);
    lua_pushinteger(L, shim.chances);
    lua_pushinteger(L, shim.contexts);
    return 5;
}

/* failed_call(): the name of the last call that was made to fail. */
static int failed_call(lua_State *L) {
    lua_pushstring(L, shim.failed_call);
    return 1;
}

/* share_contexts(): for specs that make hundreds, which would take NVIDIA's driver minutes. */
static int share_contexts(lua_State *L) {
    (void)L;
    shim.shares_contexts = true;
    return 0;
}

static int set_environment(lua_State *L) {
    const char *name = luaL_checkstring(L, 1), *value = lua_tostring(L, 2);
    lua_pushboolean(L, (value ? setenv(name, value, 1) : unsetenv(name)) == 0);
    return 1;
}

/* fork(): nothing in the child; in the parent, the child's status once it has ended. */
static int fork_and_wait(lua_State *L) {
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        return 0;
    waitpid(child, &status, 0);
    lua_pushinteger(L, status);
    return 1;
}

/* interrupt_after(seconds): as the user's Ctrl-C would come. */
static int interrupt_after(lua_State *L) {
    timer_t timer;
    struct itimerspec delay = {.it_value.tv_nsec = (long)(1e9 * luaL_checknumber(L, 1))};
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGINT}, &timer);
    timer_settime(timer, 0, &delay, NULL);
    return 0;
}

int luaopen_shim(lua_State *L) {
    static const luaL_Reg functions[] = {{"mode", set_mode},
                                         {"fail_calls", fail_calls},
                                         {"starve", starve},
                                         {"counts", counts},
                                         {"failed_call", failed_call},
                                         {"share_contexts", share_contexts},
                                         {"setenv", set_environment},
                                         {"fork", fork_and_wait},
                                         {"interrupt_after", interrupt_after},
                                         {0}};
    luaL_newlib(L, functions);
    return 1;
}
