from collections.abc import Callable
from typing import Any, SupportsIndex

from ._exact import Kind, Operation
from ._frameworks.base import Framework
from ._types import Array, Axes, DType, Groups, Offsets, Shape, Stream

def reduce(
    operation: str,
    x: Array,
    axis: Axes,
    keepdims: bool,
    by: Array | Groups | None,
    group_count: SupportsIndex | None,
    offsets: Offsets | None,
    where: Array | None,
    skip_nan: bool,
    empty: float | None,
    out: Array | None,
    stream: Stream | None,
    dtype: DType | None = None,
    exact: bool = False,
    factor: Array | None = None,
    ord: float | None = None,
    correction: float = 0.0,
) -> Array: ...
def group(
    labels: Array, group_count: SupportsIndex | None, stream: Stream | None
) -> tuple[Array, Array, Array, tuple[int, ...]]: ...
def bincount(
    labels: Array,
    group_count: SupportsIndex | None,
    weights: Array | None,
    dtype: DType | None,
    exact: bool,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def histogram(
    x: Array,
    edges: Array,
    weights: Array | None,
    dtype: DType | None,
    exact: bool,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def linear_recurrence(
    a: Array | float,
    b: Array,
    axis: SupportsIndex | None,
    initial: Array | float | None,
    reverse: bool,
    offsets: Array | None,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def scan(
    operation: str,
    x: Array,
    axis: SupportsIndex | None,
    include_initial: bool,
    exclusive: bool,
    reverse: bool,
    offsets: Array | None,
    keys: Array | None,
    out: Array | None,
    stream: Stream | None,
    dtype: DType | None = None,
) -> Array: ...
def softmax(
    is_log: bool,
    x: Array,
    axis: SupportsIndex,
    where: Array | None,
    dtype: DType | None,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def softmax_backward(
    is_log: bool,
    grad_output: Array,
    output: Array,
    axis: SupportsIndex,
    where: Array | None,
    dtype: DType | None,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def normalize(
    centres: bool,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    eps: float,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def normalize_backward(
    centres: bool,
    grad_output: Array,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    eps: float,
    out: tuple[Array | None, ...] | None,
    stream: Stream | None,
) -> tuple[Any, ...]: ...
def cross_entropy(
    logits: Array, targets: Array, ignore_index: SupportsIndex, out: Array | None, stream: Stream | None
) -> Array: ...
def cross_entropy_backward(
    grad_output: Array,
    logits: Array,
    targets: Array,
    ignore_index: SupportsIndex,
    out: Array | None,
    stream: Stream | None,
) -> Array: ...
def matmul(a: Array, b: Array, out: Array | None, stream: Stream | None) -> Array: ...
def select(x: Array, mask: Array, out: Array | None, stream: Stream | None) -> Array: ...
def run_offsets(keys: Array, out: Array | None, stream: Stream | None) -> Array: ...
def check_offsets(offsets: Array, length: int, stream: Stream | None) -> None: ...
def check_windows(begins: Array, ends: Array, length: int, stream: Stream | None) -> None: ...
def elementwise(
    formula: str,
    scale: Array | None,
    x: Array | None,
    y: Array | None,
    where: Array | None,
    out: Array,
    constant: float = 0.0,
) -> Array: ...
def xla_handler(is_cuda: bool) -> object: ...
def interceptor_of(arguments: tuple[object, ...], /) -> Framework | None: ...
def plan(call: Callable[[], object], /) -> str: ...
def order_streams(device: int, first: int, then: int, /) -> None: ...
def dtype_of(x: Array) -> str: ...
def retype(source: object, dtype: str, shape: tuple[int, ...] | None = None) -> object: ...
def version() -> str: ...
def devices() -> list[str]: ...
def set_thread_count(count: int, /) -> None: ...
def common_dtype(first: str, second: str, /) -> str: ...
def copy_bits(source: Array, like: Array, dtype: str) -> Array: ...
def total_norm(arrays: tuple[Array, ...], out: Array | None, stream: Stream | None) -> Array: ...
def release_scratch() -> None: ...

class Accumulator:
    @staticmethod
    def empty(like: Array, dtype: str, kind: Kind, shape: Shape) -> Accumulator: ...
    @staticmethod
    def from_bytes(like: Array, stored: bytes) -> Accumulator: ...
    @property
    def words(self) -> Array: ...
    @property
    def dtype(self) -> str: ...
    @property
    def kind(self) -> Kind: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def device(self) -> str: ...
    @property
    def is_placed(self) -> bool: ...
    @property
    def is_empty(self) -> bool: ...
    def share_words(self) -> Array: ...
    def reset(self) -> None: ...
    def add(
        self,
        x: Array,
        y: Array | None,
        where: Array | None,
        skip_nan: bool,
        axis: Axes,
        by: Array | None,
        weights: Array | None,
    ) -> None: ...
    def add_squares(self, arrays: tuple[Array, ...], /) -> bool: ...
    def normalize(self) -> None: ...
    def counts(self) -> Array: ...
    def merge(self, other: Accumulator, /) -> None: ...
    def round(self, operation: Operation, dtype: DType | None, correction: float) -> Array: ...
    def count(self) -> int: ...
    def to_bytes(self) -> bytes: ...
