"""The ensemble: one self-contained folder with a backbone, a router, experts and a memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from domainmt.domains.router import Router
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.tuning import Blend, load_blend
from domainmt.storage import atomic, copy_folder, digest, digest_of, read_metadata, write_metadata

if TYPE_CHECKING:
    from domainmt.domains.embedding import Embedder, Source
    from domainmt.memory.retrieval import Memory

_FORMAT = 4  # in 3, there was no memory, and the fallback could not be a blend
_SHARED, _FALLBACK = "shared", "fallback"
METADATA = "ensemble.json"

# none: all text is cluster 0. router: the router decides. given: the caller must say.
Routing = Literal["none", "router", "given"]

# A cluster's expert; the model for text far from every cluster; or the shared model.
Model = int | Literal["fallback"] | None


@dataclass(frozen=True)
class Ensemble:
    """The shared model translates for a cluster without an expert, and for a missing fallback."""

    folder: Path
    routing: Routing
    backbone_digest: str
    blends: Mapping[Model, Blend]  # of the models that are tunings of the backbone
    expert_digests: Mapping[int, str]  # by cluster
    shared_digest: str | None  # of the shared model's tunings, if it has any
    fallback_blend_digest: str | None
    encoder_digest: str | None = None  # of an outside encoder that the router reads
    fallback_digest: str | None = None  # of a fallback that is a whole model
    strangest: float = 1.0  # text of a higher strangeness goes to the fallback
    has_memory: bool = False
    alone: Backbone | None = None  # a model that is used where it lies, and has no other parts

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / METADATA).is_file():
            raise InputError(
                f"this is not an ensemble, as it has no {METADATA}",
                "`dvc repro` writes ensembles to artifacts/ensembles.",
                file=folder,
            )
        fields = read_metadata(folder / METADATA, _FORMAT)
        digests, blends = {}, {}
        for model, shares in fields["blends"].items():
            key = int(model) if model.isdecimal() else None if model == _SHARED else model
            digests[key] = digest_of([[fields["experts"][name], shares[name]] for name in shares])
            blends[key] = {folder / "experts" / name: share for name, share in shares.items()}
        return cls(
            folder,
            fields["routing"],
            fields["backbone"],
            blends,
            {key: value for key, value in digests.items() if isinstance(key, int)},
            digests.get(None),
            digests.get(_FALLBACK),
            fields["encoder"],
            fields["fallback"],
            fields["strangest"],
            fields.get("memory", False),
        )

    @classmethod
    def of(cls, backbone: Backbone) -> Self:
        """An untrained model, in a folder or on the hub, as an ensemble."""
        folder = Path(backbone.location)
        if backbone.settings and not folder.exists():  # reading them fetches it, or says why not
            from transformers.utils import cached_file

            folder = Path(cached_file(backbone.location, "config.json")).parent
            weights = str(folder)  # the hub's cache names it after its commit
        else:
            weights = digest(folder)
        key = digest_of([weights, backbone.src, backbone.tgt])
        return cls(folder, "none", key, {}, {}, None, None, alone=backbone)

    @classmethod
    def assemble(
        cls,
        folder: Path,
        backbone: Path,
        experts: Mapping[int, Path | Blend],
        routing: Routing,
        router: Path | None = None,
        encoder: Path | None = None,
        *,
        shared: Path | None = None,
        fallback: Path | Blend | None = None,
        strangest: float = 1.0,
        memory: Path | None = None,
    ) -> Self:
        """Copy the saved parts into `folder`, each once.

        `shared` is a tuning. `fallback` is a blend, or a backbone with the same tokenizer.
        """
        models = {str(cluster): expert for cluster, expert in experts.items()}
        models |= {_SHARED: shared} if shared else {}
        if isinstance(fallback, Mapping):
            models[_FALLBACK], fallback = fallback, None
        blends = {key: {one: 1.0} if isinstance(one, Path) else one for key, one in models.items()}
        tunings = dict.fromkeys(tuning for blend in blends.values() for tuning in blend)
        names = {tuning: str(number) for number, tuning in enumerate(tunings)}
        fields = {
            "routing": routing,
            "backbone": digest(backbone),
            "encoder": digest(encoder) if encoder else None,
            "fallback": digest(fallback) if fallback else None,
            "strangest": strangest,
            "memory": bool(memory),
            "experts": {name: digest(tuning) for tuning, name in names.items()},
            "blends": {
                model: {names[tuning]: share for tuning, share in blend.items()}
                for model, blend in blends.items()
            },
        }
        parts = {"backbone": backbone, "router": router, "encoder": encoder, "memory": memory}
        parts |= {f"experts/{name}": tuning for tuning, name in names.items()}
        if fields["fallback"] != fields["backbone"]:
            parts["fallback"] = fallback
        with atomic(folder) as scratch:
            for name, part in parts.items():
                if part:
                    copy_folder(part, scratch / name)
            write_metadata(scratch / METADATA, _FORMAT, fields)
        return cls.load(folder)

    @cached_property
    def backbone(self) -> Backbone:
        return self.alone or Backbone.open(self.folder / "backbone")

    @cached_property
    def router(self) -> Router | None:
        return Router.load(self.folder / "router") if self.routing == "router" else None

    @cached_property
    def embedder(self) -> "Embedder":
        """What turns text into the vectors that the router reads."""
        from domainmt.domains.embedding import Embedder

        assert self.router
        source: Source = self.backbone
        if self.encoder_digest:
            from domainmt.domains.outside import OutsideEncoder

            source = OutsideEncoder(str(self.folder / "encoder"))
        return Embedder(source, self.router.layer, token_weights=self.router.token_weights)

    def memory(self, held_out: bool) -> "Memory":
        """Its stored pairs, with or without the text that it is scored on."""
        from domainmt.memory.folder import open_memory
        from domainmt.memory.retrieval import Memory

        return open_memory(self.folder / "memory", held_out) if self.has_memory else Memory([])

    def backbone_of(self, model: Model) -> Backbone:
        """The backbone that a model is, or is a tuning of."""
        own = model == "fallback" and self.fallback_digest not in (None, self.backbone_digest)
        return Backbone.open(self.folder / "fallback") if own else self.backbone

    def model_key(self, model: Model) -> str:
        """Names a model's weights, wherever the folder lies."""
        if model == "fallback" and self.fallback_digest:
            return digest_of([self.fallback_digest, None])
        if model == "fallback" and self.fallback_blend_digest:
            return digest_of([self.backbone_digest, self.fallback_blend_digest])
        tunings = self.expert_digests[model] if isinstance(model, int) else self.shared_digest
        return digest_of([self.backbone_digest, tunings])

    def tuned(self, model: Model) -> Tuned:
        if model == "fallback" and self.fallback_digest:
            return Tuned(self.backbone_of(model))
        blend = self.blends.get(model if model in self.blends else None, {})
        return Tuned(self.backbone, load_blend(blend))
