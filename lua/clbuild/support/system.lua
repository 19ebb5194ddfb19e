-- The system calls that Lua lacks, and those that a host may have taken away with `io` and `os`.

---@type clbuild.System
return require("clbuild.core").system
