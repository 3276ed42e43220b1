"""Finding and opening the model that `translate` and `serve` are given."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from domainmt.cli.options import open_store
from domainmt.engines.settings import Decoding, EngineName
from domainmt.errors import InputError

if TYPE_CHECKING:
    from domainmt.translation.ensemble import Ensemble
    from domainmt.translation.translator import Translator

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


def find_model(model: str | None, src: Src = None, tgt: Tgt = None) -> tuple["Ensemble", Decoding]:
    """The ensemble, on this machine, and the settings that it was evaluated with."""
    from domainmt.translation.ensemble import METADATA, Ensemble

    if not model or ":/" in model or Path(model, "MLmodel").exists():
        folder, decoding = _registered(model)
        ensemble = Ensemble.load(folder)
    elif Path(model, METADATA).exists():
        ensemble, decoding = Ensemble.load(Path(model)), Decoding()
    elif src and tgt:
        from domainmt.models.backbone import Backbone

        return Ensemble.of(Backbone(model, src, tgt)), Decoding()
    else:
        exists = Path(model).exists()
        cause = f"'{model}' is not an ensemble" if exists else f"there is no model '{model}'"
        remedy = (
            "Give an ensemble's folder, a URI such as models:/domainmt@champion, "
            "or a Hugging Face model with --src and --tgt."
        )
        raise InputError(cause, remedy)
    if src or tgt:
        _check_languages(ensemble, src, tgt)
    return ensemble, decoding


def _registered(model: str | None) -> tuple[Path, Decoding]:
    from domainmt.tracking.embedded import unpack_model
    from domainmt.tracking.packaging import fetch_model
    from domainmt.tracking.registry import champion_uri

    if model and ":/" not in model:
        return unpack_model(Path(model))
    store = open_store()
    return unpack_model(fetch_model(store, model or champion_uri(store)))


def _check_languages(ensemble: "Ensemble", src: Src, tgt: Tgt) -> None:
    from domainmt.text.languages import best_match

    own = ensemble.backbone.src, ensemble.backbone.tgt or ""
    for ours, wanted in zip(own, (src, tgt), strict=True):
        if wanted and not best_match(ours, [wanted]):
            cause = f"the model translates from '{own[0]}' to '{own[1]}', and not '{wanted}'"
            raise InputError(cause, "Choose another model, or leave out --src and --tgt.")


def open_translator(
    ensemble: "Ensemble",
    decoding: Decoding,
    beam: Beam,
    engine: Engine,
    memory: Memories,
    glossary: Glossary,
    loaded: MaxLoaded,
    encoding: str | None = None,
) -> "Translator":
    from domainmt.memory.folder import read_store
    from domainmt.translation.glossary import read_glossary
    from domainmt.translation.translator import Translator

    src, tgt = ensemble.backbone.src, ensemble.backbone.tgt or ""
    return Translator(
        ensemble,
        replace(decoding, beam=beam or decoding.beam, engine=engine or decoding.engine),
        glossary=read_glossary(glossary, src, tgt, encoding) if glossary else None,
        memory=read_store(memory, src, tgt, encoding) if memory else None,
        loaded=loaded,
    )
