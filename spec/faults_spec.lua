local examples, t = require "spec.support.examples", require "spec.support"

local SWEEP = 'require "spec.support.faults"(%q, require("spec.support.examples").load %q)'

for _, what in ipairs { "call", "allocation" } do
  describe(
    ("failing each %s in turn gives a clean error and leaks no handle"):format(what),
    function()
      for name in pairs(examples.arguments) do
        it("in " .. name, function()
          if name:find "matrix_product" and t.on "rusticl" then
            pending "llvmpipe runs groups of at most 32"
          end
          t.script(SWEEP:format(what, name))
        end)
      end
    end
  )
end

describe("failing each call of a first build", function()
  it("gives a clean error and leaks no handle", function()
    t.script(SWEEP:format("call", "compile_then_link"), "CLBUILD_CACHE_SIZE=0")
  end)
end)
