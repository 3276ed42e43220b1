"""The systems that are compared, and the settings of the experiment. This needs no torch."""

from dataclasses import dataclass, field
from typing import Literal

from domainmt.errors import InputError
from domainmt.training.recipe import Recipe

_MAX_DOMAINS = 20  # the work grows with the square of their number

SystemName = Literal[
    "backbone", "baseline", "random-init", "ft", "pt-ft", "topic", "lora", "blend", "copy", "robust"
]
Denoised = Literal["plain", "fused"]
Start = Literal["scratch", "random", "backbone", "plain", "fused"]
Training = Literal["none", "scratch", "full", "adapters"]


@dataclass(frozen=True)
class Setting:
    """One way to make a model from a domain's text, and to decode with it."""

    start: Start = "backbone"
    training: Training = "full"
    share: float = 1.0  # of the way from the start's weights to the trained ones
    copy_penalty: float = 1.0

    def __str__(self) -> str:
        return f"{self.training}, share {self.share:g}, copy penalty {self.copy_penalty:g}"


@dataclass(frozen=True)
class Options:
    """What a system may choose on dev text, beside plain fine-tuning."""

    adapters: bool = False
    share: bool = False
    copy_penalty: bool = False


UNTRAINED, PLAIN = Setting(training="none"), Setting()
SYSTEMS: dict[SystemName, Setting | Options] = {
    "backbone": UNTRAINED,
    "baseline": Setting("scratch", "scratch"),
    "random-init": Setting("random", "scratch"),
    "ft": PLAIN,
    "pt-ft": Setting("plain"),
    "topic": Setting("fused"),
    "lora": Setting(training="adapters"),
    "blend": Options(share=True),
    "copy": Options(copy_penalty=True),
    "robust": Options(adapters=True, share=True, copy_penalty=True),
}
_DENOISED: dict[SystemName, Denoised] = {"pt-ft": "plain", "topic": "fused"}


@dataclass(frozen=True)
class Design:
    """docs/robustness.md explains each setting."""

    systems: tuple[SystemName, ...] = ()
    leave_one_out: tuple[SystemName, ...] = ()
    merge: dict[str, tuple[str, ...]] = field(default_factory=dict)  # labels, by their domain
    max_train: int | None = field(default=None, metadata={"ge": 1})  # pairs a model
    max_dev: int | None = field(default=None, metadata={"ge": 1})  # pairs a domain
    max_test: int | None = field(default=None, metadata={"ge": 1})
    shares: tuple[float, ...] = (0.75, 0.5)
    copy_penalties: tuple[float, ...] = (0.8, 1.2)
    keep: float = field(default=0.8, metadata={"ge": 0, "le": 1})  # of the in-domain gain
    shrink: bool = False  # whether random-init has the size of `scratch`
    full: Recipe = Recipe(method="full", rate=3e-4, dropout=0.0)  # noqa: RUF009
    adapters: Recipe = Recipe(dropout=0.0)  # noqa: RUF009
    scratch: Recipe = Recipe(method="full", rate=5e-4, epochs=30)  # noqa: RUF009

    def __post_init__(self) -> None:
        if not all(0 < share <= 1 for share in self.shares):
            raise InputError("robustness.shares must be above 0 and at most 1", "Correct them.")
        if not all(0 < penalty < 100 for penalty in self.copy_penalties):
            raise InputError("robustness.copy_penalties must be above 0", "Try 0.5 to 1.5.")
        for name, method in (("full", "full"), ("adapters", "lora"), ("scratch", "full")):
            if getattr(self, name).method != method:
                raise InputError(f"robustness.{name}.method must be {method}", "Set it so.")

    @property
    def denoised(self) -> list[Denoised]:
        """The denoised models that the systems start from."""
        names = {*self.systems, *self.leave_one_out}
        return [kind for system, kind in _DENOISED.items() if system in names]

    def domain_of(self, label: str) -> str:
        return next((name for name in reversed(self.merge) if label in self.merge[name]), label)

    def check_domains(self, count: int) -> None:
        names = (*self.systems, *self.leave_one_out)
        chooser = next((name for name in names if isinstance(SYSTEMS[name], Options)), None)
        if not (least := 3 if chooser else 2) <= count <= _MAX_DOMAINS:
            cause = (
                f"these robustness systems take {least} to {_MAX_DOMAINS} labels that are in "
                f"train, dev and test, and this corpus has {count}"
            )
            if count == 2:
                cause += f". {chooser} chooses its setting on other domains than the scored one"
            remedy = "Put each domain in a folder of its own, or set robustness.starts to []."
            raise InputError(cause, remedy)
