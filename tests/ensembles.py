"""A tiny ensemble whose output shows which expert wrote it."""

from pathlib import Path

import numpy as np

from domainmt.domains.embedding import Embedder
from domainmt.domains.router import Router, Space
from domainmt.training.examples import Examples
from domainmt.training.loop import train
from domainmt.training.recipe import Recipe
from domainmt.translation.ensemble import Ensemble
from tests.tiny import KNOWN, WORDS

# Long enough to pass the check for omissions.
SAYINGS = {0: "Pfleger Patient Blut Fieber Spritze.", 1: "Preis Kunde Zahlung Karte Rechnung."}


def assemble(backbone, folder):
    """Clinic text goes to expert 0 and shop text to 1, which say their SAYINGS. Woods has none."""
    vectors = Embedder(backbone, 1).embed([pair.src for pair in KNOWN])
    labels = np.array([pair.label for pair in KNOWN])
    centroids = np.stack([vectors[labels == label].mean(0) for label in WORDS])
    Router(1, "sentence", Space(), centroids, 1.0).save(folder / "router")

    for cluster, saying in SAYINGS.items():
        examples = Examples.encode([pair._replace(tgt=saying) for pair in KNOWN], backbone.codec)
        result = train(backbone, examples, examples, Recipe("full", rate=3e-3, dropout=0.0), 40)
        result.tuning.save(folder / str(cluster))
    experts = {cluster: folder / str(cluster) for cluster in SAYINGS}
    return Ensemble.assemble(
        folder / "ensemble", Path(backbone.location), experts, "router", folder / "router"
    )
