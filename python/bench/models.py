"""Times `matmul`, and a model of GPT-2's size in the reproducible mode, beside PyTorch."""

import argparse
import itertools
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
import transformers
import warpfold
from contenders import Call
from random_timers import CudaTimer

# The inner size and the columns: GPT-2's layers and its head, and a layer of a larger model.
WEIGHTS = ((768, 2304), (3072, 768), (768, 50257), (4096, 4096))
ROWS = {"cpu": (1, 8, 32, 128, 1024), "cuda": (1, 8, 32, 128, 1024, 4096)}
UNCACHED_BYTES = 200 << 20


def race(device: str, calls: list[Call], rounds: int) -> list[float]:
    """The best wall time of each call, which take turns."""

    def seconds(call: Call) -> float:
        start = time.perf_counter()
        call()
        if device == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter() - start

    times = [[seconds(call) for call in calls] for _ in range(rounds + 1)]
    return [min(each) for each in zip(*times[1:], strict=True)]


def time_product(
    a: torch.Tensor, weights: list[torch.Tensor], timer: CudaTimer | None = None
) -> tuple[float, float, bool]:
    """Our seconds, PyTorch's, and whether ours is right. A GPU replays the calls from a graph."""
    out = a.new_empty((len(a), weights[0].shape[1]))

    def with_each(function: Callable[..., Any]) -> None:
        for weight in weights:
            function(a, weight, out=out)

    calls: list[Call] = [partial(with_each, each) for each in (torch.matmul, warpfold.matmul)]
    theirs, ours = [timer.replayed(each)[0] for each in calls] if timer else race("cpu", calls, 3)
    wanted = a[:8].double() @ weights[-1].double()
    is_right = (out[:8] - wanted).abs().max() <= max(torch.finfo(a.dtype).eps, 1e-5) * wanted.abs().max()
    return ours / len(weights), theirs / len(weights), bool(is_right)


def print_products(device: str, dtype: torch.dtype, all_rows: list[int]) -> bool:
    print(f"matmul of {dtype}: GFLOP/s and times PyTorch's speed, with b row-major and then transposed")
    are_all_right, timer = True, CudaTimer() if device == "cuda" else None
    for rows, (inner, columns) in itertools.product(all_rows, WEIGHTS):
        line = f"{rows:5} x {inner:4} x {columns:5}"
        a = torch.randn(rows, inner, device=device).to(dtype)
        # With few rows the weights must come from memory, as they do in a model.
        count = UNCACHED_BYTES // (inner * columns * dtype.itemsize) + 1 if rows <= 32 else 1
        stored = torch.randn(inner * columns, device=device).to(dtype).repeat(count, 1)
        for weights in (stored.view(count, inner, columns), stored.view(count, columns, inner).mT):
            ours, theirs, is_right = time_product(a, list(weights), timer)
            rate = 2e-9 * rows * inner * columns / ours
            line += f"{rate:10.1f} {theirs / ours:5.2f}{'' if is_right else ' WRONG'}"
            are_all_right &= is_right
        print(line, flush=True)
    return are_all_right


def workloads(device: str, dtype: torch.dtype) -> Iterator[tuple[str, Call]]:
    config = transformers.GPT2Config(resid_pdrop=0.0, embd_pdrop=0.0, attn_pdrop=0.0)
    model: Any = transformers.GPT2LMHeadModel(config)
    model.to(device, dtype)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    tokens = torch.randint(config.vocab_size, (1 if device == "cpu" else 8, 512), device=device)

    def prefill() -> Any:
        with torch.no_grad():
            return model(tokens, logits_to_keep=1).logits

    def decode() -> Any:
        return model.generate(
            tokens[:1, :8], do_sample=False, min_new_tokens=24, max_new_tokens=24, pad_token_id=0
        )

    def train() -> Any:
        optimizer.zero_grad()
        model(tokens, labels=tokens).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    yield f"prefill of {len(tokens)} x 512 tokens", prefill
    yield "decoding of 24 tokens", decode
    yield f"training step on {len(tokens)} x 512 tokens", train


def print_model(device: str, dtype: torch.dtype) -> None:
    print(f"GPT-2 of {dtype}: milliseconds in the mode and without it, and their ratio")

    def within(mode: Callable[[], Any], work: Call) -> None:
        with mode():
            work()

    modes = partial(warpfold.torch.reproducible, strict=True), nullcontext
    for name, work in workloads(device, dtype):
        ours, theirs = race(
            device, [partial(within, mode, work) for mode in modes], 2 if device == "cpu" else 6
        )
        print(f"{ours * 1e3:9.1f} {theirs * 1e3:9.1f} {ours / theirs:6.2f}  {name}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "cuda"])
    parser.add_argument("part", choices=["matmul", "model"])
    parser.add_argument("--dtype", choices=["float32", "bfloat16", "float16", "float64"], default="float32")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rows", type=int, nargs="+", help="the numbers of rows for matmul")
    arguments = parser.parse_args()
    device, dtype = arguments.device, getattr(torch, arguments.dtype)
    torch.set_num_threads(arguments.threads)
    warpfold.set_thread_count(arguments.threads)
    torch.set_float32_matmul_precision("highest")
    where = torch.cuda.get_device_name() if device == "cuda" else f"{arguments.threads} CPU threads"
    print(f"{where}, PyTorch {torch.__version__}")
    if arguments.part == "model":
        print_model(device, dtype)
        return 0
    return 0 if print_products(device, dtype, arguments.rows or list(ROWS[device])) else 1


if __name__ == "__main__":
    sys.exit(main())
