-- In a checked context, a kernel's stray access is an error that names it, and harms nothing.

local cl, t = require "clbuild", require "spec.support"
local ctx = cl.context(t.ctx.device, { checked = true })

local HAS_PAGES = t.on("pocl", "intel") and not t.on "remote" and not os.getenv "SPEC_PLACE"
local ALIGNED = ctx.device.mem_base_addr_align // 32 -- ints

local program = ctx:build [[
kernel void fill(global float *x) { x[get_global_id(0)] = 1; }
kernel void poke(global int *x, long at, int value) { x[at] = value; }
kernel void peek(global int *out, global const int *x, long at) { *out = x[at]; }
kernel void poke_first(global int *x, global const int *y, long at) { x[at] = 7; }
kernel void copy(global uchar *to, global const uchar *from) { to[get_global_id(0)] = from[get_global_id(0)]; }
kernel void accumulate(global float *y, global const float *x) { y[get_global_id(0)] += 2 * x[get_global_id(0)]; }]]
local fill, poke = program:kernel "fill", program:kernel "poke"

local function fault(kernel, ...)
  kernel:run(...)
  return t.fails("fault", kernel.name, ctx.finish, ctx)
end

describe("a context", function()
  it("is checked by its option, or else by CLBUILD_CHECK", function()
    local script =
      "print(cl.context().checked, cl.context(nil, { checked = false }).checked, cl.context(nil, { checked = true }).checked)"
    assert.equal("true\tfalse\ttrue\n", t.script(script, "CLBUILD_CHECK=1"))
    assert.equal("false\tfalse\ttrue\n", t.script(script, "CLBUILD_CHECK=0"))
    t.fails("argument", "did you mean 'checked'", cl.context, nil, { check = true })
  end)
end)

describe("a range that is too large", function()
  for _, items in ipairs { 101, 1000, t.on "oclgrind" and 5000 or 10000000 } do
    it(
      ("of %d names the kernel, the element and the launch, and the context goes on"):format(items),
      function()
        local before, x, after =
          ctx:buffer("float", 100), ctx:buffer("float", 100), ctx:buffer("float", 100)
        local line = debug.getinfo(1, "l").currentline + 1
        fill:run(items, x)
        local err = t.fails("fault", { "hint: pass the length", "kernel:verify" }, x.read, x)
        assert.equal(
          ("fill wrote x[100], but x has 100 elements; the range has %d work items"):format(items),
          err.message
        )
        assert.same(
          { "fill", "x", 100, "spec/checked_spec.lua:" .. line },
          { err.kernel, err.parameter, err.index, err.where }
        )
        fill:run(100, x)
        assert.same({ 1, ("\0"):rep(800) }, { x[100], before:read_bytes() .. after:read_bytes() })
      end
    )
  end

  it("is found when it only copies or adds what is past another buffer", function()
    assert.equal(
      5,
      fault(program:kernel "copy", 6, ctx:buffer("uchar", 5), ctx:buffer("uchar", 5)).index
    )
    assert.equal(
      9,
      fault(program:kernel "accumulate", 10, ctx:buffer("float", 9), ctx:buffer("float", 9)).index
    )
  end)

  it("is blamed on its own launch, among others and on any queue", function()
    local x = ctx:buffer("float", 100)
    for _, queue in ipairs {
      ctx.queue,
      ctx:new_queue { out_of_order = ctx.device:supports "out_of_order" },
    } do
      poke:run({ 1, queue = queue }, ctx:buffer("int", 1), 0, 1)
      local gate = ctx:user_event()
      local ran = fill:enqueue({ 101, queue = queue, wait = gate }, x)
      poke:run({ 1, queue = queue, wait = ran }, x:as "int", 0, 1)
      gate:complete()
      assert.equal("fill", t.fails("fault", "x[100]", queue.finish, queue).kernel)
      ctx:finish()
    end
  end)

  it("is found in a context's first buffer, made while another context's kernel runs", function()
    t.script [[
      local checked = cl.context(t.ctx.device, { checked = true })
      local k = t.kernel("kernel void k(global int *x) { x[get_global_id(0)] = 1; }", checked)
      t.kernel(t.K "*o = 5"):run(1, t.ctx:buffer("int", 1))
      local x = checked:buffer("int", 100)
      k:run(101, x)
      t.fails("fault", "x[100]", x.read, x)
      k:run(100, x)
      assert(x[100] == 1)]]
  end)

  it("is printed if the script ends without waiting", function()
    t.has(
      t.script('t.kernel(t.K "o[1] = 5"):run(1, t.ctx:buffer("int", 1))', "CLBUILD_CHECK=1"),
      "script.lua:1: k wrote o[1]"
    )
  end)
end)

describe("a write of a zero", function()
  for _, length in ipairs { 1, 100, 1024, 300101 } do
    it("is found just outside a buffer of " .. length, function()
      local x = ctx:buffer("int", length)
      assert.equal(length, fault(poke, 1, x, length, 0).index)
      local index = fault(poke, 1, x, -1, 0).index
      -- A zero leaves no mark in a fresh page, so there only the page is known.
      assert.is_true(index == -1 or HAS_PAGES and length == 1024 and index == -1024)
      poke:run(1, x, length - 1, 3)
      assert.equal(3, x[length])
    end)
  end

  it("is found just outside a slice, whose neighbours stay as they were", function()
    local whole = ctx:buffer("int", 3 * ALIGNED):fill(9)
    for _, first in ipairs { 1, ALIGNED + 1 } do
      local slice = whole:slice(first, first + 9)
      assert.same(
        { 10, -1 },
        { fault(poke, 1, slice, 10, 0).index, fault(poke, 1, slice, -1, 0).index }
      )
      poke:run(1, slice, 9, 9)
    end
    assert.same(
      { 9, 9 },
      { math.min(table.unpack(whole:read())), math.max(table.unpack(whole:read())) }
    )
  end)
end)

describe("a write into another slice", function()
  local poke_first = program:kernel "poke_first"

  it("is no fault if the launch was given that too", function()
    local whole = ctx:buffer("int", 4 * ALIGNED)
    local x, next_to_it, far =
      whole:slice(1, ALIGNED), whole:slice(ALIGNED + 1, ALIGNED + 2), whole:slice(3 * ALIGNED + 1)
    poke_first:run(1, x, next_to_it, ALIGNED)
    poke_first:run(1, x, far, 3 * ALIGNED + 1)
    poke_first:run(1, x, whole, 2 * ALIGNED)
    assert.same({ 7, 7, 7 }, { next_to_it[1], far[2], whole[2 * ALIGNED + 1] })
    local err = fault(poke_first, 1, x, far, 3 * ALIGNED - 1)
    assert.same({ "x", 3 * ALIGNED - 1, 0 }, { err.parameter, err.index, whole[3 * ALIGNED] })
  end)
end)

describe("an empty buffer", function()
  it("is a fault to write to, and harmless to pass", function()
    local whole, out = ctx:buffer("int", 2 * ALIGNED), ctx:buffer("int", 1)
    for _, empty in ipairs { ctx:buffer("int", 0), whole:slice(1, 0), whole:slice(4, 3) } do
      for _, at in ipairs { 0, 5, -1 } do
        local err = t.has(fault(poke, 1, empty, at, -1), "x has 0 elements")
        assert.same({ "x", at }, { err.parameter, err.index })
      end
      program:kernel("poke_first"):run(1, out, empty, 0)
      assert.equal(7, out[1])
      assert.equal("x", fault(program:kernel "poke_first", 1, empty, whole, 0).parameter)
      if HAS_PAGES then
        t.has(fault(program:kernel "peek", 1, out, empty, 0), "peek read x[0]")
      end
    end
    assert.is_nil(whole:read_bytes():find "[^\0]")
  end)
end)

describe("one image", function()
  it("is a fault to both read and write, but may be read twice", function()
    local blend = t.kernel(
      [[kernel void blend(read_only image2d_t a, write_only image2d_t to, read_only image2d_t b) {
        write_imagef(to, (int2)0, read_imagef(a, (int2)0) + read_imagef(b, (int2)0));
      }]],
      ctx
    )
    local one, two = ctx:image({ 1, 1 }):fill(20), ctx:image { 1, 1 }
    local err = t.fails("fault", "read as a and written as to", blend.run, blend, 1, one, one, two)
    assert.same({ "blend", "to" }, { err.kernel, err.parameter })
    blend:bind { a = two, to = one, b = one }
    t.fails("fault", "written as to and read as b", blend.enqueue, blend, 1)
    blend:run(1, one, two, one)
    assert.same({ { 40, 40, 40, 40 } }, two:read())
  end)
end)

describe("on a CPU", function()
  it("reads and writes are found up to 1 GiB away", function()
    if not HAS_PAGES then
      pending "the device does not share the process's memory"
    end
    local x, out = ctx:buffer("int", 1024), ctx:buffer("int", 1)
    for _, at in ipairs { 1024, -1024, 1 << 20, 1024 + (1 << 28) - 1024, -(1 << 28) } do
      local err = t.has(fault(program:kernel "peek", 1, out, x, at), "peek read x[")
      assert.same({ at, at + 5 }, { err.index, fault(poke, 1, x, at + 5, -1).index })
    end
  end)

  for _, limit in ipairs { "ulimit -v 6000000", "ulimit -d 7000000" } do
    it("the guards shrink under " .. limit, function()
      if not HAS_PAGES or t.env():find "asan" then
        pending "only CPU devices reserve address space, and the sanitizer needs all of it"
      end
      t.succeeds(limit .. "; " .. t.command(
        [[
        local k, kept = t.kernel "kernel void k(global int *x) { x[get_global_id(0)] = 1; }", {}
        for i = 1, 300 do
          kept[i] = t.ctx:buffer("int", 100)
        end
        for i = 1, 300 do
          k:run(100, kept[i])
        end
        local kibibytes = t.read("/proc/self/status"):match "VmData:%s*(%d+)"
        assert(tonumber(kibibytes) < 4 << 20, kibibytes)
        for _, x in ipairs { kept[1], kept[300] } do
          k:run(100000, x)
          t.fails("fault", "x[100]", x.read, x)
        end]],
        "CLBUILD_CHECK=1"
      ))
    end)
  end
end)

describe("many small buffers", function()
  it("work, and the last is checked like the first", function()
    local kept = t.list(t.on "oclgrind" and 10000 or 100000, function() -- Oclgrind has 2^16 at most
      return ctx:buffer("int", 3)
    end)
    poke:run(1, kept[#kept], 2, 5)
    assert.same({ 5, 3 }, { kept[#kept][3], fault(poke, 1, kept[#kept], 3, 0).index })
    for _, buffer in ipairs(kept) do
      buffer:release()
    end
  end)
end)

describe("random strides, offsets, types and ranges", function()
  local TYPES = { "uchar", "short", "int", "float", "long", "float4" }
  local strided = ctx:build(table.concat(
    t.list(#TYPES, function(i)
      return ("kernel void k_@(global @ *x, long first, long stride, int value) { x[first + stride * get_global_id(0)] = (@)value; }"):gsub(
        "@",
        TYPES[i]
      )
    end),
    "\n"
  ))

  it("give a fault for every stray write, and for no other launch", function()
    math.randomseed(t.seed)
    local strays = 0
    for round = 1, 300 do
      local element, length = TYPES[math.random(#TYPES)], math.random(1, 200)
      local skipped = math.random(0, 2) * ALIGNED * 4 // cl.sizeof(element)
      local whole = ctx:buffer(element, skipped + length + (round % 2) * 50)
      local x, stride, items =
        whole:slice(skipped + 1, skipped + length), math.random(-4, 4), math.random(1, 40)
      stride = stride == 0 and 1 or stride
      local first = math.random(-2, length + 1)
      local last = first + stride * (items - 1)
      strided:kernel("k_" .. element):run(items, x, first, stride, math.random(0, 1))
      local ok, err = pcall(ctx.finish, ctx)
      assert.equal(math.min(first, last) >= 0 and math.max(first, last) < length, ok, round)
      assert.is_true(ok or err.kind == "fault" and (err.index < 0 or err.index >= length))
      local bytes, size = whole:read_bytes(), cl.sizeof(element)
      assert.is_nil(
        (bytes:sub(1, skipped * size) .. bytes:sub((skipped + length) * size + 1)):find "[^\0]"
      )
      strays = strays + (ok and 0 or 1)
    end
    assert.is_true(strays > 60 and strays < 240)
  end)
end)

describe("an image function for another kind of pixel", function()
  local images = ctx:build [[
    constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP_TO_EDGE;
    __attribute__((noinline)) uint whole(read_only image2d_t from) { return read_imageui(from, s, (int2)0).x; }
    kernel void mixed(global int *o, read_only image2d_t real, read_only image2d_t counts, read_only image2d_t sized) {
      *o = 255 * read_imagef(real, s, (int2)0).x + 0.5f + whole(counts) + get_image_width(sized);
    }
    kernel void paint(write_only image2d_t to) { write_imagef(to, (int2)0, (float4)1); }]]
  local unorm, counts =
    ctx:image({ 1, 1 }):fill(20), ctx:image({ 1, 1, type = "unsigned_int8" }):fill(100)

  it("names the format and the right function, and leaves the right ones alone", function()
    local mixed, paint, out = images:kernel "mixed", images:kernel "paint", ctx:buffer("int", 1)
    mixed:run(1, out, unorm, counts, counts)
    assert.equal(121, out[1])
    local err = t.fails(
      "fault",
      { 'read_imageui on counts, whose type is "unorm_int8"', "needs read_imagef" },
      mixed.run,
      mixed,
      1,
      out,
      unorm,
      unorm,
      unorm
    )
    assert.same({ "mixed", "counts" }, { err.kernel, err.parameter })
    t.fails("fault", "needs write_imageui", paint.run, paint, 1, counts)
  end)
end)

describe("when NVIDIA's driver gives up after a fault", function()
  it("the error names the kernel, whichever call is the first to hear of it", function()
    if string.packsize "T" == 4 then
      pending "the shim takes every argument for one word"
    end
    t.script(
      [[
      shim.mode "NVIDIA's"
      local out, wild = t.ctx:buffer("int", 4), t.kernel "kernel void wild(global int *o) { *o = 1; }"
      for _, case in ipairs {
        { "clEnqueueMapBuffer", out.read, out },
        { "clEnqueueMapBuffer", out.map, out },
        { "clEnqueueMapBuffer", t.ctx.host, t.ctx, "int", 1 },
        { "clCreateBuffer", t.ctx.buffer, t.ctx, "int", 1 },
        { "clEnqueueFillBuffer", out.fill, out, 1 },
      } do
        wild:run(1, out)
        shim.fail_calls(1, 1, -36, case[1])
        t.fails("device", { "kernel 'wild'", "the process must restart" }, table.unpack(case, 2))
      end]],
      "CLBUILD_CHECK=0"
    )
  end)

  it(
    "a checked launch names its own kernel, if it hears of it while the checks are queued",
    function()
      t.script(
        [[
      local out, wild = t.ctx:buffer("int", 4), t.kernel "kernel void wild(global int *o) { *o = 1; }"
      shim.fail_calls(2, 1, -36, "clEnqueueCopyBuffer") -- the slice's way back
      t.fails("fault", "kernel 'wild' accessed", wild.run, wild, 1, out:slice(1, 2))]],
        "CLBUILD_CHECK=1"
      )
    end
  )

  for _, checked in ipairs { "0", "1" } do
    it("the error names the kernel, with CLBUILD_CHECK=" .. checked, function()
      if not t.on "nvidia" then
        pending "only NVIDIA's does"
      end
      for _, wait in ipairs { "t.ctx:finish()", "out:read()", "ran:wait()" } do
        t.script(
          ([[
          local out = t.ctx:buffer("int", 1)
          local wild = t.kernel "kernel void wild(global int *o) { o[1L << 40] = 1; }"
          local _, err = pcall(function() local ran = wild:enqueue(1, out) %s end)
          assert(t.has(err, "kernel 'wild'", "the process must restart").kernel == "wild")
          t.has(select(2, pcall(function() return t.ctx:buffer("int", { 1 }):read() end)), "the process must restart")]]):format(
            wait
          ),
          "CLBUILD_CHECK=" .. checked
        )
      end
    end)
  end
end)

describe("the prompt", function()
  it("survives a fault, and is unchecked only if asked", function()
    local lines = t.write(t.folder() .. "/lines", [[
x = ctx:buffer("float", 100)
if ctx.checked then ctx:build "kernel void fill(global float *x) { x[get_global_id(0)] = 1; }":kernel "fill":run(1000, x) end
ctx:finish()
print("still here", ctx.checked, x[100])]] .. "\n")
    t.has(
      t.succeeds(("%s repl < %s"):format(t.clbuild(), lines)),
      "fill wrote x[100]",
      "still here\ttrue\t1.0"
    )
    t.has(
      t.succeeds(("%s repl --unchecked < %s"):format(t.clbuild(), lines)),
      "still here\tfalse\t0.0"
    )
  end)
end)
