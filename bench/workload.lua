-- The sources that every peer builds.

local KERNEL = [[
kernel void k%d(global float *out, float x) {
    size_t i = get_global_id(0);
    for (int step = 0; step < %d; step++)
        x = shape%d(x + i) + sqrt(fabs(cos(x * %d.5f)));
    out[i] = 1 + fabs(x);
}
]]

---Writes vectorAdd, and 30 kernels in 3 units, of which each calls into the next.
---@param folder string
return function(folder)
  local function write(name, text)
    local file <close> = assert(io.open(folder .. "/" .. name, "w"))
    assert(file:write(text))
  end
  write("add.cl", assert(io.open "examples/kernels/vector_add.cl"):read "a")
  for unit = 1, 3 do
    local called = unit % 3 + 1
    local parts = {
      ("float shape%d(float x);\n"):format(called),
      ("float shape%d(float x) { return sin(x) * exp(-x * x / %d) + log(2 + x * x); }\n"):format(
        unit,
        unit
      ),
    }
    for number = 10 * unit - 9, 10 * unit do
      parts[#parts + 1] = KERNEL:format(number, 4 + number, called, number)
    end
    write(("unit%d.cl"):format(unit), table.concat(parts))
  end
end
