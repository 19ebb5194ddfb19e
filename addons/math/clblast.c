/* The module clbuild_math.clblast, under clbuild.blas. */
#include "clbuild.h"
#include "fields.h"

#include <clblast_c.h>

/* out = alpha a b + beta out, where a has `rows` and `depth`, once any transposing is done. */
typedef struct Product {
    size_t rows, depth, columns;
    bool turns_a, turns_b;
    cl_mem out, a, b;
    cl_command_queue queue;
} Product;

static CLBlastTranspose turn(bool turns) {
    return turns ? CLBlastTransposeYes : CLBlastTransposeNo;
}

/* CLBlast has a pair of functions for each type of number. A product of one column is faster as
 * one with a vector. */
#define MULTIPLY(p, letter, alpha, beta)                                                           \
    ((p).columns == 1 ? CLBlast##letter##gemv(CLBlastLayoutRowMajor, turn((p).turns_a), a_rows,    \
                                              a_columns, alpha, (p).a, 0, a_columns, (p).b, 0, 1,  \
                                              beta, (p).out, 0, 1, &(p).queue, NULL)               \
                      : CLBlast##letter##gemm(CLBlastLayoutRowMajor, turn((p).turns_a),            \
                                              turn((p).turns_b), (p).rows, (p).columns, (p).depth, \
                                              alpha, (p).a, 0, a_columns, (p).b, 0, b_columns,     \
                                              beta, (p).out, 0, (p).columns, &(p).queue, NULL))

static cl_double2 complex_field(lua_State *L, int table, const char *name) {
    lua_getfield(L, table, name);
    cl_double2 number = {{number_field(L, -1, "real"), number_field(L, -1, "imaginary")}};
    lua_pop(L, 1);
    return number;
}

static cl_float2 narrowed(cl_double2 number) {
    return (cl_float2){{(float)number.s[0], (float)number.s[1]}};
}

/* multiply(ctx, out, a, b, product): CLBlast's status. */
static int multiply(lua_State *L) {
    enum { CONTEXT = 1, OUT, A, B, PRODUCT };
    Product p = {.rows = size_field(L, PRODUCT, "rows"),
                 .depth = size_field(L, PRODUCT, "depth"),
                 .columns = size_field(L, PRODUCT, "columns"),
                 .turns_a = flag_field(L, PRODUCT, "turns_a"),
                 .turns_b = flag_field(L, PRODUCT, "turns_b")};
    cl_double2 alpha = complex_field(L, PRODUCT, "alpha"), beta = complex_field(L, PRODUCT, "beta");
    bool is_complex = flag_field(L, PRODUCT, "is_complex");
    bool is_double = flag_field(L, PRODUCT, "is_double");
    size_t a_rows = p.turns_a ? p.depth : p.rows, a_columns = p.turns_a ? p.rows : p.depth;
    size_t b_columns = p.turns_b ? p.depth : p.columns;

    p.out = clbuild_use_buffer(L, OUT, true);
    p.a = clbuild_use_buffer(L, A, false);
    p.b = clbuild_use_buffer(L, B, false);
    p.queue = clbuild_begin_work(L, CONTEXT, "matmul");
    if (is_complex)
        lua_pushinteger(L, is_double ? MULTIPLY(p, Z, alpha, beta)
                                     : MULTIPLY(p, C, narrowed(alpha), narrowed(beta)));
    else
        lua_pushinteger(L, is_double ? MULTIPLY(p, D, alpha.s[0], beta.s[0])
                                     : MULTIPLY(p, S, (float)alpha.s[0], (float)beta.s[0]));
    return 1;
}

EXPORTED int luaopen_clbuild_math_clblast(lua_State *L) {
    static const luaL_Reg functions[] = {{"multiply", multiply}, {0}};
    luaL_newlib(L, functions);
    return 1;
}
