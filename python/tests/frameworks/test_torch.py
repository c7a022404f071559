"""What is particular to PyTorch."""

import io

import numpy as np
import pytest
import warpfold
from kinds import interrupted, jit_trace, kind_named, require
from reference import FLOATS, assert_same_bits, random_values, tree_sum

torch = require("torch")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda x: warpfold.sum(x, out=torch.ones(())),
            "x requires grad, .* leave out= out, or pass x.detach",
        ),
        (lambda x: warpfold.cumulative_sum(torch.ones(3), out=x), "out requires grad, .* leave out= out"),
        (lambda x: warpfold.minmax(torch.ones(1, 3), axis=0, out=(torch.ones(3), x)), "out requires grad"),
        (
            lambda x: warpfold.ExactSum("float32").add(x),
            "x requires grad, .* use exact=True, or pass x.detach",
        ),
    ],
)
def test_a_call_that_records_no_gradient_is_refused_unless_grad_is_off(call, message):
    x = torch.nn.Parameter(torch.ones(3))
    with pytest.raises(TypeError, match=message):
        call(x)
    with torch.no_grad():
        call(x)


def test_a_stream_is_refused_under_grad():
    with pytest.raises(TypeError, match=r"x requires grad, .* leave stream= out"):
        warpfold.sum(torch.ones(3, requires_grad=True), stream=object())


@pytest.mark.parametrize(
    ("keywords", "error", "message"),
    [
        ({"axis": 1}, np.exceptions.AxisError, "axis 1 is out of range"),
        ({"axis": 0.5}, TypeError, "axis is 0.5; use an integer"),
        ({"keepdims": "yes"}, TypeError, "keepdims is 'yes'; use True or False"),
        ({"where": [1, 2]}, TypeError, "where is int64; use bool"),
        ({"offsets": [0, 2]}, ValueError, r"offsets\[1\] is 2"),
        ({"by": [0, 0, 0], "offsets": [0, 3]}, ValueError, "by and offsets both divide"),
        ({"dtype": "int8"}, TypeError, "dtype is int8"),
    ],
)
@pytest.mark.parametrize("requires_grad", [False, True])
def test_an_operator_refuses_what_a_direct_call_does(keywords, error, message, requires_grad):
    with pytest.raises(error, match=message):
        warpfold.sum(torch.ones(3, requires_grad=requires_grad), **keywords)


def test_a_tensor_with_no_axes_takes_an_axis():
    x = torch.tensor(2.0)
    results = (
        warpfold.mean(x, axis=-1, keepdims=True),
        warpfold.cumulative_sum(x, axis=0),
        warpfold.softmax(x),
    )
    assert [result.tolist() for result in results] == [2, 2, 1]
    assert warpfold.sum(x, dtype=np.float64) == warpfold.sum(x, axis=0, dtype=np.float64) == 2
    with pytest.raises(np.exceptions.AxisError):
        warpfold.sum(x, axis=1)


def test_autograd_notices_a_write_to_out():
    weight, x = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * x).sum()
    warpfold.cumulative_sum(x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    "call",
    [
        lambda out: warpfold.cumulative_sum(torch.ones(4), out=out),
        lambda out: warpfold.cumulative_sum(torch.ones(3, dtype=torch.float64), out=out),
        lambda out: warpfold.minmax(torch.ones(2, 3), axis=0, out=(out, out)),
        lambda out: warpfold.select(torch.ones(3), torch.ones(3), out=out),
    ],
)
def test_a_refused_call_leaves_the_version_of_out_alone(call):
    weight, x = torch.ones(3, requires_grad=True), torch.full([3], 2.0)
    loss = (weight * x).sum()
    with pytest.raises((TypeError, ValueError)):
        call(x)
    warpfold.plan(warpfold.cumulative_sum, x, out=x)
    loss.backward()
    assert weight.grad.tolist() == [2, 2, 2]


def test_autograd_notices_a_write_that_was_interrupted():
    weight, out = torch.ones((), requires_grad=True), torch.zeros(())
    loss, x = weight * out, torch.ones(2**16).expand(2**12, -1)
    warpfold.sum(x[0])  # Imports all that a call needs.
    with interrupted():
        warpfold.sum(x, exact=True, out=out)
    assert out == x.numel()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["jit.trace", "make_fx", "make_fx before dispatch"])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: warpfold.cumulative_sum([1.0, 2.0], out=x),
        lambda x: warpfold.ExactSum("float64").add(x),
    ],
)
def test_a_call_that_a_trace_would_miss_is_refused(tracer, call):
    x = torch.ones(2, dtype=torch.float64)
    with pytest.raises(TypeError, match=r"is being traced.*custom operator"):
        if tracer == "jit.trace":
            jit_trace(lambda x: call(x), x)
        else:
            make_fx = require("torch.fx.experimental.proxy_tensor").make_fx
            make_fx(lambda x: call(x), pre_dispatch=tracer != "make_fx")(x)


@pytest.mark.filterwarnings("ignore")
def test_a_custom_operator_can_be_traced():
    @torch.library.custom_op("warpfold_tests::total", mutates_args=())
    def total(x: torch.Tensor) -> torch.Tensor:
        return warpfold.sum(x)

    make_fx = require("torch.fx.experimental.proxy_tensor").make_fx
    x = torch.tensor([3.0, 4.0])
    assert make_fx(lambda x: total(x))(torch.ones(2))(x) == 7
    assert make_fx(lambda x: total(x), pre_dispatch=True)(torch.ones(2))(x) == 7
    assert jit_trace(lambda x: total(x), torch.ones(2))(x) == 7


def test_a_mode_that_does_not_trace_is_accepted():
    with torch.device("cpu"), require("torch.utils.flop_counter").FlopCounterMode(display=False):
        assert warpfold.sum(torch.ones(3)) == 3
        assert warpfold.sum(torch.ones(3), out=torch.ones(())) == 3


@pytest.mark.filterwarnings("ignore")
def test_a_tangent_passes_through_a_call_or_an_autograd_function():
    class Total(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return warpfold.sum(x)

        @staticmethod
        def jvp(context, tangent):
            return warpfold.sum(tangent)

    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.ones(3), torch.full([3], 2.0))
        with pytest.raises(TypeError, match=r"x has a forward-mode tangent.*x\.detach\(\)"):
            warpfold.sum(x, out=torch.ones(()))
        assert tuple(forward_ad.unpack_dual(warpfold.sum(x))) == (3, 6)
        assert tuple(forward_ad.unpack_dual(Total.apply(x))) == (3, 6)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_a_misaligned_tensor_is_copied_unless_it_is_out(dtype):
    kind, values = kind_named("torch-cpu"), random_values(1, (6, 50), dtype)
    x = torch.frombuffer(bytearray(b"-" + values.tobytes()), dtype=getattr(torch, dtype.name), offset=1).view(
        6, 50
    )
    assert x.data_ptr() % 2 == 1
    assert_same_bits(kind.numpy(warpfold.sum(x, axis=1)), tree_sum(values, [1]))
    assert_same_bits(kind.numpy(warpfold.sum(x.T[::2])), tree_sum(values.T[::2]))
    assert_same_bits(kind.numpy(warpfold.dot(x.clone(), x)), warpfold.dot(values, values))
    with pytest.raises(ValueError, match="out is not aligned"):
        warpfold.cumulative_sum(x, axis=1, out=x)


def test_a_checkpoint_may_hold_an_accumulator():
    total, file = warpfold.ExactSum("float32", "moments"), io.BytesIO()
    total.add(torch.arange(5.0))
    torch.save({"total": total}, file)
    file.seek(0)
    with torch.serialization.safe_globals([warpfold.ExactSum]):
        loaded = torch.load(file, weights_only=True)["total"]
    assert (loaded.count, loaded.result("var")) == (5, 2)


def test_an_old_pytorch_is_refused_by_its_version(monkeypatch):
    class Unseen(torch.Tensor):
        """The version is checked once for each type."""

    monkeypatch.setattr(torch, "__version__", "2.2.2+cpu")
    with pytest.raises(TypeError, match=r"x is a tensor of PyTorch 2\.2\.2\+cpu; install PyTorch 2\.3"):
        warpfold.sum(torch.ones(3).as_subclass(Unseen))


def test_inference_tensors_work():
    with torch.inference_mode():
        x = torch.ones(3)
        assert warpfold.cumulative_sum(x, out=x).tolist() == [1, 2, 3]


def test_a_negated_view_keeps_its_sign():
    x = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert x.is_neg()
    assert warpfold.sum(x) == -6
    with pytest.raises(ValueError, match="out is a negated view"):
        warpfold.cumulative_sum(torch.ones(2), out=x)


def test_an_expanded_tensor_is_an_input_but_not_an_output():
    x = torch.ones(1).expand(5)
    assert warpfold.sum(x) == 5
    with pytest.raises(ValueError, match=r"^out "):
        warpfold.cumulative_sum(torch.ones(5), out=x)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda x: x.to_sparse(), id="sparse"),
        pytest.param(lambda x: x.to(torch.float8_e4m3fn), id="float8"),
        pytest.param(lambda x: torch.quantize_per_tensor(x, 0.1, 0, torch.qint8), id="quantized"),
        pytest.param(lambda x: torch.nested.nested_tensor([x, x[:2]]), id="nested"),
        pytest.param(lambda x: torch.masked.masked_tensor(x, x > 0), id="masked"),
    ],
)
def test_a_tensor_without_plain_values_is_refused(make):
    with pytest.raises((TypeError, ValueError), match=r"^x .*; "):
        warpfold.sum(make(torch.ones(3)))


def test_a_subclass_comes_back(monkeypatch):
    class Tagged(torch.Tensor):
        pass

    # As with a release that has no table of C functions.
    monkeypatch.setattr("warpfold._frameworks.torch_.PyTorch.exchange_table", None)
    result = warpfold.sum(torch.arange(6.0).view(2, 3).T.as_subclass(Tagged), axis=0)
    assert type(result) is Tagged
    np.testing.assert_array_equal(result, [3, 12])
