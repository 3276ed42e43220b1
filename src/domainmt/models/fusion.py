"""Topic fusion: a sentence's mean topic vector, projected, is added to each of its embeddings."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from domainmt.errors import InputError
from domainmt.models.codec import Codec, Ids
from domainmt.models.loading import read_tensors
from domainmt.storage import read_metadata, write_metadata

_FORMAT = 1
_METADATA, _WEIGHTS = "fusion.json", "fusion.safetensors"

# With its cache, `generate` embeds only the newest token. This holds the ones before it too.
_written: ContextVar[torch.Tensor | None] = ContextVar("written", default=None)


class Fusion(torch.nn.Module):
    """A frozen table of topic vectors, and a projection for each side that is fused.

    The projections are bare matrices, so that adapters and quantisation pass them by.
    """

    tokens: torch.Tensor  # (known,): the ids that have a topic vector
    vectors: torch.Tensor  # (known, dimensions)
    rows: torch.Tensor  # (vocabulary,): each id's row of `vectors`, or -1
    task: torch.Tensor
    encoder: torch.nn.Parameter  # (width, dimensions)
    decoder: torch.nn.Parameter

    def __init__(
        self, tokens: torch.Tensor, vectors: torch.Tensor, projections: dict[str, torch.Tensor]
    ) -> None:
        super().__init__()
        self.sides = tuple(projections)
        self.register_buffer("tokens", tokens, persistent=False)
        self.register_buffer("vectors", vectors, persistent=False)
        for side, projection in projections.items():
            self.register_parameter(side, torch.nn.Parameter(projection))

    @classmethod
    def create(cls, model: Any, tokens: np.ndarray, vectors: np.ndarray, decoder: bool) -> Self:
        """A fusion that changes nothing until it is trained.

        The table is scaled as a whole to the model's embeddings, whose size differs a hundredfold
        between families, so that the model's own learning rate suits the projection too.
        """
        ids, table = torch.tensor(tokens, dtype=torch.long), torch.tensor(vectors).float()
        with torch.no_grad():
            embedded = model.get_encoder().embed_tokens.forward(ids)
        table *= embedded.square().mean().sqrt() / table.square().sum(1).mean().sqrt()
        sides = ("encoder", "decoder") if decoder else ("encoder",)
        shape = embedded.shape[1], table.shape[1]
        return cls(ids, table, {side: torch.zeros(shape) for side in sides})

    def attach(self, model: Any, codec: Codec) -> Any:
        """Become `model.fusion`, and return the model."""
        source = model.get_encoder().embed_tokens
        rows = torch.full((source.num_embeddings,), -1)
        rows[self.tokens] = torch.arange(len(self.tokens))
        rows[[token for token in codec.tokenizer.all_special_ids if token < len(rows)]] = -1
        self.register_buffer("rows", rows, persistent=False)
        self.register_buffer("task", torch.tensor(codec.framing.task).long(), persistent=False)
        model.fusion = self
        own = {f"fusion.{side}" for side in self.sides}  # which `save` writes
        model._keys_to_ignore_on_save = {*(model._keys_to_ignore_on_save or ()), *own}
        source.register_forward_hook(self._fuse_source)
        if "decoder" in self.sides:
            if getattr(codec.tokenizer, "separate_vocabs", False):
                cause = "this model's decoder has a vocabulary of its own, with no topic vectors"
                raise InputError(cause, "Fuse the encoder alone.")
            model.get_decoder().embed_tokens.register_forward_hook(self._fuse_target)
            model.prepare_inputs_for_generation = _Recorder(model)
        return model

    def _fuse_source(self, _: Any, given: Sequence[torch.Tensor], embedded: torch.Tensor) -> Any:
        ids, task = given[0], len(self.task)
        rows = self.rows[ids]
        if 0 < task <= ids.shape[1]:  # "translate English to German" is no topic of the sentence
            rows[:, :task].masked_fill_((ids[:, :task] == self.task).all(1, keepdim=True), -1)
        vectors, counts = self._look_up(rows)
        mean = vectors.sum(1, keepdim=True) / counts.sum(1, keepdim=True).clamp(min=1)
        return embedded + mean @ self.encoder.T

    def _fuse_target(self, _: Any, given: Sequence[torch.Tensor], embedded: torch.Tensor) -> Any:
        """A running mean: a position sees the tokens up to its own, and none to come."""
        ids = _written.get()
        _written.set(None)
        vectors, counts = self._look_up(self.rows[given[0] if ids is None else ids])
        means = vectors.cumsum(1) / counts.cumsum(1).clamp(min=1)
        return embedded + means[:, -embedded.shape[1] :] @ self.decoder.T

    def _look_up(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each token's vector or zeros, (rows, positions, dimensions), and whether it has one."""
        known = (rows >= 0).unsqueeze(-1)
        return self.vectors[rows] * known, known

    def save(self, backbone_folder: Path) -> None:
        write_metadata(backbone_folder / _METADATA, _FORMAT, {"sides": self.sides})
        tensors = {name: getattr(self, name) for name in ("tokens", "vectors", *self.sides)}
        stored = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        save_file(stored, backbone_folder / _WEIGHTS)

    @classmethod
    def load(cls, backbone_folder: Path) -> Self:
        stored = read_tensors(load_file, backbone_folder / _WEIGHTS)
        projections = {side: stored[side] for side in fused_sides(backbone_folder)}
        return cls(stored["tokens"], stored["vectors"], projections)


def source_embedder(model: Any) -> Callable[[Ids], np.ndarray]:
    """For a fused model: from a source to the embeddings that its positions are added to."""
    encoder = model.get_encoder()
    embed, scale = encoder.embed_tokens, getattr(encoder, "embed_scale", 1.0)
    return torch.inference_mode()(lambda ids: (embed(torch.tensor([ids]))[0] * scale).numpy())


def fused_sides(backbone_folder: Path) -> tuple[str, ...]:
    file = backbone_folder / _METADATA
    return tuple(read_metadata(file, _FORMAT)["sides"]) if file.is_file() else ()


class _Recorder:
    """A model's `prepare_inputs_for_generation`, which also notes each hypothesis so far."""

    def __init__(self, model: Any) -> None:
        self._model = model

    def __call__(self, input_ids: torch.Tensor, **kwargs: Any) -> Any:
        _written.set(input_ids)
        return type(self._model).prepare_inputs_for_generation(self._model, input_ids, **kwargs)
