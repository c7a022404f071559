"""The examples run, and do what they claim."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kinds import require

ROOT = Path(__file__).parent.parent


def example(name):
    spec = importlib.util.spec_from_file_location(name, ROOT / "examples" / f"{name}.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_basics_hold(capsys):
    require("torch")
    example("basics").main()
    assert "variance 0.083" in capsys.readouterr().out


def test_rms_norm_is_right_and_batch_invariant(capsys):
    torch = require("torch")
    module = example("rms_norm")
    x = torch.randn(2, 3, 5)
    torch.testing.assert_close(module.RmsNorm(5)(x), torch.nn.functional.rms_norm(x, [5], eps=1e-6))
    module.main()
    assert "1 output, 1 gradient" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("framework", ["torch", "jax"])
def test_training_converges(framework, capsys):
    require(framework)
    example(f"{framework}_training").main()
    assert capsys.readouterr().out == "The loss is 0.0000\n"


def test_top_p_draws_from_the_nucleus_in_proportion(capsys):
    torch = require("torch")
    module = example("top_p")
    logits = torch.tensor([0.1, 0.5, 0, 0.3, 0.1]).log().expand(800, -1)
    uniform = (torch.arange(800) + 0.5) / 800
    assert module.sample_top_p(logits, 0.75, uniform).bincount().tolist() == [0, 500, 0, 300]
    assert module.sample_top_p(logits, 1, uniform).bincount().tolist() == [80, 400, 0, 240, 80]
    module.main()
    assert capsys.readouterr().out.endswith("go down 0 times\n")


def test_the_sparse_product_works_on_every_kind(kind, capsys):
    module = example("sparse_product")
    operands = [1.0, 2.0, 3.0], [0, 2, 1], [0, 2, 2, 3], [1.0, 10.0, 100.0]
    assert kind.numpy(module.multiply(*map(kind.array, operands))).tolist() == [201, 0, 30]
    module.main()
    assert float(capsys.readouterr().out.split("within ")[1].split()[0]) < 1e-12


def test_message_passing_equals_a_loop_over_the_nodes(capsys):
    torch = require("torch")
    module = example("message_passing")
    features, layers = torch.randn(4, 3), torch.randn(2, 3, 3)
    sources, targets = torch.tensor([[0, 1, 2, 3, 3], [2, 0, 2, 2, 0]])
    expected = features.clone()
    for weight in layers:
        messages = (expected @ weight)[sources]
        for node in (0, 2):
            expected[node] += messages[targets == node].mean(0) + messages[targets == node].amax(0)
        expected = expected.tanh()
    torch.testing.assert_close(module.propagate(features, sources, targets, layers), expected)
    module.main()
    assert capsys.readouterr().out.endswith("give 1 result\n")


def test_routing_equals_a_dense_mixture_though_some_experts_are_idle(capsys):
    torch = require("torch")
    module = example("expert_routing")
    tokens, scores, experts = (torch.randn(shape).double() for shape in ((9, 4), (9, 5), (5, 4, 4)))
    scores[:, [0, 4]] = -torch.inf
    gates = scores.masked_fill(scores < scores.topk(2).values[:, 1:], -torch.inf).softmax(-1)
    expected = torch.einsum("te,ti,eio->to", gates, tokens, experts)
    torch.testing.assert_close(module.mix(tokens, scores, experts), expected)
    module.main()
    assert capsys.readouterr().out.endswith(", 0.0]\n")


def test_the_monthly_mean_works_on_every_kind(kind, capsys):
    module = example("monthly_mean")
    field = np.float32([[[1, 99], [5, 5]], [[2, 99], [np.nan, np.nan]], [[7, 99], [7, 7]]])
    operands = field, [0, 0, 11], [[2.0], [1.0]], [[True, False], [True, True]]
    means = module.monthly_mean(*map(kind.array, operands))
    np.testing.assert_array_equal(kind.numpy(means), [2.5, *[np.nan] * 10, 7])
    module.main()
    assert capsys.readouterr().out.endswith("The warmest is month 7\n")


def test_the_benchmark_checks_its_answers_and_draws_them(tmp_path):
    require("matplotlib")
    results, picture = tmp_path / "results.csv", tmp_path / "results.png"
    for script, *arguments in (
        ("compare.py", "cpu", "--log-size=22", "--filter=table|call|x1000 ", f"--csv={results}"),
        ("draw.py", results, picture, "A title"),
    ):
        subprocess.run([sys.executable, ROOT / "bench" / script, *arguments], check=True, timeout=300)
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_xarray_means_do_not_depend_on_the_chunks(capsys):
    require("xarray"), require("dask.array")
    example("xarray_means").main()
    assert capsys.readouterr().out == "3 chunkings give 1 answer from warpfold, and 3 from xarray\n"
