"""The way from a public function to the library: directly, or through a framework's operators."""

import sys
from typing import Any

from . import _core
from ._operators.table import OPERATIONS


def run(name: str, *arguments: Any) -> Any:
    """Calls an operation with the arguments of its function in the extension."""
    # torch.compile traces this function, and cannot look into the extension.
    if getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", bool)():
        from ._operators import dynamo

        return dynamo.trace(name, arguments)
    operation = OPERATIONS[name]
    framework = _core.interceptor_of(arguments)
    return operation.direct(*arguments) if framework is None else framework.call(operation, arguments)
