-- The headers that a unit holds are those that the compiler would read, however they are named.

local t = require "spec.support"
local ctx, K = t.ctx, t.K

local QUOTE = "#define Q(x) #x\n#define S(x) Q(x)\n"

describe("a header is tracked, cached, saved and flattened when it is included", function()
  for way, line in pairs {
    ["through a macro"] = '#define H "v.h"\n#include H',
    ["through a macro with angle brackets"] = "#define H <v.h>\n#include H",
    ["by a name that is pasted together"] = QUOTE .. "#define STEM v\n#include S(STEM.h)",
    ["by a pasted name that climbs"] = QUOTE .. "#include S(../inc/deep/../v.h)",
    ["with #import"] = '#import "v.h"\n#import "v.h"',
    ["with a digraph"] = '%:include "v.h"',
    ["with a trigraph"] = '??=include "v.h"',
    ["across continued lines"] = '#inc\\\nlude "v\\ \n.h"',
    ["between comments"] = '/* a\n */ # /* b */ include /* c */ "v.h" // d',
    ["after a message that seems to open a comment"] = '#warning see lib/*.h\n#include "v.h"\n/* end */',
    ["after a dead message that does"] = '#if 0\n#warning /*\n#endif */\n#endif\n#include "v.h"',
  } do
    it(way, function()
      local _ <close> = t.setenv("CLBUILD_CACHE_DIR", t.folder() .. "/cache")
      local folder = t.folder {
        ["inc/v.h"] = "constant int V = 1;",
        ["inc/deep/x"] = "",
        ["src/k.cl"] = line .. "\n" .. K "V",
      }
      local spec = { file = folder .. "/src/k.cl", include = folder .. "/inc", cache = "always" }
      local source = ctx:program(spec)
      local before, first = source.fingerprint, ctx:build(spec)
      assert.same({ 1, 2, 2 }, { t.result(first), #first.files, #source.files })
      assert.same({ true, before }, { ctx:build(spec).cached, first.fingerprint })
      first:save(folder .. "/saved.clb")

      t.write(folder .. "/inc/v.h", "constant int V = 2;")
      assert.is_not.equal(before, source.fingerprint)
      assert.same({ 2, 2 }, { t.result(spec), t.result(source:flatten()) })
      assert.equal(1, t.result(ctx:load(folder .. "/saved.clb"):flatten()))
    end)
  end
end)

describe("an include through a macro", function()
  it("takes the include folder's header before the current folder's, and prints nothing", function()
    local folder = t.folder { ["inc/v.h"] = "#define V 1", ["v.h"] = "#define V 2" }
    local script = [[
      for _, macro in ipairs { '"v.h"', "<v.h>", "S(v.h)" } do
        io.write(t.result { source = %q .. "#warning w\n#include H\n" .. t.K "V", include = "inc", defines = { H = macro } })
      end]]
    local command = t.command(script:format(t.unique() .. QUOTE), "CLBUILD_BUILD=" .. t.build)
    assert.equal("111", t.succeeds(("cd %s && %s"):format(folder, command)))
  end)

  it("names a header that is missing as the source does", function()
    local err = t.fails(
      "compile",
      { "a.cl:3", "'gone.h' file not found", "looked for" },
      ctx.build,
      ctx,
      { name = "a.cl", source = QUOTE .. "#include S(gone.h)" }
    )
    t.lacks(err, "clbuild_")
    t.lacks(err, "CLBUILD_")
  end)

  it("may name another header each time that it is reached", function()
    local spec = {
      source = '#define H "a.h"\n#include "each.h"\n#undef H\n#define H "b.h"\n#include "each.h"\n'
        .. K "A + B",
      headers = { ["each.h"] = "#include H", ["a.h"] = "#define A 1", ["b.h"] = "#define B 20" },
    }
    assert.same({ 21, 21 }, { t.result(spec), t.result(ctx:program(spec):flatten()) })
  end)
end)

describe("headers are found as a compiler finds them", function()
  local folder = t.folder {
    ["one/v.h"] = "#if __has_include_next(<v.h>)\n#include_next <v.h>\n#define A 1\n#endif",
    ["two/v.h"] = "#if __has_include_next(<v.h>)\n#define B 30\n#else\n#define B 20\n#endif",
    ["one/shared.h"] = '#include "own.h"',
    ["one/own.h"] = "#define ONE 1",
    ["two/own.h"] = "#define TWO 20",
  }
  local function both_ways(source)
    local spec = { source = source, include = { folder .. "/one", folder .. "/two", folder } }
    return { t.result(spec), t.result(ctx:program(spec):flatten()) }
  end

  it("by __has_include_next", function()
    assert.same({ 21, 21 }, both_ways("#include <v.h>\n" .. K "A + B"))
  end)

  it("beside a link, and not beside what it points to", function()
    t.succeeds(("ln -s ../one/shared.h %s/two/shared.h"):format(folder))
    assert.same(
      { 21, 21 },
      both_ways('#include "one/shared.h"\n#include "two/shared.h"\n' .. K "ONE + TWO")
    )
  end)

  it("by a test that a macro makes, or else the build fails and says why", function()
    local source = "#define HAS(x) __has_include(x)\n#if HAS(<own.h>) && !HAS(%s)\n"
      .. K(5)
      .. "\n#endif"
    assert.equal(5, t.result { source = source:format '"gone.h"', include = folder .. "/one" })
    t.fails("compile", "spell the whole name", ctx.build, ctx, {
      source = QUOTE .. "#define STEM v\n" .. source:format "S(STEM.h)",
      include = folder .. "/one",
    })
  end)
end)

describe("__FILE__", function()
  it("is the user's name for the file, and diagnostics keep their lines", function()
    if t.on "rusticl" then
      pending "rusticl keeps no log of a build that succeeds"
    end
    local spec = {
      name = "main.cl",
      source = t.unique()
        .. '#include "a/b.h"\n#warning in main\n'
        .. K "100 * sizeof(__FILE__) + sizeof(header)",
      headers = { ["a/b.h"] = "constant char header[] = __FILE__;\n#warning in header" },
    }
    local program = ctx:build(spec)
    local first, second = table.unpack(program.diagnostics)
    assert.same({ 806, 806 }, { t.result(program), t.result(program:flatten()) })
    assert.same({ "a/b.h", 2, "main.cl", 3 }, { first.file, first.line, second.file, second.line })
  end)
end)

describe("a source in parts", function()
  local folder = t.folder {
    ["lib/f.cl"] = '#include "v.h"\nint f(void) { return V; }',
    ["lib/v.h"] = "#define V 4",
  }

  it("is one unit, whose files find their own headers and are reread", function()
    local program = ctx:build {
      source = {
        "#if 1",
        { file = folder .. "/lib/f.cl" },
        { name = "k", source = "#endif\n" .. K "f()" },
      },
    }
    t.write(folder .. "/lib/f.cl", '#include "v.h"\nint f(void) { return V + 1; }')
    assert.same({ 4, 5, 2 }, { t.result(program), t.result(program:reload()), #program.files })
    assert.equal(4, t.result(program:flatten()))
  end)

  for _, first in ipairs { "// one", "constant char name[] = __FILE__;" } do
    it("gives each part's own name and lines, after " .. first, function()
      local err = t.fails("compile", "oops", ctx.build, ctx, {
        name = "whole",
        source = {
          first .. "\n\n",
          { name = "b.cl", source = "\nint f(void) { return oops; }" },
          "int g(void) { return third; }",
        },
      })
      local a, b = table.unpack(err.diagnostics)
      assert.same({ "b.cl", 2, "whole part 3", 1 }, { a.file, a.line, b.file, b.line })
    end)
  end

  it("refuses a part that is neither", function()
    t.fails("argument", "{ file = }", ctx.build, ctx, { source = { { name = "a" } } })
  end)
end)

describe("a flat source", function()
  it("has each guarded header once, however many paths lead to it", function()
    local headers = {}
    for level = 1, 40 do
      local next_one = level < 40 and ('#include "%d.h"\n'):format(level + 1):rep(2)
        or '#include "1.h"\n#define V 3\n'
      headers[level .. ".h"] = (
        level % 2 == 0 and "#pragma once\n%s" or "#ifndef G@\n#define G@\n%s#endif"
      ):gsub("@", level):format(next_one)
    end
    local flat = ctx
      :program({ source = '#include "1.h"\n' .. K "V + D", headers = headers, defines = { D = 4 } })
      :flatten()
    assert.same({ 7, true }, { t.result(flat), #flat < 20000 })
  end)

  it("is only of one unit", function()
    local linked = ctx:link { K(1), "int f(void) { return 1; }" }
    t.fails("state", "links 2 units", linked.flatten, linked)
  end)
end)

describe("the folder of headers that a killed process left", function()
  it("is removed by the next, which leaves alone one that is in use", function()
    local temporary =
      t.folder { ["clbuild_in_use_left_0/clbuild-2/a.h"] = "", ["clbuild_in_use_busy_0/a.h"] = "" }
    local _ <close> = require("clbuild.support.system").lock(temporary .. "/clbuild_in_use_busy_0")
    t.script(
      [[t.ctx:compile { source = '#include "a.h"', headers = { ["a.h"] = "" }, cache = false }]],
      "TMPDIR=" .. temporary
    )
    assert.equal("clbuild_in_use_busy_0\n", t.succeeds(("ls %s | grep clbuild"):format(temporary)))
  end)
end)
