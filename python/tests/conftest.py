import importlib
import os
from pathlib import Path

import hypothesis
import pytest
from kinds import CPU_KINDS, GPU_KINDS, kind_named

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "2")

hypothesis.settings.register_profile(
    "warpfold",
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("warpfold")


@pytest.fixture(scope="session", params=CPU_KINDS + GPU_KINDS)
def kind(request):
    return kind_named(request.param)


@pytest.fixture(scope="session", params=GPU_KINDS)
def gpu_kind(request):
    return kind_named(request.param)


@pytest.fixture
def bench(monkeypatch):
    """Imports a module of the benchmarks by its name."""
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "bench")
    return importlib.import_module
