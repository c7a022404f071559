"""The package as a whole: its imports, docstrings, stubs, threads and command."""

import ast
import doctest
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
import warpfold
from kinds import require
from warpfold import _core


def run_python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=True, timeout=300
    )


def test_a_framework_is_imported_only_for_its_arrays():
    report = "print(*sorted({'numpy', 'torch', 'cupy', 'jax', 'dask', 'mpi4py'} & set(sys.modules)), end=';')"
    done = run_python("-c", f"import sys, warpfold; {report}; warpfold.sum([1]); {report}")
    assert (done.stdout, done.stderr) == (";numpy;", "")


def test_a_framework_can_be_imported_afterwards():
    require("torch")
    run_python("-c", "import warpfold, torch")


@pytest.mark.parametrize("name", warpfold.__all__)
def test_each_name_has_an_example_that_is_right(name):
    names = {"warpfold": warpfold, "numpy": np}
    if name == "distributed":
        require("dask.array")
        names["dask"] = require("dask")
    tests = doctest.DocTestFinder().find(getattr(warpfold, name), name, globs=names)
    results = [doctest.DocTestRunner().run(test) for test in tests]
    assert sum(result.attempted for result in results) > 0
    assert sum(result.failed for result in results) == 0


def test_the_stub_lists_the_extensions_functions():
    stub = ast.parse(Path(warpfold.__file__).resolve().with_name("_core.pyi").read_text())
    listed = {node.name for node in stub.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert listed == {name for name in dir(_core) if not name.startswith("_")}


def test_other_threads_run_during_a_call():
    x = np.broadcast_to(np.ones(2**16, np.float32), (2**14, 2**16))
    ticks = []
    worker = threading.Thread(target=lambda: ticks.extend([len(ticks), warpfold.sum(x), len(ticks)]))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # So that the worker keeps the GIL unless the call lets it go.
    try:
        worker.start()
        while worker.is_alive():
            ticks.append(None)
            time.sleep(0.001)
    finally:
        sys.setswitchinterval(interval)
    before, total, after = (tick for tick in ticks if tick is not None)
    assert total == 2**30
    assert after > before


def test_the_command_is_in_the_package(tmp_path):
    np.save(tmp_path / "values.npy", np.arange(5))
    assert run_python("-m", "warpfold", "sum", tmp_path / "values.npy").stdout.strip() == "10"
    assert f"warpfold {warpfold.__version__}" in run_python("-m", "warpfold", "info").stdout
