"""The rows of the benchmark of groups, and their worst figures against the targets."""

from collections.abc import Callable
from dataclasses import dataclass

from group_cases import GroupCase

PEERS = {"cuda": ("atomic", "deterministic"), "cpu": ("bincount", "pandas", "index_add_")}
CASE_WIDTH = 50


@dataclass(frozen=True)
class Row:
    case: GroupCase
    seconds: dict[str, float]
    """Of the peers that ran, and of our calls: "warpfold" has labels, "reused" has the groups that "group"
    made, and "threads" has labels and every core."""
    read_ceiling: float
    """In bytes a second."""
    right: bool
    plan: str

    def lead(self, peer: str, ours: str = "warpfold") -> float | None:
        return self.seconds[peer] / self.seconds[ours] if {peer, ours} <= self.seconds.keys() else None

    def share(self, ours: str) -> float:
        return self.case.traffic / self.seconds[ours] / self.read_ceiling


@dataclass(frozen=True)
class Target:
    subject: str
    least: float
    figure: Callable[[Row], float | None]
    applies: Callable[[GroupCase], bool] = lambda case: True
    is_share: bool = False

    def verdict(self, rows: list[Row]) -> str:
        figures = {row.case: self.figure(row) for row in rows if self.applies(row.case)}
        measured = {case: figure for case, figure in figures.items() if figure is not None}
        if not measured:
            return f"{self.subject} not measured"
        case = min(measured, key=measured.__getitem__)
        worst = measured[case]
        against = (
            f"{worst:.1%} for {self.least:.0%}" if self.is_share else f"{worst:.2f}x for {self.least:g}x"
        )
        return f"{self.subject} {against}, {'met' if worst >= self.least else 'MISSED'} ({case})"


def _lead(peer: str) -> Callable[[Row], float | None]:
    return lambda row: row.lead(peer)


TARGETS = {
    "cuda": {
        "Against deterministic index_add_": [
            Target("any case", 3.5, _lead("deterministic")),
            Target("single values, Zipf", 100, _lead("deterministic"), lambda c: c.width == 1 and c.is_zipf),
        ],
        "Single values against atomic index_add_": [
            Target("up to 256 groups", 12, _lead("atomic"), lambda c: c.width == 1 and c.groups <= 256),
            Target("Zipf", 2, _lead("atomic"), lambda c: c.width == 1 and c.is_zipf),
            Target("any", 0.4, _lead("atomic"), lambda c: c.width == 1),
        ],
        "Rows against atomic index_add_": [
            Target("of 16", 1.5, _lead("atomic"), lambda c: c.width == 16),
            Target("of 64 and more", 3, _lead("atomic"), lambda c: c.width >= 64 and not c.is_mostly_output),
            Target(
                "mostly output, of the ceiling",
                0.7,
                lambda row: row.share("warpfold"),
                lambda c: c.width >= 64 and c.is_mostly_output,
                is_share=True,
            ),
        ],
        "Rows of 64 and more with a reused group": [
            Target(
                "of the ceiling", 0.8, lambda row: row.share("reused"), lambda c: c.width >= 64, is_share=True
            )
        ],
    },
    "cpu": {
        "One CPU thread": [
            Target("np.bincount", 0.5, _lead("bincount")),
            Target("pandas", 1, _lead("pandas")),
            Target("index_add_ on rows", 1, _lead("index_add_"), lambda c: c.width > 1),
            Target("every core against one", 1, lambda row: row.lead("warpfold", "threads")),
        ]
    },
}


def heading(device: str) -> str:
    ours = f"{'labels':>9}{'share':>6}{'group':>9}{'reused':>9}{'share':>6}"
    peers = "".join(f"{peer:>15}{'lead':>9}" for peer in PEERS[device])
    return f"{'µs, and the share of the read ceiling':{CASE_WIDTH}}{ours}{peers}"


def line(row: Row, device: str) -> str:
    def time(name: str, width: int) -> str:
        return f"{row.seconds[name] * 1e6:{width}.0f}"

    def ours(name: str) -> str:
        return f"{time(name, 9)}{row.share(name):6.0%}"

    def peer(name: str) -> str:
        return f"{time(name, 15)}{row.lead(name):8.2f}x" if name in row.seconds else " " * 24

    cells = ours("warpfold") + time("group", 9) + ours("reused") + "".join(map(peer, PEERS[device]))
    return f"{row.case!s:{CASE_WIDTH}}{cells}{'' if row.right else '  WRONG'}".rstrip()


def print_summary(rows: list[Row], device: str) -> None:
    print("\nThe worst figure for each target:")
    for work, targets in TARGETS[device].items():
        print(f"{work}: {'; '.join(target.verdict(rows) for target in targets)}")
