local t = require "spec.support"
local ctx, K = t.ctx, t.K

local function wide(format, mark)
  return function(text)
    return (
      ((mark and "\u{FEFF}" or "") .. text):gsub(utf8.charpattern, function(character)
        return string.pack(format, utf8.codepoint(character))
      end)
    )
  end
end

local function replacing(from, to)
  return function(text)
    return (text:gsub(from, to))
  end
end

describe("a source and its header saved", function()
  for name, save in pairs {
    ["as UTF-8"] = tostring,
    ["with a byte-order mark"] = replacing("^", "\u{FEFF}"),
    ["with CRLF"] = replacing("\n", "\r\n"),
    ["with CR"] = replacing("\n", "\r"),
    ["as UTF-16LE"] = wide("<I2", true),
    ["as UTF-16BE"] = wide(">I2", true),
    ["as UTF-16 with no mark"] = wide "<I2",
    ["as UTF-32LE"] = wide("<I4", true),
    ["as UTF-32BE"] = wide(">I4", true),
    ["as Latin-1"] = wide "B",
  } do
    it(name .. " give the same result, and the same error", function()
      local folder = t.folder {
        ["größe 1/k.cl"] = save('// größe µm\n#include "é.h"\n' .. K "V + W"),
        ["my inc/é.h"] = save "// µ\n#define W \\\n 4\n#if V < 0\n#error negative\n#endif",
      }
      -- In Latin-1 too, the header's name means the file that has it in UTF-8.
      local source =
        ctx:program { file = folder .. "/größe 1/k.cl", include = { folder .. "/my inc" } }
      assert.equal(7, t.result(source:build { defines = { V = 3 } }))
      local first =
        t.fails("compile", "negative", source.build, source, { defines = { V = -1 } }).diagnostics[1]
      assert.same(
        { folder .. "/my inc/é.h", 5, 2 },
        { first.file, first.line, first.included_from[1].line }
      )
    end)
  end
end)

describe("source text", function()
  it("may start with a byte-order mark, behind defines", function()
    assert.equal(7, t.result { source = "\u{FEFF}" .. K "V", defines = { V = 7 } })
  end)

  it("in UTF-16 or UTF-32 has U+FFFD for what is no character, and drops a cut unit", function()
    local normalize = require("clbuild.support.encoding").normalize
    local function units(format, ...)
      return string.pack(format:rep(select("#", ...) + 1), 0xFEFF, ...)
    end
    assert.equal("\u{1F600}a", normalize(units("<I2", 0xD83D, 0xDE00, 97) .. "x"))
    assert.equal("\u{FFFD}a\u{FFFD}\u{FFFD}", normalize(units(">I2", 0xD83D, 97, 0xDE00, 0xD83D)))
    assert.equal("\u{FFFD}\u{FFFD}\u{10FFFF}", normalize(units("<I4", 0xD800, 0x110000, 0x10FFFF)))
  end)

  it("with a NUL is an error with its line, in a header too", function()
    t.fails(
      "compile",
      { "a.cl:2", "NUL" },
      ctx.build,
      ctx,
      { name = "a.cl", source = K(1) .. "\n// \0" }
    )
    t.fails(
      "compile",
      { "h.h:3", "NUL" },
      ctx.build,
      ctx,
      { source = '#include "h.h"', headers = { ["h.h"] = "\n\n\0" } }
    )
  end)
end)

describe("includes", function()
  local folder = t.folder {
    ["inc/once.h"] = "#pragma once\nconstant int once = 1;",
    ["inc/deep/a.h"] = '#include "../once.h"\n#include "b.h"',
    ["inc/deep/b.h"] = "#define B 20",
    ["inc/b.h"] = "#error the wrong b.h",
    ["inc/seven.h"] = "#define N 7",
    ["inc/loop.h"] = '#include "loop.h"',
  }
  local function result(source, defines)
    return t.result { source = source, include = { folder .. "/inc" }, defines = defines }
  end

  it("nest, are relative to their includer, and obey #pragma once", function()
    assert.equal(21, result('#include "deep/a.h"\n#include <once.h>\n' .. K "once + B"))
  end)

  it("count only where the preprocessor takes them", function()
    assert.equal(
      7,
      result('#if 0\n#include "gone.h"\n#include "b.h"\n#endif\n// #include "b.h"\n' .. K(7))
    )
  end)

  it("may come from a macro", function()
    assert.equal(7, result("#include WHICH\n" .. K "N", { WHICH = '"seven.h"' }))
    assert.equal(7, result("#define Q(x) #x\n#define H(x) Q(x.h)\n#include H(seven)\n" .. K "N"))
  end)

  it("that never end are an error", function()
    t.fails("compile", "too deep", result, '#include "loop.h"\n' .. K(1))
  end)

  it("leave no temporary file", function()
    local temporary = t.folder()
    local _ <close> = t.setenv("TMPDIR", temporary)
    assert.equal(8, result('#include "seven.h"\n' .. K "N + 1"))
    t.lacks(t.succeeds("ls " .. temporary), "clbuild")
  end)
end)
