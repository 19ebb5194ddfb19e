local t = require "spec.support"
local ctx = t.ctx

describe("the limit on", function()
  it("a source's size is checked before it is read", function()
    local file = t.folder() .. "/huge.cl"
    t.succeeds("truncate -s 100G " .. file)
    t.fails("limit", { file, "64 MiB" }, ctx.build, ctx, { file = file })
    t.fails("limit", "64 MiB", ctx.build, ctx, { file = "/dev/zero" })
  end)

  it("included files is 10,000", function()
    local headers = {}
    for i = 1, 10000 do
      headers["h" .. i] = ('#include "h%d"'):format(i + 1)
    end
    t.fails("limit", "10000 files", ctx.build, ctx, { source = '#include "h1"', headers = headers })
  end)

  it("include depth leaves room for 150", function()
    local headers = { h150 = "#define V 7" }
    for i = 1, 149 do
      headers["h" .. i] = ('#include "h%d"'):format(i + 1)
    end
    assert.equal(7, t.result { source = '#include "h1"\n' .. t.K "V", headers = headers })
  end)
end)
