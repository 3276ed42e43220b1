"""A Hugging Face encoder from outside the translation model, such as XLM-R."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers

from domainmt.domains.states import encoder_of, layers_of
from domainmt.models.codec import Codec
from domainmt.models.families import Framing
from domainmt.models.loading import explained
from domainmt.storage import atomic

_MAX_POSITIONS = 512
_RESERVED_POSITIONS = 2  # RoBERTa's kin count them in their settings, but never use them


@dataclass(frozen=True)
class OutsideEncoder:
    """It has what `Embedder` needs of a backbone."""

    location: str  # a name on the hub, or a folder

    @cached_property
    def config(self) -> Any:
        with self._explained():
            return transformers.AutoConfig.from_pretrained(self.location, trust_remote_code=False)

    @property
    def width(self) -> int:
        return int(self.config.hidden_size)

    @property
    def encoder_layers(self) -> int:
        return int(self.config.num_hidden_layers)

    @cached_property
    def codec(self) -> Codec:
        stated = getattr(self.config, "max_position_embeddings", None)
        with self._explained():
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.location, trust_remote_code=False
            )
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token
        marked = tokenizer("a", return_special_tokens_mask=True)
        ids, added = marked["input_ids"], marked["special_tokens_mask"]
        before, after = ids[: added.index(0)], ids[len(ids) - added[::-1].index(0) :]
        positions = min(stated - _RESERVED_POSITIONS, _MAX_POSITIONS) if stated else _MAX_POSITIONS
        return Codec(tokenizer, Framing((), tuple(before), tuple(after), ()), positions)

    def load_model(self) -> Any:
        """A fresh float32 copy on the CPU, in evaluation mode."""
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # it would list the head that is left behind
        try:
            # A pooler that the checkpoint lacks is drawn at random, and would change what is saved.
            with self._explained(), torch.random.fork_rng([]):
                torch.default_generator.manual_seed(0)
                model, found = transformers.AutoModel.from_pretrained(
                    self.location,
                    dtype=torch.float32,
                    trust_remote_code=False,
                    output_loading_info=True,
                )
                if lacking := [key for key in found["missing_keys"] if "pooler" not in key]:
                    raise ValueError(f"it lacks weights such as {min(lacking)}")
        finally:
            transformers.logging.set_verbosity(verbosity)
        return model.eval()

    def save(self, layers: int, folder: Path) -> None:
        """Write it with only so many layers."""
        model = self.load_model()
        del layers_of(encoder_of(model))[layers:]
        model.config.num_hidden_layers = layers
        if kinds := getattr(model.config, "layer_types", None):
            model.config.layer_types = kinds[:layers]
        with atomic(folder) as scratch:
            model.save_pretrained(scratch)
            self.codec.tokenizer.save_pretrained(scratch)

    def _explained(self) -> AbstractContextManager[None]:
        remedy = (
            "Check outside.name and the network. Give a model on huggingface.co, "
            "such as FacebookAI/xlm-roberta-base, or a folder."
        )
        return explained("encoder", self.location, remedy)
