"""The element types. Inside the package each goes by NumPy's name for it."""

from functools import lru_cache

from ._types import DType

INTEGERS = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
NAMES = ("bool", *INTEGERS, "float16", "bfloat16", "float32", "float64", "complex64", "complex128")

# By the `kind` of a NumPy type.
_UNSUPPORTED = {
    "c": "{0} is {1}; convert it to complex128",
    "O": "{0} holds Python objects; convert it with numpy.asarray({0}, dtype=float), say",
    **dict.fromkeys("SUT", "{0} holds strings; parse them with numpy.asarray({0}).astype(float), say"),
    **dict.fromkeys("mM", "{0} holds dates or durations; pass {0}.view('int64')"),
}


def name_of(dtype: DType) -> str:
    """The name of a type that any framework spells in its own way."""
    if isinstance(dtype, str) and dtype in NAMES:
        return dtype
    if type(dtype).__module__ == "torch":
        name = str(dtype).removeprefix("torch.")
    else:
        import numpy as np

        try:
            name = "" if dtype is None else np.dtype(dtype).name
        except (TypeError, ValueError, SyntaxError):
            name = ""
    if name not in NAMES:
        raise TypeError(f"dtype is {dtype!r}; use one of {', '.join(NAMES)}")
    return name


@lru_cache  # NumPy takes microseconds to name a type.
def require_supported(dtype: DType, role: str) -> None:
    """Refuses the argument `role` unless its type, which is NumPy's or like one, is one of ours."""
    if dtype.name in NAMES:
        return
    if getattr(dtype, "names", None):
        raise TypeError(f"{role} is structured; pass one field")
    if role in ("keys", "by", "labels") and getattr(dtype, "kind", "") in ("O", "S", "U", "T"):
        raise TypeError(
            f"the values of {role} are not numbers; "
            f"number them with numpy.unique({role}, return_inverse=True)[1]"
        )
    reason = _UNSUPPORTED.get(getattr(dtype, "kind", ""), "{0} is {1}; convert it to float64, say")
    raise TypeError(reason.format(role, dtype.name))
