"""The lines of the benchmark of rows, and its figures against the targets."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import geometric_mean

from row_cases import FEWEST_CLASSES, LONGEST_SHORT_ROW, NORMALISERS, RECURRENCES, RowCase

CASE_WIDTH = 44
PEERS = ("eager", "compiled")


@dataclass(frozen=True)
class Figure:
    case: RowCase
    step: str
    seconds: dict[str, float]
    """Of "warpfold", and of the peers that ran."""
    copy_seconds: float
    """The time of a copy with the step's least traffic."""
    right: bool

    def share(self) -> float:
        return self.copy_seconds / self.seconds["warpfold"]

    def lead(self, *peers: str) -> float:
        """Over the best of those peers that ran."""
        return min(self.seconds[peer] for peer in peers if peer in self.seconds) / self.seconds["warpfold"]


@dataclass(frozen=True)
class Target:
    subject: str
    applies: Callable[[Figure], bool]
    mean: float | None = None
    worst: float | None = None
    peers: tuple[str, ...] = ()
    """With none, the target is a share of a copy."""

    def verdict(self, figures: list[Figure]) -> str:
        chosen = [each for each in figures if self.applies(each)]
        if not chosen:
            return f"{self.subject}: not measured"
        values = [each.lead(*self.peers) if self.peers else each.share() for each in chosen]
        worst = chosen[values.index(min(values))]
        mean = self._against(geometric_mean(values), self.mean)
        least = self._against(min(values), self.worst)
        return f"{self.subject}: mean {mean}; worst {least} ({worst.case} {worst.step})"

    def _against(self, value: float, least: float | None) -> str:
        def show(number: float) -> str:
            return f"{number:.2f}x" if self.peers else f"{number:.0%}"

        return show(value) + (
            "" if least is None else f" for {show(least)}, {'met' if value >= least else 'MISSED'}"
        )


def _is_large(each: Figure) -> bool:
    return each.case.group != "graph"


def _forward(*functions: str, dtype: str = "", least: int = 0, most: int = 2**62) -> Callable[[Figure], bool]:
    return lambda each: (
        _is_large(each)
        and each.step == "forward"
        and each.case.function in functions
        and dtype in ("", each.case.dtype)
        and least <= each.case.length <= most
    )


def _long_rows(function: str, least: int, **shares: float) -> list[Target]:
    return [
        Target(f"Long {function}, {dtype}", _forward(function, dtype=dtype, least=least), worst=share)
        for dtype, share in shares.items()
    ]


def _float32(step: str) -> Callable[[Figure], bool]:
    return lambda each: each.step == step and each.case.dtype == "float32" and "eager" in each.seconds


TARGETS = {
    "cuda": [
        Target("Forward, rows of 64 to 16,384", _forward(*NORMALISERS, most=LONGEST_SHORT_ROW), 0.93, 0.85),
        *_long_rows("softmax", LONGEST_SHORT_ROW + 1, float32=0.85, bfloat16=0.72),
        *_long_rows("cross_entropy", FEWEST_CLASSES, float32=0.92, bfloat16=0.78),
        Target("Forward and backward", lambda each: each.step == "both", 0.85),
        Target(
            "The better of eager and compiled", lambda each: "compiled" in each.seconds, 1.15, 0.93, PEERS
        ),
        Target("Eager", lambda each: _is_large(each) and "eager" in each.seconds, 1.15, 0.93, ("eager",)),
        Target("1 to 64 rows from a graph", lambda each: not _is_large(each), worst=1, peers=("eager",)),
        Target("linear_recurrence", _forward(*RECURRENCES), worst=0.7),
    ],
    "cpu": [
        Target("One thread, float32, forward", _float32("forward"), worst=0.9, peers=("eager",)),
        Target("One thread, float32, with backward", _float32("both"), worst=0.9, peers=("eager",)),
    ],
}


def heading() -> str:
    peers = "".join(f"{peer:>9}" for peer in PEERS)
    columns = "".join(f"{step:>9}{'copy':>5}{peers}" for step in ("forward", "both"))
    return f"{'µs, share of a copy, and lead over each peer':{CASE_WIDTH}}{columns}"


def line(figures: list[Figure]) -> str:
    """For the steps of one case."""
    text = f"{figures[0].case!s:{CASE_WIDTH}}"
    for each in figures:
        text += f"{each.seconds['warpfold'] * 1e6:9.1f}{each.share():5.0%}"
        text += "".join(f"{each.lead(peer):8.2f}x" if peer in each.seconds else " " * 9 for peer in PEERS)
    return text.rstrip() + "".join(f"  WRONG {each.step}" for each in figures if not each.right)


def print_summary(figures: list[Figure], device: str) -> None:
    print("\nThe figures for each target; means are geometric:")
    for target in TARGETS[device]:
        print(target.verdict(figures))
