"""The learn and forget commands."""

from pathlib import Path
from typing import Annotated

import typer

from domainmt.cli.options import Encoding, Paths

Corrections = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep them in this file. By default, in the project."),
]
Src = Annotated[str | None, typer.Option(help="The source language, with --corrections.")]
Tgt = Annotated[
    str | None,
    typer.Option(help="The target language, with --corrections or if the project has several."),
]


def learn(
    paths: Annotated[
        list[str] | None,
        typer.Argument(help="Files or folders. With none, DVC is given what a server has learned."),
    ] = None,
    corrections: Corrections = None,
    src: Src = None,
    tgt: Tgt = None,
    encoding: Encoding = None,
) -> None:
    """Add reviewed translations to the memory. They count at once, and outrank older pairs."""
    from domainmt.project.learning import Learner

    learner = Learner.open(corrections, src, tgt)
    pairs = learner.read(paths, encoding) if paths else []
    count = learner.learn(pairs)
    learner.track()
    _report("Learned", count, len(pairs), learner.corrections.version)


def forget(
    paths: Paths,
    corrections: Corrections = None,
    src: Src = None,
    tgt: Tgt = None,
    encoding: Encoding = None,
) -> None:
    """Take pairs out of the memory, whether they were learned or came with the model."""
    from domainmt.project.learning import Learner

    learner = Learner.open(corrections, src, tgt)
    pairs = learner.read(paths, encoding)
    count = learner.corrections.forget(pairs)
    learner.track()
    _report("Forgot", count, len(pairs), learner.corrections.version)


def _report(verb: str, count: int, read: int, version: str | None) -> None:
    if read:
        rest = f"; {read - count:,} changed nothing" * (count < read)
        print(f"{verb} {count:,} of {read:,} pair{'s' * (read > 1)}{rest}.")
    print(f"Corrections in use: {version or 'none'}.")
