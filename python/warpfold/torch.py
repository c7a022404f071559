"""warpfold in PyTorch.

A call on tensors registers the operators `torch.ops.warpfold.*` when it first needs one. Import this module
to register them at once, as a process must before it loads an exported program that holds them.
"""

import torch

from ._frameworks.torch_ import HAS_OPERATORS

if not HAS_OPERATORS:
    raise ImportError(
        f"PyTorch is {torch.__version__}, but warpfold's operators need 2.7 or newer; upgrade it"
    )

from ._operators import torch_library  # noqa: F401

__all__: list[str] = []
