"""A recording of a function of tensors, which can be replayed on others of the same shapes and types.

Working out a derivative in Python can take longer than running it, on a GPU even for hundreds of megabytes.
The steps depend only on shapes, types and options, so a training loop needs to work them out only once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode, _get_current_function_mode, handle_torch_function
from torch.utils import _pytree
from torch.utils.weak import WeakIdKeyDictionary

from .._types import Array

Tensors = Sequence[Array | None]


class _Step(NamedTuple):
    function: Callable[..., Any]
    arguments: list[Any]
    inputs: list[tuple[int, int]]
    """The position of each tensor among the arguments, and its number."""
    frees: list[int]
    """The numbers of the tensors that no later step reads."""


class Tape:
    """Tensors are numbered in order: first the function's arguments, and then the result of each step."""

    def __init__(self, function: Callable[[Tensors], Tensors], tensors: Tensors) -> None:
        # Aliases, so that a tensor which is given twice has two numbers.
        distinct = [None if tensor is None else tensor.detach() for tensor in tensors]
        with _Recorder(distinct) as recorder:
            results = function(distinct)
        self._steps = recorder.steps
        self._outputs = [None if each is None else recorder.numbers[each] for each in results]

        # A temporary is freed after the last step that makes or reads it.
        last_steps = {}
        for index, step in enumerate(self._steps):
            for number in (len(tensors) + index, *(number for _, number in step.inputs)):
                last_steps[number] = index
        for number, index in last_steps.items():
            if number not in self._outputs:
                self._steps[index].frees.append(number)

    def replay(self, tensors: Tensors) -> list[Array | None]:
        values = list(tensors)
        for function, template, inputs, frees in self._steps:
            arguments = template.copy()
            for position, number in inputs:
                arguments[position] = values[number]
            values.append(function(*arguments))
            for number in frees:
                values[number] = None
        return [None if number is None else values[number] for number in self._outputs]


def run_on_tape(function: Callable[..., Any], *arguments: Any) -> Any:
    """Calls a function that is not PyTorch's, so that a tape which is recording takes it as one step."""
    if torch._C._is_torch_function_mode_enabled() and isinstance(_get_current_function_mode(), _Recorder):
        return handle_torch_function(function, (), *arguments)
    return function(*arguments)


class _Recorder(TorchFunctionMode):  # type: ignore[misc, unused-ignore]
    def __init__(self, tensors: Tensors) -> None:
        super().__init__()
        self.steps: list[_Step] = []
        self._first_result = len(tensors)
        self.numbers: Any = WeakIdKeyDictionary()  # Weak, so that temporaries are freed as usual.
        for number, tensor in enumerate(tensors):
            if tensor is not None:
                self.numbers[tensor] = number

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **(kwargs or {}))
        # Anything but tensors, such as a shape, is the same in every replay.
        if isinstance(result, torch.Tensor):
            self._add(self._step(function, args, kwargs or {}), result)
        elif type(result) is tuple:
            whole = self._add(self._step(function, args, kwargs or {}), result)
            for position, item in enumerate(result):
                self._add(_Step(itemgetter(position), [None], [(0, whole)], []), item)
        return result

    def _add(self, step: _Step, result: Any) -> int:
        number = self._first_result + len(self.steps)
        self.steps.append(step)
        if isinstance(result, torch.Tensor):
            self.numbers[result] = number
        return number

    def _step(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Step:
        leaves, structure = _pytree.tree_flatten((args, kwargs))
        if sum(map(torch.is_tensor, leaves)) == sum(map(torch.is_tensor, args)):
            flat, arguments = partial(function, **kwargs), list(args)
        else:
            flat, arguments = partial(_call_with_leaves, function, structure), leaves
        inputs = [(i, self.numbers[each]) for i, each in enumerate(arguments) if torch.is_tensor(each)]
        return _Step(flat, [None if torch.is_tensor(each) else each for each in arguments], inputs, [])


def _call_with_leaves(function: Callable[..., Any], structure: Any, *leaves: Any) -> Any:
    args, kwargs = _pytree.tree_unflatten(leaves, structure)
    return function(*args, **kwargs)
