-- A compile error and a link error, as text for people and as fields for programs.

local cl = require "clbuild"

local ctx <close> = cl.context()

local _, err = pcall(ctx.build, ctx, {
  name = "blur.cl",
  source = [[
kernel void blur(global float *out, global const float *in) {
    out[0] = (in[0] + in[1]) * wieght;
}]],
})
print(err)
local first = err.diagnostics[1]
print(("\n%s error in %s, line %d\n"):format(err.kind, first.file, first.line))

local include = '#include "utility.h"\n'
_, err = pcall(ctx.link, ctx, {
  {
    name = "main.cl",
    source = include .. "kernel void k(global float *o) { *o = lerp(0, 1, *o); }",
  },
  { name = "noise.cl", source = include .. "float fade(float t) { return lerp(t * t, t, t); }" },
  headers = { ["utility.h"] = "float lerp(float a, float b, float t) { return a + t * (b - a); }" },
})
print(err)
local symbol = err.symbols[1]
print(("\n%s is %s in %s"):format(symbol.name, symbol.problem, table.concat(symbol.units, ", ")))
