"""The presets of the published study."""

from dataclasses import asdict

import pytest

from domainmt.corpus.opus import OpusCorpus
from domainmt.corpus.table import read_table
from domainmt.domains.layers import LayerStudy
from domainmt.errors import InputError
from domainmt.project.creation import create_project
from domainmt.project.templates import read_preset, template
from domainmt.stages import layout
from domainmt.stages.params import load_params
from domainmt.storage import read_json
from tests import mirrors, tiny
from tests.encoders import save_encoder
from tests.projects import run_in_process, set_params

PRESETS = sorted(
    file.stem for file in template("presets").iterdir() if "data" in read_preset(file.stem)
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
    params = load_params(tmp_path / "new" / layout.PARAMS)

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
    params = load_params(root / layout.PARAMS)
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
        return read_json(root / layout.metrics_file(stage))

    test = list(read_table(root / layout.part_table("test")))
    assert len({pair.label for pair in test}) == len({pair.doc for pair in test}) == len(sources)
    assert tuple(metrics("evaluate")["test"]) == params.systems
    assert metrics("cluster")["outside-document"]["k"] == params.cluster.k
    assert all(metrics(f"experts@{each}")["updates"] for each in ("concat-cont", "routed-sentence"))
    studied = {layer.model for layer in LayerStudy.load(root / layout.LAYERS).layers}
    assert studied == {"first-epoch", "baseline", "outside"}
    assert list((root / layout.REPORT).glob("*.html"))
