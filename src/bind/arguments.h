/* Checking, converting and setting the arguments of the kernel at stack index 1. */
#ifndef CLBUILD_BIND_ARGUMENTS_H
#define CLBUILD_BIND_ARGUMENTS_H

#include "bind/member.h"
#include "marshal/state.h"
#include "runtime/kernel.h"

typedef struct KernelObject {
    Member member;
    Kernel kernel;
    const State *state;
    const char *signature;
    bool bindings_replaced;  /* by a call's own arguments */
    bool arguments_half_set; /* a call failed half way through them */
    Parameter parameters[];  /* followed by the kernel's limits */
} KernelObject;

/* User values. Each parameter then has two: its argument and its struct type. */
enum { KERNEL_DESCRIPTION = 2, KERNEL_BINDINGS, KERNEL_FIRST_ANCHOR };

/* Sets `count` arguments from the stack, or with none, the bound ones. The first use of a typedef
 * calls HOOK_RESOLVE_TYPE, so check afterwards whatever must be alive. */
void arguments_set(lua_State *L, KernelObject *self, int first, int count);

/* Raises if the kernel or an object among its arguments has been released. Runs no Lua. */
static inline void arguments_check_alive(lua_State *L, const KernelObject *self) {
    object_use(L, &self->member.object, NULL);
    for (const Parameter *each = self->parameters;
         each < self->parameters + self->kernel.parameter_count; each++) {
        const Object *owner = each->argument.owner;
        if (owner && !owner->alive)
            fail_unusable(L, owner, parameter_phrase(&self->kernel, each).text);
    }
}

/* Sets and remembers the arguments in the table at index 2, which is the top of the stack. */
void arguments_bind(lua_State *L, KernelObject *self);
void arguments_unbind(lua_State *L, KernelObject *self);

#endif
