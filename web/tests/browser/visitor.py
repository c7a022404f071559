"""What a visitor does on the page, and reads from it."""

import io

import numpy as np
from playwright.sync_api import expect


def settle(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def choose(page, contents, name="values"):
    page.set_input_files("#file", {"name": name, "mimeType": "application/octet-stream", "buffer": contents})
    settle(page)


def cells(page, row):
    assert page.locator("#report").is_visible(), page.locator("#failure-message").inner_text()
    return [text.split("\n")[0] for text in page.locator(f"#{row} td").all_inner_texts()]


def shown(page, row):
    return np.float32(cells(page, row)[0])


def partials(page):
    return [np.float32(text.split("\n")[1]) for text in page.locator("#partials button").all_inner_texts()]
