"""A batch-invariant RMSNorm for PyTorch: a row's output and gradient do not depend on the rows around it."""

from typing import Any

import torch
import warpfold


class RmsNorm(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """x * weight / sqrt(mean(x²) + eps) over the last axis, with the same bits on the CPU and on a GPU."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor, weight: torch.Tensor, eps: float = 1e-6) -> Any:
        ctx.save_for_backward(x, weight)
        ctx.eps = eps
        return warpfold.rms_norm(x, weight, eps)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[misc, unused-ignore]
    def backward(ctx: Any, grad: torch.Tensor) -> tuple[Any, Any, None]:
        x, weight = ctx.saved_tensors
        return *warpfold.rms_norm_backward(grad, x, weight, ctx.eps), None


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.manual_seed(1)
    batch = torch.randn(1024, 4096, device=device)
    weight = torch.rand(4096, device=device)

    outputs, gradients = set(), set()
    sizes = (1, 2, 7, 32, 255, 1024)
    for size in sizes:
        x = batch[:size].clone().requires_grad_()
        y = RmsNorm.apply(x, weight)
        y.backward(batch.flip(0)[:size])
        outputs.add(tuple(y[0].tolist()))
        gradients.add(tuple(x.grad[0].tolist()))
    print(f"Row 0 in {len(sizes)} batch sizes on {device}: {len(outputs)} output, {len(gradients)} gradient")


if __name__ == "__main__":
    main()
