"""How each family of models is told which languages to translate between."""

from dataclasses import dataclass
from typing import Any

import regex

from domainmt.errors import InputError
from domainmt.models.language_codes import code_for, related_code
from domainmt.models.tokenizer import class_name
from domainmt.text.languages import language_of

# Whether a family normalises before each sublayer, and whether it normalises the embeddings.
NORMS = {
    "marian": (False, False),
    "pegasus": (True, False),
    "bart": (False, True),
    "mbart": (True, True),
}
_T5_LANGUAGES = {"en": "English", "de": "German", "fr": "French", "ro": "Romanian"}
_LANGUAGE_TOKEN = regex.compile(r"[a-z]{2,3}_(?:[A-Z]{2}|[A-Z][a-z]{3})|__[a-z]{2,3}__")
_MARIAN_TOKEN = regex.compile(r">>\w+<<")


@dataclass(frozen=True)
class Framing:
    """The token ids that go around a sentence."""

    task: tuple[int, ...]  # first in the source; left out when a sentence is embedded
    before: tuple[int, ...]
    after: tuple[int, ...]
    decoder_start: tuple[int, ...]  # given to the decoder, never predicted


def is_fairseq(config: Any) -> bool:
    return getattr(config, "fairseq", False)


def find_framing(
    config: Any, tokenizer: Any, src: str, tgt: str | None, prefix: str | None, settled: bool
) -> Framing:
    """Without `tgt`, the framing serves for embedding only. `prefix` replaces the usual task.

    A model that is `settled` on its languages may have been trained under a related one's token.
    """
    eos = tokenizer.eos_token_id
    task: tuple[int, ...] = ()
    if prefix is None and tgt and "t5" in config.model_type:
        prefix = f"translate {_english_name(src)} to {_english_name(tgt)}: "
    if prefix:
        task = tuple(tokenizer(prefix.strip(), add_special_tokens=False)["input_ids"])

    if is_fairseq(config):
        return Framing(task, (), (eos,), (eos,))

    if config.model_type in ("mbart", "m2m_100"):
        tokens = _language_tokens(tokenizer)
        source = _token_for(src, tokens, settled)
        target = _token_for(tgt, tokens, settled) if tgt else source
        if class_name(tokenizer) == "MBartTokenizer":  # mBART-25
            return Framing(task, (), (eos, source), (target,))
        return Framing(task, (source,), (eos,), (eos, target))

    if config.model_type == "marian" and prefix is None and tgt:
        vocabulary = tokenizer.get_vocab()
        targets = {token: vocabulary[token] for token in filter(_MARIAN_TOKEN.match, vocabulary)}
        task = (_token_for(tgt, targets, settled),) if len(targets) > 1 else ()

    bos = tuple(token for token in tokenizer("")["input_ids"][:1] if token != eos)
    start = getattr(config, "decoder_start_token_id", None)
    return Framing(task, bos, (eos,), (tokenizer.pad_token_id if start is None else start, *bos))


def _english_name(language: str) -> str:
    base = language if language in _T5_LANGUAGES else language_of(language)
    if base not in _T5_LANGUAGES:
        raise InputError(
            f"T5 was trained to translate English to German, French and Romanian, not '{language}'",
            "Choose another model, or give this one's task prefix as backbone.prefix.",
        )
    return _T5_LANGUAGES[base]


def _language_tokens(tokenizer: Any) -> dict[str, int]:
    if hasattr(tokenizer, "lang_token_to_id"):  # M2M-100 keeps them outside its vocabulary
        return dict(tokenizer.lang_token_to_id)
    vocabulary = tokenizer.get_vocab()
    return {token: vocabulary[token] for token in filter(_LANGUAGE_TOKEN.fullmatch, vocabulary)}


def _token_for(language: str, tokens: dict[str, int], settled: bool) -> int:
    codes = {token.strip("_<>"): index for token, index in sorted(tokens.items())}
    code = language if language in codes else code_for(language, codes)
    if code is None and settled:
        code = related_code(language, codes)
    if code is None:
        raise InputError(
            f"the model has no token for the language '{language}'",
            f"Choose another model, or one of its languages: {', '.join(codes) or 'none'}.",
        )
    return codes[code]
