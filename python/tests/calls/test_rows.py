"""softmax, the norms and cross_entropy, on every kind of array. tests/rows has their bits on every shape."""

import math
import sys

import ml_dtypes
import numpy as np
import pytest
import warpfold
from kinds import kind_named, require
from reference import FLOATS, assert_same_bits

NAMES = ("softmax", "log_softmax", "rms_norm", "layer_norm", "cross_entropy")
EPS = 1e-5


def operands_of(name, shape, dtype, offset=0.0, seed=0):
    """The forward call's arrays, and a gradient of its result."""
    generator = np.random.default_rng(seed)
    x, gradient = (generator.normal(mean, 3, shape).astype(dtype) for mean in (offset, 0))
    if name == "cross_entropy":
        targets = generator.integers(shape[-1], size=shape[:-1])
        targets.flat[0] = -100
        return [x, targets], gradient[..., 0].copy()
    count = {"rms_norm": 1, "layer_norm": 2}.get(name, 0)
    return [x, *generator.normal(1, 1, (count, shape[-1])).astype(dtype)], gradient


def in_warpfold(name, operands, gradient):
    """The result, and the gradient of each float operand."""
    forward, backward = getattr(warpfold, name), getattr(warpfold, f"{name}_backward")
    if name.endswith("norm"):
        return [forward(*operands, eps=EPS), *backward(gradient, *operands, eps=EPS)]
    result = forward(*operands)
    return [result, backward(gradient, result) if name.endswith("softmax") else backward(gradient, *operands)]


def in_pytorch(name, operands, gradient):
    torch = require("torch")
    x, *others = leaves = [each.detach().requires_grad_(each.is_floating_point()) for each in operands]
    function = getattr(torch.nn.functional, name)
    if name.endswith("norm"):
        result = function(x, x.shape[-1:], *others, eps=EPS)
    else:
        result = function(x, -1) if name.endswith("softmax") else function(x, *others, reduction="none")
    return [result.detach(), *torch.autograd.grad(result, [x for x in leaves if x.requires_grad], gradient)]


def widened(tensors):
    return [each.double() if each.is_floating_point() else each for each in tensors]


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def torch_kind(request):
    return kind_named(request.param)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_every_kind_gives_its_own_arrays_with_the_same_bits(kind, name, dtype):
    if kind.name == "cupy-cuda" and dtype == ml_dtypes.bfloat16:
        pytest.skip("CuPy may lack bfloat16")
    operands, gradient = operands_of(name, (2, 3, 301), dtype)
    expected = in_warpfold(name, operands, gradient)
    results = in_warpfold(name, [kind.array(each) for each in operands], kind.array(gradient))
    for result, bits in zip(results, expected, strict=True):
        assert kind.owns(result)
        assert_same_bits(kind.numpy(result), bits)
    is_widened = name == "cross_entropy" and dtype.itemsize == 2
    assert [each.dtype for each in expected] == [np.float32 if is_widened else dtype] + [dtype] * (
        len(expected) - 1
    )


@pytest.mark.parametrize("name", NAMES)
def test_gradients_agree_with_autograd(torch_kind, name):
    torch = require("torch")
    for shape in ((5, 1), (7, 33), (3, 5000)):
        operands, gradient = operands_of(name, shape, np.float64)
        arguments = name, [torch_kind.array(each) for each in operands], torch_kind.array(gradient)
        torch.testing.assert_close(in_warpfold(*arguments), in_pytorch(*arguments), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("dtype", FLOATS[:3], ids=str)
@pytest.mark.parametrize("name", NAMES)
def test_the_error_is_at_most_twice_pytorchs(torch_kind, name, dtype):
    """By the greatest error and by the root mean square, over enough rows that neither is luck."""
    cases = [((2000, 2), 0), ((1000, 64), 0), ((300, 1025), 0), ((100, 50_257), 0), ((300, 768), 100)]
    for shape, offset in cases + [((300, 768), 1e4)] * (dtype == np.float32):
        operands, gradient = operands_of(name, shape, dtype, offset)
        tensors, gradient = [torch_kind.array(each) for each in operands], torch_kind.array(gradient)
        truths = in_pytorch(name, widened(tensors), gradient.double())
        results = zip(in_warpfold(name, tensors, gradient), in_pytorch(name, tensors, gradient), strict=True)
        for index, (pair, truth) in enumerate(zip(results, truths, strict=True)):
            ours, theirs = ((each - truth).flatten() for each in pair)
            # A few values may all round well by chance.
            luck = 0 if truth.numel() > 64 else float(ml_dtypes.finfo(dtype).eps)
            for order in (2, math.inf):
                allowed = 2 * theirs.norm(order) + 4 * luck * truth.flatten().norm(order)
                assert ours.norm(order) <= allowed, (shape, offset, index, order)


@pytest.mark.parametrize("name", NAMES)
def test_nan_and_infinities_are_where_pytorch_has_them(torch_kind, name):
    torch = require("torch")
    operands, gradient = operands_of(name, (6, 5), np.float32)
    x = operands[0]
    x[1, 2], x[2, 2], x[3, 2], x[4] = np.nan, np.inf, -np.inf, -np.inf
    tensors, slope = [torch_kind.array(each) for each in operands], torch_kind.array(gradient)
    # PyTorch's own devices disagree on rms_norm of a row with an infinity. Ours all follow its CPU.
    expected = in_pytorch(name, [each.cpu() for each in tensors], slope.cpu())[0]
    torch.testing.assert_close(in_warpfold(name, tensors, slope)[0].cpu(), expected, equal_nan=True)


def test_a_decoding_step_equals_its_row_of_a_causal_prefill(kind):
    scores = np.random.default_rng(1).normal(size=(2, 70, 70)).astype(np.float32)
    causal = kind.array(np.tri(70, dtype=bool))
    prefill = kind.numpy(warpfold.softmax(kind.array(scores), where=causal))
    for step in (0, 16, 68):
        alone = warpfold.softmax(kind.array(scores[:, step, : step + 1]))
        assert_same_bits(kind.numpy(alone), prefill[:, step, : step + 1])
        assert not prefill[:, step, step + 1 :].any()


def test_axis_where_and_dtype():
    (x,), gradient = operands_of("softmax", (4, 6), np.float16)
    where = np.array([[True], [False], [True], [True]])
    y = warpfold.log_softmax(x, 0, where, "float32")
    assert_same_bits(y, warpfold.log_softmax(x.T.astype(np.float32), where=where.T).T)
    assert (y[1] == -np.inf).all()
    grad_x = warpfold.log_softmax_backward(gradient, y, axis=0, where=where, dtype="float16")
    assert grad_x.dtype == np.float16
    assert not grad_x[1].any()


def test_a_gradient_has_its_parameters_type_and_is_none_where_that_is():
    (x, weight, bias), gradient = operands_of("layer_norm", (4, 6), ml_dtypes.bfloat16)
    weight, bias = weight.astype(np.float32), bias.astype(np.float16)
    assert warpfold.layer_norm(x, weight, bias).dtype == x.dtype
    gradients = warpfold.layer_norm_backward(gradient, x, weight, bias)
    assert [each.dtype for each in gradients] == [x.dtype, np.float32, np.float16]
    assert warpfold.layer_norm_backward(gradient, x, None, bias)[1] is None
    assert warpfold.layer_norm_backward(gradient, x, weight)[2] is None
    assert warpfold.rms_norm_backward(gradient, x)[1] is None


def test_pythons_numbers_do_not_widen_the_arithmetic(kind):
    (x, targets), _ = operands_of("cross_entropy", (50, 3), np.float32)
    expected = warpfold.cross_entropy_backward(np.float32(0.1), x, targets)
    got = warpfold.cross_entropy_backward(0.1, kind.array(x), targets.tolist())
    assert_same_bits(kind.numpy(got), expected)
    got = warpfold.rms_norm(kind.array(x), [0.1, 2, 3])
    assert_same_bits(kind.numpy(got), warpfold.rms_norm(x, np.float32([0.1, 2, 3])))


def test_one_row_of_logits_gives_a_scalar():
    assert warpfold.cross_entropy(np.zeros(4, np.float32), 2) == np.log(np.float32(4))
    assert warpfold.cross_entropy([0.0, 0.0], 1, ignore_index=1) == 0


def test_out_is_returned_and_may_be_the_input(kind):
    if not kind.is_writable:
        pytest.skip("its arrays cannot be written")
    (x, weight), gradient = operands_of("rms_norm", (4, 600), np.float32)
    place = kind.array(x)
    assert warpfold.softmax(place, out=place) is place
    assert_same_bits(kind.numpy(place), warpfold.softmax(x))

    place, wide = kind.array(gradient), kind.array(np.zeros(600))
    grad_x, grad_weight = warpfold.rms_norm_backward(
        place, kind.array(x), kind.array(weight), out=(place, None)
    )
    assert grad_x is place
    for got, expected in zip(
        (grad_x, grad_weight), warpfold.rms_norm_backward(gradient, x, weight), strict=True
    ):
        assert_same_bits(kind.numpy(got), expected)
    assert warpfold.rms_norm_backward(place, kind.array(x), kind.array(weight), out=(None, wide))[1] is wide


def test_a_plan_writes_nothing(kind):
    (x, weight, bias), gradient = operands_of("layer_norm", (4, 600), np.float32)
    x, weight, bias, gradient = map(kind.array, (x, weight, bias, gradient))
    assert "600" in warpfold.plan(warpfold.softmax, x)
    assert warpfold.plan(warpfold.layer_norm_backward, gradient, x, weight, bias)
    out = np.zeros(3)
    warpfold.plan(warpfold.softmax, np.ones(3), out=out)
    assert not out.any()


@pytest.mark.parametrize("name", NAMES)
def test_a_graph_replays_on_new_values_and_a_stream_may_be_named(name):
    kind, torch = kind_named("torch-cuda"), require("torch")
    operands, gradient = operands_of(name, (300, 1000), np.float32)
    tensors, grad = [kind.array(each) for each in operands], kind.array(gradient)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = in_warpfold(name, tensors, grad)
    operands[0] = operands[0][::-1].copy()
    tensors[0].copy_(kind.array(operands[0]))
    graph.replay()
    for result, expected in zip(results, in_warpfold(name, operands, gradient), strict=True):
        assert_same_bits(kind.numpy(result), expected)

    stream = torch.cuda.Stream()
    result = getattr(warpfold, name)(*tensors, stream=stream)
    stream.synchronize()
    assert_same_bits(kind.numpy(result), getattr(warpfold, name)(*operands))


X = np.ones((3, 4), np.float32)
TARGETS = np.zeros(3, np.int64)


@pytest.mark.parametrize(
    ("call", "exception", "message"),
    [
        (lambda: warpfold.softmax([1, 2]), TypeError, "x is int64.*convert it"),
        (lambda: warpfold.layer_norm(X > 0), TypeError, "x is bool"),
        (lambda: warpfold.cross_entropy(TARGETS, 0), TypeError, "logits is int64"),
        (lambda: warpfold.softmax(X, dtype="float16"), TypeError, "dtype is float16.*wider"),
        (lambda: warpfold.softmax(X, dtype="int32"), TypeError, "dtype is int32.*float type"),
        (lambda: warpfold.softmax(X, axis=2), np.exceptions.AxisError, "axis 2"),
        (lambda: warpfold.softmax(X, axis=None), TypeError, "axis is None"),
        (lambda: warpfold.softmax(1.0), np.exceptions.AxisError, "x has none"),
        (lambda: warpfold.cross_entropy(1.0, 0), np.exceptions.AxisError, "logits has none"),
        (lambda: warpfold.softmax(X, where=X), TypeError, "where is float32"),
        (lambda: warpfold.rms_norm(X, X[:, 0]), ValueError, r"weight has shape \(3\).*\(4\)"),
        (lambda: warpfold.layer_norm_backward(X, X, None, X[:, 0]), ValueError, r"^bias has shape \(3\)"),
        (lambda: warpfold.rms_norm(X, eps=-1e-9), ValueError, "eps is -1e-09"),
        (lambda: warpfold.layer_norm(X, eps=math.nan), ValueError, "eps is nan"),
        (lambda: warpfold.layer_norm(X, eps=None), TypeError, "eps is None"),
        (lambda: warpfold.cross_entropy(X, X[:, 0]), TypeError, "targets is float32.*integers"),
        (lambda: warpfold.cross_entropy(X, [0, 1]), ValueError, r"targets has shape \(2\)"),
        (lambda: warpfold.cross_entropy(X, [0, 4, 0]), ValueError, "target of row 1 is 4"),
        (lambda: warpfold.cross_entropy(X, TARGETS, 1.5), TypeError, "ignore_index is 1.5"),
        (lambda: warpfold.cross_entropy(X, TARGETS, 2**64), ValueError, "ignore_index is"),
        (lambda: warpfold.softmax(X[:2], out=X[1:]), ValueError, "out overlaps x in part"),
        (
            lambda: warpfold.softmax_backward(X[:2], X[:2], out=X[1:]),
            ValueError,
            "out overlaps output in part",
        ),
        (lambda: warpfold.softmax_backward(X[0], X), ValueError, "grad_output has shape"),
        (lambda: warpfold.rms_norm_backward(X, X, out=X), TypeError, "make out a tuple of 2"),
        (lambda: warpfold.rms_norm_backward(X, X, out=(None, X[0])), ValueError, "weight is None"),
    ],
)
def test_bad_input_is_named(call, exception, message):
    with pytest.raises(exception, match=message):
        call()
    assert (X == 1).all()


def test_the_benchmark_runs_and_notices_a_wrong_answer(bench, monkeypatch, capsys):
    torch = require("torch")
    cases, threads = bench("row_cases"), torch.get_num_threads()
    assert (
        cases.draw_cases(1, 50, 2**20)[:9] == cases.draw_cases(1, 9, 2**20) != cases.draw_cases(2, 9, 2**20)
    )
    step = cases.STEPS_OF["layer_norm"](cases.RowCase("test", "layer_norm", "float32", 9, 65), "cpu", False)[
        "both"
    ]
    for index in range(4):
        results = step.ours()
        assert step.is_right(results)
        results[index].view(-1)[-1] += 0.01
        assert not step.is_right(results)

    monkeypatch.setattr(sys, "argv", ["rows.py", "cpu", "--mebibytes=0.1", "--count=4", "--skip-compiled"])
    try:
        assert bench("rows").main() == 0
    finally:
        warpfold.set_thread_count(0)
        torch.set_num_threads(threads)
    assert "One thread, float32, with backward: mean" in capsys.readouterr().out


@pytest.mark.parametrize("weight", [[1.0, None], ["1.5", "2"], [np.ones(1), np.ones(1)]])
def test_a_list_of_weights_must_hold_numbers(weight):
    with pytest.raises(TypeError, match="weight"):
        warpfold.rms_norm(np.ones((3, 2), np.float32), weight)
