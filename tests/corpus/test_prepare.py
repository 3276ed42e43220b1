import random
from collections import Counter
from itertools import groupby

import pyarrow.parquet as pq
import pytest

from domainmt.corpus import grouping
from domainmt.corpus.cleaning import Cleaning
from domainmt.corpus.prepare import prepare
from domainmt.corpus.similarity import without_near_duplicates
from domainmt.corpus.splitting import PARTS, Splitting
from domainmt.corpus.table import read_table, write_table
from domainmt.errors import InputError
from domainmt.text.pair import Pair


def documents(count, size=5, label="a"):
    """Pairs with sources that share no words, and targets that number them."""
    pairs = []
    for n in range(count * size):
        letters = random.Random(f"{label}{n}").choices("abcdefghijklmnopqrstuvwxyz", k=24)
        pairs.append(Pair("".join(letters), f"Nummer {n}", f"{label}{n // size}", label))
    return pairs


@pytest.fixture
def run(tmp_path):
    def run(pairs, dev=None, test=None, **settings):
        tables = {}
        for name, rows in {"corpus": pairs, "dev": dev, "test": test}.items():
            if rows is not None:
                write_table(rows, tables.setdefault(name, tmp_path / name))
        out, splitting = tmp_path / "out", Splitting(**settings)
        tables["record"] = tmp_path / "files.json"
        counts = prepare(
            out=out, src="en", tgt="de", cleaning=Cleaning(), splitting=splitting, **tables
        )
        parts = {part: list(read_table(out / f"{part}.parquet")) for part in PARTS}
        rules = pq.read_table(out / "dropped.parquet")["rule"].to_pylist()
        assert Counter(rules) == Counter(counts["dropped"])
        assert (
            counts["read"] == len(pairs + (dev or []) + (test or [])) == counts["kept"] + len(rules)
        )
        assert [counts["parts"][part]["pairs"] for part in PARTS] == list(map(len, parts.values()))
        return counts, parts

    return run


def test_documents_are_split_whole_in_about_their_shares(run):
    counts, parts = run(documents(1000, 2), dev_share=0.1, test_share=0.2)
    assert sum(len({pair.doc for pair in rows}) for rows in parts.values()) == 1000
    sizes = [counts["parts"][part]["documents"] for part in PARTS]
    assert sizes == pytest.approx([700, 100, 200], abs=35)


def test_the_split_is_the_same_in_every_release(run):
    _, parts = run(documents(60, 1))
    assert [pair.doc for pair in parts["dev"]] == ["a1", "a20", "a44", "a53"]
    assert [pair.doc for pair in parts["test"]] == ["a6", "a51", "a54", "a58"]


@pytest.mark.parametrize("with_ids", [True, False])
def test_adding_data_moves_nothing(run, with_ids):
    old, new = (
        [pair if with_ids else pair._replace(doc=None) for pair in documents(100, label=label)]
        for label in "ab"
    )
    before, after = run(old)[1], run(new + old)[1]
    assert before == {part: [p for p in rows if p.label == "a"] for part, rows in after.items()}
    assert run(old, seed=1)[1] != before


def test_each_dropped_row_has_its_first_rule(run, tmp_path):
    faulty = [
        Pair("", "1"),
        Pair("1 " * 101, "a"),
        Pair("a " * 9, "b"),
        Pair("123", "123", "x", "y"),
    ]
    run(documents(100) + faulty)
    rules = ["empty", "too_long", "length_ratio", "non_alphabetic"]
    expected = [{**pair._asdict(), "rule": rule} for pair, rule in zip(faulty, rules, strict=True)]
    assert pq.read_table(tmp_path / "out/dropped.parquet").to_pylist() == expected


def test_no_source_text_is_in_two_parts(run):
    pairs = documents(200)
    spellings = ["Café open", " Cafe\u0301 open "]
    shared = [pair._replace(src=spellings[n % 2]) for n, pair in enumerate(pairs[::5])]
    _, parts = run(pairs)
    held_out = [parts[part][0]._replace(src="Held out") for part in ("dev", "test")]
    counts, after = run(pairs + shared + held_out)
    assert after["test"] == parts["test"]
    assert set(after["dev"]) == {*parts["dev"], held_out[0]}
    assert counts["dropped"]["overlap"] == len(parts["dev"] + parts["test"]) / 5 + 1


def test_own_parts_stay_whole_and_train_loses_the_overlap(run):
    pairs = documents(20)
    dev, test = [pairs[0], Pair("1", "2")], [pairs[1], pairs[2]]
    counts, parts = run(pairs, dev, test, max_test=1)
    assert parts == {"train": pairs[3:], "dev": dev, "test": test}
    assert counts["dropped"]["overlap"] == 3


def test_with_an_own_test_part_dev_is_still_split_off(run):
    pairs = documents(100)
    dev = run(pairs)[1]["dev"]
    _, parts = run(pairs, test=dev[:1])
    assert parts["dev"] == dev[1:]
    assert len(parts["train"]) == len(pairs) - len(dev)


@pytest.mark.parametrize(
    ("text", "near"),
    [
        ("TAKE 20 tablets, with <g1>water</g1> every day!", 1),
        ("Take 2 tablets with milk every day.", 1),
        ("Take 2 tablets with cold water every day.", 1),
        ("Take 2 tablets with water every.", 1),
        ("Take 2 capsules with milk every day.", 0),
        ("open file", 1),
        ("Open folder", 0),
        ("每天用温水服用三片", 1),
    ],
)
def test_near_duplicates(run, text, near):
    known = ["Take 2 tablets with water every day.", "Open file…", "每天用温水服用两片"]
    train = [Pair(src, "Text hier") for src in known]
    counts, _ = run(train, [Pair("123", "x")], [Pair("Other", "x"), Pair(text, "x")])
    assert counts["near_duplicates"] == {"dev": 0, "test": near}


def test_caps_take_whole_documents_whatever_the_order(run):
    pairs = documents(400)
    _, parts = run(pairs, max_train=203, max_dev=20)
    assert sorted(Counter(pair.doc for pair in parts["train"]).values()) == [3] + [5] * 40
    assert list(Counter(pair.doc for pair in parts["dev"]).values()) == [5] * 4
    _, other = run(pairs[1000:] + pairs[:1000], max_train=203, max_dev=20)
    assert set(other["train"]) == set(parts["train"])


@pytest.mark.parametrize("seed", range(3))
def test_a_giant_document_gets_about_its_share_of_a_cap(run, seed):
    own = [Pair("Held out", "x")]
    pairs = documents(1, 2000, "giant") + documents(400, 5, "small")
    _, parts = run(pairs, own, own, max_train=400, seed=seed)
    assert Counter(pair.label for pair in parts["train"])["giant"] == pytest.approx(200, abs=70)


@pytest.mark.parametrize("bucket", [64, 10_000])
def test_interleaved_documents_are_gathered_in_order(run, monkeypatch, bucket):
    monkeypatch.setattr(grouping, "_BUCKET_ROWS", bucket)
    pairs = documents(100) + [pair._replace(doc=None) for pair in documents(10, label="b")]
    random.Random(0).shuffle(pairs)
    for rows in run(pairs)[1].values():
        for doc, together in groupby(rows, lambda pair: pair.doc):
            assert not doc or list(together) == [pair for pair in pairs if pair.doc == doc]


def test_same_bytes_and_other_files_untouched(run, tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    run(documents(100))
    (tmp_path / "out/notes").write_text("mine")
    before = contents()
    run(documents(100))
    assert contents() == before
    assert len(before) == 9


@pytest.mark.parametrize(
    ("pairs", "options", "message"),
    [
        ([], {}, "the corpus is empty"),
        (documents(9), {"dev": []}, "the dev set is empty"),
        ([Pair("1", "2")], {}, "left for train.*1 non_alphabetic"),
        ([Pair("Same", "Gleich", f"{n % 30}") for n in range(600)], {}, "only 1 different source"),
        (documents(100), {"test_share": 0}, "left for test.*raise test_share"),
        (documents(9), {"dev_share": 0.5, "test_share": 0.5}, "nothing to train on"),
    ],
)
def test_an_empty_part_is_refused_and_nothing_written(run, tmp_path, pairs, options, message):
    with pytest.raises(InputError, match=message):
        run(pairs, **options)
    assert not (tmp_path / "out").exists()


def test_quotas_give_each_label_whole_documents_until_it_has_enough(run, caplog):
    pairs = documents(40, 30, "long") + documents(400, 3, "short") + documents(30, 1, "rare")
    caps = {"max_train": 100, "max_dev": 10, "max_test": 31}
    _, parts = run(pairs, dev_share=0.2, test_share=0.2, quotas=True, **caps)
    sizes = [Counter(pair.label for pair in parts[part]) for part in PARTS]

    assert [(size["long"], size["short"]) for size in sizes] == [(120, 102), (30, 12), (60, 33)]
    assert sum(size["rare"] for size in sizes) == 30
    assert f"In train, these have fewer than 100 pairs: rare ({sizes[0]['rare']})." in caplog.text


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("count", [1, 6, 12])
def test_few_documents_are_split_by_passages(run, count, seed):
    pairs = (
        documents(count, 600 // count) if count < 12 else documents(1, 589) + documents(11, 1, "b")
    )
    _, parts = run(pairs, dev_share=0.1, test_share=0.1, seed=seed)
    sizes = [len(parts[part]) for part in PARTS]
    assert sum(sizes) == 600 and sizes[0] >= 240 and min(sizes) >= 30

    places = {pair.src: place for place, pair in enumerate(pairs)}
    passages = [
        [places[pair.src] for pair in passage]
        for rows in parts.values()
        for _, passage in groupby(rows, lambda pair: pair.doc)
    ]
    assert len(passages) == len({pair.doc for rows in parts.values() for pair in rows}) < 300
    assert all(own == list(range(own[0], own[-1] + 1)) for own in passages)


def test_passages_stay_in_their_parts_when_a_file_is_renamed_or_grows(run):
    def held_out(pairs):
        return {pair.src for pair in run(pairs, test_share=0.2, dev_share=0.2)[1]["test"]}

    pairs = documents(1, 600)
    before = held_out(pairs)
    assert held_out([pair._replace(doc="renamed") for pair in pairs]) == before
    moved = held_out([*pairs[:50], Pair("New", "Neu", "a0"), *pairs[50:]]) ^ before
    assert moved <= {"New", *(pair.src for pair in pairs[50:70])}  # the rest of its passage


def test_versions_of_one_document_still_give_a_test_set(run):
    versions = [pair._replace(doc=f"v{n}") for n in range(100) for pair in documents(1, 100)]
    sources = [{pair.src for pair in rows} for rows in run(versions)[1].values()]
    assert all(sources) and sum(map(len, sources)) == 100


def test_own_dev_loses_what_own_test_has(run):
    pairs, (one, two, three) = documents(100), documents(3, 1, "own")
    _, parts = run(pairs, [one, two], [two, three])
    assert (parts["dev"], parts["test"]) == ([one], [two, three])
    assert run(pairs, [one], [one])[1]["dev"] == run(pairs)[1]["dev"]


def test_the_table_of_all_pairs_is_train_without_its_cap(run, tmp_path):
    pairs = [*documents(200), Pair("1", "2")]
    whole = run(pairs)[1]["train"]
    assert len(run(pairs, max_train=50, max_dev=5, max_test=5)[1]["train"]) == 50
    assert list(read_table(tmp_path / "out/pairs.parquet")) == whole


def test_held_out_sources_are_taken_out_of_other_text(tmp_path):
    write_table([Pair("Take two tablets with water.", ""), Pair("Yes", "")], tmp_path / "test")
    write_table([], tmp_path / "empty")
    lost = ["TAKE two tablets with water", "Read this. Take two tablets with water. Rest.", "Yes"]
    kept = ["Yes. We are open on Sundays.", "Take the bus."]
    pairs = [Pair(text, "") for text in lost + kept]
    left = without_near_duplicates(pairs, [tmp_path / "test", tmp_path / "empty"])
    assert [pair.src for pair in left] == kept


def test_a_renamed_file_keeps_its_split_even_if_it_is_edited(run):
    def sources(files):
        pairs = [p._replace(doc=f"{path}#{p.doc}") for path, own in files.items() for p in own]
        return {part: {pair.src for pair in rows} for part, rows in run(pairs)[1].items()}

    one, two, other = documents(100), documents(100, label="b"), documents(100, label="c")
    before = sources({"data/a.po": one, "data/b.po": two})
    assert sources({"data/new/a.po": one, "data/b.po": two}) == before
    after = sources({"data/c.po": other, "data/x.po": two, "data/y.po": one + documents(9, 5, "d")})
    assert all(before[part] < after[part] for part in PARTS)


def test_every_clean_pair_but_general_text_is_for_training_or_held_out(tmp_path):
    pairs, own, bad = documents(200), documents(1, label="own"), Pair("1", "2")
    given = {
        "corpus": [*pairs, bad],
        "test": [*own, bad],
        "general_test": [pairs[0], *documents(1, 1, "g")],
    }
    for name, rows in given.items():
        write_table(rows, tmp_path / name)
    tables, splitting = {name: tmp_path / name for name in given}, Splitting(max_train=9, max_dev=5)
    prepare(out=tmp_path, src="en", tgt="de", cleaning=Cleaning(), splitting=splitting, **tables)
    trainable = set(read_table(tmp_path / "pairs.parquet"))
    expected = [pair for pair in pairs[1:] + own if pair not in trainable]
    assert list(read_table(tmp_path / "held_out.parquet")) == expected
    assert len(expected) > 10


def test_one_long_file_beside_own_dev_and_test_still_has_documents_to_cluster(run):
    pairs = documents(1, size=600)
    counts, parts = run(pairs, dev=documents(2, label="d"), test=documents(2, label="t"))
    assert [pair[:2] for pair in parts["train"]] == [pair[:2] for pair in pairs]
    assert counts["parts"]["train"]["documents"] >= 50
