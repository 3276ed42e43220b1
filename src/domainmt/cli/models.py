"""The options by which `translate` and `serve` are given a model."""

from pathlib import Path
from typing import Annotated

import typer

from domainmt.engines.settings import EngineName

Model = Annotated[
    str | None,
    typer.Option(
        metavar="FOLDER|URI|NAME",
        help="A project, an ensemble, an MLflow model, or with --src and --tgt a Hugging Face "
        "model. By default, this project's champion.",
    ),
]
Src = Annotated[str | None, typer.Option(help="The source language, for a Hugging Face model.")]
Tgt = Annotated[
    str | None,
    typer.Option(help="The target language: one of the project's, or a Hugging Face model's."),
]
Memories = Annotated[
    list[Path] | None,
    typer.Option(help="A file or folder of pairs to reuse and to follow. May be repeated."),
]
Glossary = Annotated[Path | None, typer.Option(help="Terms to fix, or to leave untranslated.")]
Corrections = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="What `learn` has kept. By default, the project's."),
]
Beam = Annotated[int | None, typer.Option(min=1, max=64, help="By default, as evaluated, else 5.")]
MaxLoaded = Annotated[int | None, typer.Option(min=1, help="Models that stay in memory.")]
Engine = Annotated[EngineName | None, typer.Option(help="By default, as evaluated, else auto.")]
