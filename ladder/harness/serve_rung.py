"""Runs one Python rung for the command: a request on each line of standard input, and a reply to each.

A reply is a line "ok N" and then N bytes, or a line that says what failed. The arguments are the rung's
source and, for a user's kernel, its folder and the seconds that a call may take.

A rung's `bind(array)` takes anything with `__cuda_array_interface__`, and returns a function that sums it on
the default stream and returns a device array with the float32 results. Memory and events come straight from
the driver, so that every package is measured alike, and as the C++ rungs are.
"""

import ctypes
import importlib
import math
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from ctypes import byref, c_size_t, c_uint64, c_void_p
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

# At least this many bytes of NaN follow the last copy of the values, and show in a sum that reads too far.
GUARD_BYTES = 1 << 20


class Runner:
    def __init__(self, rung: ModuleType) -> None:
        self.rung = rung
        self.driver = ctypes.CDLL("libcuda.so.1")
        context, self.start, self.stop, self.memory = c_void_p(), c_void_p(), c_void_p(), c_uint64()
        self.cu("Init", 0)
        self.cu("DevicePrimaryCtxRetain", byref(context), 0)
        self.cu("CtxSetCurrent", context)
        self.cu("EventCreate", byref(self.start), 0)
        self.cu("EventCreate", byref(self.stop), 0)

    def cu(self, function: str, *arguments: object) -> None:
        if status := getattr(self.driver, f"cu{function}")(*arguments):
            raise RuntimeError(f"cu{function} failed with CUDA error {status}")

    def load(self, count: str, item_bytes: str, stride: str, copies: str) -> bytes:
        """The values follow the request. `copies` of them, a power of two, lie `stride` bytes apart."""
        data = sys.stdin.buffer.read(int(count) * int(item_bytes))
        self.layout = {"shape": (int(count),), "typestr": f"<f{item_bytes}", "version": 3}
        self.stride, self.size, self.offset = int(stride), int(stride) * int(copies), 0
        if self.memory.value:
            self.cu("MemFree_v2", self.memory)
        self.cu("MemAlloc_v2", byref(self.memory), c_size_t(self.size + GUARD_BYTES))
        self.cu("MemsetD8_v2", self.memory, 0xFF, c_size_t(self.size + GUARD_BYTES))
        self.cu("MemcpyHtoD_v2", self.memory, data, c_size_t(len(data)))
        filled = self.stride
        while filled < self.size:
            self.cu("MemcpyDtoD_v2", c_uint64(self.memory.value + filled), self.memory, c_size_t(filled))
            filled *= 2
        return b""

    def bind_next(self) -> Callable[[], Any]:
        interface = {**self.layout, "data": (self.memory.value + self.offset, False)}
        self.offset = (self.offset + self.stride) % self.size
        call: Callable[[], Any] = self.rung.bind(SimpleNamespace(__cuda_array_interface__=interface))
        return call

    def run(self) -> bytes:
        result = self.bind_next()()
        interface = result.__cuda_array_interface__
        copy = ctypes.create_string_buffer(4 * math.prod(map(int, interface["shape"])))
        self.cu("MemcpyDtoH_v2", copy, c_uint64(interface["data"][0]), c_size_t(len(copy)))
        return copy.raw

    def time(self, calls: str, head_start_microseconds: str) -> bytes:
        batch = [self.bind_next() for _ in range(int(calls))]
        self.cu("LaunchHostFunc", None, ctypes.CDLL(None).usleep, c_void_p(int(head_start_microseconds)))
        self.cu("EventRecord", self.start, None)
        began = time.perf_counter()
        for call in batch:
            call()
        host_seconds = time.perf_counter() - began
        self.cu("EventRecord", self.stop, None)
        self.cu("EventSynchronize", self.stop)
        milliseconds = ctypes.c_float()
        self.cu("EventElapsedTime", byref(milliseconds), self.start, self.stop)
        return f"{milliseconds.value / 1e3} {host_seconds}".encode()

    def registers(self) -> bytes:
        return str(self.rung.registers()).encode() if hasattr(self.rung, "registers") else b""


def restore_row_stack() -> None:
    """numba-cuda 0.30 compiles nothing without this alias, which NumPy 2.5 no longer has."""
    with suppress(ImportError):
        numpy = vars(importlib.import_module("numpy"))
        numpy.setdefault("row_stack", numpy["vstack"])


def serve(reply: Callable[..., None], source: str, parent: str = "", time_limit: str = "0") -> None:
    # Triton reads a kernel's source from its file.
    with tempfile.TemporaryDirectory(dir=parent or None) as folder:
        Path(folder, "ladder_rung.py").write_text(source)
        sys.path[:] = [folder, *filter(None, sys.path)]
        restore_row_stack()
        runner = Runner(importlib.import_module("ladder_rung"))
        reply("ok 0")
        while request := sys.stdin.buffer.readline().decode().split():
            # With no handler, the alarm ends this process even inside the driver, and even if the command has
            # gone. The driver then stops its kernels.
            signal.alarm(0 if request[0] == "load" else int(time_limit))
            answer = getattr(runner, request[0])(*request[1:])
            signal.alarm(0)
            reply(f"ok {len(answer)}", answer)


def main() -> None:
    # What a package prints must not pass for a reply.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def reply(line: str, answer: bytes = b"") -> None:
        replies.writelines([f"{line}\n".encode(errors="replace"), answer])
        replies.flush()

    try:
        serve(reply, *sys.argv[1:])
    except ModuleNotFoundError as fault:
        reply(f"{fault.name} is not installed for {sys.executable}")
    except Exception as fault:
        reply(f"{type(fault).__name__}: {' '.join(str(fault).split())[:200]}")


if __name__ == "__main__":
    main()
