"""The benchmark of groups draws what it says, notices a wrong answer, and reports the worst figures."""

import json
import sys

import pytest
import warpfold
from kinds import require


@pytest.fixture
def torch():
    return require("torch")


def test_a_draw_depends_only_on_its_seed_and_has_its_range(bench, torch):
    draw_cases = bench("group_cases").draw_cases
    cases = draw_cases(1, 500)
    assert cases[:20] == draw_cases(1, 20) != draw_cases(2, 20)
    assert all(99e6 < case.traffic <= 1e9 and case.groups >= 12 for case in cases)
    assert {1, 16, 64, 4096} < {case.width for case in cases}
    assert max(case.groups for case in cases) > 2e6


def test_the_check_notices_one_lost_value(bench, torch):
    cases, is_right = bench("group_cases"), bench("groups").is_right
    x, labels = cases.inputs_of(cases.GroupCase("test", 2**16, 1, 12, "zipf"), "cpu")
    assert (labels.bincount()[0] / labels.bincount()[3]).item() == pytest.approx(4, rel=0.1)
    assert is_right(x, labels, 12, warpfold.sum(x, by=labels))
    lost = labels.index_fill(0, torch.nonzero((labels != labels[0]) & (x.abs() > 0.1))[0], -1)
    assert not is_right(x, labels, 12, warpfold.sum(x, by=lost))


def test_the_summary_has_the_worst_case_of_each_target(bench, torch, capsys):
    cases, report = bench("group_cases").named_cases(), bench("group_report")
    seconds = {"warpfold": 1.0, "reused": 1.0, "atomic": 20.0}
    rows = [report.Row(case, seconds, case.traffic, True, "") for case in cases]
    rows[2] = report.Row(cases[2], {**seconds, "atomic": 11.0}, 1.0, True, "")
    report.print_summary(rows, "cuda")
    summary = capsys.readouterr().out
    assert f"up to 256 groups 11.00x for 12x, MISSED ({cases[2]}); Zipf 20.00x for 2x, met" in summary
    assert "any case not measured" in summary


def test_a_run_writes_its_rows(bench, torch, tmp_path, monkeypatch):
    rows, threads = tmp_path / "rows.jsonl", torch.get_num_threads()
    monkeypatch.setattr(sys, "argv", ["groups.py", "cpu", "--shrink=2048", "--count=4", f"--json={rows}"])
    try:
        assert bench("groups").main() == 0
    finally:
        warpfold.set_thread_count(0)
        torch.set_num_threads(threads)
    assert [json.loads(line)["right"] for line in rows.read_text().splitlines()] == [True] * 18
