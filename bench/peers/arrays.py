"""PyOpenCL, or with --cupy first CuPy, each used as its manual suggests."""

import resource
import sys
import time
import warnings

import numpy as np

uses_cupy = sys.argv[1] == "--cupy"
case, device_name, n, folder = sys.argv[-4:]
n = int(n)
warnings.simplefilter("ignore")

if uses_cupy:
    import cupy

    finish, to_device = cupy.cuda.Device().synchronize, cupy.asarray
else:
    import pyopencl as cl
    import pyopencl.algorithm
    import pyopencl.array
    import pyopencl.scan

    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    context = cl.Context([next(device for device in devices if device_name in device.name)])
    queue = cl.CommandQueue(context)
    finish = queue.finish

    def to_device(values):
        return cl.array.to_device(queue, values)


def measure(metric, work, repeats=1):
    """The first run warms up. Slow work gets fewer samples."""
    samples = []
    while len(samples) < 3 or len(samples) < 10 and sum(samples[1:]) * repeats < 2:
        finish()
        start = time.perf_counter()
        result = work()
        finish()
        samples.append((time.perf_counter() - start) / repeats)
    print(metric, *samples[1:])
    return result


def floats(count, value):
    return to_device(np.full(count, value, np.float32))


def random(seed):
    return np.random.default_rng(seed).random(n, np.float32)


def program(name):
    with open(f"{folder}/{name}") as file:
        return cl.Program(context, file.read())


def vector_add():
    kernel = program("add.cl").build().vectorAdd
    kernel.set_scalar_arg_dtypes([None, None, None, np.uint64])
    return kernel


def opencl_launch():
    add, arrays = vector_add(), [floats(1, value) for value in (1, 2, 0)]
    a, b, c = (array.data for array in arrays)

    def launches():
        for _ in range(10000):
            add(queue, (1,), None, c, a, b, 1)
            add(queue, (1,), None, a, b, c, 0)

    measure("launch", launches, 20000)
    assert arrays[2].get()[0] == 3


def opencl_tables():
    values, array = [i + 0.5 for i in range(1 << 20)], floats(1 << 20, 0)
    measure("table_to", lambda: array.set(np.array(values, np.float32)))
    assert measure("table_from", lambda: array.get().tolist()) == values


def opencl_pinned():
    host, array = np.full(1 << 26, 7, np.float32), floats(1 << 26, 0)
    measure("upload", lambda: array.set(host))
    host[:] = 0
    measure("download", lambda: array.get(ary=host))
    assert host[-1] == 7


def opencl_add():
    add, a, b, c = vector_add(), floats(n, 1), floats(n, 2), floats(n, 0)
    for metric, size in ("add_prime", 16777213 if n == 1 << 24 else 67108859), ("add", n):
        measure(metric, lambda: add(queue, (size,), None, c.data, a.data, b.data, size))
    assert c[n - 1].get() == 3


def opencl_start():
    out, start = floats(64, 0), time.perf_counter()
    linked = cl.link_program(context, [program(f"unit{i}.cl").compile() for i in (1, 2, 3)])
    cl.Kernel(linked, "k1")(queue, (64,), None, out.data, np.float32(0.5))
    assert out.get()[0] > 0
    print("start", time.perf_counter() - start)


def case_map():
    x, y = random(1), random(2)
    a, b = to_device(x), to_device(y)
    result = measure("map_new", lambda: a * b + 2 * a - b)[:1000].get()
    assert np.allclose(result, x[:1000] * y[:1000] + 2 * x[:1000] - y[:1000], atol=1e-5)


def case_sums():
    x = random(1)
    a, out, exact = to_device(x), floats(n, 0), x.sum(dtype=np.float64)
    total = measure("sum", lambda: (a.sum() if uses_cupy else cl.array.sum(a)).get())
    if uses_cupy:
        measure("scan", lambda: cupy.cumsum(a, out=out))
    else:
        scan = cl.scan.InclusiveScanKernel(context, np.float32, "a + b", neutral="0")
        measure("scan", lambda: scan(a, out))
    assert np.allclose([total, out[n - 1].get()], exact, rtol=1e-2)


def case_sort():
    keys = to_device(np.random.default_rng(1).integers(0, 1 << 32, n, np.uint32))
    if uses_cupy:
        result = measure("sort", lambda: cupy.sort(keys))
    else:
        sort = cl.algorithm.RadixSort(context, "uint *keys", "keys[i]", ["keys"])
        result = measure("sort", lambda: sort(keys, key_bits=32)[0][0])
    result = result.get()
    assert (result[:-1] <= result[1:]).all()


run = globals().get("case_" + case) or not uses_cupy and globals().get("opencl_" + case)
if run:
    run()
    print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
