"""Exit, fork and CUDA's process-wide state, each in an interpreter of its own."""

import os
import subprocess
import sys
from textwrap import dedent

import pytest
from kinds import kind_named


def output_of(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", dedent(script)],
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | environment,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "call",
    [
        pytest.param("warpfold.sum(numpy.ones(1000))", id="in the library"),
        pytest.param("warpfold.ExactSum(float).add(numpy.ones(1000))", id="in an accumulator"),
        pytest.param("warpfold.sum(Slow())", id="in Python code that the call runs"),
        pytest.param("warpfold.sum(numpy.ones(3), axis=Slow())", id="in __index__"),
        pytest.param("warpfold.sum(numpy.ones(3), axis=SlowAxes())", id="in __iter__"),
        pytest.param("warpfold.sum(numpy.ones(3), keepdims=SlowFlag())", id="in __bool__"),
        pytest.param("warpfold.var(numpy.ones(3), correction=Slow())", id="in __float__"),
        pytest.param("warpfold.sum(Temporary())", id="in a finaliser"),
        pytest.param("refused(keepdims=Slow())", id="in the __repr__ of a refused argument"),
        pytest.param("refused(axis=4)", id="in the making of an AxisError"),
    ],
)
def test_the_interpreter_may_exit_while_a_daemon_thread_is_in_a_call(call):
    script = f"""
        import functools, sys, threading, time, types, numpy, warpfold

        def slowly(result):
            return lambda *arguments, **keywords: time.sleep(0.01) or result

        class Slow:
            __array__, __index__ = slowly(numpy.ones(3)), slowly(0)
            __float__, __repr__ = slowly(0.0), slowly("slow")

        class SlowAxes(list):
            __iter__ = slowly(iter(()))

        class SlowFlag(int):
            __bool__ = slowly(True)

        class SlowToFree(bytearray):
            __del__ = slowly(None)

        class Temporary:
            def __array__(self, dtype=None, copy=None):
                return numpy.frombuffer(SlowToFree(8))

        numpy.exceptions.AxisError.__init__ = slowly(None)

        def refused(**keywords):
            try:
                warpfold.sum(numpy.ones(3), **keywords)
            except (TypeError, numpy.exceptions.AxisError):
                pass

        def work():
            while True:
                {call}
                has_called.set()

        # The interpreter destroys this module as it exits, which gives the threads time to want the GIL.
        linger = type("Linger", (), {{"__del__": staticmethod(functools.partial(time.sleep, 0.1))}})
        sys.modules["linger"] = types.ModuleType("linger")
        sys.modules["linger"].instance = linger()

        has_called = threading.Event()
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        has_called.wait()
        print("exits")
    """
    assert output_of(script) == "exits\n"


def test_the_child_of_a_fork_does_not_hang_on_an_accumulator_that_was_in_use():
    script = """
        import os, signal, threading, numpy, warpfold

        class Paused:
            def __array__(self, dtype=None, copy=None):
                has_begun.set()
                may_finish.wait()
                return numpy.ones(3)

        has_begun, may_finish = threading.Event(), threading.Event()
        busy, idle = warpfold.ExactSum(float), warpfold.ExactSum(float)
        adder = threading.Thread(target=busy.add, args=[Paused()])
        adder.start()
        has_begun.wait()
        if os.fork() == 0:
            signal.alarm(60)
            idle.add([5.0])
            print(idle.result(), flush=True)
            for use in (lambda: busy.add([1.0]), busy.result, lambda: idle.merge(busy)):
                try:
                    use()
                except RuntimeError as error:
                    print("was forked" in str(error), flush=True)
            print(idle.result(), flush=True)
            os._exit(0)
        os.wait()
        may_finish.set()
        adder.join()
        print(busy.result())
    """
    assert output_of(script).split() == ["5.0", "True", "True", "True", "5.0", "3.0"]


def test_a_thread_that_outlives_the_main_script_may_call_across_streams():
    kind_named("torch-cuda")
    script = """
        import threading, torch, warpfold

        def work():
            threading.main_thread().join()
            total = warpfold.sum(torch.ones(1000, device="cuda"), stream=stream)
            stream.synchronize()
            print(total.item())

        stream = torch.cuda.Stream()
        threading.Thread(target=work).start()
    """
    assert output_of(script) == "1000.0\n"


def test_the_interpreter_may_exit_while_a_stream_still_holds_an_array():
    kind_named("torch-cuda")
    script = """
        import torch, warpfold

        x, stream = torch.ones(1000, device="cuda"), torch.cuda.Stream()
        warpfold.sum(x, stream=stream)
        with torch.cuda.stream(stream):
            torch.cuda._sleep(200_000_000)
        warpfold.sum(x, stream=stream)
        print("exits")
    """
    assert output_of(script) == "exits\n"


def test_a_tensor_from_a_graphs_own_allocation_works():
    kind_named("torch-cuda")
    script = """
        import torch, warpfold

        assert torch.cuda.get_allocator_backend() == "cudaMallocAsync"
        x, graph = torch.zeros(2**20, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            total = warpfold.sum(x * 2)
        for value in (1, 3):
            x.fill_(value)
            graph.replay()
            print(total.item() / len(x))
    """
    assert output_of(script, PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync").split() == ["2.0", "6.0"]


def test_a_custom_operator_works_in_the_graphs_of_torch_compile(tmp_path):
    kind_named("torch-cuda")
    script = """
        import torch, torch._inductor.config, warpfold

        # This checks the graph's pool for unknown tensors.
        torch._inductor.config.triton.slow_path_cudagraph_asserts = True
        was_captured = []

        @torch.library.custom_op("warpfold_tests::total", mutates_args=())
        def total(x: torch.Tensor) -> torch.Tensor:
            was_captured.append(torch.cuda.is_current_stream_capturing())
            return warpfold.sum(x)

        total.register_fake(lambda x: x.new_empty(()))
        compiled = torch.compile(lambda x: total(x), mode="reduce-overhead", fullgraph=True)
        for value in range(1, 5):  # A warm-up, the capture, and replays.
            torch.compiler.cudagraph_mark_step_begin()
            x = torch.full([2**22], float(value), device="cuda")
            print(compiled(x).item() / len(x))
        print(any(was_captured))
    """
    output = output_of(script, TORCHINDUCTOR_CACHE_DIR=str(tmp_path), TORCHINDUCTOR_COMPILE_THREADS="1")
    assert output.split() == ["1.0", "2.0", "3.0", "4.0", "True"]


@pytest.mark.skipif(
    not os.environ.get("WARPFOLD_TEST_FULL_GPU"),
    reason="it takes all of the GPU's memory; set WARPFOLD_TEST_FULL_GPU=1 and run it alone",
)
def test_a_call_turns_to_the_frameworks_cache_when_the_gpu_is_full():
    kind_named("torch-cuda")
    script = """
        import torch, warpfold

        x, out = torch.ones(2**22, device="cuda"), torch.zeros(2**22, device="cuda")
        total, other = warpfold.ExactSum("float32"), warpfold.ExactSum("float32")

        def take_all_memory():
            warpfold.release_scratch()
            tensors, size = [], 2**40
            while size >= 512:  # Each turn takes memory or halves the size.
                try:
                    tensors.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
                except torch.cuda.OutOfMemoryError:
                    size //= 2
            return tensors

        def allocations():
            return torch.cuda.memory_stats()["allocation.all.allocated"]

        calls = [
            lambda: warpfold.cumulative_sum(x, out=out),
            lambda: total.add(x),
            lambda: total.merge(other),
        ]
        other.add(x)
        for call in calls:  # Loading a kernel takes memory too.
            call()
        total.reset()
        out.zero_()

        held = take_all_memory()
        for call in calls[:2]:
            try:
                call()
            except MemoryError:
                print("MemoryError")
        del held

        for call in calls:
            take_all_memory()  # The tensors are freed at once, into PyTorch's cache.
            before = allocations()
            call()
            print(allocations() - before)
        torch.cuda.empty_cache()
        print(out[-1].item() / len(x), total.count / len(x), total.result().item() / len(x))
    """
    refusals, workspaces, results = ["MemoryError"] * 2, ["1", "1", "0"], ["1.0", "2.0", "2.0"]
    assert (
        output_of(script, PYTORCH_CUDA_ALLOC_CONF="backend:native").split() == refusals + workspaces + results
    )


def test_only_a_gpu_that_is_used_gets_a_context():
    kind_named("torch-cuda")
    script = """
        import ctypes, warpfold

        driver, gpus = ctypes.CDLL("libcuda.so.1"), range(len(warpfold.devices()) - 1)

        def has_context(index):
            device, flags, is_active = ctypes.c_int(), ctypes.c_uint(), ctypes.c_int()
            assert driver.cuInit(0) == driver.cuDeviceGet(ctypes.byref(device), index) == 0
            state = ctypes.byref(flags), ctypes.byref(is_active)
            assert driver.cuDevicePrimaryCtxGetState(device, *state) == 0
            return is_active.value

        warpfold.sum([1.0])
        warpfold.ExactSum(float).add([1.0])
        warpfold.release_scratch()
        assert not any(map(has_context, gpus))

        import torch

        x = torch.ones(2**20, device=gpus[-1])
        warpfold.ExactSum(x.dtype).add(x)
        warpfold.sum(x, stream=torch.cuda.Stream(x.device))
        warpfold.release_scratch()
        print(list(filter(has_context, gpus)) == [gpus[-1]])
    """
    assert output_of(script) == "True\n"
