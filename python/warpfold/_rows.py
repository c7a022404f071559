"""softmax, the norms and cross-entropy, and their backward calls."""

from typing import SupportsIndex

from ._routing import run
from ._types import Array, DType, Stream


def softmax(
    x: Array,
    /,
    axis: SupportsIndex = -1,
    where: Array | None = None,
    dtype: DType | None = None,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """exp(x) over its sum along an axis. A row has the same bits in any batch, and with any trailing -inf.

    Args:
        axis: The axis along which the results add up to 1.
        where: Bools that broadcast to x. False leaves a value out, and its result is 0.
        dtype: The result's type: that of x, or a wider float.
        out: An array to write to and return, which may be x itself. It implies `dtype`.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.softmax([3.0, 9.0, 3.0], where=[True, False, True])
    array([0.5, 0. , 0.5])
    """
    return run("softmax", x, axis, where, dtype, out, stream)


def log_softmax(
    x: Array,
    /,
    axis: SupportsIndex = -1,
    where: Array | None = None,
    dtype: DType | None = None,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The logarithm of `softmax`, with the same arguments. A value that is left out gives -inf.

    >>> warpfold.log_softmax([0.0, -1000.0])
    array([    0., -1000.])
    """
    return run("log_softmax", x, axis, where, dtype, out, stream)


def rms_norm(
    x: Array,
    /,
    weight: Array | None = None,
    eps: float = 1e-6,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """x / sqrt(mean(x²) + eps) * weight, over the last axis. The result has the type of x.

    Args:
        weight: One float for each index of the last axis, of any float type.
        eps: A finite number that is not negative.
        out: An array to write to and return, which may be x itself, or of a wider float type.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.rms_norm([2.0, -2.0], weight=[1.0, 3.0], eps=0)
    array([ 1., -3.])
    """
    return run("rms_norm", x, weight, None, eps, out, stream)


def layer_norm(
    x: Array,
    /,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """(x - mean(x)) / sqrt(var(x) + eps) * weight + bias, over the last axis. See `rms_norm`.

    >>> warpfold.layer_norm([12.0, 8.0], bias=[0.0, 0.5], eps=0)
    array([ 1. , -0.5])
    """
    return run("layer_norm", x, weight, bias, eps, out, stream)


def cross_entropy(
    logits: Array,
    targets: Array,
    /,
    ignore_index: SupportsIndex = -100,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """One loss a row: minus its `log_softmax` at its target. It is float32, or float64 for such logits.

    Args:
        logits: Floats, whose last axis is the classes.
        targets: Integers, in the shape of the other axes. One that is out of range is an error on the CPU,
            and gives NaN on a GPU.
        ignore_index: A row with this target has a loss of 0.
        out: An array to write to and return.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.cross_entropy([[0.0, 0.0], [5.0, 1.0]], [1, -100])
    array([0.69314718, 0.        ])
    """
    return run("cross_entropy", logits, targets, ignore_index, out, stream)


def softmax_backward(
    grad_output: Array,
    output: Array,
    /,
    axis: SupportsIndex = -1,
    where: Array | None = None,
    dtype: DType | None = None,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The gradient of the input of `softmax`, from its result and the gradient of that result.

    Args:
        axis, where: As in the forward call. A value that was left out has a gradient of 0.
        dtype: The result's type, which is any float. By default it is that of `output`.
        out: An array to write to and return, which may be either input. It implies `dtype`.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.softmax_backward([1.0, 0.0], [0.5, 0.5])
    array([ 0.25, -0.25])
    """
    return run("softmax_backward", grad_output, output, axis, where, dtype, out, stream)


def log_softmax_backward(
    grad_output: Array,
    output: Array,
    /,
    axis: SupportsIndex = -1,
    where: Array | None = None,
    dtype: DType | None = None,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """As `softmax_backward`, for `log_softmax`.

    >>> warpfold.log_softmax_backward([1.0, 0.0], warpfold.log_softmax([7.0, 7.0]))
    array([ 0.5, -0.5])
    """
    return run("log_softmax_backward", grad_output, output, axis, where, dtype, out, stream)


def rms_norm_backward(
    grad_output: Array,
    x: Array,
    /,
    weight: Array | None = None,
    eps: float = 1e-6,
    *,
    out: tuple[Array | None, Array | None] | None = None,
    stream: Stream | None = None,
) -> tuple[Array, Array | None]:
    """The gradients of x and of weight, from the arguments of `rms_norm` and the gradient of its result.

    Each has the type of its argument, and is None where that is. The weight's is the tree over the rows.

    Args:
        out: An array, or None, for each gradient. They may be of any float type. The first may be
            `grad_output` or x itself.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.rms_norm_backward([1.0, 0.0], [2.0, 2.0], weight=[1.0, 1.0], eps=0)
    (array([ 0.25, -0.25]), array([1., 0.]))
    """
    grad_x, grad_weight = run("rms_norm_backward", grad_output, x, weight, None, eps, out, stream)
    return grad_x, grad_weight


def layer_norm_backward(
    grad_output: Array,
    x: Array,
    /,
    weight: Array | None = None,
    bias: Array | None = None,
    eps: float = 1e-5,
    *,
    out: tuple[Array | None, Array | None, Array | None] | None = None,
    stream: Stream | None = None,
) -> tuple[Array, Array | None, Array | None]:
    """The gradients of x, of weight and of bias for `layer_norm`. See `rms_norm_backward`.

    >>> warpfold.layer_norm_backward([[1.0, 1.0], [2.0, 2.0]], [[3.0, 1.0], [0.0, 4.0]], bias=[0.0, 0.0])[1:]
    (None, array([3., 3.]))
    """
    grad_x, grad_weight, grad_bias = run(
        "layer_norm_backward", grad_output, x, weight, bias, eps, out, stream
    )
    return grad_x, grad_weight, grad_bias


def cross_entropy_backward(
    grad_output: Array,
    logits: Array,
    targets: Array,
    /,
    ignore_index: SupportsIndex = -100,
    *,
    out: Array | None = None,
    stream: Stream | None = None,
) -> Array:
    """The gradient of the logits, in their type, from the arguments of `cross_entropy`.

    Args:
        grad_output: The gradient of the losses. It broadcasts to the shape of `targets`.
        out: An array of any float type to write to and return, which may be `logits` itself.
        stream: The CUDA stream to run on, in place of the current one.

    >>> warpfold.cross_entropy_backward(1.0, [[0.0, 0.0], [5.0, 1.0]], [1, -100])
    array([[ 0.5, -0.5],
           [ 0. ,  0. ]])
    """
    return run("cross_entropy_backward", grad_output, logits, targets, ignore_index, out, stream)
