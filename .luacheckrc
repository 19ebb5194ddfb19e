std = "lua54"
max_line_length = false -- StyLua wraps the code
files["spec"] = { std = "+busted" }
files["lua/clbuild/types"] = { unused = false } -- declarations have no bodies
