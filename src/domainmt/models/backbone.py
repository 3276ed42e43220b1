"""A Hugging Face encoder-decoder, with the languages that it translates between."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
import transformers

from domainmt.errors import InputError
from domainmt.models.codec import Codec
from domainmt.models.fairseq import Checkpoint, find_checkpoint, read_checkpoint
from domainmt.models.families import find_framing
from domainmt.models.fusion import Fusion, fused_sides
from domainmt.models.loading import explained
from domainmt.models.transformer import is_fairseq, keeping_positions, lost_positions
from domainmt.storage import atomic, read_metadata, write_metadata

_FORMAT = 2  # with topic fusion, which a reader of format 1 would leave out
_PLAIN_FORMAT = 1
METADATA = "backbone.json"
_DEFAULT_POSITIONS = 512  # T5 has no hard limit, but was trained on this many

transformers.logging.disable_progress_bar()  # its bar for loading weights ignores how quick it is
warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")  # which it never calls


@dataclass(frozen=True)
class Backbone:
    location: str  # a name on the hub, a folder, or a fairseq checkpoint
    src: str
    tgt: str | None  # None where the model only embeds
    prefix: str | None = None
    saved: bool = field(default=False, compare=False)  # by `save`, so it must run as it did then

    @classmethod
    def open(cls, folder: Path) -> Self:
        """A backbone that `save` wrote."""
        return cls(str(folder), **read_metadata(folder / METADATA, _FORMAT), saved=True)

    @cached_property
    def _checkpoint(self) -> Checkpoint | None:
        file = find_checkpoint(self.location)
        return read_checkpoint(file, self.src, self.tgt) if file else None

    @cached_property
    def config(self) -> Any:
        if self._checkpoint:
            return self._checkpoint.config
        with self._explained():
            config = transformers.AutoConfig.from_pretrained(self.location, trust_remote_code=False)
        if not config.is_encoder_decoder:
            raise InputError(
                f"'{self.location}' is a {config.model_type} model, which cannot translate",
                "Choose an encoder-decoder: Marian, mBART, M2M-100, NLLB or T5.",
            )
        return config

    @cached_property
    def codec(self) -> Codec:
        config = self.config
        if self._checkpoint:
            tokenizer = self._checkpoint.tokenizer
        else:
            # AutoTokenizer may go by the model's family, which for these is not the tokenizer's.
            kind = (
                transformers.MarianTokenizer if is_fairseq(config) else transformers.AutoTokenizer
            )
            with self._explained():
                tokenizer = kind.from_pretrained(self.location, trust_remote_code=False)
        framing = find_framing(config, tokenizer, self.src, self.tgt, self.prefix, self.saved)
        positions = getattr(config, "max_position_embeddings", _DEFAULT_POSITIONS)
        return Codec(tokenizer, framing, positions)

    @cached_property
    def fused_sides(self) -> tuple[str, ...]:
        """Which of `encoder` and `decoder` have topic fusion."""
        return fused_sides(Path(self.location))

    def load_model(self, dropout: float | None = None) -> Any:
        """A fresh float32 copy on the CPU, in evaluation mode. `dropout` replaces the model's."""
        model = self._load_plain(dropout)
        if self.fused_sides:
            Fusion.load(Path(self.location)).attach(model, self.codec)
        return model

    def _load_plain(self, dropout: float | None) -> Any:
        names = ("dropout", "dropout_rate") if dropout is not None else ()
        changes = {name: dropout for name in names if hasattr(self.config, name)}
        if self._checkpoint:
            return self._checkpoint.load_model(changes)
        with self._explained():
            model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                self.location, dtype=torch.float32, trust_remote_code=False, **changes
            ).eval()
        if not is_fairseq(self.config):
            if self.config.model_type == "marian" and not self.saved:
                # OPUS-MT's tc-big files hold a stale output layer beside the embeddings that the
                # config ties it to. transformers 5 then keeps both, and the model writes garbage.
                model.tie_weights()
            return model
        if lost_positions(model):
            raise InputError(
                "the model has lost its table of positions, as transformers drops it on saving",
                "Use the folder that domainmt wrote.",
                file=self.location,
            )
        return keeping_positions(model)

    def save(self, model: Any, folder: Path, tokenizer: Any = None) -> None:
        """Write a folder that transformers loads too, though without any topic fusion.

        The tokenizer is by default this one's.
        """
        with atomic(folder) as scratch:
            model.save_pretrained(scratch)
            (tokenizer or self.codec.tokenizer).save_pretrained(scratch)
            if fusion := getattr(model, "fusion", None):
                fusion.save(scratch)
            fields = {"src": self.src, "tgt": self.tgt, "prefix": self.prefix}
            write_metadata(scratch / METADATA, _FORMAT if fusion else _PLAIN_FORMAT, fields)

    def _explained(self) -> AbstractContextManager[None]:
        remedy = (
            "The folder must hold a Hugging Face model with its tokenizer, or a fairseq checkpoint."
            if Path(self.location).is_dir()
            else "Check the name and the network. Give a model on huggingface.co, "
            "such as google-t5/t5-small, or a folder."
        )
        return explained("model", self.location, remedy)
