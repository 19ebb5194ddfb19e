std = "lua54"
max_line_length = false -- StyLua wraps the code
include_files = { "lua", "spec", "examples", "bench", "tools/*.lua", "bin/clbuild", "rockspec" }
files["spec"] = { std = "+busted" }
files["lua/clbuild/types"] = { unused = false } -- declarations have no bodies
