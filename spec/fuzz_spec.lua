-- Each parser gets real input, damaged at random. `make fuzz` gives it many more rounds.

local cl, t = require "clbuild", require "spec.support"
local bitcode, spirv = require "clbuild.binary.bitcode", require "clbuild.binary.spirv"
local declarations, scan = require "clbuild.source.declarations", require "clbuild.source.scan"
local encoding, log = require "clbuild.support.encoding", require "clbuild.diagnose.log"
local serial, store = require "clbuild.storage.serial", require "clbuild.storage.store"

local directives = require "clbuild.source.directives"

local ROUNDS = tonumber(os.getenv "FUZZ_ROUNDS") or 1000
local SCRAPS = {
  "\0",
  "\255\255\255\255",
  "\n",
  "\r",
  '"',
  "'",
  "\\",
  "/*",
  "//",
  "{",
  "(",
  ":",
  "<",
  "#include ",
  "99999999999999999999",
  "%",
}

local function damaged(bytes)
  for _ = 1, math.random(4) do
    local at, other = math.random(0, #bytes), math.random(0, #bytes)
    local scrap = ({
      string.char(math.random(0, 255)),
      SCRAPS[math.random(#SCRAPS)],
      bytes:sub(other, other + 40),
      "",
    })[math.random(4)]
    bytes = bytes:sub(1, at)
      .. scrap
      .. bytes:sub(at + 1 + (math.random(2) == 1 and #scrap or math.random(0, 8)))
  end
  return bytes
end

local function fuzz(name, sample, check, share)
  it(name, function()
    local original = sample()
    math.randomseed(t.seed)
    for round = 1, ROUNDS // (share or 1) do
      local input = damaged(original)
      local ok, problem = pcall(check, input)
      if not ok then
        error(("FUZZ_SEED=%d, round %d: %s"):format(t.seed, round, problem))
      end
    end
  end)
end

local SOURCE = [[
#include "a.h" // one
#if __has_include(<b.h>) /* two */
#define H "c.h"
#include_next H
#endif
extern constant int C, D[2];
typedef struct Tag { struct { int x; } inner; float3 y[2], *z; } S;
int f(char c) { return c == '"' ? "\"" [0] : C; }]]

describe("damaged input never breaks the parser of", function()
  local scratch = t.folder()
  for name, file in pairs { npy = "/a.npy", picture = "/a.png", ["picture "] = "/a.jpg" } do
    local module = require("clbuild." .. name:match "%a+")
    fuzz(file:sub(3) .. " files", function()
      module.save(
        t.ctx:buffer("uchar", t.list(24, math.abs), { shape = { 2, 4, 3 } }),
        scratch .. file
      )
      return t.read(scratch .. file)
    end, function(bytes)
      local copy <close> = assert(io.open(scratch .. "/damaged", "wb"))
      assert(copy:write(bytes):flush())
      local ok, result = pcall(
        module.load,
        t.ctx,
        scratch .. "/damaged",
        name ~= "npy" and { max_pixels = 999 } or nil
      )
      assert(
        ok or cl.is_error(result) and result:find "damaged: " and result.kind ~= "argument",
        result
      )
    end)
  end

  fuzz("logs", function()
    return select(
      2,
      pcall(t.ctx.build, t.ctx, {
        source = '#include "a.h"\n#warning w',
        headers = { ["a.h"] = "#define M qqzz\n" .. t.K "M" },
      })
    ).log
  end, function(text)
    for _, entry in ipairs(log.parse(text)) do
      assert(math.type(entry.line) == "integer" and entry.file and entry.message and entry.severity)
    end
    log.symbols(text)
  end)

  fuzz("includes and declarations", function()
    return SOURCE
  end, function(bytes)
    local text = encoding.normalize(bytes)
    local code = scan.statements(text)
    assert(#code == #text)
    for _, include in ipairs(directives.includes(text)) do
      assert(
        include.start <= include.keyword_at
          and include.first <= include.last
          and include.last <= #text
      )
      assert(not include.spelling or text:sub(include.first, include.first):find '["<]')
    end
    for _, read in pairs(directives) do
      read(text)
    end
    declarations.find(code, { C = true, f = true })
    declarations.extern_variables(code)
    declarations.struct_members(code, "S")
  end)

  fuzz("object symbols", function()
    local binary = t.ctx:compile("int f(int); " .. t.K "f(1)"):binary()
    if t.on "rusticl" then
      pending "its objects are SPIR-V"
    end
    assert(#bitcode.symbols(binary) >= 2)
    return binary
  end, function(binary)
    for _, symbol in ipairs(bitcode.symbols(binary) or {}) do
      assert(type(symbol.name) == "string" and symbol.binding)
    end
    for _, each in ipairs(require("clbuild.binary.functions").read(binary) or {}) do
      assert(type(each.name) == "string" and each.calls and each.variables)
    end
  end, 4)

  fuzz("SPIR-V", function()
    return string.pack(
      ("<I4"):rep(19),
      0x07230203,
      0x10000,
      0,
      9,
      0,
      3 << 16 | 14,
      2,
      2,
      5 << 16 | 71,
      7,
      41,
      102,
      0,
      5 << 16 | 54,
      1,
      7,
      0,
      2,
      1 << 16 | 56
    )
  end, function(bytes)
    assert(spirv.fault(bytes) or spirv.symbols(bytes) and spirv.inside("head" .. bytes))
  end)

  local file = t.folder() .. "/fuzzed.clb"
  local function write(bytes)
    local out <close> = assert(io.open(file, "wb"))
    out:write(bytes)
  end

  fuzz("saved files", function()
    return t.read "spec/fixtures/program-1.clb"
  end, function(bytes)
    write(bytes)
    local ok, result = pcall(store.read, file, { tag = "PROG", version = 1, what = "a program" })
    assert(ok == (bytes == t.read "spec/fixtures/program-1.clb") and (ok or result.kind == "io"))
  end)

  -- Past the checksum. Without sources, whatever is accepted ends before the compiler.
  fuzz("saved files' contents", function()
    local content = serial.decode(t.read("spec/fixtures/program-1.clb"):sub(89))
    content.recipe.inputs[1].unit = nil
    return serial.encode(content)
  end, function(payload)
    write(
      string.pack(
        "<c12I4I8c64",
        "\x89clbuildPROG",
        1,
        #payload,
        require("clbuild.support.system").digest(payload)
      ) .. payload
    )
    local ok, err = pcall(t.ctx.load, t.ctx, file)
    assert(not ok and cl.is_error(err), err)
  end)
end)
