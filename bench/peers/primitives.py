"""The jobs of primitives.lua in NumPy or PyTorch, each in its best ordinary form."""

import sys
import time

import numpy as np

peer, names, _, elements, _ = sys.argv[1:]
ROW, FEW_KEYS, SLOTS = 1024, 1000, 1 << 20
is_torch = peer == "torch"

if is_torch:
    import torch as xp

    xp.set_default_device("cuda")
    xp.manual_seed(1)
    finish = xp.cuda.synchronize
else:
    xp, finish, generator = np, lambda: None, np.random.default_rng(1)


def measure(work, prepare=lambda: None):
    """The first run warms up. Slow work gets fewer samples."""
    samples = []
    while len(samples) < 3 or len(samples) < 10 and sum(samples[1:]) < 1:
        result = None  # back to the pool
        prepare()
        finish()
        start = time.perf_counter()
        result = work()
        finish()
        samples.append(time.perf_counter() - start)
    print(metric, *samples[1:])
    return result


def arranged(x):
    if variant == "sorted":
        return x.sort().values if is_torch else np.sort(x)
    return xp.full_like(x, x[0].item()) if variant == "equal" else x


def reals():
    dtype = xp.float64 if variant == "wide" else xp.float32
    return xp.rand(n, dtype=dtype) if is_torch else generator.random(n, dtype)


def integers(low, limit, is_wide):
    dtype = xp.int64 if is_wide else xp.int32
    return arranged(xp.randint(low, limit, (n,), dtype=dtype) if is_torch else generator.integers(low, limit, n, dtype))


def bits(is_wide):
    most = (1 << (63 if is_wide else 31)) - 1
    return integers(-most, most, is_wide)


def check_near(actual, expected, tolerance=1e-2):
    assert abs(float(actual) - float(expected)) <= tolerance * abs(float(expected)), metric


def check_rising(keys):
    assert (keys[..., :-1] <= keys[..., 1:]).all(), metric


def job_sum():
    check_near(measure(reals().sum), n / 2)


def job_variance():
    check_near(measure(reals().var), 1 / 12)


def job_scan():
    x = reals()
    out = xp.empty_like(x)
    # NumPy adds floats one by one, so its total stops growing at 2^24.
    check_near(measure(lambda: xp.cumsum(x, 0, out=out))[1 << 20], 1 << 19)


def job_scan_rows():
    x = reals().reshape(-1, ROW)
    out = xp.empty_like(x)
    check_near(measure(lambda: xp.cumsum(x, 1, out=out))[-1, -1], x[-1].sum())


def job_filter():
    x = arranged(reals())
    kept = measure(lambda: x[x > 0.5] if is_torch else x.compress(x > 0.5))
    assert len(kept) == (x > 0.5).sum(), metric


def job_histogram(bins=256):
    x, top = (integers(0, bins, False), bins) if variant in ("integers", "edges") else (arranged(reals()), 1)
    x = xp.asarray(x, dtype=xp.float32) if variant == "edges" else x
    if is_torch:
        counts = measure(lambda: xp.histc(x, bins, 0, top))
    elif variant == "integers":
        counts = measure(lambda: np.bincount(x, minlength=bins))
    else:
        counts = measure(lambda: np.histogram(x, bins, (0, top))[0])
    # PyTorch counts in floats, which stop at 2^24 too.
    assert variant == "equal" or abs(counts.sum(dtype=xp.float64) / n - 1) < 1e-2, metric


def job_histogram_fine():
    job_histogram(65536)


def sort(given):
    if is_torch:
        return check_rising(measure(given.sort).values)
    keys = given.copy()
    measure(keys.sort, lambda: np.copyto(keys, given))
    check_rising(keys)


def job_sort():
    sort(bits(variant == "wide"))


def job_sort_64():
    sort(bits(True))


def job_sort_rows():
    sort(bits(variant == "wide").reshape(-1, ROW))


def argsort(x):
    check_rising(x[measure(x.argsort)])


def job_sort_values():
    argsort(bits(variant == "wide"))


def job_argsort():
    argsort(arranged(reals()))


def job_unique():
    keys = integers(0, FEW_KEYS, variant == "wide")
    assert measure(lambda: xp.unique(keys, return_counts=True))[1].sum() == n, metric


def check_total(totals):
    """PyTorch adds floats in their own type, which loses much of one slot's total."""
    assert variant == "equal" or abs(totals.sum(dtype=xp.float64) / (n / 2) - 1) < 1e-2, metric


def job_by_key():
    """Counting by index needs keys that are small integers, as these are."""
    keys, x = integers(0, FEW_KEYS, variant == "wide"), reals()
    check_total(measure(lambda: xp.bincount(keys, x)))


def job_scatter():
    keys, x = integers(0, SLOTS, variant == "wide"), reals()
    out = xp.zeros(SLOTS, dtype=x.dtype)
    if is_torch:
        measure(lambda: out.index_add_(0, keys, x), out.zero_)
    else:
        measure(lambda: np.add.at(out, keys, x), lambda: out.fill(0))
    check_total(out)


for metric in names.split(","):
    job, _, variant = metric.partition(":")
    n = {"tenth": int(elements) // 10 // ROW * ROW, "tenfold": int(elements) * 10}.get(variant, int(elements))
    globals()["job_" + job.removesuffix("_exact")]()
