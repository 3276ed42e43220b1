"""Finding and opening the model that `translate`, `serve` and `load` are given."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from domainmt.engines.settings import Decoding, EngineName
from domainmt.errors import InputError
from domainmt.pipeline.paths import pipeline_folders, project_root
from domainmt.storage import cache_folder
from domainmt.text.languages import best_match
from domainmt.tracking.embedded import champion_folder, unpack_model
from domainmt.translation.ensemble import METADATA, Ensemble

if TYPE_CHECKING:
    from domainmt.memory.corrections import CorrectionLog
    from domainmt.project.languages import Language
    from domainmt.tracking.aliases import Alias
    from domainmt.tracking.store import Store
    from domainmt.translation.translator import Translator

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    ensemble: Ensemble  # on this machine
    decoding: Decoding = Decoding()  # noqa: RUF009  (as it was evaluated)
    language: "Language | None" = None  # of the project that registered it, and corrects it

    @property
    def pair(self) -> tuple[str, str]:
        return self.ensemble.backbone.src, self.ensemble.backbone.tgt or ""


@dataclass(frozen=True)
class Options:
    """How a model is used. The command line's options have the same names."""

    beam: int | None = None
    engine: EngineName | None = None
    memory: Sequence[Path] | None = None
    glossary: Path | None = None
    loaded: int | None = None  # the most models that stay open
    encoding: str | None = None
    corrections: Path | None = None  # in place of the project's


@dataclass(frozen=True)
class Followed:
    """An alias in the registry, which may move to another version."""

    alias: "Alias"
    language: "Language | None"
    asked: tuple[str | None, str | None]  # the languages that every version must have

    def find(self, version: str) -> Model:
        found = _fetched(self.alias.store, self.alias.uri_of(version), self.language)
        return _checked(found, *self.asked)


def find_model(model: str | None, src: str | None = None, tgt: str | None = None) -> Model:
    """By default, the champion of the project that holds the working directory."""
    if _means_champion(model):
        found = _champion(_language(tgt, Path(model or "")))
    elif model and ":/" in model:
        store, language = _store_of(model)
        found = _fetched(store, model, language)
    else:
        found = _unregistered(str(model), src, tgt)
    return _checked(found, src, tgt)


def find_followed(
    model: str | None, src: str | None = None, tgt: str | None = None
) -> list[Followed]:
    """The alias that `model` names, or the champion of each language. A fixed model has none."""
    if not (_means_champion(model) or re.fullmatch("models:/.+@.+", str(model))):
        return []
    from domainmt.project.languages import languages
    from domainmt.tracking.aliases import Alias
    from domainmt.tracking.registry import champion

    if not _means_champion(model):
        store, language = _store_of(str(model))
        return [Followed(Alias.named(store, model), language, (src, tgt))]
    if _has_only_a_server(Path(model or "")):
        return [Followed(Alias.named(_server(), None), None, (src, tgt))]
    chosen = languages(tgt, Path(model or ""))
    ready = [each for each in chosen if tgt or champion(each.store)] or chosen
    for each in chosen:
        if each not in ready:
            log.warning("warning: '%s' has no champion, and is left out.", each.tgt)
    return [Followed(Alias.named(each.store, None), each, (src, each.tgt)) for each in ready]


def open_store(tgt: str | None = None, start: Path = Path()) -> tuple["Store", "Language | None"]:
    """That of a project's language or, outside any project, MLFLOW_TRACKING_URI's."""
    language = _language(tgt, start)
    return language.store if language else _server(), language


def open_stores() -> list["Store"]:
    """As `open_store`, for every language. They differ only in their names."""
    from domainmt.project.languages import languages

    return [_server()] if _has_only_a_server(Path()) else [each.store for each in languages()]


def open_corrections(model: Model, options: Options) -> "CorrectionLog | None":
    """The file that is named, else those of the project that registered the model."""
    from domainmt.memory.corrections import CorrectionLog

    if options.corrections:
        return CorrectionLog.of_file(options.corrections, *model.pair)
    own = model.language
    return CorrectionLog.of_project(own.folder, *model.pair) if own else None


def open_translator(
    model: Model, options: Options, following: "CorrectionLog | None" = None
) -> "Translator":
    """One that outlives a command is `following` its corrections, even while there are none."""
    from domainmt.memory.folder import read_store
    from domainmt.translation.glossary import read_glossary
    from domainmt.translation.translator import Translator

    # With nothing to steer by, the quickest engine will do, though it cannot be steered.
    if not following and (found := open_corrections(model, options)) and found.version:
        following = found
    reading = *model.pair, options.encoding
    return Translator(
        model.ensemble,
        _decoding(model, options),
        glossary=read_glossary(options.glossary, *reading) if options.glossary else None,
        memory=read_store(options.memory, *reading) if options.memory else None,
        corrections=following.current if following else None,
        loaded=options.loaded,
    )


def made_with(model: Model, options: Options) -> list[object]:
    """All that decides the translations. A path stands for its content."""
    ensemble = model.ensemble
    # The metadata has the digest of every other part.
    parts = [] if ensemble.alone else [ensemble.folder / p for p in (METADATA, "router", "memory")]
    files = [*parts, *(options.memory or ()), options.glossary]
    present = [file for file in files if file and file.exists()]
    corrections = open_corrections(model, options)
    settings = asdict(_decoding(model, options)), corrections and corrections.version
    return [ensemble.backbone_digest, *settings, *present]


def _decoding(model: Model, options: Options) -> Decoding:
    own = model.decoding
    return replace(own, beam=options.beam or own.beam, engine=options.engine or own.engine)


def _means_champion(model: str | None) -> bool:
    return not model or bool(pipeline_folders(Path(model)))


def _champion(language: "Language | None") -> Model:
    if language and (folder := champion_folder(language.root, language.name)):
        return _unpacked(folder, language)
    from domainmt.tracking.registry import champion_uri

    store = language.store if language else _server()
    return _fetched(store, champion_uri(store), language)


def _language(tgt: str | None, start: Path) -> "Language | None":
    from domainmt.project.languages import one_language

    return None if _has_only_a_server(start) else one_language(tgt, start)


def _has_only_a_server(start: Path) -> bool:
    try:
        project_root(start)
    except InputError:
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            raise
        return True
    return False


def _server() -> "Store":
    from domainmt.pipeline.params import Tracking
    from domainmt.tracking.store import Store

    return Store(cache_folder("stores"), Tracking().name)


def _store_of(uri: str) -> tuple["Store", "Language | None"]:
    """Where to look a URI up, and the project's language whose registered model it names."""
    from domainmt.project.languages import all_languages

    if _has_only_a_server(Path()):
        return _server(), None
    found, name = all_languages(project_root()), re.split("[/@]", uri)[1]
    return found[0].store, next((each for each in found if each.name == name), None)


def _fetched(store: "Store", uri: str, language: "Language | None") -> Model:
    from domainmt.tracking.packaging import fetch_model

    return _unpacked(fetch_model(store, uri), language)


def _unpacked(folder: Path, language: "Language | None" = None) -> Model:
    ensemble, decoding = unpack_model(folder)
    return Model(Ensemble.load(ensemble), decoding, language)


def _unregistered(model: str, src: str | None, tgt: str | None) -> Model:
    if Path(model, "MLmodel").exists():
        return _unpacked(Path(model))
    if Path(model, METADATA).exists():
        return Model(Ensemble.load(Path(model)))
    if src and tgt:
        from domainmt.models.backbone import Backbone

        return Model(Ensemble.of(Backbone(model, src, tgt)))
    exists = Path(model).exists()
    raise InputError(
        f"'{model}' is not an ensemble" if exists else f"there is no model '{model}'",
        "Give a project's or an ensemble's folder, a URI such as models:/domainmt@champion, "
        "or a Hugging Face model with --src and --tgt.",
    )


def _checked(model: Model, src: str | None, tgt: str | None) -> Model:
    if src or tgt:
        own = model.pair
        for ours, wanted in zip(own, (src, tgt), strict=True):
            if wanted and not best_match(ours, [wanted]):
                cause = f"the model translates from '{own[0]}' to '{own[1]}', and not '{wanted}'"
                raise InputError(cause, "Choose another model, or leave out --src and --tgt.")
    return model
