"""Gradients in PyTorch: against finite differences, and against PyTorch's own where those do not hold."""

import weakref
from math import inf, nan

import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from reference import assert_same_bits, random_values, tree_sum
from sample_calls import DIFFERENTIABLE, SIZED_BY_DATA, examples_of

torch = require("torch")
torch_repeats = require("warpfold._operators.torch_repeats")
torch_tape = require("warpfold._operators.torch_tape")

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def kind(request):
    return kind_named(request.param)


def variable(kind, values, dtype=np.float64):
    return kind.array(np.array(values, dtype)).requires_grad_()


def gradient(function, x, cotangent=None):
    result = function(x)
    return torch.autograd.grad(result, x, torch.ones_like(result) if cotangent is None else cotangent)[0]


@pytest.mark.parametrize("case", DIFFERENTIABLE + [each for each in SIZED_BY_DATA if each.variables], ids=str)
def test_derivatives_match_finite_differences(kind, case):
    function, variables = case.on(kind)
    variables = [each.requires_grad_() for each in variables]
    assert torch.autograd.gradcheck(function, variables, check_forward_ad=case.has_forward_mode)
    if case.has_second_derivative:
        assert torch.autograd.gradgradcheck(function, variables, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("case", [each for each in DIFFERENTIABLE if not each.has_second_derivative], ids=str)
def test_a_derivative_that_is_lacking_raises(kind, case):
    function, variables = case.on(kind)
    x = variables[0].requires_grad_()
    (first,) = torch.autograd.grad(function(*variables)[0].square().sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match=f"warpfold.{case.name} has no second derivative; "):
        first.square().sum().backward()
    if not case.has_forward_mode:
        with pytest.raises(
            NotImplementedError, match=f"warpfold.{case.name} has no forward-mode derivative; "
        ):
            torch.func.jvp(function, tuple(variables), tuple(variables))


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=str)
def test_a_call_that_is_repeated_has_the_gradients_of_its_own_values(kind, case):
    def gradients(example):
        arrays = {key: kind.array(examples_of(key, array)[example]) for key, array in case.arrays.items()}
        variables = [arrays[key].requires_grad_() for key in case.variables]
        results = case(arrays)
        return torch.autograd.grad(results, variables, [each.detach() for each in results])

    repeated = [gradients(example) for example in (0, 1, 2)][-1]  # Worked out, recorded, and then replayed.
    torch_repeats.known.clear()
    torch.testing.assert_close(repeated, gradients(2), rtol=0, atol=0, equal_nan=True)


def test_a_repeated_call_may_take_one_tensor_twice(kind):
    x, y = variable(kind, [1, 2]), variable(kind, [5, 7])
    for _ in range(2):
        assert gradient(lambda x: warpfold.dot(x, x), x).tolist() == [2, 4]
    assert gradient(lambda x: warpfold.dot(x, y), x).tolist() == [5, 7]


def test_a_tape_frees_each_temporary_after_its_last_use():
    made, most_alive = [], []

    def doubled(x):
        most_alive.append(sum(each() is not None for each in made))
        result = x + x
        made.append(weakref.ref(result))
        return result

    def times_32(tensors):
        (x,) = tensors
        for _ in range(5):
            x = torch_tape.run_on_tape(doubled, x)
        return [x]

    tape = torch_tape.Tape(times_32, [torch.ones(1)])
    assert tape.replay([torch.full((1,), 3.0)])[0].item() == 96
    assert most_alive == [0, 1, 1, 1, 1] * 2


@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_transforms_nest(kind, outer, inner):
    def hessian(function):
        return getattr(torch.func, outer)(getattr(torch.func, inner)(function))(x)

    x = kind.array([0.5, -1.0, 2.0])
    ours = hessian(lambda x: warpfold.logsumexp(warpfold.cumulative_prod(x)) * warpfold.std(x, correction=1))
    torch.testing.assert_close(ours, hessian(lambda x: x.cumprod(0).logsumexp(0) * x.std()))


AWKWARD_ROWS = [
    [1, 3, 3, 2, 1], [2, 0, 3, 4, 5], [0, 2, 0, 3, 4], [0, 0, 0, 0, 0], [7, 7, 7, 7, 7],
    [-inf, 1, -inf, 2, 0],
]  # fmt: skip


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("max", "amax"),
        ("min", "amin"),
        ("prod", "prod"),
        ("cumulative_prod", "cumprod"),
        ("cumulative_max", "cummax"),
        ("cumulative_min", "cummin"),
        ("norm", "norm"),
        ("std", "std"),
        ("logsumexp", "logsumexp"),
    ],
)
def test_ties_and_zeros_follow_pytorch(kind, ours, theirs):
    rows = AWKWARD_ROWS[:-1] if ours in ("prod", "cumulative_prod", "norm", "std") else AWKWARD_ROWS
    x = variable(kind, [*rows, [1, nan, 3, 4, 2]] if ours.endswith(("max", "min")) else rows)
    keywords = {"correction": 1} if ours == "std" else {}

    def reference(x):
        result = getattr(x, theirs)(dim=1)
        return result.values if theirs in ("cummax", "cummin") else result

    got = gradient(lambda x: getattr(warpfold, ours)(x, axis=1, **keywords), x)
    torch.testing.assert_close(got, gradient(reference, x), equal_nan=True)


REDUCTIONS = ["sum", "mean", "sum_of_squares", "norm", "var", "std", "logsumexp", "prod", "min", "max"]


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize(
    "keywords",
    [
        {"where": [True, False, True, True, False]},
        {"by": [0, -1, 0, 0, 1], "group_count": 1},
        {"offsets": ([0, 2], [1, 4])},
    ],
    ids=["where", "by", "windows"],
)
def test_a_value_that_is_left_out_has_no_gradient_and_spoils_none(kind, name, keywords):
    def function(x):
        return getattr(warpfold, name)(x, **keywords)

    clean = gradient(function, variable(kind, [1, 9, 2, 4, 9]))
    assert clean[[1, 4]].tolist() == [0, 0]
    assert torch.equal(gradient(function, variable(kind, [1, nan, 2, 4, inf])), clean)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_windows_have_the_gradients_of_their_slices(kind, name):
    random = np.random.default_rng(3)
    begins = random.integers(0, 44, 30)
    ends = np.minimum(begins + random.integers(1, 40, 30), 45)
    x = variable(kind, random.integers(-3, 12, (45, 2)) / 4)  # With ties and zeros.
    cotangent, function = kind.array(random.normal(size=(30, 2))), getattr(warpfold, name)

    def of_slices(x):
        return torch.stack([function(x[begin:end], axis=0) for begin, end in zip(begins, ends, strict=True)])

    got = gradient(lambda x: function(x, offsets=(begins, ends)), x, cotangent)
    torch.testing.assert_close(got, gradient(of_slices, x, cotangent))


def test_a_nan_gradient_stays_in_its_window_or_segment(kind):
    x = variable(kind, [1, 2, 3, 4])
    windows = gradient(lambda x: warpfold.sum(x, offsets=([0, 1], [2, 4])), x, kind.array([nan, 1]))
    np.testing.assert_array_equal(kind.numpy(windows), [nan, nan, 1, 1])
    runs = gradient(lambda x: warpfold.cumulative_prod(x, keys=[0, 0, 1, 1]), x, kind.array([1, 1, nan, 1]))
    np.testing.assert_array_equal(kind.numpy(runs)[:2], [3, 1])


def test_the_sums_of_a_backward_pass_are_the_tree(kind):
    rows, cotangents = random_values(1, (1000, 3), np.float32), random_values(2, (1000,), np.float32)
    weights = variable(kind, [1, 2, 3], np.float32)
    got = gradient(lambda w: warpfold.dot(kind.array(rows), w, axis=1), weights, kind.array(cotangents))
    assert_same_bits(kind.numpy(got), tree_sum(rows * cotangents[:, None], [0]))


def test_exact_reaches_the_backward_pass(kind):
    x, weight = kind.array(np.array([1e30, 1, -1e30], np.float32)), variable(kind, 1, np.float32)
    assert gradient(lambda w: warpfold.sum(x, weights=w, exact=True), weight) == 1
    assert gradient(lambda w: warpfold.sum(x, weights=w), weight) == 0


@pytest.mark.parametrize("name", REDUCTIONS)
def test_a_rows_gradient_does_not_depend_on_its_batch_or_layout(kind, name):
    def function(x):
        return getattr(warpfold, name)(x, axis=-1)

    values = 1 + random_values(4, (9, 300), np.float32) % 0.01
    alone = gradient(function, variable(kind, values[4], np.float32))
    by_columns = variable(kind, np.ascontiguousarray(values.T), np.float32).T
    assert torch.equal(gradient(function, by_columns)[4], alone)


@pytest.mark.parametrize("name", ["norm", "std", "logsumexp", "prod", "mean", "max"])
def test_a_16_bit_gradient_is_that_of_float32_rounded_once(kind, name):
    narrow = kind.array(np.random.default_rng(1).uniform(0.9, 1.1, 300)).bfloat16().requires_grad_()
    wide = narrow.detach().float().requires_grad_()
    function = getattr(warpfold, name)
    assert torch.equal(gradient(function, narrow), gradient(function, wide).bfloat16())


def test_a_gradient_has_the_type_of_its_argument(kind):
    x, y = variable(kind, [1, 2], np.float16), variable(kind, [3, 4], np.float32)
    warpfold.dot(x, y, dtype="float64").backward()
    assert (x.grad.dtype, x.grad.tolist(), y.grad.dtype, y.grad.tolist()) == (
        x.dtype,
        [3, 4],
        y.dtype,
        [1, 2],
    )


@pytest.mark.parametrize("name", ["sum", "mean", "cumulative_sum"])
def test_a_linear_call_saves_neither_its_argument_nor_its_result(kind, name):
    leaf = variable(kind, [1, 2])
    x = leaf * 1
    result = getattr(warpfold, name)(x)
    x.zero_()
    result.mul_(2).sum().backward()
    assert torch.equal(leaf.grad, 2 * gradient(getattr(warpfold, name), leaf))


def test_a_saved_argument_may_not_change(kind):
    x = variable(kind, [1, 2]) * 1
    result = warpfold.var(x)
    x.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        result.backward()


def test_lists_and_numpy_arrays_go_with_a_variable(kind):
    x = variable(kind, [1, 2, 3], np.float32)
    result = warpfold.sum(x, by=np.array([1, 0, 1]), weights=[2, 3, 4], where=[True, True, False])
    assert (result.dtype, result.tolist()) == (torch.float64, [6, 2])
    assert gradient(lambda x: warpfold.dot([2.0, 3.0, 4.0], x), x).tolist() == [2, 3, 4]


def test_empty_arrays_have_empty_gradients(kind):
    x = variable(kind, np.ones((0, 3)))
    for name in REDUCTIONS:
        for keywords in ({"axis": 0}, {"axis": 1}, {"offsets": [0, 0]}, {"offsets": ([0], [0])}, {"by": []}):
            result = getattr(warpfold, name)(x, empty=0, **keywords)
            assert torch.autograd.grad(result.sum(), x)[0].shape == (0, 3)


def test_an_index_has_no_gradient(kind):
    x = variable(kind, [1, 3, 2])
    assert not warpfold.argmax(x).requires_grad
    value, tangent = torch.func.jvp(lambda x: x[warpfold.argmax(x)], (x,), (2 * x,))
    assert (value, tangent) == (3, 6)


def test_gradients_can_be_batched(kind):
    x = kind.array([1.0, 2.0, 4.0])
    got = torch.autograd.functional.jacobian(
        lambda x: warpfold.var(x * x.flip(0), keepdims=True), x, vectorize=True
    )
    torch.testing.assert_close(got[0], torch.func.grad(lambda x: (x * x.flip(0)).var(correction=0))(x))


def test_gradients_without_dense_memory_are_accepted(kind):
    def penalty(function):
        x = variable(kind, [1, 2, 4])
        (first,) = torch.autograd.grad(function(x * x, 0).abs().sum(), x, create_graph=True)
        return torch.autograd.grad(first.square().sum(), x)[0]

    def running_sum(x, axis):
        return warpfold.cumulative_sum(x, axis=axis)

    assert torch.equal(penalty(running_sum), penalty(torch.cumsum))
    row = kind.array([1])
    got = gradient(
        lambda x: torch.embedding(running_sum(x, 0), row, sparse=True), variable(kind, [[1], [2], [3]])
    )
    assert got.tolist() == [[1], [1], [0]]


def test_an_exclusive_product_ignores_its_last_value(kind):
    got = gradient(lambda x: warpfold.cumulative_prod(x, exclusive=True), variable(kind, [2, 3, inf]))
    assert got.tolist() == [4, 2, 0]


def test_an_option_that_requires_grad_is_refused(kind):
    with pytest.raises(TypeError, match=r"eps requires grad.*pass eps.item"):
        warpfold.rms_norm(kind.array([1.0, 2.0]), eps=variable(kind, 0.5))
