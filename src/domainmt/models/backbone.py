"""A Hugging Face encoder-decoder, with the languages that it translates between.

torch and transformers take seconds to import, so a saved one is read without them where it can be.
"""

import shutil
import warnings
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

from domainmt.errors import InputError
from domainmt.models.codec import Codec
from domainmt.models.families import find_framing, is_fairseq
from domainmt.models.loading import explained
from domainmt.models.tokenizer import stored_tokenizer
from domainmt.models.tuning import Shares, apply_blend
from domainmt.models.weights import WEIGHT_FILES, Weights
from domainmt.storage import atomic, read_json, read_metadata, write_metadata

if TYPE_CHECKING:
    from domainmt.models.fairseq import Checkpoint

_FORMAT = 2  # with topic fusion, which a reader of format 1 would leave out
_PLAIN_FORMAT = 1
METADATA = "backbone.json"
_DEFAULT_POSITIONS = 512  # T5 has no hard limit, but was trained on this many

warnings.filterwarnings("ignore", "Recommended: pip install sacremoses")  # which it never calls


@cache
def _transformers() -> Any:
    import transformers

    transformers.logging.disable_progress_bar()  # its bar for loading ignores how quick that is
    return transformers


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
    def _checkpoint(self) -> "Checkpoint | None":
        from domainmt.models.fairseq import find_checkpoint, read_checkpoint

        file = find_checkpoint(self.location)
        return read_checkpoint(file, self.src, self.tgt) if file else None

    @cached_property
    def config(self) -> Any:
        if self._checkpoint:
            return self._checkpoint.config
        with self._explained():
            config = _transformers().AutoConfig.from_pretrained(
                self.location, trust_remote_code=False
            )
        if not config.is_encoder_decoder:
            raise InputError(
                f"'{self.location}' is a {config.model_type} model, which cannot translate",
                "Choose an encoder-decoder: Marian, mBART, M2M-100, NLLB or T5.",
            )
        return config

    @cached_property
    def settings(self) -> Any:
        """The values of `config`, as config.json names them."""
        if not self.saved:
            return SimpleNamespace(**self.config.to_dict())
        with self._explained():
            return SimpleNamespace(**read_json(Path(self.location, "config.json")))

    @property
    def width(self) -> int:
        return int(getattr(self.settings, "d_model", None) or self.config.hidden_size)

    @property
    def encoder_layers(self) -> int:
        stated = (getattr(self.settings, name, None) for name in ("encoder_layers", "num_layers"))
        return int(next(filter(None, stated), None) or self.config.num_hidden_layers)

    @cached_property
    def tokenizer(self) -> Any:
        """transformers' own."""
        if self._checkpoint:
            return self._checkpoint.tokenizer
        # AutoTokenizer may go by the model's family, which for these is not the tokenizer's.
        kind = "MarianTokenizer" if is_fairseq(self.settings) else "AutoTokenizer"
        with self._explained():
            return getattr(_transformers(), kind).from_pretrained(
                self.location, trust_remote_code=False
            )

    @cached_property
    def codec(self) -> Codec:
        settings = self.settings
        with self._explained():
            tokenizer = stored_tokenizer(Path(self.location)) if self.saved else self.tokenizer
        framing = find_framing(settings, tokenizer, self.src, self.tgt, self.prefix, self.saved)
        positions = getattr(settings, "max_position_embeddings", _DEFAULT_POSITIONS)
        return Codec(tokenizer, framing, positions)

    @cached_property
    def fused_sides(self) -> tuple[str, ...]:
        """Which of `encoder` and `decoder` have topic fusion."""
        if not any(Path(self.location).glob("fusion.*")):
            return ()
        from domainmt.models.fusion import fused_sides

        return fused_sides(Path(self.location))

    def weights(self, blend: Shares = ()) -> Weights:
        is_whole = self.saved and not self.fused_sides
        with self._explained():
            stored = Weights.stored(Path(self.location)) if is_whole else None
        return replace(stored or Weights.of(self.load_model()), blend=blend)

    def load_model(self, dropout: float | None = None) -> Any:
        """A fresh float32 copy on the CPU, in evaluation mode. `dropout` replaces the model's."""
        model = self._load_plain(dropout)
        if self.fused_sides:
            from domainmt.models.fusion import Fusion

            Fusion.load(Path(self.location)).attach(model, self.codec)
        return model

    def _load_plain(self, dropout: float | None) -> Any:
        from domainmt.models.transformer import keeping_positions, lost_positions

        names = ("dropout", "dropout_rate") if dropout is not None else ()
        changes = {name: dropout for name in names if hasattr(self.config, name)}
        if self._checkpoint:
            return self._checkpoint.load_model(changes)
        with self._explained():
            model = _transformers().AutoModelForSeq2SeqLM.from_pretrained(
                self.location, dtype="float32", trust_remote_code=False, **changes
            )
        if not is_fairseq(self.config):
            if self.config.model_type == "marian" and not self.saved:
                # OPUS-MT's tc-big files hold a stale output layer beside the embeddings that the
                # config ties it to. transformers 5 then keeps both, and the model writes garbage.
                model.tie_weights()
            return model.eval()
        if lost_positions(model):
            raise InputError(
                "the model has lost its table of positions, as transformers drops it on saving",
                "Use the folder that domainmt wrote.",
                file=self.location,
            )
        return keeping_positions(model).eval()

    def save(self, model: Any, folder: Path, tokenizer: Any = None) -> None:
        """Write a folder that transformers loads too, though without any topic fusion.

        The tokenizer is by default this one's.
        """
        _transformers()  # with no progress bar
        with atomic(folder) as scratch:
            model.save_pretrained(scratch)
            (tokenizer or self.tokenizer).save_pretrained(scratch)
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


@dataclass(frozen=True, eq=False)
class Tuned:
    """What an engine runs: a backbone, with a weighted sum of its tunings."""

    backbone: Backbone
    blend: Shares = ()

    def weights(self) -> Weights:
        return self.backbone.weights(self.blend)

    def load_model(self) -> Any:
        return apply_blend(self.backbone.load_model(), self.blend)

    def save_as_stored(self, folder: Path) -> None:
        """A copy of a saved backbone with no fusion, in which only the weights' values differ."""
        weights = self.weights()
        with atomic(folder) as scratch:
            scratch.mkdir()
            for file in Path(self.backbone.location).iterdir():
                if file.match(WEIGHT_FILES):
                    weights.save_like(file, scratch / file.name)
                else:
                    shutil.copyfile(file, scratch / file.name)
