"""Each way to fail: the library's rejection, and what the page makes of it."""

import pytest
from playwright.sync_api import expect
from visitor import settle

# Each is run before the page's scripts, and can be undone with `repair()`.
PATCH = """
  function patch(object, name, descriptor) {
    const before = Object.getOwnPropertyDescriptor(object, name);
    Object.defineProperty(object, name, { configurable: true, ...descriptor(before) });
    globalThis.repair = () => Object.defineProperty(object, name, before);
  }
  const replace = (object, name, make) => patch(object, name, ({ value }) => ({ value: make(value) }));
"""
FAULTS = {
    "insecure-context": (
        "needs a secure context",
        "patch(globalThis, 'isSecureContext', () => ({ get: () => false }))",
    ),
    "no-webgpu": ("navigator.gpu is missing", "patch(Navigator.prototype, 'gpu', () => ({ get() {} }))"),
    "no-adapter": ("offers no adapter", "replace(GPU.prototype, 'requestAdapter', () => async () => null)"),
    "no-device": (
        "would not give a device",
        """replace(GPUAdapter.prototype, 'requestDevice', (real) => function () {
          return real.call(this, { requiredLimits: { maxBindGroups: 1000 } });
        })""",
    ),
    "validation": (
        "refused a command as invalid",
        """replace(GPUComputePassEncoder.prototype, 'dispatchWorkgroups', (real) => function () {
          real.call(this, 2 ** 31);
        })""",
    ),
    # SwiftShader's largest buffer is valid to ask for, and more than it can allocate.
    "out-of-memory": (
        "too little memory",
        """replace(GPUDevice.prototype, 'createBuffer', (real) => function (descriptor) {
          return real.call(this, { ...descriptor, size: this.limits.maxBufferSize });
        })""",
    ),
    "internal": (
        "driver failed",
        """replace(GPUDevice.prototype, 'createComputePipelineAsync', () => async () => {
          throw new GPUPipelineError('too complex', { reason: 'internal' });
        })""",
    ),
    "device-lost": (
        "device was lost",
        """replace(GPUBuffer.prototype, 'mapAsync', (real) => function (mode) {
          const pending = real.call(this, mode);
          harness.devices.at(-1).destroy();
          return pending;
        })""",
    ),
}

VALUES = "Float32Array.of(1, 2, 3, 4)"
ON_GPU = f"buffer: upload({VALUES}), dtype: 'f32'"
BAD_CALLS = {
    "gpu.sum([1, 2])": "values must be a Float32Array",
    "gpu.sum()": "values must be a Float32Array",
    "gpu.sum(new Float64Array(2))": "values must be a Float32Array",
    f"gpu.sum(upload({VALUES}))": "or {buffer: GPUBuffer, dtype}",
    f"gpu.sum({{ {ON_GPU}, dtype: 'f16' }})": "values.dtype is f16; use one of f32, i32, u32",
    f"gpu.sum({{ {ON_GPU}, offset: 2 }})": "values.offset is 2; use a multiple of 4",
    f"gpu.sum({{ {ON_GPU}, offset: 20 }})": "values.offset is 20",
    f"gpu.sum({{ {ON_GPU}, offset: 4, length: 4 }})": "values.length is 4; the buffer has room for 3",
    f"gpu.sum({{ {ON_GPU}, length: -1 }})": "values.length is -1",
    f"gpu.sum({{ buffer: upload({VALUES}, GPUBufferUsage.VERTEX), dtype: 'f32' }})": "needs the STORAGE",
    f"gpu.sum({VALUES}, {{ rows: 3 }})": "rows is 3; use a whole number that divides the 4 values",
    f"gpu.sum({VALUES}, {{ rows: 0 }})": "rows is 0",
    f"gpu.sum({VALUES}, {{ rows: 0.5 }})": "rows is 0.5",
    f"gpu.sum({VALUES}, {{ axis: 1 }})": "sum has no option axis",
    f"gpu.sum({VALUES}, 2)": "options must be an object",
    f"gpu.max({VALUES}, {{ exact: true }})": "max has no option exact",
    "gpu.sum(new Int32Array(2), { exact: true })": "exact is for f32",
    "gpu.argmax(new Float32Array(0))": "argmax needs at least one",
    f"gpu.dot({VALUES}, new Float32Array(3))": "other has 3 elements, but values has 4",
    f"gpu.dot({VALUES}, new Int32Array(4))": "other is i32, but values is f32",
    f"gpu.select({VALUES}, {VALUES})": "mask is f32",
    f"gpu.prepare('median', {VALUES})": "operation is median; use one of sum, prod",
    f"gpu.prepare('dot', {VALUES})": "dot takes [values, other]",
    f"gpu.prepare('sum', {VALUES}, {{ out: null }})": "out.buffer must be a GPUBuffer",
    f"gpu.prepare('argmax', {VALUES}, {{ out: {{ {ON_GPU} }} }})": "out.dtype is f32, but the result is u32",
    f"gpu.prepare('sum', {VALUES}, {{ rows: 2, out: {{ {ON_GPU}, offset: 12 }} }})": "but needs 2",
    f"gpu.prepare('sum', x = {{ {ON_GPU} }}, {{ out: x }})": "out shares a buffer with an input",
    f"gpu.sum({VALUES}, {{ out: {{ buffer: upload({VALUES}, GPUBufferUsage.STORAGE) }} }})": "COPY_SRC",
    "Warpfold.create({ device: {} })": "device must be a GPUDevice",
    "Warpfold.create(gpu.device)": "takes {device}",
    "Warpfold.create({ adapter: 1 })": "create has no option adapter",
}


def open_with(page, code):
    page.add_init_script(f"(() => {{ {PATCH} {FAULTS[code][1]}; }})()")
    page.goto("/")
    settle(page)


@pytest.mark.parametrize("code", FAULTS)
def test_the_library_rejects_and_the_page_says_why(page, code):
    open_with(page, code)
    message = page.locator("#failure-message").inner_text()
    assert [other for other, (said, _) in FAULTS.items() if said in message] == [code]
    assert page.locator("#report").is_hidden()
    assert page.locator("#results tr").count() == 0

    rejection = page.evaluate("""async () => {
      const { Warpfold } = await import("/src/index.js");
      return Warpfold.create().then((gpu) => gpu.sum(new Float32Array(9))).catch((e) => [e.code, e.message]);
    }""")
    assert rejection[0] == code
    assert FAULTS[code][0] in rejection[1]


@pytest.mark.parametrize("code", ["no-adapter", "device-lost"])
def test_the_page_recovers(page, code):
    open_with(page, code)
    assert page.locator("#failure").is_visible()
    page.evaluate("void repair()")
    page.click("#retry")
    expect(page.locator("#agreement")).to_contain_text("same bits")
    assert page.locator("#failure").is_hidden()


def test_a_device_lost_while_idle_takes_its_results_with_it(page):
    page.goto("/")
    expect(page.locator("#report")).to_be_visible()
    page.evaluate("harness.devices[0].destroy()")
    expect(page.locator("#failure-message")).to_contain_text("device was lost")
    assert page.locator("#report").is_hidden()
    page.click("#retry")
    expect(page.locator("#report")).to_be_visible()
    assert page.evaluate("harness.devices.length") == 2


@pytest.mark.parametrize("call", BAD_CALLS)
def test_a_bad_argument_is_named(script, call):
    outcome = script(f"let x; return failure(() => {call});")
    assert outcome["code"] == "invalid-argument"
    assert BAD_CALLS[call] in outcome["message"]


def test_a_failure_reaches_only_its_own_caller(script):
    body = f"""
      const gone = {{ {ON_GPU} }};
      gone.buffer.destroy();
      const outcomes = await Promise.all([{VALUES}, gone, {VALUES}].map((x) => failure(() => gpu.sum(x))));
      return outcomes.map(({{ code, result }}) => code ?? result);
    """
    assert script(body) == ["10", "validation", "10"]


def test_an_array_that_no_buffer_can_hold(script):
    outcome = script(
        "return failure(() => gpu.sum(new Float32Array(gpu.device.limits.maxBufferSize / 4 + 1)));"
    )
    assert outcome["code"] == "out-of-memory"
    assert "a buffer holds 268435456" in outcome["message"]


def test_every_call_after_a_loss_rejects(script):
    body = f"""
      const doomed = await Warpfold.create();
      const task = await doomed.prepare("sum", {VALUES});
      doomed.device.destroy();
      const calls = [() => doomed.sum({VALUES}), () => task.run(), () => task.read(), () => task.record()];
      const codes = [];
      for (const call of calls) codes.push((await failure(call)).code);
      doomed.destroy();
      return [...codes, (await doomed.lost).code];
    """
    assert script(body) == ["device-lost"] * 5
