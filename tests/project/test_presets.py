"""The presets of the published studies."""

import json
from dataclasses import asdict

import pytest

from domainmt.corpus.opus import OpusCorpus
from domainmt.corpus.table import read_table
from domainmt.errors import InputError
from domainmt.models.backbone import Backbone
from domainmt.pipeline import paths
from domainmt.pipeline.params import load_params
from domainmt.pipeline.settings import overlay, read_yaml, write_yaml
from domainmt.project.creation import create_project
from domainmt.project.templates import read_preset, template
from domainmt.storage import read_json
from domainmt.studies.layers.results import LayerStudy
from domainmt.studies.robustness.results import Results
from tests import mirrors, tiny
from tests.encoders import save_encoder
from tests.projects import run_in_process, set_params

PRESETS = sorted(
    file.stem for file in template("presets").iterdir() if file.stem.startswith(("mix", "crawl"))
)
# Only sizes change. Methods, schedules, systems and sources stay the preset's own.
TRAINING = {"epochs": 1, "batch_tokens": 512}
TINY = {
    "split": {"dev_share": 0.2, "test_share": 0.2, "max_train": 32, "max_dev": 2, "max_test": 2},
    "scratch": {"vocabulary": 120, "encoder_layers": 1, "decoder_layers": 1, "width": 16},
    "baseline": TRAINING | {"epochs": 2},
    "embed": {"layer": 1},
    "layers": {"sentences": 8, "points": 3},
    "experts": TRAINING | {"min_pairs": 5},
    "decode": {"beam": 1},
    "evaluate": {"resamples": 100},
}


def test_a_preset_with_its_own_corpora_needs_no_other_option(cli, tmp_path):
    ran = cli("init", tmp_path / "new", "--preset", "crawl-de-en-small")
    params = load_params(tmp_path / "new" / paths.PARAMS)

    assert "will fetch paracrawl:7.1" in ran.out
    assert asdict(params.languages) == {"src": "de", "tgt": "en"}
    assert (params.scratch.width, params.cluster.k, params.baseline.warmup) == (160, 8, 4000)
    assert (params.experts.epochs, params.experts.schedule) == (25, "plateau")
    assert "Give --src" in cli("init", tmp_path / "no", "--preset", "published").err
    assert "Give --data" in cli("init", tmp_path / "no", "--src", "en", "--tgt", "de").err


def test_a_preset_may_extend_a_file_beside_it_but_not_itself(tmp_path):
    (tmp_path / "a.yaml").write_text("extends: smoke\ncluster: {k: 5, seed: 1}\n")
    (tmp_path / "b.yaml").write_text("extends: a.yaml\ncluster: {k: 6}\n")
    found = read_preset(str(tmp_path / "b.yaml"))
    assert (found["cluster"], found["decode"]) == ({"k": 6, "seed": 1}, {"beam": 2})

    (tmp_path / "a.yaml").write_text("extends: b.yaml\n")
    with pytest.raises(InputError, match="extends itself"):
        read_preset(str(tmp_path / "b.yaml"))


@pytest.mark.slow
@pytest.mark.parametrize("name", PRESETS)
def test_the_whole_graph_runs_on_stand_ins(name, tmp_path, monkeypatch):
    root = tmp_path / "project"
    create_project(root, [], None, None, name, None)
    params = load_params(root / paths.PARAMS)
    languages, sources = (params.languages.src, params.languages.tgt), params.data.train
    for seed, source in enumerate(sources):
        pairs = tiny.corpus(documents=15, length=2, seed=seed)
        if source.startswith("opus:"):
            corpus = OpusCorpus.parse(source)
            mirrors.write_opus(tmp_path, corpus.name, corpus.release, pairs, *languages)
        else:
            mirrors.write_crawl(tmp_path, pairs, *languages)
    for variable in ("OPUS_ROOT", "PARACRAWL_ROOT"):
        monkeypatch.setenv(variable, str(tmp_path))
    encoder = save_encoder("xlm-roberta", tmp_path / "encoder")
    set_params(root, TINY | {"outside": {"name": str(encoder), "layer": 2}})
    run_in_process(root)

    def metrics(stage):
        return read_json(root / paths.metrics_file(stage))

    test = list(read_table(root / paths.part_table("test")))
    assert len({pair.label for pair in test}) == len({pair.doc for pair in test}) == len(sources)
    assert tuple(metrics("evaluate")["test"]) == params.systems
    assert metrics("cluster")["outside-document"]["k"] == params.cluster.k
    assert all(metrics(f"experts@{each}")["updates"] for each in ("concat-cont", "routed-sentence"))
    studied = {layer.model for layer in LayerStudy.load(root / paths.LAYERS).layers}
    assert studied == {"first-epoch", "baseline", "outside"}
    assert list((root / paths.REPORT).glob("*.html"))


def shrink_topic_fusion(root):
    """Add news, and make every size tiny."""
    news = "".join(f"{pair.src}\n" for pair in tiny.corpus(documents=8, seed=99))
    (root / "data" / "news").mkdir()
    (root / "data" / "news" / "news.txt").write_text(news)
    training = TRAINING | {"accumulate": 1, "warmup": 0, "rate": 1e-3}
    sizes = {"max_train": 8, "max_dev": 2, "max_test": 2}
    changes = {
        "topics": {"k": 3, "dimensions": 8, "hidden": 16, "epochs": 2, "stop_words": 0},
        "denoise": training | {"checks_per_epoch": 1},
        "robustness": sizes | dict.fromkeys(("full", "scratch"), training),
    }
    set_params(root, TINY | changes | {"baseline": training})


@pytest.mark.slow
def test_mbartopic_runs_on_a_tiny_mbart(untrained, tmp_path, monkeypatch):
    root = tmp_path / "project"
    create_project(root, [], None, None, "mbartopic", untrained("mbart25").location)
    for seed, source in enumerate(load_params(root / paths.PARAMS).data.train):
        corpus, pairs = OpusCorpus.parse(source), tiny.corpus(documents=3, length=2, seed=seed)
        mirrors.write_opus(tmp_path, corpus.name, corpus.release, pairs, "de", "en")
    monkeypatch.setenv("OPUS_ROOT", str(tmp_path))
    shrink_topic_fusion(root)
    run_in_process(root)

    results = Results.load(root / paths.ROBUSTNESS / "results.json")
    assert results.domains == ["it", "koran", "law", "medical", "subtitles"]
    assert list(results.grid.scores) == ["baseline", "random-init", "ft", "pt-ft", "topic"]
    assert [found.overlap[0] > 0 for found in results.analyses] == [True] * 5
    plain, fused = (Backbone.open(root / paths.DENOISED / kind) for kind in ("plain", "fused"))
    assert not plain.fused_sides and fused.load_model().fusion.encoder.any()
    page = (root / paths.REPORT / "report.html").read_text(encoding="utf-8")
    assert "BLEU of <b>topic</b>" in page


@pytest.mark.slow
def test_the_cpu_preset_makes_the_fused_model_the_fallback(trained, cli, tmp_path, monkeypatch):
    root, data = tmp_path / "project", tiny.write_corpus(tmp_path / "corpus", tiny.corpus())
    create_project(root, [str(data)], "en", "de", "mbartopic-cpu", trained("marian").location)
    shrink_topic_fusion(root)
    experiment = {"systems": ["backbone", "ft", "robust"], "leave_one_out": ["topic", "robust"]}
    set_params(root, {"robustness": experiment, "systems": ["concat-cont", "routed-sentence"]})
    run_in_process(root)

    results = Results.load(root / paths.ROBUSTNESS / "results.json")
    assert list(results.left_out.scores) == ["robust", "topic"]
    assert list(results.chosen["robust"]) == results.domains == list(tiny.WORDS)
    robust = Backbone.open(root / paths.ROBUST).load_model().fusion.encoder
    registered = {file.parent for file in (root / "mlruns").rglob("fallback/fusion.json")}
    assert robust.any() and registered
    assert all(Backbone.open(own).load_model().fusion.encoder.equal(robust) for own in registered)

    monkeypatch.chdir(root)
    ensemble = paths.ENSEMBLES / "routed-sentence"
    ran = cli("translate", "--model", ensemble, "--explain", stdin=b"Zyx qwv, jkq xxz!\n")
    assert json.loads(ran.out)["fallback"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"topics": {"models": []}}, r"Set topics.models to \[etm\]"),
        ({"denoise": {"models": ["fused"]}}, "denoised model 'plain'"),
        ({"robustness": {"starts": ["backbone"]}}, r"Set robustness.starts to \[denoised\]"),
        ({"robustness": {"shares": [1.5]}}, "robustness.shares must be"),
        ({"robustness": {"full": {"method": "lora"}}}, "robustness.full.method must be full"),
        ({"monolingual": []}, "see every domain"),
    ],
)
def test_stages_of_topic_fusion_that_do_not_fit_together_are_refused(changes, message, tmp_path):
    params = read_yaml(template(paths.PARAMS))
    for layer in (read_preset("mbartopic"), changes):
        overlay(params, layer)
    write_yaml(tmp_path / "params.yaml", params)
    with pytest.raises(InputError, match=message):
        load_params(tmp_path / "params.yaml")
