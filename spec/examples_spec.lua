local examples, t = require "spec.support.examples", require "spec.support"

local function run(name)
  return examples.load(name)()
end

local function assert_product(a, b, c)
  local n = math.floor(math.sqrt(#a))
  a, b, c = a:read(), b:read(), c:read()
  for at = 0, n * n - 1 do
    local sum = 0
    for k = 0, n - 1 do
      sum = sum + a[at // n * n + k + 1] * b[k * n + at % n + 1]
    end
    assert(math.abs(sum - c[at + 1]) < 1e-3, at)
  end
end

local function mandelbrot(size)
  local ONE = 1 << 24
  return string.char(table.unpack(t.list(size * size, function(i)
    local cx, cy =
      3 * ONE * ((i - 1) % size) // size - 2 * ONE,
      3 * ONE * ((i - 1) // size) // size - 3 * ONE // 2
    local x, y, steps = 0, 0, 0
    while steps < 255 and x * x + y * y <= 4 * ONE * ONE do
      x, y, steps = (x * x - y * y) // ONE + cx, 2 * x * y // ONE + cy, steps + 1
    end
    return steps
  end)))
end

local function hash(x)
  x = x & 0xFFFFFFFF
  for _ = 1, 3 do
    x = (x ~ x >> 15) * 0x9E3779B1 & 0xFFFFFFFF
  end
  return x ~ x >> 16
end

local function smooth(x)
  return x * x * (3 - 2 * x)
end

local function gradient_noise(x, y, seed)
  local total = 0
  for corner = 0, 3 do
    local cx, cy = math.floor(x) + corner % 2, math.floor(y) + corner // 2
    local angle = (hash(hash(hash(seed) + cx) + cy) >> 8) * math.pi / (1 << 23)
    local weight = smooth(1 - math.abs(x - cx)) * smooth(1 - math.abs(y - cy))
    total = total + weight * (math.cos(angle) * (x - cx) + math.sin(angle) * (y - cy))
  end
  return math.sqrt(2) * total
end

describe("the example", function()
  it("list is whole", function()
    for name in t.succeeds("ls examples"):gmatch "(%S+)%.lua" do
      assert.is_truthy(examples.arguments[name] or name == "picture", name)
    end
  end)

  it("vector_add adds", function()
    t.has(run "vector_add", "11.0 22.0 33.0")
  end)

  it("compile_then_link links", function()
    t.has(run "compile_then_link", "link it first", "0 1 4 9 16 25")
  end)

  it("build_error explains", function()
    t.has(
      run "build_error",
      "compile error in blur.cl, line 2",
      "lerp is duplicate in main.cl, noise.cl"
    )
  end)

  it("library_linking paints fractal noise", function()
    run "library_linking"
    local pixels = t.read(examples.folder .. "/clouds.ppm"):match "^P6\n16 16\n255\n(.*)"
    for at = 0, 255 do
      local noise = 0
      for octave = 0, 5 do
        local scale = 2 ^ octave / 4
        noise = noise
          + gradient_noise(at % 16 * scale, at // 16 * scale, 2026 + octave) / 2 ^ (octave + 1)
      end
      assert.near(
        50 + 205 * smooth(math.max(0, math.min((noise + 0.15) / 0.6, 1))),
        pixels:byte(3 * at + 1),
        1
      )
    end
  end)

  it("matrix_product multiplies", function()
    if t.on "rusticl" then
      pending "llvmpipe runs groups of at most 32"
    end
    assert_product(select(2, run "matrix_product"))
  end)

  it("tune_matrix_product finds a tile", function()
    if t.on "rusticl" then
      pending "llvmpipe runs groups of at most 32"
    end
    local printed, a, b, c, results = run "tune_matrix_product"
    assert_product(a, b, c)
    assert.equal("ok", t.has(printed, "best: TILE") and results[1].status)
  end)

  it("image_blur averages", function()
    run "image_blur"
    local sharp, blurred = examples.picture:sub(-36), t.read(examples.folder .. "/out.ppm"):sub(-36)
    for at = 0, 35 do
      local sum = 0
      for near = 0, 8 do
        local x, y = at // 3 % 4 + near % 3 - 1, at // 12 + near // 3 - 1
        sum = sum
          + sharp:byte(
            12 * math.max(0, math.min(y, 2)) + 3 * math.max(0, math.min(x, 3)) + at % 3 + 1
          )
      end
      assert.near(sum / 9, blurred:byte(at + 1), 1)
    end
  end)

  it("nbody follows Newton", function()
    local _, before, physics, after = run "nbody"
    for i, body in ipairs(before) do
      for axis = 1, 2 do
        local velocity = body.velocity[axis]
        for _, other in ipairs(before) do
          local towards = t.list(2, function(k)
            return other.position[k] - body.position[k]
          end)
          velocity = velocity
            + physics.dt
              * other.mass
              * towards[axis]
              / (towards[1] ^ 2 + towards[2] ^ 2 + physics.softening) ^ 1.5
        end
        assert.near(velocity, after[i].velocity[axis], 1e-5)
        assert.near(body.position[axis] + velocity * physics.dt, after[i].position[axis], 1e-5)
      end
    end
  end)

  it("pipeline counts Collatz's steps", function()
    local function steps(n)
      return n == 1 and 0 or 1 + steps(n % 2 == 1 and 3 * n + 1 or n // 2)
    end
    assert.same(t.list(40, steps), select(2, run "pipeline"):read())
  end)

  it("all_devices draws the Mandelbrot set", function()
    assert.equal(mandelbrot(15), (select(2, run "all_devices")))
  end)

  it("all_devices splits its work over two devices", function()
    if not t.on("pocl", "remote") then
      pending "the driver has only one device"
    end
    local file = t.folder() .. "/two.ppm"
    local command = ("%s%s %s examples/all_devices.lua %s 15"):format(
      t.env(),
      t.on "remote" and "" or "POCL_DEVICES='pthread pthread'",
      t.interpreter,
      file
    )
    local first, second = t.succeeds(command):match "(%d+) rows on.-\n(%d+) rows on"
    assert.same({ 15, true }, { first + second, first * second > 0 })
    assert.equal(mandelbrot(15), (t.read(file):sub(-15 * 15 * 3):gsub("(.)..", "%1")))
  end)
end)
