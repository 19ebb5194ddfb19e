local cl, t = require "clbuild", require "spec.support"
local ctx = t.ctx

print(("  on %s, %s"):format(ctx.device.name, ctx.device.platform.version))

describe("require", function()
  it("sets no global and makes no OpenCL call", function()
    t.has(
      t.script [[
        for name in pairs(package.loaded) do
          package.loaded[name] = not name:find "^clbuild" and package.loaded[name] or nil
        end
        setmetatable(_G, { __newindex = function(_, name) error("sets " .. name) end })
        shim.fail_calls(1, 1, -5)
        local fresh = require "clbuild", require "clbuild.algorithm", require "clbuild.tune"
        print((select(3, shim.counts())))
        pcall(fresh.platforms)
        print((select(3, shim.counts())))]],
      "0\n1\n"
    )
  end)
end)

describe("devices", function()
  it("are the same object however they are reached", function()
    assert.equal(ctx.device, cl.devices(ctx.device.name)[1])
    assert.equal(ctx.device, ctx.queue.device)
    assert.equal(ctx.device.platform, ctx.device.platform.devices[1].platform)
  end)

  it("answer every query as a field and in info()", function()
    local info = ctx.device:info()
    assert.equal(ctx.device.max_work_group_size, info.max_work_group_size)
    assert.equal(info.max_work_item_dimensions, #info.max_work_item_sizes)
    assert.matches("^OpenCL %d", info.version)
    assert.matches("^OpenCL %d", ctx.device.platform:info().version)
    assert.is_true(info.available)
  end)

  it("have a field for every query in the OpenCL headers", function()
    local queries =
      t.succeeds "echo '#include <CL/cl.h>' | cc -DCL_TARGET_OPENCL_VERSION=300 -dM -E -"
    local count = 0
    for name in queries:gmatch "#define CL_DEVICE_([%u%d_]+) 0x10[0-7]%x\n" do
      count = count + 1
      assert.is_true(
        pcall(function()
          return ctx.device[name:lower()]
        end),
        name
      )
    end
    assert.is_true(count > 90)
  end)

  it("are selected by type, or by part of a name in any case", function()
    assert.equal(ctx.device, cl.devices(ctx.device.type)[1])
    assert.equal(ctx.device, cl.devices(ctx.device.name:sub(2, 8):upper())[1])
    assert.equal(ctx.device.platform, cl.devices(ctx.device.platform.name:lower())[1].platform)
    assert.same({}, cl.devices "no such thing")
  end)

  it("say what they support", function()
    assert.is_true(ctx.device:supports(ctx.device.extensions[1]))
    assert.equal(ctx.device:supports "cl_khr_fp64", ctx.device:supports "fp64")
    assert.is_false(ctx.device:supports "cl_khr")
  end)
end)

describe("cl.context", function()
  it("takes a device, a list or a selector", function()
    for _, choice in ipairs { ctx.device, { ctx.device }, ctx.device.name } do
      assert.same({ ctx.device }, cl.context(choice).devices)
    end
    t.fails("argument", "at least one device", cl.context, {})
  end)

  it("lists the devices when none matches", function()
    t.fails("device", { "no device matches 'abacus'", ctx.device.name }, cl.context, "abacus")
    local _ <close> = t.setenv("CLBUILD_DEVICE", "abacus")
    t.fails("device", "CLBUILD_DEVICE='abacus'", cl.context)
  end)

  it("says what to install when there is no driver", function()
    local output = t.script(
      [[print(#cl.platforms(), #cl.devices(), pcall(cl.context))]],
      (t.on "oclgrind" and "LD_PRELOAD= " or "") .. "OCL_ICD_VENDORS=" .. t.folder()
    )
    t.has(output, "0\t0\tfalse", "no OpenCL driver is installed", "pocl-opencl-icd")
  end)

  it("says why a platform has no device", function()
    if not t.on "pocl" then
      pending "only PoCL can be told to have no device"
    end
    t.has(
      t.script("print(pcall(cl.context))", "POCL_DEVICES=none"),
      "has no device",
      "POCL_DEVICES"
    )
  end)
end)

describe("two devices", function()
  local function on_two(script)
    if not t.on "pocl" then
      pending "the driver has only one device"
    end
    local names = t.on "pocl3" and "basic pthread" or "cpu-minimal cpu"
    return t.script(
      "local ctx = cl.context(cl.devices()) local a, b = table.unpack(ctx.devices) " .. script,
      "POCL_DEVICES=" .. t.quote(names)
    )
  end

  it("share buffers and programs, also through a link and the cache", function()
    t.has(
      on_two [[
      for _ = 1, 2 do
        local program = ctx:link { "int f(void); " .. t.K "o[0] + f()", "int f(void) { return 2; }", cache = "always" }
        local out, k = ctx:buffer("int", 1), program:kernel "k"
        k:run({ 1, queue = ctx:new_queue { device = b }, wait = k:enqueue(1, out) }, out)
        print(out[1], program.cached)
      end]],
      "4\tfalse\n4\ttrue"
    )
  end)

  it("refuse a kernel that was built for the other", function()
    on_two [[
      local k = ctx:build({ source = t.K(1), devices = { b } }):kernel "k"
      local out = ctx:buffer("int", 1)
      t.fails("state", { "built for " .. b.name, "not for " .. a.name }, k.run, k, 1, out)
      k:run({ 1, queue = ctx:new_queue { device = b } }, out)
      assert(out[1] == 1)]]
  end)

  it("lead with the one that failed", function()
    on_two [[
      shim.mode("failing device", b, "<kernel>:2:3: error: too many registers")
      local err = t.fails("compile", { "for " .. b.name, "two.cl:1:3: error: too many registers", a.name .. ": success" },
        ctx.build, ctx, { name = "two.cl", source = t.K(1) })
      assert(err.devices[1].device == b and err.devices[1].status == "error")
      assert(err.devices[2].device == a and err.devices[2].status == "success")]]
  end)
end)

describe("the module", function()
  it("links no call that an OpenCL 1.2 loader lacks", function()
    local needed = t.succeeds(("nm -D --undefined-only %s/clbuild/core.so"):format(t.build))
    t.lacks(t.has(needed, "@OPENCL_1.2"), "@OPENCL_2")
    t.lacks(needed, "@OPENCL_3")
  end)
end)

describe("cl.context", function()
  local function on_two_devices(script)
    if not t.on "pocl3" then
      pending "it takes two devices, and one driver is enough"
    end
    t.script(script, "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_DEVICES='basic pthread'")
  end

  it("passes over a device that is not available, and says so if there is no other", function()
    on_two_devices [[
      local first, second = table.unpack(cl.devices())
      shim.mode("unavailable", first, "")
      assert(cl.context().device == second)
      t.fails("device", "not available", cl.context, first.name)]]
  end)

  it("names a platform that cannot list its devices", function()
    on_two_devices [[
      shim.fail_calls(1, 1000, -6, "clGetDeviceIDs")
      assert(#cl.devices() == 0)
      t.fails("device", "Portable Computing Language has no device", cl.context)]]
  end)
end)
