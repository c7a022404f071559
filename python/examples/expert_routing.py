"""A mixture of experts. Each token goes to its two best experts, and some experts get no token."""

from itertools import pairwise

import torch
import warpfold


def mix(tokens: torch.Tensor, scores: torch.Tensor, experts: torch.Tensor) -> torch.Tensor:
    """`scores` has a row for each token and a column for each expert, which is a square matrix."""
    best, chosen = scores.topk(2)
    routes = warpfold.group(chosen, len(experts))
    senders = routes.order // 2  # The order counts the choices, of which each token has two.
    batches = pairwise(routes.offsets.tolist())  # An expert with no tokens has an empty batch.
    outputs = [
        tokens[senders[begin:end]] @ expert for (begin, end), expert in zip(batches, experts, strict=True)
    ]
    gates = best.softmax(-1).flatten()[routes.order]
    return warpfold.sum(torch.cat(outputs), by=senders, group_count=len(tokens), weights=gates[:, None])


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(1)
    tokens, experts = torch.randn(512, 64, device=device), torch.randn(8, 64, 64, device=device) / 8
    scores = torch.randn(512, 8, device=device)
    scores[:, [2, 7]] = -torch.inf
    print("Mixed:", tuple(mix(tokens, scores, experts).shape))

    best, chosen = scores.topk(2)
    gates = warpfold.mean(best.softmax(-1), by=chosen, group_count=len(experts), empty=0)
    print("Tokens for each expert:", warpfold.bincount(chosen, len(experts)).tolist())
    print("Their mean gate:", [round(gate, 2) for gate in gates.tolist()])


if __name__ == "__main__":
    main()
