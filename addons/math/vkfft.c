/* The module clbuild_math.vkfft, under clbuild.fft. */
#include "clbuild.h"
#include "fields.h"

#define VKFFT_BACKEND 3
#include <vkFFT.h>

#define PLAN "clbuild.fft plan"

/* VkFFT keeps pointers to these. */
typedef struct Plan {
    VkFFTApplication application;
    cl_context context;
    cl_device_id device;
    cl_mem out, source;
    uint64_t bytes;
    bool is_inverse, is_ready;
} Plan;

static int plan_release(lua_State *L) {
    Plan *plan = luaL_checkudata(L, 1, PLAN);
    if (plan->is_ready)
        deleteVkFFT(&plan->application);
    plan->is_ready = false;
    return 0;
}

/* plan(ctx, transform): a plan, and VkFFT's status. clbuild.fft.plans lists a transform's fields.
 */
static int plan_new(lua_State *L) {
    Plan *plan = memset(lua_newuserdatauv(L, sizeof *plan, 0), 0, sizeof *plan);
    luaL_setmetatable(L, PLAN);
    plan->bytes = size_field(L, 2, "bytes");
    plan->is_inverse = flag_field(L, 2, "is_inverse");
    VkFFTConfiguration settings = {
        .FFTdim = size_field(L, 2, "rank"),
        .size = {size_field(L, 2, "x"), size_field(L, 2, "y"), size_field(L, 2, "z")},
        .numberBatches = size_field(L, 2, "batches"),
        .omitDimension = {flag_field(L, 2, "skips_x")},
        .doublePrecision = flag_field(L, 2, "is_double"),
        .isInputFormatted = !flag_field(L, 2, "is_in_place"),
        .makeForwardPlanOnly = !plan->is_inverse,
        .makeInversePlanOnly = plan->is_inverse,
        .fixMaxRadixBluestein = flag_field(L, 2, "pads_to_power_of_two") ? 2 : 0,
        .normalize = 1,
        .context = &plan->context,
        .device = &plan->device,
        .bufferSize = &plan->bytes,
        .inputBufferSize = &plan->bytes,
    };
    cl_command_queue queue = clbuild_begin_work(L, 1, "fft");
    plan->context = clbuild_to_context(L, 1);
    clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &plan->device, NULL);
    VkFFTResult status = initializeVkFFT(&plan->application, settings);
    plan->is_ready = status == VKFFT_SUCCESS;
    lua_pushinteger(L, status);
    return 2;
}

/* run(ctx, plan, out, source): VkFFT's status. */
static int run(lua_State *L) {
    Plan *plan = luaL_checkudata(L, 2, PLAN);
    luaL_argcheck(L, plan->is_ready, 2, "not ready");
    plan->out = clbuild_use_buffer(L, 3, true);
    plan->source = clbuild_use_buffer(L, 4, false);
    cl_command_queue queue = clbuild_begin_work(L, 1, "fft");
    VkFFTLaunchParams launch = {
        .commandQueue = &queue, .buffer = &plan->out, .inputBuffer = &plan->source};
    lua_pushinteger(L, VkFFTAppend(&plan->application, plan->is_inverse ? 1 : -1, &launch));
    return 1;
}

EXPORTED int luaopen_clbuild_math_vkfft(lua_State *L) {
    static const luaL_Reg functions[] = {{"plan", plan_new}, {"run", run}, {0}};
    luaL_newmetatable(L, PLAN);
    lua_pushcfunction(L, plan_release);
    lua_setfield(L, -2, "__gc");
    luaL_newlib(L, functions);
    return 1;
}
