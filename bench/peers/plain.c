/* OpenCL from C, with no checks but the driver's own. */
#include "plain.h"

#include <lauxlib.h>

enum { LAUNCHES = 20000, TABLE_LENGTH = 1 << 20, PINNED_LENGTH = 1 << 26 };

static const char *folder;
static size_t elements;

static cl_program read_program(const char *name) {
    static char path[4096], text[1 << 20];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    require(file != NULL, path);
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    return clCreateProgramWithSource(context, 1, &(const char *){text}, &length, NULL);
}

static cl_kernel vector_add(void) {
    cl_program program = read_program("add.cl");
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    return clCreateKernel(program, "vectorAdd", NULL);
}

static void add(cl_kernel kernel, size_t range, cl_mem c, cl_mem a, cl_mem b, cl_ulong length) {
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &c);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &a);
    clSetKernelArg(kernel, 2, sizeof(cl_mem), &b);
    clSetKernelArg(kernel, 3, sizeof length, &length);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &range, NULL, 0, NULL, NULL);
}

static void transfer(cl_mem buffer, void *into, const void *from, size_t count) {
    if (from)
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(float), from, 0, NULL, NULL);
    else
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(float), into, 0, NULL, NULL);
}

static void case_launch(void) {
    cl_kernel kernel = vector_add();
    cl_mem a = filled(1, 1), b = filled(1, 2), c = filled(1, 0);
    MEASURE(
        "launch", LAUNCHES, , for (int i = 0; i < LAUNCHES / 2; i++) {
            add(kernel, 1, c, a, b, 1);
            add(kernel, 1, a, b, c, 0);
        })
    require(element(c, 0) == 3, "the sum");
}

static void push_table(lua_State *L, const float *values) {
    lua_createtable(L, TABLE_LENGTH, 0);
    for (int i = 0; i < TABLE_LENGTH; i++) {
        lua_pushnumber(L, values[i]);
        lua_rawseti(L, -2, i + 1);
    }
}

static void read_table(lua_State *L, float *values) {
    for (int i = 0; i < TABLE_LENGTH; i++) {
        lua_rawgeti(L, -1, i + 1);
        values[i] = (float)lua_tonumber(L, -1);
        lua_pop(L, 1);
    }
}

static void case_tables(void) {
    static float values[TABLE_LENGTH];
    lua_State *L = luaL_newstate();
    cl_mem buffer = filled(TABLE_LENGTH, 0);
    for (int i = 0; i < TABLE_LENGTH; i++)
        values[i] = (float)i + 1.5F;
    push_table(L, values);
    MEASURE("table_to", 1, , (read_table(L, values), transfer(buffer, NULL, values, TABLE_LENGTH)))
    MEASURE("table_from", 1, (lua_rawsetp(L, LUA_REGISTRYINDEX, values), lua_gc(L, LUA_GCCOLLECT)),
            (transfer(buffer, values, NULL, TABLE_LENGTH), push_table(L, values)))
    lua_rawgeti(L, -1, TABLE_LENGTH);
    require(lua_tonumber(L, -1) == TABLE_LENGTH + 0.5, "the round trip");
}

static void case_pinned(void) {
    size_t bytes = PINNED_LENGTH * sizeof(float);
    cl_mem buffer = filled(PINNED_LENGTH, 0);
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, bytes, NULL, NULL);
    float *host = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                     0, NULL, NULL, NULL);
    for (int i = 0; i < PINNED_LENGTH; i++)
        host[i] = 7;
    MEASURE("upload", 1, , transfer(buffer, NULL, host, PINNED_LENGTH))
    memset(host, 0, bytes);
    MEASURE("download", 1, , transfer(buffer, host, NULL, PINNED_LENGTH))
    require(host[PINNED_LENGTH - 1] == 7, "the round trip");
}

static void case_add(void) {
    cl_kernel kernel = vector_add();
    cl_mem a = filled(elements, 1), b = filled(elements, 2), c = filled(elements, 0);
    size_t prime = elements == 1 << 24 ? 16777213 : 67108859;
    MEASURE("add_prime", 1, , add(kernel, prime, c, a, b, prime))
    MEASURE("add", 1, , add(kernel, elements, c, a, b, elements))
    require(element(c, elements - 1) == 3, "the sum");
}

static void case_start(void) {
    size_t range = 64;
    cl_mem out = filled(range, 0);
    double start = now();
    cl_program units[] = {read_program("unit1.cl"), read_program("unit2.cl"),
                          read_program("unit3.cl")};
    for (int i = 0; i < 3; i++)
        clCompileProgram(units[i], 1, &device, "", 0, NULL, NULL, NULL, NULL);
    cl_program program = clLinkProgram(context, 1, &device, "", 3, units, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k1", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    clSetKernelArg(kernel, 1, sizeof(float), &(float){0.5F});
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &range, NULL, 0, NULL, NULL);
    require(element(out, 0) > 0, "the first result");
    printf("start %g\n", now() - start);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"launch", case_launch},
                 {"tables", case_tables},
                 {"pinned", case_pinned},
                 {"add", case_add},
                 {"start", case_start}};
    require(count == 5, "reading the arguments");
    elements = strtoul(arguments[3], NULL, 10);
    folder = arguments[4];
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(cases[i].name, arguments[1]) == 0) {
            open_device(arguments[2]);
            cases[i].run();
            print_peak();
        }
    }
    return 0;
}
