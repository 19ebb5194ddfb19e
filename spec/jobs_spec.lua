local cl, list, t = require "clbuild", require "clbuild.support.list", require "spec.support"
local system = require "clbuild.support.system"

local ctx, K = t.ctx, t.K

---A job whose build stops at its header until `state.may_go` is set, on any machine.
local function held_job(context)
  local state = {}
  local function headers()
    while not state.may_go do
      coroutine.yield()
    end
    return "#define V 7"
  end
  return context:build_async { source = '#include "v.h"\n' .. K "V", headers = headers }, state
end

describe("a job", function()
  it("gives the program, warnings and cache entry that a plain build does", function()
    local spec =
      { source = t.unique() .. "#warning mind\n" .. K "3", name = "w.cl", cache = "always" }
    local job <close> = ctx:build_async(spec)
    local program, plain = job:wait(), ctx:build(spec)
    assert.same({ true, false, true }, { job.done, program.cached, plain.cached })
    assert.same(
      { plain.diagnostics, plain.fingerprint },
      { program.diagnostics, program.fingerprint }
    )
    t.has(program.log, t.on "rusticl" and "" or "mind") -- it keeps no log of a build that succeeds
    assert.equal(program, job:await())
    assert.equal(3, t.result(program))
    assert.is_true(ctx:build_async(spec):wait().cached)
  end)

  it("raises the error of a plain build, with the line that started it", function()
    local gone = t.folder() .. "/gone.cl"
    for kind, given in pairs { compile = K "oops", io = { file = gone } } do
      local job, _, plain = ctx:build_async(given), pcall(ctx.build, ctx, given)
      local err = t.fails(kind, {}, job.wait, job)
      assert.same({ tostring(plain), plain.where }, { tostring(err), err.where })
      assert.equal(err, t.fails(kind, {}, job.await, job))
      assert.equal("job failed", tostring(job))
    end
    local job = ctx:link_async { "int f(void);" .. K "f()" }
    t.fails("link", "undefined symbol 'f'", job.wait, job)
  end)

  it("links programs and specs as they were when it started", function()
    local last = { source = "int f(void), g(void);" .. K "f() + g() + V", defines = { V = 100 } }
    local job =
      ctx:link_async { ctx:compile "int f(void) { return 1; }", "int g(void) { return 20; }", last }
    last.source, last.defines.V = "oops", 0
    assert.equal(121, t.result(job:wait()))
  end)

  it("refuses misuse", function()
    local job = ctx:build_async(K "3")
    t.fails("argument", "did you mean 'source'", ctx.build_async, ctx, { sorce = "" })
    t.fails("argument", "at least one", ctx.link_async, ctx, {})
    t.fails("argument", "timeout: expected", job.wait, job, { timeout = -1 })
    t.fails("argument", "call it with ':'", job.wait)
    t.fails("argument", "did you mean 'done'", function()
      return job.doen
    end)
    t.has(cl.help(job), "await release wait", "context done")
    job:release()
    job:release()
    t.fails("state", "the job has been released", job.wait, job)
  end)

  it("times out, yields itself in a coroutine, and goes on", function()
    local job, state = held_job(ctx)
    assert.is_false(job.done)
    t.fails("timeout", "the work goes on", job.wait, job, { timeout = 0.01 })
    t.fails("timeout", "the work goes on", coroutine.wrap(job.await), job, { timeout = 0 })
    local awaiting = coroutine.wrap(job.await)
    local result = awaiting(job)
    assert.equal(job, result)
    state.may_go = true
    while result == job do
      system.sleep(0.002)
      result = awaiting()
    end
    assert.equal(7, t.result(result))
  end)

  it("wakes the context's descriptor at each step", function()
    local own <close> = cl.context(ctx.device)
    local job =
      own:link_async { t.unique() .. "int f(void) { return 2; }", "int f(void);" .. K "f()" }
    local deadline = system.clock() + 200
    repeat
      while not own:poll() do
        assert.is_true(system.clock() < deadline)
        system.sleep(0.002)
      end
    until job.done
    assert.equal(2, t.result(job:wait()))
  end)

  it("has resolved the typedefs that the first launch would compile for", function()
    local spec =
      { source = "typedef short N; kernel void k(global N *o) { *o = 9; }", cache = false }
    local program, file = ctx:build_async(spec):wait(), t.folder() .. "/trace.json"
    assert.equal(9, ctx:trace(file, t.result, program, "short"))
    t.lacks(t.read(file), '"build"')
  end)

  it("runs its workers without blocking", function()
    local job = ctx:link_async {
      t.unique() .. "int f(void) { return 2; }",
      t.unique() .. "int f(void);" .. K "f()",
      jobs = 2,
    }
    assert.equal(t.on "oclgrind" and "job done" or "job running", tostring(job))
    assert.equal(2, t.result(job:wait()))
  end)

  it("makes the driver's call while this thread launches and releases", function()
    local kernel, old = t.kernel(K "o[0] + 1"), ctx:build { source = K "3", cache = false }
    local out = ctx:buffer("int", 1)
    local jobs = t.list(3, function(i)
      return ctx:build_async { source = t.unique() .. K(i), isolate = false }
    end)
    -- Oclgrind builds on the caller's thread.
    assert.equal(t.on "oclgrind" and "job done" or "job running", tostring(jobs[1]))
    old:release()
    jobs[2]:release()
    local launches = 0
    repeat
      kernel:run(1, out)
      launches = launches + 1
      assert.equal(launches, out[1])
      system.sleep(0.005)
    until jobs[3].done
    assert.same({ "k" }, jobs[1]:wait().kernels)
    assert.equal(3, t.result(jobs[3]:wait()))
  end)

  it("keeps its inputs, and fails cleanly once its context is released", function()
    local own = cl.context(ctx.device)
    local library = own:library { "int f(void) { return 3; }", cache = false }
    local linking =
      own:link_async { "int f(void);" .. K "f()", library, cache = false, isolate = true }
    library:release()
    assert.equal(3, t.result(linking:wait()))
    local building, state = held_job(own)
    own:release()
    state.may_go = true
    t.fails("state", "released", building.wait, building)
  end)

  it("makes its executable in a second context where a build would lock the first", function()
    if not t.on("pocl3", "nvidia") then
      return pending "one driver is enough"
    end
    t.script [[
      require("clbuild.support.quirks").of(t.ctx.devices).build_locks_context = true
      local function check(program, expected)
        assert(t.result(program) == expected and program:kernel("k").parameters[1].name == "o")
        return program
      end
      local function spec(body)
        local source = t.unique() .. '#include "v.h"\n#warning mind\nint f(void);' .. t.K(body)
        return { source = source, headers = { ["v.h"] = "#define V 5" }, cache = "always", isolate = false }
      end
      local plain = spec "V"
      check(t.ctx:build(plain), 5)
      assert(select(5, shim.counts()) == 1)
      assert(check(t.ctx:build_async(plain):wait(), 5).cached)
      assert(select(5, shim.counts()) == 2)
      t.has(check(t.ctx:build_async(spec "V + 1"):wait(), 6).log, "mind")
      shim.fail_calls(2, 1, -6, "clCreateProgramWithBinary") -- its way home, so a plain build follows
      check(t.ctx:build_async(spec "V + 2"):wait(), 7)
      local library = t.ctx:library { "int f(void) { return 30; }" }
      shim.fail_calls(2, 1, -6, "clLinkProgram") -- which only a plain link after it would be
      check(t.ctx:link_async { spec "V + f()", library, isolate = false }:wait(), 35)
      shim.fail_calls(0, 0, 0)
      assert(select(3, shim.counts()) == 1)
      local typo, unlinked = t.ctx:build_async(spec "oops"), t.ctx:link_async { spec "f()" }
      t.fails("compile", "oops", typo.wait, typo)
      t.fails("link", "undefined symbol 'f'", unlinked.wait, unlinked)
      assert(select(5, shim.counts()) == 2)
      for _ = 1, 100 do -- the thread may still be releasing programs
        t.ctx:trim()
        check(t.ctx:build_async(plain):wait(), 5)
        if select(5, shim.counts()) == 3 then return end
        require("clbuild.support.system").sleep(0.05)
      end
      error "trim kept the second context"
    ]]
  end)

  it("may be left in any state by a host's threads", function()
    if t.on "oclgrind" then
      pending "Oclgrind aborts when two threads run kernels"
    end
    t.has(t.succeeds(t.env() .. t.build .. "/jobs_host"), "done")
  end)

  for _, ending in ipairs { "", "os.exit(0)", "job = nil collectgarbage() collectgarbage()" } do
    it(("leaves nothing behind if the script goes on with '%s' and ends"):format(ending), function()
      local temporary = t.folder()
      local script = [[
        local spec = { source = t.unique() .. '#include "a.h"', headers = { ["a.h"] = t.K "3" }, isolate = false }
        local job, queued = t.ctx:build_async(spec), t.ctx:build_async(spec)
        require("clbuild.core").system.sleep(0.02)
      ]]
      assert.equal("", t.script(script .. ending, "TMPDIR=" .. temporary))
      assert.same(
        {},
        list.filter(system.list(temporary), function(name)
          return name:find "^clbuild"
        end)
      )
    end)
  end
end)
