"""What is particular to JAX."""

import numpy as np
import pytest
import warpfold
from kinds import kind_named, require

jax = require("jax")


@pytest.fixture(params=["jax-cpu", "jax-cuda"])
def kind(request):
    return kind_named(request.param)


def test_results_are_narrowed_unless_64_bits_are_enabled(kind):
    with jax.enable_x64(False):
        x = kind.array([1, 5, 3])
        results = warpfold.argmax(x), warpfold.sum(x), warpfold.mean(x)
        assert [(str(each.dtype), each.item()) for each in results] == [
            ("int32", 1),
            ("int32", 9),
            ("float32", 3),
        ]
        with pytest.raises(TypeError, match=r"dtype is float64.*jax_enable_x64"):
            warpfold.mean(x, dtype="float64")


def test_results_never_share_memory(kind):
    results = [warpfold.sum(kind.array([value])) for value in range(20)]
    assert [int(result) for result in results] == list(range(20))


def test_a_result_and_an_input_can_be_donated(kind):
    step = jax.jit(lambda x: x + 1, donate_argnums=0)
    x = kind.array(np.ones(4, np.float32))
    result = warpfold.cumulative_sum(x)
    assert (step(x).tolist(), step(result).tolist()) == ([2] * 4, [2, 3, 4, 5])


def test_a_constant_works_while_something_else_is_traced(kind):
    x = kind.array([1.0, 2.0])
    assert jax.jit(lambda y: y + float(warpfold.sum(x)))(1.0) == 4


def test_what_has_no_single_buffer_is_refused(kind):
    x = kind.array([1.0, 2.0])
    with pytest.raises(ValueError, match="out is a JAX array, and so read-only"):
        warpfold.cumulative_sum(x, out=x)
    with pytest.raises(TypeError, match=r"^x is key"):
        warpfold.sum(jax.random.key(1))
    x.delete()
    with pytest.raises(ValueError, match="x has been deleted"):
        warpfold.sum(x)


def test_a_sharded_array_is_refused_by_a_direct_call():
    mesh = jax.sharding.Mesh(np.array(jax.devices("cpu")), "parts")
    x = jax.device_put(np.ones(4), jax.NamedSharding(mesh, jax.sharding.PartitionSpec("parts")))
    with pytest.raises(ValueError, match="x is spread over several devices"):
        warpfold.sum(x, out=np.zeros(()))


def mesh_of(kind, axis_type="Auto"):
    devices = jax.devices(kind.array(0).device.platform)
    axis_types = (getattr(jax.sharding.AxisType, axis_type),)
    return jax.make_mesh((len(devices),), ("parts",), axis_types=axis_types, devices=devices)


def test_a_result_is_committed_only_if_its_input_is(kind):
    committed, mesh = kind.array([1.0, 2.0]), mesh_of(kind)
    with jax.default_device(committed.device):
        uncommitted = jax.numpy.array([1.0, 2.0])
    assert warpfold.sum(committed).committed
    accumulator = warpfold.ExactSum(uncommitted.dtype)
    accumulator.add(uncommitted)
    sharded = jax.device_put(np.ones(mesh.size), jax.NamedSharding(mesh, jax.sharding.PartitionSpec("parts")))
    for total in (warpfold.sum(uncommitted), accumulator.result()):
        assert kind.owns(total) and not total.committed
        assert (sharded * total).tolist() == [3] * mesh.size
        assert jax.jit(lambda x: x + 1, donate_argnums=0)(total) == 4


def test_a_result_stays_with_an_uncommitted_array_that_is_not_on_the_default_device():
    device = jax.devices("cpu")[1]
    with jax.default_device(device):
        x, labels = jax.numpy.array([1.0, 2.0]), jax.numpy.array([1, 0])
    groups = warpfold.group(labels, 2)
    for result in (warpfold.sum(x), warpfold.cumulative_sum(x), groups.order, warpfold.sum(x, by=groups)):
        assert result.device == device and not result.committed


def test_a_direct_call_and_a_compiled_one_choose_the_same_device():
    here, there = jax.devices("cpu")[:2]
    with jax.default_device(here):
        a = jax.numpy.array([0.5, 0.25])
    with jax.default_device(there):
        b = jax.numpy.array([1.0, 2.0])
    # A call with a new float runs directly, and is compiled when it is repeated.
    for _ in range(2):
        assert warpfold.linear_recurrence(a, b, initial=0.375).device == there
        assert warpfold.rms_norm_backward(a, b, eps=0.375)[0].device == there


@pytest.mark.parametrize("axis_type", ["Auto", "Explicit"])
def test_a_call_works_inside_a_mesh(kind, axis_type):
    mesh = mesh_of(kind, axis_type)
    with jax.default_device(mesh.devices[0]):
        outer = jax.numpy.array([1.0, 2.0])
    with jax.set_mesh(mesh):
        replicated = jax.numpy.arange(1.0, 3.0)
        sharded = jax.device_put(np.ones(mesh.size), jax.sharding.PartitionSpec("parts"))
        for x in (outer, replicated):
            assert (sharded * warpfold.sum(x, where=[True, True])).tolist() == [3] * mesh.size
            assert jax.jit(lambda y, x=x: y + warpfold.sum(x))(1.0) == 4
        assert warpfold.sum(replicated).sharding.is_equivalent_to(jax.numpy.sum(replicated).sharding, 0)
    assert (sharded * warpfold.cumulative_sum(replicated)[1]).tolist() == [3] * mesh.size
