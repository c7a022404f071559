"""The random benchmark draws what it says, and notices a wrong answer."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from kinds import require

BENCH = Path(__file__).parents[2] / "bench"


def test_a_draw_depends_only_on_its_seed(bench):
    draw_cases = bench("random_cases").draw_cases
    assert draw_cases(1, "large", 50) == draw_cases(1, "large", 80)[:50]
    assert not set(draw_cases(1, "large", 50)) & set(draw_cases(2, "large", 50))


@pytest.mark.parametrize(
    ("size", "least", "most"), [("large", 200e6, 500e6), ("medium", 8e6, 12e6), ("small", 1, 256e3)]
)
def test_a_draw_has_its_size_and_every_kind_of_call(bench, size, least, most):
    cases = bench("random_cases").draw_cases(3, size, 2000)
    element_bytes = bench("cases").ELEMENT_BYTES
    assert all(least <= case.inputs * case.size * element_bytes[case.dtype] <= most for case in cases)
    assert len({case.operation for case in cases}) == 21
    assert {case.operation for case in cases if case.exact} == {"sum", "var"}
    assert len({case.dtype for case in cases}) == 13
    assert len({(len(case.shape), case.axes) for case in cases}) == 3 + 7 + 15
    layouts = Counter(case.layout for case in cases)
    assert layouts["permuted"] / len(cases) == pytest.approx(1 / 4, abs=0.03)
    assert layouts["sliced"] / len(cases) == pytest.approx(1 / 8, abs=0.03)


def test_strides_are_those_of_the_permuted_or_sliced_array(bench):
    for case in bench("random_cases").draw_cases(4, "small", 200):
        stored = (*case.shape[:-1], case.shape[-1] + sum(case.margins))
        array = np.empty([stored[axis] for axis in case.order], np.uint8).transpose(np.argsort(case.order))
        assert (case.strides, case.stored_size) == (array.strides, array.size)


def test_the_check_passes_our_answers_and_fails_changed_ones(bench):
    torch = require("torch")
    inputs, is_right = bench("random_inputs"), bench("random_check").is_right
    for case in sorted(bench("random_cases").draw_cases(5, "small", 150), key=inputs.pool_key):
        (operands,) = inputs.inputs_of(case, "cpu", 1)
        result = bench("random_contenders").in_warpfold(case)(*operands)
        results = list(result) if case.operation == "minmax" else [result]
        assert is_right(case, operands, results), case
        assert case.traffic == sum(x.numel() * x.element_size() for x in (*operands, *results))
        last = results[-1].view(-1)[-1:]
        if last.is_floating_point():
            last.copy_(-last - last.sign() - (last == 0).float())
        else:
            last.view(torch.uint8)[0] ^= 1
        assert not is_right(case, operands, results), case


def test_the_suite_writes_its_rows_and_its_picture(tmp_path):
    require("torch")
    require("matplotlib")
    rows, picture = tmp_path / "rows.jsonl", tmp_path / "rows.png"
    options = ["cpu", "--sizes=small", "--count=30", f"--json={rows}", f"--picture={picture}"]
    subprocess.run([sys.executable, BENCH / "random_suite.py", *options], check=True, timeout=300)
    assert [json.loads(line)["right"] for line in rows.read_text().splitlines()] == [True] * 30
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_training_benchmark_checks_its_gradients(bench):
    torch = require("torch")
    require("jax")
    options = ["cpu", "--size=small", "--count=60", "--rounds=1"]
    done = subprocess.run(
        [sys.executable, BENCH / "training.py", *options],
        check=True,
        timeout=300,
        capture_output=True,
        text=True,
    )
    assert "in geometric mean" in done.stdout
    wanted = torch.tensor([1.0, 2.0], dtype=torch.float64)
    assert not bench("training").is_near(torch.tensor([1.0, 2.01]), wanted)
