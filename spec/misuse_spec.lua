local t = require "spec.support"

describe("random calls", function()
  for seed = 1, 3 do
    it("with seed " .. seed .. " raise only error objects", function()
      t.script(('assert(require "spec.support.misuse"(%d, 8000) > 1000)'):format(seed))
    end)
  end
end)

describe("a metamethod that releases things", function()
  local function saboteur(victim)
    return setmetatable({}, {
      __index = function()
        victim:release()
      end,
    })
  end

  it("in an options table leads to an error", function()
    local ctx, buffer, host =
      require("clbuild").context(), t.ctx:buffer("int", 1), t.ctx:host("int", 1)
    t.fails("state", "released", t.ctx.queue.write, t.ctx.queue, buffer, host, saboteur(host))
    t.fails("state", "released", ctx.buffer, ctx, "int", 1, saboteur(ctx))
  end)
end)

describe("a wrong value in any place", function()
  local algorithm, cl, ctx = require "clbuild.algorithm", require "clbuild", t.ctx
  local blas, fft = require "clbuild.blas", require "clbuild.fft"
  local npy, picture = require "clbuild.npy", require "clbuild.picture"
  local x, k =
    ctx:buffer("float", { { 1, 2 }, { 3, 4 } }), ctx:buffer("int", { { 0, 1 }, { 1, 0 } })
  local z, file = ctx:buffer("float2", 4), t.folder() .. "/a.png"
  local released = x:clone()
  released:release()
  -- stylua: ignore
  local WRONG = {
    true, 0 / 0, math.mininteger, "no/such", type, { {} }, { x = {} }, { 0.5, false }, released, ctx,
    ctx:buffer(cl.struct("Odd", { { "a", "int" } }), 4), cl.context(ctx.device):buffer("int", 4), cl.null,
  }

  -- The last two have an `out` that does not fit, so that their libraries never start.
  for name, call in pairs {
    buffer = { ctx.buffer, ctx, "int", { { 1 } }, { shape = { 1 } } },
    reshape = { x.reshape, x, { 4 } },
    at = { x.at, x, 1, 1 },
    copy_from = { x.copy_from, x, ctx:image { 2, 2 }, 1 },
    whole = { algorithm.whole, x },
    variance = {
      algorithm.variance,
      x,
      { axis = 1, keep_axis = true, ddof = 0, type = "float", shape = { 2, 2 } },
    },
    transpose = { algorithm.transpose, x, { 2, 1 } },
    take = { algorithm.take, x, k, { axis = 1 } },
    argsort = { algorithm.argsort, k, { descending = false } },
    search = { algorithm.search, k:slice(), k, { side = "left" } },
    histogram = { algorithm.histogram, x, { bins = 2, min = 0, max = 1 } },
    unique = { algorithm.unique, k },
    reduce_by_key = { algorithm.reduce_by_key, k, k, "x + y", { preamble = "" } },
    scan = { algorithm.scan, k, { type = "int", out = k:clone() } },
    ["npy.save"] = { npy.save, x, file },
    ["npy.load"] = { npy.load, ctx, file },
    ["picture.save"] = {
      picture.save,
      k:as "uchar4",
      file,
      { quality = 9, depth = 8, format = "png" },
    },
    ["picture.load"] = { picture.load, ctx, file, { as = "image", max_pixels = 9 } },
    matmul = { blas.matmul, x, x, { out = z, alpha = 1, beta = 1, transpose_a = true } },
    real_inverse = { fft.real_inverse, z, { axes = { 1 }, length = 6, out = k } },
  } do
    it("of " .. name .. " raises only error objects", function()
      local function try_each(holder, key)
        local right, refusals = holder[key], 0
        for i = (holder == call and key ~= #call) and 0 or 1, #WRONG do
          holder[key] = WRONG[i]
          local ok, err = pcall(call[1], table.unpack(call, 2, 5))
          assert(ok or cl.is_error(err), ("%s, with wrong value %d: %s"):format(key, i, err))
          refusals = refusals + (ok and 0 or 1)
        end
        holder[key] = right
        assert.is_true(refusals > 0)
      end
      for place = 2, #call do
        try_each(call, place)
        for key in pairs(type(call[place]) == "table" and call[place] or {}) do
          try_each(call[place], key)
        end
      end
    end)
  end
end)
