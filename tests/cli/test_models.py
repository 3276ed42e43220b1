"""Opening the model that `--model` names, with its languages, its settings and `--memory`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from domainmt.engines.settings import Decoding
from domainmt.memory.folder import write_stores
from domainmt.project.opening import Model, Options, open_translator
from domainmt.translation.ensemble import Ensemble
from tests.tiny import KNOWN, write_corpus

FIRST, OTHER = KNOWN[0], KNOWN[-1]


@pytest.fixture(scope="module")
def with_memory(trained, tmp_path_factory):
    folder, backbone = tmp_path_factory.mktemp("memory"), Path(trained("marian").location)
    write_stores([FIRST._replace(tgt="Veraltet.")], [OTHER], folder / "stores")
    return Ensemble.assemble(folder / "made", backbone, {}, "none", memory=folder / "stores")


def explained(cli, model, *options, lines):
    ran = cli("translate", "--model", model, *options, "--explain", stdin="\n".join(lines).encode())
    assert ran.code == 0, ran.err
    return [json.loads(line) for line in ran.out.splitlines()]


def test_a_plain_model_reuses_and_follows_a_memory_and_shows_its_matches(cli, trained, tmp_path):
    words = FIRST.tgt.split()
    stored = FIRST._replace(tgt=" ".join([*words[:2], "Fluss", *words[3:]]))
    memory = write_corpus(tmp_path, [stored])
    options = trained("marian").location, "--src", "en", "--tgt", "de"
    lines = [FIRST.src, FIRST.src.removesuffix("."), OTHER.src]
    plain = explained(cli, *options, lines=lines)
    exact, similar, unrelated = explained(cli, *options, "--memory", memory, lines=lines)

    assert [(row["from_memory"], row["matches"]) for row in plain] == [(False, [])] * 3
    assert (exact["text"], exact["from_memory"]) == (stored.tgt, True)
    [match] = exact["matches"]
    assert (match["src"], match["tgt"], match["similarity"]) == (stored.src, stored.tgt, 1)
    assert match["origin"].endswith(f"clinic.tsv#{stored.doc}")
    assert [each["tgt"] for each in similar["matches"]] == [stored.tgt]
    assert "Fluss" in similar["text"] and "Fluss" not in plain[1]["text"]
    assert not similar["from_memory"]
    assert unrelated == plain[2]


def test_the_memory_that_is_named_outranks_the_ensembles(cli, with_memory, tmp_path):
    memory = write_corpus(tmp_path, [FIRST._replace(tgt="Berichtigt.")])
    rows = explained(cli, with_memory.folder, "--memory", memory, lines=[FIRST.src, OTHER.src])
    told = [(row["text"], row["from_memory"]) for row in rows]
    assert told == [("Berichtigt.", True), (OTHER.tgt, True)]


@pytest.mark.parametrize(
    ("options", "wrong"),
    [("--src de --tgt en", "de"), ("--src en --tgt fr", "fr"), ("--tgt nl", "nl")],
)
def test_an_ensemble_refuses_other_languages(cli, with_memory, options, wrong):
    ran = cli("translate", "--model", with_memory.folder, *options.split(), stdin=b"tree")
    assert (ran.code, ran.out) == (2, "")
    assert f"translates from 'en' to 'de', and not '{wrong}'" in ran.err


def test_an_ensemble_takes_its_own_languages_with_a_region(cli, with_memory):
    [row] = explained(cli, with_memory.folder, "--src", "en-GB", "--tgt", "de", lines=[OTHER.src])
    assert row["text"] == OTHER.tgt


def test_a_plain_model_refuses_a_language_that_it_lacks(cli, untrained):
    options = "--model", untrained("marian").location, "--src", "en", "--tgt", "fr"
    ran = cli("translate", *options, stdin=b"tree")
    assert (ran.code, ran.out) == (2, "")
    assert "'fr'" in ran.err


@pytest.mark.parametrize("given", [{}, {"beam": 7}, {"engine": "native"}])
def test_an_option_changes_only_its_own_setting(with_memory, given):
    evaluated = Decoding(3, 0.6, copy_penalty=1.2, margin=2.0, shortlist=False, engine="torch")
    translator = open_translator(Model(with_memory, evaluated), Options(**given))
    assert translator.decoding == replace(evaluated, **given)
