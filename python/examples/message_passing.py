"""Message passing on a graph. The edges are sorted once, and every layer reuses the order."""

import torch
import warpfold


def propagate(
    features: torch.Tensor, sources: torch.Tensor, targets: torch.Tensor, layers: torch.Tensor
) -> torch.Tensor:
    """In each layer, a node adds the mean and the greatest of its messages, or 0 if it gets none."""
    incoming = warpfold.group(targets, len(features))
    for weight in layers:
        messages = (features @ weight)[sources]
        mean = warpfold.mean(messages, by=incoming, empty=0)
        greatest = warpfold.max(messages, by=incoming, empty=0)
        features = torch.tanh(features + mean + greatest)
    return features


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(1)
    nodes, edges, width = 2000, 20_000, 32
    sources = torch.randint(nodes, (edges,), device=device)
    targets = (nodes * torch.rand(edges, device=device) ** 4).long()  # A few nodes get most of the edges.
    features = torch.randn(nodes, width, device=device)
    layers = torch.randn(3, width, width, device=device) / width**0.5

    results = {propagate(features, sources, targets, layers).cpu().numpy().tobytes() for _ in range(3)}
    fewest, most = map(int, warpfold.minmax(warpfold.bincount(targets, nodes)))
    print(f"Nodes get {fewest} to {most} messages, and 3 runs on {device} give {len(results)} result")


if __name__ == "__main__":
    main()
