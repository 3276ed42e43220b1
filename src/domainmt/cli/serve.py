"""The serve command."""

from pathlib import Path
from typing import Annotated

import typer

from domainmt.cli import models
from domainmt.cli.options import Encoding, require_files
from domainmt.serving.limits import Access, Limits
from domainmt.serving.listening import TOKEN_VARIABLE, listen, read_token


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
    corrections: models.Corrections = None,
    learn: Annotated[
        bool, typer.Option("--learn", help="Let clients add corrections, and take pairs out.")
    ] = False,
    show_matches: Annotated[
        bool, typer.Option("--show-matches", help="Show stored pairs though there is a token.")
    ] = False,
    glossary: models.Glossary = None,
    encoding: Encoding = None,
    beam: models.Beam = None,
    engine: models.Engine = None,
    max_loaded: models.MaxLoaded = None,
) -> None:
    """Serve translation over HTTP, and follow the champion of each language."""
    require_files(token_file, glossary, None if learn else corrections, *(memory or ()))
    token = read_token(token_file)
    with listen(host, port, token) as socket:  # first, since a model takes long to load
        from domainmt.project.deploying import deploy, track_corrections
        from domainmt.project.opening import Options

        options = Options(beam, engine, memory, glossary, max_loaded, encoding, corrections)
        served = deploy(model, src, tgt, options, learn)
        from domainmt.serving.server import run

        limits = Limits(max_bytes, max_segments, max_queue)
        run(socket, list(served), limits, Access(token, show_matches, learn), poll)
    if learn and not corrections:
        track_corrections(served)
