"""The serve command."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.cli import models
from domainmt.cli.options import Encoding, open_store, require_files
from domainmt.engines.settings import Decoding
from domainmt.serving.limits import Limits
from domainmt.serving.listening import TOKEN_VARIABLE, listen, read_token
from domainmt.storage import digest

if TYPE_CHECKING:
    from domainmt.serving.deployment import Deployment
    from domainmt.translation.ensemble import Ensemble
    from domainmt.translation.translator import Translator


def serve(
    model: models.Model = None,
    src: models.Src = None,
    tgt: models.Tgt = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token_file: Annotated[
        Path | None,
        typer.Option(help=f"Holds the token that clients must send. Or set {TOKEN_VARIABLE}."),
    ] = None,
    poll: Annotated[
        float, typer.Option(min=0.1, help="Seconds between looks at the champion.")
    ] = 5,
    max_bytes: Annotated[int, typer.Option(min=1, help="In a request's body.")] = Limits.body_bytes,
    max_segments: Annotated[int, typer.Option(min=1, help="In a request.")] = Limits.segments,
    max_queue: Annotated[
        int, typer.Option(min=1, help="Requests that are waiting or in progress.")
    ] = Limits.queue,
    memory: models.Memories = None,
    show_matches: Annotated[
        bool, typer.Option("--show-matches", help="Show stored pairs though there is a token.")
    ] = False,
    glossary: models.Glossary = None,
    encoding: Encoding = None,
    beam: models.Beam = None,
    engine: models.Engine = None,
    max_loaded: models.MaxLoaded = None,
) -> None:
    """Serve translation over HTTP, and follow the champion."""
    require_files(token_file, glossary, *(memory or ()))
    token = read_token(token_file)
    with listen(host, port, token) as socket:  # first, since a model takes long to load
        open_translator = partial(
            models.open_translator,
            beam=beam,
            engine=engine,
            memory=memory,
            glossary=glossary,
            loaded=max_loaded,
            encoding=encoding,
        )
        deployment = _deploy(model, partial(models.find_model, src=src, tgt=tgt), open_translator)
        from domainmt.serving.server import run

        run(
            socket,
            deployment,
            Limits(max_bytes, max_segments, max_queue),
            token,
            poll,
            show_matches,
        )


def _deploy(
    model: str | None,
    find: Callable[[str], tuple["Ensemble", Decoding]],
    open_translator: Callable[["Ensemble", Decoding], "Translator"],
) -> "Deployment":
    """An alias is followed. Anything else is one fixed version."""
    if model and not re.fullmatch("models:/.+@.+", model):
        ensemble, decoding = find(model)
        from domainmt.serving.deployment import Deployment

        numbered = re.fullmatch(r"models:/.+/(\d+)", model)
        translator = open_translator(ensemble, decoding)
        content = ensemble.backbone_digest if ensemble.alone else digest(ensemble.folder)
        version = numbered[1] if numbered else content[:12]
        return Deployment(version, lambda _: translator)

    from domainmt.tracking.aliases import Alias

    alias = Alias.named(open_store(), model)
    version = alias.version()
    from domainmt.serving.deployment import Deployment

    return Deployment(version, lambda new: open_translator(*find(alias.uri_of(new))), alias.version)
