local cl, t = require "clbuild", require "spec.support"
local ctx = t.ctx

local program = ctx:build [[
kernel void scale(global float *out, global const float *in, float by, uchar times) {
  size_t i = get_global_id(0);
  out[i] = in ? in[i] * by * times : -1;
}
kernel void ids(global int *out) {
  int x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  int z = get_global_id(2) - get_global_offset(2);
  out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
    1000 * get_local_size(0) + 100 * get_global_id(2) + 10 * get_global_id(1) + get_global_id(0);
}
kernel void reverse(global int *data, local int *room) {
  int id = get_local_id(0);
  room[id] = data[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = room[get_local_size(0) - 1 - id];
}
__attribute__((reqd_work_group_size(4, 1, 1)))
kernel void fixed(global int *out, constant int *table) { out[get_global_id(0)] = get_local_size(0) + table[0]; }]]

describe("a launch", function()
  local scale, input = program:kernel "scale", ctx:buffer("float", { 1, 2 })

  it("converts numbers to the declared types", function()
    local out = ctx:buffer("float", 2)
    assert.equal(0, select("#", scale:run(2, out, input, 3, 2.0)))
    assert.same({ 6, 12 }, out:read())
    scale:run(1, out, cl.null, 1, 1)
    assert.same({ -1, 12 }, out:read())
  end)

  it("takes 1 to 3 dimensions, groups and offsets", function()
    local ids, out = program:kernel "ids", ctx:buffer("int", 4)
    ids:run({ 4, group = 2, offset = 3 }, out)
    assert.same({ 2003, 2004, 2005, 2006 }, out:read())
    ids:run({ 2, 2, group = { 1, 2 } }, out)
    assert.same({ 1000, 1001, 1010, 1011 }, out:read())
    ids:run({ 1, 2, 2, group = 1, offset = { 1, 2, 3 } }, out)
    assert.same({ 1321, 1331, 1421, 1431 }, out:read())
  end)

  it("takes local memory, up to the device's", function()
    local reverse, data = program:kernel "reverse", ctx:buffer("int", { 1, 2, 3, 4 })
    reverse:run({ 4, group = 2 }, data, cl.localmem("int", 2))
    assert.same({ 2, 1, 4, 3 }, data:read())
    local limit = ctx.device.local_mem_size
    t.fails(
      "limit",
      { tostring(2 * limit), "has " .. limit },
      reverse.run,
      reverse,
      4,
      data,
      cl.localmem("int", limit // 2)
    )
    t.fails("argument", "cl.localmem", reverse.run, reverse, 4, data, data)
  end)

  it("takes the largest group that the device has", function()
    if t.on "rusticl" then
      pending "llvmpipe runs groups of at most 32"
    end
    local size = math.min(ctx.device.max_work_group_size, 1024)
    local out = ctx:buffer("int", size)
    program:kernel("ids"):run({ size, group = size }, out)
    assert.equal(1000 * size, out[1])
  end)

  it("supplies a required group size, and refuses another", function()
    local fixed, out, zero = program:kernel "fixed", ctx:buffer("int", 8), ctx:buffer("int", 1)
    fixed:run(8, out, zero)
    assert.equal(4, out[8])
    assert.same({ 4, 1, 1 }, fixed:limits().required_group)
    t.fails("argument", { "4 x 1 x 1", "2 x 1 x 1" }, fixed.run, fixed, { 8, group = 2 }, out, zero)
  end)

  it("does nothing for an empty range", function()
    local out = ctx:buffer("float", 2)
    scale:run(0, out, input, 1, 1)
    scale:enqueue({ 2, 0 }, out, ctx:buffer("float", 0), 1, 1):wait()
    assert.same({ 0, 0 }, out:read())
  end)

  it("uses bound arguments, which a call's own do not replace", function()
    local k, out = program:kernel "scale", ctx:buffer("float", 2)
    t.fails("argument", "nothing is bound to 'in'", k.run, k:bind { out = out, by = 5 }, 2)
    k:bind({ ["in"] = input, times = 1 }):run(2, out, input, 9, 9)
    k:run(2)
    assert.same({ 5, 10 }, out:read())
    t.fails("argument", "did you mean 'times'", k.bind, k, { time = 1 })
    t.fails("argument", "nothing is bound", k.run, k:unbind(), 2)
  end)

  it("describes its parameters", function()
    local by = scale.parameters[3]
    assert.same({ "scale", "by", "float", "private" }, { scale.name, by.name, by.type, by.space })
    assert.same({ "float*", "global" }, { scale.parameters[1].type, scale.parameters[1].space })
  end)

  it("names the parameter, what was expected and what came", function()
    local out, released = ctx:buffer("float", 2), ctx:buffer("float", 2)
    for _ = 1, 5 do -- past the launches that get an event, into the short path
      scale:run(2, released, input, 1, 1)
    end
    released:release()
    local function refuses(kind, parts, ...)
      t.fails(kind, parts, scale.run, scale, ...)
    end
    refuses("state", { "argument 1", "released" }, 2, released, input, 1, 1)
    refuses("argument", {
      "scale(global float *out, global const float *in, float by, uchar times)",
      "takes 4",
      "got 1",
    }, 2, out)
    refuses(
      "argument",
      { "*in", "expected a float buffer, got an int buffer" },
      2,
      out,
      ctx:buffer("int", 2),
      1,
      1
    )
    refuses("argument", { "uchar times", "0 to 255", "got 300" }, 2, out, input, 1, 300)
    refuses("argument", { "uchar times", "got 1.5" }, 2, out, input, 1, 1.5)
    refuses("argument", { "*out", "got 7" }, 2, 7, input, 1, 1)
    refuses("argument", { "float by", "got a float buffer" }, 2, out, input, input, 1)
    refuses("argument", { "*out", "got a userdata" }, 2, io.stdout, input, 1, 1)
    refuses(
      "argument",
      "another context",
      2,
      cl.context(ctx.device):buffer("float", 2),
      input,
      1,
      1
    )
    refuses("argument", "write-only", 2, out, ctx:buffer("float", 2, { access = "w" }), 1, 1)
    refuses("argument", "the range comes first", out, input, 1, 1)
    refuses("argument", { "group size 3", "range 10" }, { 10, group = 3 }, out, input, 1, 1)
    refuses("argument", "allows at most", { 1 << 20, group = 1 << 20 }, out, input, 1, 1)
    refuses("argument", "did you mean 'group'", { 2, groups = 1 }, out, input, 1, 1)
    refuses("argument", "got 1.5", 1.5, out, input, 1, 1)
    refuses("limit", "too large", 1 << 50, out, input, 1, 1)
    assert.same({ 0, 0 }, out:read())
  end)

  it("is timed on the device", function()
    local median, timing = scale:time(2, ctx:buffer("float", 2), input, 1, 1)
    assert.is_true(timing.min <= median and median <= timing.max and timing.runs >= 5)
  end)
end)

describe("kernel:run", function()
  it("allocates nothing in Lua, makes almost no events, and leaves memory flat", function()
    t.script(
      [[
      local k, a, b = t.kernel(t.K "o[0] + 1"), t.ctx:buffer("int", 1), t.ctx:buffer("int", 1)
      local range = { 1, group = 1 }
      local function launch(times)
        for _ = 1, times // 2 do
          k:run(1, a)
          k:run(range, b)
        end
        t.ctx:finish()
      end
      collectgarbage "stop"
      launch(10)
      local before, handles, events = collectgarbage "count", shim.counts()
      launch(2000)
      assert(collectgarbage "count" == before and shim.counts() == handles)
      assert(select(2, shim.counts()) - events < 10 and a[1] == 1005)]],
      "CLBUILD_CHECK=0"
    )
  end)
end)

describe("a range of awkward size", function()
  local PRIME = 16411

  it("runs each work item once, and no other", function()
    local out = ctx:buffer("uchar", PRIME + 600)
    t.kernel("kernel void k(global uchar *o) { o[get_global_id(0)]++; }")
      :enqueue({ PRIME, offset = 100 }, out)
      :wait()
    assert.equal(("\0"):rep(100) .. ("\1"):rep(PRIME) .. ("\0"):rep(500), out:read_bytes())
  end)

  for name, source in pairs {
    directly = "kernel void k(global int *o) { o[get_global_id(0)] = get_global_size(0); }",
    ["through pasted tokens"] = "#define ASK(what) get_global_##what(0)\nkernel void k(global int *o) { o[get_global_id(0)] = ASK(size); }",
  } do
    it("stays whole for a kernel that asks its size " .. name, function()
      local out = ctx:buffer("int", PRIME)
      t.kernel(source):run(PRIME, out)
      assert.same({ PRIME, PRIME }, { out[1], out[PRIME] })
    end)
  end
end)

describe("a pipe parameter", function()
  it("is in the signature as it was written", function()
    if (t.ctx.device.max_pipe_args or 0) == 0 then
      pending "the device has no pipes"
    end
    local k = t.kernel { source = "kernel void k(read_only pipe int p) {}", std = "CL2.0" }
    t.has(k.signature, "pipe int p")
  end)
end)
