/* Table-driven clGet*Info queries. */
#ifndef CLBUILD_INFO_H
#define CLBUILD_INFO_H

#include "marshal/object.h"
#include "marshal/options.h"

typedef enum InfoShape {
    INFO_NUMBER, /* an unsigned integer of any width */
    INFO_BOOLEAN,
    INFO_TEXT,
    INFO_WORDS,     /* text split at spaces and semicolons */
    INFO_SIZES,     /* a list of size_t */
    INFO_CHOICE,    /* one named constant */
    INFO_CHOICES,   /* a list of named constants, each as wide as a pointer */
    INFO_FLAGS,     /* a bit field, as a list of names */
    INFO_MAIN_FLAG, /* a bit field, as the first name that it has */
    INFO_VERSION,   /* a cl_version, as "3.0.0" */
    INFO_VERSIONED  /* a list of cl_name_version, as { name, version } */
} InfoShape;

typedef struct InfoQuery {
    const char *name; /* the constant without its prefix; the field is this in lower case */
    cl_uint parameter;
    InfoShape shape;
    const Choice *choices;
} InfoQuery;

/* An object whose fields are queries. */
typedef struct InfoObject {
    Object object;
    void *id;
} InfoObject;

typedef struct InfoSource {
    const Class *class;
    const char *call;
    cl_int (*get)(void *id, cl_uint parameter, size_t size, void *value, size_t *size_out);
    const InfoQuery *queries; /* ends with a NULL name */
} InfoSource;

/* Gives the source's class a field for each query. One that the driver lacks reads as nil. */
void info_add_fields(lua_State *L, const InfoSource *source);

/* Pushes the one object that stands for `id`, so that == works. */
void info_push_object(lua_State *L, const Class *class, void *id);

/* The method `info`: every field of the object at index 1, in a table. */
int info_push_all(lua_State *L, const Class *class);

#endif
