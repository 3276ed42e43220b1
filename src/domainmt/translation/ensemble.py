"""The ensemble: one self-contained folder with a backbone, a router and experts.

Loading or assembling one needs no torch.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from domainmt.domains.router import Router
from domainmt.errors import InputError
from domainmt.storage import atomic, copy_folder, digest, digest_of, read_metadata, write_metadata

if TYPE_CHECKING:
    from domainmt.domains.embedding import Embedder
    from domainmt.models.backbone import Backbone

_FORMAT = 2
METADATA = "ensemble.json"

# none: all text is cluster 0. router: the router decides. given: the caller must say.
Routing = Literal["none", "router", "given"]


@dataclass(frozen=True)
class Ensemble:
    """A cluster without an expert is translated by the backbone."""

    folder: Path
    routing: Routing
    backbone_digest: str
    expert_digests: Mapping[int, str]  # by cluster
    encoder_digest: str | None = None  # of an outside encoder that the router reads

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / METADATA).is_file():
            raise InputError(
                f"this is not an ensemble, as it has no {METADATA}",
                "`dvc repro` writes ensembles to artifacts/ensembles.",
                file=folder,
            )
        fields = read_metadata(folder / METADATA, _FORMAT)
        experts = {int(cluster): value for cluster, value in fields["experts"].items()}
        return cls(folder, fields["routing"], fields["backbone"], experts, fields.get("encoder"))

    @classmethod
    def assemble(
        cls,
        folder: Path,
        backbone: Path,
        experts: Mapping[int, Path],
        routing: Routing,
        router: Path | None = None,
        encoder: Path | None = None,
    ) -> Self:
        """Copy the saved parts into `folder`."""
        with atomic(folder) as scratch:
            copy_folder(backbone, scratch / "backbone")
            for cluster, expert in experts.items():
                copy_folder(expert, scratch / "experts" / str(cluster))
            if router:
                copy_folder(router, scratch / "router")
            if encoder:
                copy_folder(encoder, scratch / "encoder")
            fields = {
                "routing": routing,
                "backbone": digest(backbone),
                "encoder": digest(encoder) if encoder else None,
                "experts": {str(cluster): digest(expert) for cluster, expert in experts.items()},
            }
            write_metadata(scratch / METADATA, _FORMAT, fields)
        return cls.load(folder)

    @cached_property
    def backbone(self) -> "Backbone":
        from domainmt.models.backbone import Backbone

        return Backbone.open(self.folder / "backbone")

    @cached_property
    def router(self) -> Router | None:
        return Router.load(self.folder / "router") if self.routing == "router" else None

    @cached_property
    def embedder(self) -> "Embedder":
        """What turns text into the vectors that the router reads."""
        from domainmt.domains.embedding import Embedder
        from domainmt.domains.outside import OutsideEncoder

        assert self.router
        outside = OutsideEncoder(str(self.folder / "encoder"))
        return Embedder(outside if self.encoder_digest else self.backbone, self.router.layer)

    def model_key(self, expert: int | None) -> str:
        """Names the weights of an expert, or of the backbone, wherever the folder lies."""
        return digest_of(
            [self.backbone_digest, None if expert is None else self.expert_digests[expert]]
        )

    def load_model(self, expert: int | None) -> Any:
        from domainmt.models.adapters import Tuning

        model = self.backbone.load_model()
        if expert is None:
            return model
        return Tuning.load(self.folder / "experts" / str(expert)).apply(model)
