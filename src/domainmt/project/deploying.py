"""The models that `serve` puts in service."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from domainmt.errors import InputError
from domainmt.project.opening import (
    Followed,
    Model,
    Options,
    find_followed,
    find_model,
    open_corrections,
    open_translator,
)
from domainmt.serving.deployment import Deployment
from domainmt.storage import digest

if TYPE_CHECKING:
    from domainmt.memory.corrections import CorrectionLog
    from domainmt.project.languages import Language


def deploy(
    model: str | None, src: str | None, tgt: str | None, options: Options, learns: bool
) -> dict[Deployment, "Language | None"]:
    """An alias is followed, as is each language's champion. Anything else is one fixed version."""
    if followed := find_followed(model, src, tgt):
        if followed[1:]:
            _check_shared(options, [each.language for each in followed if each.language])
        return {_following(each, options, learns): each.language for each in followed}
    found = find_model(model, src, tgt)
    ensemble, corrections = found.ensemble, _corrections(found, options, learns)
    translator = open_translator(found, options, corrections)
    if numbered := re.fullmatch(r"models:/.+/(\d+)", str(model)):
        version = numbered[1]
    else:
        version = (ensemble.backbone_digest if ensemble.alone else digest(ensemble.folder))[:12]
    return {Deployment(version, lambda _: translator, None, corrections): found.language}


def track_corrections(served: Mapping[Deployment, "Language | None"]) -> None:
    from domainmt.project.learning import Learner

    for deployment, language in served.items():
        if deployment.model.corrections:
            Learner(deployment.model.corrections, language).track()


def _following(followed: Followed, options: Options, learns: bool) -> Deployment:
    version = followed.alias.version()
    corrections = _corrections(followed.find(version), options, learns)
    return Deployment(
        version,
        lambda new: open_translator(followed.find(new), options, corrections),
        followed.alias.version,
        corrections,
    )


def _corrections(model: Model, options: Options, learns: bool) -> "CorrectionLog | None":
    corrections = open_corrections(model, options)
    if learns and not corrections:
        cause = "no project registered this model, so its corrections have nowhere to go"
        raise InputError(cause, "Name a file for them with --corrections.")
    return corrections


def _check_shared(options: Options, languages: Sequence["Language"]) -> None:
    """A table with no header would put one language's text into the others' translations."""
    from domainmt.translation.term_lists import read_entries

    if options.memory:
        remedy = "Choose one with --tgt, or add the pairs with `domainmt learn`."
        raise InputError("--memory is for one language, and the project has several", remedy)
    if file := options.glossary:
        read = (read_entries(file, each.src, each.tgt, options.encoding) for each in languages)
        terms = {tuple(e for e in entries if e.target not in ("", e.term)) for entries in read}
        if len(terms) == 1 and terms != {()}:
            remedy = "Give it a header, with a column for each language."
            raise InputError("it has the same translations for every language", remedy, file=file)
