import json
import shutil
import sys
from pathlib import Path

import pytest

from domainmt.corpus.table import read_table, write_table
from domainmt.memory.folder import write_stores
from domainmt.memory.journal import ProjectJournal, read_ledger, start_folder
from domainmt.pipeline.paths import PARAMS, TRANSLATIONS, part_table
from domainmt.pipeline.runner import run_stage
from domainmt.project.learning import Learner
from domainmt.project.opening import Model
from domainmt.project.templates import template
from domainmt.text.pair import Pair
from domainmt.translation.ensemble import Ensemble
from tests.projects import make_project, run_in_process, set_params, sh, stage_names
from tests.tiny import KNOWN

ALONE = "--corrections", "fixes.jsonl", "--src", "en", "--tgt", "de"
REVIEWED = """\
msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"

msgid "Shortcuts"
msgstr "Tastenkürzel"

msgid "Save"
msgstr "Speichern"

#, fuzzy
msgid "Close"
msgstr "Nah"

msgid "the"
msgstr " "

msgid " "
msgstr "-"

msgid "Quit"
msgstr ""
"""


@pytest.fixture(autouse=True)
def catalog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("de.po").write_text(REVIEWED, "utf-8")


def bare_project(folder):
    folder.mkdir(exist_ok=True)
    shutil.copy(template(PARAMS), folder)
    stage = {"cmd": "cat corrections/*.jsonl > all", "deps": ["corrections"], "outs": ["all"]}
    (folder / "dvc.yaml").write_text(json.dumps({"stages": {"import": stage}}))
    (folder / ".gitignore").write_text("/.domainmt/\n/all\n/mlflow.db*\n")
    start_folder(folder)


def learned(*files):
    return {pair.src: pair.tgt for pair in read_ledger(files, "en", "de").learned()}


def test_only_accepted_pairs_are_learned_and_only_once(cli):
    assert cli("learn", "de.po", *ALONE).out.startswith("Learned 2 of 2 pairs.\n")
    file = Path("fixes.jsonl")
    assert learned(file) == {
        "Shortcuts": "Tastenkürzel",
        "Save": "Speichern",
    }
    before = file.read_bytes()
    assert "Tastenkürzel".encode() in before
    assert cli("learn", "de.po", *ALONE).out.startswith("Learned 0 of 2 pairs")
    assert file.read_bytes() == before


def test_a_source_with_very_many_translations_is_not_learned(cli):
    Path("ends.tsv").write_text("en\tde\n" + "".join(f"Home\tOrt {n}\n" for n in "abcdefg"))
    cli("learn", "ends.tsv", "de.po", *ALONE)
    assert list(learned(Path("fixes.jsonl"))) == ["Shortcuts", "Save"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["de.po"], "--corrections"),
        (["de.po", *ALONE[:2]], "--src"),
        (["de.po", "absent.po", *ALONE], "absent.po"),
        (["de.po", *ALONE[2:], "--corrections", "de.po"], "de.po, line 1"),
    ],
)
def test_bad_input_changes_nothing(cli, arguments, message):
    ran = cli("learn", *arguments)
    assert (ran.code, message in ran.err) == (2, True)
    assert (Path("de.po").read_text("utf-8"), list(Path().glob("*.jsonl"))) == (REVIEWED, [])


def test_what_the_champion_gives_already_is_not_kept(cli, monkeypatch, tmp_path):
    bare_project(tmp_path)
    write_stores([Pair("Shortcuts", "Abkürzungen")], [Pair("Save", "Speichern")], Path("memory"))
    champion = Model(Ensemble(Path(), "none", "", {}, {}, None, None, has_memory=True))
    monkeypatch.setattr("domainmt.project.opening.find_model", lambda *_, **__: champion)
    monkeypatch.setattr(Learner, "track", lambda _: None)
    assert cli("learn", "de.po").out.startswith("Learned 1 of 2 pairs")
    assert learned(*ProjectJournal(tmp_path).shared()) == {"Shortcuts": "Tastenkürzel"}


def test_translate_follows_what_is_learned_and_forgotten(cli, trained):
    stored, backbone = KNOWN[0]._replace(tgt="Veraltet."), Path(trained("marian").location)
    words = KNOWN[0].tgt.split()
    corrected = " ".join([*words[:2], "Fluss", *words[3:]])
    write_stores([stored], [], Path("stores"))
    Ensemble.assemble(Path("model"), backbone, {}, "none", memory=Path("stores"))

    def after(command, tgt):
        Path("pair.tsv").write_text(f"en\tde\n{stored.src}\t{tgt}\n", "utf-8")
        assert cli(command, "pair.tsv", *ALONE).code == 0
        lines = f"{stored.src}\n{stored.src.removesuffix('.')}".encode()
        return cli("translate", "--model", "model", *ALONE[:2], stdin=lines).out.splitlines()

    exact, similar = after("learn", corrected)
    assert (exact, "Fluss" in similar) == (corrected, True)
    assert after("forget", corrected)[0] == stored.tgt
    assert after("forget", stored.tgt)[0] == KNOWN[0].tgt


@pytest.mark.slow
def test_a_team_merges_its_corrections_and_git_never_holds_their_text(cli, tmp_path, monkeypatch):
    ours, theirs, dvc = tmp_path / "ours", tmp_path / "theirs", (sys.executable, "-m", "dvc")
    git = "git", "-c", "user.name=test", "-c", "user.email=test@localhost"

    def commit(folder):
        sh(folder, *git, "add", "--all")
        sh(folder, *git, "commit", "-qm", "Learn")

    def learn(folder, src):
        (tmp_path / "new.tsv").write_text(f"en\tde\n{src}\tGeheim\n")
        monkeypatch.chdir(folder)
        assert "warning" not in cli("learn", tmp_path / "new.tsv").err

    bare_project(ours)
    sh(ours, "git", "init", "-q")
    sh(ours, *dvc, "init", "-q")
    remote = f"[core]\nremote = a\n[cache]\ntype = hardlink\n['remote \"a\"']\nurl = {tmp_path}/a\n"
    (ours / ".dvc/config").write_text(remote)
    commit(ours)
    sh(tmp_path, "git", "clone", "-q", ours, theirs)
    for folder, src in ((ours, "One"), (theirs, "Two"), (theirs, "Three")):
        learn(folder, src)
        commit(folder)
    sh(theirs, *dvc, "push")
    learn(ours, "Four")
    sh(ours, *git, "checkout", "corrections")  # the pointer, and then the file, lose it
    sh(ours, *git, "pull", "-q", "--no-rebase", "--no-edit", theirs)
    sh(ours, *dvc, "pull", "--allow-missing")
    journal = ProjectJournal(ours)
    assert list(learned(*journal.shared())) == ["One", "Two", "Three"]
    assert list(learned(*journal.files())) == ["One", "Two", "Three", "Four"]

    cli("learn")
    Learner.open(None, None, None).corrections.learn([Pair("Five", "Geheim")])  # as a server does
    sh(ours, *dvc, "repro")
    commit(ours)
    assert list(learned(ours / "all")) == ["One", "Two", "Three", "Four", "Five"]
    assert sh(ours, *dvc, "status", "--json") == "{}\n"
    assert "Geheim" not in sh(ours, "git", "log", "--all", "--patch")


@pytest.mark.slow
def test_the_pipeline_trains_on_corrections_and_scores_without_them(
    cli, untrained, tmp_path, monkeypatch
):
    root = make_project(tmp_path, untrained("marian"))
    settings = {"systems": ["concat-memory"], "evaluate": {"against": "concat-memory"}}
    set_params(root, settings | {"baseline": {"epochs": 1}})
    monkeypatch.chdir(root)
    stages = stage_names(root)
    for stage in stages[: stages.index("prepare") + 1]:
        run_stage(stage)
    [train, *_], [test, *_] = (read_table(part_table(part)) for part in ("train", "test"))
    scored = part_table("test").read_bytes()
    corrected = [pair._replace(tgt=f"Geheim {pair.tgt}") for pair in (train, test)]
    write_table(corrected, tmp_path / "reviewed.parquet")
    version = cli("learn", tmp_path / "reviewed.parquet").out.split()[-1].rstrip(".")
    run_in_process(root)

    secrets = [pair.src for pair in read_table(part_table("train")) if "Geheim" in pair.tgt]
    assert (secrets, part_table("test").read_bytes()) == ([train.src], scored)
    translations = (TRANSLATIONS / "concat-memory/test.jsonl").read_text("utf-8")
    assert corrected[1].tgt not in translations
    assert cli("promote").code == 0
    assert f"{version} in use; built with {version}" in cli("lineage").out
    assert cli("learn", "data").code == 0  # of all these, the champion lacks only the two
    assert len(read_ledger(ProjectJournal(root).shared(), "en", "de").latest) == 2
    assert cli("translate", stdin=test.src.encode()).out == f"{test.tgt}\n"
    lineage = cli("lineage").out
    assert f"in use; built with {version}" in lineage
    assert f"{version} in use" not in lineage
