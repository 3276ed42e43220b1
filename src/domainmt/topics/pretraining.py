"""The first half of mBARTopic: fuse a topic model into a backbone, and let it denoise text."""

from collections.abc import Callable, Iterable
from pathlib import Path

from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.models.fusion import Fusion
from domainmt.topics.model import TopicModel
from domainmt.topics.text import Document
from domainmt.training.budget import total_updates
from domainmt.training.checkpoint import Check
from domainmt.training.denoising import Passages, monolingual
from domainmt.training.examples import Examples
from domainmt.training.loop import Trained, train
from domainmt.training.recipe import Pretraining, Recipe


def fuse(backbone: Backbone, topics: TopicModel, decoder: bool, folder: Path) -> Backbone:
    """Save a copy that translates as the backbone does, until it is trained."""
    if backbone.fused_sides:
        cause = "the backbone has topic fusion already"
        raise InputError(cause, "Take fused out of denoise.models: plain keeps that fusion.")
    model = backbone.load_model()
    Fusion.create(model, topics.tokens, topics.rho, decoder).attach(model, backbone.codec)
    backbone.save(model, folder)
    return Backbone.open(folder)


def pretrain(
    backbone: Backbone,
    documents: Iterable[Document],
    settings: Pretraining,
    folder: Path,
    fit: Callable[[Backbone, Examples, Examples, Recipe, int], Trained] = train,
) -> list[Check]:
    """Save the backbone as it is after denoising, and return the training curve."""
    if not settings.epochs:
        backbone.save(backbone.load_model(), folder)
        return []
    writer = monolingual(backbone)
    examples, dev = Passages.pack(documents, writer.codec, settings.noise, settings.seed).split()
    trained = fit(writer, examples, dev, settings, total_updates(examples, settings))
    backbone.save(trained.tuning.apply(backbone.load_model()), folder)
    return trained.checks
