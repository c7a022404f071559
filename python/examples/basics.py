"""The first calls: axes, scans, groups, windows, rows and exact sums, on a GPU if PyTorch has one."""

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

    rewards = torch.tensor([0.0, 0.0, 8.0, 1.0, 2.0], device=device)  # Two episodes.
    returns = warpfold.linear_recurrence(0.5, rewards, reverse=True, offsets=[0, 3, 5])
    assert returns.tolist() == [2, 4, 8, 2, 2]

    labels = torch.randint(12, (64,), device=device)
    means = warpfold.mean(x, by=labels, group_count=12, empty=0)
    groups = warpfold.group(labels, 12)
    assert torch.equal(warpfold.mean(x, by=groups, empty=0), means)
    windows = warpfold.max(x, axis=1, offsets=([0, 50], [100, 150]))
    assert torch.equal(windows[:, 1], x[:, 50:150].amax(1))
    counts = warpfold.histogram(x, [0, 0.5, 1])
    assert counts[0] == (x < 0.5).sum()

    logits = torch.randn(8, 50257, device=device)
    probabilities = warpfold.softmax(logits)
    assert torch.equal(warpfold.softmax(logits[3].cpu()), probabilities[3].cpu())
    targets = torch.randint(50257, (8,), device=device)
    loss = warpfold.mean(warpfold.cross_entropy(logits, targets))
    warpfold.cross_entropy_backward(1 / 8, logits, targets, out=logits)
    assert loss > 0
    assert logits.sum(1).abs().max() < 1e-5

    activations, weight = torch.randn(64, 768, device=device), torch.randn(3072, 768, device=device)
    outputs = warpfold.matmul(activations, weight.T)
    assert torch.equal(warpfold.matmul(activations[5].cpu(), weight.T.cpu()), outputs[5].cpu())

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
