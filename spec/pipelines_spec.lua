local A, cl, t = require "clbuild.algorithm", require "clbuild", require "spec.support"

local ctx = t.ctx

local ADD = "kernel void add(global int *x, int by) { x[get_global_id(0)] += by; }"

local function ints(list)
  return ctx:buffer("int", list)
end

---The line `offset` below the caller's, as errors and steps name it.
local function line(offset)
  local caller = debug.getinfo(2, "Sl")
  return ("%s:%d"):format(caller.source:sub(2), caller.currentline + offset)
end

local function add_one(x)
  return A.map("x + 1", { x = x }, { out = x })
end

describe("recording", function()
  it("runs nothing, and returns the function's results", function()
    local x = ints { 1, 2 }
    local pipeline, doubled, word = ctx:record(function(given)
      return A.map("x * 2", { x = add_one(x) }), given
    end, "word")
    assert.same({ { 1, 2 }, "word" }, { x:read(), word })
    pipeline:run(0)
    pipeline:run()
    pipeline:run(2)
    assert.same({ { 4, 5 }, { 8, 10 } }, { x:read(), doubled:read() })
  end)

  it("lists each step with its line", function()
    local x, add = ints { 1, 2 }, t.kernel(ADD)
    local pipeline = ctx:record(function()
      x:fill(3)
      add:run(2, x, 1)
    end)
    local expected = { { name = "fill", where = line(-3) }, { name = "add", where = line(-2) } }
    assert.same(expected, pipeline.steps)
    assert.equal("pipeline of 2 steps", tostring(pipeline))
  end)

  it("keeps every kind of argument, whatever becomes of the kernel", function()
    local kernel = t.kernel [[
      typedef struct { int a, b, c; } Three;
      kernel void k(global int *x, int4 v, Three s, local int *spare, global int *none, long n) {
          spare[0] = v.w + s.c + (none == 0) + n;
          x[0] += spare[0];
      }]]
    local x, other = ints { 0 }, ints { 0 }
    local three = { a = 0, b = 0, c = 20 }
    kernel:bind { x, { 0, 0, 0, 300 }, three, cl.localmem("int", 1), cl.null, 4000 }
    local pipeline = ctx:record(kernel.run, kernel, 1)
    kernel:run(1, other, { 1, 1, 1, 1 }, three, cl.localmem("int", 2), other, 0)
    kernel:release()
    pipeline:run(5)
    assert.same({ 5 * 4321, 21 }, { x[1], other[1] })
  end)

  it("gives the function's own arrays their first contents in every run", function()
    local add, total = t.kernel(ADD), ints { 0, 0 }
    local pipeline = ctx:record(function()
      local host = ctx:host("int", 2)
      host[2] = 100
      local zeros <close>, list, uploaded = ints(2), ints { 10, 20 }, ints(host)
      for _, each in ipairs { zeros, list, uploaded } do
        add:run(2, each, 1)
        A.map("a + b", { a = total, b = each }, { out = total })
      end
      list:read_into(host)
    end)
    pipeline:run(3)
    assert.same({ 39, 369 }, total:read())
  end)

  it("reads and writes host arrays as they are at each run", function()
    local given, got, x = ctx:host("int", { 1 }), ctx:host("int", 1), ints(1)
    local pipeline = ctx:record(function()
      add_one(x:write(given)):read_into(got)
    end)
    for value = 5, 7 do
      given[1] = value
      pipeline:run()
      given[1] = -1
      assert.equal(value + 1, got[1])
    end
  end)

  it("keeps images and samplers", function()
    local form = { 2, 1, order = "rgba", type = "signed_int32" }
    local a, b, flat = ctx:image(form), ctx:image(form), ints(8)
    local host, sum = ctx:host("int", 8), ints(1)
    local kernel =
      t.kernel [[kernel void k(global int *sum, read_only image2d_t image, sampler_t s) {
        sum[0] += read_imagei(image, s, (int2)(1, 0)).w; }]]
    local pipeline = ctx:record(function()
      flat:copy_from(b:copy_from(a:write(host)))
      kernel:run(1, sum, a:copy_from(add_one(flat)), ctx:sampler())
      kernel:run(1, sum, b:fill { 0, 0, 0, 100 }, ctx:sampler())
    end)
    host[8] = 6
    pipeline:run(3)
    assert.equal(321, sum[1])
  end)

  it("reuses the memory of temporaries, released or not", function()
    local core, places, x = require "clbuild.core", {}, ctx:buffer("int", 1 << 14)
    local pipeline, last = ctx:record(function()
      local now = x
      for step = 1, 12 do
        now = A.map("x + 1", { x = now })
        places[core.buffer_place(now)] = true
        local _ <close> = now:clone()
        collectgarbage(step % 2 == 0 and "collect" or "count")
      end
      return now
    end)
    assert.is_true(#require("clbuild.support.list").keys(places) <= 5)
    pipeline:run(2)
    assert.equal(12, last[1 << 14])
  end)

  it("refuses whatever needs a value, and says what to do", function()
    local x, host, add = ints { 3, 1, 2 }, ctx:host("int", 1), t.kernel(ADD)
    for _, call in ipairs {
      { x.read, x },
      { x.read_bytes, x },
      { x.at, x, 1 },
      { x.map, x },
      { host.read, host },
      { add.time, add, 3, x, 1 },
      { A.sum, x },
      { A.filter, x, "x > 1" },
      { A.unique, x },
      { A.histogram, x },
    } do
      t.fails("state", { "being recorded", "`out`" }, ctx.record, ctx, table.unpack(call))
    end
    assert.equal(6, A.sum(x))
  end)

  it("reports a mistake at once", function()
    local x, host, add = ints(4), ctx:host("int", 8), t.kernel(ADD)
    t.fails("argument", "out of bounds", ctx.record, ctx, ctx.queue.write, ctx.queue, x, host)
    t.fails("argument", "out of bounds", ctx.record, ctx, x.copy_from, x, x, 2)
    t.fails("argument", "not divide", ctx.record, ctx, add.run, add, { 3, group = 2 }, x, 1)
    t.fails("argument", "a function", ctx.record, ctx, 1)
    local mapping <close> = ints(4):map()
    t.fails("state", "mapping", ctx.record, ctx, x.write, x, mapping)
  end)

  it("leaves the context as it was after an error or a yield", function()
    local x = ints { 1 }
    local function record_then(action)
      return ctx:record(function()
        add_one(x)
        action "stop"
      end)
    end
    assert.is_false(coroutine.resume(coroutine.create(record_then), error))
    t.fails("state", "cannot yield", coroutine.wrap(record_then), coroutine.yield)
    assert.equal(2, add_one(x)[1])
  end)

  it("takes the commands of a coroutine that it resumes, but not those of a finalizer", function()
    local x, y = ints { 0 }, ints { 0 }
    local pipeline = ctx:record(function()
      coroutine.wrap(add_one)(x)
      setmetatable({}, {
        __gc = function()
          return add_one(y)
        end,
      })
      collectgarbage()
    end)
    pipeline:run(4)
    assert.same({ 4, 1 }, { x[1], y[1] })
  end)

  it("asks the device its first questions at once", function()
    local fresh <close> = cl.context(ctx.device)
    local x = fresh:buffer("int", { 3, 1, 2 })
    local pipeline, peaks = fresh:record(A.scan, x, { op = "max(x, y)", identity = 0 })
    pipeline:run()
    assert.same({ 3, 3, 3 }, peaks:read())
  end)

  it("nests, and takes the runs of another pipeline", function()
    local x = ints { 0 }
    local outer = ctx:record(function()
      local inner <close> = ctx:record(add_one, x)
      inner:run(3)
      A.map("x * 2", { x = x }, { out = x })
      inner:enqueue():wait()
    end)
    outer:run(2)
    assert.equal(21, x[1])
    x:release()
    t.fails("state", "has been released", outer.run, outer)
  end)

  it("puts the commands of other queues in the order of the calls", function()
    local up, down, add = ctx:new_queue(), ctx:new_queue(), t.kernel(ADD)
    local host, x = ctx:host("int", { 1, 2 }), ints(2)
    local pipeline, event = ctx:record(function()
      local added = add:enqueue({ 2, queue = up, wait = up:write(x, host) }, x, 10)
      return down:read(x, host, { wait = up:marker(added) })
    end)
    up:release()
    pipeline:run(3)
    assert.same({ 31, 32 }, host:read())
    t.fails("state", "recorded command", event.wait, event)
    t.fails("state", "recorded command", down.marker, down, event)
  end)

  it("keeps a wait for an event from outside", function()
    local gate, x, add = ctx:user_event(), ints { 0 }, t.kernel(ADD)
    local done = ctx:record(add.run, add, { 1, wait = gate }, x, 1):enqueue(300)
    t.fails("state", "wait forever", done.wait, done)
    gate:complete()
    done:wait()
    assert.equal(300, x[1])
  end)
end)

describe("a pipeline", function()
  it("survives a trim and the collection of all that it was made from", function()
    local fresh <close> = cl.context(ctx.device)
    local out = fresh:buffer("int", 3)
    local pipeline = (function(keys)
      return fresh:record(function()
        out:copy_from(A.scan(A.sort(keys:clone())))
      end)
    end)(fresh:buffer("int", { 3, 1, 2 }))
    fresh:trim()
    collectgarbage()
    A.map("7", {}, { out = fresh:buffer("int", 3, { zero = false }) })
    pipeline:run(2)
    assert.same({ 1, 3, 6 }, out:read())
  end)

  it("refuses to run once the user has released one of its arrays", function()
    for victim = 1, 4 do
      local sliced, plain, host = ints(4), ints(2), ctx:host("int", 2)
      local pipeline, result = ctx:record(function()
        local part <close> = sliced:slice(1, 2)
        return A.map("a + b", { a = part, b = plain:write(host) })
      end)
      pipeline:run()
      select(victim, sliced, plain, host, result):release()
      t.fails("state", { "has been released", "pipelines_spec.lua:" }, pipeline.run, pipeline)
    end
  end)

  it("refuses to run while one of its buffers is mapped", function()
    local x = ints { 0 }
    local pipeline, mapping = ctx:record(add_one, x), x:map "r"
    t.fails("state", "mapped", pipeline.run, pipeline)
    mapping:release()
    pipeline:run()
    assert.equal(1, x[1])
  end)

  it("stays in order with other queues", function()
    local queue, x, host = ctx:new_queue(), ints(1), ctx:host("int", 1)
    local pipeline = ctx:record(add_one, x)
    for round = 1, 5 do
      queue:write(x, host)
      pipeline:run(20)
      queue:read(x, host)
      assert.equal(20 * round, host[1])
    end
  end)

  it("reports a failed check at a later wait, each time, with the step's line", function()
    local values, positions = ints { 5, 6 }, ints { 1, 2 }
    local pipeline, taken = ctx:record(function()
      return A.take(values, positions)
    end)
    local where = line(-2)
    for _ = 1, 4 do
      ctx:trim()
      pipeline:run()
      local err = t.fails("fault", "out of bounds", ctx.finish, ctx)
      assert.same({ where, 1 }, { err.where, err.index })
    end
    positions[2] = 0
    pipeline:enqueue():wait()
    assert.same({ 6, 5 }, taken:read())
  end)

  it("names the step that overruns a buffer in a checked context", function()
    local checked <close> = cl.context(ctx.device, { checked = true })
    local add, x = t.kernel(ADD, checked), checked:buffer("int", 4)
    local pipeline = checked:record(function()
      add:run(4, x, 1)
      add:run(5, x, 1)
    end)
    local where = line(-2)
    pipeline:run()
    assert.equal(where, t.fails("fault", "x[4]", checked.finish, checked).where)
  end)

  it("shows each step in a trace", function()
    local path, x, add = t.folder() .. "/trace.json", ints(1), t.kernel(ADD)
    local pipeline = ctx:record(add.run, add, 1, x, 1)
    ctx:trace(path, pipeline.run, pipeline, 7)
    assert.equal(7, select(2, t.read(path):gsub('"add"', "")))
  end)

  it("keeps the queue short, and can be timed out or interrupted", function()
    if t.on "oclgrind" then
      pending "Oclgrind runs kernels on the thread that waits"
    elseif t.on "rusticl" then
      pending "llvmpipe ends any loop after 65535 turns"
    end
    local script = [[
      local ctx = t.ctx
      local spin = t.kernel "kernel void spin(volatile global int *x) { while (x[0] == 0); }"
      local pipeline = ctx:record(spin.run, spin, 1, ctx:buffer("int", 1))
      t.fails("timeout", "spin", pipeline.run, pipeline, 1e12, { timeout = 0.05 })
      os.execute(("(sleep 0.1; kill -INT %d) &"):format(require("clbuild.support.system").pid()))
      print(pcall(pipeline.run, pipeline, 1e12))]]
    t.has(t.run(t.command(script)), "interrupted!")
  end)

  it("replays matmul and FFTs, after a trim too", function()
    if not t.has_math() then
      pending "the libraries do not run here"
    end
    local blas, fft = require "clbuild.blas", require "clbuild.fft"
    local fresh <close> = cl.context(ctx.device)
    local turn, v = fresh:buffer("float", { { 0, 2 }, { 1, 0 } }), fresh:buffer("float", { 1, 3 })
    local pipeline <close>, spectrum = fresh:record(function()
      return fft.forward(blas.matmul(turn, v, { out = v }))
    end)
    assert.same({ 1, 3 }, v:read())
    pipeline:run(2)
    fresh:trim()
    pipeline:run()
    assert.same({ { 12, 2 }, { { 14, 0 }, { 10, 0 } } }, { v:read(), spectrum:read() })
  end)
end)

describe("a failure at each point of recording and replay", function()
  local SWEEP = [[
    local A = require "clbuild.algorithm"
    local kernel = t.kernel "kernel void k(global int *x, int2 by) { x[get_global_id(0)] += by.y; }"
    local ctx, sweep = t.ctx, require "spec.support.faults"
    local function body(x, host)
      local list <close> = ctx:buffer("int", { 2, 0, 1 })
      kernel:enqueue({ 3, wait = ctx.queue:write(x, host) }, x, { 0, 5 })
      kernel:unbind()
      ctx:record(A.sort, x):run()
      host[1] = 9
      return A.take(x, list):read_into(host)
    end
    local function example()
      local x, host = ctx:buffer("int", 3), ctx:host("int", { 3, 1, 2 })
      -- The context keeps its fault record until a wait has seen it.
      local _ <close> = setmetatable({}, { __close = function(_, err)
        kernel:unbind()
        pcall(err and ctx.finish or type, ctx)
      end })
      local pipeline = ctx:record(body, x, host)
      pipeline:enqueue(3):wait()
      ctx:finish() -- until then the queue keeps a marker for its last batch of steps
      return #pipeline.steps .. " steps", x, host
    end
    sweep(%q, example)]]

  for _, what in ipairs { "call", "allocation" } do
    it(("gives a clean error and leaks no handle, for each %s"):format(what), function()
      t.script(SWEEP:format(what))
    end)
  end
end)
