"""The dictionaries and SentencePiece models that lie beside a fairseq checkpoint."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sentencepiece

from domainmt.errors import InputError
from domainmt.models.transformer import SPECIAL_TOKENS, make_tokenizer

_OVERWRITE = " #fairseq:overwrite"


def read_tokenizer(folder: Path, languages: Sequence[str], sizes: Sequence[int]) -> Any:
    """For the source and the target, as fairseq named them, whose embeddings have `sizes` rows."""
    pieces, dictionaries = [], []
    for language, size in zip(languages, sizes, strict=True):
        file = _dictionary_file(folder, language)
        tokens = read_dictionary(file)
        if len(tokens) != size:
            cause = f"it gives {len(tokens)} tokens, but the checkpoint has {size}"
            raise InputError(cause, "Use the dictionary that it was trained with.", file=file)
        dictionaries.append(tokens)
        pieces.append(_read_pieces(_pieces_file(folder, language), tokens))
    return make_tokenizer(pieces, dictionaries)


def read_dictionary(file: Path) -> list[str]:
    """The tokens by id. Where one is listed twice, the entry that is not used gets another name."""
    tokens = list(SPECIAL_TOKENS)
    with file.open("rb") as stream:
        for number, line in enumerate(stream, 1):
            try:
                entry = line.decode("utf-8-sig" if number == 1 else "utf-8").rstrip()
                token, count = entry.removesuffix(_OVERWRITE).rsplit(" ", 1)
                int(count)
            except ValueError:
                cause = "this is no line of a fairseq dictionary"
                remedy = "Each holds a token, a space and a count, in UTF-8."
                raise InputError(cause, remedy, file=file, line=number) from None
            tokens.append(token)
    ids = {token: index for index, token in enumerate(tokens)}
    ids |= {token: index for index, token in enumerate(SPECIAL_TOKENS)}
    return [token if ids[token] == i else f"<unused-{i}>" for i, token in enumerate(tokens)]


def write_dictionary(file: Path, tokens: Sequence[str]) -> None:
    lines = (f"{token} 1\n" for token in tokens[len(SPECIAL_TOKENS) :])
    file.write_text("".join(lines), encoding="utf-8", newline="\n")


def _dictionary_file(folder: Path, language: str) -> Path:
    files = {file.name: file for file in folder.glob("dict*.txt") if file.is_file()}
    if file := files.get(f"dict.{language}.txt") or files.get("dict.txt"):
        return file
    cause = f"there is no dict.{language}.txt beside the checkpoint"
    raise InputError(cause, "Copy it from the folder that fairseq-preprocess wrote.", file=folder)


def _pieces_file(folder: Path, language: str) -> Path:
    files = sorted(f for f in folder.iterdir() if f.suffix in (".model", ".spm") and f.is_file())
    if not files:
        raise InputError(
            "there is no SentencePiece model (*.model) beside the checkpoint",
            "Copy it here. Models on Moses, subword-nmt or fastBPE tokens are not supported.",
            file=folder,
        )
    fitting = [f for f in files if language in f.name.split(".")] if len(files) > 1 else files
    if len(fitting) != 1:
        raise InputError(
            f"it is unclear which of {', '.join(f.name for f in files)} is for '{language}'",
            f"Keep one joint model, or name one for each language, as in spm.{language}.model.",
            file=folder,
        )
    return fitting[0]


def _read_pieces(file: Path, tokens: Sequence[str]) -> bytes:
    try:
        processor = sentencepiece.SentencePieceProcessor(model_file=str(file))
    except (OSError, RuntimeError):
        raise InputError("it is no SentencePiece model", "Copy it again.", file=file) from None
    # A dictionary may hold only one language's pieces of a joint model, or those of two models.
    known = sum(not processor.is_unknown(index) for index in processor.piece_to_id(list(tokens)))
    if 2 * known < min(len(tokens), len(processor)):
        cause = f"it has only {known} of the dictionary's {len(tokens)} tokens"
        raise InputError(cause, "Use the model that cut the training text.", file=file)
    return bytes(processor.serialized_model_proto())
