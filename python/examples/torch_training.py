"""Fits a vector to the means of groups in PyTorch: eagerly, compiled, and under vmap."""

import torch
import warpfold


def loss(weight: torch.Tensor, x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    scores = warpfold.dot(x, weight, axis=1)
    means = warpfold.mean(scores, by=labels, group_count=8, empty=0)
    return warpfold.sum_of_squares(means - 1)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(1)
    x, labels = torch.randn(64, 32, device=device), torch.randint(8, (64,), device=device)
    weight = torch.zeros(32, device=device, requires_grad=True)

    compiled = torch.compile(loss, fullgraph=True)
    for _ in range(100):
        (gradient,) = torch.autograd.grad(compiled(weight, x, labels), weight)
        assert torch.equal(gradient, torch.func.grad(loss)(weight, x, labels))
        with torch.no_grad():
            weight -= 0.05 * gradient

    of_each = torch.vmap(torch.func.grad(loss), in_dims=(None, 0, 0))(
        weight, x.view(4, 16, 32), labels.view(4, 16)
    )
    assert torch.equal(of_each[0], torch.func.grad(loss)(weight, x[:16], labels[:16]))
    print(f"The loss is {loss(weight, x, labels).item():.4f}")


if __name__ == "__main__":
    main()
