"""Capturing calls in CUDA graphs."""

import ctypes
import math
import time

import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from reference import assert_same_bits, random_values, tree_sum

SIZE = 2**20
ONES = np.ones(SIZE, np.float32)
KERNEL_NODE, ALLOCATION_NODE, FREE_NODE = 0, 10, 11  # Of CUgraphNodeType.


def node_types(graph):
    driver, handle, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(graph), ctypes.c_size_t()
    assert driver.cuGraphGetNodes(handle, None, ctypes.byref(count)) == 0
    nodes = (ctypes.c_void_p * count.value)()
    assert driver.cuGraphGetNodes(handle, nodes, ctypes.byref(count)) == 0
    types = [ctypes.c_int() for _ in nodes]
    for node, node_type in zip(nodes, types, strict=True):
        assert driver.cuGraphNodeGetType(ctypes.c_void_p(node), ctypes.byref(node_type)) == 0
    return {node_type.value for node_type in types}


def test_a_graph_has_no_memory_nodes_and_replays_on_new_values():
    kind, torch = kind_named("torch-cuda"), require("torch")
    x, mask, out = kind.array(ONES), kind.array(ONES > 0), kind.array(ONES)
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        total, exact_total = warpfold.sum(x), warpfold.sum(x, exact=True)
        prefixes, rows = warpfold.cumulative_sum(x), warpfold.argmax(x.view(-1, 16), axis=1)
        _, count = warpfold.select(x, mask, out=out)
        with pytest.raises(RuntimeError, match=r"select must wait.*out="):
            warpfold.select(x, mask)
        accumulator = warpfold.ExactSum("float32")
        accumulator.add(x)
        accumulator.merge(accumulator)
        doubled = accumulator.result(dtype="float64")
    types = node_types(graph.raw_cuda_graph())
    assert KERNEL_NODE in types
    assert not types & {ALLOCATION_NODE, FREE_NODE}

    for seed in range(3):
        values = random_values(seed, SIZE, np.float32)
        x.copy_(kind.array(values))
        mask.copy_(x > 0)
        graph.replay()
        assert_same_bits(kind.numpy(total), tree_sum(values))
        assert_same_bits(kind.numpy(exact_total), warpfold.sum(values, exact=True))
        assert_same_bits(kind.numpy(prefixes), warpfold.cumulative_sum(values))
        assert_same_bits(kind.numpy(rows), values.reshape(-1, 16).argmax(1))
        assert_same_bits(kind.numpy(out[:count]), values[values > 0])
        assert float(doubled) == 2 * math.fsum(values.tolist())


def test_groups_with_a_given_count_replay_on_new_labels():
    kind, torch = kind_named("torch-cuda"), require("torch")
    count, cuts = 300, np.array([0, 1, 5, 900])

    def calls(x, labels, edges):
        groups = warpfold.group(labels, count)
        return (
            warpfold.sum(x, by=labels, group_count=count),
            warpfold.sum(x, by=labels, group_count=count, exact=True),
            warpfold.mean(x, by=groups, weights=abs(x), empty=0),
            warpfold.max(x, offsets=(edges[:-1], edges[1:])),
            groups.offsets,
            warpfold.bincount(labels, count),
            warpfold.histogram(x, edges),
            warpfold.histogram(x, edges, weights=x),
        )

    x, labels, edges = map(kind.array, (ONES, np.zeros(SIZE, np.int64), cuts))
    graph = torch.cuda.CUDAGraph(keep_graph=True)
    with torch.cuda.graph(graph):
        results = calls(x, labels, edges)
        for function in (warpfold.group, warpfold.bincount, lambda by: warpfold.sum(x, by=by)):
            with pytest.raises(RuntimeError, match=r"must wait.*give group_count"):
                function(labels)
        with pytest.raises(RuntimeError, match="check_windows must wait"):
            warpfold.check_windows(edges, edges, SIZE)
    assert not node_types(graph.raw_cuda_graph()) & {ALLOCATION_NODE, FREE_NODE}

    for seed in range(2):
        values, chosen = (
            random_values(seed, SIZE, np.float32),
            np.random.default_rng(seed).zipf(1.5, SIZE) - 2,
        )
        x.copy_(kind.array(values))
        labels.copy_(kind.array(chosen))
        graph.replay()
        for found, expected in zip(results, calls(values, chosen, cuts), strict=True):
            assert_same_bits(kind.numpy(found), expected)


def test_a_workspace_from_cupys_pool_lives_exactly_as_long_as_the_graph():
    kind, cupy = kind_named("cupy-cuda"), require("cupy")
    x, out = kind.array(ONES), kind.array(ONES)
    cupy.cuda.Device().synchronize()
    pool, stream = cupy.cuda.MemoryPool(), cupy.cuda.Stream(non_blocking=True)
    with stream, cupy.cuda.using_allocator(pool.malloc):
        # The pool is empty, so it must call cudaMalloc, which this mode forbids.
        stream.begin_capture(cupy.cuda.runtime.streamCaptureModeGlobal)
        warpfold.cumulative_sum(x, out=out)
        graph = stream.end_capture()
    for value in (2, 3):
        x.fill(value)
        cupy.cuda.Device().synchronize()
        graph.launch(stream)
        stream.synchronize()
        assert_same_bits(kind.numpy(out), np.cumsum(ONES * value))
    assert pool.used_bytes() > 0

    del graph
    deadline = time.monotonic() + 10
    while pool.used_bytes() > 0 and time.monotonic() < deadline:
        cupy.cuda.Device().synchronize()
        time.sleep(0.01)
    assert pool.used_bytes() == 0


def test_a_graph_may_add_to_an_accumulator_from_outside_it():
    kind, torch = kind_named("torch-cuda"), require("torch")
    x, total, graph = kind.array(ONES), warpfold.ExactSum("float32"), torch.cuda.CUDAGraph()
    total.add(x)
    with torch.cuda.graph(graph):
        total.add(x)
    for _ in range(3):
        graph.replay()
    assert float(total.result()) == total.count == 4 * SIZE
