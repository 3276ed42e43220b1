"""The command that sets a project's shared storage."""

from typing import Annotated

import typer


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
