"""PyTorch's tracers and transforms: compile, export, make_fx, vmap, meta tensors and autocast."""

import subprocess
import sys

import numpy as np
import pytest
import warpfold
from kinds import jit_trace, kind_named, require
from reference import assert_same_bits
from sample_calls import ALL, DIFFERENTIABLE, SIZED_BY_DATA, examples_of

torch = require("torch")
make_fx = require("torch.fx.experimental.proxy_tensor").make_fx
TorchDispatchMode = require("torch.utils._python_dispatch").TorchDispatchMode

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

# Tracing is slow, so it takes one case of each operation, and one of each variant.
SAMPLE = list(
    {
        str(case): case
        for key in ("name", "variant")
        for case in {getattr(each, key): each for each in ALL}.values()
    }.values()
)


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def kind(request):
    torch.compiler.reset()
    return kind_named(request.param)


def assert_all_same(kind, got, wanted):
    for ours, theirs in zip(got, wanted, strict=True):
        assert_same_bits(kind.numpy(ours.detach()), kind.numpy(theirs.detach()))


def results_and_gradients(function, variables):
    results = function(*variables)
    outputs = [result for result in results if result.requires_grad]
    if not outputs:
        return results
    return *results, *torch.autograd.grad(
        outputs, variables, [each.detach().nan_to_num() for each in outputs]
    )


def on(case, kind, dtype=np.float32):
    function, variables = case.on(kind, dtype)
    needs_grad = case in [*DIFFERENTIABLE, *SIZED_BY_DATA]
    return function, [each.requires_grad_(needs_grad) for each in variables]


class Recorder(TorchDispatchMode):
    """Keeps the last call of each of our operators."""

    def __init__(self):
        super().__init__()
        self.calls = {}

    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        if operator.namespace == "warpfold":
            self.calls[operator] = arguments
        return operator(*arguments, **keywords)


def test_every_operator_passes_opcheck(kind):
    with Recorder() as recorder:
        for case in (*ALL, *SIZED_BY_DATA[:2]):
            results_and_gradients(*on(case, kind))
    assert {operator._opname for operator in recorder.calls} == {*warpfold._operators.table.OPERATIONS}
    for operator, arguments in recorder.calls.items():
        leaves = [each.detach() if torch.is_tensor(each) else each for each in arguments]
        for leaf in leaves:
            if torch.is_tensor(leaf) and leaf.is_floating_point():
                leaf.data = leaf.nan_to_num()  # opcheck takes NaN to differ from NaN.
                leaf.requires_grad_(not operator._opname.endswith("_backward"))
        torch.library.opcheck(operator, leaves)


@pytest.mark.parametrize("case", SAMPLE + SIZED_BY_DATA, ids=str)
def test_a_whole_graph_with_symbolic_shapes_has_the_eager_bits(kind, case):
    function, variables = on(case, kind)
    compiled = torch.compile(function, fullgraph=True, dynamic=True, backend="aot_eager")
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        got = results_and_gradients(compiled, variables)
    assert_all_same(kind, got, results_and_gradients(function, variables))


def model(x, weight, labels, targets):
    hidden = warpfold.rms_norm(x, weight)
    pooled = warpfold.mean(hidden, by=labels, group_count=4, empty=0)
    scores = warpfold.cumulative_sum(pooled, axis=1, reverse=True) + warpfold.max(hidden, axis=0)
    return warpfold.mean(warpfold.cross_entropy(scores, targets)), warpfold.std(x.T, axis=1)


def model_inputs(kind, rows):
    random = np.random.default_rng(rows)
    x, weight = (kind.array(random.normal(size=shape).astype(np.float32)) for shape in ((rows, 33), 33))
    constants = kind.array(random.integers(0, 5, rows)), kind.array(random.integers(0, 33, 4))
    return [x.requires_grad_(), weight.requires_grad_()], constants


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_inductor_has_the_eager_bits(kind, mode):
    if mode != "default" and kind.name == "torch-cpu":
        pytest.skip("CUDA graphs need a GPU")
    compiled = torch.compile(model, fullgraph=True, mode=mode)
    for rows in (20, 20, 20, 20):
        variables, constants = model_inputs(kind, rows)
        got = results_and_gradients(lambda *each, rest=constants: compiled(*each, *rest), variables)
        assert_all_same(
            kind, got, results_and_gradients(lambda *each, rest=constants: model(*each, *rest), variables)
        )


def test_one_graph_serves_every_batch_size(kind):
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    with torch._dynamo.config.patch(error_on_recompile=True):
        for rows in (20, 7, 150):
            variables, constants = model_inputs(kind, rows)
            got = results_and_gradients(lambda *each, rest=constants: compiled(*each, *rest), variables)
            assert_all_same(kind, got[:2], model(*variables, *constants))


def test_constants_and_groups_can_be_compiled(kind):
    def function(x, groups):
        by_list = warpfold.sum(x, by=[1, 0, 1], weights=[0.1, 0.2, 0.3])
        by_array = warpfold.max(x, offsets=np.array([0, 1, 3]), where=[True, False, True])
        return (
            by_list,
            by_array,
            warpfold.mean(x, by=groups, dtype=np.float64),
            warpfold.sum(x, axis=-1, dtype=x.dtype),
        )

    arguments = kind.array(np.array([1, 2, 4], np.float32)), warpfold.group(kind.array([0, 0, 1]))
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    assert_all_same(kind, compiled(*arguments), function(*arguments))


def run_script(source, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", source, *arguments], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_first_call_of_a_process_can_be_compiled():
    script = """
import warpfold, torch
print(torch.compile(lambda x: warpfold.sum(x), fullgraph=True, backend="aot_eager")(torch.ones(3)).item())
"""
    assert run_script(script) == "3.0\n"


class Model(torch.nn.Module):
    def forward(self, x, weight, labels, targets):
        return model(x, weight, labels, targets)


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_takes_other_batch_sizes(kind, strict):
    rows = torch.export.Dim("rows")
    variables, constants = model_inputs(kind, 20)
    shapes = ({0: rows}, None, {0: rows}, None)
    program = torch.export.export(Model(), (*variables, *constants), dynamic_shapes=shapes, strict=strict)
    variables, constants = model_inputs(kind, 51)
    assert_all_same(kind, program.module()(*variables, *constants), model(*variables, *constants))


def test_a_saved_program_loads_in_another_process(tmp_path):
    class Means(torch.nn.Module):
        def forward(self, x, groups):
            return warpfold.mean(x, by=groups, empty=-1)

    example = torch.ones(3), warpfold.group(torch.tensor([0, 0, 1]), 3)
    program = torch.export.export(Means(), example)
    program.example_inputs = None
    torch.export.save(program, tmp_path / "means.pt2")
    script = """
import sys, torch, warpfold.torch
groups = warpfold.group(torch.tensor([2, 0, 2]), 3)
print(torch.export.load(sys.argv[1]).module()(torch.tensor([1.0, 5.0, 2.0]), groups).tolist())
"""
    assert run_script(script, tmp_path / "means.pt2") == "[5.0, -1.0, 1.5]\n"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["real", "symbolic", "before dispatch", "jit.trace"])
def test_a_trace_holds_the_call(kind, tracer):
    def function(x):
        return warpfold.cumulative_sum(x) + warpfold.sum(x)

    x = kind.array([1.0, 1.0])
    if tracer == "jit.trace":
        traced = jit_trace(function, x)
    elif tracer == "before dispatch":
        traced = make_fx(function, pre_dispatch=True)(x)
    else:
        traced = make_fx(function, tracing_mode=tracer)(x)
    assert traced(kind.array([3.0, 4.0])).tolist() == [10, 14]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("pre_dispatch", [False, True])
def test_a_trace_holds_a_call_in_a_backward_pass(pre_dispatch):
    class Double(torch.autograd.Function):
        @staticmethod
        def forward(context, x):
            return x * 2

        @staticmethod
        def backward(context, gradient):
            return warpfold.cumulative_sum(gradient)

    def gradient_of(x, weights):
        x = x.detach().requires_grad_()
        return torch.autograd.grad(Double.apply(x), x, weights)[0]

    traced = make_fx(gradient_of, pre_dispatch=pre_dispatch)(torch.ones(3), torch.ones(3))
    assert traced(torch.ones(3), torch.tensor([1.0, 2.0, 3.0])).tolist() == [1, 3, 6]


@pytest.mark.parametrize("case", ALL, ids=str)
def test_vmap_gives_each_example_its_own_bits(kind, case):
    arrays = case.converted(kind)
    for keys in (*([key] for key in arrays), list(arrays)):
        batches = [kind.array(examples_of(key, case.arrays[key])).movedim(0, -1) for key in keys]

        def function(*each, keys=keys):
            return case({**arrays, **dict(zip(keys, each, strict=True))})

        wanted = [function(*(batch[..., example] for batch in batches)) for example in range(3)]
        got = torch.vmap(function, in_dims=-1)(*batches)
        assert_all_same(kind, got, [torch.stack(each) for each in zip(*wanted, strict=True)])


@pytest.mark.parametrize("case", DIFFERENTIABLE, ids=str)
def test_gradients_of_examples_have_their_own_bits(kind, case):
    keys = list(case.arrays)
    positions = tuple(keys.index(key) for key in case.variables)
    gradients = torch.func.grad(
        lambda *each: case(dict(zip(keys, each, strict=True)))[0].square().sum(), positions
    )
    batches = [kind.array(examples_of(key, array)) for key, array in case.arrays.items()]
    got = [each[1] for each in torch.vmap(gradients)(*batches)]
    for ours, alone in zip(got, gradients(*(batch[1] for batch in batches)), strict=True):
        torch.testing.assert_close(ours, alone, rtol=0, atol=0, equal_nan=True)


def test_vmap_hides_its_axis(kind):
    with pytest.raises(np.exceptions.AxisError, match="axis -2 is out of range"):
        torch.vmap(lambda x: warpfold.sum(x, axis=-2))(kind.array(np.ones((2, 3))))


@pytest.mark.parametrize("case", SIZED_BY_DATA, ids=str)
def test_vmap_refuses_a_size_that_may_differ_between_examples(kind, case):
    batches = {key: kind.array(examples_of(key, array)) for key, array in case.arrays.items()}
    with pytest.raises(TypeError, match=r"depends on the values of \w+, but vmap needs a fixed size; \w+"):
        torch.vmap(case)(batches)


@pytest.mark.parametrize("case", ALL, ids=str)
def test_meta_tensors_get_the_shapes_and_types(case):
    arrays = case.converted(kind_named("torch-cpu"), np.float16)
    got = case({key: array.to("meta") for key, array in arrays.items()})
    assert [(each.shape, each.dtype, each.is_meta) for each in got] == [
        (each.shape, each.dtype, True) for each in case(arrays)
    ]


def test_autocast_changes_no_type(kind):
    x, weight = (kind.array(np.ones(shape, np.float32)).requires_grad_() for shape in ((2, 3), (3, 3)))
    with torch.autocast(x.device.type, torch.bfloat16):
        narrow = x @ weight
        results = warpfold.sum(narrow), warpfold.sum(x), warpfold.rms_norm(narrow, weight[0])
    assert [result.dtype for result in results] == [torch.bfloat16, torch.float32, torch.bfloat16]
    results[0].backward()
    assert weight.grad.tolist() == [[2] * 3] * 3


@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
def test_compiled_forward_mode_keeps_the_tangent(kind, backend):
    forward_ad = torch.autograd.forward_ad

    def with_a_dual(x):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(warpfold.sum_of_squares(forward_ad.make_dual(x, x))).tangent

    for function in (with_a_dual, lambda x: torch.func.jvp(warpfold.sum_of_squares, (x,), (x,))[1]):
        assert torch.compile(function, backend=backend)(kind.array([1.0, 2.0])) == 10


def test_out_breaks_the_graph_or_says_why_it_cannot(kind):
    def function(x):
        return warpfold.cumulative_sum(x, out=x) * 2

    assert torch.compile(function, backend="aot_eager")(kind.array([1.0, 2.0])).tolist() == [2, 6]
    torch.compiler.reset()
    with pytest.raises(RuntimeError, match="leave_out_and_stream_out_to_compile_this_call"):
        torch.compile(function, fullgraph=True, backend="aot_eager")(kind.array([1.0, 2.0]))


def test_errors_leave_a_compiled_function():
    compiled = torch.compile(
        lambda x, offsets: warpfold.sum(x, offsets=offsets), fullgraph=True, backend="aot_eager"
    )
    with pytest.raises(ValueError, match=r"offsets\[1\] is 2; offsets must"):
        compiled(torch.ones(3), torch.tensor([0, 2]))
    with pytest.raises(RuntimeError, match="offsets are float32; use int32 or int64"):
        compiled(torch.ones(3), torch.tensor([0.0, 3.0]))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compiles_autograd", [False, True])
def test_a_compiled_function_may_run_the_backward_pass_of_an_eager_call(kind, compiles_autograd):
    x = kind.array([1.0, 2.0]).requires_grad_()
    with torch._dynamo.config.patch(compiled_autograd=compiles_autograd):
        step = torch.compile(lambda loss: loss.backward(), backend="aot_eager")
        for _ in range(3):
            step(warpfold.sum(x) + warpfold.sum_of_squares(x))
    assert x.grad.tolist() == [9, 15]


@pytest.mark.filterwarnings("ignore")
def test_an_option_that_is_an_array_breaks_the_graph(kind):
    axis, labels = np.int64(0), kind.array([1, 0, 1])
    compiled = torch.compile(
        lambda x: warpfold.sum(x, axis=axis) + warpfold.sum(x, by=labels, group_count=labels.max() + 1),
        backend="aot_eager",
    )
    assert compiled(kind.array([1.0, 2.0, 4.0])).tolist() == [9, 12]


@pytest.mark.filterwarnings("ignore")
def test_the_first_array_chooses_the_kind_unless_a_gradient_is_at_stake():
    x, factor = np.ones(3), torch.tensor(2.0)
    assert type(warpfold.dot(x, factor)) is type(warpfold.sum(x, axis=torch.tensor(0))) is np.float64
    assert not torch.is_tensor(torch.compile(warpfold.dot, backend="eager")(x, factor))
    assert warpfold.dot(x, factor.requires_grad_()).requires_grad
    with pytest.raises(TypeError, match="x is a list of arrays"):
        warpfold.sum((factor, factor))


def test_a_meta_tensor_beside_a_real_one_is_refused():
    with pytest.raises(ValueError, match="weight is on meta but x is on cpu"):
        warpfold.rms_norm(torch.ones(3), torch.ones(3, device="meta"))


def test_out_is_refused_under_vmap():
    with pytest.raises(TypeError, match=r"x is inside a transform such as vmap, .* leave out= out"):
        torch.vmap(lambda x: warpfold.cumulative_sum(x, out=x))(torch.ones(2, 3))
