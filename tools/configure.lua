-- Writes the launcher for one installation: its interpreter, and its modules' folders first.

local script, interpreter, lua_folder, c_folder = ...
local file <close> = assert(io.open(script))
io.write(("#!%s\n"):format(interpreter))
io.write(
  ("package.path = %q .. package.path\n"):format(
    ("%s/?.lua;%s/?/init.lua;"):format(lua_folder, lua_folder)
  )
)
io.write(("package.cpath = %q .. package.cpath\n"):format(c_folder .. "/?.so;"))
io.write(file:read("a"):match "\n(.*)")
