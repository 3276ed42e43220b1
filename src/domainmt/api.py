"""The Python interface: `load`, and the translator that it gives."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args, overload

from domainmt.domains.units import Level
from domainmt.engines.settings import EngineName
from domainmt.errors import InputError, suggest
from domainmt.formats.encoding import check_encoding
from domainmt.formats.folder import translate_path
from domainmt.formats.limits import check_segment
from domainmt.formats.preflight import check_paths
from domainmt.formats.summary import Summary
from domainmt.project import opening
from domainmt.project.learning import Learner
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment, Translation
from domainmt.translation.model_cache import LOADED

__all__ = ["InputError", "Summary", "Translation", "Translator", "load"]

AnyPath = str | os.PathLike[str]


def load(
    model: AnyPath | None = None,
    *,
    src: str | None = None,
    tgt: str | None = None,
    memory: AnyPath | Iterable[AnyPath] = (),
    glossary: AnyPath | None = None,
    corrections: AnyPath | None = None,
    encoding: str | None = None,
    beam: int | None = None,
    engine: EngineName | None = None,
    max_loaded: int | None = LOADED,
) -> "Translator":
    """Open a model. The arguments are the options of `domainmt translate`.

    `model` is a project's or an ensemble's folder, an MLflow model, or with `src` and `tgt` a
    Hugging Face model. By default it is the champion of the project in the working directory.
    """
    for name, count in {"beam": beam, "max_loaded": max_loaded}.items():
        if count is not None and count < 1:
            raise InputError(f"{name} cannot be {count}", "It must be at least 1.")
    if engine and engine not in get_args(EngineName):
        raise InputError(f"there is no engine '{engine}'", suggest(engine, get_args(EngineName)))
    if encoding:
        check_encoding(encoding)
    memories = list(map(_path, [memory] if isinstance(memory, str | os.PathLike) else memory))
    terms, kept = (_path(file) if file else None for file in (glossary, corrections))
    check_paths(None, None, memories, terms, encoding, None)
    location = str(_path(model) if Path(model).exists() else model) if model else None
    options = opening.Options(beam, engine, memories, terms, max_loaded, encoding, kept)
    return Translator(opening.find_model(location, src, tgt), options)


class Translator:
    """Translates from `src` to `tgt`. `load` makes one. Bad input raises `InputError`."""

    def __init__(self, model: opening.Model, options: opening.Options) -> None:
        if not (model.language or options.corrections):  # what it learns ends with this object
            self._scratch = tempfile.TemporaryDirectory()
            options = replace(options, corrections=Path(self._scratch.name, "corrections.jsonl"))
        corrections = opening.open_corrections(model, options)
        assert corrections
        self.src, self.tgt = model.pair
        self._model, self._options = model, options
        self._learner = Learner(corrections, None if options.corrections else model.language)
        self._translator = opening.open_translator(model, options, corrections)

    def __repr__(self) -> str:
        return f"<domainmt.Translator from {self.src} to {self.tgt}>"

    # A string is itself an iterable of strings, and the first signature that fits counts.
    @overload
    def translate(self, text: str, *, context: str = "") -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str], *, context: str = "") -> list[Translation]: ...
    def translate(
        self, text: str | Iterable[str], *, context: str = ""
    ) -> Translation | list[Translation]:
        """One text, or many at once, which is quicker. `context` helps to tell their domain."""
        if isinstance(text, str):
            return self.translate([text], context=context)[0]
        return list(self._translator.translate(_segments(text), context=context.splitlines()))

    def translate_document(self, segments: Sequence[str]) -> list[Translation]:
        """The sentences or paragraphs of one document, which are routed together."""
        if isinstance(segments, str):
            segments = segments.splitlines()
        return list(self._translator.translate(_segments(segments, "1"), "document"))

    def translate_file(
        self,
        source: AnyPath,
        target: AnyPath,
        *,
        min_quality: float = 0,
        redo_fuzzy: bool = False,
        level: Level | None = None,
    ) -> Summary:
        """A file or a folder. A folder's bad files stop nothing, and are in `Summary.failed`."""
        source, target, options = Path(source), Path(target), self._options
        kept = options.corrections if options.corrections and options.corrections.exists() else None
        check_paths(source, target, options.memory or (), options.glossary, options.encoding, kept)
        return translate_path(
            source,
            target,
            lambda segments: self._translator.translate(segments, level),
            self.src,
            self.tgt,
            options.encoding,
            min_quality=min_quality,
            redo_fuzzy=redo_fuzzy,
            made_with=[*opening.made_with(self._model, options), level] if source.is_dir() else (),
            glossary=options.glossary,
        )

    def learn(self, source: str, translation: str) -> bool:
        """Remember a reviewed translation, and say whether it was news. It counts at once."""
        return bool(self._learner.corrections.learn([Pair(source, translation)]))

    def forget(self, source: str, translation: str) -> bool:
        """Take a pair out of the memory, whether it was learned or came with the model."""
        return bool(self._learner.corrections.forget([Pair(source, translation)]))

    def learn_file(self, *paths: AnyPath) -> int:
        """Remember the reviewed pairs in files or folders, and count those that were news."""
        count = self._learner.learn(self._read(paths))
        self._learner.track()
        return count

    def forget_file(self, *paths: AnyPath) -> int:
        """Take the pairs in files or folders out of the memory, and count them."""
        count = self._learner.corrections.forget(self._read(paths))
        self._learner.track()
        return count

    def _read(self, paths: Iterable[AnyPath]) -> list[Pair]:
        return self._learner.read(list(map(Path, paths)), self._options.encoding)


def _segments(texts: Iterable[str], doc: str | None = None) -> Iterator[Segment]:
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):  # such as a table's empty cell
            raise InputError(f"text {number} is {text!r:.40}, which is no string", "Leave it out.")
        check_segment(text, f"text {number}")
        yield Segment(text, doc)


def _path(path: AnyPath) -> Path:
    """Some files are read later, when the working directory may be another."""
    return Path(path).absolute()
