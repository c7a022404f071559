"""Joins source files into one translation unit, so that clang-tidy parses their headers only once."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence

# What would clash with the other files, change them, or look used because one of them uses it.
SOLITARY = re.compile(r"^(int main\(|#\s*define |using [\w:]+::\w+[,;]|namespace \w+ =)", re.MULTILINE)
INCLUDE = re.compile(r'#include ["<][^">]+[">]')


def can_join(text: str) -> bool:
    return SOLITARY.search(text) is None


def join(texts: Sequence[str]) -> tuple[str, list[int]]:
    """The joined text, and the line at which each of `texts` starts in it.

    They are pasted rather than included, since some checks look only at the main file.
    """
    lines: list[str] = []
    starts = []
    included: set[str] = set()
    for text in texts:
        starts.append(len(lines) + 1)
        # An earlier file's include is dropped only once, so that this file's own duplicates still show.
        earlier = set(included)
        for line in text.splitlines():
            include = match[0] if (match := INCLUDE.match(line)) else ""
            lines.append("" if include in earlier else line)
            earlier.discard(include)
            if include:
                included.add(include)
    return "\n".join(lines) + "\n", starts


def suspects(sources: Mapping[str, str], faulty_lines: Callable[[str], list[int] | None]) -> list[str]:
    """The files that must be checked alone, since they did not pass together.

    `faulty_lines` checks a joined text. It gives None for a pass, and otherwise the lines that it faulted.
    The cause may be only that two files use one name, so the verdict on a suspect is that of its own run.
    """
    files = list(sources)
    while len(files) > 1:
        text, starts = join([sources[file] for file in files])
        lines = faulty_lines(text)
        if lines is None:
            return [file for file in sources if file not in files]
        blamed = {files[bisect_right(starts, line) - 1] for line in lines} or set(files)
        files = [file for file in files if file not in blamed]
    return list(sources)
