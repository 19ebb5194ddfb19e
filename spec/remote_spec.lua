-- `make test-remote` starts the servers.

local t = require "spec.support"

describe("two remote servers", function()
  local function needs_servers()
    if not t.on "remote" then
      pending "the device is local"
    end
  end

  local function picture(example, variables)
    local file = t.folder() .. "/out.png"
    t.succeeds(
      ("%s%s %s examples/%s.lua %s 48"):format(t.env(), variables, t.interpreter, example, file)
    )
    return t.read(file)
  end

  it("each paint the noise library's picture as a local device does", function()
    needs_servers()
    local here = picture("library_linking", "POCL_DEVICES=cpu")
    for port = 21140, 21150, 10 do
      local server = ("POCL_DEVICES=remote POCL_REMOTE0_PARAMETERS=127.0.0.1:%d/0"):format(port)
      assert.is_true(picture("library_linking", server) == here)
    end
  end)

  it("share out all_devices' picture", function()
    needs_servers()
    assert.is_true(picture("all_devices", "") == picture("all_devices", "POCL_DEVICES=cpu"))
  end)

  it("are an error when absent", function()
    needs_servers()
    local output, status = t.run(
      t.command("cl.context()", "POCL_DEVICES=remote POCL_REMOTE0_PARAMETERS=127.0.0.1:21160/0")
    )
    assert.equal(1, t.has(output, "has no device") and status)
  end)

  -- Last, since it leaves one server.
  it("are an error when one dies under a kernel, and the process still ends", function()
    needs_servers()
    t.script [[
      local ctx = cl.context(cl.devices()[2])
      local flag = ctx:buffer("int", 1)
      t.kernel("kernel void k(volatile global int *f) { while (!*f); }", ctx):run(1, flag)
      t.fails("timeout", "kernel 'k'", ctx.finish, ctx, { timeout = 0.2 })
      t.succeeds("kill -9 " .. os.getenv("CLBUILD_SERVERS"):match "%d+$")
      t.fails("device", "connection to the server", ctx.finish, ctx)
      assert(cl.is_error(select(2, pcall(flag.read, flag))))
      t.fails("device", "its server", ctx.build, ctx, t.K "1")
    ]]
  end)
end)
