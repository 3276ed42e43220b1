"""What params.yaml may hold. docs/params.md explains each setting."""

from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from domainmt.compute.settings import Compute
from domainmt.corpus.cleaning import Cleaning
from domainmt.corpus.remote import REMOTE
from domainmt.corpus.splitting import Splitting
from domainmt.domains.settings import Clustering
from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.evaluation.significance import Bootstrap
from domainmt.evaluation.systems import system_named
from domainmt.models.architecture import Architecture
from domainmt.pipeline.paths import DATA, GENERAL, PARTS
from domainmt.pipeline.settings import check_settings, read_yaml
from domainmt.studies.layers.settings import Study
from domainmt.studies.robustness.design import Denoised, Design
from domainmt.text.languages import language_of
from domainmt.topics.settings import TopicSettings
from domainmt.training.recipe import Pretraining, Recipe


def _known(name: str) -> str:
    try:
        system_named(name)
    except InputError as error:
        raise ValueError(error.remedy) from None  # pydantic then says where it stands
    return name


SystemName = Annotated[str, AfterValidator(_known)]


@dataclass(frozen=True)
class Languages:
    src: str
    tgt: str

    def __post_init__(self) -> None:
        for language in (self.src, self.tgt):
            if not language_of(language):
                raise InputError(
                    f"'{language}' is not a language", "Use a code such as de or pt-BR."
                )


def _versioned(path: str) -> str:
    parts = PurePosixPath(path).parts
    if not path.startswith(REMOTE) and (parts[:1] != DATA.parts or ".." in parts):
        raise ValueError(f"It is outside {DATA}/, where DVC would miss a change. Move it there.")
    return path


DataPath = Annotated[str, AfterValidator(_versioned)]  # from the project's root


@dataclass(frozen=True)
class Data:
    train: tuple[DataPath, ...] = field(default=("data",), metadata={"min_length": 1})
    dev: tuple[DataPath, ...] = ()
    test: tuple[DataPath, ...] = ()
    general_dev: tuple[DataPath, ...] = ()
    general_test: tuple[DataPath, ...] = ()
    encoding: str | None = None


@dataclass(frozen=True)
class Pretrained:
    name: str
    prefix: str | None = None


@dataclass(frozen=True)
class Baseline(Recipe):
    trainer: Literal["domainmt", "fairseq"] = "domainmt"


@dataclass(frozen=True)
class Embedding:
    layer: int | Literal["auto"] = 4

    def __post_init__(self) -> None:
        if self.layer != "auto" and self.layer < 1:
            cause = f"embed.layer cannot be {self.layer}"
            raise InputError(cause, "It must be at least 1, or auto.")


@dataclass(frozen=True)
class Outside:
    name: str = "FacebookAI/xlm-roberta-base"
    layer: int = field(default=7, metadata={"ge": 1})


@dataclass(frozen=True)
class Experts(Recipe):
    min_pairs: int = field(default=50, metadata={"ge": 1})


@dataclass(frozen=True)
class Topics(TopicSettings):
    # A list, because DVC can leave a stage out only by repeating it for no items.
    models: tuple[Literal["etm"], ...] = field(default=(), metadata={"max_length": 1})


@dataclass(frozen=True)
class Denoising(Pretraining):
    models: tuple[Denoised, ...] = ()


@dataclass(frozen=True)
class Robust(Recipe):
    models: tuple[Denoised, ...] = field(default=(), metadata={"max_length": 1})
    share: float = field(default=1.0, metadata={"gt": 0, "le": 1})


@dataclass(frozen=True)
class Robustness(Design):
    # The folder of artifacts/ that the stage waits for. DVC would refuse one that is never made.
    starts: tuple[Literal["backbone", "denoised"], ...] = field(
        default=(), metadata={"max_length": 1}
    )


@dataclass(frozen=True)
class Assembly:
    blend: bool = True
    gate: bool = True
    fallback: Literal["blend", "concat", "backbone", "topic", "auto"] = "blend"
    strangest: float = field(default=0.99, metadata={"ge": 0, "le": 1})
    loaded: int = field(default=8, metadata={"ge": 1})


@dataclass(frozen=True)
class Evaluation(Bootstrap):
    against: SystemName = "concat-cont"


@dataclass(frozen=True)
class Tracking:
    name: str = field(default="domainmt", metadata={"pattern": r"^\w[\w.-]*$"})


@dataclass(frozen=True)
class Params:
    languages: Languages
    data: Data
    clean: Cleaning
    split: Splitting
    backbone: Pretrained
    scratch: Architecture
    baseline: Baseline
    embed: Embedding
    outside: Outside
    layers: Study
    cluster: Clustering
    experts: Experts
    monolingual: tuple[DataPath, ...]
    topics: Topics
    denoise: Denoising
    robust: Robust
    robustness: Robustness
    ensemble: Assembly
    systems: tuple[SystemName, ...]
    decode: Decoding
    evaluate: Evaluation
    compute: Compute
    tracking: Tracking

    def __post_init__(self) -> None:
        self._check_robustness()
        if len(set(self.systems)) < len(self.systems):
            raise InputError("systems names a system twice", "List each once.")
        if self.evaluate.against not in self.systems:
            raise InputError(
                f"evaluate.against is '{self.evaluate.against}', which is not in systems",
                f"Add it there, or choose one of: {', '.join(self.systems)}.",
            )

    def _check_robustness(self) -> None:
        """Each of these stages needs the one before it to be switched on."""
        experiment = self.robustness
        compared = experiment.denoised if experiment.starts else []
        if self.denoise.models and not self.topics.models:
            raise InputError("denoising follows the topic model", "Set topics.models to [etm].")
        for kind in (*self.robust.models, *compared):
            if kind not in self.denoise.models:
                cause = f"robust or robustness starts from the denoised model '{kind}'"
                raise InputError(cause, "Add it to denoise.models.")
        if not experiment.starts:
            return
        if not (experiment.systems or experiment.leave_one_out):
            raise InputError("robustness.systems is empty", "Name some, such as [backbone, ft].")
        if (start := "denoised" if compared else "backbone") not in experiment.starts:
            cause = f"these robustness systems start from {start}, not {experiment.starts[0]}"
            raise InputError(cause, f"Set robustness.starts to [{start}].")
        if compared and not self.monolingual:
            raise InputError(
                "pt-ft and topic would denoise the source side of train, and so see every domain",
                "Name general text, such as news, in monolingual.",
            )


def load_params(file: Path) -> Params:
    return check_settings(read_yaml(file), Params, file)


def with_data_in(root: Path, params: Params) -> Params:
    """For a pipeline that runs in another folder than the project's root."""

    def moved(paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path if path.startswith(REMOTE) else str(root / path) for path in paths)

    parts: dict[str, Any] = {part: moved(getattr(params.data, part)) for part in (*PARTS, *GENERAL)}
    data = replace(params.data, **parts)
    return replace(params, data=data, monolingual=moved(params.monolingual))
