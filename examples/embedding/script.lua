-- Run by host.c, which passes its context and its buffer.

local algorithm = require "clbuild.algorithm"
local ctx, samples = ...

algorithm.map("x * x", { x = samples }, { out = samples })
samples:release()

ctx:build { name = "typo.cl", source = "kernel void k(global float *o) { o[0] = sqaure(2); }" }
