"""What an ensemble's memory gives in service and while it is scored, and how models are named."""

import sys
from pathlib import Path

import numpy as np
import pytest

from domainmt.compute import hardware
from domainmt.domains.router import Router, Space
from domainmt.engines.choice import native_int8
from domainmt.engines.settings import Decoding
from domainmt.memory.folder import write_stores
from domainmt.memory.store import Store
from domainmt.storage import write_text
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.shards import ShardTranslator, shards
from domainmt.translation.translator import Translator
from tests.projects import sh
from tests.tiny import KNOWN

# The model knows both sources by heart, with other translations than these.
TRAIN, HELD_OUT = KNOWN[0]._replace(tgt=KNOWN[1].tgt), KNOWN[4]._replace(tgt=KNOWN[5].tgt)


@pytest.fixture(scope="module")
def with_memory(trained, tmp_path_factory):
    folder, backbone = tmp_path_factory.mktemp("memory"), Path(trained("marian").location)
    write_stores([TRAIN], [HELD_OUT], folder / "stores")
    Ensemble.assemble(folder / "made", backbone, {}, "none", memory=folder / "stores")
    (folder / "stores").rename(folder / "gone")
    return Ensemble.load((folder / "made").rename(folder / "moved"))


def translate(translator, *texts):
    return list(translator.translate(map(Segment, texts)))


def told(translations):
    return [(each.text, each.from_memory) for each in translations]


def test_in_service_held_out_pairs_are_reused_too(with_memory):
    found = translate(Translator(with_memory), TRAIN.src, HELD_OUT.src)
    assert told(found) == [(TRAIN.tgt, True), (HELD_OUT.tgt, True)]


def test_a_scored_system_reuses_only_training_pairs(with_memory):
    found = translate(Translator(with_memory, scored=True), TRAIN.src, HELD_OUT.src)
    assert told(found) == [(TRAIN.tgt, True), (KNOWN[4].tgt, False)]


@pytest.mark.parametrize(("scored", "pairs"), [(False, [TRAIN, HELD_OUT]), (True, [TRAIN])])
def test_a_held_out_pair_steers_similar_text_only_in_service(with_memory, scored, pairs):
    similar = (pair.src.partition(" ")[2] for pair in (TRAIN, HELD_OUT))
    found = translate(Translator(with_memory, scored=scored), *similar)
    assert {match.tgt for each in found for match in each.matches} == {pair.tgt for pair in pairs}


def test_the_translator_of_dev_and_test_text_has_no_held_out_pairs(with_memory):
    [shard] = shards([TRAIN, HELD_OUT])
    found, _ = ShardTranslator(with_memory.folder, Decoding())(shard)
    assert told(found) == [(TRAIN.tgt, True), (KNOWN[4].tgt, False)]


@pytest.mark.parametrize(("corrected", "other"), [(TRAIN, HELD_OUT), (HELD_OUT, TRAIN)])
def test_a_users_memory_outranks_the_ensembles_and_adds_to_it(with_memory, corrected, other):
    own = Store.anew([corrected._replace(tgt="Berichtigt.")])
    found = translate(Translator(with_memory, memory=own), corrected.src, other.src)
    assert told(found) == [("Berichtigt.", True), (other.tgt, True)]


@pytest.mark.skipif(
    not native_int8() or hardware.device() != "cpu", reason="needs the native engine"
)
@pytest.mark.parametrize("family", ["t5", "marian"])
def test_routing_and_steering_import_nothing_slow(trained, family, tmp_path):
    backbone, width = trained(family), trained(family).width
    weights = np.ones(len(backbone.codec.tokenizer), np.float32)
    Router(1, "sentence", Space(), np.eye(2, width), 1.0, token_weights=weights).save(
        tmp_path / "r"
    )
    write_stores([TRAIN], [], tmp_path / "m")
    parts = Path(backbone.location), {}, "router", tmp_path / "r"
    Ensemble.assemble(tmp_path / "model", *parts, memory=tmp_path / "m")
    script = f"""
import sys, domainmt
[found] = domainmt.load("model").translate([{TRAIN.src[:-1]!r}])
slow = sys.modules.keys() & {{"torch", "mlflow", "scipy.linalg", "scipy.sparse"}}
print(bool(found.matches), found.cluster is None, slow)"""
    assert sh(tmp_path, sys.executable, "-c", script).splitlines()[-1] == "True False set()"


def test_blends_of_the_same_tunings_in_other_shares_are_other_models(tmp_path):
    """Open models and converted ones are found by key, so one expert would serve both clusters."""
    backbone, first, second = (tmp_path / name for name in ("backbone", "first", "second"))
    for part in (backbone, first, second):
        write_text(part / "weights", part.name)
    blends = [{first: own, second: 1 - own} for own in (0.75, 0.25, 0.75)]
    made = Ensemble.assemble(tmp_path / "made", backbone, dict(enumerate(blends)), "given")
    assert made.model_key(0) == made.model_key(2) != made.model_key(1)
