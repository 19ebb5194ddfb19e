-- Seeded draws of expressions, beside exact arithmetic and beside the languages that people come from.

local algorithm, cl, t = require "clbuild.algorithm", require "clbuild", require "spec.support"
local list, numpy = require "clbuild.support.list", require "spec.support.numpy"
local ctx = t.ctx

local function drawn(call)
  local _, output = numpy.run(t.read "spec/support/exact.py" .. call)
  return assert(load(output))()
end

describe("a random expression at the limits of its types", function()
  local names = ctx.device:supports "fp64" and "ORDER" or "ORDER[:-1]"
  for _, case in ipairs(drawn(("print_cases(%d, %s)"):format(t.seed, names))) do
    local text, first, second, k, fitting, raising = table.unpack(case)
    local function results(samples)
      local a, b =
        ctx:buffer(first, list.pluck(samples, 1)), ctx:buffer(second, list.pluck(samples, 2))
      return algorithm.map(text, { a = a, b = b, k = k }):read()
    end

    it(
      ("is true or raises: %s over %s and %s, with k = %d"):format(text, first, second, k),
      function()
        for i, got in ipairs(results(fitting)) do
          local a, b, expected, doubt = table.unpack(fitting[i])
          if got ~= expected and not (doubt > 0 and math.abs(got - expected) <= doubt) then
            error(("at %s and %s, expected %s, got %s"):format(a, b, expected, got))
          end
        end
        for _, sample in ipairs(raising) do
          t.fails("fault", "index 0", results, { sample })
        end
      end
    )
  end
end)

describe("a random spelling", function()
  local POINTS = { { x = 1, y = 2 }, { x = 3, y = 3 }, { x = 6, y = 1 } }
  local inputs = { x = ctx:buffer("int", { 1, 3, 6 }), y = ctx:buffer("int", { 2, 3, 1 }) }

  local function assert_none_misread(cases)
    local refused = 0
    for _, case in ipairs(cases) do
      local ok, result = pcall(algorithm.map, case[1], inputs, { type = "int" })
      refused = refused + (ok and 0 or 1)
      assert(ok or cl.is_error(result) and result.hints, ("%s: %s"):format(case[1], result))
      assert.same({ case[1], case[2] }, { case[1], ok and result:read() or case[2] })
    end
    assert.is_true(refused > 0 and refused < #cases)
  end

  it("of Python's has its value there, or is an error with a hint", function()
    assert_none_misread(drawn(("print_spellings(%d, 30)"):format(t.seed)))
  end)

  it("of Lua's has its value there, or is an error with a hint", function()
    local SIGNS = { "+ y", "- 1", "* x", "// 2", "// y", "^ 2", "^ 3", "~ y", "& 3", "| y", "<< 1" }
    list.extend(SIGNS, { "< y", "== 2", "~= y", "> 1 and x < 5", "< 2 or y == 1", "// (y + 1)" })
    local cases = {}
    math.randomseed(t.seed)
    while #cases < 30 do
      local text = "x "
        .. table.concat(
          t.list(math.random(2), function()
            return SIGNS[math.random(#SIGNS)]
          end),
          " "
        )
      local values = list.map(POINTS, function(point)
        local ok, value = pcall(assert(load("return " .. text, "=", "t", point)))
        return ok and (value == true and 1 or value or 0) or nil
      end)
      cases[#cases + 1] = #values == #POINTS and { text, values } or nil
    end
    assert_none_misread(cases)
  end)
end)
