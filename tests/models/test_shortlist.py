import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from domainmt.engines.choice import open_engine
from domainmt.engines.decoder import TextDecoder
from domainmt.engines.settings import Decoding
from domainmt.models.backbone import Backbone, Tuned
from domainmt.models.shortlist import Shortlist
from tests.tiny import KNOWN

WORDS = 4000  # of each language; the target language's come first


def codec_of(pieces):
    vocabulary = {piece: token for token, piece in enumerate(pieces)}
    return SimpleNamespace(tokenizer=SimpleNamespace(get_vocab=lambda: vocabulary))


def fit(seen, languages=3, apart=1.0):
    rng = np.random.default_rng(0)
    centres = apart * rng.normal(size=(languages, 32)).repeat(WORDS, axis=0)
    embeddings = centres + rng.normal(size=centres.shape)
    codec = codec_of([*(f"▁w{token}" for token in range(len(centres) - 1)), "▁3.5"])
    copied = WORDS + 7
    pairs = [([copied], [token, copied]) for token in seen]
    return Shortlist.fit(embeddings, codec, pairs)


def test_it_lists_unseen_words_of_the_target_language_and_numbers_but_no_other_language():
    listed = set(fit(range(2000)).tokens)
    assert listed >= {*range(2000), 3 * WORDS - 1}
    assert len(listed & set(range(2000, WORDS))) > 0.95 * 2000
    assert len(listed - set(range(WORDS))) < 0.01 * WORDS
    assert WORDS + 7 not in listed


def test_there_is_none_where_it_would_be_a_guess_or_save_little():
    assert fit(range(200)) is None
    assert fit(range(2000), apart=0.0) is None
    assert fit(range(2000), languages=1) is None


def test_a_source_token_allows_itself_and_its_start_in_any_case():
    codec = codec_of(["▁comics", "▁Comic", "Comics", "▁com", "▁cosmic"])
    assert sorted(Shortlist([3]).borrowed(codec)(0)) == [0, 1, 2]


@pytest.mark.parametrize("name", ["native", "ctranslate2"])
def test_decoding_keeps_to_it_unless_told_not_to_or_retrying(trained, tmp_path, name):
    folder = Path(shutil.copytree(trained("t5").location, tmp_path / "model"))
    backbone = Backbone.open(folder)
    codec = backbone.codec
    (spelt,) = codec.pieces(["Patient"])[0]  # the source has "patient"
    (lost,) = codec.pieces(["Arzt"])[0]
    Shortlist(sorted(set(range(len(codec.tokenizer))) - {spelt, lost})).save(folder)
    engine = open_engine(Tuned(backbone), "shortlisted", name)

    def best(decoding, retry=False):
        found = TextDecoder(engine, codec, decoding).decode([p.src for p in KNOWN], retry=retry)
        return [hypotheses[0] if hypotheses else "" for hypotheses in found]

    references = [pair.tgt for pair in KNOWN]
    assert best(Decoding(2, shortlist=False)) == best(Decoding(2), retry=True) == references
    restricted = " ".join(best(Decoding(2)))
    assert "Arzt" in " ".join(references)
    assert "Arzt" not in restricted
    assert "Patient" in restricted
