"""The library in Chromium, with subgroups and without, against the native library."""

import base64

import numpy as np
import pytest
from cases import PAST_DEFAULT_LIMITS, SMALL, every_edge

# SwiftShader is slow to compile, and the two paths differ only in how threads trade values.
RUNS = [(case, "gpu") for case in SMALL]
RUNS += [(case, "withoutSubgroups") for case in every_edge() if "exact" not in case.options]


@pytest.mark.parametrize(("case", "instance"), RUNS, ids=str)
def test_bits_are_the_native_librarys(script, library, case, instance):
    inputs = case.inputs()
    expected = library.answer(case.request, inputs).view(np.uint32)
    encoded = [base64.b64encode(values.tobytes()).decode() for values in inputs]
    argument = {"request": case.request, "inputs": encoded, "offset": case.offset, "limits": case.limits}
    result = script(f"return compute({instance}, argument);", argument)
    np.testing.assert_array_equal(np.frombuffer(base64.b64decode(result), np.uint32), expected)


def test_both_paths_are_taken(script):
    assert script("return [gpu.subgroups, withoutSubgroups.subgroups];") == [True, False]


def test_subgroups_that_are_half_full_give_the_same_bits(script, library):
    """The driver is made to report subgroups of twice the size that it fills."""
    body = """
      const { device } = gpu;
      let changed = 0;
      device.createShaderModule = ({ code, ...rest }) => {
        const halfFull = code.replace(/@builtin\\(subgroup_size\\) (\\w+): u32\\) \\{/, (_, name) => {
          changed++;
          return `@builtin(subgroup_size) filled: u32) { let ${name} = 2u * filled;`;
        });
        return GPUDevice.prototype.createShaderModule.call(device, { code: halfFull, ...rest });
      };
      try {
        const fresh = await Warpfold.create({ device });
        const values = Float32Array.from(argument);
        const scanned = Array.from(await fresh.cumulative_sum(values));
        return [await fresh.sum(values), await fresh.argmax(values), scanned, changed];
      } finally {
        delete device.createShaderModule;
      }
    """
    values = np.random.default_rng(1).standard_normal(9001, np.float32)
    total, index, scanned, changed = script(body, values.tolist())
    assert changed >= 3
    assert [total, index] == [library.reduce("sum", values), values.argmax()]
    for length in (5, 300, 4097, 9001):
        assert scanned[length - 1] == library.reduce("sum", values[:length])


@pytest.mark.parametrize("length", [case.length for case in PAST_DEFAULT_LIMITS])
def test_a_sum_past_the_default_limits(script, library, length):
    values = np.arange(1, length + 1, dtype=np.uint32) * np.uint32(2654435761) >> 3
    body = """
      const values = new Uint32Array(argument).map((_, i) => Math.imul(i + 1, 2654435761) >>> 3);
      return [gpu.device.limits.maxStorageBufferBindingSize, await gpu.sum(values)];
    """
    assert script(body, length) == [2**27, library.reduce("sum", values)]
