"""A project of several target languages."""

import json
import shutil
from contextlib import chdir

import pytest

import domainmt
from domainmt.corpus.reading import read_corpus
from domainmt.errors import InputError
from domainmt.pipeline.params import with_data_in
from domainmt.pipeline.paths import way_to_root
from domainmt.pipeline.settings import read_yaml
from domainmt.project.creation import create_project
from domainmt.project.languages import all_languages, languages, one_language
from domainmt.project.opening import find_followed
from tests import tiny
from tests.projects import QUICK, commit, set_params, sh, stages_run

PAIRS = tiny.corpus()
TEXTS = {"de": [pair.tgt for pair in PAIRS], "nl": [f"De {pair.tgt.lower()}" for pair in PAIRS]}


def write(folder, tgt):
    rows = (
        f"{pair.doc}\t{pair.src}\t{text}\n" for pair, text in zip(PAIRS, TEXTS[tgt], strict=True)
    )
    folder.mkdir(exist_ok=True)
    (folder / f"{tgt}.tsv").write_text(f"doc\ten\t{tgt}\n" + "".join(rows), encoding="utf-8")
    return str(folder / f"{tgt}.tsv")


@pytest.fixture(scope="module")
def made(untrained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    files = [write(folder / "old", tgt) for tgt in TEXTS]
    model = untrained("marian").location
    return folder / "project", create_project(
        folder / "project", files, "en", "de, nl", None, model
    )


@pytest.fixture
def root(made, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(made[0], tmp_path / "project"))
    return tmp_path / "project"


def test_each_language_reads_its_own_files_from_the_one_data_folder(made, root):
    assert "de: 240 pairs" in made[1] and made[1].count("Estimated time") == 1
    assert sh(root, "git", "status", "--porcelain") == ""
    assert [file.name for file in root.rglob("*.dvc") if file.is_file()] == ["data.dvc"]
    for language, tgt in zip(all_languages(root), TEXTS, strict=True):
        assert (language.name, language.params.data.train) == (
            f"domainmt-{tgt}",
            (f"data/{tgt}.tsv",),
        )
        with chdir(language.folder):
            paths = with_data_in(way_to_root(), language.params).data.train
            assert [pair.tgt for pair in read_corpus(paths, "en", tgt)] == TEXTS[tgt]


def test_a_language_is_chosen_by_tgt_or_by_its_folder(root):
    def tags(*given):
        return [each.tgt for each in languages(*given)]

    assert (tags(), tags("nl,de"), tags("Dutch"), tags("de-AT,de")) == (
        ["de", "nl"], ["nl", "de"], ["nl"], ["de"]
    )  # fmt: skip
    with chdir(root / "languages/nl/corrections"):
        assert (one_language().tgt, one_language("de").tgt) == ("nl", "de")


@pytest.mark.parametrize(
    "command", ["translate", "rollback", "lineage", "dropped", "promote --run a"]
)
def test_a_command_for_one_language_asks_which(cli, root, command):
    unsaid, unknown = cli(*command.split()), cli(*command.split(), "--tgt", "fr")
    assert (unsaid.code, unknown.code) == (2, 2)
    assert "several languages. Choose one with --tgt: de, nl." in unsaid.err
    assert "no language 'fr'. It has: de, nl." in unknown.err


def test_a_language_that_fails_does_not_stop_the_next(cli, root):
    page = root / "languages/nl/artifacts/report/report.html"
    page.parent.mkdir(parents=True)
    page.touch()
    ran = cli("report", "--no-open")
    assert (ran.code, ran.out) == (2, f"{page}\n")
    assert "de: " in ran.err and "there is no report yet" in ran.err
    assert cli("report", "--no-open", "--tgt", "nl") == (0, f"{page}\n", "")


def test_two_languages_cannot_share_a_champion(root):
    set_params(root / "languages/nl", {"tracking": {"name": "domainmt-de"}})
    with pytest.raises(InputError, match="would share a champion"):
        languages()


def test_a_preset_leaves_what_tells_the_languages_apart(cli, root, tmp_path):
    preset = tmp_path / "own.yaml"
    preset.write_text("languages: {tgt: fr}\ntracking: {name: other}\ncluster: {k: 7}\n")
    assert cli("preset", preset).code == 0
    found = [(each.tgt, each.name, each.params.cluster.k) for each in languages()]
    assert found == [("de", "domainmt-de", 7), ("nl", "domainmt-nl", 7)]


def test_upgrade_keeps_each_languages_edits_and_the_roots(cli, root):
    files = root / "dvc.yaml", root / "languages/nl/dvc.yaml", root / "languages/de/dvc.yaml"
    for file in files[:2]:
        file.write_text(file.read_text() + "  own:\n    cmd: echo mine\n")
    pin = root / "domainmt.version"
    before = [file.read_text() for file in (*files, pin)]
    pin.write_text("0.0.1+abc\n")
    with chdir(root / "languages/de"):
        assert "Run `domainmt upgrade`" in cli("stage", "import").err
        assert "edits to dvc.yaml are kept" in cli("upgrade").out
    assert [file.read_text() for file in (*files, pin)] == before


def test_a_language_can_be_removed_and_added(cli, root, untrained):
    def built():
        return [
            path.split("/")[1]
            for path in read_yaml(root / "dvc.yaml")["stages"]["languages"]["deps"]
        ]

    pipeline = read_yaml(root / "languages/nl/dvc.yaml")
    shutil.rmtree(root / "languages/nl")
    assert (cli("upgrade").code, built()) == (0, ["de"])
    add = "init", ".", "--model", untrained("marian").location, "--tgt"
    assert "would have 'German' twice" in cli(*add, "German").err
    assert "languages found" in cli(*add, "nl,fr").err
    assert built() == ["de"]

    assert "nl: 240 pairs" in cli(*add, "nl").out
    assert (built(), one_language("nl").name) == (["de", "nl"], "domainmt-nl")
    assert read_yaml(root / "languages/nl/dvc.yaml") == pipeline


def test_a_language_with_no_text_is_refused_and_leaves_nothing(cli, untrained, tmp_path):
    files = [write(tmp_path / "old", tgt) for tgt in TEXTS]
    options = "--src", "en", "--tgt", "de,fr", "--model", untrained("marian").location
    ran = cli("init", tmp_path / "new", "--data", *files, *options)
    assert (ran.code, (tmp_path / "new").exists()) == (2, False)
    assert "languages found" in ran.err


@pytest.mark.slow
def test_one_repro_builds_them_all_and_each_has_its_champion_and_corrections(cli, root, tmp_path):
    only = {
        "systems": ["concat-memory"],
        "evaluate": {"against": "concat-memory", "resamples": 100},
    }
    for tgt in TEXTS:
        set_params(root / "languages" / tgt, QUICK | only | {"baseline": {"epochs": 1}})
    commit(root, "Quick")
    ran = stages_run(sh(root, "dvc", "repro"))
    assert {f"languages/{tgt}/dvc.yaml:register" for tgt in TEXTS} < set(ran)
    assert stages_run(sh(root, "dvc", "repro")) == []
    assert [file.parent for file in root.rglob("mlflow.db")] == [root]

    assert "contains the text" in cli("promote", "--tgt", "nl").out
    assert "no champion for 'domainmt-de'" in cli("translate", "--tgt", "de").err
    assert [each.language.tgt for each in find_followed(None)] == ["nl"]
    assert "models:/domainmt-de@champion is now version 1" in cli("promote").out
    assert [row["tgt"] for row in json.loads(cli("runs", "--json").out)] == ["de", "nl"]
    for tgt, texts in TEXTS.items():
        assert cli("translate", "--tgt", tgt, stdin=PAIRS[0].src.encode()).out == f"{texts[0]}\n"
        lineage = json.loads(cli("lineage", "--tgt", tgt, "--json").out)
        assert (lineage["params"]["languages.tgt"], lineage["uncommitted"]) == (tgt, [])
        assert lineage["data"] == read_yaml(root / "data.dvc")["outs"][0]["md5"]

    with chdir(tmp_path):
        domainmt.load(root, tgt="nl").learn(PAIRS[0].src, "Verbeterd.")
    for model, expected in [
        (["--tgt", "nl"], "Verbeterd."),
        (["--model", "models:/domainmt-nl/1"], "Verbeterd."),
        (["--model", "languages/nl/artifacts/ensembles/concat-memory"], TEXTS["nl"][0]),
        (["--tgt", "de"], TEXTS["de"][0]),
    ]:
        assert cli("translate", *model, stdin=PAIRS[0].src.encode()).out == f"{expected}\n"

    assert "There is no champion now" in cli("rollback", "--tgt", "nl").out
    assert [each.language.tgt for each in find_followed(None)] == ["de"]

    assert cli("learn", "--tgt", "nl").code == cli("remote", tmp_path / "remote").code == 0
    sh(root, "git", "add", "--all")
    commit(root, "Built")
    sh(root, "dvc", "push")
    sh(tmp_path, "git", "clone", "-q", root, "clone")
    sh(tmp_path / "clone", "dvc", "pull")
    stale = json.loads(sh(tmp_path / "clone", "dvc", "status", "--json"))
    assert list(stale) == ["languages/nl/dvc.yaml:import"]  # which has a correction to take in
