"""The adapter for each kind of array. One is imported when the first of its arrays arrives."""

import sys
from importlib import import_module

from .base import Framework

# A module that the user has imported, its base type of arrays, and our module for those.
_ARRAY_TYPES = (
    ("torch", "Tensor", "torch_"),
    ("cupy", "ndarray", "cupy_"),
    ("jax", "Array", "jax_"),
    ("jax.core", "Tracer", "jax_"),
    (f"{__name__}.jax_", "Storage", "jax_"),
    (f"{__name__}.abstract", "Abstract", "abstract"),
)


def framework_of(array_type: type) -> Framework:
    """The extension calls this once for each type."""
    matches = (
        ours
        for module, base, ours in _ARRAY_TYPES
        if getattr(sys.modules.get(module), base, None) in array_type.__mro__
    )
    framework: Framework = import_module(f".{next(matches, 'numpy_')}", __name__).framework_of(array_type)
    return framework
