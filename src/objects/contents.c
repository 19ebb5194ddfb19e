#include "objects/contents.h"

#include "base/convert.h"
#include "base/scratch.h"
#include "objects/host.h"

void check_same_type(lua_State *L, const Type *wanted, int given, const char *what) {
    const Array *array = lua_touserdata(L, given);
    if (!type_same(wanted, array->type))
        fail(L, "argument", "%s: expected elements of %s, got %s", what, wanted->name,
             describe(L, given).text);
}

Contents contents_check(lua_State *L, int index, const Type *type, bool or_count) {
    Contents contents = {0};
    const Array *host = object_test(L, index, &host_class);
    if (host) {
        object_use(L, &host->member.object, "data");
        check_same_type(L, type, index, "data");
        contents = (Contents){.count = host->count, .host = index};
    } else if (lua_istable(L, index)) {
        contents.count = check_dense(L, index, "data");
        contents.data = push_encoded_list(L, index, type, contents.count);
    } else if (lua_type(L, index) == LUA_TSTRING) {
        size_t bytes;
        contents.data = lua_tolstring(L, index, &bytes);
        contents.count = bytes / type->size;
        if (bytes % type->size != 0)
            fail(L, "argument",
                 "data: %zu bytes are not a whole number of %s elements, which "
                 "have %zu bytes each",
                 bytes, type->name, type->size);
    } else if (or_count && lua_type(L, index) == LUA_TNUMBER) {
        contents.count = check_size(L, index, 0, "count");
    } else {
        fail(L, "argument", "data: expected %sa list, a string of bytes or a host array, got %s",
             or_count ? "a count, " : "", describe(L, index).text);
    }
    return contents;
}

const void *contents_data(lua_State *L, const Contents *contents) {
    return contents->host ? host_data(L, contents->host, false) : contents->data;
}

int contents_push(lua_State *L, Reader *read, Span span, bool as_bytes) {
    const Array *array = lua_touserdata(L, 1);
    size_t bytes = span.count * array->type->size;
    if (!as_bytes)
        check_table_size(L, span.count);
    void *copy = scratch_push(L, bytes);
    read(L, span, copy);
    if (as_bytes)
        lua_pushlstring(L, copy, bytes);
    else
        push_decoded_list(L, array->type, copy, span.count);
    return 1;
}

int contents_push_element(lua_State *L, Reader *read) {
    const Array *array = lua_touserdata(L, 1);
    object_use(L, &array->member.object, NULL);
    Span span = {check_position(L, 2, array->count), 1};
    char small[128];
    void *copy = array->type->size <= sizeof small ? small : scratch_push(L, array->type->size);
    read(L, span, copy);
    push_decoded(L, array->type, copy);
    return 1;
}
