-- NumPy and Pillow, as the judges of what is right.

local algorithm, npy, t = require "clbuild.algorithm", require "clbuild.npy", require "spec.support"

local numpy = {}

local OPENING = "import numpy as np\nrng = np.random.default_rng(1)\nnp.seterr(all='ignore')\n"

---Runs Python, which has `np` and a seeded `rng`, in a folder.
---@return string folder
---@return string output
function numpy.run(code, folder)
  folder = folder or t.folder()
  t.write(folder .. "/script.py", OPENING .. code)
  return folder,
    t.succeeds(("cd %s && ${PYTHON:-/usr/bin/python3} -W ignore script.py"):format(folder))
end

local function numbers(buffer)
  return buffer:as(buffer.type:match "%a+"):read()
end

---@param tolerance number? relative to the largest finite value, for floats
function numpy.assert_same(expected, actual, tolerance, what)
  local function form(buffer)
    return ("%s[%s]"):format(buffer.type, table.concat(buffer.shape, ", "))
  end
  local is_narrowed = not t.ctx.device:supports "fp64" and expected.type == "double"
  if form(actual) ~= form(expected):gsub("^double", is_narrowed and actual.type or "%0") then
    error(("%s: expected %s, got %s"):format(what, form(expected), form(actual)), 0)
  end
  local wanted, got, largest = numbers(expected), numbers(actual), 0
  for _, number in ipairs(math.type(wanted[1]) == "float" and wanted or {}) do
    largest = math.abs(number) < math.huge and math.max(largest, math.abs(number)) or largest
  end
  for i, number in ipairs(wanted) do
    local is_near = largest > 0 and math.abs(number - got[i]) <= (tolerance or 0) * largest
    if number ~= got[i] and not is_near and (number == number or got[i] == got[i]) then
      error(("%s: number %d should be %s, and is %s"):format(what, i, number, got[i]), 0)
    end
  end
end

---Each case is Lua that gives a buffer, then Python that gives the same array. Both see the arrays
---that `setup` assigns, which are not to be changed.
---@param cases { [1]: string, [2]: string }[]
---@param env table? more names for the Lua
function numpy.agree(ctx, setup, cases, tolerance, env)
  local lines = { setup, "[np.save(k, v) for k, v in globals().items() if type(v) is np.ndarray]" }
  for i, case in ipairs(cases) do
    lines[#lines + 1] = ("np.save('%d', %s)"):format(i, case[2])
  end
  local folder = numpy.run(table.concat(lines, "\n"))
  env = setmetatable({}, {
    __index = setmetatable(env or {}, {
      __index = function(names, name)
        names[name] = algorithm[name]
          or _G[name]
          or npy.load(ctx, ("%s/%s.npy"):format(folder, name))
        return names[name]
      end,
    }),
  })
  for i, case in ipairs(cases) do
    local actual = assert(load("return " .. case[1], case[1], "t", env))()
    numpy.assert_same(npy.load(ctx, ("%s/%d.npy"):format(folder, i)), actual, tolerance, case[1])
  end
end

return numpy
