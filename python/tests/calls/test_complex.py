"""Complex values, and the norms of order 1 and infinity."""

import numpy as np
import pytest
import warpfold
from kinds import require
from reference import assert_same_bits

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(-1, 4, 70)
DIVISIONS = [
    {},
    {"axis": 0},
    {"axis": -1, "keepdims": True},
    {"axis": (0, 2), "where": RANDOM.random((3, 41)) < 0.7},
    {"by": LABELS, "group_count": 5},
    {"offsets": np.array([0, 1, 1, 50, 70])},
]


def drawn(dtype, shape=(70, 3, 41)):
    """Their magnitudes are near 1, so that long products stay in range."""
    random = np.random.default_rng(len(shape))
    return (np.exp(1j * random.uniform(0, 7, shape)) * random.uniform(0.99, 1.01, shape)).astype(dtype)


def on(kind, options):
    return {
        name: kind.array(value) if isinstance(value, np.ndarray) else value for name, value in options.items()
    }


def in_numpy(function, x, axis=None, keepdims=False, where=True, by=None, group_count=0, offsets=None):
    if offsets is not None:
        return np.stack([function(part, axis=0) for part in np.split(x, offsets[1:-1])])
    if by is not None:
        return np.stack([function(x[by == label], axis=0) for label in range(group_count)])
    return function(x, axis=axis, keepdims=keepdims, where=where)


def joined(real, imaginary):
    return np.stack([real, imaginary], -1).view(np.result_type(real, 1j, np.complex64))[..., 0]


def assert_near(got, wanted, dtype):
    assert got.dtype == dtype
    scale = np.finfo(dtype).eps * 300
    np.testing.assert_allclose(got, wanted, rtol=scale, atol=scale * max(np.abs(wanted).max(), 1))


@pytest.fixture(params=["complex64", "complex128"])
def z(request):
    return drawn(request.param)


def test_a_matrix_product_with_a_workspace_may_be_written_column_by_column(kind):
    if not kind.is_writable:
        pytest.skip("JAX has no out")
    a, b = drawn("complex64", (33, 4096)), drawn("complex64", (4096, 128))
    out = kind.array(np.zeros((128, 33), "complex64")).T
    warpfold.matmul(kind.array(a), kind.array(b), out=out)
    assert_same_bits(np.ascontiguousarray(kind.numpy(out)), warpfold.matmul(a, b))


def test_a_matrix_product_is_made_of_four_real_ones(kind, z):
    b, product = drawn(z.dtype, (41, 5)), warpfold.matmul
    wanted = joined(
        product(z.real, b.real) - product(z.imag, b.imag), product(z.real, b.imag) + product(z.imag, b.real)
    )
    assert_same_bits(kind.numpy(product(kind.array(z), kind.array(b))), wanted)
    assert_near(wanted, z @ b, z.dtype)
    assert_near(kind.numpy(product(kind.array(b[:, 0].copy()), kind.array(b))), b[:, 0] @ b, z.dtype)


@pytest.mark.parametrize(
    "options", [*DIVISIONS, {"exact": True}, {"weights": RANDOM.random(41), "axis": 2}], ids=list
)
def test_a_sum_or_mean_is_that_of_each_part(kind, z, options):
    for function in (warpfold.sum, warpfold.mean):
        result = function(kind.array(z), **on(kind, options))
        assert kind.owns(result)
        assert_same_bits(kind.numpy(result), joined(function(z.real, **options), function(z.imag, **options)))


@pytest.mark.parametrize("options", DIVISIONS, ids=list)
def test_products_and_counts_have_the_same_bits_everywhere(kind, z, options):
    sparse = np.where(z.real > 0.9, 0, np.where(z.real > 0, 1j * z.imag, z.real))
    for name, x in (
        ("prod", z),
        ("all", sparse),
        ("any", sparse * (z.imag > 0.99)),
        ("count_nonzero", sparse),
    ):
        result = kind.numpy(getattr(warpfold, name)(kind.array(x), **on(kind, options)))
        assert_same_bits(result, getattr(warpfold, name)(x, **options))
        if name == "prod":
            assert_near(result, in_numpy(np.prod, x.astype(np.clongdouble), **options), z.dtype)
        else:
            assert_same_bits(result, getattr(warpfold, name)(x != 0, **options))


@pytest.mark.parametrize("options", DIVISIONS, ids=list)
def test_dot_conjugates_its_first_array(kind, z, options):
    other = drawn(z.dtype, (3, 41))
    for x, y in ((z, other), (z, other.real), (z.imag, other), (z.astype("complex64"), other)):
        result = kind.numpy(warpfold.dot(kind.array(x), kind.array(y), **on(kind, options)))
        assert_same_bits(result, warpfold.dot(x, y, **options))
        assert_near(result, in_numpy(np.sum, np.conj(x).astype(np.clongdouble) * y, **options), z.dtype)


@pytest.mark.parametrize("options", DIVISIONS, ids=list)
@pytest.mark.parametrize(
    "dtype", ["complex64", "complex128", "float16", "float32", "float64", "int8", "uint64"]
)
def test_norms_of_each_order(kind, dtype, options):
    x = (
        drawn(dtype)
        if "complex" in dtype
        else (drawn(complex).real * 5 + 5 * dtype.startswith("u") + 1).astype(dtype)
    )
    sizes, usual = np.abs(x.astype(np.clongdouble)), warpfold.norm(x).dtype
    wanted = {
        1: in_numpy(np.sum, sizes, **options),
        2: np.sqrt(in_numpy(np.sum, sizes**2, **options)),
        np.inf: in_numpy(lambda *x, **more: np.max(*x, **more, initial=0), sizes, **options),
    }
    for order in [1, np.inf] if "offsets" in options else wanted:
        result = kind.numpy(warpfold.norm(kind.array(x), ord=order, **on(kind, options)))
        assert_same_bits(result, warpfold.norm(x, ord=order, **options))
        assert_near(result, wanted[order], usual)


def test_a_group_has_the_bits_of_its_values_alone(z):
    for function in (warpfold.prod, warpfold.norm, lambda x, **more: warpfold.norm(x, ord=1, **more)):
        assert_same_bits(function(z, by=LABELS)[2], function(z[LABELS == 2], axis=0))


@pytest.mark.parametrize(
    "options",
    [
        {"axis": 0},
        {"axis": 2, "reverse": True, "exclusive": True},
        {"axis": 1, "include_initial": True},
        {"offsets": np.array([0, 1, 1, 50, 70]), "reverse": True},
        {"keys": LABELS // 3},
    ],
    ids=list,
)
def test_scans(kind, z, options):
    sums = kind.numpy(warpfold.cumulative_sum(kind.array(z), **on(kind, options)))
    assert_same_bits(sums, joined(*(warpfold.cumulative_sum(part, **options) for part in (z.real, z.imag))))
    products = kind.numpy(warpfold.cumulative_prod(kind.array(z), **on(kind, options)))
    assert_same_bits(products, warpfold.cumulative_prod(z, **options))
    assert_near(products, np.exp(warpfold.cumulative_sum(np.log(z.astype(complex)), **options)), z.dtype)


def test_long_arrays_have_the_same_bits_everywhere(kind):
    z = drawn("complex128", (300_001,))
    products = kind.numpy(warpfold.cumulative_prod(kind.array(z)))
    assert_same_bits(products, warpfold.cumulative_prod(z))
    assert_same_bits(kind.numpy(warpfold.prod(kind.array(z))), products[-1])
    assert_same_bits(kind.numpy(warpfold.dot(kind.array(z), kind.array(z[::-1]))), warpfold.dot(z, z[::-1]))


def test_special_values(kind):
    def norm(values, order, **options):
        return float(kind.numpy(warpfold.norm(kind.array(values), ord=order, **options)))

    for order in (1, 2, np.inf):
        assert norm([3e300 + 4e300j], order) == 5e300
        assert norm([3e-300j], order) == 3e-300
        assert norm(np.zeros(0, complex), order) == 0
        assert norm([1, -np.inf], order) == np.inf
        assert np.isnan(norm([np.nan, np.inf, 1], order))
    assert norm([complex(1, np.nan), -2], 1, skip_nan=True) == 2
    lone = np.array([complex(np.inf, -0.0)])
    assert_same_bits(kind.numpy(warpfold.prod(kind.array(lone))), lone[0])
    assert kind.numpy(warpfold.prod(kind.array(lone[:0]))) == 1


def test_a_conjugated_or_structured_view_gives_its_values():
    torch = require("torch")
    assert warpfold.sum(torch.tensor([1 + 2j, 3j]).conj()) == 1 - 5j
    records = np.array([(0, 1 + 2j), (0, 3j)], "f8,c16")
    assert warpfold.sum(records["f1"]) == warpfold.sum([1 + 2j, 3j]) == 1 + 5j


@pytest.mark.parametrize("order", [1, np.inf])
@pytest.mark.parametrize("options", [{}, {"axis": 1}, {"by": [1, 0, 1], "group_count": 2}], ids=list)
def test_norms_have_the_gradients_of_pytorch(order, options):
    torch, jax = require("torch"), require("jax")
    values = np.float32([[3, -3, 0], [-1, 2, 0.5], [0, 0, 0]])
    x = torch.tensor(values, requires_grad=True)
    parts = [x[[1]], x[[0, 2]]] if "by" in options else [x]
    axis = 0 if "by" in options else options.get("axis")
    (wanted,) = torch.autograd.grad(
        sum(torch.linalg.vector_norm(part, order, axis).sum() for part in parts), x
    )
    torch.testing.assert_close(
        torch.autograd.grad(warpfold.norm(x, ord=order, **options).sum(), x)[0], wanted
    )
    gradient = jax.jit(jax.grad(lambda x: warpfold.norm(x, ord=order, **options).sum()))(values)
    np.testing.assert_allclose(gradient, wanted, rtol=1e-6)


def test_a_complex_derivative_is_an_error_and_not_zero():
    torch, jax = require("torch"), require("jax")
    z = np.complex64([1 + 2j])
    with pytest.raises(NotImplementedError, match="no derivative for complex values"):
        warpfold.norm(torch.tensor(z, requires_grad=True)).backward()
    with pytest.raises(NotImplementedError, match="no derivative for complex values"):
        jax.jvp(warpfold.sum, (z,), (z,))
    assert jax.jit(warpfold.sum)(z) == 1 + 2j


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        *[
            (function, TypeError, r"x is complex128, but \w+ takes no complex values")
            for function in (warpfold.min, warpfold.argmax, warpfold.var, warpfold.cumulative_max)
        ],
        (warpfold.softmax, TypeError, "x is complex"),
        (lambda z: warpfold.sum(z.real, weights=z), TypeError, "weights is complex"),
        (lambda z: warpfold.sum(z, dtype="float64"), TypeError, "sum of complex128 gives complex128"),
        (lambda z: warpfold.sum(z, skip_nan=True), ValueError, "leave their NaN out with where"),
        (lambda z: warpfold.mean(z, empty=1), ValueError, "empty must be 0 or NaN"),
        (lambda z: warpfold.dot(z, z, exact=True), ValueError, "no exact form"),
        (lambda z: warpfold.norm(z, offsets=[0, 2]), ValueError, "takes no offsets"),
        (lambda z: warpfold.norm(z, ord=3), ValueError, "ord must be 1, 2 or infinity"),
        (lambda z: warpfold.norm(z, ord="fro"), TypeError, "ord is 'fro'"),
        (lambda z: warpfold.norm(z.real, ord=1, exact=True), ValueError, "no exact form"),
    ],
)
def test_bad_input_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(np.array([1j, 2]))
