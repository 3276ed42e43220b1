"""What clients send and get. These classes and their descriptions make the OpenAPI document."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from domainmt.domains.units import Level
from domainmt.text.segment import FLAGS, Reason, Segment


def _whole_characters(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise ValueError(f"character {error.start + 1} is half of a surrogate pair") from None
    return text


def _listed(text: object) -> object:
    return [text] if isinstance(text, str) else text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Text = Annotated[str, AfterValidator(_whole_characters)]
Texts = Annotated[list[Text], Field(fail_fast=True)]
Listed = Annotated[Texts, BeforeValidator(_listed)]  # one text needs no list
Tag = Annotated[str, Field(min_length=1, max_length=50)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Query(_Request):
    """Either `text` or `documents`. A segment is a sentence or a paragraph."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": ["Your order has been cancelled."]}]},
    )

    text: Annotated[
        Texts | None, BeforeValidator(_listed, json_schema_input_type=str | list[str] | None)
    ] = None
    """One segment, or a list of them, which are one another's context."""
    documents: Annotated[list[Texts], Field(fail_fast=True)] | None = None
    """A list of segments for each document."""
    level: Level | None = None
    """What is routed together. By default, as the ensemble was trained."""
    tgt: Tag | None = None
    """The target language, where the server has several."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.text is None) == (self.documents is None):
            raise ValueError("give either `text` or `documents`")
        return self

    def segments(self) -> list[Segment]:
        if self.documents is None:
            return [Segment(text) for text in self.text or ()]
        numbered = enumerate(self.documents)
        return [Segment(text, str(number)) for number, texts in numbered for text in texts]


class Correction(_Request):
    src: Annotated[Text, AfterValidator(_not_blank)]
    tgt: Annotated[Text, AfterValidator(_not_blank)]
    origin: Annotated[str, Field(max_length=200)] | None = None
    """Who or what it comes from. `matches` shows it."""


class Change(_Request):
    pairs: Annotated[list[Correction], Field(fail_fast=True)]
    tgt: Tag | None = None
    """The target language, where the server has several."""


class _Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class _Versioned(_Answer):
    model_version: str
    corrections: str | None
    """Identifies the corrections in use, as `domainmt lineage` does. Null if there are none."""


class Changed(_Versioned):
    changed: int
    """The pairs that were not already learned, or forgotten."""


class Routed(_Answer):
    document: int | None
    """The place in `documents` of the segment's document, from 0."""
    expert: int | None
    """The number of the cluster whose expert has the segment."""
    expert_name: str | None
    confidence: float | None
    """The router's, from 0 to 1. Null if it was not asked."""
    fallback: bool
    """No expert has it, for the `reason` given."""
    reason: Reason | None
    """Its cluster's expert has it; its cluster has none; or it is too far from every cluster."""
    why: str | None
    """The route in words."""
    cluster: int | None
    """The nearest, whether or not its expert has the segment."""
    cluster_name: str | None
    runner_up: int | None
    """The second nearest cluster."""
    strangeness: float | None
    """The share of known text, of about this length, that lies nearer to a cluster."""
    part: int | None
    """From 1, in a document that mixes domains and was routed in parts."""


class StoredPair(_Answer):
    src: str
    tgt: str
    similarity: float
    """Of its source to the sentence, from 0 to 1."""
    origin: str


class Translated(Routed):
    text: str
    quality: float | None
    """An estimate, from 0 to 1. Text with no letters has none."""
    repaired: bool
    """A rule mended the model's output, so it needs a look."""
    from_memory: bool
    flags: list[str] = Field(
        description="Reasons to review it. "
        + " ".join(f"`{flag}`: {meaning}." for flag, meaning in FLAGS.items())
    )
    matches: list[StoredPair]
    """Those that steered it. A server with a token shows them only if its operator says so."""


class Translations(_Versioned):
    translations: list[Translated]
    """One for each segment, in order."""


class Routes(_Versioned):
    routes: list[Routed]
    """One for each segment, in order."""


class Domain(_Answer):
    cluster: int
    name: str
    keywords: list[str]
    has_expert: bool


class About(_Versioned):
    src: str
    tgt: str
    targets: list[str]
    """Every language that the server translates to."""
    learns: bool
    """Whether it takes corrections."""
    level: Level
    strangest: float
    """Text of a higher strangeness goes to the fallback."""
    clusters: list[Domain]
    flags: dict[str, str]
    """What each of a translation's flags means."""


class Health(_Answer):
    status: Literal["ok", "degraded", "down"]
    """Degraded: it translates, but perhaps not with the champion. Down: requests fail."""
    model_version: str
    """With several languages, that of each: `de: 3, fr: 1`."""
    problem: str | None


class Refusal(_Answer):
    detail: str
