"""JAX's transforms: jit, grad, vmap, scan and shard_map."""

from collections import OrderedDict

import ml_dtypes
import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from reference import assert_same_bits, random_values, tree_sum
from sample_calls import ALL, DIFFERENTIABLE, SIZED_BY_DATA, examples_of

jax = require("jax")
jnp = jax.numpy
check_grads = require("jax.test_util").check_grads
P = jax.sharding.PartitionSpec


@pytest.fixture(params=["jax-cpu", "jax-cuda"])
def kind(request):
    return kind_named(request.param)


def assert_all_same(got, wanted):
    for ours, theirs in zip(got, wanted, strict=True):
        assert_same_bits(np.asarray(ours), np.asarray(theirs))


@pytest.mark.parametrize("case", ALL, ids=str)
def test_jit_and_vmap_give_each_example_the_bits_of_numpy(kind, case):
    batches = {key: examples_of(key, array) for key, array in case.arrays.items()}
    alone = [case({key: batch[example, ...] for key, batch in batches.items()}) for example in range(3)]
    first, together = jax.jit(lambda one, many: (case(one), jax.vmap(case)(many)))(
        *(named({key: kind.array(array) for key, array in each.items()}) for each in (case.arrays, batches))
    )
    assert_all_same(first, alone[0])
    assert_all_same(together, [np.stack(each) for each in zip(*alone, strict=True)])


def named(arrays):
    """JAX sorts a plain dict's keys, and these are of two types."""
    return OrderedDict(arrays)


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=str)
def test_gradients_have_the_bits_of_pytorchs_on_the_cpu(kind, case):
    torch, tensors = require("torch"), kind_named("torch-cpu")
    dtype = ml_dtypes.bfloat16 if len(str(case)) % 3 == 0 else np.float32
    function, variables = case.on(tensors, dtype)
    results = function(*(each.requires_grad_() for each in variables))
    wanted = torch.autograd.grad(results, variables, [each.detach() for each in results])

    function, variables = case.on(kind, dtype)

    @jax.jit
    def gradients(*variables):
        results, pull_back = jax.vjp(function, *variables)
        return pull_back(results)

    assert_all_same(gradients(*variables), map(tensors.numpy, wanted))


@pytest.mark.parametrize("case", {each.name: each for each in DIFFERENTIABLE[::-1]}.values(), ids=str)
def test_derivatives_match_finite_differences(kind, case):
    function, variables = case.on(kind)
    modes = ("fwd", "rev") if case.has_forward_mode else ("rev",)
    check_grads(jax.jit(function), variables, 2 if case.has_second_derivative else 1, modes, eps=1e-6)


@pytest.mark.parametrize("name", ["prod", "softmax"])
def test_a_second_derivative_that_is_lacking_raises(kind, name):
    first = jax.grad(lambda x: jnp.sum(getattr(warpfold, name)(x) ** 2))
    with pytest.raises(NotImplementedError, match=f"warpfold.{name} has no second derivative; "):
        jax.jacrev(first)(kind.array([1.0, 2.0]))


def test_a_linear_call_can_be_transposed(kind):
    x = kind.array([1.0, 2.0, 3.0])
    assert jax.linear_transpose(warpfold.cumulative_sum, x)(x)[0].tolist() == [6, 5, 3]


def test_scan_and_checkpoint_carry_gradients(kind):
    def loss(rows, norm, softmax):
        def step(carry, row):
            return carry * norm(softmax(row) + carry), None

        return jax.lax.scan(jax.checkpoint(step), 1.0, rows)[0]

    rows = kind.array(np.random.default_rng(0).normal(size=(4, 3)))
    got = jax.grad(loss)(rows, warpfold.norm, warpfold.softmax)
    np.testing.assert_allclose(got, jax.grad(loss)(rows, jnp.linalg.norm, jax.nn.softmax))


def test_32_bit_results_are_the_narrowed_ones(kind):
    def function(x):
        groups = warpfold.group(x, 6)
        return warpfold.argmax(x), warpfold.sum(x), warpfold.mean(x), warpfold.count_nonzero(x, by=groups)

    with jax.enable_x64(False):
        results = jax.jit(function)(kind.array([1, 5, 3]))
        slopes = jax.grad(lambda x: warpfold.sum(warpfold.var(x, offsets=([0, 1], [2, 3]))))(
            kind.array([1.0, 3, 7])
        )
    assert [(str(each.dtype), each.tolist()) for each in results] == [
        ("int32", 1),
        ("int32", 9),
        ("float32", 3),
        ("int32", [0, 1, 0, 1, 0, 1]),
    ]
    assert slopes.tolist() == [-1, -1, 2]


def test_subnormals_survive_although_xla_flushes_its_own(kind):
    x = np.full(4, 1e-42, np.float32)
    assert_same_bits(np.asarray(jax.jit(warpfold.sum)(kind.array(x))), tree_sum(x))


def test_options_that_python_calls_equal_are_told_apart(kind):
    x = kind.array(np.ones(0))
    warpfold.sum(x, empty=0.0), warpfold.sum(x, empty=-0.0)  # A float is compiled when it comes again.
    for function in (
        lambda empty: warpfold.sum(x, empty=empty),
        lambda empty: jax.jit(lambda x: warpfold.sum(x, empty=empty))(x),
    ):
        assert [np.signbit(function(empty)) for empty in (0.0, -0.0, 0)] == [False, True, False]


def test_groups_pass_into_a_compiled_function(kind):
    mean = jax.jit(lambda x, groups: warpfold.mean(x, by=groups))
    assert mean(kind.array([1.0, 5.0, 2.0]), warpfold.group(kind.array([1, 0, 1]))).tolist() == [5, 1.5]


@pytest.mark.parametrize("case", SIZED_BY_DATA, ids=str)
def test_a_size_may_depend_only_on_values_that_are_known(kind, case):
    with pytest.raises(TypeError, match=r"depends on the values of \w+, but JAX needs a fixed size; \w+"):
        jax.jit(case)(named(case.converted(kind)))
    function, variables = case.on(kind)
    assert_all_same(jax.jit(function)(*variables), case(case.arrays))
    if variables:
        # check_grads passes NumPy arrays for its finite differences, so move them to the operands' device.
        check_grads(lambda *values: function(*jax.device_put(values, variables[0].device)), variables, 1)


def test_symbolic_shapes_can_be_exported(kind):
    (rows,) = jax.export.symbolic_shape("rows")
    function = jax.jit(
        jax.grad(lambda x: warpfold.mean(warpfold.cumulative_sum(x, axis=0, include_initial=True)))
    )
    allowed = [jax.export.DisabledSafetyCheck.custom_call("warpfold")]
    x = kind.array(np.ones((7, 2)))
    platform = "cpu" if kind.name == "jax-cpu" else "cuda"
    exported = jax.export.export(function, platforms=[platform], disabled_checks=allowed)(
        jax.ShapeDtypeStruct((rows, 2), x.dtype)
    )
    assert_all_same([exported.call(x)], [function(x)])


def test_two_exports_may_give_their_dimensions_the_same_name():
    allowed = [jax.export.DisabledSafetyCheck.custom_call("warpfold")]
    for _ in range(2):
        function = jax.jit(jax.grad(lambda x: warpfold.mean(warpfold.cumulative_sum(x))))
        shape = jax.export.symbolic_shape("n")
        exported = jax.export.export(function, disabled_checks=allowed)(
            jax.ShapeDtypeStruct(shape, "float32")
        )
        assert exported.call(np.ones(4, "float32")).tolist() == [1, 0.75, 0.5, 0.25]


def mesh_of(kind, axis_type):
    devices = jax.devices(kind.array(0).device.platform)
    return jax.make_mesh(
        (len(devices),), ("parts",), (getattr(jax.sharding.AxisType, axis_type),), devices=devices
    )


@pytest.mark.parametrize("axis_type", ["Auto", "Explicit"])
def test_a_sharded_array_has_the_bits_of_the_whole(kind, axis_type):
    mesh = mesh_of(kind, axis_type)
    values = random_values(1, (mesh.size * 50, 3), np.float32)
    with jax.set_mesh(mesh):
        x = jax.device_put(values, P("parts"))
        results = warpfold.sum(x), jax.jit(warpfold.sum)(x), warpfold.sum(x, where=[True] * 3)
        slopes = jax.grad(warpfold.var)(x)
    assert_all_same(results, [tree_sum(values)] * 3)
    assert_all_same([slopes], [jax.grad(warpfold.var)(values)])


@pytest.mark.parametrize("axis_type", ["Auto", "Explicit"])
def test_shard_map_runs_on_each_shard(kind, axis_type):
    mesh = mesh_of(kind, axis_type)
    random = np.random.default_rng(2)
    rows, weight = random.normal(size=(mesh.size * 2, 5)), random.normal(size=5)

    def of_rows(rows, weight):
        return warpfold.mean(warpfold.rms_norm(rows, weight), axis=1, weights=weight, where=[True] * 5)

    mapped = jax.shard_map(of_rows, mesh=mesh, in_specs=(P("parts"), P()), out_specs=P("parts"))
    wanted = of_rows(rows, weight), *jax.grad(lambda *each: of_rows(*each).sum(), (0, 1))(rows, weight)
    with jax.set_mesh(mesh):
        sharded = jax.device_put(rows, P("parts")), jax.device_put(weight, P())
        results = mapped(*sharded), jax.jit(mapped)(*sharded)
        of_each_row, of_weight = jax.jit(jax.grad(lambda *each: mapped(*each).sum(), (0, 1)))(*sharded)
    assert_all_same((*results, of_each_row), (wanted[0], wanted[0], wanted[1]))
    np.testing.assert_allclose(of_weight, wanted[2])  # JAX adds the shards' gradients.


def test_bad_arguments_raise_while_tracing(kind):
    x = kind.array([1.0, 2.0])
    with pytest.raises(np.exceptions.AxisError, match="axis 1 is out of range"):
        jax.jit(lambda x: warpfold.sum(x, axis=1))(x)
    with pytest.raises(TypeError, match="where is float64; use bool"):
        jax.grad(lambda x: warpfold.sum(x, where=x))(x)
    with pytest.raises(
        TypeError, match=r"x is being traced, which a call with out= cannot record; leave out= out"
    ):
        jax.jit(lambda x: warpfold.sum(x, out=np.zeros(())))(x)
    with pytest.raises(
        TypeError, match=r"x is being traced, which an ExactSum cannot record; use exact=True"
    ):
        jax.jit(warpfold.ExactSum("float64").add)(x)


def test_an_error_leaves_a_compiled_function():
    kind = kind_named("jax-cpu")
    compiled = jax.jit(lambda x, offsets: warpfold.sum(x, offsets=offsets))
    with pytest.raises((RuntimeError, ValueError), match=r"offsets\[1\] is 2; offsets must"):
        compiled(kind.array([1.0, 2.0, 3.0]), kind.array([0, 2])).block_until_ready()
    assert compiled(kind.array([1.0, 2.0, 3.0]), kind.array([0, 3])).tolist() == [6]


def test_a_python_number_can_be_the_variable(kind):
    x = kind.array([1.0, 2.0])
    assert jax.grad(lambda a: warpfold.linear_recurrence(a, x, initial=a)[0])(0.5) == 1
    assert jax.jvp(warpfold.sum_of_squares, (2.0,), (1.0,))[1] == 4
    assert jax.linear_transpose(warpfold.sum, x)(1.0)[0].tolist() == [1, 1]


def test_strict_promotion_does_not_reach_our_rules(kind):
    x, kept = kind.array([[1.0, np.nan, 3.0]]), kind.array([True, True, False])
    with jax.numpy_rank_promotion("raise"), jax.numpy_dtype_promotion("strict"):
        assert jax.grad(lambda x: warpfold.mean(x, where=kept, skip_nan=True))(x).tolist() == [[1, 0, 0]]


def test_integers_that_would_be_cut_are_refused(kind):
    with jax.enable_x64(False), pytest.raises(ValueError, match="cut to 32 bits; set jax_enable_x64"):
        jax.jit(lambda x: warpfold.cumulative_sum(x, keys=[2**32, 0]))(kind.array([1.0, 2.0]))
