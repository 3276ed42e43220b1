"""Choosing a backbone for a language pair."""

import logging
from pathlib import Path

from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M_CODES
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB_CODES

from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.language_codes import code_for
from domainmt.text.languages import language_of

log = logging.getLogger(__name__)

_T5 = "google-t5/t5-small"
_T5_PAIRS = {("en", "de"), ("en", "fr"), ("en", "ro")}
_M2M, _NLLB = "facebook/m2m100_418M", "facebook/nllb-200-distilled-600M"
_OPUS = "Helsinki-NLP/opus-mt-"

_BOTH_WAYS = (
    "af ar az bg ca cs cy da de eo es et eu fi fr ga gl ha hi ht hu hy id ig is it mg mk ml mr mt "
    "nl ru sk sn sq st sv tl uk ur vi xh zh"
)
# The languages that each OPUS-MT model is chosen for. It has none from English to Japanese, Thai or
# Persian but those of large language families, and its Korean one needs two vocabularies.
_FROM_ENGLISH = {
    "en-{}": f"{_BOTH_WAYS} el he ro sw",
    "tc-big-en-{}": "lt lv pt tr",
    "tc-big-en-gmq": "nb nn no",
    "tc-base-en-sh": "bs hr sr",
    "en-zle": "be",
    "en-zls": "sl",
    "en-zlw": "pl",
}
_TO_ENGLISH = {
    "{}-en": f"{_BOTH_WAYS} bn ja ka ko lv pa pl th tr yo",
    "tc-big-{}-en": "el he lt",
    "tc-big-gmq-en": "nb nn no",
    "tc-big-sh-en": "bs hr sr",
    "tc-big-zls-en": "sl",
    "zle-en": "be",
    "ROMANCE-en": "pt ro",
}


def choose_backbone(src: str, tgt: str, asked: str | None) -> tuple[Backbone, bool]:
    """The backbone, and whether it could be fetched.

    One that the user asked for must be. Any other is at least known to exist for the pair.
    """
    if asked:
        location = str(Path(asked).resolve()) if Path(asked).exists() else asked
        return _checked(Backbone(location, src, tgt)), True
    pair = _base(src), _base(tgt)
    listed = _opus_model(*pair)
    known = listed or _multilingual(src, tgt)
    # OPUS-MT has a thousand more pairs than are listed here, and only the hub can say which.
    first = listed or (known if "en" in pair else None) or _OPUS + "-".join(pair)
    for name in dict.fromkeys(filter(None, (first, _T5 if pair in _T5_PAIRS else known))):
        backbone = Backbone(name, src, tgt)
        try:
            _checked(backbone)
        except InputError as error:
            log.warning("warning: %s.", error.cause)
            continue
        if name != first:
            log.warning("Using %s in its place. backbone.name in params.yaml changes that.", name)
        return backbone, True
    if not known:
        raise _none_known(src, tgt)
    return Backbone(known, src, tgt), False


def encoder_for(language: str) -> str:
    """A small model whose encoder reads the language."""
    if any(_base(language) in pair for pair in _T5_PAIRS):
        return _T5
    if known := _opus_model(_base(language), "en") or _multilingual(language, "en"):
        return known
    raise _none_known(language, "en")


def _base(language: str) -> str:
    base = language_of(language) or language
    return "tl" if base == "fil" else base


def _opus_model(src: str, tgt: str) -> str | None:
    models, other = (_FROM_ENGLISH, tgt) if src == "en" else (_TO_ENGLISH, src)
    names = (name for name in models if "en" in (src, tgt) and other in models[name].split())
    return next((_OPUS + name.format(other) for name in names), None)


def _multilingual(src: str, tgt: str) -> str | None:
    return _M2M if all(code_for(one, M2M_CODES["m2m100"]) for one in (src, tgt)) else None


def _none_known(src: str, tgt: str) -> InputError:
    remedy = "Name one with --model."
    if all(code_for(one, NLLB_CODES) for one in (src, tgt)):
        remedy += f" {_NLLB} has both languages, but its licence forbids commercial use."
    return InputError(f"domainmt knows no free model from '{src}' to '{tgt}'", remedy)


def _checked(backbone: Backbone) -> Backbone:
    _ = backbone.codec  # fetches the settings and the tokenizer, and finds the language tokens
    return backbone
