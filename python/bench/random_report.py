"""Summarises the rows of the random suite, in words and as a picture."""

import statistics
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Row:
    """One call's measurements."""

    size: str
    call: str
    operation: str
    dtype: str
    layout: str
    exact: bool
    seconds: dict[str, float]
    share: float
    """The least traffic over our time, as a share of a copy's."""
    lead: float | None
    """Times the speed of the fastest peer, if any has the call. A peer's sums are never exact."""
    right: bool
    plan: str


def _groups(rows: list[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for size in dict.fromkeys(row.size for row in rows):
        for name, exact in ((size, False), (f"{size} exact", True)):
            if members := [row for row in rows if (row.size, row.exact) == (size, exact)]:
                groups[name] = members
    return groups


def _shares(rows: list[Row]) -> list[float]:
    return sorted(row.share for row in rows)


def _leads(rows: list[Row]) -> list[float]:
    return sorted(row.lead for row in rows if row.lead is not None)


def print_worst(rows: list[Row], count: int) -> None:
    def show(title: str, candidates: list[Row], key: Callable[[Row], float]) -> None:
        print(f"\n{title}")
        for row in sorted(candidates, key=key)[:count]:
            lead = "" if row.lead is None else f"{row.lead:.2f}x"
            print(f"{row.share:7.1%}{lead:>8}{row.seconds['warpfold'] * 1e6:10.1f} µs  {row.call}")
            print(textwrap.indent(row.plan.rstrip(), " " * 32))

    for name, members in _groups(rows).items():
        if members[0].size != "small":
            show(f"{name}: the lowest shares of a copy", members, lambda row: row.share)
        if not members[0].exact or members[0].size == "small":
            compared = [row for row in members if row.lead is not None]
            show(f"{name}: the slowest beside a peer", compared, lambda row: row.lead or 0)


def print_summary(rows: list[Row], bar: float) -> None:
    """`bar` is the lead under which a call counts as lost."""
    print(f"\n{'':20}{'Share of a copy':^30}{'Times the fastest peer':^40}".rstrip())
    titles = ("geomean", "9 in 10", "worst", "calls", "geomean", f"< {bar}x", "worst")
    print(f"{'':14}{'calls':>6}{''.join(f'{title:>10}' for title in titles)}")
    for name, members in _groups(rows).items():
        shares, leads = _shares(members), _leads(members)
        cells = [
            f"{x:.1%}" for x in (statistics.geometric_mean(shares), shares[len(shares) // 10], shares[0])
        ]
        if leads:
            lost = sum(lead < bar for lead in leads) / len(leads)
            cells += [str(len(leads)), f"{statistics.geometric_mean(leads):.2f}x"]
            cells += [f"{lost:.1%}", f"{leads[0]:.2f}x"]
        print(f"{name:14}{len(members):6}{''.join(f'{cell:>10}' for cell in cells)}")


def draw(rows: list[Row], title: str, path: Path) -> None:
    """Draws each group's calls in order, from the slowest to the fastest."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 4.5), layout="constrained")
    by_share, by_lead = figure.subplots(1, 2)
    for color, (name, members) in enumerate(_groups(rows).items()):
        shares = [100 * share for share in _shares(members)] if members[0].size != "small" else []
        for panel, values in ((by_share, shares), (by_lead, [] if members[0].exact else _leads(members))):
            if values:
                places = [100 * (rank + 0.5) / len(values) for rank in range(len(values))]
                panel.plot(places, values, ".-", ms=3, color=f"C{color}", label=f"{name} ({len(values)})")
    by_share.set(ylabel="% of a copy's speed", ylim=(0, 130))
    by_lead.set(ylabel="times the fastest peer's speed", yscale="log")
    by_lead.axhline(1, color="black", linewidth=0.8)
    for panel in (by_share, by_lead):
        panel.set(xlabel="% of calls, slowest first", xlim=(0, 100))
        panel.grid(alpha=0.3)
        if panel.get_legend_handles_labels()[0]:
            panel.legend(loc="lower right")
    figure.suptitle(title)
    figure.savefig(path, dpi=80)
