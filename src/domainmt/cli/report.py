"""The report command."""

import logging
import os
import sys
import webbrowser
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.cli.options import Languages, for_each_language
from domainmt.errors import InputError

if TYPE_CHECKING:
    from domainmt.project.languages import Language

log = logging.getLogger(__name__)


def report(
    show: Annotated[
        bool, typer.Option("--open/--no-open", help="Open it in a browser, or only print its path.")
    ] = True,
    tgt: Languages = None,
) -> None:
    """Open the last run's report, and print its path."""
    from domainmt.pipeline.paths import REPORT

    def open_page(language: "Language") -> None:
        page = language.folder / REPORT / "report.html"
        if not page.is_file():
            remedy = "Make it with `dvc repro`, or fetch it with `dvc pull`."
            raise InputError("there is no report yet", remedy, file=page)
        print(page, flush=True)
        if show and not (_has_screen() and webbrowser.open(page.as_uri())):
            log.info("No browser could be opened. The file stands alone: copy it to any machine.")

    for_each_language(tgt, open_page)


def _has_screen() -> bool:
    """Without one, Python would start a text browser in the terminal."""
    asked = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform != "linux" or any(map(os.environ.get, asked))
