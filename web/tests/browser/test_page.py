"""The page, used as a visitor would."""

import math
import os
import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from visitor import cells, choose, npy, partials, settle, shown

MARKUP = "<img src=x onerror=alert(1)><b>"


def halving_pass(values):
    lanes = np.pad(values, (0, -values.size % 64)).reshape(-1, 64)
    for stride in (32, 16, 8, 4, 2, 1):
        lanes = lanes[:, :stride] + lanes[:, stride:]
    return lanes.ravel()


@pytest.mark.parametrize(("size", "groups", "padding"), [(64, 1, 0), (1003, 16, 21)])
def test_the_presets(tab, size, groups, padding):
    tab.click(f"#presets [value='{size}']")
    settle(tab)
    tab.click("#shaders [value=teaching]")
    assert f"{size:,} values" in tab.inner_text("#source")
    assert "swiftshader" in tab.inner_text("#adapter").lower()
    assert "software" in tab.inner_text("#adapter")
    assert float(re.match(r"(\S+) [MG]B/s", tab.inner_text("#bandwidth"))[1]) > 0
    assert tab.locator("#results .pass").count() == 5
    assert len(partials(tab)) == groups

    tab.locator("#partials button").last.click()
    levels = tab.locator("#tree g").all()
    assert [level.locator("rect").count() for level in levels] == [64, 32, 16, 8, 4, 2, 1]
    assert tab.locator("#tree .padding").count() == padding
    levels[-1].locator("rect").hover()
    assert np.float32(tab.inner_text("#node").split("→")[1]) == partials(tab)[-1]
    assert tab.locator("#tree rect.lit").count() == 127


def test_every_number_shown_for_a_file(tab, library):
    values = np.random.default_rng(1).standard_normal(9001, np.float32)
    choose(tab, npy(values))
    truth, tree, first_pass = math.fsum(values), library.reduce("sum", values), halving_pass(values)
    assert float(cells(tab, "truth")[0]) == truth
    assert shown(tab, "gpu-library") == shown(tab, "cpu-tree") == tree
    assert shown(tab, "gpu-exact") == library.reduce("sum", values, exact=True)
    assert shown(tab, "gpu-teaching") == halving_pass(halving_pass(first_pass))[0]
    assert shown(tab, "cpu-loop") == np.cumsum(values)[-1]

    _, absolute, relative, tolerance = cells(tab, "gpu-library")
    error = abs(float(tree) - truth)
    assert error > 0
    assert float(absolute) == pytest.approx(error, rel=0.05)
    assert float(relative) == pytest.approx(error / abs(truth), rel=0.05)
    assert float(tolerance.split()[-1]) == pytest.approx(16 * 2**-24 * np.abs(values).sum(), rel=0.05)

    tab.click("#shaders [value=teaching]")
    seen = partials(tab)
    while tab.is_enabled("#next"):
        tab.click("#next")
        seen += partials(tab)
    assert seen == list(first_pass)
    tab.click("#shaders [value=library]")
    assert partials(tab) == [library.reduce("sum", tile) for tile in np.split(values, [4096, 8192])]


def test_the_gpus_rows_are_the_gpus_own(tab):
    choose(tab, b"1e-45 1e-45 1e-45")  # SwiftShader flushes subnormals, and the CPU does not.
    assert shown(tab, "gpu-library") == shown(tab, "gpu-teaching") == 0
    assert shown(tab, "gpu-exact") == shown(tab, "cpu-tree") == np.float32(4e-45)
    assert "over" in cells(tab, "gpu-library")[3]
    assert "differs" in tab.inner_text("#agreement")


ARRAY = np.random.default_rng(2).standard_normal((3, 5, 7)) * 100


@pytest.mark.parametrize(
    "array",
    [
        ARRAY.astype(">f8"),
        np.asfortranarray(ARRAY),
        ARRAY.astype("f2"),
        ARRAY.astype("i8"),
        ARRAY > 0,
        np.array(2.5),
    ],
    ids=["big-endian", "fortran", "float16", "int64", "bool", "scalar"],
)
def test_npy_files_are_read_in_logical_order(tab, array):
    choose(tab, npy(array))
    values = array.astype(np.float32).ravel()
    tab.click("#shaders [value=teaching]")
    assert partials(tab) == list(halving_pass(values))


@pytest.mark.parametrize("name", ["65x65-float16", "example_f64_big_endian_fortran", "python3"])
def test_other_peoples_npy_files(tab, library, name):
    if "WARPFOLD_TEST_DATA" not in os.environ:
        pytest.skip("WARPFOLD_TEST_DATA is not set")
    path = Path(os.environ["WARPFOLD_TEST_DATA"], "npy", f"{name}.npy")
    choose(tab, path.read_bytes())
    assert shown(tab, "gpu-library") == library.reduce("sum", np.load(path).astype(np.float32).ravel())


def test_a_dropped_text_file(tab):
    drop = """([name, text]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], name));
      document.getElementById("drop").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    tab.evaluate(drop, [MARKUP, "\ufeff# a comment, 5\r\n1e10, +1E-10;\t-10000000000.\n"])
    settle(tab)
    assert shown(tab, "gpu-library") == 0
    assert shown(tab, "gpu-exact") == np.float32(1e-10)
    assert tab.inner_text("#source").startswith(MARKUP)
    assert tab.locator("#source img, #source b").count() == 0


@pytest.mark.parametrize(
    ("text", "expected"), [(b"1 -inf", "-Infinity"), (b"inf -inf", "NaN"), (b"nan", "NaN")]
)
def test_values_that_are_not_finite(tab, text, expected):
    choose(tab, text)
    assert [cells(tab, row)[0] for row in ("gpu-exact", "cpu-tree", "truth")] == [expected] * 3


BAD_FILES = {
    "it holds no values": b"",
    'line 2 has "<img", which is not a number': b"1\n" + MARKUP.encode(),
    '"0x10", which is not a number': b"0x10",
    "shorter than its header says": npy(np.ones(9))[:-1],
    "header is damaged": npy(np.ones(9))[:40],
    "not floats, integers or bools": npy(np.ones(9, complex)),
    "version 9": npy(np.ones(9)).replace(b"NUMPY\x01", b"NUMPY\x09"),
}


@pytest.mark.parametrize("reason", BAD_FILES)
def test_a_bad_file_is_refused_in_plain_text(tab, reason):
    choose(tab, BAD_FILES[reason], MARKUP)
    assert tab.inner_text("#failure-message").startswith(MARKUP)
    assert reason in tab.inner_text("#failure-message")
    assert tab.locator("#failure-message *").count() == 0
    assert tab.locator("#report").is_hidden()


def test_the_last_of_several_quick_choices_is_shown(tab):
    tab.evaluate(
        "for (const size of [1003, 1048576, 64]) document.querySelector(`button[value='${size}']`).click()"
    )
    settle(tab)
    assert "64 values" in tab.inner_text("#source")


def test_a_phone_needs_no_sideways_scrolling(tab):
    tab.set_viewport_size({"width": 320, "height": 640})
    choose(tab, npy(np.full(3000, -1.2345678e30, np.float32)), "a" * 200)
    for shader in ("teaching", "library"):
        tab.click(f"#shaders [value={shader}]")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_trees_values_can_be_read_by_touch(phone):
    phone.goto("/")
    settle(phone)
    choose(phone, npy(np.arange(100, 164)))
    phone.locator("#tree").scroll_into_view_if_needed()

    def below(level, index):
        """A point that misses the cell, as a finger may."""
        box = phone.locator("#tree g").nth(level).locator("rect").nth(index).bounding_box()
        return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] + 8}

    phone.touchscreen.tap(**below(0, 37))
    expect(phone.locator("#node")).to_have_text("Cell 37 of load: 137")

    touch = phone.context.new_cdp_session(phone)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [below(1, 2)]})
    for index in (10, 20, 31):
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [below(1, index)]})
    expect(phone.locator("#node")).to_have_text("Cell 31 of stride 32: 131 + 163 → 294")
    # The finger rests before it lifts. Otherwise Chromium starts a fling, and drops the next tap.
    phone.wait_for_timeout(300)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    phone.set_viewport_size({"width": 390, "height": 780})  # As when the address bar comes back.
    phone.tap("[aria-label='Next cell']")
    expect(phone.locator("#node")).to_have_text("Cell 0 of stride 16: 232 + 264 → 496")
    phone.tap("[aria-label='Previous cell']")
    expect(phone.locator("#node")).to_contain_text("Cell 31 of stride 32")
    assert phone.locator("#tree .selected").count() == 1


@pytest.mark.parametrize(
    ("text", "useless"),
    [(b"1e8 1 -1e8", True), (b"1 -1", True), (b"1e6 1 -1e6", True), (b"1e4 1 -1e4", False), (b"0 0", False)],
)
def test_a_bound_that_promises_no_digit_earns_no_tick(tab, text, useless):
    choose(tab, text)
    assert tab.is_visible("#useless-bound") == useless
    for row in ("gpu-library", "gpu-teaching", "cpu-tree", "cpu-loop"):
        assert ("a useless bound" in tab.inner_text(f"#{row}")) == useless
        assert ("✓" in tab.inner_text(f"#{row}")) != useless
    assert "✓" in tab.inner_text("#gpu-exact")


def test_a_loop_that_beats_the_tree_is_called_one_input(tab):
    choose(tab, b"1 2 3")
    assert tab.is_hidden("#luck")
    choose(tab, b"0 -16777216 16777216 0.5")
    assert (shown(tab, "cpu-loop"), shown(tab, "cpu-tree")) == (0.5, 0)
    assert tab.is_visible("#luck")
