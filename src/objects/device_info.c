/* Every query of clGetDeviceInfo. */
#include "objects/device.h"

#include <CL/cl_ext.h>

static const Choice types[] = {{"gpu", CL_DEVICE_TYPE_GPU},
                               {"cpu", CL_DEVICE_TYPE_CPU},
                               {"accelerator", CL_DEVICE_TYPE_ACCELERATOR},
                               {"custom", CL_DEVICE_TYPE_CUSTOM},
                               {0}};
static const Choice float_features[] = {
    {"denorm", CL_FP_DENORM},
    {"inf_nan", CL_FP_INF_NAN},
    {"round_to_nearest", CL_FP_ROUND_TO_NEAREST},
    {"round_to_zero", CL_FP_ROUND_TO_ZERO},
    {"round_to_inf", CL_FP_ROUND_TO_INF},
    {"fma", CL_FP_FMA},
    {"soft_float", CL_FP_SOFT_FLOAT},
    {"correctly_rounded_divide_sqrt", CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
    {0}};
static const Choice cache_types[] = {
    {"none", CL_NONE}, {"read_only", CL_READ_ONLY_CACHE}, {"read_write", CL_READ_WRITE_CACHE}, {0}};
static const Choice queue_features[] = {{"out_of_order", CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
                                        {"profiling", CL_QUEUE_PROFILING_ENABLE},
                                        {0}};
static const Choice local_types[] = {
    {"none", CL_NONE}, {"local", CL_LOCAL}, {"global", CL_GLOBAL}, {0}};
static const Choice execution[] = {
    {"kernel", CL_EXEC_KERNEL}, {"native_kernel", CL_EXEC_NATIVE_KERNEL}, {0}};
static const Choice partitions[] = {{"equally", CL_DEVICE_PARTITION_EQUALLY},
                                    {"by_counts", CL_DEVICE_PARTITION_BY_COUNTS},
                                    {"by_affinity_domain", CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN},
                                    {0}};
static const Choice domains[] = {
    {"numa", CL_DEVICE_AFFINITY_DOMAIN_NUMA},
    {"l4_cache", CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE},
    {"l3_cache", CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE},
    {"l2_cache", CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE},
    {"l1_cache", CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE},
    {"next_partitionable", CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE},
    {0}};
static const Choice svm_features[] = {{"coarse_grain_buffer", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
                                      {"fine_grain_buffer", CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
                                      {"fine_grain_system", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM},
                                      {"atomics", CL_DEVICE_SVM_ATOMICS},
                                      {0}};
static const Choice atomics[] = {{"order_relaxed", CL_DEVICE_ATOMIC_ORDER_RELAXED},
                                 {"order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
                                 {"order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
                                 {"scope_work_item", CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM},
                                 {"scope_work_group", CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP},
                                 {"scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE},
                                 {"scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES},
                                 {0}};
static const Choice enqueue_features[] = {
    {"supported", CL_DEVICE_QUEUE_SUPPORTED},
    {"replaceable_default", CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT},
    {0}};

#define QUERY(name, shape)                                                                         \
    { #name, CL_DEVICE_##name, INFO_##shape, NULL }
#define NAMED(name, shape, choices)                                                                \
    { #name, CL_DEVICE_##name, INFO_##shape, choices }

static const InfoQuery queries[] = {
    QUERY(ADDRESS_BITS, NUMBER),
    NAMED(ATOMIC_FENCE_CAPABILITIES, FLAGS, atomics),
    NAMED(ATOMIC_MEMORY_CAPABILITIES, FLAGS, atomics),
    QUERY(AVAILABLE, BOOLEAN),
    QUERY(BUILT_IN_KERNELS, WORDS),
    QUERY(BUILT_IN_KERNELS_WITH_VERSION, VERSIONED),
    QUERY(COMPILER_AVAILABLE, BOOLEAN),
    NAMED(DEVICE_ENQUEUE_CAPABILITIES, FLAGS, enqueue_features),
    NAMED(DOUBLE_FP_CONFIG, FLAGS, float_features),
    QUERY(ENDIAN_LITTLE, BOOLEAN),
    QUERY(ERROR_CORRECTION_SUPPORT, BOOLEAN),
    NAMED(EXECUTION_CAPABILITIES, FLAGS, execution),
    QUERY(EXTENSIONS, WORDS),
    QUERY(EXTENSIONS_WITH_VERSION, VERSIONED),
    QUERY(GENERIC_ADDRESS_SPACE_SUPPORT, BOOLEAN),
    QUERY(GLOBAL_MEM_CACHELINE_SIZE, NUMBER),
    QUERY(GLOBAL_MEM_CACHE_SIZE, NUMBER),
    NAMED(GLOBAL_MEM_CACHE_TYPE, CHOICE, cache_types),
    QUERY(GLOBAL_MEM_SIZE, NUMBER),
    QUERY(GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, NUMBER),
    NAMED(HALF_FP_CONFIG, FLAGS, float_features),
    QUERY(HOST_UNIFIED_MEMORY, BOOLEAN),
    QUERY(ILS_WITH_VERSION, VERSIONED),
    QUERY(IL_VERSION, TEXT),
    QUERY(IMAGE2D_MAX_HEIGHT, NUMBER),
    QUERY(IMAGE2D_MAX_WIDTH, NUMBER),
    QUERY(IMAGE3D_MAX_DEPTH, NUMBER),
    QUERY(IMAGE3D_MAX_HEIGHT, NUMBER),
    QUERY(IMAGE3D_MAX_WIDTH, NUMBER),
    QUERY(IMAGE_BASE_ADDRESS_ALIGNMENT, NUMBER),
    QUERY(IMAGE_MAX_ARRAY_SIZE, NUMBER),
    QUERY(IMAGE_MAX_BUFFER_SIZE, NUMBER),
    QUERY(IMAGE_PITCH_ALIGNMENT, NUMBER),
    QUERY(IMAGE_SUPPORT, BOOLEAN),
    QUERY(LATEST_CONFORMANCE_VERSION_PASSED, TEXT),
    QUERY(LINKER_AVAILABLE, BOOLEAN),
    QUERY(LOCAL_MEM_SIZE, NUMBER),
    NAMED(LOCAL_MEM_TYPE, CHOICE, local_types),
    QUERY(MAX_CLOCK_FREQUENCY, NUMBER),
    QUERY(MAX_COMPUTE_UNITS, NUMBER),
    QUERY(MAX_CONSTANT_ARGS, NUMBER),
    QUERY(MAX_CONSTANT_BUFFER_SIZE, NUMBER),
    QUERY(MAX_GLOBAL_VARIABLE_SIZE, NUMBER),
    QUERY(MAX_MEM_ALLOC_SIZE, NUMBER),
    QUERY(MAX_NUM_SUB_GROUPS, NUMBER),
    QUERY(MAX_ON_DEVICE_EVENTS, NUMBER),
    QUERY(MAX_ON_DEVICE_QUEUES, NUMBER),
    QUERY(MAX_PARAMETER_SIZE, NUMBER),
    QUERY(MAX_PIPE_ARGS, NUMBER),
    QUERY(MAX_READ_IMAGE_ARGS, NUMBER),
    QUERY(MAX_READ_WRITE_IMAGE_ARGS, NUMBER),
    QUERY(MAX_SAMPLERS, NUMBER),
    QUERY(MAX_WORK_GROUP_SIZE, NUMBER),
    QUERY(MAX_WORK_ITEM_DIMENSIONS, NUMBER),
    QUERY(MAX_WORK_ITEM_SIZES, SIZES),
    QUERY(MAX_WRITE_IMAGE_ARGS, NUMBER),
    QUERY(MEM_BASE_ADDR_ALIGN, NUMBER),
    QUERY(MIN_DATA_TYPE_ALIGN_SIZE, NUMBER),
    QUERY(NAME, TEXT),
    QUERY(NATIVE_VECTOR_WIDTH_CHAR, NUMBER),
    QUERY(NATIVE_VECTOR_WIDTH_DOUBLE, NUMBER),
    QUERY(NATIVE_VECTOR_WIDTH_FLOAT, NUMBER),
    QUERY(NATIVE_VECTOR_WIDTH_HALF, NUMBER),
    QUERY(NATIVE_VECTOR_WIDTH_INT, NUMBER),
    QUERY(NATIVE_VECTOR_WIDTH_LONG, NUMBER),
    QUERY(NATIVE_VECTOR_WIDTH_SHORT, NUMBER),
    QUERY(NON_UNIFORM_WORK_GROUP_SUPPORT, BOOLEAN),
    QUERY(NUMERIC_VERSION, VERSION),
    QUERY(OPENCL_C_ALL_VERSIONS, VERSIONED),
    QUERY(OPENCL_C_FEATURES, VERSIONED),
    QUERY(OPENCL_C_VERSION, TEXT),
    NAMED(PARTITION_AFFINITY_DOMAIN, FLAGS, domains),
    QUERY(PARTITION_MAX_SUB_DEVICES, NUMBER),
    NAMED(PARTITION_PROPERTIES, CHOICES, partitions),
    NAMED(PARTITION_TYPE, CHOICES, partitions),
    QUERY(PIPE_MAX_ACTIVE_RESERVATIONS, NUMBER),
    QUERY(PIPE_MAX_PACKET_SIZE, NUMBER),
    QUERY(PIPE_SUPPORT, BOOLEAN),
    QUERY(PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, NUMBER),
    QUERY(PREFERRED_INTEROP_USER_SYNC, BOOLEAN),
    QUERY(PREFERRED_LOCAL_ATOMIC_ALIGNMENT, NUMBER),
    QUERY(PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_CHAR, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_DOUBLE, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_FLOAT, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_HALF, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_INT, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_LONG, NUMBER),
    QUERY(PREFERRED_VECTOR_WIDTH_SHORT, NUMBER),
    QUERY(PREFERRED_WORK_GROUP_SIZE_MULTIPLE, NUMBER),
    QUERY(PRINTF_BUFFER_SIZE, NUMBER),
    QUERY(PROFILE, TEXT),
    QUERY(PROFILING_TIMER_RESOLUTION, NUMBER),
    QUERY(QUEUE_ON_DEVICE_MAX_SIZE, NUMBER),
    QUERY(QUEUE_ON_DEVICE_PREFERRED_SIZE, NUMBER),
    NAMED(QUEUE_ON_DEVICE_PROPERTIES, FLAGS, queue_features),
    NAMED(QUEUE_ON_HOST_PROPERTIES, FLAGS, queue_features),
    NAMED(QUEUE_PROPERTIES, FLAGS, queue_features),
    QUERY(REFERENCE_COUNT, NUMBER),
    NAMED(SINGLE_FP_CONFIG, FLAGS, float_features),
    QUERY(SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, BOOLEAN),
    NAMED(SVM_CAPABILITIES, FLAGS, svm_features),
    NAMED(TYPE, MAIN_FLAG, types),
    QUERY(VENDOR, TEXT),
    QUERY(VENDOR_ID, NUMBER),
    QUERY(VERSION, TEXT),
    QUERY(WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, BOOLEAN),
    {"DRIVER_VERSION", CL_DRIVER_VERSION, INFO_TEXT, NULL},
    {0},
};

static cl_int get_info(void *id, cl_uint parameter, size_t size, void *value, size_t *size_out) {
    return clGetDeviceInfo(id, parameter, size, value, size_out);
}

const InfoSource device_info = {&device_class, "clGetDeviceInfo", get_info, queries};
