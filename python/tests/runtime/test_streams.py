"""Streams and lifetimes on a GPU."""

import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import warpfold
from kinds import kind_named, require

SIZE = 2**22
ONES = np.ones(SIZE, np.float32)


@pytest.fixture
def torch():
    kind_named("torch-cuda")
    return require("torch")


@pytest.fixture(params=["torch-cuda", "cupy-cuda"])
def streamed(request, torch):
    """A kind that has a current stream, a new stream, and the context that makes it current."""
    kind = kind_named(request.param)
    side = torch.cuda.Stream()
    warm_up(kind)
    if request.param == "torch-cuda":
        return kind, side, torch.cuda.stream(side)
    return kind, side, require("cupy").cuda.Stream.from_external(side)


def warm_up(kind):
    """Loading a kernel waits for the device, which would hide a missing order."""
    x = kind.array(ONES)
    if kind.is_writable:
        x += 1
    kind.numpy(x * 3), kind.numpy(warpfold.sum(x)), kind.numpy(warpfold.dot(x, x))
    kind.numpy(warpfold.sum(x, stream=require("torch").cuda.default_stream()))


def stall(torch, stream):
    """Keeps the stream busy for about a fifth of a second. The event follows that."""
    with torch.cuda.stream(stream):
        torch.cuda._sleep(400_000_000)
    return stream.record_event()


@cache
def slow_jax_ones():
    jax = require("jax")
    # A fixed point of the step, which the compiler cannot know.
    return jax.jit(
        lambda x: jax.lax.fori_loop(0, 400, lambda _, y: y @ y / 2048, x.reshape(2048, 2048)).reshape(-1)
    )


def test_work_follows_a_slow_producer_on_the_current_stream_without_waiting(torch, streamed):
    kind, side, current = streamed
    x = kind.array(ONES)
    torch.cuda.synchronize()
    with current:
        warpfold.sum(x)
        stalled = stall(torch, side)
        x += 1
        total = warpfold.sum(x)
        assert not stalled.query()
        assert float(total) == 2 * SIZE


def test_a_chosen_stream_follows_a_slow_producer_on_the_current_one(torch, streamed):
    kind, side, current = streamed
    chosen = torch.cuda.Stream()
    x = kind.array(ONES)
    warpfold.sum(x, stream=chosen)
    torch.cuda.synchronize()
    with current:
        stalled = stall(torch, side)
        x += 1
        total = warpfold.sum(x, stream=chosen)
        assert not stalled.query()
    chosen.synchronize()
    assert float(total) == 2 * SIZE


def test_an_array_of_another_framework_is_waited_for(torch, streamed, gpu_kind):
    kind, side, current = streamed
    warm_up(gpu_kind)
    x, y = gpu_kind.array(ONES), kind.array(ONES)
    torch.cuda.synchronize()
    with current:
        stall(torch, side)
        y += 1
        total = warpfold.dot(x, y)
        assert float(total) == 2 * SIZE


def test_work_follows_a_slow_jax_producer(gpu_kind):
    jax_kind = kind_named("jax-cuda")
    warm_up(gpu_kind)
    ones = jax_kind.array(ONES)
    slow_jax_ones()(ones * 0).block_until_ready()
    assert float(warpfold.dot(gpu_kind.array(ONES), slow_jax_ones()(ones))) == SIZE


@pytest.mark.parametrize("chosen", [False, True], ids=["current", "chosen"])
def test_an_input_may_be_deleted_at_once(torch, gpu_kind, chosen):
    warm_up(gpu_kind)
    stream = torch.cuda.Stream() if chosen else torch.cuda.default_stream()
    # Unless it is given a stream, a call on JAX's arrays runs on XLA's, which cannot be stalled from here.
    options = {"stream": stream} if chosen or gpu_kind.name == "jax-cuda" else {}
    ones = gpu_kind.array(ONES)
    warpfold.sum(ones, **options)
    x = ones * 2
    torch.cuda.synchronize()
    stalled = stall(torch, stream)
    total = warpfold.sum(x, **options)
    assert not stalled.query()
    alive = weakref.ref(x)
    del x
    for _ in range(4):
        ones * 7  # Takes the memory of x, if that is free.
    torch.cuda.synchronize()
    assert float(total) == 2 * SIZE
    time.sleep(0.1)
    assert alive() is None


def test_jax_waits_for_a_result_and_before_it_overwrites_an_input(torch):
    kind, jax = kind_named("jax-cuda"), require("jax")
    overwrite = jax.jit(lambda x: x * 7, donate_argnums=0)
    double = jax.jit(lambda x: x * 2)
    for delayed in (False, True):
        x = kind.array(ONES).block_until_ready()
        if delayed:
            stall(torch, torch.cuda.default_stream())
        total = warpfold.sum(x, stream=torch.cuda.default_stream())
        overwrite(x)
        assert float(double(total)) == 2 * SIZE


@pytest.mark.parametrize("fate", ["donated", "deleted"])
@pytest.mark.parametrize("use", ["out", "second input", "accumulator"])
def test_a_jax_input_is_safe_though_the_result_is_not_jaxs(torch, use, fate):
    kind, jax = kind_named("jax-cuda"), require("jax")
    overwrite, multiply = jax.jit(lambda x: x * 7, donate_argnums=0), jax.jit(lambda x: x * 7)
    other, ones, stream = kind.array(ONES), torch.ones(SIZE, device="cuda"), torch.cuda.Stream()
    for delayed in (False, True):  # The first round loads the kernels.
        x, total = kind.array(ONES).block_until_ready(), torch.zeros((), device="cuda")
        accumulator = warpfold.ExactSum("float32")
        accumulator.add(ones[:0])
        torch.cuda.synchronize()
        if delayed:
            stall(torch, stream)
        if use == "out":
            warpfold.sum(x, out=total, stream=stream)
        elif use == "second input":
            total = warpfold.dot(ones, x, stream=stream)
        else:
            with torch.cuda.stream(stream):
                accumulator.add(x)
                total = accumulator.result()
        if fate == "donated":
            later = [overwrite(x)]
        else:
            x.delete()
            later = [multiply(other) for _ in range(4)]  # One takes the memory of x, if that is free.
        stream.synchronize()
        assert float(total) == SIZE
        assert float(later[0][0]) == 7


def test_threads_on_their_own_streams_update_an_accumulator_in_turn(torch, streamed):
    kind, side, current = streamed
    x, total = kind.array(ONES), warpfold.ExactSum("float32")
    total.add(x), total.result()
    with current:
        total.add(x)
    torch.cuda.synchronize()

    def add_on_the_stalled_stream():
        with current:
            stalled = stall(torch, side)
            total.add(x)
        return stalled

    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(add_on_the_stalled_stream).result()
    total.add(x)
    result = total.result()
    assert not stalled.query()
    assert float(result) == total.count == 4 * SIZE


def test_an_accumulator_that_is_merged_is_read_in_turn(torch, streamed):
    kind, side, current = streamed
    x, part, total = kind.array(ONES), warpfold.ExactSum("float32"), warpfold.ExactSum("float32")
    part.add(x), total.add(x), total.merge(part)
    torch.cuda.synchronize()
    with current:
        stall(torch, side)
        total.merge(part)
    part.reset()
    assert (total.count, part.count) == (3 * SIZE, 0)


def test_compaction_into_out_does_not_wait(torch, streamed):
    kind, side, current = streamed
    x, mask, out, offsets = map(kind.array, (ONES, ONES > 0, ONES, np.zeros(2, np.int64)))
    torch.cuda.synchronize()
    with current:
        for _ in range(2):  # The first loads the kernels.
            stalled = stall(torch, side)
            counts = warpfold.select(x, mask, out=out)[1], warpfold.run_offsets(x, out=offsets)[1]
        assert not stalled.query()
        assert list(map(int, counts)) == [SIZE, 1]


def test_groups_with_a_given_count_do_not_wait(torch, streamed):
    kind, side, current = streamed
    x, labels = kind.array(ONES), kind.array(np.arange(SIZE) % 2)
    torch.cuda.synchronize()
    with current:
        for _ in range(2):  # The first loads the kernels.
            stalled = stall(torch, side)
            groups, counts = warpfold.group(labels, 2), warpfold.bincount(labels, 2)
            sums = warpfold.sum(x, by=labels, group_count=2), warpfold.sum(x, by=groups)
        assert not stalled.query()
        assert [each.tolist() for each in (counts, *sums)] == [[SIZE // 2] * 2] * 3


def test_mixed_devices_are_refused(gpu_kind):
    x = gpu_kind.array([1.0, 2.0])
    with pytest.raises(ValueError, match="where is on cpu but x is on cuda:0; move where to cuda:0"):
        warpfold.sum(x, where=np.array([True, False]))
    with pytest.raises(ValueError, match="y is on cuda:0 but x is on cpu"):
        warpfold.dot(np.ones(2), x)


def test_bad_offsets_are_found_in_a_list_or_on_request(gpu_kind):
    with pytest.raises(ValueError, match=r"offsets\[1\] is 3"):
        warpfold.sum(gpu_kind.array([1.0, 2.0]), offsets=[0, 3])
    with pytest.raises(ValueError, match=r"offsets\[1\] is 3"):
        warpfold.check_offsets(gpu_kind.array([0, 3]), 2)


def test_pinned_and_managed_memory_work(torch):
    assert warpfold.sum(torch.ones(5).pin_memory()).device.type == "cpu"
    kind_named("cupy-cuda")
    cupy = require("cupy")
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        assert float(warpfold.sum(cupy.asarray(ONES))) == SIZE
