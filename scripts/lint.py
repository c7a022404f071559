#!/usr/bin/env python3
"""Checks format, layers, snippets, C++ and CUDA (clang-tidy), Python (ruff, mypy), shell and web/."""

import argparse
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import batches
import layers
import snippets
import tidy

ROOT = Path(__file__).resolve().parent.parent
HEADERS = (".h", ".hpp", ".cuh")
UNITS = (".c", ".cpp", ".cu")
PYTHON = (".py", ".pyi")
RUFF = ("ruff", "--config=scripts/ruff.toml")
BIOME = ("biome", "check", "--error-on-warnings")
SLOW_SECONDS = 30

# Sources by their paths, and the compiler's flags for all of them.
TidyGroup = tuple[dict[str, str], tuple[str, ...]]


def project_files() -> list[str]:
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    return [file for file in subprocess.check_output(listing, text=True).splitlines() if Path(file).is_file()]


def ending(files: list[str], *suffixes: str) -> list[str]:
    return [file for file in files if file.endswith(suffixes)]


def run(command: list[str]) -> bool:
    """Prints the command's output in one piece if it fails."""
    start = time.monotonic()
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    except FileNotFoundError:
        print(f"{command[0]} is not on PATH; `make lint` installs it", flush=True)
        return False
    if done.returncode != 0:
        print(done.stdout, end="", flush=True)
    if (seconds := time.monotonic() - start) > SLOW_SECONDS:
        print(f"slow: {' '.join(command[:3])} took {seconds:.0f} s", flush=True)
    return done.returncode == 0


def over(files: list[str], *command: str) -> list[list[str]]:
    """The command with `files` as its arguments, or no command if there are none."""
    return [[*command, *files]] if files else []


def web_sources(files: list[str]) -> list[str]:
    return [file for file in ending(files, ".js", ".ts", ".css", ".html", ".json") if file.startswith("web/")]


def format_commands(files: list[str]) -> list[list[str]]:
    return [
        *over(ending(files, *HEADERS, *UNITS), "clang-format-22", "-i"),
        *over(ending(files, *PYTHON), *RUFF, "format"),
        *over(web_sources(files), *BIOME, "--write", "--linter-enabled=false"),
    ]


def quick_commands(files: list[str]) -> list[list[str]]:
    python = ending(files, *PYTHON)
    typed = [file for file in python if "tests" not in Path(file).parts]
    return [
        *over(ending(files, *HEADERS, *UNITS), "clang-format-22", "--dry-run", "--Werror"),
        *over(python, *RUFF, "format", "--diff"),
        *over(python, *RUFF, "check"),
        *over(typed, "mypy", "--strict", "--ignore-missing-imports", "--cache-dir=/dev/null"),
        *over(ending(files, ".sh", ".ci/run"), "shellcheck"),
        *over(web_sources(files), *BIOME),
        *over(["web"] if web_sources(files) else [], "tsc", "--project"),
    ]


def tidy_groups(files: list[str], sources: dict[str, str], build: Path) -> list[TidyGroup]:
    """The files of a folder that can be joined form one group. The largest groups come first."""
    # A header is checked as part of a file that includes it, and alone only if there is none.
    included = {target for file in files for _, _, target in layers.includes(file, sources)}
    database = tidy.read_database(build)
    groups: dict[tuple[Path, tuple[str, ...]], dict[str, str]] = {}
    for file in files:
        if file in included:
            continue
        path = Path(file)
        if flags := tidy.flags_for(path, database):
            joins = file.endswith(UNITS) and batches.can_join(sources[file]) and not tidy.has_own_checks(path)
            groups.setdefault((path.parent if joins else path, flags), {})[file] = sources[file]
        else:
            print(f"{file}: not checked by clang-tidy, since there is no nvcc")
    return sorted(((group, flags) for (_, flags), group in groups.items()), key=lambda each: -len(each[0]))


def tidy_commands(group: TidyGroup) -> list[list[str]]:
    """Checks a group as one unit, and gives a command for each file that has not passed so."""
    sources, flags = group
    check = partial(tidy.faulty_lines, like=Path(next(iter(sources))), flags=flags)
    return [tidy.command(file, flags) for file in batches.suspects(sources, check)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders; default: all")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="a configured build folder")
    parser.add_argument("--format", action="store_true", help="format the files instead of checking them")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    paths = [path.resolve() for path in arguments.paths]
    build = arguments.build.resolve()

    os.chdir(ROOT)
    everything = project_files()
    for path in paths:
        if not any((ROOT / file).is_relative_to(path) for file in everything):
            parser.error(f"{path} holds none of the project's files")
    files = [file for file in everything if any((ROOT / file).is_relative_to(path) for path in paths)]
    if arguments.format:
        return 0 if all(map(run, format_commands(files))) else 1
    if not (build / "compile_commands.json").exists():
        parser.error(f"{build} is not a configured build folder; name one with --build")

    sources = {file: Path(file).read_text() for file in ending(everything, *HEADERS, *UNITS)}
    cpp = ending(files, *HEADERS, *UNITS)
    violations = [message for file in cpp for message in layers.violations(file, sources)]
    examples = {file: Path(file).read_text() for file in everything if snippets.is_source(file)}
    for page in ending(files, ".md"):
        violations += snippets.violations(page, Path(page).read_text(), examples)
    for message in violations:
        print(message, flush=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        alone = chain.from_iterable(pool.map(tidy_commands, tidy_groups(cpp, sources, build)))
        results = list(pool.map(run, [*quick_commands(files), *alone]))
    failures = len(violations) + results.count(False)
    print(f"lint: {len(files)} files, {failures} failed checks")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
