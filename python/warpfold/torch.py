"""warpfold in PyTorch: the reproducible mode, and the operators.

A call on tensors registers the operators `torch.ops.warpfold.*` when it first needs one. Import this module
to register them at once, as a process must before it loads an exported program that holds them.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import torch

from ._frameworks.torch_ import HAS_OPERATORS

if not HAS_OPERATORS:
    raise ImportError(
        f"PyTorch is {torch.__version__}, but warpfold's operators need 2.7 or newer; upgrade it"
    )

from ._operators import torch_library  # noqa: F401
from ._reproducible.mode import Block, Mode, NotReproducibleError, NotReproducibleWarning, Report
from ._reproducible.overrides import overridden

__all__ = ["NotReproducibleError", "NotReproducibleWarning", "Report", "reproducible"]


@contextmanager
def reproducible(*, strict: bool = False, matmul: bool = True) -> Iterator[Report]:
    """Makes eager PyTorch give the same bits in any batch, with any threads, and on the CPU and every GPU.

    It holds for this thread's operations inside the block, so put the backward pass and the optimizer's step
    there too. An operation that cannot be made reproducible runs in PyTorch. It gets a warning, and is
    counted in the `Report` that the block gives. Compiled functions run eagerly meanwhile.

    Args:
        strict: Raise NotReproducibleError at such an operation.
        matmul: False leaves matrix products and attention to PyTorch. They are counted, with no warning or
            error, and all that follows from them may vary.
    """
    outer = Mode.current()
    mode, block = outer or Mode(), Block(strict, matmul)
    mode.blocks.append(block)
    try:
        with overridden(), nullcontext() if outer else mode:
            yield block.report
    finally:
        mode.blocks.pop()
