"""From an ATen operator, in any of its forms, to what the mode does with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeAlias

import torch
from torch.utils._pytree import tree_leaves

from .library import Formula
from .products import is_product
from .rules import COMPOSITES, CONDITIONS, KERNELS, Rule, Tensor, require
from .safe import CPU_DRAWS, PICK_AMONG_TIES, SAFE

Operator: TypeAlias = Any
_Key = torch._C.DispatchKey

OVERRIDES: dict[Operator, Rule] = {}
"""What takes the place of PyTorch's own definition of a composite operator. See overrides.py."""


@dataclass(frozen=True, slots=True)
class Treatment:
    """For an operator that is not always safe."""

    name: str
    is_safe: Callable[..., bool] | None = None
    rule: Rule | None = None
    is_composite: bool = False
    is_product: bool = False
    is_exact_on_integers: bool = True
    writes_to_list: bool = False


@cache
def treatment_of(operator: Operator) -> Treatment | None:
    """None for an operator that is always safe."""
    if isinstance(operator, torch._ops.HigherOrderOperator):
        return Treatment(f"higher_order.{operator.name()}", is_exact_on_integers=False)
    space, _, name = operator._schema.name.partition("::")
    shown = f"{space}.{name}"
    if space in ("warpfold", "profiler", "prim") or operator.is_view or torch.Tag.view_copy in operator.tags:
        return None
    if space == "prims":  # PyTorch's decompositions use these, and each is one call of ATen.
        return Treatment(shown, None, partial(operator._op_dk, _Key.CompositeExplicitAutograd), True)
    if _is_composite(operator):  # Autograd would have taken it apart, but inference mode skips autograd.
        return Treatment(shown, None, OVERRIDES.get(operator, partial(run_composite, operator)), True)
    if space != "aten":
        return Treatment(shown, is_exact_on_integers=False)

    functional = name if name.endswith("__") else name.removesuffix("_")
    single = functional.removeprefix("_foreach_")
    if single != functional:
        return _for_each(shown, single, is_in_place=functional != name)
    if functional in SAFE:
        return None

    key = name if name in COMPOSITES else functional
    rule = KERNELS.get(key) or COMPOSITES.get(key)
    outs = [each.name for each in operator._schema.arguments if each.is_out]
    is_safe = _is_on_cpu if functional in CPU_DRAWS else CONDITIONS.get(key)
    if rule is not None:
        rule = partial(_in_place, rule) if key != name else partial(_into, rule, outs) if outs else rule
    if is_safe is not None and outs and functional != "arange":
        is_safe = partial(_without, is_safe, outs)
    is_exact = functional not in PICK_AMONG_TIES and torch.Tag.nondeterministic_seeded not in operator.tags
    return Treatment(shown, is_safe, rule, key in COMPOSITES, is_product(functional), is_exact)


def _is_composite(operator: Operator) -> bool:
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, operator.name())
    others = _Key.CPU, _Key.CompositeExplicitAutograd
    return bool(has_kernel(_Key.CompositeImplicitAutograd) and not any(map(has_kernel, others)))


def run_composite(operator: Operator, *arguments: Any, **keywords: Any) -> Any:
    """Runs PyTorch's definition of an operator in terms of others."""
    return operator._op_dk(_Key.CompositeImplicitAutograd, *arguments, **keywords)


def tensors_in(*values: Any) -> list[Tensor]:
    return [each for each in tree_leaves(values) if isinstance(each, torch.Tensor)]


def _is_on_cpu(*arguments: Any, device: torch.device | None = None, **_: Any) -> bool:
    return device.type == "cpu" if device is not None else all(each.is_cpu for each in tensors_in(arguments))


def _without(function: Rule, names: list[str], *arguments: Any, **keywords: Any) -> Any:
    return function(*arguments, **{name: value for name, value in keywords.items() if name not in names})


def _in_place(rule: Rule, x: Tensor, *arguments: Any, **keywords: Any) -> Any:
    result = rule(x, *arguments, **keywords)
    if isinstance(result, Formula):
        return result.evaluate(x)
    if result is NotImplemented:
        return result
    require(
        result.shape == x.shape and torch.can_cast(result.dtype, x.dtype), "its result does not fit in place"
    )
    return x.copy_(result)


def _into(rule: Rule, names: list[str], *arguments: Any, **keywords: Any) -> Any:
    outs = [keywords.pop(name) for name in names]
    results = rule(*arguments, **keywords)
    if results is NotImplemented:
        return results
    results = tensors_in(results.evaluate() if isinstance(results, Formula) else results)
    pairs = list(zip(outs, results, strict=True))
    is_alike = all(out.dtype == result.dtype and out.device == result.device for out, result in pairs)
    require(is_alike, "out has another type or device than the result")
    for out, result in pairs:
        (out if out.shape == result.shape else out.resize_(result.shape)).copy_(result)
    return outs[0] if len(outs) == 1 else tuple(outs)


def _for_each(shown: str, single: str, is_in_place: bool) -> Treatment:
    """An operator on lists of tensors, as optimizers use on a GPU, is the ordinary one on each."""
    name = "linalg_vector_norm" if single == "norm" else single + "_" * is_in_place
    operator, condition = getattr(torch.ops.aten, name, None), CONDITIONS.get(single)

    def calls(
        arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Iterator[tuple[list[Any], dict[str, Any]]]:
        last_keyword = {("addcmul", 4): "value", ("addcdiv", 4): "value", ("norm", 3): "dtype"}
        keyword = last_keyword.get((single, len(arguments)))
        if keyword is not None and isinstance(arguments[-1], torch.Tensor):
            arguments = (*arguments[:-1], arguments[-1].tolist())
        lengths = {len(each) for each in arguments if isinstance(each, list)}
        require(len(lengths) == 1 and "out" not in keywords, "its lists differ in length")
        for i in range(lengths.pop()):
            own = [each[i] if isinstance(each, list) else each for each in arguments]
            yield (own, keywords) if keyword is None else (own[:-1], {**keywords, keyword: own[-1]})

    def are_all_safe(*arguments: Any, **keywords: Any) -> bool:
        if condition is None:
            return single in SAFE
        return all(condition(*own, **named) for own, named in calls(arguments, keywords))

    def run(*arguments: Any, **keywords: Any) -> Any:
        if operator is None:
            return NotImplemented
        results = [operator(*own, **named) for own, named in calls(arguments, keywords)]
        return None if is_in_place else results

    return Treatment(shown, are_all_safe, run, is_composite=True, writes_to_list=is_in_place)
