"""The dispatch mode, which sees each operator beneath autograd, in the forward and the backward pass."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _get_current_dispatch_mode_stack

from .._operators.torch_autograd import PLAIN_TYPES
from .library import Formula
from .operators import Operator, Treatment, tensors_in, treatment_of
from .rules import REFUSALS

_Key = torch._C._TorchDispatchModeKey


class NotReproducibleWarning(UserWarning):
    """An operation ran whose result may depend on the device, the batch or the run."""


class NotReproducibleError(RuntimeError):
    """With `strict=True`, such an operation was called."""


@dataclass
class Report:
    """What ran inside one `reproducible` block."""

    unsafe: Counter[str] = field(default_factory=Counter)
    """How often each operation ran whose result may vary, by a name such as "aten.convolution"."""


@dataclass
class Block:
    strict: bool
    matmul: bool
    report: Report = field(default_factory=Report)


class Mode(TorchDispatchMode):  # type: ignore[misc, unused-ignore]
    """Nested blocks share one mode. The innermost one's options hold, and all of them get its report."""

    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[Block] = []

    @staticmethod
    def current() -> "Mode | None":
        return next((each for each in _get_current_dispatch_mode_stack() if isinstance(each, Mode)), None)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Nothing is compiled inside the mode, so PyTorch need not guard each call against that."""
        return False

    def __torch_dispatch__(
        self, operator: Operator, types: Any, arguments: Any = (), keywords: dict[str, Any] | None = None
    ) -> Any:
        keywords = keywords or {}
        if types and any(each not in PLAIN_TYPES for each in types):
            # A subclass goes first, and the mode then sees what it does. Fake tensors have no values.
            return operator(*arguments, **keywords) if _is_active(_Key.FAKE) else NotImplemented
        treatment = treatment_of(operator)
        if treatment is None:
            return operator(*arguments, **keywords)
        if treatment.writes_to_list:  # Beneath a mode, PyTorch would not tell autograd of the change.
            torch.autograd.graph.increment_version([each for each in arguments[0] if not each.is_inference()])
        if treatment.is_product and not self.blocks[-1].matmul:
            self._count(treatment.name)
            return operator(*arguments, **keywords)

        reason = "warpfold has no form of it for these arguments"
        if any(isinstance(each, torch.Tensor) and not is_dense(each) for each in arguments):
            reason = "it has a sparse or nested tensor"
        elif _holds(treatment.is_safe, arguments, keywords) or _is_active(_Key.FAKE):
            return operator(*arguments, **keywords)
        elif _is_active(_Key.PROXY):
            reason = "it is being traced"
        elif treatment.rule is not None:
            try:
                result = self._apply(treatment, treatment.rule, arguments, keywords)
            except REFUSALS as refusal:
                reason = f"warpfold cannot take this call: {refusal}"
            else:
                if result is not NotImplemented:
                    return result
        return self._run_in_pytorch(operator, treatment, arguments, keywords, reason)

    def _apply(self, treatment: Treatment, rule: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
        if treatment.is_composite:
            with self.resumed():
                return rule(*arguments, **keywords)
        result = rule(*arguments, **keywords)
        return result.evaluate() if type(result) is Formula else result

    @contextmanager
    def resumed(self) -> Iterator[None]:
        """PyTorch takes a mode off its stack while the mode handles an operator."""
        torch._C._push_on_torch_dispatch_stack(self)
        try:
            yield
        finally:
            torch._C._pop_torch_dispatch_stack(None)

    def _run_in_pytorch(
        self, operator: Operator, treatment: Treatment, arguments: Any, keywords: dict[str, Any], reason: str
    ) -> Any:
        """A call on floats is reported before it runs. One on integers is reported if it gives floats."""

        def may_vary(values: Any) -> bool:
            return any(
                each.is_floating_point() or each.is_complex() or not treatment.is_exact_on_integers
                for each in tensors_in(values)
                if not each.is_meta
            )

        if torch.Tag.nondeterministic_seeded in getattr(operator, "tags", ()):
            reason = "its random draws depend on the device"
        is_known = may_vary((arguments, keywords))
        if is_known:
            self._report(treatment.name, reason)
        # Beneath a mode PyTorch ignores lazy conjugation and negation, which its own kernels may rely on.
        excluded, keys = torch._C._SetExcludeDispatchKeyGuard, torch._C.DispatchKey
        with excluded(keys.Conjugate, False), excluded(keys.Negative, False):
            result = operator(*arguments, **keywords)
        if not is_known and may_vary(result):
            self._report(treatment.name, reason)
        return result

    def _report(self, name: str, reason: str) -> None:
        block = self.blocks[-1]
        message = f"{name} is not reproducible, since {reason}"
        if block.strict:
            raise NotReproducibleError(f"{message}; move it out of the block, or pass strict=False")
        self._count(name)
        if block.report.unsafe[name] == 1:
            warnings.warn(f"{message}; PyTorch ran it", NotReproducibleWarning, stacklevel=4)

    def _count(self, name: str) -> None:
        for block in self.blocks:
            block.report.unsafe[name] += 1


def is_dense(tensor: Any) -> bool:
    return tensor.layout is torch.strided and not tensor.is_nested


def _is_active(tracing_mode: Any) -> bool:
    return torch._C._get_dispatch_mode(tracing_mode) is not None


def _holds(condition: Any, arguments: Any, keywords: dict[str, Any]) -> bool:
    try:
        return condition is not None and bool(condition(*arguments, **keywords))
    except REFUSALS:
        return False
