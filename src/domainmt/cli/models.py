"""Finding and opening the model that `translate` and `serve` are given."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.cli.options import open_store
from domainmt.engines.settings import Decoding, EngineName
from domainmt.errors import InputError

if TYPE_CHECKING:
    from domainmt.translation.translator import Translator

Model = Annotated[
    str | None,
    typer.Option(
        metavar="FOLDER|URI", help="An ensemble or an MLflow model. By default, the champion."
    ),
]
Memories = Annotated[
    list[Path] | None, typer.Option(help="Reuse its exact matches. May be repeated.")
]
Glossary = Annotated[Path | None, typer.Option(help="Terms to fix, or to leave untranslated.")]
Beam = Annotated[int | None, typer.Option(min=1, max=64, help="By default, as evaluated, else 5.")]
MaxLoaded = Annotated[int | None, typer.Option(min=1, help="Models that stay in memory.")]
Engine = Annotated[EngineName | None, typer.Option(help="By default, as evaluated, else auto.")]


def find_model(model: str | None) -> tuple[Path, Decoding]:
    """The ensemble's folder on this machine, and the settings that it was evaluated with."""
    if model and ":/" not in model:
        folder = Path(model)
        if not folder.is_dir():
            remedy = "Give an ensemble's folder, or a URI such as models:/domainmt@champion."
            raise InputError(f"there is no model '{model}'", remedy)
        if not (folder / "MLmodel").exists():
            return folder, Decoding()
    from domainmt.tracking.packaging import fetch_model, unpack_model
    from domainmt.tracking.registry import champion_uri

    if not model or ":/" in model:
        store = open_store()
        folder = fetch_model(store, model or champion_uri(store))
    return unpack_model(folder)


def open_translator(
    folder: Path,
    decoding: Decoding,
    beam: Beam,
    engine: Engine,
    memory: Memories,
    glossary: Glossary,
    loaded: MaxLoaded,
    encoding: str | None = None,
) -> "Translator":
    from domainmt.memory.exact import read_memory
    from domainmt.translation.ensemble import Ensemble
    from domainmt.translation.glossary import read_glossary
    from domainmt.translation.translator import Translator

    ensemble = Ensemble.load(folder)
    src, tgt = ensemble.backbone.src, ensemble.backbone.tgt or ""
    return Translator(
        ensemble,
        replace(decoding, beam=beam or decoding.beam, engine=engine or decoding.engine),
        glossary=read_glossary(glossary, src, tgt) if glossary else None,
        memory=read_memory(memory, src, tgt) if memory else None,
        loaded=loaded,
    )
