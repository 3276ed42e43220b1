"""The experiment's models and translations, each made once and stored under what it was made of."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from domainmt.engines.base import Engine
from domainmt.engines.choice import open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.errors import InputError
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.scratch import create_backbone, create_like
from domainmt.models.tuning import load_blend
from domainmt.storage import digest, digest_of, read_metadata, remove, write_metadata
from domainmt.studies.robustness.design import Design, Setting, Start
from domainmt.studies.robustness.domains import Domains, Part
from domainmt.text.masking import Masker
from domainmt.training.budget import total_updates
from domainmt.training.examples import Examples
from domainmt.training.loop import train

_FORMAT = 1


@dataclass
class ModelStore:
    """`trained_on` is always the names of the domains whose text a model learns from."""

    folder: Path
    starts: Mapping[Start, Backbone]  # saved folders; those with random weights are made here
    domains: Domains
    design: Design
    architecture: Architecture
    decoding: Decoding
    _digests: dict[str, str] = field(default_factory=dict, init=False)  # by folder
    _models: dict[tuple[str, ...], tuple[Backbone, str]] = field(default_factory=dict, init=False)
    _engine: tuple[object, Engine] | None = field(default=None, init=False)  # the last one used

    def train(self, setting: Setting, trained_on: Sequence[str]) -> Path:
        """The folder of the tuning, which has its `curve.json` beside it."""
        backbone, key = self._identify(setting, trained_on)
        folder = self.folder / "models" / key
        if not (folder / "tuning").exists():
            title = f"{setting.start}, {setting.training}, on {' + '.join(trained_on)}"
            examples, dev = (
                Examples.encode(self.domains.pairs(part, trained_on), backbone.codec)
                for part in ("train", "dev")
            )
            if not len(examples):
                cause = f"the model can be trained on none of the pairs of {', '.join(trained_on)}"
                raise InputError(cause, "Check that it suits the languages.")
            recipe, state = getattr(self.design, setting.training), folder / "state.safetensors"
            updates = total_updates(examples, recipe)
            trained = train(backbone, examples, dev, recipe, updates, title=title, state_file=state)
            curve = {"model": title, "checks": [asdict(check) for check in trained.checks]}
            write_metadata(folder / "curve.json", _FORMAT, curve)
            trained.tuning.save(folder / "tuning")
            remove(state)
        return folder / "tuning"

    def translate(
        self, setting: Setting, trained_on: Sequence[str], part: Part, domain: str
    ) -> list[str]:
        """The model's own words. The safeguards would copy the source where a weak model fails."""
        backbone, trained = self._identify(setting, trained_on)
        key = digest_of([trained, setting.share])
        decoding = replace(self.decoding, copy_penalty=setting.copy_penalty)
        texts = [pair.src for pair in self.domains.parts[part][domain]]
        file = self.folder / "outputs" / f"{digest_of([key, asdict(decoding), texts])[:24]}.json"
        if not file.exists():
            engine = self._open(backbone, key, setting, trained_on)
            lines = _translate(texts, TextDecoder(engine, backbone.codec, decoding))
            write_metadata(file, _FORMAT, {"engine": engine.description, "lines": lines})
        return list(read_metadata(file, _FORMAT)["lines"])

    def _identify(self, setting: Setting, trained_on: Sequence[str]) -> tuple[Backbone, str]:
        """The model that training starts from, and a key for the weights that it ends with."""
        if setting.training == "none":
            trained_on = ()
        name = setting.start, setting.training, *trained_on
        if name not in self._models:
            backbone = self._start(setting.start, trained_on)
            made_of: list[object] = [self._digest(backbone)]
            if setting.training != "none":
                made_of.append(asdict(getattr(self.design, setting.training)))
                made_of += (
                    self.domains.pairs("train", trained_on),
                    self.domains.pairs("dev", trained_on),
                )
            self._models[name] = backbone, digest_of(made_of)[:24]
        return self._models[name]

    def _digest(self, backbone: Backbone) -> str:
        if backbone.location not in self._digests:
            self._digests[backbone.location] = digest(Path(backbone.location))
        return self._digests[backbone.location]

    def _start(self, start: Start, trained_on: Sequence[str]) -> Backbone:
        if start not in ("scratch", "random"):
            return self.starts[start]
        backbone, size = self.starts["backbone"], self.architecture
        pairs = self.domains.pairs("train", trained_on)
        source = pairs if start == "scratch" else [self.design.shrink, self._digest(backbone)]
        folder = self.folder / "starts" / digest_of([asdict(size), source])[:24]
        if folder.exists():
            return Backbone.open(folder)
        if start == "scratch":
            return create_backbone(pairs, backbone.src, backbone.tgt or "", size, folder)
        return create_like(backbone, folder, size.seed, size if self.design.shrink else None)

    def _open(
        self, backbone: Backbone, key: str, setting: Setting, trained_on: Sequence[str]
    ) -> Engine:
        penalty, is_trained = setting.copy_penalty, setting.training != "none"
        if not self._engine or self._engine[0] != (key, penalty):
            self._engine = None  # so that two models are never held at once
            blend = {self.train(setting, trained_on): setting.share} if is_trained else {}
            tuned = Tuned(backbone, load_blend(blend))
            self._engine = (key, penalty), open_engine(tuned, key, self.decoding.engine, penalty)
        return self._engine[1]


def _translate(texts: Sequence[str], decoder: TextDecoder) -> list[str]:
    """A text that is too long for the model, or whose translation never ends, gets none."""
    codec = decoder.codec
    masker = Masker.of(codec)
    masked = [masker.mask(text) for text in texts]
    sources = codec.encode_source([each.text for each in masked])
    rows = [row for row, ids in enumerate(sources) if len(ids) <= codec.max_length]
    lines = [""] * len(texts)
    for row, found in zip(rows, decoder.decode([masked[row].text for row in rows]), strict=True):
        if found:
            lines[row] = masker.restore(masked[row], found[0]) or found[0]
    return lines
