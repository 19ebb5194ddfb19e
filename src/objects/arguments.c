#include "objects/arguments.h"

#include "base/convert.h"
#include "objects/buffer.h"
#include "objects/host.h"
#include "objects/image.h"
#include "objects/sampler.h"
#include "objects/value.h"

/* One argument on its way to the driver. */
typedef struct Argument {
    Kernel *kernel;
    Parameter *parameter;
    cl_uint position; /* from 0 */
    int index;        /* on the stack */
} Argument;

static Phrase name_of(const Kernel *kernel, const Parameter *parameter) {
    int position = (int)(parameter - kernel->parameters) + 1;
    if (!parameter->declaration)
        return phrase("argument %d of %s", position, kernel->name);
    return phrase("argument %d of %s (%s)", position, kernel->name, parameter->declaration);
}

static Phrase expectation(const Parameter *parameter) {
    const char *type = parameter->type ? parameter->type->name : parameter->type_name;
    switch (parameter->kind) {
    case PARAMETER_VALUE:
    case PARAMETER_IMAGE: return phrase("%s %s", article(type), type);
    case PARAMETER_POINTER:
        return parameter->any_type ? phrase("a buffer")
                                   : phrase("%s %s buffer", article(type), type);
    case PARAMETER_LOCAL: return phrase("local memory, from cl.localmem(\"%s\", count)", type);
    case PARAMETER_SAMPLER: return phrase("a sampler");
    default: return phrase("a buffer, an image, a sampler, local memory or a cl.value");
    }
}

static _Noreturn void reject(lua_State *L, const Argument *argument, const char *advice) {
    fail(L, "argument", "%s: expected %s, got %s%s",
         name_of(argument->kernel, argument->parameter).text, expectation(argument->parameter).text,
         describe(L, argument->index).text, advice);
}

enum { ANCHOR_ARGUMENT, ANCHOR_TYPE };

/* Pops a value, and keeps it alive on the parameter's behalf. */
static void anchor(lua_State *L, const Argument *argument, int which) {
    lua_setiuservalue(L, 1, KERNEL_FIRST_ANCHOR + 2 * (int)argument->position + which);
}

/* Asks clbuild/build/typedefs.lua what a typedef or struct is. It gets the argument as a sample,
 * and returns a type, or nothing if the program cannot say; it raises for a layout that differs. */
static void resolve_type(lua_State *L, const Argument *argument) {
    Parameter *parameter = argument->parameter;
    lua_getiuservalue(L, 1, KERNEL_DESCRIPTION);
    lua_getfield(L, -1, "resolve");
    lua_pushinteger(L, argument->position + 1);
    lua_pushvalue(L, argument->index);
    lua_call(L, 2, 1);
    object_use(L, &argument->kernel->member.object, NULL);
    parameter->any_type = lua_isnil(L, -1);
    parameter->type = parameter->any_type ? NULL : type_check(L, -1);
    anchor(L, argument, ANCHOR_TYPE);
    lua_pop(L, 1);
}

static bool takes_type(lua_State *L, const Argument *argument, const Type *given) {
    const Parameter *parameter = argument->parameter;
    if (parameter->type == given || parameter->any_type || parameter->kind == PARAMETER_UNKNOWN)
        return true;
    if (!parameter->type || (parameter->type->lanes == 0 && !type_same(parameter->type, given)))
        resolve_type(L, argument);
    return parameter->any_type || type_same(parameter->type, given);
}

static _Noreturn void fail_refused(lua_State *L, Argument argument, cl_int code) {
    fail_code(L, code, "clSetKernelArg", "%s: the driver refused %s",
              name_of(argument.kernel, argument.parameter).text, describe(L, argument.index).text);
}

static inline void set(lua_State *L, const Argument *argument, size_t size, const void *value) {
    Parameter *parameter = argument->parameter;
    cl_int code = clSetKernelArg(argument->kernel->handle, argument->position, size, value);
    parameter->is_set = code == CL_SUCCESS;
    parameter->holds_bits = false;
    parameter->held = NULL;
    parameter->memory = NULL;
    parameter->local_bytes = 0;
    if (code != CL_SUCCESS)
        fail_refused(L, *argument, code);
}

static void check_kind(lua_State *L, const Argument *argument, ParameterKind kind) {
    if (argument->parameter->kind != kind && argument->parameter->kind != PARAMETER_UNKNOWN)
        reject(L, argument, "");
}

static void check_member(lua_State *L, const Argument *argument, const Member *member) {
    const Context *context = argument->kernel->member.context;
    if (!member->object.alive || member->context != context)
        member_use(L, member, context, name_of(argument->kernel, argument->parameter).text);
}

static void set_buffer(lua_State *L, const Argument *argument, Buffer *buffer) {
    const Array *array = &buffer->array;
    check_member(L, argument, &array->member);
    check_kind(L, argument, PARAMETER_POINTER);
    if (!takes_type(L, argument, array->type))
        reject(L, argument, "; buffer:as(type) views the same bytes as another type");
    check_member(L, argument, &array->member);
    if (argument->parameter->read_only && array->memory->access == CL_MEM_WRITE_ONLY)
        reject(L, argument, " that is write-only");

    cl_mem handle =
        buffer->offset == 0 || buffer->region
            ? buffer_handle(L, buffer, NULL)
            : buffer_handle(L, buffer, name_of(argument->kernel, argument->parameter).text);
    set(L, argument, sizeof(cl_mem), &handle);
    argument->parameter->memory = array->memory;
    argument->kernel->uses_shared_memory |= array->memory->shared != NULL;
}

static void set_image(lua_State *L, const Argument *argument, const Image *image) {
    Parameter *parameter = argument->parameter;
    check_member(L, argument, &image->array.member);
    check_kind(L, argument, PARAMETER_IMAGE);
    Memory *memory = image->array.memory;
    if (parameter->kind == PARAMETER_IMAGE) {
        if (!parameter->any_type && strcmp(parameter->type_name, image->type_name) != 0)
            reject(L, argument, "");
        if (memory->access == CL_MEM_READ_ONLY && !parameter->read_only)
            reject(L, argument, " that is read-only");
        if (memory->access == CL_MEM_WRITE_ONLY && !parameter->write_only)
            reject(L, argument, " that is write-only");
    }
    set(L, argument, sizeof(cl_mem), &memory->handle);
    parameter->memory = memory;
}

static void set_stated(lua_State *L, const Argument *argument, const Value *value) {
    bool is_local = value->object.class == &localmem_class;
    check_kind(L, argument, is_local ? PARAMETER_LOCAL : PARAMETER_VALUE);
    if (!takes_type(L, argument, value->type))
        reject(L, argument, "");
    size_t bytes = value->type->size * (is_local ? value->count : 1);
    /* Pointers take NULL and values do not. That tells them apart where there is no other way,
     * and a number taken for a buffer's handle would crash. */
    if (!is_local && argument->parameter->kind == PARAMETER_UNKNOWN &&
        clSetKernelArg(argument->kernel->handle, argument->position, sizeof(cl_mem), NULL) ==
            CL_SUCCESS) {
        argument->parameter->is_set = false;
        argument->parameter->held = NULL;
        reject(L, argument, ", but the parameter is a pointer");
    }
    set(L, argument, bytes, is_local ? NULL : value->bytes);
    argument->parameter->local_bytes = is_local ? bytes : 0;
}

static void set_object(lua_State *L, const Argument *argument, Object *object) {
    const Class *class = object->class;
    if (class == &buffer_class) {
        set_buffer(L, argument, (Buffer *)object);
    } else if (class == &image_class) {
        set_image(L, argument, (Image *)object);
    } else if (class == &value_class || class == &localmem_class) {
        set_stated(L, argument, (Value *)object);
    } else if (class == &sampler_class) {
        check_member(L, argument, (Member *)object);
        check_kind(L, argument, PARAMETER_SAMPLER);
        set(L, argument, sizeof(cl_sampler), &((Sampler *)object)->handle);
    } else if (class == &null_class) {
        check_kind(L, argument, PARAMETER_POINTER);
        set(L, argument, sizeof(cl_mem), NULL);
    } else {
        reject(L, argument,
               class == &host_class ? "; ctx:buffer(type, host) copies it to the device" : "");
    }
    lua_pushvalue(L, argument->index);
    anchor(L, argument, ANCHOR_ARGUMENT);
    argument->parameter->held = object;
}

static void set_plain(lua_State *L, const Argument *argument) {
    /* Above any device's max_parameter_size. */
    enum { LARGEST_VALUE = 32 * 1024 };
    const Parameter *parameter = argument->parameter;
    int lua_kind = lua_type(L, argument->index);
    if (parameter->kind == PARAMETER_POINTER && lua_kind == LUA_TTABLE)
        reject(L, argument, "; ctx:buffer(type, list) makes one");
    if ((parameter->kind != PARAMETER_VALUE && parameter->kind != PARAMETER_UNKNOWN) ||
        (lua_kind != LUA_TNUMBER && lua_kind != LUA_TTABLE))
        reject(L, argument, "");
    if (parameter->kind == PARAMETER_VALUE && !parameter->type)
        resolve_type(L, argument);
    const Type *type = parameter->type;
    if (!type)
        fail_code(
            L, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "clGetKernelArgInfo",
            "%s: this program does not tell the parameter's type, so state it: cl.value(type, v)",
            name_of(argument->kernel, parameter).text);
    if (type->size > LARGEST_VALUE)
        fail(L, "limit", "%s: %zu bytes are too many to pass by value; use a buffer",
             name_of(argument->kernel, parameter).text, type->size);

    char bytes[LARGEST_VALUE];
    Mismatch mismatch;
    if (!encode(L, argument->index, type, bytes, &mismatch))
        fail_mismatch(L, name_of(argument->kernel, parameter).text, &mismatch);
    set(L, argument, type->size, bytes);
}

static void set_any(lua_State *L, Argument argument) {
    Object *object = object_any(L, argument.index);
    if (object)
        set_object(L, &argument, object);
    else
        set_plain(L, &argument);
}

/* Whether set_buffer would have nothing to do but pass on the handle. */
static inline bool is_ordinary(const Buffer *buffer, const Argument *argument) {
    const Array *array = &buffer->array;
    return array->member.object.alive && array->type == argument->parameter->type &&
           array->member.context == argument->kernel->member.context && array->count > 0 &&
           buffer->offset == 0 && array->memory->access != CL_MEM_WRITE_ONLY &&
           !array->memory->shared;
}

static inline bool set_ordinary_buffer(lua_State *L, const Argument *argument, Buffer *buffer) {
    if (!buffer || !lua_getmetatable(L, argument->index))
        return false;
    const State *state = argument->kernel->member.context->state;
    if (lua_topointer(L, -1) != state->buffer_metatable || !is_ordinary(buffer, argument)) {
        lua_pop(L, 1);
        return false;
    }
    set(L, argument, sizeof(cl_mem), &buffer->array.memory->handle);
    lua_copy(L, argument->index, -1);
    anchor(L, argument, ANCHOR_ARGUMENT);
    argument->parameter->held = &buffer->array.member.object;
    argument->parameter->memory = buffer->array.memory;
    return true;
}

static inline bool set_scalar(lua_State *L, const Argument *argument) {
    Parameter *parameter = argument->parameter;
    const Type *type = parameter->type;
    uint64_t bits = 0;
    if (!type || type->lanes != 1 || !encode_scalar(L, argument->index, type->scalar, &bits))
        return false;
    if (!parameter->holds_bits || parameter->bits != bits)
        set(L, argument, type->size, &bits);
    parameter->holds_bits = true;
    parameter->bits = bits;
    return true;
}

/* The common cases are short cuts; set_any takes all the others, and explains any refusal. */
static inline void set_argument(lua_State *L, Kernel *kernel, cl_uint position, int index) {
    Parameter *parameter = &kernel->parameters[position];
    Argument argument = {kernel, parameter, position, index};
    bool is_done;
    if (parameter->kind == PARAMETER_VALUE) {
        is_done = set_scalar(L, &argument);
    } else {
        void *given = lua_touserdata(L, index);
        is_done = (given && given == parameter->held) || (parameter->kind == PARAMETER_POINTER &&
                                                          set_ordinary_buffer(L, &argument, given));
    }
    if (!is_done)
        set_any(L, argument);
}

static void forget_arguments(lua_State *L, Kernel *kernel) {
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        Parameter *parameter = &kernel->parameters[i];
        parameter->is_set = parameter->holds_bits = false;
        if (parameter->held) {
            parameter->held = NULL;
            lua_pushnil(L);
            anchor(L, &(Argument){.position = i}, ANCHOR_ARGUMENT);
        }
    }
    kernel->is_torn = false;
}

static void restore_bindings(lua_State *L, Kernel *kernel) {
    if (kernel->is_torn)
        forget_arguments(L, kernel);
    lua_getiuservalue(L, 1, KERNEL_BINDINGS);
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        if (lua_rawgeti(L, -1, i + 1) != LUA_TNIL)
            set_argument(L, kernel, i, lua_gettop(L));
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    kernel->bindings_stale = false;
}

static _Noreturn void fail_count(lua_State *L, const Kernel *kernel, Phrase got) {
    fail(L, "argument", "%s takes %u argument%s after the range, got %s",
         kernel_push_text(L, "signature"), kernel->parameter_count,
         kernel->parameter_count == 1 ? "" : "s", got.text);
}

void arguments_set(lua_State *L, Kernel *kernel, int first, int count) {
    if (count == 0) {
        if (kernel->bindings_stale)
            restore_bindings(L, kernel);
        for (const Parameter *each = kernel->parameters;
             each < kernel->parameters + kernel->parameter_count; each++)
            if (!each->is_set)
                fail_count(L, kernel, phrase("0, and nothing is bound to '%s'", each->name));
        return;
    }
    if ((cl_uint)count != kernel->parameter_count)
        fail_count(L, kernel, phrase("%d", count));
    kernel->bindings_stale = kernel->is_torn = true;
    for (int i = 0; i < count; i++)
        set_argument(L, kernel, (cl_uint)i, first + i);
    kernel->is_torn = false;
}

size_t arguments_check(lua_State *L, Kernel *kernel, const Queue *queue) {
    bool on_other_queue = queue != kernel->member.context->default_queue;
    size_t local_bytes = 0;
    for (const Parameter *each = kernel->parameters;
         each < kernel->parameters + kernel->parameter_count; each++) {
        if (!each->held)
            continue;
        if (!each->held->alive)
            fail_unusable(L, each->held, name_of(kernel, each).text);
        /* Capped, so that absurd sizes cannot wrap the sum around. */
        local_bytes += each->local_bytes < UINT32_MAX ? each->local_bytes : UINT32_MAX;
        Memory *memory = each->memory;
        if (!memory)
            continue;
        memory->left_default_queue |= on_other_queue;
        if (memory->mappings)
            memory_check_unmapped(L, memory, !each->read_only, name_of(kernel, each).text);
        if (each->in_constant_space &&
            array_bytes((Array *)each->held) > queue->device->constant_bytes)
            fail(L, "limit", "%s: the buffer has %zu bytes, but constant memory on %s holds %llu",
                 name_of(kernel, each).text, array_bytes((Array *)each->held),
                 queue->device->name.text, (unsigned long long)queue->device->constant_bytes);
    }
    return local_bytes;
}

/* The key is a parameter's name or its position. */
static cl_uint find_parameter(lua_State *L, const Kernel *kernel, int key) {
    lua_Integer position;
    if (to_integer(L, key, &position) && position >= 1 && position <= kernel->parameter_count)
        return (cl_uint)position - 1;
    for (cl_uint i = 0; lua_type(L, key) == LUA_TSTRING && i < kernel->parameter_count; i++)
        if (strcmp(kernel->parameters[i].name, lua_tostring(L, key)) == 0)
            return i;
    lua_newtable(L);
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        lua_pushboolean(L, true);
        lua_setfield(L, -2, kernel->parameters[i].name);
    }
    fail_unknown(L, key, phrase("%s parameter", kernel->name).text);
}

int kernel_bind(lua_State *L) {
    enum { GIVEN = 2, BINDINGS, KEY, VALUE };
    Kernel *kernel = object_live(L, 1, &kernel_class, NULL);
    if (!lua_istable(L, GIVEN))
        fail(L, "argument", "expected a table of arguments by name, got %s",
             describe(L, GIVEN).text);
    lua_settop(L, GIVEN);
    lua_getiuservalue(L, 1, KERNEL_BINDINGS);
    for (lua_pushnil(L); lua_next(L, GIVEN);) {
        cl_uint position = find_parameter(L, kernel, KEY);
        const Parameter *parameter = &kernel->parameters[position];
        object_use(L, &kernel->member.object, NULL);
        set_argument(L, kernel, position, VALUE);
        /* Bind what the table holds now, whatever the script does to it later. */
        if (lua_istable(L, VALUE)) {
            push_decoded(L, parameter->type, push_encoded(L, VALUE, parameter->type, false));
            lua_replace(L, VALUE);
            lua_settop(L, VALUE);
        }
        lua_rawseti(L, BINDINGS, position + 1);
    }
    lua_settop(L, 1);
    return 1;
}

int kernel_unbind(lua_State *L) {
    Kernel *kernel = object_live(L, 1, &kernel_class, NULL);
    forget_arguments(L, kernel);
    lua_getiuservalue(L, 1, KERNEL_BINDINGS);
    for (cl_uint i = 0; i < kernel->parameter_count; i++) {
        lua_pushnil(L);
        lua_rawseti(L, -2, i + 1);
    }
    lua_settop(L, 1);
    return 1;
}
