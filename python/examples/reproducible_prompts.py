"""A language model gives each prompt the same logits and text alone as in a left-padded batch.

It needs `transformers`, and downloads the models. Pass others by name or by folder.
"""

import argparse
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch
import transformers
import warpfold

MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M")
PROMPTS = (
    "The",
    "Once upon a time",
    "The capital of France is",
    "def fibonacci(n):",
    "Floating-point addition is not associative, so",
    "In 1969, three astronauts left the Earth on a rocket named",
    "To bake a loaf of bread you need flour, water, salt and",
    "She opened the letter slowly, because she already knew what it would say, and yet",
)


def generate(
    model: Any, tokenizer: Any, prompts: Sequence[str], count: int
) -> tuple[torch.Tensor, list[str]]:
    """For each prompt, the logits of `count` greedy steps, and their text."""
    batch = tokenizer(list(prompts), return_tensors="pt", padding=True, padding_side="left").to(model.device)
    output = model.generate(
        **batch,
        do_sample=False,
        min_new_tokens=count,
        max_new_tokens=count,
        output_logits=True,
        return_dict_in_generate=True,
        pad_token_id=tokenizer.pad_token_id,
    )
    return torch.stack(output.logits, 1), tokenizer.batch_decode(output.sequences[:, -count:])


def load(name: str, device: str) -> tuple[Any, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    tokenizer.pad_token = tokenizer.eos_token
    model: Any = transformers.AutoModelForCausalLM.from_pretrained(name)
    return model.to(device, torch.float32), tokenizer


def count_unchanged(model: Any, tokenizer: Any, count: int) -> tuple[int, int]:
    """How many prompts keep their logits in a batch, and how many their text."""
    batch_logits, batch_texts = generate(model, tokenizer, PROMPTS, count)
    same_logits = same_texts = 0
    for prompt, logits, text in zip(PROMPTS, batch_logits, batch_texts, strict=True):
        logits_alone, texts_alone = generate(model, tokenizer, [prompt], count)
        same_logits += torch.equal(logits_alone[0], logits)
        same_texts += texts_alone[0] == text
    return same_logits, same_texts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--tokens", type=int, default=16)
    arguments = parser.parse_args()
    for name in arguments.models:
        model, tokenizer = load(name, arguments.device)
        for label, mode in (
            ("PyTorch", nullcontext()),
            ("reproducible", warpfold.torch.reproducible(strict=True)),
        ):
            with mode:
                logits, texts = count_unchanged(model, tokenizer, arguments.tokens)
            kept = f"{logits} of {len(PROMPTS)} prompts keep their logits, and {texts} their text"
            print(f"{name}, {label}: {kept}")


if __name__ == "__main__":
    main()
