"""Editing the teaching shader on the page."""

from pathlib import Path

import numpy as np
import pytest
from visitor import cells, choose, npy, partials, settle, shown

ORIGINAL = (Path(__file__).parents[2] / "ladder/workgroup_sum.wgsl").read_text()
STORE = "partial_sums[group.x] = lanes[0];"
TREE = ORIGINAL[ORIGINAL.index("  for (var stride") : ORIGINAL.index("  if lane == 0u")]
CHAIN = "  if lane == 0u { for (var i = 1u; i < LANES; i++) { lanes[0] += lanes[i]; } }\n"


def run_edit(page, old, new):
    assert ORIGINAL.count(old) == 1
    page.fill("#shader", ORIGINAL.replace(old, new))
    page.click("#run-shader")
    settle(page)
    return page.inner_text("#edit-verdict")


def line_of(text):
    return ORIGINAL[: ORIGINAL.index(text)].count("\n") + 1


def assert_the_rest_works(page):
    choose(page, b"1 2 4")
    assert shown(page, "gpu-library") == shown(page, "gpu-exact") == 7
    assert page.is_visible("#tree svg")
    assert page.is_hidden("#failure")


def test_another_order_is_used_for_later_inputs_until_a_reset(tab):
    assert run_edit(tab, TREE, CHAIN).startswith("✓")
    values = np.random.default_rng(3).standard_normal((16, 64), np.float32)
    choose(tab, npy(values))
    chains = np.cumsum(values, axis=1)[:, -1]
    assert partials(tab) == list(chains)
    assert shown(tab, "gpu-teaching") == np.cumsum(chains)[-1]
    assert "your edit" in tab.inner_text("#gpu-teaching")
    assert "the original shader's steps" in tab.inner_text("#node")

    tab.click("#reset-shader")
    settle(tab)
    assert tab.input_value("#shader") == ORIGINAL
    assert partials(tab) != list(chains)
    assert "your edit" not in tab.inner_text("#report")


def test_a_compile_error_has_its_line_and_leads_to_its_text(tab):
    assert "does not compile" in run_edit(tab, "= values[index]", "= valves[index]")
    message = tab.locator("#compiler-messages button").first
    assert message.inner_text().startswith(f"Line {line_of('= values[index]')}, column 13: error:")
    assert "valves" in message.inner_text()
    message.click()
    assert tab.evaluate("shader.value.slice(shader.selectionStart, shader.selectionEnd)") == "valves"
    assert_the_rest_works(tab)
    assert cells(tab, "gpu-teaching")[0] == "✗ did not run"
    assert tab.is_disabled("#show-teaching")

    tab.click("#reset-shader")
    settle(tab)
    assert shown(tab, "gpu-teaching") == 7
    assert tab.locator("#compiler-messages li").count() == 0
    assert tab.get_attribute("#show-teaching", "aria-pressed") == "true"


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("fn main", "fn sum", "doesn't exist"),
        (STORE, "", "binding index 1"),
        ("= 64u", "= 4096u", "exceeds the maximum"),
        (ORIGINAL, "", "doesn't exist"),
    ],
    ids=["no main", "unused binding", "too many lanes", "empty"],
)
def test_an_edit_that_fails_validation_gets_webgpus_reason(tab, old, new, reason):
    verdict = run_edit(tab, old, new)
    assert "WebGPU refuses to run it" in verdict
    assert reason in verdict
    assert_the_rest_works(tab)


@pytest.mark.parametrize(
    ("old", "new", "evidence"),
    [
        ("stride > 0u", "stride > 1u", "On 64 test values"),
        ("= values[index]", "= abs(values[index])", "it gave 520 instead of 173.5."),
        ("= values[index]", "= floor(values[index])", "instead of 173.5."),
        ("var value = 0.0", "var value = 1.0", "Workgroup #15 wrote"),
        ("if index < arrayLength(&values)", "", "Workgroup #15 wrote"),
        ("group.x * LANES", "group.x % 64u * LANES", "Workgroup #64 wrote"),
        (TREE, "", "it gave 0.25 instead of 173.5."),
    ],
    ids=["a lost stage", "signs", "fractions", "padding", "no bounds check", "three passes", "no loop"],
)
def test_a_wrong_sum_is_caught_where_the_bound_would_hide_it(tab, old, new, evidence):
    choose(tab, b"1e8 1 -1e8")
    verdict = run_edit(tab, old, new)
    assert verdict.startswith("✗ Your edit gives a wrong sum.")
    assert evidence in verdict
    assert cells(tab, "gpu-teaching")[3] == "✗ wrong on test values"
    assert_the_rest_works(tab)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("stride > 0u", "stride >= 0u"),
        (STORE, f"while lanes[0] != 0.125 {{ {STORE} }}"),
        (
            STORE,
            f"/* for /* nested */ {{ */ loop /* {{ */ {{ {STORE} continuing {{ break if lane > 0u; }} }}",
        ),
        (STORE, "for (var i = 1u; i >= 0u; i--) { " * 3 + STORE + " }" * 3),
    ],
    ids=["for", "while", "loop", "nested"],
)
def test_an_endless_loop_is_stopped_and_named(tab, old, new):
    assert f"The loop on line {line_of(old)} had not ended" in run_edit(tab, old, new)
    assert_the_rest_works(tab)


def test_a_loop_that_differs_between_lanes_may_stand_beside_a_barrier(tab):
    stage = "for (var i = lane; i < stride; i += LANES) {"
    assert run_edit(tab, "if lane < stride {", stage).startswith("✓")


def test_a_loop_may_end_only_by_returning(tab):
    helper = "fn half(n: u32) -> u32 { var i = 0u; loop { if 2u * i >= n { return i; } i++; } }\n@compute"
    edited = ORIGINAL.replace("@compute", helper).replace(
        "if lane < stride {", "if lane < half(2u * stride) {"
    )
    assert "lane < half(" in edited
    assert run_edit(tab, ORIGINAL, edited).startswith("✓")


def test_an_edit_that_loses_the_device_is_not_run_again(page):
    page.goto("/")
    settle(page)
    page.evaluate("""() => {
      const real = GPUDevice.prototype.createComputePipelineAsync;
      harness.devices[0].createComputePipelineAsync = function (descriptor) {
        this.destroy();
        return real.call(this, descriptor);
      };
    }""")
    assert "The GPU failed while it ran your edit" in run_edit(page, TREE, CHAIN)
    assert "device was lost" in page.inner_text("#failure-message")
    page.click("#retry")
    settle(page)
    assert "halves of 64 lanes" in page.inner_text("#gpu-teaching")
    assert CHAIN in page.input_value("#shader")


def test_a_long_message_fits_a_phone(phone):
    phone.goto("/")
    settle(phone)
    run_edit(phone, STORE, "x" * 200 + " = 1;")
    assert "x" * 200 in phone.inner_text("#compiler-messages")
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
