from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest
from dvc.utils.hydra import apply_overrides

from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.pipeline.params import load_params
from domainmt.pipeline.settings import overlay, read_yaml, write_yaml
from domainmt.project import backbones
from domainmt.project.sizing import Cost, estimate_seconds, fit_sizes
from domainmt.project.templates import apply_preset, read_preset, template, write_pipeline
from domainmt.storage import atomic
from tests import tiny
from tests.projects import CHECKOUT, set_params, sh


@pytest.fixture
def init(cli, untrained, tmp_path):
    data = tiny.write_corpus(tmp_path / "corpus", tiny.corpus())
    options = ["--src", "en", "--tgt", "de", "--model", untrained("t5").location]

    def run(*more, paths=(data,), folder="project"):
        return cli("init", tmp_path / folder, "--data", *paths, *options, *more)

    return run


def test_dvc_overlooks_what_a_killed_stage_was_writing(init, tmp_path):
    init("--preset", "smoke")
    root = tmp_path / "project"
    write_pipeline(root)  # as `upgrade` does
    with atomic(root / "artifacts" / "translations" / "concat") as scratch:
        scratch.mkdir()
        assert sh(root, "dvc", "check-ignore", str(scratch.relative_to(root)))
    assert sh(root, "git", "status", "--porcelain", ".dvcignore") == ""


def test_a_project_is_committed_and_has_the_checkouts_pipeline(init, tmp_path):
    ran, root = init("--preset", "smoke"), tmp_path / "project"
    params = load_params(root / "params.yaml")

    assert "240 pairs" in ran.out
    assert "Estimated time" in ran.out
    assert (params.split.max_train, params.embed.layer) == (160, 1)
    assert sh(root, "git", "status", "--porcelain") == ""
    assert "nfiles: 3" in (root / "data.dvc").read_text()
    ours, theirs = (read_yaml(folder / "dvc.yaml")["stages"] for folder in (root, CHECKOUT))
    for name in theirs:
        stage, original = (stages[name].get("do", stages[name]) for stages in (ours, theirs))
        kept = [path for path in original["deps"] if not path.startswith("src/")]
        local = stage.pop("meta", {}).get("local_models", [])
        assert local == [params.backbone.name] * (name in ("audit", "backbone"))
        assert dict(stage) == {**original, "deps": [*kept, "domainmt.version", *local]}


@pytest.mark.parametrize(
    "paths",
    [
        ["a"],
        ["a/x", "b/y"],
        ["a/x/train.en"],
        ["a/x/train.en", "a/x/train.de", "b/y/train.en", "b/y/train.de"],
        ["a", "b"],
    ],
)
def test_the_project_reads_the_same_text_and_labels_as_the_paths_given(init, tmp_path, paths):
    for number, stem in enumerate(["a/x/train", "a/z/more", "b/y/train"]):
        (tmp_path / stem).parent.mkdir(parents=True)
        for language in ("en", "de"):
            (tmp_path / f"{stem}.{language}").write_text(f"Line {number} in {language}\n")
    paths = [tmp_path / path for path in paths]
    assert init(paths=paths).code == 0
    with chdir(tmp_path / "project"):
        copied = list(
            read_corpus(load_params(tmp_path / "project/params.yaml").data.train, "en", "de")
        )
    assert copied == list(read_corpus(paths, "en", "de"))


@pytest.mark.slow
def test_another_installed_version_stops_the_stages_until_upgrade(init, cli, tmp_path, monkeypatch):
    init()
    monkeypatch.chdir(tmp_path / "project")
    pin, pipeline = tmp_path / "project/domainmt.version", tmp_path / "project/dvc.yaml"
    before = pin.read_text(), pipeline.read_text()
    pin.write_text("0.0.1+abc\n")
    pipeline.write_text("stages: {}\n")

    assert "Run `domainmt upgrade`" in cli("stage", "import").err
    assert cli("upgrade").code == 0
    assert (pin.read_text(), pipeline.read_text()) == before
    assert "edits" not in cli("upgrade").out
    assert pipeline.read_text() == before[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--preset", "smok"], "Did you mean 'smoke'"),
        (["--tgt", "fr"], "languages found"),
        (["--model", "./none"], "cannot load"),
    ],
)
def test_a_refused_project_leaves_nothing(init, tmp_path, options, message):
    ran = init(*options)
    assert (ran.code, (tmp_path / "project").exists()) == (2, False)
    assert message in ran.err


def test_a_model_from_scratch_gets_settings_that_can_train_it(init, tmp_path):
    assert "Estimated time" in init("--model", "scratch").out
    params = load_params(tmp_path / "project" / "params.yaml")
    assert (params.backbone.name, params.baseline.method, params.split.max_train) == (
        "scratch",
        "full",
        None,
    )


def test_a_folder_in_use_is_left_alone(init):
    assert "not an empty folder" in init(folder="corpus").err
    assert "inside its own data" in init(folder="corpus/project").err


@pytest.mark.parametrize(
    ("pair", "offered", "chosen", "fetched"),
    [
        (("de-AT", "eng"), "Helsinki", "Helsinki-NLP/opus-mt-de-en", True),
        (("en", "de"), "google", "google-t5/t5-small", True),
        (("en", "et"), "google", "Helsinki-NLP/opus-mt-en-et", False),
    ],
)
def test_the_backbone_is_opus_mt_where_that_can_be_had(monkeypatch, pair, offered, chosen, fetched):
    def hub(backbone):
        if not backbone.location.startswith(offered):
            raise InputError("refused")

    monkeypatch.setattr(backbones, "_checked", hub)
    backbone, found = backbones.choose_backbone(*pair, None)
    assert (backbone.location, found) == (chosen, fetched)


def test_sizes_follow_the_corpus_and_the_machine(monkeypatch):
    monkeypatch.setattr("domainmt.compute.hardware.device", lambda: "cpu")
    systems = ("backbone", "concat", "concat-cont", "routed-sentence")
    params = replace(load_params(template("params.yaml")), systems=systems)
    slow, fast = Cost(0.1, 0.01), Cost(0.01, 0.001)
    caps = [
        fit_sizes(*given, params)["split"]["max_train"]
        for given in [(9000, slow), (10**6, slow), (10**6, fast)]
    ]
    assert caps == [None, 12_000, 120_000]  # an hour, for three passes
    assert fit_sizes(10**6, slow, params)["split"]["test_share"] == 0.002
    assert estimate_seconds(10**6, slow, params) == pytest.approx(1725 + 15_000 + 300 + 88)


def test_every_preset_is_valid_and_a_bad_one_is_named(tmp_path):
    assert all(read_preset(file.stem) for file in template("presets").iterdir())
    (tmp_path / "own.yaml").write_text("cluster:\n  kk: 3\n")
    with pytest.raises(InputError, match=r"own\.yaml: there is no setting 'cluster\.kk'"):
        read_preset(str(tmp_path / "own.yaml"))


@pytest.mark.parametrize("preset", ["smoke", "published", "crawl-en-et-sweep"])
def test_a_preset_applies_alike_after_dvc_has_rewritten_the_params(tmp_path, preset):
    fresh, rewritten = tmp_path / "fresh.yaml", tmp_path / "rewritten.yaml"
    for file in (fresh, rewritten):
        file.write_text((CHECKOUT / "params.yaml").read_text())
        apply_preset(file, "smoke")
    apply_overrides(str(rewritten), ["cluster.k=8"])
    for file in (fresh, rewritten):
        apply_preset(file, preset)
    assert load_params(rewritten) == load_params(fresh)
    assert "# by whole documents" in rewritten.read_text()


@pytest.mark.parametrize("value", [[], ["x", "y"], None, {"inner": 1}])
def test_a_value_may_change_shape_beside_a_comment(tmp_path, value):
    file = tmp_path / "settings.yaml"
    file.write_text("part:\n  items:  # a comment\n    - a\n  one: 1\n  two: 2\n")
    tree = read_yaml(file)
    overlay(tree, {"part": {"items": value}})
    write_yaml(file, tree)
    assert read_yaml(file) == {"part": {"items": value, "one": 1, "two": 2}}


def test_discover_gets_an_encoder_that_reads_the_language():
    assert backbones.encoder_for("de-CH") == "google-t5/t5-small"
    assert backbones.encoder_for("ja") == "Helsinki-NLP/opus-mt-ja-en"


def test_the_encoding_is_used_and_recorded(init, tmp_path):
    file = tmp_path / "old.csv"
    file.write_bytes("en,de\nThe door,Die Tür\n".encode("cp1252"))
    assert "--encoding" in init(paths=[file]).err
    assert init("--encoding", "windows-1252", paths=[file]).code == 0
    assert load_params(tmp_path / "project/params.yaml").data.encoding == "windows-1252"


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Good morning\tGuten Morgen\n" * 600, "nearly all duplicates"),
        ("Die Tür ist schon wieder offen.\tThe door is open again.\n" * 5, "are swapped"),
    ],
    ids=["duplicates", "swapped"],
)
def test_text_that_cannot_train_a_model_is_refused(init, tmp_path, rows, message):
    (tmp_path / "text.tsv").write_text("en\tde\n" + rows, encoding="utf-8")
    ran = init(paths=[tmp_path / "text.tsv"])
    assert (ran.code, (tmp_path / "project").exists()) == (2, False)
    assert message in ran.err


@pytest.mark.slow
def test_one_document_is_split_and_a_system_that_cannot_run_stops_prepare(init, cli, tmp_path):
    pairs = [pair._replace(doc="only", label="all") for pair in tiny.corpus(50)]
    init("--preset", "smoke", paths=[tiny.write_corpus(tmp_path / "one", pairs)])
    with chdir(tmp_path / "project"):
        assert [cli("stage", name).code for name in ("import", "audit")] == [0, 0]
        assert "oracle needs at least two labels" in cli("stage", "prepare").err
        set_params(Path(), {"systems": ["concat-cont", "routed-document"]})
        assert cli("stage", "prepare").code == 0
