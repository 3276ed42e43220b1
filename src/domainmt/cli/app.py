"""The command line: its commands, its log, and its exit codes."""

import atexit
import gc
import logging
import os
import sys
from typing import Annotated

import typer

from domainmt import __version__
from domainmt.cli import corpus, learn, project, registry, report, scoring, serve, translate
from domainmt.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(project.init)
app.command("import")(corpus.import_files)
app.command()(corpus.dropped)
app.command()(corpus.discover)
app.command()(translate.translate)
app.command()(learn.learn)
app.command()(learn.forget)
app.command()(serve.serve)
app.command()(scoring.compare)
app.command()(registry.runs)
app.command()(registry.promote)
app.command()(registry.rollback)
app.command()(registry.lineage)
app.command()(registry.ui)
app.command()(project.remote)
app.command()(report.report)
app.command()(project.preset)
app.command()(project.upgrade)
app.command(hidden=True)(project.stage)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"domainmt {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Find the domains in parallel text, train an expert for each, and route text to them.

    `dvc repro` runs the pipeline. These commands start a project, and use what it made.
    """


def main() -> None:
    # Looking for garbage among all that torch and transformers define took a third of the start.
    gc.set_threshold(700, 10, 200)
    atexit.register(gc.freeze)
    log = logging.getLogger("domainmt")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except InputError as error:
        log.error("error: %s", error)
        sys.exit(2)
    except OSError as error:
        place = (
            f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str | bytes) else ""
        )
        log.error("error: %s%s", place, error.strerror or error)
        users_fault = FileNotFoundError | IsADirectoryError | NotADirectoryError | PermissionError
        sys.exit(2 if isinstance(error, users_fault) else 1)
