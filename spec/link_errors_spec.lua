local t = require "spec.support"
local ctx, K = t.ctx, t.K

local function unit(name, source)
  return { name = name, source = source }
end

local function failure(inputs, ...)
  return t.fails("link", { ... }, ctx.link, ctx, inputs)
end

describe("a link error", function()
  local utility =
    { ["utility.h"] = "\nfloat lerp(float a, float b, float t) { return a + t * (b - a); }" }

  it("names a function that a header defines for two units", function()
    local err = failure(
      {
        unit("a.cl", '#include "utility.h"\n' .. K "lerp(0, 2, 1)"),
        unit("b.cl", '#include "utility.h"'),
        headers = utility,
      },
      "utility.h:2:7: error: duplicate symbol 'lerp', defined in a.cl and b.cl",
      "static inline",
      "move the body"
    )
    assert.same(
      { { name = "lerp", problem = "duplicate", units = { "a.cl", "b.cl" } } },
      err.symbols
    )
    assert.same({ -17, "clLinkProgram" }, { err.code, err.call })
  end)

  it("names each undefined symbol, through libraries of libraries", function()
    local inner =
      ctx:library { unit("inner.cl", "int gone(void);\nint f(void) { return gone(); }") }
    local outer =
      ctx:library { inner, unit("other.cl", "int hashes(void) { return 1; }"), name = "outer" }
    local err = failure(
      { unit("main.cl", "int f(void); int hash(void); " .. K "f() + hash()"), outer },
      "inner.cl:2:22",
      "inner.cl (in library outer)",
      "did you mean 'hashes'"
    )
    assert.same({
      { name = "gone", problem = "undefined", units = { "inner.cl" } },
      { name = "hash", problem = "undefined", units = { "main.cl" } },
    }, err.symbols)
  end)

  it("carries the driver's log, where there is one", function()
    if t.on("nvidia", "oclgrind", "remote") then
      pending "the driver gives no log for a failed link"
    end
    local err = failure { "int gone(void); " .. K "gone()" }
    assert.equal(t.has(err.log, "gone"), err.devices[1].log)
  end)

  it("blames no built-in function", function()
    local calls =
      "get_global_id(0) + get_local_size(0) + get_group_id(0) + sin(1.0f * o[1]) + gone()"
    local err = failure { "int gone(void); " .. K(calls .. "; barrier(CLK_LOCAL_MEM_FENCE)") }
    assert.same({ 1, "gone" }, { #err.symbols, err.symbols[1].name })
  end)

  it("is explained when the driver says nothing", function()
    t.script [[
      shim.mode "mute link"
      local err = t.fails("link", "undefined symbol 'gone', needed by a.cl", t.ctx.link, t.ctx,
        { { name = "a.cl", source = "int gone(void); " .. t.K "gone()" }, "int here(void) { return 1; }" })
      assert(err.log == "" or t.on "oclgrind", err.log)]]
  end)

  it("goes by what was compiled, not by the text", function()
    local err = failure {
      unit(
        "a.cl",
        "#define MAKE(n) int made_##n(void) { return n; }\nMAKE(1)\nint hidden(void);\n"
          .. K "hidden()"
      ),
      unit("b.cl", "int made_1(void) { return 2; }\n#if 0\nint hidden(void) { return 1; }\n#endif"),
    }
    assert.same({
      { name = "hidden", problem = "undefined", units = { "a.cl" } },
      { name = "made_1", problem = "duplicate", units = { "a.cl", "b.cl" } },
    }, err.symbols)
  end)

  it("names a constant that two units define", function()
    local err =
      failure { unit("a.cl", "constant int C = 3; " .. K "C"), unit("b.cl", "constant int C = 3;") }
    assert.same({ { name = "C", problem = "duplicate", units = { "a.cl", "b.cl" } } }, err.symbols)
  end)

  it("names a constant or function that nothing defines, built whole too", function()
    for name, source in pairs {
      C = "extern constant int C; " .. K "C",
      f = "int f(void); " .. K "f()",
    } do
      for _, step in ipairs {
        function()
          return ctx:build(source)
        end,
        function()
          return ctx:link { source }
        end,
      } do
        local ok, err = pcall(step)
        assert.is_false(ok)
        assert.same({ name, "undefined" }, { err.symbols[1].name, err.symbols[1].problem })
      end
    end
  end)

  it("says when the definition is static", function()
    failure(
      { "int f(void); " .. K "f()", unit("b.cl", "static int f(void) { return 1; }") },
      "b.cl:1 seems to define 'f'",
      "`static`"
    )
  end)

  it("refuses a prototype that differs from the definition", function()
    failure({
      unit("a.cl", "int f(int); " .. K "f(1)"),
      unit("b.cl", "int f(float x, int y) { return x; }"),
    }, "the prototype of 'f' differs", "b.cl and a.cl")
  end)

  it("explains a header compiled as a unit", function()
    local folder =
      t.folder { ["utility.h"] = utility["utility.h"], ["a.cl"] = '#include "utility.h"\n' .. K(1) }
    failure(
      { { file = folder .. "/a.cl" }, { file = folder .. "/utility.h" } },
      "utility.h is a header"
    )
  end)

  it("explains the same object given twice", function()
    local object = ctx:compile(unit("a.cl", K(1)))
    failure({ object, object }, "a.cl is given twice")
    failure({ object, ctx:library { object, name = "lib" } }, "library lib already contains it")
  end)

  it("explains a library's code pasted into its user", function()
    local code = "int f(void) { return 1; }\n"
    failure(
      { unit("main.cl", code .. K "f()"), ctx:library { unit("lib.cl", code) } },
      "pasted into main.cl"
    )
  end)

  it("explains a source program or an executable as an input", function()
    failure({ ctx:program(K(1)) }, "never compiled")
    failure({ ctx:build(K(1)) }, "is an executable")
  end)

  it("is not a crash where a unit calls printf", function()
    local ok, result = pcall(
      ctx.link,
      ctx,
      { 'int f(int x) { if (x) printf("%d", x); return 7; }', "int f(int); " .. K "f(o[0])" }
    )
    assert.is_truthy(
      ok and t.result(result) == 7 or t.on "nvidia" and t.has(result, "calls printf")
    )
  end)
end)
