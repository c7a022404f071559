"""The page's chart of error against size."""

import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect
from visitor import settle

DRAWS = 32
SIZES = [2**power for power in range(4, 19, 2)]
SUMMARY = r"At (\S+) values the tree was closer in (\d+) of 32 draws, and the loop in (\d+)\..*?(\S+) times"


def errors_in_numpy(page, size, kind):
    """The relative errors of the loop and of the tree, on the page's own draws."""
    generate = """async ([size, kind, draws]) => {
      const { generate } = await import("/page/input.js");
      return Array.from({ length: draws }, (_, draw) => Array.from(generate(size, kind, draw).values));
    }"""
    draws = np.array(page.evaluate(generate, [size, kind, DRAWS]), np.float32)
    truths = np.array([math.fsum(draw) for draw in draws])
    assert len(set(truths)) == DRAWS
    level = draws
    while level.shape[1] > 1:
        level = level[:, ::2] + level[:, 1::2]
    sums = {"loop": np.cumsum(draws, axis=1)[:, -1], "tree": level[:, 0]}
    return {method: np.abs(sums[method] - truths) / np.abs(truths) for method in sums}


def numbers(page, selector, attribute):
    read = "(nodes, name) => nodes.map((node) => node.getAttribute(name))"
    return np.array(page.locator(selector).evaluate_all(read, attribute), float)


def read_off_axis(page, heights):
    zero, *ticks = numbers(page, "#chart .error", "y")
    decades = np.log10([float(text) for text in page.locator("#chart .error").all_text_contents()[1:]])
    return np.where(heights == zero, 0, 10 ** np.interp(heights, ticks[::-1], decades[::-1]))


@pytest.mark.parametrize("kind", ["uniform", "cancelling"])
def test_the_dots_lines_and_summary_are_the_draws_errors(page, kind):
    page.goto("/")
    page.select_option("#kind", kind)
    expect(page.locator("#chart svg")).to_be_visible()
    settle(page)
    column = SIZES.index(1024)
    errors = errors_in_numpy(page, 1024, kind)
    typical = {method: np.sqrt(np.mean(errors[method] ** 2)) for method in errors}
    for method in errors:
        dots = read_off_axis(page, numbers(page, f"#chart .{method} circle", "cy"))
        np.testing.assert_allclose(dots.reshape(len(SIZES), DRAWS)[column], errors[method])
        line = read_off_axis(page, numbers(page, f"#chart .{method} line", "y1"))
        np.testing.assert_allclose(line[column], typical[method])

    small, large = re.findall(SUMMARY, page.inner_text("#chart-summary"))
    wins = [np.sum(errors["tree"] < errors["loop"]), np.sum(errors["loop"] < errors["tree"])]
    assert small[:3] == ("1,024", *map(str, wins))
    assert float(small[3]) == pytest.approx(typical["loop"] / typical["tree"], rel=0.05)
    assert large[0] == "262,144"
    assert float(large[3]) > 4


def test_a_chart_that_cannot_be_made_leaves_the_results(page):
    page.route("**/survey.js", lambda route: route.abort())
    page.goto("/")
    expect(page.locator("#chart-summary")).to_contain_text("could not be summed")
    expect(page.locator("#agreement")).to_contain_text("same bits")
    settle(page)
