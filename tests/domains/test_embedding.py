import numpy as np
import pytest
import torch

from domainmt.corpus import table
from domainmt.corpus.table import write_table
from domainmt.domains.embedding import Embedder, weigh_tokens
from domainmt.domains.survey import choose_layer
from domainmt.errors import InputError
from tests.tiny import FAMILIES, KNOWN

TEXTS = [pair.src for pair in KNOWN]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_vector_is_the_mean_of_the_full_encoders_states_at_that_layer(untrained, family):
    backbone = untrained(family)
    encoder, expected = backbone.load_model().get_encoder(), []
    for ids in backbone.codec.encode_for_embedding(TEXTS):  # one at a time, so with no padding
        states = encoder(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states
        expected.append(states[1][0].mean(0).detach().numpy())
    embedder = Embedder(backbone, 1)

    np.testing.assert_allclose(embedder.embed(TEXTS), expected, atol=1e-4)
    assert sum(p.numel() for p in embedder._means._encoder.parameters()) < sum(
        p.numel() for p in encoder.parameters()
    )


@pytest.mark.parametrize("native", [True, False])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_weighted_vector_is_near_the_exact_one_and_the_same_in_any_batch(
    untrained, monkeypatch, family, native
):
    if not native:
        monkeypatch.setattr("domainmt.engines.choice.native_int8", lambda: False)
    backbone = untrained(family)
    weights = weigh_tokens(backbone.codec, TEXTS)
    encoder, expected = backbone.load_model().get_encoder(), []
    for ids in backbone.codec.encode_for_embedding(TEXTS):
        states = encoder(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states
        units = torch.nn.functional.normalize(states[1][0].detach()).numpy()
        expected.append(np.average(units, 0, weights[ids]))
    embedder = Embedder(backbone, 1, token_weights=weights)
    together = embedder.embed(["", "doctor " * 30, *TEXTS])

    assert np.isfinite(together).all()
    np.testing.assert_allclose(together[2:], expected, atol=0.03)
    alone = [embedder.embed([text])[0] for text in TEXTS]
    np.testing.assert_allclose(together[2:], alone, atol=1e-6)


def test_common_tokens_weigh_less_and_the_end_token_nothing(untrained):
    codec = untrained("t5").codec
    (common, *_), (rare, *_) = codec.pieces(["doctor", "price"])
    weights = weigh_tokens(codec, ["doctor"] * 9 + ["price"])
    assert weights[codec.eos] == 0 < weights[common] < weights[rare] < 1


def test_the_layer_whose_sentences_form_groups_is_chosen(untrained, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    layers = rng.normal(size=(3, 300, 24)).astype("f4")
    layers[1] += 3 * rng.normal(size=(6, 24))[np.arange(300) % 6]
    layers[2] = layers[1]
    monkeypatch.setattr("domainmt.domains.torch_means.embed_every_layer", lambda *_: layers)
    write_table(KNOWN, tmp_path / "table.parquet")
    layer, criterion = choose_layer(untrained("t5"), tmp_path / "table.parquet")
    assert (layer, [number for number, _ in criterion]) == (2, [1, 2, 3])


def test_a_table_is_embedded_in_order_across_chunks_and_repeats(untrained, tmp_path, monkeypatch):
    monkeypatch.setattr(table, "BATCH_ROWS", 17)
    embedder = Embedder(untrained("t5"))
    write_table(KNOWN * 2, tmp_path / "table.parquet")
    embedder.embed_table(tmp_path / "table.parquet", tmp_path / "vectors.npy")
    expected = np.tile(embedder.embed(TEXTS), (2, 1))
    np.testing.assert_allclose(np.load(tmp_path / "vectors.npy", "r"), expected, atol=1e-4)


def test_text_past_the_models_last_position_is_cut(untrained):
    long, longer = Embedder(untrained("marian")).embed(["doctor " * 200, "doctor " * 900])
    np.testing.assert_allclose(long, longer, atol=1e-5)


def test_a_layer_that_the_model_lacks_is_refused(untrained):
    with pytest.raises(InputError, match=r"no layer 3\. Choose a layer from 1 to 2"):
        Embedder(untrained("t5"), 3)
