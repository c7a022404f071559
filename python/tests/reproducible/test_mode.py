"""What the reproducible mode reports, how it nests, and what it leaves behind."""

import copy
import threading

import pytest
import warpfold
from kinds import kind_named, require

torch = require("torch")
F = torch.nn.functional
reproducible = warpfold.torch.reproducible

generator = torch.Generator().manual_seed(0)
A, B = torch.randn(2, 300, 300, generator=generator)
IMAGE, FILTER = A[None, None], B[None, None, :3, :3]
OURS = warpfold.matmul(A, B)


def is_ours():
    """Whether this thread's products are warpfold's."""
    return torch.equal(A @ B, OURS)


def attention():
    return F.scaled_dot_product_attention(IMAGE, IMAGE / 16, IMAGE)


def test_an_example_has_the_same_bits_alone_on_the_cpu_as_in_a_batch(device):
    model = torch.nn.TransformerEncoderLayer(64, 4, dropout=0.0, batch_first=True)
    batch = torch.randn(8, 20, 64)
    with warpfold.torch.reproducible() as report:
        alone = model(batch[3:4])
        together = model.to(device)(batch.to(device))
    assert torch.equal(alone[0], together[3].cpu())
    assert not report.unsafe


def test_reductions_have_the_bits_of_our_own_calls(device):
    x = A.to(device)
    with reproducible(strict=True):
        got = x.sum(0), x.var(1), x.norm(), x.cumsum(0), x.softmax(0), F.layer_norm(x, [300]), x @ x
    wanted = (
        warpfold.sum(A, axis=0),
        warpfold.var(A, axis=1, correction=1),
        warpfold.norm(A),
        warpfold.cumulative_sum(A, axis=0),
        warpfold.softmax(A, 0),
        warpfold.layer_norm(A),
        warpfold.matmul(A, A),
    )
    torch.testing.assert_close([each.cpu() for each in got], wanted, rtol=0, atol=0)


def test_an_unsafe_operation_runs_and_is_reported_once_by_name():
    x = IMAGE.clone().requires_grad_()
    with pytest.warns(warpfold.torch.NotReproducibleWarning) as caught, reproducible() as report:
        result = F.conv2d(x, FILTER)
        F.conv2d(x, FILTER).sum().backward()
    assert torch.equal(result, F.conv2d(x, FILTER))
    assert report.unsafe == {"aten.convolution": 2, "aten.convolution_backward": 1}
    assert [str(each.message).split()[0] for each in caught] == list(report.unsafe)


def test_strict_raises_before_the_operation_changes_anything():
    x = A.clone()
    with pytest.raises(warpfold.torch.NotReproducibleError, match=r"aten\.atan_ "), reproducible(strict=True):
        x.atan_()
    assert torch.equal(x, A)


def test_a_random_draw_on_a_gpu_is_reported():
    kind_named("torch-cuda")
    for draw in (torch.rand, torch.randn, torch.randperm):
        with pytest.raises(warpfold.torch.NotReproducibleError, match="random"), reproducible(strict=True):
            draw(20, device="cuda")


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("mm", lambda: A.cfloat() @ B.cfloat()),
        ("mul", lambda: A.cfloat() * B.cfloat()),
        ("mm", lambda: torch.mm(A.to_sparse(), B)),
        ("add", lambda: A + B.to_sparse()),
        ("threshold", lambda: F.threshold(A.bfloat16(), 0.1, 0)),
        ("linear", lambda: F.linear(torch.nested.nested_tensor([A[:2], A[:3]]), B)[1]),
        ("median", lambda: (A > 0).long().median(0)[1]),
        ("atan", lambda: torch.arange(3).atan()),
        ("linalg_pinv", lambda: torch.linalg.pinv(torch.complex(A[:4, :4], B[:4, :4]))),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_call_that_warpfold_cannot_take_runs_in_pytorch_and_is_reported(name, call):
    with reproducible() as report:
        result = call()
    assert report.unsafe.keys() & {f"aten.{name}", f"aten.add{name}"}
    assert torch.equal(result, call())


@pytest.mark.parametrize(
    "call",
    [
        lambda: torch.mm(A, B[:7]),
        lambda: torch.mm(A, B.double()),
        lambda: A.sum(2),
        lambda: torch.ones(3, dtype=torch.long).div_(2),
        lambda: torch.ones(3).add_(A[:3, :3], alpha=2),
        lambda: torch.ones(3).index_add(0, torch.tensor([3]), torch.ones(1)),
        lambda: torch.ones(3).scatter_add(0, torch.tensor([-1]), torch.ones(1)),
        lambda: F.cross_entropy(A, torch.full((300,), 300)),
        lambda: F.scaled_dot_product_attention(A, B[:, :7], B),
        lambda: F.scaled_dot_product_attention(IMAGE, IMAGE, IMAGE, torch.ones(2, 1, 300, 300)),
        lambda: F.cross_entropy(torch.ones(2, 4, 3, 3), torch.ones(2, 2, 2, dtype=torch.long)),
        lambda: F.binary_cross_entropy(A, B.sigmoid()),
        lambda: F.leaky_relu_(A.clone().requires_grad_() * 2, -1).sum().backward(),
        lambda: F.gelu(torch.arange(3)),
        lambda: torch.addmm(A[:2], A, B, beta=0),
        lambda: torch.empty(3).uniform_(0, torch.inf),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_bad_call_is_still_an_error(call):
    with pytest.raises((RuntimeError, IndexError)), reproducible():
        call()


@pytest.mark.parametrize(
    "call",
    [
        lambda: torch.div(1.0, torch.tensor(3.0)),
        lambda: torch.mul(2.0, A.bfloat16()),
        lambda: torch.div(7.0, A, rounding_mode="trunc"),
        lambda: A.bfloat16() + 1e39,
        lambda: torch.addmm(A, A.log(), B, alpha=0),
        lambda: A.cumsum(0, dtype=torch.int32),
        lambda: F.cross_entropy(A, torch.full((300,), 156, dtype=torch.uint8)),
        lambda: F.logsigmoid(A.T),
        lambda: A.T.index_add(0, torch.tensor([1]), B[:1]),
    ],
)
def test_unusual_calls_have_the_results_and_strides_of_pytorch(call):
    with reproducible(strict=True):
        result = call()
    torch.testing.assert_close(result, call(), check_stride=True)


def test_products_whose_order_pytorch_picks_by_size_do_not_depend_on_the_batch():
    calls = (
        lambda x: torch.einsum("bi,ij,jk->bk", x, A[:32], B[:, :32]),
        lambda x: torch.linalg.multi_dot([x, A[:32], B[:, :32]]),
    )
    with reproducible(strict=True):
        for call in calls:
            assert torch.equal(call(A[:, :32])[:1], call(A[:1, :32]))
        assert torch.equal(torch.linalg.vecdot(A, B), torch.stack(list(map(torch.linalg.vecdot, A, B))))


@pytest.mark.filterwarnings("ignore")
def test_jagged_and_fake_tensors_pass_through():
    jagged = torch.nested.nested_tensor([A[:2], A[:3]], layout=torch.jagged)
    with reproducible(strict=True):
        assert torch.equal(F.layer_norm(jagged, [300]).unbind()[1], warpfold.layer_norm(A[:3]))
        with torch._subclasses.FakeTensorMode():
            assert (torch.ones(2, 3) @ torch.randn(3, 40)).exp().shape == (2, 40)


def test_integers_and_meta_tensors_are_not_reported():
    with reproducible(strict=True):
        counts = torch.arange(6).view(2, 3)
        assert (counts @ counts.T).sum().remainder(7).item() == 83 % 7
        assert F.conv2d(IMAGE.to("meta"), FILTER.to("meta")).exp().sum(-1).shape == (1, 1, 298)


@pytest.mark.filterwarnings("error")
def test_products_can_be_left_to_pytorch():
    with reproducible(strict=True, matmul=False) as report:
        product, attended, total = A @ B, attention(), A.sum(0)
    assert torch.equal(product, A @ B)
    assert not torch.equal(product, OURS)
    assert torch.equal(attended, attention())
    assert torch.equal(total, warpfold.sum(A, axis=0))
    assert report.unsafe == {"aten.mm": 1, "aten._scaled_dot_product_flash_attention_for_cpu": 1}


@pytest.mark.filterwarnings("ignore")
def test_the_innermost_block_decides_and_every_block_gets_the_report():
    with reproducible(strict=True) as outer:
        with reproducible(matmul=False) as inner:
            assert not is_ours()
            A.atan()
        assert is_ours()
        with pytest.raises(warpfold.torch.NotReproducibleError):
            A.atan()
    assert inner.unsafe == outer.unsafe == {"aten.mm": 1, "aten.atan": 1}


def test_an_exception_restores_everything(monkeypatch):
    monkeypatch.setattr(torch.backends.opt_einsum, "enabled", True)

    def state():
        from torch.optim.optimizer import _global_optimizer_pre_hooks

        operator = "aten::scaled_dot_product_attention"
        return (
            is_ours(),
            attention().tolist(),
            torch.backends.mha.get_fastpath_enabled(),
            torch._C._len_torch_dispatch_stack(),
            torch._C._dispatch_has_kernel_for_dispatch_key(operator, "AutogradCPU"),
            torch._dynamo.eval_frame._stance.stance,
            len(_global_optimizer_pre_hooks),
            torch.backends.opt_einsum.enabled,
        )

    with reproducible():
        inside = state()
    before = state()
    assert all(one != other for one, other in zip(inside, before, strict=True))
    with pytest.raises(KeyError), reproducible(), reproducible():
        raise KeyError
    assert state() == before


def test_other_threads_are_left_alone():
    seen = []
    thread = threading.Thread(target=lambda: seen.extend((is_ours(), attention())))
    with reproducible():
        thread.start()
        thread.join()
    assert seen[0] is False
    assert torch.equal(seen[1], attention())


@pytest.mark.filterwarnings("ignore")
def test_a_compiled_function_runs_eagerly_inside_and_compiled_outside():
    runs = []

    def backend(graph, _inputs):
        return lambda *arguments: runs.append(1) or graph(*arguments)

    compiled = torch.compile(lambda a, b: a @ b, backend=backend, fullgraph=True)
    compiled(A, B)
    with reproducible(strict=True):
        assert torch.equal(compiled(A, B), OURS)
    assert len(runs) == 1
    compiled(A, B)
    assert len(runs) == 2


def test_inference_mode_and_no_grad_give_the_bits_of_training(device):
    layer = torch.nn.TransformerEncoderLayer(20, 2, 40, 0.0, batch_first=True).to(device).eval()
    x = A[:12, :20].reshape(2, 6, 20).to(device)
    results = []
    for grad_mode in (torch.enable_grad, torch.no_grad, torch.inference_mode):
        with reproducible(strict=True), grad_mode():
            results.append(F.rms_norm(layer(x), [20]).std(-1))
    assert torch.equal(results[0], results[1])
    assert torch.equal(results[0], results[2])


def test_in_place_and_out_forms_have_the_bits_of_the_plain_ones(device):
    a, b = A.to(device), B.to(device)
    with reproducible(strict=True):
        assert torch.equal(a.clone().T.tanh_(), a.T.tanh())
        assert torch.equal(a.clone().addmm_(a, b), torch.addmm(a, a, b))
        assert torch.equal(torch.sum(a, 0, out=a.new_empty(0)), a.sum(0))
        assert torch.equal(torch.div(a, 3, out=torch.empty_like(a)), a / 3)
        assert a.T.exp().stride() == a.T.stride()
        assert F.rms_norm(a.T, [300]).is_contiguous()


def test_a_scalar_divides_truly_and_is_not_rounded_to_16_bits(device):
    with reproducible(strict=True):
        for scalar in (0.3, torch.tensor(0.3), torch.tensor(0.3, device=device)):
            x = A.to(device)
            assert torch.equal((x / scalar).cpu(), A / torch.full_like(A, 0.3))
            for operation in (torch.add, torch.mul, torch.div):
                narrow = x.bfloat16()
                assert torch.equal(operation(narrow, scalar), operation(narrow.float(), 0.3).bfloat16())


def test_ties_go_to_the_first(device):
    x = (A > 0).float().to(device)
    with reproducible(strict=True):
        top, order = x.topk(5).indices, x.argsort(descending=True)
    assert torch.equal(order, x.argsort(stable=True, dim=-1, descending=True))
    assert torch.equal(top, order[:, :5])


def test_a_seed_gives_nearly_the_values_that_it_gives_outside():
    def draws():
        torch.manual_seed(1)
        return torch.randn(5), torch.randn(1001), torch.empty(40).uniform_(-2, 3), torch.randint(99, (9,))

    with reproducible(strict=True):
        inside = draws()
    torch.testing.assert_close(inside, draws())


@pytest.mark.parametrize(
    ("optimizer", "options"),
    [
        ("AdamW", {}),
        ("Adam", {"weight_decay": 0.1, "amsgrad": True, "maximize": True}),
        ("SGD", {"momentum": 0.9, "weight_decay": 0.1, "nesterov": True}),
        ("RMSprop", {"centered": True}),
    ],
)
def test_every_form_of_an_optimizer_takes_the_same_steps(device, optimizer, options):
    def trained(where, **form):
        parameters = [each.to(where).requires_grad_() for each in copy.deepcopy([A, B[0]])]
        stepper = getattr(torch.optim, optimizer)(parameters, lr=0.01, **options, **form)
        for _ in range(3):
            for each in parameters:
                each.grad = each.detach().sin()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=form.get("foreach"))
            stepper.step()
        return [each.detach().cpu() for each in parameters]

    forms = [{"foreach": False}, {"foreach": True}, *([{"fused": True}] if "Adam" in optimizer else [])]
    with reproducible(strict=True):
        wanted = trained("cpu")
        for form in forms:
            torch.testing.assert_close(trained(device, **form), wanted, rtol=0, atol=0)
    torch.testing.assert_close(wanted, trained("cpu"), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["Adagrad", "NAdam", "RAdam", "ASGD"])
def test_an_optimizer_takes_one_form_by_default_on_every_device(device, name):
    def trained(where, **form):
        parameter, forms = A.to(where, copy=True).requires_grad_(), []
        stepper = getattr(torch.optim, name)([parameter], **form)
        for _ in range(8):
            parameter.grad = parameter.detach().sin()
            stepper.step(lambda: forms.append(stepper.param_groups[0]["foreach"]))
        assert forms == [False] * 8
        assert stepper.param_groups[0]["foreach"] is form.get("foreach")
        return parameter.detach().cpu()

    with reproducible(strict=True):
        assert torch.equal(trained(device), trained("cpu", foreach=False))


@pytest.mark.parametrize(
    "step", [torch._foreach_sqrt_, torch._foreach_zero_, lambda tensors: torch._foreach_mul_(tensors, 10.0)]
)
def test_a_step_on_lists_invalidates_what_autograd_saved(step):
    x = A.clone().requires_grad_()
    with reproducible(strict=True):
        loss = x.square().sum()
        with torch.no_grad():
            step([x])
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            loss.backward()
