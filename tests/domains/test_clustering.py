from collections import Counter

import numpy as np
import pytest

from domainmt.domains import vectors as stored_vectors
from domainmt.domains.assignments import by_chance, by_label
from domainmt.domains.clustering import fit_router
from domainmt.domains.naming import describe, rename
from domainmt.domains.neighbours import document_graph
from domainmt.domains.partition import settle_sentences, without_small_clusters
from domainmt.domains.purity import label_counts, purity
from domainmt.domains.router import Cluster, Router
from domainmt.domains.settings import Clustering
from domainmt.domains.units import group_means, number_units, unit_means
from domainmt.domains.wording import bags_of_words, word_scores
from domainmt.errors import InputError
from tests import tiny

TRUTH = np.repeat([0, 1, 2], [120, 80, 40])
ROWS = np.arange(len(TRUTH))


def blobs(noise):
    rng = np.random.default_rng(0)
    return (rng.normal(size=(3, 16))[TRUTH] + rng.normal(0, noise, (len(TRUTH), 16))).astype("f4")


def assign(vectors, units=ROWS, **settings):
    return (
        fit_router(vectors, units, "document", 4, Clustering(**settings))
        .route(vectors, units)
        .clusters
    )


@pytest.mark.parametrize("method", ["paper", "best"])
@pytest.mark.parametrize("k", [3, "auto"])
def test_clear_clusters_are_found_largest_first(method, k):
    assert assign(blobs(0.3), k=k, method=method).tolist() == TRUTH.tolist()


def test_documents_are_placed_rightly_where_their_sentences_are_not():
    assert assign(blobs(2.5), ROWS // 20, k=3).tolist() == TRUTH.tolist()
    assert assign(blobs(2.5), k=3).tolist() != TRUTH.tolist()


def test_one_loud_dimension_misleads_the_papers_method_only():
    vectors = blobs(0.3)
    vectors[:, 0] = np.random.default_rng(1).normal(0, 100, len(TRUTH))
    assert assign(vectors, k=3, method="best").tolist() == TRUTH.tolist()
    assert (assign(vectors, k=3, method="paper") == TRUTH).mean() < 0.6


@pytest.mark.parametrize("method", ["paper", "best"])
def test_a_stored_router_routes_alike_and_is_less_sure_between_clusters(method, tmp_path):
    vectors = blobs(0.3)
    router = fit_router(vectors, ROWS, "sentence", 4, Clustering(3, method))
    router.save(tmp_path / "router")
    stored = Router.load(tmp_path / "router").route(vectors, ROWS)
    confidence = stored.confidence
    between = np.linspace(vectors[0], vectors[150], len(ROWS))

    np.testing.assert_array_equal(stored.probabilities, router.route(vectors, ROWS).probabilities)
    assert (
        1 / 3
        < router.route(between, ROWS).confidence.min()
        < 0.51
        < confidence.min()
        <= confidence.max()
        <= 1
    )


def test_k_above_the_number_of_documents_is_refused():
    with pytest.raises(InputError, match="k is 13, but the text has only 12 documents"):
        assign(blobs(1), ROWS // 20, k=13)


@pytest.mark.parametrize("k", [4, "auto"])
def test_repeated_text_leaves_no_cluster_empty(k):
    assert assign(blobs(0), k=k).tolist() == TRUTH.tolist()
    assert set(assign(np.ones((240, 4), "f4"), k=k)) == {0}


def test_a_few_outliers_get_no_cluster_of_their_own():
    rng = np.random.default_rng(2)
    points = np.vstack([rng.normal(size=(200, 2)), rng.normal(50, 1, (3, 2))])
    sizes = np.ones(len(points))
    assert np.bincount(without_small_clusters(points, sizes, 1, 2, 3, 0)).min() == 3
    assert np.bincount(without_small_clusters(points, sizes, 20, 2, 3, 0)).min() > 20


def test_words_correct_a_partition_and_do_not_vouch_for_their_own_sentence():
    pairs = tiny.corpus()
    truth = by_label((pair.label for pair in pairs), list(tiny.WORDS))
    bags = bags_of_words([f"{pair.src} serial{row // 2}" for row, pair in enumerate(pairs)])
    muddled = np.where(ROWS % 4 == 0, (truth + 1) % 3, truth)
    unlinked = document_graph(ROWS)
    assert settle_sentences(muddled, bags, unlinked, 10).tolist() == truth.tolist()
    scores = word_scores(bags_of_words(["a", "a", "b", "b"]), np.array([0, 1, 0, 1]), 2)
    assert scores.argmax(1).tolist() == [1, 0, 1, 0]


def test_a_corpus_larger_than_the_sample_is_clustered_from_a_mapped_file(tmp_path, monkeypatch):
    monkeypatch.setattr(Clustering, "fitted", 150)
    monkeypatch.setattr(stored_vectors, "_CHUNK", 7)
    np.save(tmp_path / "vectors.npy", blobs(0.3))
    mapped = np.load(tmp_path / "vectors.npy", "r")
    for method in ("paper", "best"):
        for units in (ROWS, ROWS // 5):
            assert purity(label_counts(assign(mapped, units, k=3, method=method), TRUTH)) == 100


@pytest.mark.parametrize("rows", [1, 2, 3, 7, 41])
@pytest.mark.parametrize("k", [1, "auto"])
@pytest.mark.parametrize("together", [1, 2, 100])
def test_any_little_text_is_routed(rows, k, together):
    vectors, units = blobs(1)[:rows], ROWS[:rows] // together
    router = fit_router(vectors, units, "document", 4, Clustering(k, restarts=1), ["a"] * rows)
    routed = router.route(vectors, units)
    assert set(routed.clusters) == set(range(len(router.centroids)))
    assert np.isfinite([routed.confidence, routed.strangeness]).all()


def test_documents_that_span_chunks_or_interleave_are_averaged_whole(monkeypatch):
    monkeypatch.setattr(stored_vectors, "_CHUNK", 7)
    vectors = blobs(1)
    units = number_units(map(str, np.random.default_rng(0).integers(90, size=240)), "document")
    numbers, means = map(np.concatenate, zip(*unit_means(vectors, units), strict=True))
    assert sorted(numbers) == list(range(units.max() + 1))
    np.testing.assert_allclose(means, group_means(vectors, units)[numbers], atol=1e-5)


def test_a_row_with_no_document_is_its_own():
    units = number_units(["a", None, "b", "a", None], "document")
    assert units.tolist() == [0, 1, 2, 0, 3]
    assert group_means(np.array([[1.0], [2], [3], [5], [7]]), units).ravel().tolist() == [
        3,
        2,
        3,
        7,
    ]


def test_purity_counts_each_clusters_commonest_label():
    assert purity(label_counts([0, 0, 0, 1, 1, 1], [*"aabbc", None])) == 60
    assert purity(label_counts([0, 1], "aa")) is None


def test_keywords_are_the_words_of_their_cluster_alone():
    pairs = tiny.corpus()
    assigned = by_label((pair.label for pair in pairs), list(tiny.WORDS))
    clusters = describe((f"The {pair.src} <span>%(count)s" for pair in pairs), assigned, 3)
    for cluster, words in zip(clusters, tiny.WORDS.values(), strict=True):
        assert set(cluster.keywords) == {entry.split(":")[0] for entry in words.split()}
        assert (cluster.size, cluster.name) == (80, "-".join(cluster.keywords[:3]))


def test_a_name_has_no_small_words_and_no_word_twice():
    texts = ["You didn't see the patients", "You will see a patient", "patients rest", "open files"]
    clinic, _ = describe(texts, np.array([0, 0, 0, 1]), 2)
    assert clinic.keywords == ["patients", "rest"]


def test_a_user_names_clusters_by_number_or_keyword(caplog):
    clusters = [Cluster(1, "a", ["file", "dose"]), Cluster(1, "b", ["dose"]), Cluster(1, "c", [])]
    renamed = rename(clusters, {"Dose": "medical", 2: "other", "court": "law"})
    assert [cluster.name for cluster in renamed] == ["a", "medical", "other"]
    assert "'court'" in caplog.text


def test_given_assignments():
    assert by_label(["b", "new", None, "a"], ["a", "b"]).tolist() == [1, -1, -1, 0]
    assert Counter(by_chance(11, 3, np.random.default_rng(0)).tolist()) == {0: 4, 1: 4, 2: 3}
