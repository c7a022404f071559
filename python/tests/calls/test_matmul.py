"""The matrix product, for every kind of array. tests/matmul holds its bits against scalar loops."""

import ml_dtypes
import numpy as np
import pytest
import warpfold
from kinds import kind_named, require

random = np.random.default_rng(3)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 3, 5), (5,)),
        ((4, 1, 3, 300), (2, 300, 7)),
        ((3, 0), (0, 2)),
        ((0, 2), (2, 3)),
    ],
)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_shapes_and_types_are_those_of_the_array_api(kind, a, b, dtype):
    if dtype is ml_dtypes.bfloat16 and kind.name.startswith("cupy"):
        pytest.skip("CuPy has no bfloat16")
    a, b = random.integers(-3, 4, a), random.integers(-3, 4, b)
    result = warpfold.matmul(kind.array(a.astype(dtype)), kind.array(b.astype(dtype)))
    assert kind.owns(result)
    np.testing.assert_array_equal(kind.numpy(result), np.asarray(a @ b).astype(dtype), strict=True)


def test_a_row_has_the_same_bits_alone_in_any_batch_and_on_any_device(kind):
    a, b = random.standard_normal((300, 1000), np.float32), random.standard_normal((200, 1000), np.float32)
    alone = warpfold.matmul(a[0], b.T)
    for rows in (1, 2, 8, 33, 300):
        np.testing.assert_array_equal(
            kind.numpy(warpfold.matmul(kind.array(a[:rows]), kind.array(b).T))[0], alone
        )


def test_out_is_written_and_returned():
    out = np.zeros((2, 3)).T
    assert warpfold.matmul(np.ones((3, 4)), np.ones((4, 2)), out=out) is out
    assert (out == 4).all()


@pytest.mark.parametrize(
    ("a", "b", "error", "message"),
    [
        (
            np.ones((2, 3)),
            np.ones((4, 5)),
            ValueError,
            r"\(2, 3\) and b has shape \(4, 5\).* inner sizes 3 and 4",
        ),
        (np.ones((6, 2, 3)), np.ones((7, 3, 5)), ValueError, "batch sizes 6 and 7"),
        (np.ones(()), np.ones(3), ValueError, "a has no axes"),
        (np.ones(3, np.float32), np.ones(3), TypeError, "b is float64 but a is float32"),
        (np.ones(3, np.int32), np.ones(3, np.int32), TypeError, "a is int32, but matmul takes floats"),
    ],
)
def test_bad_input_is_named(kind, a, b, error, message):
    with pytest.raises(error, match=message):
        warpfold.matmul(kind.array(a), kind.array(b))


def test_mixed_devices_are_named(gpu_kind):
    with pytest.raises(ValueError, match="b is on cpu but a is on cuda"):
        warpfold.matmul(gpu_kind.array(np.ones(3)), np.ones(3))


def test_a_shared_weight_gets_the_product_over_the_whole_batch_as_its_gradient():
    torch = require("torch")
    x, g = random.standard_normal((5, 70, 8), np.float32), random.standard_normal((5, 70, 6), np.float32)
    weight = torch.ones(8, 6, requires_grad=True)
    array = kind_named("torch-cpu").array
    warpfold.matmul(array(x), weight).backward(array(g))
    np.testing.assert_array_equal(weight.grad, warpfold.matmul(x.reshape(-1, 8).T, g.reshape(-1, 6)))


@pytest.mark.filterwarnings("ignore")
def test_a_compiled_product_follows_sizes_that_its_arrays_share():
    torch = require("torch")
    compiled = torch.compile(lambda a, b: warpfold.matmul(a, b), backend="aot_eager", fullgraph=True)
    for shapes in [((6, 3, 4), (6, 4, 5)), ((7, 3, 4), (7, 4, 5)), ((7, 3, 9), (7, 9, 5)), ((8,), (7, 8, 5))]:
        leaves = [torch.randn(shape, requires_grad=True) for shape in shapes]
        results = [function(*leaves) for function in (compiled, warpfold.matmul)]
        got, wanted = ((each, *torch.autograd.grad(each, leaves, each.detach())) for each in results)
        torch.testing.assert_close(got, wanted, rtol=0, atol=0)
