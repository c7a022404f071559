"""In the mode, a query's result has the bits that the keys which it sees give alone."""

from functools import partial

import pytest
import warpfold
from kinds import require

torch = require("torch")
attend = torch.nn.functional.scaled_dot_product_attention
reproducible = warpfold.torch.reproducible

LENGTH = 300
"""It is more than a chunk of queries, and more than two runs of a product."""


def draw(*shape, device="cpu", dtype=torch.float32):
    generator = torch.Generator().manual_seed(sum(shape))
    return torch.randn(3, *shape, generator=generator).to(device, dtype).unbind()


def masks():
    query, key = torch.arange(LENGTH)[:, None], torch.arange(LENGTH)
    causal, padding = key <= query, torch.tensor([0, 37])[:, None, None, None]
    return {
        "left padding": causal & (key >= padding),
        "right padding": key < LENGTH - padding,
        "a gap": causal & ((key < 100) | (key >= 100 + padding)),
        "documents": causal & (key // 70 == query // 70),
        "a window": causal & (key > query - 150),
        "one for each head": causal & (key % torch.arange(1, 5)[:, None, None] == 0),
    }


@pytest.mark.parametrize("name", masks())
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_keys_that_are_masked_change_no_bit(device, name, dtype):
    q, k, v = draw(2, 4, LENGTH, 8, dtype=dtype)
    k, v, mask = k[:, :2], v[:, :2], masks()[name]
    lowest = torch.zeros(mask.shape, dtype=dtype).masked_fill(~mask, torch.finfo(dtype).min)
    with reproducible(strict=True):
        results = [
            attend(*(each.to(device) for each in (q, k, v, given)), enable_gqa=True).cpu()
            for given in (mask, lowest)
        ]
        assert torch.equal(*results)
        for batch, head, query in [(0, 0, 0), (0, 1, 299), (1, 2, 40), (1, 3, 255), (1, 3, 256), (1, 0, 299)]:
            seen = mask.expand(2, 4, LENGTH, LENGTH)[batch, head, query]
            alone = attend(q[batch, head, query, None], k[batch, head // 2, seen], v[batch, head // 2, seen])
            assert torch.equal(results[0][batch, head, query], alone[0])


@pytest.mark.parametrize("name", ["left padding", "right padding"])
def test_padding_may_hold_anything_and_a_float_mask_may_hide_it_with_10000(device, name):
    q, k, v = draw(2, 1, LENGTH, 8, device=device)
    mask = masks()[name].to(device)
    is_used, has_keys = mask.any(-2).unsqueeze(-1), mask.any(-1, keepdim=True)
    with reproducible(strict=True):
        wanted = attend(q, k, v, mask)
        assert torch.equal(attend(q, k, v, torch.where(mask, 0.0, -1e4)).where(has_keys, 0), wanted)
        for grad_mode in (torch.enable_grad, torch.no_grad):
            with grad_mode():
                result = attend(q, k.where(is_used, torch.nan), v.where(is_used, torch.inf), mask)
            assert torch.equal(result, wanted)


def test_second_derivatives_and_forward_mode_work():
    leaves = [each.requires_grad_() for each in draw(1, 2, 3, 2, dtype=torch.float64)]
    function = partial(attend, attn_mask=torch.tensor([False, True, True]))
    with reproducible(strict=True):
        assert torch.autograd.gradcheck(function, leaves, check_forward_ad=True)
        assert torch.autograd.gradgradcheck(function, leaves)


def test_a_decoding_step_equals_its_row_of_a_causal_prefill(device):
    q, k, v = draw(1, 2, LENGTH, 16, device=device)
    with reproducible(strict=True):
        prefill = attend(q, k, v, is_causal=True)
        for i in (0, 1, 127, 128, 256, 299):
            step = attend(q[..., i, None, :], k[..., : i + 1, :], v[..., : i + 1, :])
            assert torch.equal(step, prefill[..., i, None, :])


@pytest.mark.parametrize("name", [*masks(), "causal", "bias"])
def test_values_and_gradients_are_those_of_pytorch(device, name):
    leaves = [each.requires_grad_() for each in draw(2, 4, LENGTH, 8, device=device, dtype=torch.float64)]
    mask = masks().get(name)
    if name == "bias":
        leaves.append(draw(4, LENGTH, LENGTH, device=device, dtype=torch.float64)[0].requires_grad_())

    def results():
        given = leaves[3].where(masks()["left padding"].to(device), -torch.inf) if name == "bias" else mask
        given = given if given is None else given.to(device)
        result = attend(*leaves[:3], given, is_causal=name == "causal", scale=0.4)
        return result, *torch.autograd.grad(result, leaves, leaves[0].detach())

    with reproducible(strict=True):
        ours = results()
    torch.testing.assert_close(ours, results())


def test_the_scores_are_not_kept_for_the_backward_pass():
    q, k, v = (each.requires_grad_() for each in draw(1, 1, 2048, 4))
    sizes = []

    def pack(tensor):
        sizes.append(tensor.numel())
        return tensor

    with reproducible(strict=True), torch.autograd.graph.saved_tensors_hooks(pack, lambda tensor: tensor):
        attend(q, k, v)
    assert 0 < max(sizes) <= q.numel()


def test_dropout_draws_the_same_weights_in_the_backward_pass():
    q, k, v = draw(1, 1, LENGTH, 8, dtype=torch.float64)
    with reproducible(strict=True):
        result = attend(q, k, v.requires_grad_(), dropout_p=0.5)
        (gradient,) = torch.autograd.grad(result, v, q)
    assert not torch.allclose(result, attend(q, k, v))
    torch.testing.assert_close((gradient * v).sum(), (result * q).sum())  # The result is linear in v.
