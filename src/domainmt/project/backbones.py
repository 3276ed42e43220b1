"""Choosing a backbone for a language pair."""

import logging
from pathlib import Path

from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.text.languages import language_of

log = logging.getLogger(__name__)

_T5 = "google-t5/t5-small"
_T5_PAIRS = {("en", "de"), ("en", "fr"), ("en", "ro")}
# Pairs whose best OPUS-MT model does not go by the usual name.
_OTHER_NAMES = {
    ("en", "pt"): "opus-mt-tc-big-en-pt",
    ("en", "tr"): "opus-mt-tc-big-en-tr",
    ("en", "lt"): "opus-mt-tc-big-en-lt",
    ("en", "lv"): "opus-mt-tc-big-en-lv",
    ("en", "pl"): "opus-mt-en-zlw",
    ("pt", "en"): "opus-mt-ROMANCE-en",
    ("ro", "en"): "opus-mt-ROMANCE-en",
}


def choose_backbone(src: str, tgt: str, asked: str | None) -> tuple[Backbone, bool]:
    """The backbone, and whether it could be fetched. One that the user asked for must be."""
    if asked:
        location = str(Path(asked).resolve()) if Path(asked).exists() else asked
        return _checked(Backbone(location, src, tgt)), True
    pair = (language_of(src) or src, language_of(tgt) or tgt)
    opus = Backbone(_opus_model(*pair), src, tgt)
    for backbone in [opus, *([Backbone(_T5, src, tgt)] if pair in _T5_PAIRS else [])]:
        try:
            _checked(backbone)
        except InputError as error:
            log.warning("warning: %s.", error.cause)
            continue
        if backbone is not opus:
            log.warning("Using %s in its place. backbone.name in params.yaml changes that.", _T5)
        return backbone, True
    return opus, False


def encoder_for(language: str) -> str:
    """A small model whose encoder reads the language."""
    base = language_of(language) or language
    return _T5 if any(base in pair for pair in _T5_PAIRS) else _opus_model(base, "en")


def _opus_model(src: str, tgt: str) -> str:
    return "Helsinki-NLP/" + _OTHER_NAMES.get((src, tgt), f"opus-mt-{src}-{tgt}")


def _checked(backbone: Backbone) -> Backbone:
    _ = backbone.codec  # fetches the settings and the tokenizer, and finds the language tokens
    return backbone
