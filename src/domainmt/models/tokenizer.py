"""A saved backbone's tokenizer, without the seconds that transformers and torch take to import."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from domainmt.storage import read_json


def stored_tokenizer(folder: Path) -> Any:
    settings = read_json(folder / "tokenizer_config.json")
    if settings.get("backend") == "tokenizers":
        return _Whole(folder / "tokenizer.json", settings)
    import transformers  # `AutoTokenizer` would import torch as well

    return getattr(transformers, settings["tokenizer_class"]).from_pretrained(folder)


def class_name(tokenizer: Any) -> str:
    name = tokenizer.name if isinstance(tokenizer, _Whole) else type(tokenizer).__name__
    return str(name).removesuffix("Fast")


class _Whole:
    """One that a single file describes. It has what domainmt asks of transformers' tokenizers."""

    def __init__(self, file: Path, settings: dict[str, Any]) -> None:
        text = file.read_text(encoding="utf-8")
        try:
            self._backend = Tokenizer.from_str(text)
        except Exception as error:  # it raises nothing more exact
            raise ValueError(f"{file.name} is not valid JSON for a tokenizer: {error}") from None
        self._backend.no_truncation()
        self._backend.no_padding()
        self.name = settings["tokenizer_class"]
        self.pad_token_id, self.eos_token_id, self.unk_token_id, self.mask_token_id = (
            self._backend.token_to_id(token) if (token := settings.get(f"{kind}_token")) else None
            for kind in ("pad", "eos", "unk", "mask")
        )
        added = self._backend.get_added_tokens_decoder()
        self.all_special_ids = [number for number, token in added.items() if token.special]

    def __call__(self, text: str | list[str], add_special_tokens: bool = True, **_: Any) -> Any:
        if isinstance(text, str):
            return {"input_ids": self([text], add_special_tokens)["input_ids"][0]}
        encoded = self._backend.encode_batch_fast(text, add_special_tokens=add_special_tokens)
        return {"input_ids": [each.ids for each in encoded]}

    def __len__(self) -> int:
        return int(self._backend.get_vocab_size())

    def batch_decode(self, rows: Sequence[list[int]], skip_special_tokens: bool, **_: Any) -> Any:
        return [self._backend.decode(ids, skip_special_tokens) for ids in rows]

    def get_vocab(self) -> Any:
        return self._backend.get_vocab()
