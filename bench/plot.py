#!/usr/bin/env python3
"""Draws bandwidth against row length from the benchmark's CSV: plot.py RESULTS.csv PICTURE.png TITLE"""

import csv
import sys

import matplotlib.pyplot as plt

PANELS = {
    "float32, along rows": ("float32 matrices", "1"),
    "float32, down columns": ("float32 matrices", "0"),
    "bfloat16, along rows": ("bfloat16 matrices", "1"),
    "bfloat16, down columns": ("bfloat16 matrices", "0"),
}


def row_length(row: dict[str, str]) -> int:
    """The second extent of a shape such as '268435x1000 axis 1'."""
    return int(row["shape"].split()[0].split("x")[1])


def main(results: str, picture: str, title: str) -> None:
    with open(results, newline="") as file:
        rows = list(csv.DictReader(file))
    figure, grid = plt.subplots(2, 2, figsize=(11, 7), sharex=True, sharey=True, layout="constrained")
    for panel, (name, (group, axis)) in zip(grid.flat, PANELS.items(), strict=True):
        shown = [row for row in rows if row["group"] == group and row["shape"].endswith(axis)]
        for colour, op in enumerate(["sum", "max", "argmax", "var"]):
            series = [row for row in shown if row["op"] == op]
            lengths = [row_length(row) for row in series]
            panel.plot(lengths, [float(row["gb_per_s"]) for row in series], f"C{colour}.-", ms=3, label=op)
            if series[0]["peer"]:
                rates = [float(row["bytes"]) / float(row["peer_microseconds"]) / 1e3 for row in series]
                panel.plot(lengths, rates, f"C{colour}:", label=f"{series[0]['peer']} {op}")
        ceiling = float(shown[0]["gb_per_s"]) / float(shown[0]["share_of_ceiling"])
        panel.axhline(ceiling, color="grey", lw=1, label="plain read")
        panel.set(title=name, xscale="log", xlabel="row length", ylabel="GB/s", ylim=(0, 1.05 * ceiling))
        panel.label_outer()
    grid[0, 0].legend(loc="lower right", ncols=2, fontsize="small")
    figure.suptitle(title)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
