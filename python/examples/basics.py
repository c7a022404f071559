"""The first calls: axes, scans, segments and exact sums, on a GPU if PyTorch has one."""

import pickle

import torch
import warpfold


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    x = torch.rand(64, 50257, device=device)
    totals = warpfold.sum(x, axis=1)
    running = warpfold.cumulative_sum(x, axis=1)
    assert torch.equal(running[:, -1], totals)
    assert warpfold.sum(x[7]) == totals[7]
    assert warpfold.sum([1e30, 1, -1e30], exact=True) == 1
    print(warpfold.plan(warpfold.sum, x, axis=1))

    *batches, last = x.chunk(4)
    elsewhere = warpfold.ExactSum("float32", kind="moments")
    elsewhere.add(last)
    from_another_process = pickle.dumps(elsewhere)

    moments = warpfold.ExactSum("float32", kind="moments")
    for batch in batches:
        moments.add(batch, skip_nan=True)
    moments.merge(pickle.loads(from_another_process))
    variance = moments.result("var", correction=1, dtype="float64")
    assert variance == warpfold.var(x, correction=1, dtype="float64", exact=True)
    print(f"on {device}: variance {float(variance):.4f}")


if __name__ == "__main__":
    main()
