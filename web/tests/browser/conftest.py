import os
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from serve import make_server
from visitor import settle

# With these Chromium offers SwiftShader as an adapter, and contacts nobody.
FLAGS = [
    "--disable-gpu",
    "--enable-unsafe-webgpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 120_000
HARNESS = Path(__file__).with_name("harness.js")

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def origin():
    with make_server(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert chromium, "there is no chromium on PATH; install it, or name it in CHROMIUM"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        yield browser
        browser.close()


def new_context(browser, origin, **options):
    context = browser.new_context(base_url=origin, **options)
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(path=HARNESS)
    return context


@pytest.fixture(scope="session")
def context(browser, origin):
    return new_context(browser, origin)


@pytest.fixture
def phone(browser, origin):
    """A tab on a touch screen that is 390 px wide."""
    screen = {"width": 390, "height": 844}
    with new_context(browser, origin, viewport=screen, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        yield page
        assert page.page_errors() == []


@pytest.fixture
def page(context):
    """A tab, which must end with no uncaught error and no buffer left."""
    page = context.new_page()
    uncaught = []
    page.on("pageerror", lambda error: uncaught.append(error.message))
    yield page
    left = page.evaluate("globalThis.harness?.leftovers() ?? []")
    page.close()
    assert uncaught == []
    assert left == []


@pytest.fixture(scope="module")
def shared_tab(context):
    page = context.new_page()
    page.goto("/")
    settle(page)
    yield page
    page.close()


@pytest.fixture
def tab(shared_tab):
    shared_tab.set_viewport_size({"width": 1200, "height": 800})
    yield shared_tab
    assert shared_tab.page_errors() == []
    assert shared_tab.evaluate("harness.leftovers()") == []


@pytest.fixture(scope="module")
def script(context):
    """Runs a function body in one tab, with `gpu`, the library's exports and the harness's in scope."""
    page = context.new_page()
    page.goto("/tests/browser/blank.html")
    page.evaluate("harness.load()")

    def run(body, argument=None):
        names = "gpu, withoutSubgroups, Warpfold, WarpfoldError, upload, download, failure, compute"
        result = page.evaluate(f"async (argument) => {{ const {{ {names} }} = harness; {body} }}", argument)
        assert page.evaluate("harness.leftovers()") == []
        return result

    yield run
    page.close()
