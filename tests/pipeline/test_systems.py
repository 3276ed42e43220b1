"""Outside systems, a sweep over k and the layer study, in one small pipeline."""

import shutil
from contextlib import chdir

import numpy as np
import pytest

from domainmt.corpus.table import read_table
from domainmt.models import shortlist
from domainmt.pipeline import paths
from domainmt.pipeline.runner import run_stage
from domainmt.storage import read_json
from domainmt.studies.layers.results import LayerStudy
from domainmt.text.segment import Segment
from domainmt.translation.ensemble import Ensemble
from domainmt.translation.translator import Translator
from tests.encoders import save_encoder
from tests.projects import make_project, run_in_process, set_params

SYSTEMS = ["concat", "outside-sentence", "routed-document-k2"]


@pytest.fixture(scope="module")
def project(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("systems")
    root = make_project(folder, trained("marian"))
    changes = {
        "baseline": {"epochs": 1},
        "outside": {"name": str(save_encoder("xlm-roberta", folder / "encoder")), "layer": 2},
        "layers": {"models": ["backbone", "first-epoch", "outside"], "sentences": 6},
        "systems": SYSTEMS,
        "evaluate": {"against": "outside-sentence"},
    }
    set_params(root, changes)
    run_in_process(root)
    shutil.rmtree(folder / "encoder")
    return root


def test_each_system_has_its_own_k_and_all_share_one_table(project):
    clusters = read_json(project / paths.metrics_file("cluster"))
    assert {name: figures["k"] for name, figures in clusters.items()} == {
        "outside-sentence": 3,
        "routed-document-k2": 2,
    }
    comparison = read_json(project / paths.COMPARISON / "test.json")
    assert (comparison["baseline"], list(comparison["overall"])) == ("outside-sentence", SYSTEMS)


def test_an_outside_ensemble_routes_elsewhere_as_it_was_clustered(project, tmp_path):
    shutil.copytree(project / paths.ENSEMBLES / "outside-sentence", tmp_path / "moved")
    ensemble = Ensemble.load(tmp_path / "moved")
    segments = [Segment(pair.src) for pair in read_table(project / paths.part_table("test"))]
    clusters = [translation.cluster for translation in Translator(ensemble).translate(segments)]

    assert ensemble.embedder.width == 32
    assert len(set(clusters)) > 1
    assert clusters == np.load(project / paths.CLUSTERS / "outside-sentence/test.npy").tolist()


def test_the_study_has_every_layer_of_every_model(project):
    layers = LayerStudy.load(project / paths.LAYERS).layers
    names = [f"{layer.model}-{layer.side}-{layer.number:02}" for layer in layers]

    assert len(names) == 4 + 4 + 3
    assert list(read_json(project / paths.metrics_file("layers"))) == names
    assert not np.allclose(layers[0].pca, layers[4].pca)  # training has moved the first layer


def test_vectors_are_kept_until_their_origin_changes_and_unlisted_systems_go(project, tmp_path):
    def written():
        return {f.parent.name: f.stat().st_mtime_ns for f in paths.EMBEDDINGS.glob("*/dev.npy")}

    root = shutil.copytree(project, tmp_path / "project", ignore=shutil.ignore_patterns("ml*"))
    save_encoder("xlm-roberta", project.parent / "encoder")
    with chdir(root):
        first = written()
        set_params(root, {"systems": [*SYSTEMS, "outside-document"], "embed": {"layer": 2}})
        run_stage("embed")
        second = written()
        set_params(root, {"systems": ["concat"], "evaluate": {"against": "concat"}})
        run_stage("embed")
        run_stage("cluster")
        run_stage("assemble")

        assert [first[name] == second[name] for name in ("baseline", "outside")] == [False, True]
        assert written() == {"baseline": second["baseline"]}
        left = [*paths.ARTIFACTS.glob("*/*"), *paths.METRICS.iterdir(), *paths.PLOTS.iterdir()]
        assert [path for path in left if "outside-" in path.name or "-k2" in path.name] == []
        assert (paths.ENSEMBLES / "concat").is_dir()


def test_the_baseline_is_stored_with_a_shortlist_of_its_training_targets(
    project, tmp_path, monkeypatch
):
    monkeypatch.setattr(shortlist, "_MIN_SEEN", 10)
    monkeypatch.setattr(shortlist, "_MAX_SHARE", 1)
    with chdir(shutil.copytree(project, tmp_path / "copy")):
        run_stage("baseline")
        run_stage("assemble")
        ensemble = Ensemble.load(paths.ENSEMBLES / "concat")
        listed = shortlist.Shortlist.load(ensemble.folder / "backbone").tokens
        ((german,),) = ensemble.backbone.codec.pieces(["Rechnung"], target=True)
        assert german in listed
        assert read_json(paths.metrics_file("baseline"))["shortlist"] == len(listed)
