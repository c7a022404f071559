"""Many calls, refused ones among them, leave no memory and no references behind."""

import contextlib
import gc
import os
import sys
import time
from pathlib import Path

import numpy as np
import warpfold
from kinds import require


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def device_bytes(kind, x):
    """What this process holds from the framework's allocator."""
    if kind.name == "torch-cuda":
        return require("torch").cuda.memory_allocated()
    if kind.name == "cupy-cuda":
        return require("cupy").get_default_memory_pool().used_bytes()
    return x.device.memory_stats()["bytes_in_use"] if kind.name == "jax-cuda" else 0


def test_100_000_calls_leak_nothing(kind):
    x, mask = kind.array(np.ones((4, 256), np.float32)), kind.array(np.ones(256, bool))

    def usage_after(rounds):
        for _ in range(rounds):
            warpfold.sum(x)
            warpfold.mean(x, axis=1, where=mask, dtype="float32")
            with contextlib.suppress(ValueError):
                warpfold.sum(x, axis=2)
            last = warpfold.cumulative_sum(x, axis=1)
        assert kind.numpy(last)[-1, -1] == 256
        del last
        time.sleep(0.2)  # Arrays of another stream are released once that stream is done.
        gc.collect()
        return np.array(
            [sys.getrefcount(x), sys.getallocatedblocks(), device_bytes(kind, x), resident_bytes()]
        )

    # JAX takes a hundred times as long over a call, so without a GPU to test it makes fewer.
    rounds = 1000 if kind.name == "jax-cpu" else 25_000
    before = usage_after(500)
    references, objects, device, host = usage_after(rounds) - before
    assert references == 0
    assert objects < rounds / 2
    assert device <= 0
    assert host < 4 << 20
