local cl = require "mooncl"
local case, device_name, folder = arg[1], arg[2], arg[4]

local SAMPLES, LAUNCHES = 9, 20000
local device, context
for _, platform in ipairs(cl.get_platform_ids()) do
  for _, each in ipairs(cl.get_device_ids(platform, cl.DEVICE_TYPE_ALL)) do
    if not device and cl.get_device_info(each, "name"):find(device_name, 1, true) then
      device, context = each, cl.create_context(platform, { each })
    end
  end
end
local queue, cases = cl.create_command_queue(context, device), {}

---The first run warms up.
local function measure(metric, work, repeats)
  for i = 0, SAMPLES do
    collectgarbage()
    local start = cl.now()
    work()
    cl.finish(queue)
    print(i > 0 and metric .. " " .. cl.since(start) / repeats or "")
  end
end

local function write(buffer, values)
  local host = cl.malloc("float", values)
  cl.enqueue_write_buffer(queue, buffer, true, 0, host:size(), host:ptr())
  host:free()
  return buffer
end

local function read(buffer, count)
  local host = cl.malloc(4 * count)
  cl.enqueue_read_buffer(queue, buffer, true, 0, host:size(), host:ptr())
  local values = host:read(0, host:size(), "float")
  host:free()
  return values
end

local function new_buffer(count)
  return cl.create_buffer(context, cl.MEM_READ_WRITE, 4 * count)
end

function cases.launch()
  local program = cl.create_program_with_sourcefile(context, folder .. "/add.cl")
  cl.build_program(program, { device })
  local kernel, range = cl.create_kernel(program, "vectorAdd"), { 1 }
  local function add(c, a, b, length)
    cl.set_kernel_arg(kernel, 0, c)
    cl.set_kernel_arg(kernel, 1, a)
    cl.set_kernel_arg(kernel, 2, b)
    cl.set_kernel_arg(kernel, 3, "ulong", length)
    cl.enqueue_ndrange_kernel(queue, kernel, 1, nil, range)
  end
  local a, b, c = write(new_buffer(1), { 1 }), write(new_buffer(1), { 2 }), new_buffer(1)
  measure("launch", function()
    for _ = 1, LAUNCHES // 2 do
      add(c, a, b, 1)
      add(a, b, c, 0)
    end
  end, LAUNCHES)
  assert(read(c, 1)[1] == 3)
end

function cases.tables()
  local values, buffer = {}, new_buffer(1 << 20)
  for i = 1, 1 << 20 do
    values[i] = i + 0.5
  end
  measure("table_to", function()
    write(buffer, values)
  end, 1)
  measure("table_from", function()
    values = read(buffer, #values)
  end, 1)
  assert(values[#values] == #values + 0.5)
end

if cases[case] then
  cases[case]()
  print("peak", io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")
end
