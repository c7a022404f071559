"""Arrays that carry more than their values: NumPy's masked arrays, and xarray's with named dimensions."""

import sys
from typing import Any

from ._types import Array

_FACTORS = ("y", "weights")
_BROADCAST = ("weights", "where", "mask")


def is_masked(array: Array) -> bool:
    return isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ()))


def _is_labelled(array: Array) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(array, xarray.DataArray | xarray.Variable)


def require_computed(array: Array, role: str) -> None:
    if _is_labelled(array) and array.chunks is not None:
        raise TypeError(
            f"{role} is a chunked xarray array; use warpfold.distributed, or pass {role}.compute()"
        )


def plain_arguments(values: dict[str, Any], first: str = "x", may_be_chunked: bool = False) -> dict[str, Any]:
    """The same arguments, by name. Labelled arrays are aligned with the first, and masks join `where`."""
    values = dict(values)
    labelled = [role for role, value in values.items() if _is_labelled(value) and role != "out"]
    for role in () if may_be_chunked else labelled:
        require_computed(values[role], role)
    if first in labelled:
        _align(values, first, labelled)
    for role in labelled:
        values[role] = values[role].data
    if "where" in values and any(map(is_masked, values.values())):
        _join_masks(values, first)
    return values


def _align(values: dict[str, Any], first: str, labelled: list[str]) -> None:
    x = values[first]
    if (axis := values.get("axis")) is not None:
        several = isinstance(axis, tuple | list)
        axes = [
            x.get_axis_num(each) if isinstance(each, str) else each for each in (axis if several else [axis])
        ]
        values["axis"] = tuple(axes) if several else axes[0]
    for role in labelled:
        if role == "y":
            # Coordinates are not compared, so that dot(s[1:], s[:-1]) works. Other names match by position.
            if set(values[role].dims) <= set(x.dims):
                values[role] = getattr(values[role], "variable", values[role]).set_dims(x.dims)
        elif role in _BROADCAST:
            values[role] = _checked_variable(values[role], role, x, first).set_dims(x.dims)
        elif role == "by":
            dims = [dim for dim in x.dims if dim in values[role].dims]
            values[role] = _checked_variable(values[role], role, x, first).transpose(*dims)
            axes = list(x.get_axis_num(dims))
            if axis is None:
                values["axis"] = tuple(axes)
            elif sorted(each % x.ndim for each in (values["axis"] if several else [values["axis"]])) != axes:
                raise ValueError(f"by has the dimensions {tuple(dims)}, but axis is {axis!r}; leave axis out")


def _checked_variable(array: Any, role: str, x: Any, first: str) -> Any:
    """The array without its coordinates, which must be those of x."""
    if not set(array.dims) <= set(x.dims):
        raise ValueError(
            f"{role} has the dimensions {array.dims}, but {first} has {x.dims}; "
            f"rename them, or broadcast {first} to them"
        )
    ours, theirs = (getattr(each, "indexes", {}) for each in (array, x))
    for dim in array.dims:
        if dim in ours and dim in theirs and not ours[dim].equals(theirs[dim]):
            raise ValueError(
                f"{role} and {first} have different coordinates along {dim!r}; "
                f"pass {role}.reindex_like({first})"
            )
    return getattr(array, "variable", array)


def _join_masks(values: dict[str, Any], first: str) -> None:
    import numpy as np

    if is_masked(values["where"]):
        values["where"] = values["where"].filled(False)
    if is_masked(values.get("by")):
        values["by"] = values["by"].astype(np.int64, casting="same_kind").filled(-1)
    for role in (first, *_FACTORS):
        if not is_masked(values.get(role)):
            continue
        array = values[role]
        values[role] = np.asarray(array.data)
        if array.mask is not np.ma.nomask:
            where = np.asarray(True if values["where"] is None else values["where"])
            if where.dtype != bool:
                raise TypeError(f"where is {where.dtype}; pass bools")
            values["where"] = where & ~array.mask
