"""The reproducible mode for PyTorch.

mode.py sees every operator that runs. It leaves those of safe.py to PyTorch, gives those that have a rule to
that rule, and reports the rest. The modules imported here register the rules.
"""

from . import creation, layers, norms, optimizers, pointwise, products, reductions, scatters  # noqa: F401
