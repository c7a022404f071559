"""Command lines for clang-tidy, which cannot take nvcc's flags from a compilation database."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from itertools import pairwise
from pathlib import Path


def search_flags(command: str) -> list[str]:
    """The include folders and definitions in a g++ or nvcc command."""
    words = shlex.split(command.replace("-isystem=", "-isystem "))
    return [
        word
        for before, word in pairwise(words)
        if word.startswith(("-I", "-D", "-isystem")) or before == "-isystem"
    ]


def sources_of(file: Path) -> list[str]:
    """The file itself, or those that it includes if CMake wrote it for a unity build."""
    if file.parent.name != "Unity":
        return [str(file)]
    return re.findall(r'#include "(.+)"', file.read_text())


def read_database(build: Path) -> dict[str, list[str]]:
    entries = json.loads((build / "compile_commands.json").read_text())
    return {
        source: search_flags(entry["command"])
        for entry in entries
        for source in sources_of(Path(entry["file"]))
    }


def language_flags(path: Path) -> list[str] | None:
    """None for a CUDA file on a machine without the toolkit."""
    if path.suffix == ".c":
        return ["-xc", "-std=c11"]
    is_cuda = path.suffix in (".cu", ".cuh")
    flags = ["-xcuda" if is_cuda else "-xc++", "-std=c++20"]
    nvcc = shutil.which("nvcc")
    if nvcc is None:
        return None if is_cuda else flags
    toolkit = Path(nvcc).resolve().parent.parent
    if is_cuda:
        flags += [f"--cuda-path={toolkit}", "--cuda-host-only", "--cuda-gpu-arch=sm_90"]
        # Unlike nvcc, clang would refuse std::declval in a concept that a kernel checks.
        flags += ["-foffload-implicit-host-device-templates"]
    return [*flags, f"-isystem{toolkit}/include", f"-isystem{toolkit}/include/cccl"]


def binding_flags(path: Path) -> list[str]:
    """Lint does not configure the Python package, so its headers are in no command."""
    if path.parts[0] != "python":
        return []
    import nanobind

    outside = (nanobind.include_dir(), sysconfig.get_path("include"))
    return [f"-I{Path('python').resolve()}", *(f"-isystem{folder}" for folder in outside)]


def flags_for(path: Path, database: dict[str, list[str]]) -> tuple[str, ...] | None:
    language = language_flags(path)
    if language is None:
        return None
    # A header, or a file that this build leaves out, borrows the flags of the file with the closest path.
    file = str(path.resolve())
    closest = max(database, key=lambda other: len(os.path.commonprefix([file, other])))
    return (*database[closest], *binding_flags(path), *language)


def command(file: str, flags: tuple[str, ...], *options: str) -> list[str]:
    return ["clang-tidy-22", "--quiet", *options, file, "--", *flags]


def has_own_checks(path: Path) -> bool:
    return any((folder / ".clang-tidy").exists() for folder in path.parents[:-1])


def faulty_lines(text: str, like: Path, flags: tuple[str, ...]) -> list[int] | None:
    """Checks `text` as if it lay beside the file `like`. None if it passes."""
    with tempfile.NamedTemporaryFile("w", suffix=like.suffix) as unit:
        unit.write(text)
        unit.flush()
        words = command(
            unit.name, (*flags, f"-iquote{like.parent}", "-ferror-limit=0"), "--config-file=.clang-tidy"
        )
        done = subprocess.run(words, capture_output=True, text=True)
    lines = re.findall(rf"^{re.escape(unit.name)}:(\d+):\d+: error:", done.stdout, re.MULTILINE)
    return None if done.returncode == 0 else [int(line) for line in lines]
