"""A page in headless Chromium, which records what it requests and what goes wrong in it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pytest

VARIABLE = "DOMAINMT_CHROMIUM"
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# Without these, Chromium calls its maker's servers at every start.
FLAGS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)


@dataclass(frozen=True)
class Tab:
    page: Any  # Playwright's Page
    errors: list[str] = field(default_factory=list)  # console errors, exceptions and dialogs
    requests: list[str] = field(default_factory=list)  # addresses, the page's own included


def find_chromium() -> str | None:
    return os.environ.get(VARIABLE) or next(filter(None, map(shutil.which, PROGRAMS)), None)


@contextmanager
def open_tab(width: int = 1200, height: int = 900, **options: Any) -> Iterator[Tab]:
    """A blank tab in a new browser, or a skipped test. `options` go to Playwright's `new_page`."""
    playwright = pytest.importorskip("playwright.sync_api")
    program = find_chromium()
    if program is None:
        pytest.skip(f"Chromium is not on PATH, and {VARIABLE} is not set")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=FLAGS)
        try:
            yield _watched(browser.new_page(viewport={"width": width, "height": height}, **options))
        finally:
            browser.close()


def _watched(page: Any) -> Tab:
    tab = Tab(page)

    def on_console(message: Any) -> None:
        if message.type == "error":
            tab.errors.append(message.text)

    def on_dialog(dialog: Any) -> None:
        tab.errors.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    page.on("console", on_console)
    page.on("dialog", on_dialog)
    page.on("pageerror", lambda error: tab.errors.append(str(error)))
    page.on("request", lambda request: tab.requests.append(request.url))
    return tab
