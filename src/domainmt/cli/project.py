"""Commands on a project: init, preset, upgrade, remote, and the one that DVC runs."""

import os
from pathlib import Path
from typing import Annotated

import typer

from domainmt.cli.options import Encoding, Languages


def init(
    folder: Annotated[
        Path, typer.Argument(help="A new or empty folder, or a project to add languages to.")
    ],
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH...", help="Files, folders, zip files, or opus:NAME."),
    ] = None,
    src: Annotated[str | None, typer.Option(help="The source language, such as en.")] = None,
    tgt: Annotated[
        str | None, typer.Option(help="The target language, or several: de,fr,ro.")
    ] = None,
    more_data: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="Settings to start from. One such as mix-de-en has data and languages too."
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The backbone: a name, a path, or scratch. By default, OPUS-MT."),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Make a git and DVC project on your own files."""
    from domainmt.project.creation import create_project

    paths = [*(data or ()), *(more_data or ())]
    print(create_project(folder, paths, src, tgt, preset, model, encoding))


def preset(
    name: Annotated[str, typer.Argument(help="Such as smoke, or a YAML file.")],
    tgt: Languages = None,
) -> None:
    """Write a preset's settings into params.yaml."""
    from domainmt.pipeline.paths import PARAMS
    from domainmt.project.languages import languages
    from domainmt.project.templates import apply_preset

    for language in languages(tgt):
        apply_preset(language.folder / PARAMS, name)
        file = os.path.relpath(language.folder / PARAMS)
        print(f"{file} now has the settings of {name}. `git checkout {file}` undoes that.")


def upgrade(
    reset: Annotated[
        bool, typer.Option("--reset", help="Set your edits to dvc.yaml aside, in dvc.yaml.old.")
    ] = False,
) -> None:
    """Move a project made by init to the installed version, keeping your edits."""
    from domainmt.pipeline.paths import project_root
    from domainmt.project.upgrading import upgrade_project

    print(upgrade_project(project_root(), reset))


def remote(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[URL] [NAME=VALUE]...",
            help="A folder or a URL such as s3://bucket/path, and DVC's options for it.",
        ),
    ],
) -> None:
    """Set where DVC pushes and pulls. Credentials stay out of git."""
    from domainmt.pipeline.paths import project_root
    from domainmt.project.remote import set_remote

    print(set_remote(project_root(), words))


def stage(name: str) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from domainmt.pipeline.inputs import hashed_ahead

    with hashed_ahead(name) as hashed:
        from domainmt.pipeline.runner import run_stage

        run_stage(name, hashed)
