import numpy as np
import pytest

from domainmt.domains.clustering import fit_router
from domainmt.domains.router import Router
from domainmt.domains.settings import Clustering

SIZE, WIDTH = 8, 24
CENTRES = np.random.default_rng(0).normal(0, 0.6, (4, WIDTH))


def documents(domains, seed):
    """Vectors, and each one's document. A document has a topic of its own."""
    rng, docs = np.random.default_rng(seed), np.arange(len(domains)).repeat(SIZE)
    topics = CENTRES[domains] + rng.normal(0, 0.2, (len(domains), WIDTH))
    return (topics[docs] + rng.normal(size=(len(docs), WIDTH))).astype("f4"), docs


@pytest.fixture(scope="module")
def router(tmp_path_factory):
    vectors, docs = documents(np.arange(300) % 3, 1)
    folder = tmp_path_factory.mktemp("calibrated") / "router"
    fit_router(vectors, np.arange(len(docs)), "sentence", 1, Clustering(3), docs=docs).save(folder)
    return Router.load(folder)


@pytest.mark.parametrize("size", [1, 2, SIZE])
def test_new_known_text_of_any_length_is_as_strange_as_held_out_text(router, size):
    vectors, _ = documents(np.arange(600) % 3, 2)
    strangeness = router.route(vectors, np.arange(len(vectors)) // size).strangeness
    shares = [(strangeness > level).mean() for level in (0.5, 0.9)]
    assert shares == [pytest.approx(0.5, abs=0.08), pytest.approx(0.1, abs=0.05)]


def test_documents_of_an_unknown_domain_are_strange(router):
    assert np.median(router.route(*documents(np.full(50, 3), 2)).strangeness) > 0.99


def test_confidence_falls_where_the_router_errs(router):
    domains = np.arange(600) % 3
    vectors, docs = documents(domains, 2)
    routed = router.route(vectors, np.arange(len(docs)))
    usual = [np.bincount(routed.clusters[domains[docs] == n]).argmax() for n in range(3)]
    right, unsure = routed.clusters == np.take(usual, domains[docs]), routed.confidence < 0.8
    assert routed.confidence.mean() == pytest.approx(right.mean(), abs=0.03)
    assert routed.confidence[unsure].mean() == pytest.approx(right[unsure].mean(), abs=0.12)


def test_the_criterion_for_k_is_stored(tmp_path):
    vectors, docs = documents(np.arange(45) % 3, 1)
    fit_router(vectors, docs, "document", 1, Clustering("auto")).save(tmp_path / "router")
    scores = dict(Router.load(tmp_path / "router").criteria["k"])
    assert max(scores, key=scores.get) == 3
