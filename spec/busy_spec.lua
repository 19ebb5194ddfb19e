-- What goes on, and what can be cut short, while a kernel holds the device.

local t = require "spec.support"

-- `hold` has work items for every core. It ends when `flag[1]` is set, which goes straight to the
-- memory of a CPU device. So whatever waits for it by mistake never returns.
local OPENING = [[
  local ctx = t.ctx
  local cell = ctx:buffer("long", 1, { svm = true })
  local HOLD = "kernel void hold(ulong at) { while (!*(volatile global long *)at) {} }"
  local flag = cell:map()
  local function start(context, queue)
    local range = { 64 * context.device.max_compute_units, group = 1, queue = queue }
    return t.kernel(HOLD, context):enqueue(range, cell.address)
  end
  local function time_out(event)
    repeat
      t.fails("timeout", "kernel 'hold'", event.wait, event, { timeout = 0.05 })
    until event.status == "running"
    t.fails("timeout", "kernel 'hold'", event.wait, event, { timeout = 0.2 })
  end
]]

---@return string output
---@return integer status
local function run(script, variables)
  if not t.on("pocl", "intel") then
    pending "the device does not share the process's memory"
  end
  return t.run(t.command(OPENING .. script, variables))
end

local function succeeds(script, variables)
  assert.same({ "done\n", 0 }, { run(script .. " print 'done'", variables) })
end

describe("after a timeout with every core taken", function()
  for _, checked in ipairs { "CLBUILD_CHECK=0", "CLBUILD_CHECK=1" } do
    it("arrays are made and released at once, with " .. checked, function()
      succeeds(
        [[
        local other, early = cl.context(ctx.device), ctx:host("int", 4)
        time_out(start(ctx))
        local made = { ctx:buffer("int", { 1, 2, 3 }), other:buffer("int", { 1, 2, 3 }),
          ctx:buffer("int", ctx:host("int", { 1, 2, 3 })), ctx:buffer("int", 3) }
        early:release()
        ctx:image({ 2, 2 }):release()
        ctx:trim()
        flag[1] = 1
        assert(made[1][3] + made[2][3] + made[3][3] + made[4][3] == 9)]],
        checked
      )
    end)
  end

  for _, ending in ipairs { "error('x', 0)", "os.exit(1)", "os.exit(1, true)" } do
    it("the process ends by " .. ending .. ", whatever is alive", function()
      local output, status = run([[
        local other = cl.context(ctx.device)
        local kept = { ctx:host("int", 4), other:host("int", 4), other:buffer("int", 4):map() }
        time_out(start(ctx, ctx:new_queue()))
        other:buffer("int", 4):fill(1)
        print "leaving" ]] .. ending)
      assert.equal(1, t.has(output, "leaving") and status)
    end)
  end

  for _, call in ipairs {
    "buffer:read()",
    "buffer:write { 1 }",
    "buffer:map()",
    "image:read()",
    "other:finish()",
    'other:buffer("int", { 1 }, { svm = true })',
  } do
    it("Ctrl-C reaches " .. call .. " in another context", function()
      local output, status = run([[
        local other = cl.context(ctx.device)
        local buffer, image = other:buffer("int", { 1 }), other:image { 2, 2 }
        time_out(start(ctx))
        shim.interrupt_after(0.1)
        ]] .. call .. " for _ = 1, math.huge do end") -- a driver may have kept a thread free
      assert.equal(1, t.has(output, "interrupted!") and status)
    end)
  end
end)

describe("Ctrl-C", function()
  -- LLVM puts its handler back at the next step of a compile, which may be just after a Ctrl-C.
  for _, mode in ipairs { "", "returning handler" } do
    it("ends the wait of os.exit for a kernel, in the mode '" .. mode .. "'", function()
      local output, status = run(([[
        local event = start(ctx)
        repeat until event.status == "running"
        shim.mode %q
        io.write "kept"
        shim.interrupt_after(0.9)
        os.exit(0)]]):format(mode))
      assert.is_true(t.has(output, "kept") and status ~= 0 and status ~= 124, status)
    end)
  end

  it("is not what a debugger's hook is, before or after a real one", function()
    succeeds [[
      local event, hook = start(ctx), function() end
      local function wait_under_hook()
        debug.sethook(hook, "crl", 1)
        t.fails("timeout", "kernel 'hold'", event.wait, event, { timeout = 0.05 })
        assert(debug.gethook() == hook)
      end
      wait_under_hook()
      t.has(select(2, pcall(function()
        shim.interrupt_after(0.2)
        event:wait()
      end)), "interrupted!")
      wait_under_hook()
      flag[1] = 1]]
  end)
end)

describe("a wait that timed out and then succeeded", function()
  for _, mode in ipairs { "", "NVIDIA's" } do
    it("leaves nothing stalled, in the mode '" .. mode .. "'", function()
      succeeds(("shim.mode %q "):format(mode) .. [[
        local own = cl.context(ctx.device, { checked = false })
        for _, queue in ipairs { own:new_queue(), own.queue } do
          local buffer = own:buffer("int", { 7 })
          flag[1] = 0
          local event = start(own, queue)
          collectgarbage()
          collectgarbage "stop"
          time_out(event)
          flag[1] = 1
          event:wait()
          local handles = shim.counts()
          own:buffer("int", 100):release()
          assert(shim.counts() <= handles)
          t.has(buffer, "{7}")
        end]])
    end)
  end
end)

describe("no finalizer waits:", function()
  for what, script in pairs {
    ["a queue's"] = "start(ctx, ctx:new_queue())",
    ["a context's"] = "start(cl.context(ctx.device))",
    ["a checked context's"] = "start(cl.context(ctx.device, { checked = true }))",
    ["a host array's"] = 'local _ = ctx:host("int", 4) start(ctx)',
    ["a shared buffer's"] = 'local _ = ctx:buffer("int", 4, { svm = true }) start(ctx)',
    ["a user event's"] = "local _ = ctx:user_event() start(ctx, ctx:new_queue())",
    ["a mapping's"] = [[
      local from, mapping = ctx:buffer("int", 4), ctx:buffer("int", 4):map()
      start(ctx)
      ctx.queue:read(from, mapping)]],
  } do
    it(what .. ", whose handles go once the kernel has ended", function()
      succeeds(([[
        local settle = require "spec.support.settle"
        local function drop() %s end
        flag[1] = 1
        drop()
        ctx:finish()
        local handles = settle()
        flag[1] = 0
        drop()
        collectgarbage()
        collectgarbage()
        flag[1] = 1
        ctx:finish()
        assert(settle(handles) <= handles)]]):format(script))
    end)
  end

  it("a buffer's on NVIDIA, where freeing waits for every kernel", function()
    succeeds [[
      shim.mode "NVIDIA's"
      local own = cl.context(ctx.device, { checked = false })
      local buffers = { own:buffer("int", { 1 }) }
      local event = start(own)
      collectgarbage()
      local handles = shim.counts()
      buffers[1] = nil
      collectgarbage()
      assert(shim.counts() == handles)
      flag[1] = 1
      own:finish()
      assert(shim.counts() < handles, event)]]
  end)

  it("and a buffer is usable once its mapping has been collected", function()
    succeeds [[
      local from, to = ctx:buffer("int", { 5 }), ctx:buffer("int", 1)
      local mapping = { to:map() }
      start(ctx)
      ctx.queue:read(from, table.remove(mapping))
      collectgarbage()
      flag[1] = 1
      assert(t.kernel(t.K "o[0] + 1"):enqueue(1, to) and to[1] == 6)]]
  end)
end)
