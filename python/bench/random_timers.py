"""Times a random case, ours and the peers', on one CPU thread or on a GPU."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
import warpfold
from contenders import Call
from random_cases import SIZES, RandomCase
from random_contenders import UNSUPPORTED, in_numpy, in_pytorch, in_warpfold, warpfold_options
from random_inputs import inputs_of


@dataclass
class Timing:
    seconds: dict[str, float]
    """By library. A peer that lacks the call is left out."""
    plan: str
    inputs: list[torch.Tensor]
    results: list[torch.Tensor]
    """What a timed call of ours made of `inputs`."""


def _plan(case: RandomCase, inputs: Sequence[Any]) -> str:
    return str(warpfold.plan(getattr(warpfold, case.operation), *inputs, **warpfold_options(case)))


def _as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple) else [result]


def _copies(size: str, device: str, count: int) -> tuple[list[Call], int]:
    """Copies of an array of that size, each with memory of its own, and the traffic of one."""
    length = int(sum(SIZES[size])) // 1024 * 512
    buffers = torch.ones((count, 2, length), dtype=torch.uint8, device=device)
    return [partial(pair[0].copy_, pair[1]) for pair in buffers], 2 * length


class CpuTimer:
    """Takes the best of some rounds, in which the libraries take turns, by the thread's own clock."""

    ROUNDS = 5

    def __init__(self) -> None:
        warpfold.set_thread_count(1)
        torch.set_num_threads(1)
        self.description = f"one CPU thread; NumPy {np.__version__}, PyTorch {torch.__version__}"

    def copy_rate(self, size: str) -> float:
        (copy,), traffic = _copies(size, "cpu", 1)
        return traffic / min(self._time(copy)[0] for _ in range(4 * self.ROUNDS))

    def measure(self, case: RandomCase) -> Timing:
        (tensors,) = inputs_of(case, "cpu", 1)
        arrays = [self._to_numpy(x) for x in tensors]
        ours = partial(in_warpfold(case), *arrays)
        peers = {"NumPy": partial(in_numpy(case), *arrays), "PyTorch": partial(in_pytorch(case), *tensors)}
        seconds, result = self.race(ours, peers)
        return Timing(seconds, _plan(case, arrays), tensors, [self._to_torch(x) for x in _as_list(result)])

    def race(self, ours: Call, peers: Mapping[str, Call]) -> tuple[dict[str, float], Any]:
        """The seconds of each library, and our result."""
        seconds = {"warpfold": math.inf}
        for turn in range(self.ROUNDS):
            for name, call in peers.items():
                # A peer that is far behind has had its chance after two rounds.
                if turn < 2 or seconds.get(name, math.inf) < 2 * min(seconds.values()):
                    with suppress(*UNSUPPORTED), np.errstate(all="ignore"):
                        seconds[name] = min(self._time(call)[0], seconds.get(name, math.inf))
            elapsed, result = self._time(ours)
            seconds["warpfold"] = min(seconds["warpfold"], elapsed)
            if turn + 1 < self.ROUNDS:
                del result  # Its memory is free for the next call, as a peer's is.
        return seconds, result

    @staticmethod
    def _time(call: Call) -> tuple[float, Any]:
        start = time.thread_time()
        result = call()
        return time.thread_time() - start, result

    @staticmethod
    def _to_numpy(x: torch.Tensor) -> Any:
        import ml_dtypes

        return (
            x.view(torch.int16).numpy().view(ml_dtypes.bfloat16) if x.dtype == torch.bfloat16 else x.numpy()
        )

    @staticmethod
    def _to_torch(result: Any) -> torch.Tensor:
        x = np.asarray(result)
        if x.dtype.name == "bfloat16":
            return torch.from_numpy(x.view(np.int16)).view(torch.bfloat16)
        return torch.from_numpy(x)


class CudaTimer:
    """Times calls back to back between two events. Those that the host would hold up are put in a graph."""

    SLOW_SECONDS = 0.002
    """A call that takes longer is timed alone, without a graph."""
    HOST_SECONDS = 0.0002
    """The host may hold up a call on large arrays that takes less."""
    SHRINKAGE = 64
    CALLS_IN_GRAPH = 20

    def __init__(self) -> None:
        torch.cuda.set_stream(torch.cuda.Stream())  # The default stream cannot be captured.
        properties = torch.cuda.get_device_properties(torch.cuda.current_device())
        self.description = f"{properties.name}; PyTorch {torch.__version__}"
        # Medium arrays take turns, so that each has left the L2 cache by its next one.
        medium = math.ceil(3 * properties.L2_cache_size / SIZES["medium"][0])
        self._rotation = {"large": 1, "medium": medium, "small": 1}

    def copy_rate(self, size: str) -> float:
        copies, traffic = _copies(size, "cuda", self._rotation[size])
        return traffic / min(self._time(size, copies)[0] for _ in range(3))

    def measure(self, case: RandomCase) -> Timing:
        inputs = inputs_of(case, "cuda", self._rotation[case.group])
        ours, result = self._time(case.group, [partial(in_warpfold(case), *each) for each in inputs])
        seconds = {"warpfold": ours}
        if (peer := self._time_pytorch(case, inputs, ours)) is not None:
            seconds["PyTorch"] = peer
        if case.group != "large":
            torch.cuda.empty_cache()  # Nothing else frees the memory of the graphs.
        return Timing(seconds, _plan(case, inputs[0]), inputs[0], _as_list(result))

    def race(self, ours: Call, peers: Mapping[str, Call]) -> tuple[dict[str, float], Any]:
        """The seconds of each library on large arrays, and our result."""
        seconds, result = self._time_large(ours)
        theirs = {name: self._time_large(call)[0] for name, call in peers.items()}
        return {"warpfold": seconds, **theirs}, result

    def replayed(self, call: Call) -> tuple[float, Any]:
        """The seconds of a small call in a graph, and its result."""
        return self._time("small", [call])

    def once(self, call: Call) -> float:
        return self._elapsed(call, 1)[0]

    def _time_large(self, call: Call) -> tuple[float, Any]:
        seconds, result = self._time("large", [call])
        if seconds < self.HOST_SECONDS:
            seconds = min(seconds, self._time("medium", [call])[0])
            torch.cuda.empty_cache()
        return seconds, result

    def _time_pytorch(self, case: RandomCase, inputs: list[list[torch.Tensor]], ours: float) -> float | None:
        # PyTorch takes seconds over some shapes. If it is well behind on a small part of the array, that time
        # stands for the whole, which errs in its favour.
        part = case.shrunk(self.SHRINKAGE) if case.group != "small" else case
        trial = partial(in_pytorch(part), *inputs_of(part, "cuda", len(inputs))[0])
        try:
            trial()
        except UNSUPPORTED:
            return None
        least = min(self._elapsed(trial, 1)[0] for _ in range(2))
        if least > max(2 * ours, self.SLOW_SECONDS / 2):
            return least
        try:
            return self._time(case.group, [partial(in_pytorch(case), *each) for each in inputs])[0]
        except NotImplementedError:  # With an axis of 1, the small part may not have needed a kernel.
            return None

    def _time(self, size: str, calls: list[Call]) -> tuple[float, Any]:
        """The seconds for one of the calls, and the result of the first."""
        calls[0]()
        estimate, result = self._elapsed(calls[0], 1)
        if estimate > self.SLOW_SECONDS:
            return min(estimate, self._elapsed(calls[0], 1)[0]), result
        if size == "large":
            return self._best(calls[0], 4)
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin()
        results = [call() for call in calls * math.ceil(self.CALLS_IN_GRAPH / len(calls))]
        graph.capture_end()
        return self._best(graph.replay, 2)[0] / len(results), results[0]

    def _best(self, call: Call, repeats: int) -> tuple[float, Any]:
        best = math.inf
        for _ in range(2):
            call()  # The GPU is busy with this while the host queues the rest.
            elapsed, result = self._elapsed(call, repeats)
            best = min(best, elapsed)
        return best, result

    @staticmethod
    def _elapsed(call: Call, repeats: int) -> tuple[float, Any]:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(repeats - 1):
            call()
        result = call()
        end.record()
        end.synchronize()
        return start.elapsed_time(end) / 1e3 / repeats, result
