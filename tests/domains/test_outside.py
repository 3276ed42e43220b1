import numpy as np
import pytest
import torch

from domainmt.domains.embedding import Embedder
from domainmt.domains.outside import OutsideEncoder
from domainmt.errors import InputError
from domainmt.storage import digest
from tests.encoders import FAMILIES, save_encoder
from tests.tiny import KNOWN

TEXTS = [pair.src for pair in KNOWN]


@pytest.mark.parametrize("family", FAMILIES)
def test_vectors_are_the_models_own_states_also_after_it_is_cut_and_saved(family, tmp_path):
    source = OutsideEncoder(str(save_encoder(family, tmp_path / "whole")))
    model, expected = source.load_model(), []
    for text in TEXTS:
        ids = torch.tensor([source.codec.tokenizer(text)["input_ids"]])
        states = model(input_ids=ids, output_hidden_states=True).hidden_states
        expected.append(states[2][0].mean(0).detach().numpy())
    for name in ("cut", "again"):
        np.testing.assert_allclose(Embedder(source, 2).embed(TEXTS), expected, atol=1e-5)
        source.save(2, tmp_path / name)
    saved = Embedder(OutsideEncoder(str(tmp_path / "cut")), 2)

    np.testing.assert_allclose(saved.embed(TEXTS), expected, atol=1e-5)
    assert digest(tmp_path / "cut") == digest(tmp_path / "again")
    assert np.isfinite(saved.embed(["doctor " * 900, ""])).all()


def test_another_translation_models_encoder_will_do(untrained, tmp_path):
    backbone = untrained("t5")
    source = OutsideEncoder(backbone.location)
    source.save(1, tmp_path / "cut")
    found = Embedder(OutsideEncoder(str(tmp_path / "cut")), 1).embed(TEXTS)
    np.testing.assert_allclose(found, Embedder(backbone, 1).embed(TEXTS), atol=1e-5)


def test_a_folder_with_no_model_or_too_few_weights_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot load the encoder"):
        Embedder(OutsideEncoder(str(tmp_path)))
    config = save_encoder("bert", tmp_path) / "config.json"
    config.write_text(config.read_text().replace('hidden_layers": 3', 'hidden_layers": 4'))
    with pytest.raises(InputError, match=r"lacks weights such as encoder\.layer\.3"):
        Embedder(OutsideEncoder(str(tmp_path)))
