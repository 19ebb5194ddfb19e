local cl, list, t = require "clbuild", require "clbuild.support.list", require "spec.support"
local complete, pretty = require "clbuild.cli.complete", require "clbuild.cli.pretty"

describe("the prompt prints", function()
  it("a table with its contents", function()
    assert.equal(
      '{1, "a\\n", b = {true}, ["c d"] = 2.5, [9] = {}}',
      pretty { 1, "a\n", b = { true }, ["c d"] = 2.5, [9] = {} }
    )
    assert.equal("text", pretty "text")
    t.has(pretty((select(2, pcall(cl.sizeof, "flaot")))), "unknown")
  end)

  it("a ulong with no sign", function()
    t.has(t.ctx:buffer("ulong", { -7, 7 }), "{18446744073709551609, 7}")
    t.has(t.ctx:host("ulong2", { { math.mininteger, 0 } }), "{{9223372036854775808, 0}}")
  end)

  it("a long, deep or circular table shortened", function()
    local circle = {}
    circle[1] = circle
    assert.equal("{{{{...}}}}", pretty(circle))
    t.has(pretty(t.list(1000, math.abs)), "19, 20, ... 980 more}")
  end)
end)

describe("Tab offers", function()
  local globals = {
    ctx = t.ctx,
    cl = cl,
    count = 1,
    p = t.ctx:build "kernel void one() {} kernel void other() {}",
  }
  local function offered(line)
    local names = complete(line, globals)
    table.sort(names)
    return table.concat(names, " ")
  end

  it("names, fields, methods and kernel names", function()
    assert.equal("cl count ctx", offered "x = 1 .. c")
    assert.equal("clear", offered "cl.cache.c")
    assert.equal("buffer build build_all build_async", offered "print(ctx:bu")
    assert.equal("max_work_group_size", offered "ctx.device.max_work_g")
    assert.equal("one other", offered 'k = p:kernel "o')
    assert.equal("other", offered "p:kernel('ot")
  end)

  it("nothing where it would have to guess", function()
    assert.same({ "", "", "" }, { offered "absent.x.", offered "f():", offered "ctx.nothing:" })
  end)
end)

describe("cl.help of a function", function()
  it("gives its signature and one line", function()
    assert.equal(
      "buffer:read(i: integer?, j: integer?): any[]\n  Elements i to j, in a list.",
      cl.help(t.ctx:buffer("int", 1).read)
    )
    t.has(
      cl.help(t.ctx.buffer),
      "ctx:buffer(element: Type, contents: (integer | Data)?, options: BufferOptions?): Buffer\n"
    )
    t.has(cl.help(require("clbuild.algorithm").sum), "algorithm.sum(source: Buffer | string, ")
    t.has(cl.help(print), "none of clbuild's")
  end)

  it("lists the keys of its options, inherited ones too", function()
    t.has(
      cl.help(t.ctx.buffer),
      "keys of BufferOptions:",
      "    zero          boolean? false leaves"
    )
    t.has(cl.help(t.ctx.build), "\n    file ", "\n    defines ")
    t.has(cl.help(require("clbuild.algorithm").sum), "\n    keep_axis ", "\n    preamble ")
    t.lacks(cl.help(require("clbuild.algorithm").sum), "ddof")
    t.has(cl.help(require("clbuild.algorithm").variance), "\n    ddof ", "\n    keep_axis ")
    t.has(cl.help(require "clbuild.algorithm"), "clbuild.algorithm\n")
    t.has(cl.help "sum", "pass a function")
    t.has(cl.help(cl.wait), "\n    timeout ")
    t.lacks(cl.help(cl.sizeof), "keys")
  end)

  it("does so for every public one", function()
    local owners = list.map(list.keys(require("clbuild.core").classes), function(name)
      return require("clbuild.core").classes[name].methods
    end)
    for name in ("algorithm tune npy npz picture blas fft"):gmatch "%a+" do
      owners[#owners + 1] = require("clbuild." .. name)
    end
    for _, owner in ipairs(list.extend(owners, { cl, cl.cache })) do
      for name, member in pairs(owner) do
        if type(member) == "function" then
          assert.matches(
            "^[%a.]+[.:]" .. name .. "%b()[^\n]*\n  %u[^\n]+%.\n",
            cl.help(member) .. "\n"
          )
          assert.is_nil((cl.help(member) .. "\n."):find "keys of %a+:\n[^ ]", name)
        end
      end
    end
  end)
end)

describe("kernel:reload", function()
  it("picks up an edit, even once its program is gone, and leaves the old kernel", function()
    local folder = t.folder { ["k.cl"] = '#include "v.h"\n' .. t.K "V", ["v.h"] = "#define V 1" }
    local program, out = t.ctx:build { file = folder .. "/k.cl" }, t.ctx:buffer("int", 1)
    local old = program:kernel "k"
    program:release()
    t.write(folder .. "/v.h", "#define V 2")
    old:reload():run(1, out)
    assert.equal(2, out[1])
    t.write(folder .. "/k.cl", "kernel void renamed(global int *o) {}")
    t.fails("argument", "no kernel 'k'", old.reload, old)
    old:run(1, out)
    assert.equal(1, out[1])
  end)
end)
