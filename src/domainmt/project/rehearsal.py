"""Compiling the native engine ahead of its first use, by running a model of no consequence."""

import logging
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np

from domainmt.compute.ranks import ALONE
from domainmt.engines.choice import is_native, trial_engine
from domainmt.engines.steering import Whitening
from domainmt.models.architecture import Architecture
from domainmt.models.backbone import Tuned
from domainmt.models.scratch import create_backbone
from domainmt.text.pair import Pair
from domainmt.training.examples import Examples
from domainmt.training.learners import learner_for
from domainmt.training.recipe import Recipe
from domainmt.training.validation import forced_loss, greedy_bleu

_SIZE = Architecture(50, 1, 1, width=8, feed_forward=8, heads=1)
_WORDS = ["".join(letters) for letters in product("abcde", repeat=3)]
_PAIRS = [Pair(word, word[::-1]) for word in _WORDS]


@cache
def rehearse() -> None:
    """Every model is run by the same compiled code."""
    with tempfile.TemporaryDirectory() as folder:
        backbone = create_backbone(_PAIRS, "en", "de", _SIZE, Path(folder, "model"))
        if is_native(backbone):
            examples = Examples.encode(_PAIRS, backbone.codec)
            engine, states = trial_engine(Tuned(backbone)), np.eye(_SIZE.width, dtype=np.float32)
            greedy_bleu(engine, backbone, examples.at_most(2))  # the second joins a batch
            forced_loss(engine, examples.at_most(1))
            engine.whitened(Whitening.fit(states), states)
            learner = learner_for(backbone, Recipe(dropout=0.0, precision="int8"))
            learner.backward(examples, [np.arange(len(examples))], 1, 0)
            learner.update(0.0, ALONE)


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    rehearse()
