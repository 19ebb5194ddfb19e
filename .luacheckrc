std = "lua54"
max_line_length = false -- StyLua wraps the code
files["spec"] = { std = "+busted" }
