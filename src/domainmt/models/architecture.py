"""The size of a Transformer that is trained from scratch."""

from dataclasses import dataclass, field

from domainmt.errors import InputError

SCRATCH = "scratch"  # as the backbone's name, this asks for a new model


@dataclass(frozen=True)
class Architecture:
    """The defaults are Transformer base."""

    vocabulary: int = field(default=32000, metadata={"ge": 16})
    encoder_layers: int = field(default=6, metadata={"ge": 1})
    decoder_layers: int = field(default=6, metadata={"ge": 1})
    width: int = field(default=512, metadata={"ge": 4})
    feed_forward: int = field(default=2048, metadata={"ge": 1})
    heads: int = field(default=8, metadata={"ge": 1})
    seed: int = field(default=0, metadata={"ge": 0})

    def __post_init__(self) -> None:
        if self.width % self.heads or self.width % 2:
            raise InputError(
                f"a width of {self.width} cannot be shared among {self.heads} heads",
                "Make the width even, and a multiple of the number of heads.",
            )
