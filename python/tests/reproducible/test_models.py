"""Whole models in the mode: several architectures with random weights, and the two examples."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import warpfold
from kinds import kind_named, require

torch = require("torch")
transformers = require("transformers")
reproducible = warpfold.torch.reproducible

ROOT = Path(__file__).parents[2]
SIZES = {
    "vocab_size": 97,
    "hidden_size": 160,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "pad_token_id": 0,
}
GATED = {"intermediate_size": 200, "num_key_value_heads": 2}
ARCHITECTURES = {
    "gpt2": {},
    "gpt_neox": {"intermediate_size": 200},
    "llama": GATED,
    "mistral": {**GATED, "sliding_window": 9},
    "qwen3": {**GATED, "head_dim": 40},
    "mixtral": {**GATED, "num_local_experts": 4, "experts_implementation": "eager"},
    "gemma": {**GATED, "head_dim": 40},
}

pytestmark = pytest.mark.filterwarnings("ignore")


def random_model(name, dtype=torch.float32):
    """The model, a left-padded batch, and its mask."""
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(name, **SIZES, **ARCHITECTURES[name])
    model = transformers.AutoModelForCausalLM.from_config(config).to(dtype).eval()
    mask = (torch.arange(20) >= torch.tensor([[0], [7], [19]])).long()
    return model, torch.randint(3, 97, mask.shape) * mask, mask


def forward(model, tokens, mask):
    tokens, mask = tokens.to(model.device), mask.to(model.device)
    positions = (mask.cumsum(1) - 1).clamp(min=0)
    return model(tokens, attention_mask=mask, position_ids=positions, labels=tokens.where(mask > 0, -100))


def logits_and_gradients(model, tokens, mask):
    output = forward(model, tokens, mask)
    results = output.logits[mask > 0], *torch.autograd.grad(output.loss, list(model.parameters()))
    return [each.detach().cpu() for each in results]


@pytest.mark.parametrize("name", ARCHITECTURES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_padding_and_the_cache_change_no_logit(device, name, dtype):
    model, tokens, mask = random_model(name, dtype)
    with reproducible(strict=True), torch.no_grad():
        output = model.to(device).generate(
            tokens.to(device),
            attention_mask=mask.to(device),
            do_sample=False,
            min_new_tokens=4,
            max_new_tokens=4,
            output_logits=True,
            return_dict_in_generate=True,
        )
        for row, logits, kept in zip(
            output.sequences.cpu(), torch.stack(output.logits, 1), mask.sum(1), strict=True
        ):
            alone = row[None, 20 - kept : -1]
            wanted = forward(model.cpu(), alone, torch.ones_like(alone)).logits[0, -4:]
            assert torch.equal(logits.cpu(), wanted.float())


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_logits_and_gradients_are_near_those_of_pytorch(name):
    model, tokens, _ = random_model(name)
    with reproducible(strict=True):
        ours = logits_and_gradients(model, tokens, torch.ones_like(tokens))
    torch.testing.assert_close(ours, logits_and_gradients(model, tokens, torch.ones_like(tokens)))


@pytest.mark.parametrize("name", ARCHITECTURES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_gpu_has_the_logits_and_gradients_of_the_cpu(name, dtype):
    kind_named("torch-cuda")
    model, tokens, mask = random_model(name, dtype)
    with reproducible(strict=True):
        wanted = logits_and_gradients(model, tokens, mask)
        got = logits_and_gradients(model.cuda(), tokens, mask)
    torch.testing.assert_close(got, wanted, rtol=0, atol=0)


def output_of(script, *arguments, **environment):
    command = [sys.executable, ROOT / script, *arguments]
    return subprocess.check_output(command, env=os.environ | environment, text=True, timeout=900)


@pytest.mark.parametrize("name", ["distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M"])
def test_each_prompt_of_a_trained_model_keeps_its_logits_in_a_batch(device, name):
    try:
        transformers.AutoTokenizer.from_pretrained(name)
        transformers.AutoModelForCausalLM.from_pretrained(name)
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")
    plain, ours = output_of(
        "examples/reproducible_prompts.py", name, f"--device={device}", "--tokens=3"
    ).splitlines()
    assert ours.endswith("reproducible: 8 of 8 prompts keep their logits, and 8 their text")
    assert "PyTorch: 8 of 8" not in plain


def test_training_ends_with_the_same_weights_everywhere(device):
    def lines(*arguments):
        plain = {"ATEN_CPU_CAPABILITY": "default", "WARPFOLD_SIMD": "portable", "OMP_NUM_THREADS": "1"}
        best = {"WARPFOLD_NUM_THREADS": "3", "OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
        return (
            output_of("examples/reproducible_training.py", *arguments, **plain),
            output_of("examples/reproducible_training.py", *arguments, f"--device={device}", **best),
        )

    first, second = lines()
    assert first == second
    assert float(first.split()[1].rstrip(",")) < 0.05
    if device == "cuda" or torch.backends.cpu.get_cpu_capability() != "DEFAULT":
        assert len(set(lines("--plain", "--steps=5"))) == 2


def test_the_benchmark_checks_its_products(bench):
    models = bench("models")
    ours, theirs, is_right = models.time_product(torch.randn(3, 200), [torch.randn(200, 50)])
    assert is_right
    assert min(ours, theirs) > 0
