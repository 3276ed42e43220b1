import numpy as np
import pytest

from domainmt.engines.base import Encoded
from domainmt.engines.choice import open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.forcing import force
from domainmt.engines.native.engine import NativeEngine
from domainmt.engines.pytorch import TorchEngine
from domainmt.engines.settings import Decoding
from domainmt.memory.guides import Guides, MemorySteering
from domainmt.memory.retrieval import Memory
from domainmt.memory.store import Store
from domainmt.models.backbone import Tuned
from domainmt.text.pair import Pair
from domainmt.text.segment import Segment
from domainmt.translation.translator import Translator
from tests.tiny import FAMILIES, KNOWN


def engines(backbone):
    return (
        NativeEngine(Tuned(backbone), None, False),
        TorchEngine(backbone.load_model(), backbone.codec),
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_both_engines_see_a_pair_as_transformers_does(trained, family):
    backbone = trained(family)
    codec, pairs = backbone.codec, [KNOWN[0], Pair("doctor", KNOWN[5].tgt + " " + KNOWN[1].tgt)]
    sides = codec.encode_source([p.src for p in pairs]), codec.encode_target([p.tgt for p in pairs])
    native, on_torch = (list(force(each, list(map(Encoded, *sides)))) for each in engines(backbone))
    for ours, theirs, target in zip(native, on_torch, sides[1], strict=True):
        assert len(ours[0]) == len(target)
        np.testing.assert_allclose(ours[0], theirs[0], atol=2e-3)
        np.testing.assert_allclose(ours[1], theirs[1], atol=2e-2)
    assert native[0][1].mean() > -0.5 > native[1][1].mean()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stored_pair_steers_its_sentence_and_no_other(trained, family):
    backbone, first, other = trained(family), KNOWN[0], KNOWN[-1]
    words = first.tgt.split()
    wording = " ".join([*words[:2], other.tgt.split()[1], *words[3:]])
    memory = Memory([Store.anew([Pair(first.src, wording)])])
    assert wording != first.tgt
    for engine in engines(backbone):
        guides = MemorySteering(memory, Guides(engine, backbone.codec, f"steered {family}"))
        for beam in (1, 3):
            decoder = TextDecoder(engine, backbone.codec, Decoding(beam), guides)
            found = decoder.decode([other.src, first.src])
            assert [own[0] for own in found] == [other.tgt, wording]
        assert decoder.decode([first.src], retry=True)[0][0] == first.tgt


def test_auto_takes_no_engine_that_would_ignore_the_memory(trained, monkeypatch):
    backbone = trained("marian")
    monkeypatch.setattr("domainmt.engines.native.families._FAMILIES", ())
    plain, steered = (
        open_engine(Tuned(backbone), "marian", "auto", steered=each) for each in (False, True)
    )
    assert (plain.description[:11], steered.description[:5]) == ("CTranslate2", "torch")


def test_an_exact_match_is_given_as_stored_and_is_checked(ensemble):
    pairs = [Pair("Take 50 mg a day.", "Täglich 5 mg nehmen."), Pair("Save %s", "%s speichern")]
    translator = Translator(ensemble, memory=Store.anew(pairs))
    found = translator.translate(
        [Segment(pairs[0].src), Segment("Save %s"), Segment("Save %s", max_length=9)]
    )
    assert [(each.text, each.flags, each.from_memory) for each in found] == [
        (pairs[0].tgt, ("number",), True),
        ("%s speichern", (), True),
        ("%s speichern", ("length",), True),
    ]
