local t = require "spec.support"

describe("random calls", function()
  for seed = 1, 3 do
    it("with seed " .. seed .. " raise only error objects", function()
      t.script(('assert(require "spec.support.misuse"(%d, 8000) > 1000)'):format(seed))
    end)
  end
end)

describe("a metamethod that releases things", function()
  local function saboteur(victim)
    return setmetatable({}, {
      __index = function()
        victim:release()
      end,
    })
  end

  it("in an options table leads to an error", function()
    local ctx, buffer, host =
      require("clbuild").context(), t.ctx:buffer("int", 1), t.ctx:host("int", 1)
    t.fails("state", "released", t.ctx.queue.write, t.ctx.queue, buffer, host, saboteur(host))
    t.fails("state", "released", ctx.buffer, ctx, "int", 1, saboteur(ctx))
  end)
end)
