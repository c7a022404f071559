"""What the release offered is still there, and what it stored still opens."""

import base64
import json
import pickle
import re
import tarfile
from pathlib import Path

import pytest
import warpfold
from record import flags_of, parameters_of, public_names, results_of

RELEASE = Path(__file__).with_name("0.1.0")
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
ACCUMULATORS = [json.loads(line) for line in (RELEASE / "accumulators.jsonl").read_text().splitlines()]
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")

# What each example prints when it has worked.
EXAMPLES = {
    "basics": r"variance 0\.083",
    "rms_norm": r"1 output, 1 gradient",
    "sparse_product": r"within \de-1[3-9] of the dense product",
    "top_p": r"go down 0 times\n$",
}


@pytest.mark.parametrize("stored", ACCUMULATORS, ids=lambda each: "{kind} {dtype} {values}".format(**each))
def test_a_stored_accumulator_opens_with_its_results(stored):
    opened = [warpfold.ExactSum.from_bytes(base64.b64decode(stored["stored"]))]
    opened += [pickle.loads(base64.b64decode(data)) for data in stored["pickles"].values()]
    merged = warpfold.ExactSum(stored["dtype"], stored["kind"])
    merged.merge(opened[0])
    for total in (*opened, merged):
        assert type(total) is warpfold.ExactSum
        assert (total.kind, total.dtype, total.count) == (stored["kind"], stored["dtype"], stored["count"])
        assert results_of(total) == stored["results"]


@pytest.mark.parametrize(("name", "released"), INTERFACE["python"].items(), ids=list(INTERFACE["python"]))
def test_a_python_name_takes_every_call_that_it_took(name, released):
    found = public_names()[name]
    if released is None:
        return
    today = parameters_of(found)
    by_name = {parameter[0]: parameter for parameter in today}
    for place, (word, kind, default) in enumerate(released):
        match = today[place] if kind in POSITIONAL else by_name[word]
        assert match[1] in (kind, "POSITIONAL_OR_KEYWORD"), word
        assert match[0] == word or kind == "POSITIONAL_ONLY"
        assert default in (None, match[2]), word
        del by_name[match[0]]
    required = [word for word, kind, default in by_name.values() if default is None and "VAR" not in kind]
    assert required == []


@pytest.mark.parametrize(("command", "flags"), INTERFACE["command"].items(), ids=list(INTERFACE["command"]))
def test_a_command_has_every_flag_that_it_had(command, flags):
    assert set(flags) <= set(flags_of(*command.split()))


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_released_example_runs(name, capsys):
    with tarfile.open(RELEASE / "sources.tar.gz") as sources:
        code = sources.extractfile(f"python/examples/{name}.py").read()
    if b"import torch" in code:
        pytest.importorskip("torch")
    exec(compile(code, f"{name}.py", "exec"), {"__name__": "__main__"})
    assert re.search(EXAMPLES[name], capsys.readouterr().out)
