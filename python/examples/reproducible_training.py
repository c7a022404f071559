"""Trains a small transformer to reverse sequences, and prints a fingerprint of its weights.

The fingerprint is the same with any number of threads, any instruction set and either device. With --plain,
which leaves the mode out, it is not.
"""

import argparse
import hashlib
from contextlib import nullcontext

import torch
import warpfold
from torch import nn

SYMBOLS, LENGTH, WIDTH = 16, 12, 32


def make_model() -> nn.ModuleDict:
    layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, 0.0, "gelu", batch_first=True, norm_first=True)
    parts = {
        "symbols": nn.Embedding(SYMBOLS, WIDTH),
        "positions": nn.Embedding(LENGTH, WIDTH),
        "layers": nn.TransformerEncoder(layer, 2, nn.LayerNorm(WIDTH), enable_nested_tensor=False),
        "head": nn.Linear(WIDTH, SYMBOLS),
    }
    return nn.ModuleDict(parts)


def train(device: str, steps: int) -> tuple[float, str]:
    """The last loss, and the fingerprint. All random draws are made on the CPU."""
    torch.manual_seed(0)
    model = make_model().to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-2)
    for _ in range(steps):
        sequences = torch.randint(SYMBOLS, (16, LENGTH)).to(device)
        logits = model["head"](model["layers"](model["symbols"](sequences) + model["positions"].weight))
        loss = nn.functional.cross_entropy(logits.flatten(0, 1), sequences.flip(1).flatten())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    weights = nn.utils.parameters_to_vector(model.parameters()).detach().cpu().numpy()
    return loss.item(), hashlib.sha256(weights.tobytes()).hexdigest()[:16]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--plain", action="store_true")
    arguments = parser.parse_args()
    with nullcontext() if arguments.plain else warpfold.torch.reproducible(strict=True):
        loss, fingerprint = train(arguments.device, arguments.steps)
    print(f"loss {loss:.4f}, fingerprint {fingerprint}")


if __name__ == "__main__":
    main()
