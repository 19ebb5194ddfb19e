local algorithm, cl, t = require "clbuild.algorithm", require "clbuild", require "spec.support"
local json, list = require "dkjson", require "clbuild.support.list"
local sleep = require("clbuild.support.system").sleep

local ADD = "kernel void add(global int *o, int n) { o[get_global_id(0)] += n; }"

local ctx = cl.context(nil, { checked = false })
local add = t.kernel(ADD, ctx)

---@param offset integer? from the caller's line
---@return string where
local function here(offset)
  local frame = debug.getinfo(2, "Sl")
  return ("%s:%d"):format(frame.source:sub(2), frame.currentline + (offset or 0))
end

---@return clbuild.ProfileRow row the only one of that name
local function row_of(report, name)
  local rows = list.filter(report, function(row)
    return row.name == name
  end)
  assert.equal(1, #rows, ("rows named %s in:\n%s"):format(name, report))
  return rows[1]
end

---Runs the steps, and then leaves the device idle for longer than they took.
local function profile_starved(count, step)
  step()
  return ctx:profile(function()
    local start = cl.clock()
    for _ = 1, count do
      step()
    end
    ctx:finish()
    sleep(2 * (cl.clock() - start))
  end)
end

describe("ctx:profile", function()
  it("has a row for each kernel, transfer and build, longest first", function()
    local x, first = ctx:buffer("int", 64), here(3)
    local report, sum, nothing, last = ctx:profile(function(count)
      for _ = 1, count do
        add:run(64, x, 2)
      end
      ctx:build { name = "own.cl", source = ADD, cache = false }
      return x:read()[64], nil, "last"
    end, 5)
    assert.same({ 10, "last" }, { sum, nothing or last })
    local launches, read = row_of(report, "add"), row_of(report, "read")
    assert.same({ "kernel", first, 5 }, { launches.kind, launches.where, launches.calls })
    assert.is_nil(launches.bytes)
    assert.same({ "transfer", 1, 256 }, { read.kind, read.calls, read.bytes })
    assert.equal("build", row_of(report, "build own.cl").kind)
    local shares = 0
    for position, row in ipairs(report) do
      assert.is_true(row.seconds <= (report[position - 1] or row).seconds)
      shares = shares + row.share
    end
    assert.is_near(1, shares, 1e-9)
    assert.is_true(launches.seconds > 0 and launches.seconds < report.seconds)
    assert.is_true(report.idle > 0 and report.idle < report.seconds)
    assert.equal(t.on "rusticl" and "host" or "device", report.timer)
    t.has(report, "GB/s", first, "the device was idle for", "copies at", "The host waited once")
    assert.is_true(report.copy_speed > 1e6)
  end)

  it("names an expression by its text, and counts the bytes that it uses", function()
    local x, y = ctx:buffer("float", 256), ctx:buffer("float", 256)
    local total, entries = ctx:buffer("float", 1), ctx:buffer("float", 1000)
    algorithm.histogram(x, { bins = 2, min = 0, max = 1 }) -- the first call waits for its edges
    local report = ctx:profile(function()
      for _ = 1, 3 do
        algorithm.each("y = 2*x + y", { x = x, y = y })
      end
      algorithm.each("y = 2*x", { x = x, y = y })
      algorithm.map("t[0] + x", { t = algorithm.whole(entries), x = x })
      algorithm.sum(x, { out = total })
      y:copy_from(x)
      algorithm.histogram(x, { bins = 2, min = 0, max = 1 })
    end)
    assert.equal(3, row_of(report, "each y = 2*x + y").calls)
    assert.equal(3 * 3 * 1024, row_of(report, "each y = 2*x + y").bytes)
    assert.equal(2 * 1024, row_of(report, "each y = 2*x").bytes)
    assert.is_nil(row_of(report, "map t[0] + x").bytes)
    assert.same({ 1, 1024 + 4 }, { row_of(report, "sum").calls, row_of(report, "sum").bytes })
    assert.equal(2 * 1024, row_of(report, "copy").bytes)
    assert.equal(1024 + 16, row_of(report, "histogram").bytes)
    assert.equal(0, report.waits)

    local path = t.folder() .. "/trace.json"
    ctx:trace(path, algorithm.each, "y = 2*x", { x = x, y = y })
    t.has(t.read(path), '"each y = 2*x"', "profile_spec.lua:")
  end)

  it("gives the lines that waited, and says what to do when they leave the device idle", function()
    local x, large = ctx:buffer("float", 256), ctx:buffer("int", 1000)
    local line = here(2)
    local report = profile_starved(12, function()
      return (algorithm.sum(x))
    end)
    assert.same({ line, 12 }, { report.waiting[1].where, report.waiting[1].calls })
    assert.equal(12, report.waits)
    t.has(report, "hint: " .. line .. " waits for the device 12 times; give sum an `out`")
    report = profile_starved(12, function()
      large:write(large:read_bytes())
    end)
    t.has(report, "between the host and the device 12 times; keep the data on the device")
    assert.same(
      {},
      profile_starved(2, function()
        algorithm.sum(x)
      end).hints
    )
  end)

  it("advises a pipeline only for short launches that are not in one", function()
    local advise = require "clbuild.timing.advice"
    local function hints(idle, replayed)
      local tally = { kind = "kernel", where = "a.lua:3", calls = 1e5, seconds = 1 - idle }
      tally.replayed = replayed
      return advise({ seconds = 1, idle = idle, waiting = {} }, { tally })
    end
    t.has(hints(0.8, 0)[1], "100000 short launches, as at a.lua:3; record the loop")
    assert.same({ {}, {} }, { hints(0.1, 0), hints(0.8, 1e5) })
  end)

  it("gives a pipeline's steps the lines that recorded them", function()
    local x, line = ctx:buffer("int", 4), here(2)
    local pipeline = ctx:record(function()
      add:run(4, x, 1)
      x:slice(1, 1):fill(0)
    end)
    local report = ctx:profile(pipeline.run, pipeline, 300)
    assert.same({ line, 300 }, { row_of(report, "add").where, row_of(report, "add").calls })
    assert.equal(300 * 4, row_of(report, "fill").bytes)
    assert.same({ 0, 300, 300, 300 }, x:read())
  end)

  it("follows every queue, those made meanwhile too, and leaves them as they were", function()
    local x, y, early = ctx:buffer("int", 1), ctx:buffer("int", 1), ctx:new_queue()
    local report, late = ctx:profile(function()
      local late = ctx:new_queue()
      for queue, buffer in pairs { [early] = x, [late] = y } do
        add:run({ 1, queue = queue }, buffer, 1)
      end
      return late
    end)
    assert.equal(2, row_of(report, "add").calls)
    assert.is_true(row_of(report, "add").seconds > 0)
    assert.same({ 1, 1, false, false }, { x[1], y[1], early.profiling, late.profiling })
  end)

  it("may hold a profile or a trace, and ends when its function raises", function()
    local x, path = ctx:buffer("int", 1), t.folder() .. "/trace.json"
    local function once()
      add:run(1, x, 1)
    end
    local outer, inner = ctx:profile(function()
      once()
      ctx:trace(path, once)
      assert.same({ false, "stop" }, { pcall(ctx.profile, ctx, error, "stop", 0) })
      return (ctx:profile(once))
    end)
    assert.same({ 3, 1 }, { row_of(outer, "add").calls, row_of(inner, "add").calls })
    assert.equal(1, select(2, t.read(path):gsub('"add"', "")))
    t.has(ctx:profile(os.time), "No kernels, transfers or builds", "never waited")
    t.fails("argument", "body", ctx.profile, ctx, "once")
  end)

  it("samples quick launches where events are dear, and still sees a slow one", function()
    if not t.on("pocl3", "nvidia") then
      return pending "one driver is enough"
    end
    t.script [[
      local quirks = require "clbuild.support.quirks"
      local of_platform = quirks.of_platform
      function quirks.of_platform(...)
        return require("clbuild.support.list").merge(of_platform(...), { times_launches_slowly = true })
      end
      local ctx = cl.context(t.ctx.device, { checked = false })
      local program = ctx:build [=[
        kernel void a(volatile global int *o, int turns) { while (turns--) ++*o; }
        kernel void b(global int *o) { ++*o; }]=]
      local a, b, x = program:kernel "a", program:kernel "b", ctx:buffer("int", 1)
      local LAUNCHES, TURNS = 3000, t.on "nvidia" and 1e6 or 1e8
      local slow = a:time(1, x, TURNS)
      local function seconds_and_calls(report, name)
        for _, row in ipairs(report) do
          if row.name == name then return row.seconds, row.calls end
        end
        return 0, 0
      end
      -- Tries until a slow launch with no event of its own is the first row, under that name. On a busy
      -- machine it may get an event, have a burst to itself, or end before the host looks.
      local function profile(has_b, name)
        local report
        for _ = 1, 200 do
          local handles, is_untimed = shim.counts(), nil
          report = ctx:profile(function()
            for i = 1, LAUNCHES do
              local _ = has_b and b:run(1, x)
              local _, before = shim.counts()
              a:run(1, x, i == LAUNCHES and TURNS or 1)
              is_untimed = select(2, shim.counts()) == before
              local _ = i % 100 == 50 and ctx:finish()
            end
          end)
          assert(select(2, seconds_and_calls(report, "a")) == LAUNCHES and shim.counts() == handles)
          local is_seen = report[1].seconds > slow / 4 and report.idle < report.seconds - slow / 4
          if is_untimed and is_seen and report[1].name:find(name) then return report end
        end
        error("no burst showed the slow launch; the last try gave:\n" .. tostring(report))
      end
      profile(false, "^a$")
      local quick, calls = seconds_and_calls(profile(true, "^one of: [ab]; [ab]$"), "b")
      assert(quick > 0 and calls == LAUNCHES)

      local path = t.folder() .. "/trace.json"
      ctx:trace(path, function() for _ = 1, LAUNCHES do b:run(1, x) end end)
      assert(select(2, t.read(path):gsub('"b"', "")) == LAUNCHES)
    ]]
  end)

  it("takes no more memory for more calls", function()
    if not t.on("pocl3", "nvidia") or t.env():find "asan" then
      return pending "one driver is enough"
    end
    local x = ctx:buffer("int", 1)
    local function kibibytes_after(rounds)
      for _ = 1, rounds do
        for _ = 1, 100 do
          add:run(1, x, 1)
        end
        ctx:finish()
      end
      return tonumber(t.read("/proc/self/status"):match "VmRSS:%s*(%d+)")
    end
    local report, growth = ctx:profile(function()
      local before = kibibytes_after(100)
      return kibibytes_after(600) - before
    end)
    assert.equal(70000, row_of(report, "add").calls)
    assert.is_true(growth < 1024, growth)
  end)
end)

describe("clbuild run", function()
  local OPENING = (
    "local cl = require 'clbuild' local function open() local ctx = cl.context() "
    .. "return ctx, ctx:build(%q):kernel 'add', ctx:buffer('int', 4) end\n"
  ):format(ADD)
  local folder, clbuild = t.folder(), t.clbuild()

  local function run(options, script, status, words)
    t.write(folder .. "/s.lua", OPENING .. script)
    local output, actual = t.run(
      ("cd %s && CLBUILD_CHECK= %s run %s s.lua %s"):format(folder, clbuild, options, words or "")
    )
    assert.equal(status or 0, actual, output)
    return output
  end

  it("passes the script its arguments, and passes its status on", function()
    local script = "print(arg[0], #arg, ...) os.exit(tonumber(arg[1]))"
    assert.equal("s.lua\t4\t7\t--help\t--\ta b\n", run("", script, 7, "7 --help -- 'a b'"))
    assert.equal("", run("", "os.exit(false)", 1))
    t.has(run("", "error 'stop'", 1), "s.lua:2: stop", "traceback")
    t.has(run("", "x =", 1), "s.lua:2:")
    t.has(t.run(clbuild .. " run"), "run needs a SCRIPT")
    t.has(t.run(clbuild .. " run absent.lua"), "cannot open absent.lua")
    t.has(run("--trace s.lua", "", 2), "would replace s.lua, which is not a trace")
  end)

  it("reports however the script ends", function()
    local work = "local ctx, add, x = open()\nadd:run(4, x, 1)\n"
    for ending, status in pairs { ["ctx:release()"] = 0, ["os.exit(3)"] = 3, ["error {}"] = 1 } do
      local output = run("--profile --trace t.json", work .. ending, status)
      assert.matches("1 +[%d.]+ %a+ +kernel +s%.lua:3 +add\n", output)
      t.has(t.read(folder .. "/t.json"), '"add"', "s.lua:3")
    end
    t.has(run("--profile", ""), "no kernels, transfers or builds")
  end)

  it("has all the script's contexts in the profile and in the trace", function()
    local output = run(
      "--profile --trace t.json",
      "for _ = 1, 3 do local ctx, add, x = open() add:run(4, x, 1) ctx:release() end"
    )
    assert.equal(3, select(2, output:gsub("A context on", "")))
    local processes = list.map(json.decode(t.read(folder .. "/t.json")).traceEvents, function(event)
      return event.name == "add" and event.pid or nil
    end)
    assert.same({ 1, 2, 3 }, processes)
  end)

  it("finds a stray access that the script never waited for", function()
    if t.on "oclgrind" then -- it would report the access itself
      return t.has(run("--check", "print(cl.context().checked)"), "true")
    end
    t.has(
      run("--check", "local _, add, x = open()\nadd:run(5, x, 1)", 1),
      "s.lua:3: add wrote o[4]"
    )
  end)

  it("finds the first NaN", function()
    local script = [[
      local ctx = cl.context(nil, { memory_limit = 1 << 30 })
      local k = ctx:build "kernel void k(global float *x) { x[1] = x[0] / x[1]; }":kernel "k"
      k:run(1, ctx:buffer("float", 2))
      print(cl.context(nil, { checked = false }).checked)]]
    t.has(run("--nan", script, 1), "s.lua:4: k", "NaN", "x[1]", "false")
  end)
end)
