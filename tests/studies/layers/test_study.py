from collections import Counter

import numpy as np
import pytest
import torch
from sklearn.decomposition import KernelPCA

from domainmt.corpus.table import write_table
from domainmt.domains.embedding import Embedder
from domainmt.domains.torch_means import embed_every_layer
from domainmt.studies.layers.results import LayerStudy
from domainmt.studies.layers.settings import Study
from domainmt.studies.layers.study import draw_sample, examine
from tests import tiny

TEXTS = [pair.src for pair in tiny.KNOWN]


def test_the_encoders_layers_are_those_that_the_router_would_read(untrained):
    backbone = untrained("t5")
    found = embed_every_layer(backbone.load_model(), backbone.codec, "encoder", TEXTS)
    expected = [Embedder(backbone, layer).embed(TEXTS) for layer in (1, 2)]
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize("family", ["t5", "marian", "m2m100"])
@pytest.mark.slow
def test_decoder_states_are_those_of_the_models_own_translation(trained, family):
    """This model knows the references by heart, so forcing them gives the same states."""
    backbone, expected = trained(family), []
    model, codec = backbone.load_model(), backbone.codec
    start = codec.framing.decoder_start
    for pair in tiny.KNOWN:
        [source], [target] = codec.encode_source([pair.src]), codec.encode_target([pair.tgt])
        states = model(
            input_ids=torch.tensor([source]),
            decoder_input_ids=torch.tensor([[*start, *target[:-1]]]),
            output_hidden_states=True,
        ).decoder_hidden_states
        expected.append(states[1][0, len(start) - 1 :].mean(0).detach().numpy())
    found = embed_every_layer(model, codec, "decoder", TEXTS)
    np.testing.assert_allclose(found[0], expected, atol=1e-3)


def studied(folder, pairs, study):
    """Two layers: noise, and then noise around a centre for each domain."""
    write_table(pairs, folder / "table.parquet")
    sample = draw_sample(folder / "table.parquet", folder / "table.parquet", study)
    rng, vectors = np.random.default_rng(0), {}
    for part, own in sample.pairs.items():
        vectors[part] = rng.normal(size=(2, len(own), 8)).astype(np.float32)
        domains = [list(tiny.WORDS).index(pair.doc.split("-")[0]) for pair in own]
        vectors[part][1] += 20 * np.eye(8)[domains]
    layers = list(examine("baseline", "encoder", vectors, sample, study))
    LayerStudy(sample.labels, sample.point_labels, layers).save(folder / "study")
    return LayerStudy.load(folder / "study"), vectors["train"][:, sample.plotted], sample


def test_the_layer_that_separates_the_domains_is_found(tmp_path):
    study, plotted, sample = studied(tmp_path, tiny.corpus(), Study(sentences=20, points=30))
    noise, separated = study.layers

    assert Counter(pair.label for pair in sample.pairs["train"]) == dict.fromkeys(tiny.WORDS, 20)
    assert noise.purity["test"] < 60
    assert separated.purity == {"train": 100, "test": 100}
    assert sorted(separated.counts["test"]) == [[0, 0, 20], [0, 20, 0], [20, 0, 0]]
    cosine = KernelPCA(2, kernel="cosine").fit_transform(plotted[1])
    np.testing.assert_allclose(np.abs(separated.pca), np.abs(cosine), atol=1e-3)
    distances = np.linalg.norm(separated.tsne[:, None] - separated.tsne, axis=2)
    assert (study.point_labels[distances.argsort()[:, 1]] == study.point_labels).all()


@pytest.mark.parametrize("label", [None, "only"])
def test_without_labels_the_silhouette_still_tells_the_layers_apart(tmp_path, label):
    pairs = [pair._replace(label=label) for pair in tiny.corpus()]
    study, *_ = studied(tmp_path, pairs, Study(sentences=30, k=3))
    noise, separated = study.layers

    assert (study.labels, set(study.point_labels)) == ([], {-1})
    assert separated.purity == {"train": None, "test": None}
    assert separated.silhouette > 0.7 > 0.3 > noise.silhouette


def test_one_sentence_is_no_error(tmp_path):
    study, *_ = studied(tmp_path, tiny.KNOWN[:1], Study())
    assert [(layer.silhouette, layer.tsne.shape) for layer in study.layers] == [(None, (1, 2))] * 2


def test_a_test_set_with_other_labels_has_no_purity(untrained, tmp_path):
    write_table(tiny.KNOWN, tmp_path / "train")
    write_table([pair._replace(label="other") for pair in tiny.KNOWN], tmp_path / "test")
    sample, backbone = (
        draw_sample(tmp_path / "train", tmp_path / "test", Study(points=3)),
        untrained("t5"),
    )
    vectors = {
        part: embed_every_layer(
            backbone.load_model(), backbone.codec, "encoder", [pair.src for pair in pairs]
        )
        for part, pairs in sample.pairs.items()
    }
    layer = next(examine("backbone", "encoder", vectors, sample, Study()))
    assert (layer.purity["test"], layer.counts["test"]) == (None, [[0, 0, 0]] * 3)
