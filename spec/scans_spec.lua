-- A text scan may propose; only the compiler decides. includes_spec.lua has the headers.

local cl, t = require "clbuild", require "spec.support"
local ctx, K = t.ctx, t.K

---@return integer count of the compiles and builds that `action` makes
local function compiles(action)
  local trace = t.folder() .. "/trace.json"
  ctx:trace(trace, action)
  return select(2, t.read(trace):gsub('"name":"[bc][uo][im][lp]%a+ ', ""))
end

describe("typedefs", function()
  it("are those of each kernel's own unit", function()
    local source = ctx:program {
      name = "same.cl",
      source = "typedef T real; kernel void NAME(global real *o, real v) { *o = v; }",
    }
    local program = ctx:link {
      source:compile { defines = { T = "float", NAME = "of_float" } },
      source:compile { defines = { T = "int", NAME = "of_int" } },
    }
    for element, value in pairs { float = 1.5, int = 7 } do
      local out = ctx:buffer(element, 1)
      program:kernel("of_" .. element):run(1, out, value)
      assert.equal(value, out[1])
    end
  end)

  it("cost one more compile for all of a unit's kernels, in a link too", function()
    local source =
      [[typedef int A; typedef float B; typedef short C; typedef struct { char c; A a[2]; } D;
      kernel void k(global A *o, B b, C c, D d) { *o = b + c + d.a[1]; }
      typedef uchar E; kernel void other(global E *e) { *e = 1; }
      #define C float]]
    for _, program in ipairs {
      ctx:build { source = source, cache = false },
      ctx:link { source, "int f(void) { return 1; }", cache = false },
    } do
      local out = ctx:buffer("int", 1)
      assert.equal(
        1,
        compiles(function()
          program:kernel("k"):run(1, out, 1, 20, { c = 0, a = { 0, 300 } })
          assert.equal("uchar", program:kernel("other"):type_of "e")
        end)
      )
      assert.same({ 321, "short" }, { out[1], program:kernel("k"):type_of "c" })
    end
  end)

  it("of a kernel are learnt although another's cannot be", function()
    local k =
      t.kernel "struct Opaque; typedef short S; kernel void k(global struct Opaque *p, S s) {}"
    assert.same({ nil, "short" }, { k:type_of "p", (k:type_of "s") })
  end)

  for way, body in pairs {
    ["a macro"] = "char a; MORE int z;",
    ["a macro after a comma"] = "char a AND_B; int z;",
    ["a branch"] = "char a;\n#ifdef MORE\nchar b;\n#else\nfloat c;\n#endif\nint z;",
  } do
    it("have the member that " .. way .. " declares in their padding", function()
      local source =
        "#define MORE char b;\n#define AND_B , b\ntypedef struct { %s } S;\nkernel void k(global int *o, S s) { *o = s.a + s.b + s.z; }"
      local k, out = t.kernel(source:format(body)), ctx:buffer("int", 1)
      t.fails("argument", "lacks fields", k.run, k, 1, out, { a = 1, z = 300 })
      k:run(1, out, { a = 1, b = 20, z = 300 })
      assert.equal(321, out[1])
    end)
  end

  it("are read past a long comment", function()
    local k = t.kernel(
      ("typedef struct { int a; /*%s*/ int b; } S; kernel void k(S s) {}"):format(
        ("words "):rep(100000)
      )
    )
    assert.equal("b", k:type_of("s").fields[2].name)
  end)
end)

describe("a kernel", function()
  it("takes integer buffers for atomics", function()
    if not ctx.device.opencl_c_features or t.on "oclgrind" then
      pending "the device has no atomic types"
    end
    local k = t.kernel {
      source = "typedef atomic_uint A; kernel void k(global atomic_int *a, global A *b) { *(global int *)a = *(global uint *)b; }",
      std = "CL3.0",
    }
    local out = ctx:buffer("int", 1)
    k:run(1, out, ctx:buffer("uint", { 9 }))
    assert.equal(9, out[1])
    t.fails(
      "argument",
      "expected an int buffer",
      k.run,
      k,
      1,
      ctx:buffer("float", 1),
      ctx:buffer("uint", 1)
    )
  end)

  it("may have the name of a built-in", function()
    for _, name in ipairs { "step", "dot" } do
      local program, out =
        ctx:build(("typedef int I; kernel void %s(global I *o) { *o = 3; }"):format(name)),
        ctx:buffer("int", 1)
      program:kernel(name):run(1, out)
      assert.same({ 3, name, name }, { out[1], program.kernels[1], program:kernel(name).name })
    end
  end)

  it("runs in uneven groups where the device and the program allow them", function()
    local source, out =
      "kernel void k(global int *o) { o[get_global_id(0)] = get_local_size(0); }",
      ctx:buffer("int", 5)
    local allowed = ctx.device.non_uniform_work_group_support and not t.on "oclgrind" -- which lacks CL3.0
    for _, spec in ipairs {
      source,
      allowed and { source = source, std = "CL3.0", options = "-cl-uniform-work-group-size" }
        or nil,
    } do
      local k = t.kernel(spec)
      t.fails("argument", "does not divide", k.run, k, { 5, group = 3 }, out)
    end
    if allowed then
      t.kernel({ source = source, std = "CL3.0" }):run({ 5, group = 3 }, out)
      assert.same({ 3, 3, 3, 2, 2 }, out:read())
    end
  end)
end)

describe("a range of awkward size", function()
  local PRIME = 100003

  ---@return integer count of the driver's launches
  local function launches(source)
    return tonumber(t.script(
      ([[
      local k, out = t.kernel(%q), t.ctx:buffer("int", %d)
      local before = select(2, shim.counts())
      k:enqueue(#out, out):wait()
      print(select(2, shim.counts()) - before)]]):format(source, PRIME),
      "CLBUILD_CHECK=0"
    ))
  end

  it("is split whatever the variables and comments are called", function()
    if t.on "rusticl" then
      pending "llvmpipe runs groups of at most 32"
    end
    assert.equal(
      2,
      launches "// no barrier\nkernel void k(global int *o) { int local_i = get_global_id(0), group = 1; o[local_i] = group; }"
    )
  end)

  for way, source in pairs {
    ["after a message that seems to open a comment"] = "#warning see lib/*.h\n%s\n/* end */",
    ["after a header's name that does"] = "#if __has_include(<a/*b.h>)\n#endif\n%s\n/* end */",
    ["across a continued line"] = "#define get_global_size2 get_glo??/\nbal_size\n%s",
  } do
    it("stays whole for a kernel that asks its size " .. way, function()
      local kernel = ("kernel void k(global int *o) { o[get_global_id(0)] = get_global_size%s(0); }"):format(
        source:find "size2" and "2" or ""
      )
      local out = ctx:buffer("int", PRIME)
      t.kernel(source:format(kernel)):run(PRIME, out)
      assert.same({ PRIME, PRIME }, { out[1], out[PRIME] })
    end)
  end
end)

describe("a symbol", function()
  it("that is `extern` in an untaken branch is not refused", function()
    assert.equal(
      2,
      t.result("#ifdef SHARED\nextern constant int C;\n#else\n#define C 2\n#endif\n" .. K "C")
    )
  end)

  it("that a macro makes `extern` must still be defined", function()
    if t.on "oclgrind" then
      pending "Oclgrind aborts on it, before anything can be asked"
    end
    t.fails(
      "compile",
      "'C'",
      ctx.build,
      ctx,
      "#define SHARED extern constant\nSHARED int C;\n" .. K "C"
    )
  end)

  it('is located in the branch that was taken, and inside an extern "C" guard', function()
    local header =
      '#ifdef __cplusplus\nextern "C" {\n#endif\n#ifdef OLD\nint f(int x) { return 0; }\n#else\nint f(int x) { return x; }\n#endif\n#ifdef __cplusplus\n}\n#endif'
    local err = t.fails("link", "every unit that includes f.h defines 'f'", ctx.link, ctx, {
      '#include "f.h"\n' .. K "f(1)",
      '#include "f.h"',
      headers = { ["f.h"] = header },
    })
    assert.same({ "f.h", 7 }, { err.diagnostics[1].file, err.diagnostics[1].line })
  end)

  it("shares its hint with others that need the same", function()
    local err = t.fails(
      "link",
      "'f', 'g' and 'h' are declared",
      ctx.link,
      ctx,
      { "int f(void);\nint g(void);\nint h(void);\n" .. K "f() + g() + h()" }
    )
    assert.same({ 1, 3 }, { #err.hints, #err.diagnostics })
  end)
end)

describe("a .clcpp file", function()
  local folder = t.folder {
    ["k.clcpp"] = "template <class T> T twice(T x) { return 2 * x; }\ntypedef short S;\nkernel void k(global int *o, S s) { *o = twice(s); }",
    ["gap.clcpp"] = "namespace maths { int half_of(int); }\n" .. K "maths::half_of(*o)",
  }

  it("is C++, or the error says what to do", function()
    if not t.on "intel" and not ctx.device:supports "cl_ext_cxx_for_opencl" then
      return t.fails(
        "compile",
        "has no C++ for OpenCL",
        ctx.build,
        ctx,
        { file = folder .. "/k.clcpp" }
      )
    end
    local out = ctx:buffer("int", 1)
    t.kernel({ file = folder .. "/k.clcpp" }):run(1, out, 21)
    assert.equal(42, out[1])
    t.fails(
      "link",
      { "gap.clcpp:2", "symbol 'maths::half_of'" },
      ctx.link,
      ctx,
      { { file = folder .. "/gap.clcpp" } }
    )
  end)
end)

describe("options", function()
  it("in a string lose their quotes, and the error says so", function()
    t.fails(
      "compile",
      { "removed the quotes", [[options = { "-DX='a'" }]] },
      ctx.build,
      ctx,
      { source = K "X", options = "-DX='a'" }
    )
    assert.equal(97, t.result { source = K "X", options = { "-DX='a'" } })
  end)

  it("of a C compiler work on every driver", function()
    if t.on "rusticl" then
      pending "rusticl keeps no log of a build that succeeds"
    end
    local source = t.unique()
      .. "#ifdef X\n#error X\n#endif\nkernel void k(global int *o) { int unused; *o = 1; }"
    local program = ctx:build { source = source, options = "-DX -UX -O2 -Wall" }
    t.has(cl.format_diagnostics(program.diagnostics), "unused variable")
    assert.same(
      {},
      ctx:build({ source = source, options = "-O0 -Wall -Wno-unused-variable" }).diagnostics
    )
    t.fails(
      "compile",
      "unused variable",
      ctx.build,
      ctx,
      { source = source, options = "-Werror=unused-variable" }
    )
  end)
end)

describe("under Oclgrind, a build that is not the first", function()
  it("still has its source quoted", function()
    if not t.on "oclgrind" then
      pending "only Oclgrind quotes it"
    end
    for _ = 1, 2 do
      t.has(t.script('t.result(t.K "o[77]")', "CLBUILD_CHECK=0"), "o[0] = o[77];")
    end
  end)
end)

describe("a unit that hides its includes, typedefs and work-item calls", function()
  local core = require "clbuild.core"
  local RANGE = 16411

  local function pick(choices)
    return choices[math.random(#choices)]
  end

  local function continued(text)
    local at = math.random(2, #text - 1)
    return pick { text, text:sub(1, at) .. "\\\n" .. text:sub(at + 1) }
  end

  ---Live text among decoys, which the compiler must not see.
  local function among_decoys(live, decoy)
    return pick {
      live,
      ("#if 1 + 1 == 3\n%s\n#else\n%s\n#endif"):format(decoy, live),
      ("#ifndef NEVER\n%s\n#elif 1\n%s\n#endif"):format(live, decoy),
      ("/*\n%s\n*/\n%s"):format(decoy, live),
      ("// \\\n%s\n%s"):format(decoy:match "[^\\\n]*", live),
      ("#warning see lib/*.h\n%s\n/* end */"):format(live),
    }
  end

  local function include(name)
    return pick {
      continued(('#include "%s.h"'):format(name)),
      continued(("#import <%s.h>"):format(name)),
      ('#define H_%s "%s.h"\n#include H_%s'):format(name, name, name),
      ("#include TEXT(%s.h)"):format(name),
    }
  end

  local function random_unit()
    local element, files = pick { "int", "short", "float" }, {}
    files["wrong.h"] = "#define VALUE 0\ntypedef char real;"
    files["value.h"] = pick { "", "#pragma once\n" } .. "#define VALUE " .. math.random(99)
    files["types.h"] = among_decoys(
      continued(("typedef %s real;"):format(element)),
      "typedef char real;"
    ) .. "\n" .. include "value"
    local asked = pick { "get_global_size", "get_global_offset", "get_global_id" }
    files["k.cl"] = table.concat({
      "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)",
      among_decoys(include "types", include "wrong"),
      among_decoys(
        pick {
          "#define ASK " .. continued(asked),
          ("#define JOIN(a, b) a##b\n#define ASK JOIN(get_, %s)"):format(asked:sub(5)),
        },
        "#define ASK get_global_id"
      ),
      "kernel void k(global real *o, real by) { o[get_global_id(0)] = VALUE * by + ASK(0); }",
    }, "\n")
    return t.folder(files), element
  end

  ---The source goes to the driver as it is, and the launch is given no chance to be split.
  local function on_bare_driver(folder, element)
    local program <close> = core.new_program(ctx)
    core.program_from_source(program, t.read(folder .. "/k.cl"))
    assert.equal(0, core.program_build(program, { ctx.device }, "-I " .. folder, false))
    local slots = { { kind = "unknown", name = "o" }, { kind = "unknown", name = "by" } }
    local out = ctx:buffer(element, RANGE)
    core
      .new_kernel(program, { name = "k", symbol = "k", slots = slots }, { ctx.device })
      :run(RANGE, out, cl.value(element, 3))
    return out:read_bytes()
  end

  for seed = t.seed, t.seed + (tonumber(os.getenv "PROPERTY_ROUNDS") or 8) - 1 do
    it("gives the bare driver's results, fresh, cached and flat, for seed " .. seed, function()
      math.randomseed(seed)
      local folder, element = random_unit()
      local expected = on_bare_driver(folder, element)
      local spec = { file = folder .. "/k.cl", include = folder, cache = "always" }
      local fresh, cached = ctx:build(spec), ctx:build(spec)
      assert.is_true(cached.cached)
      for _, program in ipairs { fresh, cached, ctx:build(fresh:flatten()) } do
        local out = ctx:buffer(element, RANGE)
        program:kernel("k"):run(RANGE, out, 3)
        assert.is_true(expected == out:read_bytes(), folder)
      end
    end)
  end
end)
