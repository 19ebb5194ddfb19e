-- Compiles two units on their own, and links them.

local cl = require "clbuild"

local ctx <close> = cl.context()
local headers = { ["square.h"] = "int square(int x);" }

local square = ctx:compile {
  name = "square.cl",
  headers = headers,
  source = [[
    #include "square.h"
    int square(int x) { return x * x; }]],
}
local main = ctx:compile {
  name = "main.cl",
  headers = headers,
  source = [[
    #include "square.h"
    kernel void squares(global int *out) { out[get_global_id(0)] = square(get_global_id(0)); }]],
}

-- An object has no kernels yet.
local _, err = pcall(main.kernel, main, "squares")
print(err.message or err) -- only Lua's own errors are plain strings

local out = ctx:buffer("int", 6)
ctx:link({ main, square }):kernel("squares"):run(#out, out)
print(table.concat(out:read(), " "))
