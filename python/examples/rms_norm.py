"""A batch-invariant RMSNorm for PyTorch: a row's output and gradient do not depend on the rows around it."""

import torch
import warpfold


class RmsNorm(torch.nn.Module):  # type: ignore[misc, unused-ignore]
    """x * weight / sqrt(mean(x²) + eps) over the last axis, with the same bits on the CPU and on a GPU."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(width))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return warpfold.rms_norm(x, self.weight)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(1)
    batch = torch.randn(1024, 4096, device=device)
    norm = RmsNorm(4096).to(device)

    outputs, gradients = set(), set()
    sizes = (1, 2, 7, 32, 255, 1024)
    for size in sizes:
        x = batch[:size].clone().requires_grad_()
        y = norm(x)
        y.backward(batch.flip(0)[:size])
        outputs.add(tuple(y[0].tolist()))
        gradients.add(tuple(x.grad[0].tolist()))
    print(f"Row 0 in {len(sizes)} batch sizes on {device}: {len(outputs)} output, {len(gradients)} gradient")


if __name__ == "__main__":
    main()
