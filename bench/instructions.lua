-- bench/instructions.lua: the instructions that one launch takes on PoCL's `basic` device, which
-- runs it on the calling thread. Callgrind counts them, so the machine's load does not matter.

local LAUNCHES = 2000

if arg[1] then
  local ctx = require("clbuild").context()
  local add = ctx:build({ file = "examples/kernels/vector_add.cl" }):kernel "vectorAdd"
  local a, b, c = ctx:buffer("float", 1), ctx:buffer("float", 1), ctx:buffer("float", 1)
  local range = arg[1] == "table" and { 1, group = 1 } or 1
  local function launch(times)
    for _ = 1, times // 2 do
      add:run(range, c, a, b, 1)
      add:run(range, a, b, c, 0)
    end
  end
  launch(100)
  assert(pcall(coroutine.wrap(launch), LAUNCHES)) -- only what is inside lua_resume counts
  return
end

for _, range in ipairs { "number", "table" } do
  local pipe <close> = assert(
    io.popen(
      ("POCL_DEVICES=basic valgrind --tool=callgrind --callgrind-out-file=/dev/null --toggle-collect=lua_resume %s %s %s 2>&1"):format(
        arg[-1],
        arg[0],
        range
      )
    )
  )
  local output = pipe:read "a"
  local total = assert(output:match "Collected : (%d+)", output)
  print(("A launch whose range is a %s: %d instructions"):format(range, total // LAUNCHES))
end
