import csv
import html
import re
import sys

import pytest
import sacrebleu

from domainmt.corpus.table import read_table, write_table
from domainmt.pipeline import paths
from domainmt.storage import digest, read_json
from domainmt.translation.outputs import read_outputs
from tests.projects import CHECKOUT, sh
from tests.report import runs


def report(root, pairs=None, **options):
    params = runs.finish_run(root, pairs or runs.corpus(), **options)
    return runs.write_report(root, params).read_text(encoding="utf-8")


def verdict(page):
    return html.unescape(re.search("<h1>(.*)</h1>", page)[1])


def sections(page):
    return re.findall(r'<section id="(\w+)"', page)


def table(root, name):
    with (root / paths.REPORT / "tables" / f"{name}.csv").open(encoding="utf-8-sig") as stream:
        return list(csv.DictReader(stream))


@pytest.mark.slow
def test_the_verdict_compares_the_best_on_dev_whatever_test_and_the_reference_say(tmp_path):
    errors = {
        "concat": (0.5, 0.6),
        "concat-cont": (0.2, 0.2),
        "oracle": (0, 0),
        "routed-sentence": (0.4, 0),
        "routed-document-k2": (0.1, 0.45),
    }
    page = report(tmp_path, errors=errors, changes={"evaluate": {"against": "concat"}})

    references = [[pair.tgt for pair in read_table(tmp_path / paths.part_table("test"))]]
    translations = tmp_path / paths.TRANSLATIONS
    routed, single = (
        sacrebleu.corpus_bleu(read_outputs(folder / "test.jsonl"), references).score
        for folder in (translations / "routed-document-k2", translations / "concat-cont")
    )
    assert verdict(page).startswith(f"Routing lost to one model by {single - routed:.2f} BLEU")
    assert f"{routed:.2f} <small>routed-document-k2<" in page
    assert f"{single:.2f} <small>concat-cont<" in page
    metrics = read_json(tmp_path / paths.metrics_file("report"))
    assert metrics["gain_low"] < metrics["gain"] < metrics["gain_high"] < 0


def test_each_step_is_measured_between_like_systems_and_without_near_duplicates(tmp_path):
    shares = {"backbone": 0.7, "concat-cont": 0.4, "routed-sentence": 0.3}
    shares |= {"concat-cont-memory": 0.05, "routed-sentence-memory": 0.2}
    errors = {name: (share, share) for name, share in shares.items()}
    # Among sixty words, few sentences are alike by chance. The last twenty documents are echoes.
    topics = [
        " ".join(f"{word}{end}" for word in own.split() for end in "abcdef") for own in runs.TOPICS
    ]
    pairs = runs.corpus(topics=topics)
    pairs += [p._replace(src=f"{p.src} too", doc=f"{p.doc} again") for p in pairs[:40]]
    page = report(tmp_path, pairs, errors=errors, changes={"evaluate": {"against": "concat-cont"}})

    train, test = (list(read_table(tmp_path / paths.part_table(p))) for p in ("train", "test"))
    known = {pair.src.removesuffix(" too") for pair in train}
    rest = [row for row, pair in enumerate(test) if pair.src.removesuffix(" too") not in known]

    def bleu(system, rows):
        outputs = read_outputs(tmp_path / paths.TRANSLATIONS / system / "test.jsonl")
        return sacrebleu.corpus_bleu(
            [outputs[n] for n in rows], [[test[n].tgt for n in rows]]
        ).score

    expected = [
        ("Fine-tuning", "concat-cont", "backbone"),
        ("The memory", "concat-cont-memory", "concat-cont"),
        ("Routing", "routed-sentence-memory", "concat-cont-memory"),
    ]
    said = re.findall("<li>(.*?)</li>", re.search('(?s)<ul class="steps">.*?</ul>', page)[0])
    for line, (step, system, rival) in zip(said, expected, strict=True):
        whole, novel = (bleu(system, rows) - bleu(rival, rows) for rows in (range(len(test)), rest))
        assert line.startswith(f"{step} gave {whole:+.2f} BLEU")
        assert f"{system} against {rival}. Without near-duplicates of train, {novel:+.2f}" in line
    assert verdict(page).startswith("Routing lost to one model")

    shop = [row for row, pair in enumerate(test) if pair.label == "shop"]
    unsteered, steered = table(tmp_path, "memory")
    assert (unsteered["Similarity"], steered["Similarity"]) == ("No pair", "0.7 or more")
    gain = bleu("concat-cont-memory", shop) - bleu("concat-cont", shop)
    assert (int(steered["Lines"]), float(steered["Gain"])) == (len(shop), round(gain, 4))
    best, *_, worst = (float(row["Percent exactly right"]) for row in table(tmp_path, "quality"))
    assert best == 100 > worst

    metrics = read_json(tmp_path / paths.metrics_file("evaluate"))
    rows = table(tmp_path, "systems-without-near-duplicates")
    shown = {row["system"]: float(row["score"]) for row in rows if row["metric"] == "bleu"}
    assert metrics["near_duplicates"]["test"] == len(test) - len(rest) > 0
    for system in shares:
        logged = metrics["test"][system]["without_near_duplicates"]["bleu"]
        assert (logged, shown[system]) == pytest.approx((bleu(system, rest),) * 2, abs=0.006)
    printed = (tmp_path / paths.COMPARISON / "test.txt").read_text(encoding="utf-8")
    assert f"{bleu('backbone', rest):.2f}" in printed.partition("Without near-duplicates")[2]


@pytest.mark.slow
def test_a_whole_report_agrees_with_the_run_and_comes_out_the_same_twice(tmp_path):
    params = runs.finish_run(tmp_path, runs.corpus(), layers=True)
    page = runs.write_report(tmp_path, params).read_text(encoding="utf-8")
    first = digest(tmp_path / paths.REPORT)
    runs.write_report(tmp_path, params)

    assert digest(tmp_path / paths.REPORT) == first
    assert verdict(page).startswith("Routing beat one model by")
    assert sections(page) == [
        "scores",
        "quality",
        "clusters",
        "map",
        "layers",
        "gate",
        "curves",
        "changes",
        "cleaning",
    ]
    assert not re.search(r"\b(nan|inf|None)\b", page)

    assert [(row["Expert"], row["Served by"]) for row in table(tmp_path, "gate")] == [
        ("1.2", "the expert"),
        ("", "the shared model"),
    ]
    assert "0.85 times its own tuning less 0.35 times" in page

    scores = read_json(tmp_path / paths.metrics_file("evaluate"))["test"]
    rows = table(tmp_path, "domains-bleu")
    assert len(rows) == 9
    for row in rows:
        expected = scores[row["system"]]["labels"][row["domain"]]["bleu"]
        assert float(row["score"]) == pytest.approx(expected, abs=0.006)

    train = list(read_table(tmp_path / paths.part_table("train")))
    clusters = table(tmp_path, "clusters-routed-sentence")
    assert sum(int(row["Pairs"]) for row in clusters) == len(train)
    assert {row["Mean words"] for row in clusters} == {"6.0"}
    # Each topic is one cluster, which holds all of its label and only its own typical sentences.
    for topic, row in zip(runs.TOPICS, table(tmp_path, "labels-routed-sentence-test"), strict=True):
        cluster = next(n for n in range(3) if row[str(n)] == "100.0")
        typical = re.findall('<ul class="typical">(.*)</ul>', page)[cluster]
        assert set() < set(re.sub("<.*?>", " ", typical).split()) <= set(topic.split())


@pytest.mark.slow
def test_without_labels_the_gain_is_still_given_for_each_cluster(tmp_path):
    page = report(tmp_path, runs.corpus([None]), layers=True)

    assert "BLEU by domain" not in page and "known label" not in page and "silhouette" in page
    assert [float(row["Gain"]) > 0 for row in table(tmp_path, "gains-by-cluster")] == [True] * 3


def test_without_a_routed_system_it_says_so(tmp_path):
    page = report(tmp_path, errors={"concat": (0.4, 0.4), "concat-cont": (0.3, 0.3)})

    assert verdict(page) == "Routing was not tested: this run has no routed system."
    assert sections(page) == ["scores", "quality", "curves", "cleaning"]


def test_without_a_single_model_it_says_so(tmp_path):
    changes = {"evaluate": {"against": "routed-sentence"}}
    page = report(tmp_path, errors={"routed-sentence": (0.1, 0.1)}, changes=changes)

    assert verdict(page) == "Routing was not tested: this run has no single model."


def test_one_cluster_too_little_text_and_an_unfair_rival_are_each_pointed_out(tmp_path):
    errors = {"concat": (0.5, 0.5), "routed-sentence": (0, 0)}
    changes = {"cluster": {"k": 1}, "evaluate": {"against": "concat"}}
    page = report(tmp_path, runs.corpus(documents=8), errors=errors, changes=changes)

    assert verdict(page).endswith("ahead, on too little text to tell that from chance.")
    assert "With one cluster" in page
    assert re.findall(r"The experts had more training than ([\w-]+)", page) == ["concat"]


@pytest.mark.slow
def test_hundreds_of_labels_and_fifty_clusters_keep_it_small(tmp_path):
    pairs = runs.corpus([f"client {n}" for n in range(300)], documents=300)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("domainmt.report.map._POINTS", 100)
        page = report(tmp_path, pairs, changes={"cluster": {"k": 50}})

    assert page.count('<article class="cluster">') == 50
    assert len(table(tmp_path, "labels-routed-sentence-train")) == 21
    assert "by domain, for the 50 commonest of" in page
    assert len(page.encode()) < 300_000


def test_the_stage_starts_without_torch():
    script = "import sys, domainmt.pipeline.stages.report; print(*sys.modules)"
    assert "torch" not in sh(CHECKOUT, sys.executable, "-c", script).split()


def test_a_loss_to_the_baseline_and_forgetting_are_shown(tmp_path):
    general = [pair._replace(src=f"{pair.src} today", label=None) for pair in runs.corpus()[:20]]
    write_table(general, tmp_path / paths.DATA / "general.parquet")
    errors = {"backbone": (0.6, 0.6, 0), "concat": (0, 0, 0.2), "routed-sentence": (0.4, 0.4, 0.5)}
    changes = {
        "data": {"general_test": ["data/general.parquet"]},
        "evaluate": {"against": "concat"},
    }
    page = report(tmp_path, errors=errors, changes=changes)

    assert re.search(
        r"routed-sentence, <bdi>shop</bdi>: It scores [\d.]+ BLEU below concat[^-]", page
    )
    assert "<h3>Forgetting</h3>" in page
    gains = {r["system"]: r["gain"] for r in table(tmp_path, "general") if r["metric"] == "bleu"}
    assert float(gains["routed-sentence"]) < float(gains["concat"]) < 0
